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

add_library(cutide SHARED annotations/annotations.c events/app_provider.c)
target_link_libraries(cutide PRIVATE cutide-process)
target_include_directories(cutide PUBLIC
	$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
	$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(cutide PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
cutide_traced_library(cutide annotations/exports.map)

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
