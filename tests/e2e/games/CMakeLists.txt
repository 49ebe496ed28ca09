# Without sanitizers: the fixture is not under test, and must start at once and crash as told.
add_executable(puppet puppet.c puppet_commands.c)
target_compile_options(puppet PRIVATE -fno-sanitize=all)
target_link_options(puppet PRIVATE -fno-sanitize=all)
set_target_properties(puppet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
