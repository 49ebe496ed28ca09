foreach(folder base net model files keeper cluster matcher cli)
    add_subdirectory(${folder})
endforeach()
