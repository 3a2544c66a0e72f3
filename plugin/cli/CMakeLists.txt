pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)
find_package(ZLIB REQUIRED)

add_executable(cutide-cli
	base/atomic_folder.c
	base/child.c
	base/folders.c
	base/install_paths.c
	base/options.c
	base/rank.c
	base/say.c
	base/scratch.c
	base/signals.c
	base/trace_folder.c
	read/diagnose.c
	read/duplicate_inputs.c
	read/graph.c
	read/graph_error.c
	read/inputs.c
	read/notes.c
	read/packets.c
	read/plugins.c
	read/repair.c
	read/report_reader.c
	read/rings.c
	read/scan.c
	read/summary_reader.c
	read/trim.c
	split/jobs.c
	split/shards.c
	split/split.c
	split/tasks.c
	session/buffers.c
	session/channel.c
	session/daemon.c
	session/environment.c
	session/follower.c
	session/processes.c
	session/program.c
	session/relay.c
	session/session.c
	session/watchdog.c
	record/attach.c
	record/conclusion.c
	record/delivery.c
	record/findings.c
	record/gpu_setup.c
	record/launch.c
	record/recording.c
	record/saved_report.c
	record/shared_session.c
	live/view_session.c
	live/viewer.c
	live/watch.c
	commands/calibrate.c
	commands/channel_arguments.c
	commands/diff.c
	commands/doctor.c
	commands/enable.c
	commands/env.c
	commands/merge.c
	commands/record.c
	commands/report.c
	commands/report_options.c
	commands/timeline.c
	commands/top.c
	main.c)
set_target_properties(cutide-cli PROPERTIES OUTPUT_NAME cutide)
target_link_libraries(cutide-cli PRIVATE cutide-components
	PkgConfig::GLIB PkgConfig::YAJL PkgConfig::BABELTRACE PkgConfig::LTTNG_CTL ZLIB::ZLIB)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_source_files_properties(base/install_paths.c PROPERTIES COMPILE_DEFINITIONS
	"BIN_TO_LIB=\"${bin_to_lib}\";BIN_TO_DATA=\"${bin_to_data}\"")
file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(commands/calibrate.c PROPERTIES COMPILE_DEFINITIONS
	"LIB_TO_BIN=\"${lib_to_bin}\"")

install(TARGETS cutide-cli)
