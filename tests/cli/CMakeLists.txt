add_executable(marker marker.c)
target_link_libraries(marker PRIVATE cutide)

add_executable(test_buffers test_buffers.c ${PROJECT_SOURCE_DIR}/plugin/cli/session/buffers.c
	${PROJECT_SOURCE_DIR}/plugin/cli/base/say.c)
target_link_libraries(test_buffers PRIVATE PkgConfig::GLIB)
add_test(NAME cli/buffers COMMAND test_buffers)
set_tests_properties(cli/buffers PROPERTIES LABELS cli)

set_target_properties(marker test_buffers PROPERTIES
	RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
