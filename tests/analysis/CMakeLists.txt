add_executable(list-columns list_columns.c)
target_link_libraries(list-columns PRIVATE cutide-analysis)

add_executable(list-events list_events.c)
target_link_libraries(list-events PRIVATE cutide-components)
