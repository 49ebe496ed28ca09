lodge_library(blobs SOURCES blobs.c chunks.c LINKS lodge_files lodge_model)
