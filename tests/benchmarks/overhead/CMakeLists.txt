pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust)
find_package(Threads REQUIRED)

add_executable(annotation-loops annotation_loops.c)
target_link_libraries(annotation-loops PRIVATE cutide PkgConfig::LTTNG_UST ${CMAKE_DL_LIBS})

# Earlier releases of CUPTI cannot choose calls one by one.
if(NOT TARGET cutide-cupti OR NOT TARGET CUDA::cupti OR NOT TARGET cutide-workloads
   OR CUDAToolkit_VERSION VERSION_LESS 12.6)
	return()
endif()
add_library(bare-cupti MODULE bare_cupti.c)
target_link_libraries(bare-cupti
	PRIVATE cutide-cupti-headers CUDA::cupti Threads::Threads ${CMAKE_DL_LIBS})

set(source ${CMAKE_CURRENT_SOURCE_DIR}/cuda_loops.cu)
set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cuda-loops)
add_custom_command(OUTPUT ${program} DEPENDS ${source} turns.h
	COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -O2 ${source} -o ${program})
add_custom_target(cuda-loops-program ALL DEPENDS ${program})
