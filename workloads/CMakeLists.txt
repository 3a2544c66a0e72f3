if(NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT CUTIDE_CUDA OR CUDAToolkit_VERSION VERSION_LESS 12)
	message(STATUS "No nvcc of CUDA 12 or later: the workloads are left out")
	return()
endif()

# Machine code for the H100, and PTX that the driver compiles for any other GPU.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
	if(CUDAToolkit_VERSION VERSION_LESS 13)
		set(CMAKE_CUDA_ARCHITECTURES 90-real 60-virtual)
	else()
		set(CMAKE_CUDA_ARCHITECTURES 90-real 75-virtual)
	endif()
endif()
if(NOT DEFINED ENV{CUDACXX})
	set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
	message(WARNING "$ENV{CUDACXX} cannot compile a program, so the workloads are left out. "
		"It needs a g++ that it supports: name one in CUDAHOSTCXX and configure a new folder.")
	return()
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)

set(cuda_options -Wno-deprecated-gpu-targets
	-Xcompiler=-Wall,-Wextra,-Wshadow,-Wconversion,-Wformat=2,-Wvla,-Wno-missing-field-initializers)
if(CUTIDE_WERROR)
	list(APPEND cuda_options --Werror=all-warnings)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
if(CUTIDE_SANITIZE)
	add_link_options($<$<LINK_LANGUAGE:CUDA>:-fsanitize=${CUTIDE_SANITIZE}>)
endif()
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})
set(private_folder ${PROJECT_BINARY_DIR}/${CUTIDE_PRIVATE_LIBDIR})

# What `cutide doctor` and `cutide calibrate` run.
foreach(program probe costs)
	add_executable(cutide-${program} ${program}.cu)
	set_target_properties(cutide-${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${private_folder})
	install(TARGETS cutide-${program} RUNTIME DESTINATION ${CUTIDE_PRIVATE_LIBDIR})
endforeach()

# CUDA allocates every __managed__ variable of a program when it starts. In a library with a CUDA
# runtime of its own, this one exists only in its own workload.
add_library(cutide-managed-variable SHARED memory/managed_variable.cu)
target_link_options(cutide-managed-variable PRIVATE LINKER:-z,undefs)
set_target_properties(cutide-managed-variable PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${private_folder})
install(TARGETS cutide-managed-variable LIBRARY DESTINATION ${CUTIDE_PRIVATE_LIBDIR})

# nvcc takes seconds over CUDA's headers for each file, so it gets all the others as one.
file(GLOB sources CONFIGURE_DEPENDS memory/*.cu streams/*.cu)
list(FILTER sources EXCLUDE REGEX /managed_variable.cu$)
list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n")
string(JOIN "" includes ${sources})
file(CONFIGURE OUTPUT all_workloads.cu CONTENT "${includes}" @ONLY)

add_executable(cutide-workloads ${CMAKE_CURRENT_BINARY_DIR}/all_workloads.cu
	framework/facts.c framework/main.c framework/resources.c framework/run.c)
target_link_libraries(cutide-workloads PRIVATE cutide cutide-managed-variable)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(cutide-workloads PROPERTIES C_VISIBILITY_PRESET default
	INSTALL_RPATH "$ORIGIN/${to_libraries};$ORIGIN/${to_libraries}/cutide")
install(TARGETS cutide-workloads)
