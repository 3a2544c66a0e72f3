find_package(SQLite3 REQUIRED)

# What the plugin and the command share: reading messages, and the report sink.
set(copying retime/field_copy.c retime/mirror.c)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cutide-components STATIC ${sources} ${copying})
# The newest version of the message protocol that the headers have. CTF 2 needs 1.
target_compile_definitions(cutide-components PUBLIC
	BUILD_MIP_VERSION=$<VERSION_GREATER_EQUAL:${BABELTRACE_VERSION},2.1>)
cutide_optimize(cutide-components)
target_link_libraries(cutide-components PUBLIC cutide-analysis PkgConfig::BABELTRACE)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} import/*.c retime/*.c)
list(REMOVE_ITEM sources ${copying})
add_library(cutide-plugin MODULE module/plugin.c module/sqlite_sink.c ${sources})
cutide_optimize(cutide-plugin)
target_link_libraries(cutide-plugin PRIVATE cutide-components SQLite::SQLite3)
target_link_options(cutide-plugin PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(cutide-plugin PROPERTIES PREFIX "" OUTPUT_NAME babeltrace-plugin-cutide
	LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUTIDE_PLUGINDIR})
# Babeltrace2 looks up symbols that its plugin macros define with no visibility of their own.
set_source_files_properties(module/plugin.c PROPERTIES COMPILE_OPTIONS -fvisibility=default)
install(TARGETS cutide-plugin LIBRARY DESTINATION ${CUTIDE_PLUGINDIR})
