pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)
find_package(ZLIB REQUIRED)

add_executable(cutide-cli
	base/child.c
	base/signals.c
	draft.c
	findings.c
	folders.c
	main.c
	options.c
	parts.c
	rank.c
	report_options.c
	say.c
	scratch.c
	commands/calibrate.c
	commands/diff.c
	commands/doctor.c
	commands/enable.c
	commands/env.c
	commands/merge.c
	commands/record.c
	commands/report.c
	commands/timeline.c
	commands/top.c
	live/relay.c
	live/view_session.c
	live/viewer.c
	live/watch.c
	read/foreign.c
	read/graph.c
	read/graph_error.c
	read/inputs.c
	read/mend.c
	read/packets.c
	read/peek.c
	read/plugins.c
	read/report_reader.c
	read/rings.c
	read/summary_reader.c
	read/trim.c
	read/twins.c
	record/attach.c
	record/buffers.c
	record/channel.c
	record/channel_arguments.c
	record/program.c
	record/daemon.c
	record/delivery.c
	record/environment.c
	record/follower.c
	record/gpu_setup.c
	record/guard.c
	record/launch.c
	record/notes.c
	record/outcome.c
	record/processes.c
	record/recording.c
	record/saved_report.c
	record/session.c
	record/share.c
	record/trace_folder.c
	split/jobs.c
	split/lots.c
	split/split.c
	split/tasks.c)
set_target_properties(cutide-cli PROPERTIES OUTPUT_NAME cutide)
target_link_libraries(cutide-cli PRIVATE cutide-components
	PkgConfig::GLIB PkgConfig::YAJL PkgConfig::BABELTRACE PkgConfig::LTTNG_CTL ZLIB::ZLIB)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_source_files_properties(parts.c PROPERTIES COMPILE_DEFINITIONS
	"BIN_TO_LIB=\"${bin_to_lib}\";BIN_TO_DATA=\"${bin_to_data}\"")
file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(commands/calibrate.c PROPERTIES COMPILE_DEFINITIONS
	"LIB_TO_BIN=\"${lib_to_bin}\"")

install(TARGETS cutide-cli)
