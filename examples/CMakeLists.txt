# The targets are made here, not in arena/, so that examples/arena/ in the binary folder holds only
# what is deployed: the server and its manifest.
set(arena_folder ${CMAKE_CURRENT_BINARY_DIR}/arena)

add_executable(arena arena/game.c arena/room.c arena/server.c)
target_link_libraries(arena PRIVATE PkgConfig::jansson)
set_target_properties(arena PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${arena_folder})
configure_file(arena/lodge.yaml ${arena_folder}/lodge.yaml COPYONLY)

add_executable(arena-client arena/client.c)
