pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust>=2.13)
find_package(Threads REQUIRED)

# Each library that has a provider holds its own copy, so that they share no state.
add_library(cutide-process OBJECT process/fork_gate.c process/identity.c)
target_link_libraries(cutide-process PUBLIC PkgConfig::LTTNG_UST Threads::Threads)

# Exports only what the version script names. Unloading a provider that is in use is unsafe.
function(cutide_traced_library target exports)
	set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${exports})
	target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
	set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
endfunction()

# Links it ahead of LTTng-UST, for a program that runs without LD_PRELOAD.
set(preload_first -Wl,--push-state,--no-as-needed cutide-preload -Wl,--pop-state)

add_library(cutide SHARED annotations/annotations.c annotations/forking.c providers/app_provider.c)
target_link_libraries(cutide PRIVATE ${preload_first} cutide-process)
target_compile_options(cutide PRIVATE -fno-plt)
target_include_directories(cutide PUBLIC
	$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
	$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(cutide PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
	INSTALL_RPATH $ORIGIN/cutide)
cutide_traced_library(cutide annotations/exports.map)

# Libraries that CUDA and NVTX load by path.
function(cutide_injection target exports)
	add_library(${target} MODULE ${ARGN})
	cutide_traced_library(${target} ${exports})
	target_link_libraries(${target} PRIVATE ${preload_first})
	set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN
		LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUTIDE_PRIVATE_LIBDIR})
	install(TARGETS ${target} LIBRARY DESTINATION ${CUTIDE_PRIVATE_LIBDIR})
endfunction()

# It enters every child of a traced program, so it has no sanitizer and names no C library.
add_library(cutide-preload SHARED preload/closing.c preload/descriptors.c preload/pipes.c
	preload/sanitizer.c preload/standard_error.c)
cutide_traced_library(cutide-preload preload/exports.map)
target_compile_options(cutide-preload PRIVATE -fno-sanitize=all)
target_link_options(cutide-preload PRIVATE -fno-sanitize=all -nodefaultlibs LINKER:-z,undefs)
target_link_libraries(cutide-preload PRIVATE gcc)
set_target_properties(cutide-preload PROPERTIES
	LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUTIDE_PRIVATE_LIBDIR})
install(TARGETS cutide-preload EXPORT cutide LIBRARY DESTINATION ${CUTIDE_PRIVATE_LIBDIR})

# The same holds for the call gate, but that it needs libdl, which glibc 2.33 and older load only on
# request. Its dlsym() must end in a jump.
add_library(cutide-gate MODULE gate/entries.c gate/exits.c gate/passage.c)
cutide_traced_library(cutide-gate gate/versions.map)
target_compile_options(cutide-gate PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all)
target_link_options(cutide-gate PRIVATE -fno-sanitize=all -nodefaultlibs
	LINKER:-z,undefs,-Bsymbolic)
target_link_libraries(cutide-gate PRIVATE gcc -Wl,--no-as-needed -l:libdl.so.2)
set_target_properties(cutide-gate PROPERTIES
	LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUTIDE_PRIVATE_LIBDIR})
install(TARGETS cutide-gate LIBRARY DESTINATION ${CUTIDE_PRIVATE_LIBDIR})

cutide_injection(cutide-nvtx nvtx/exports.map nvtx/injection.c nvtx/nccl.c nvtx/schemas.c
	nvtx/strings.c)
target_link_libraries(cutide-nvtx PRIVATE cutide Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(cutide-nvtx PROPERTIES INSTALL_RPATH $ORIGIN:$ORIGIN/..)

# The bridge takes only headers from the toolkit.
if(CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12)
	get_filename_component(toolkit ${CUDAToolkit_BIN_DIR} DIRECTORY)
	find_path(CUTIDE_CUPTI_INCLUDE_DIR cupti_activity.h
		HINTS ${CUDAToolkit_INCLUDE_DIRS} ${toolkit}/extras/CUPTI/include)
endif()
if(CUTIDE_CUDA AND CUTIDE_CUPTI_INCLUDE_DIR)
	add_library(cutide-cupti-headers INTERFACE)
	target_include_directories(cutide-cupti-headers SYSTEM INTERFACE
		${CUTIDE_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})

	file(GLOB bridge_sources CONFIGURE_DEPENDS contents/*.c cupti/*.c stacks/*.c)
	cutide_injection(cutide-cupti cupti/exports.map ${bridge_sources} process/announce.c
		providers/gpu_provider.c)
	target_link_libraries(cutide-cupti PRIVATE cutide-process cutide-cupti-headers)
	# Only xxHash's header is used. Hashing has a budget, so it is optimized in every build.
	pkg_check_modules(XXHASH REQUIRED libxxhash>=0.8)
	target_include_directories(cutide-cupti SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
	set_source_files_properties(contents/hash.c contents/hash_avx2.c PROPERTIES
		COMPILE_OPTIONS "-O2;-fno-sanitize=all")
	if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
		set_property(SOURCE contents/hash_avx2.c APPEND PROPERTY COMPILE_OPTIONS -mavx2)
	endif()
	# The bridge loads libunwind itself, once stacks are wanted.
	pkg_check_modules(UNWIND REQUIRED libunwind)
	target_include_directories(cutide-cupti SYSTEM PRIVATE ${UNWIND_INCLUDE_DIRS})
	target_compile_definitions(cutide-cupti PRIVATE
		CUTIDE_BUILD_TOOLKIT="$<$<NOT:$<BOOL:${CUTIDE_BUNDLE}>>:${toolkit}>")
else()
	message(STATUS "Not building the CUPTI bridge: it needs the CUPTI headers of CUDA 12 or 13")
endif()

install(TARGETS cutide EXPORT cutide)
install(DIRECTORY include/ TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cutide)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(cutide-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT cutide NAMESPACE cutide:: FILE cutide-config.cmake DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cutide-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
configure_file(packaging/cutide.pc.in cutide.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cutide.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
