add_executable(lodge-bench-day fixed_buffer.c main.c outcome.c plot.c traffic.c warm_auto.c)
target_link_libraries(lodge-bench-day PRIVATE lodge_core shared_libraries)
