pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust)
find_package(Threads REQUIRED)

add_executable(annotate annotate.c)
target_link_libraries(annotate PRIVATE cutide PkgConfig::LTTNG_UST Threads::Threads)

add_executable(look-up look_up.c)
add_library(look-up-library MODULE look_up.c)
target_link_libraries(look-up PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(look-up-library PRIVATE ${CMAKE_DL_LIBS})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
	add_executable(call-gated call_gated.c)
	add_library(call-gated-library MODULE call_gated.c)
	target_link_libraries(call-gated PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
	target_link_libraries(call-gated-library PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endif()

if(NOT TARGET cutide-cupti)
	return()
endif()

find_path(CUTIDE_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(CUTIDE_NVTX_INCLUDE_DIR)
	add_executable(use-nvtx use_nvtx.c)
	target_include_directories(use-nvtx SYSTEM PRIVATE ${CUTIDE_NVTX_INCLUDE_DIR})
	target_link_libraries(use-nvtx PRIVATE ${CMAKE_DL_LIBS})
endif()

if(EXISTS ${CUTIDE_NVTX_INCLUDE_DIR}/nvtx3/nvToolsExtPayload.h)
	add_executable(use-nvtx-payloads use_nvtx_payloads.c)
	target_include_directories(use-nvtx-payloads SYSTEM PRIVATE ${CUTIDE_NVTX_INCLUDE_DIR})
	target_link_libraries(use-nvtx-payloads PRIVATE ${CMAKE_DL_LIBS})
endif()

# A library in double/ with the file name and soname of one of NVIDIA's.
function(add_double target name version source)
	add_library(${target} SHARED double/${source})
	target_link_libraries(${target} PRIVATE cutide-cupti-headers Threads::Threads ${CMAKE_DL_LIBS})
	set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
		LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/double/${ARGN})
endfunction()

add_double(double-driver cuda 1 driver.c)
target_sources(double-driver PRIVATE double/device.c double/memory.c)
target_link_options(double-driver PRIVATE LINKER:-Bsymbolic-functions)
add_double(double-nvml nvidia-ml 1 nvml.c)
# These are off the host's library path, so that the bridge finds only the one that a test offers.
add_double(double-cupti cupti 13 cupti.c cupti)
add_double(double-cupti-12 cupti 12 cupti.c cupti)
target_compile_definitions(double-cupti-12 PRIVATE DOUBLE_WITHOUT_CALL_LISTS)

add_executable(cuda-double-host double/activity.c double/copy_words.c double/device_words.c
	double/host.c)
target_link_libraries(cuda-double-host
	PRIVATE double-driver double-nvml cutide cutide-cupti-headers ${CMAKE_DL_LIBS})
# Nothing calls NVML here, but the bridge must find the double loaded.
target_link_options(cuda-double-host PRIVATE LINKER:--no-as-needed)
target_compile_definitions(cuda-double-host PRIVATE DOUBLE_CUPTI="$<TARGET_FILE:double-cupti>")
add_dependencies(cuda-double-host double-cupti double-cupti-12 cutide-cupti cutide-gate)

add_double(double-runtime cudart 13 runtime.c runtime)
target_sources(double-runtime PRIVATE double/activity.c)
target_link_libraries(double-runtime PRIVATE double-driver)
target_compile_definitions(double-runtime PRIVATE DOUBLE_CUPTI="$<TARGET_FILE:double-cupti>")
add_dependencies(double-runtime double-cupti cutide-cupti cutide-gate)

add_executable(vector-state vector_state.c
	"$<FILTER:$<TARGET_OBJECTS:cutide-cupti>,INCLUDE,/contents/hash[a-z0-9_]*\\.c\\.o$>")
add_dependencies(vector-state cutide-cupti)
