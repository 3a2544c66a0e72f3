add_subdirectory(overhead)

add_executable(make-trace make_trace.c ${PROJECT_SOURCE_DIR}/tracepoints/providers/gpu_provider.c)
target_link_libraries(make-trace PRIVATE cutide cutide-process)

add_executable(report-stages report_stages.c)
target_link_libraries(report-stages PRIVATE cutide-components)
cutide_optimize(report-stages)
