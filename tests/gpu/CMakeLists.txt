if(TARGET cutide-cupti AND CUDAToolkit_NVCC_EXECUTABLE)
	set(source ${CMAKE_CURRENT_SOURCE_DIR}/every_record.cu)
	set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/every-record)
	add_custom_command(OUTPUT ${program} DEPENDS ${source}
		COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${source} -o ${program})
	add_custom_target(gpu-programs ALL DEPENDS ${program})
endif()
