# Each test_NAME.c is a GLib test program: the test unit/NAME, with the label unit.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source IN LISTS sources)
	string(REGEX REPLACE "^test_(.*)\\.c$" "\\1" name ${source})
	add_executable(unit-${name} ${source})
	target_link_libraries(unit-${name} PRIVATE cutide-components)
	add_test(NAME unit/${name} COMMAND unit-${name})
	set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 600
		ENVIRONMENT "${test_environment}")
endforeach()
