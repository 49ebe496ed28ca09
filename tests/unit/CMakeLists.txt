foreach(folder base net model files keeper cluster matcher cli sdk)
    add_subdirectory(${folder})
endforeach()
