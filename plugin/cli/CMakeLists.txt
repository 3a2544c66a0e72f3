pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)
find_package(ZLIB REQUIRED)

add_executable(cutide-cli
	attach.c
	buffers.c
	channel.c
	channel_arguments.c
	child.c
	command_calibrate.c
	command_diff.c
	command_doctor.c
	command_enable.c
	command_env.c
	command_merge.c
	command_record.c
	command_report.c
	command_timeline.c
	command_top.c
	daemon.c
	delivery.c
	draft.c
	environment.c
	findings.c
	follower.c
	folders.c
	foreign.c
	gpu_setup.c
	graph.c
	graph_error.c
	guard.c
	inputs.c
	launch.c
	main.c
	mend.c
	notes.c
	options.c
	outcome.c
	packets.c
	parts.c
	peek.c
	plugins.c
	processes.c
	rank.c
	recording.c
	relay.c
	report_options.c
	report_reader.c
	rings.c
	saved_report.c
	say.c
	scratch.c
	session.c
	share.c
	split/jobs.c
	split/lots.c
	split/split.c
	split/tasks.c
	summary_reader.c
	trace_folder.c
	view_session.c
	viewer.c
	watch.c
	trim.c
	twins.c
	../babeltrace2/component.c
	../babeltrace2/event_schema.c
	../babeltrace2/import/json_stream.c
	../babeltrace2/report_settings.c
)
set_target_properties(cutide-cli PROPERTIES OUTPUT_NAME cutide)
target_link_libraries(cutide-cli PRIVATE cutide-analysis
	PkgConfig::GLIB PkgConfig::YAJL PkgConfig::BABELTRACE PkgConfig::LTTNG_CTL ZLIB::ZLIB)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_source_files_properties(parts.c PROPERTIES COMPILE_DEFINITIONS
	"BIN_TO_LIB=\"${bin_to_lib}\";BIN_TO_DATA=\"${bin_to_data}\"")
file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(command_calibrate.c PROPERTIES COMPILE_DEFINITIONS
	"LIB_TO_BIN=\"${lib_to_bin}\"")

install(TARGETS cutide-cli)
