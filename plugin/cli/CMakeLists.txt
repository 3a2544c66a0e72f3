pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)

add_executable(cutide-cli
	command_diff.c
	command_report.c
	command_timeline.c
	draft.c
	foreign.c
	graph.c
	graph_error.c
	inputs.c
	main.c
	options.c
	parts.c
	plugins.c
	report_reader.c
	say.c
	../babeltrace2/import/json_stream.c
)
set_target_properties(cutide-cli PROPERTIES OUTPUT_NAME cutide)
target_link_libraries(cutide-cli PRIVATE PkgConfig::GLIB PkgConfig::BABELTRACE PkgConfig::LTTNG_CTL)
find_package(ZLIB REQUIRED)
target_link_libraries(cutide-cli PRIVATE cutide-analysis ZLIB::ZLIB)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_source_files_properties(parts.c PROPERTIES COMPILE_DEFINITIONS
	"BIN_TO_LIB=\"${bin_to_lib}\";BIN_TO_DATA=\"${bin_to_data}\"")

install(TARGETS cutide-cli)
