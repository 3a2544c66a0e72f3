set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(marker marker.c)
target_link_libraries(marker PRIVATE cutide)

add_executable(openers openers.c)
target_link_libraries(openers PRIVATE cutide-preload)

if(TARGET cutide-cupti)
	foreach(name closer forker)
		add_executable(${name} ${name}.c ../tracing/double/activity.c)
		target_link_libraries(${name} PRIVATE double-driver cutide-cupti-headers ${CMAKE_DL_LIBS})
		target_compile_definitions(${name} PRIVATE DOUBLE_CUPTI="$<TARGET_FILE:double-cupti>"
			LIBCUTIDE="$<TARGET_FILE:cutide>")
		add_dependencies(${name} double-cupti cutide)
	endforeach()
endif()

add_executable(test_buffers test_buffers.c ${PROJECT_SOURCE_DIR}/plugin/cli/session/buffers.c
	${PROJECT_SOURCE_DIR}/plugin/cli/base/say.c)
target_link_libraries(test_buffers PRIVATE PkgConfig::GLIB)
add_test(NAME cli/buffers COMMAND test_buffers)
set_tests_properties(cli/buffers PROPERTIES LABELS cli)

add_executable(test_allocator test_allocator.c ${PROJECT_SOURCE_DIR}/tracepoints/cupti/allocator.c)
target_link_libraries(test_allocator PRIVATE PkgConfig::GLIB ${CMAKE_DL_LIBS} -no-pie)
string(REGEX MATCH "address|thread|leak" own_allocator "${CUTIDE_SANITIZE}")
target_compile_definitions(test_allocator PRIVATE HAS_SANITIZERS_ALLOCATOR=$<BOOL:${own_allocator}>)
set_target_properties(test_allocator PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(test_allocator PRIVATE -fno-pie)
add_test(NAME cli/allocator COMMAND test_allocator)
set_tests_properties(cli/allocator PROPERTIES LABELS cli)

add_executable(test_fork_gate test_fork_gate.c ${PROJECT_SOURCE_DIR}/tracepoints/process/fork_gate.c)
target_link_libraries(test_fork_gate PRIVATE PkgConfig::GLIB)
target_link_options(test_fork_gate PRIVATE LINKER:--wrap=clock_gettime,--wrap=nanosleep)
add_test(NAME cli/fork_gate COMMAND test_fork_gate)
set_tests_properties(cli/fork_gate PROPERTIES LABELS cli)
