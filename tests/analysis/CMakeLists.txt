add_executable(list-columns list_columns.c)
target_link_libraries(list-columns PRIVATE cutide-analysis)
