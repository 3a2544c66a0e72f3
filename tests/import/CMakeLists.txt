find_package(ZLIB REQUIRED)
find_package(SQLite3 REQUIRED)

# The baseline of the `kineto` benchmark.
add_executable(bare-parse bare_parse.c)
target_link_libraries(bare-parse PRIVATE PkgConfig::YAJL ZLIB::ZLIB)

# Every build compiles the fuzz target; one that Clang instruments for libFuzzer also links it.
add_library(fuzz-readers OBJECT fuzz_readers.c)
target_link_libraries(fuzz-readers PUBLIC cutide-analysis)
if(CUTIDE_SANITIZE MATCHES fuzzer-no-link)
	file(GLOB readers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugin/babeltrace2/import/*.c)
	list(FILTER readers EXCLUDE REGEX "/source\\.c$")
	add_executable(fuzz ${readers} ${PROJECT_SOURCE_DIR}/plugin/babeltrace2/event_schema.c)
	target_link_libraries(fuzz PRIVATE fuzz-readers ZLIB::ZLIB SQLite::SQLite3)
	target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
