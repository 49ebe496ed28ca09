foreach(folder blobs transfer)
    add_subdirectory(${folder})
endforeach()
