find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Programs that only tests use stay out of bin/ and lib/.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(test_environment
	PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} PYTHONDONTWRITEBYTECODE=1
	CUTIDE_TEST_BUILD=${PROJECT_BINARY_DIR} CUTIDE_TEST_LIBDIR=${CMAKE_INSTALL_LIBDIR})
if(CUTIDE_SANITIZE MATCHES address)
	# A program that was built without the sanitizer needs its runtime to load our libraries.
	execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
		OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
	list(APPEND test_environment CUTIDE_TEST_PRELOAD=${asan}
		"LSAN_OPTIONS=print_suppressions=0:suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp'")
endif()

# Each AREA/test_NAME.py is the test AREA/NAME, with the label AREA.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script IN LISTS scripts)
	string(REGEX REPLACE "/test_(.*)\\.py$" "/\\1" name ${script})
	get_filename_component(area ${script} DIRECTORY)
	add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script})
	set_tests_properties(${name} PROPERTIES LABELS ${area} SKIP_RETURN_CODE 77 TIMEOUT 600
		ENVIRONMENT "${test_environment}")
endforeach()

# An area that needs programs of its own builds them.
file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(area IN LISTS areas)
	get_filename_component(area ${area} DIRECTORY)
	add_subdirectory(${area})
endforeach()
