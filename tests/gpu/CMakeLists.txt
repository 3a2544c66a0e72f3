if(TARGET cutide-cupti AND CUDAToolkit_NVCC_EXECUTABLE)
	set(names every_record service three_paces ticker)
	if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
		list(APPEND names stepper)
	endif()
	foreach(name IN LISTS names)
		string(REPLACE _ - program ${name})
		set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu)
		set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program})
		add_custom_command(OUTPUT ${program} DEPENDS ${source}
			COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${source} -o ${program})
		list(APPEND programs ${program})
	endforeach()
	add_custom_target(gpu-programs ALL DEPENDS ${programs})
endif()

# The workloads with another main(), and a few more.
if(TARGET cutide-workloads)
	enable_language(CUDA)
	get_target_property(architectures cutide-workloads CUDA_ARCHITECTURES)
	add_executable(advice-turns advice_turns.c advice_programs.cu
		"$<FILTER:$<TARGET_OBJECTS:cutide-workloads>,EXCLUDE,/main\\.c\\.o$>")
	add_dependencies(advice-turns cutide-workloads)
	target_include_directories(advice-turns SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
	target_compile_options(advice-turns PRIVATE
		$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>)
	if(CUTIDE_SANITIZE)
		target_link_options(advice-turns PRIVATE -fsanitize=${CUTIDE_SANITIZE})
	endif()
	target_link_libraries(advice-turns PRIVATE cutide cutide-managed-variable)
	set_target_properties(advice-turns PROPERTIES CUDA_STANDARD 17
		CUDA_ARCHITECTURES "${architectures}" C_VISIBILITY_PRESET default)
endif()
