find_package(SQLite3 REQUIRED)

# What the plugin and the command share: reading messages, and the report sink.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cutide-components STATIC ${sources})
cutide_optimize(cutide-components)
target_link_libraries(cutide-components PUBLIC cutide-analysis PkgConfig::BABELTRACE)

file(GLOB sources CONFIGURE_DEPENDS import/*.c retime/*.c)
add_library(cutide-plugin MODULE module/plugin.c ${sources})
cutide_optimize(cutide-plugin)
target_link_libraries(cutide-plugin PRIVATE cutide-components SQLite::SQLite3)
target_link_options(cutide-plugin PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(cutide-plugin PROPERTIES PREFIX "" OUTPUT_NAME babeltrace-plugin-cutide
	LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUTIDE_PLUGINDIR})
# Babeltrace2 looks up symbols that its plugin macros define with no visibility of their own.
set_source_files_properties(module/plugin.c PROPERTIES COMPILE_OPTIONS -fvisibility=default)
install(TARGETS cutide-plugin LIBRARY DESTINATION ${CUTIDE_PLUGINDIR})
