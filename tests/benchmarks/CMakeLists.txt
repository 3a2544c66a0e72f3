add_subdirectory(overhead)

add_executable(make-trace make_trace.c ${PROJECT_SOURCE_DIR}/tracepoints/events/gpu_provider.c)
target_link_libraries(make-trace PRIVATE cutide cutide-process)

set(plugin ${PROJECT_SOURCE_DIR}/plugin/babeltrace2)
add_executable(report-stages report_stages.c ${plugin}/event_reader.c ${plugin}/event_schema.c
	${plugin}/feed.c)
target_link_libraries(report-stages PRIVATE cutide-analysis PkgConfig::BABELTRACE)
cutide_optimize(report-stages)
