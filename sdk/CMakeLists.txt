# Built as a game would build it: plain C99, with nothing of Lodge's.
lodge_library(sdk SOURCES c/lodge.c)
target_include_directories(lodge_sdk PUBLIC c)
target_compile_options(lodge_sdk PRIVATE -pedantic -U_GNU_SOURCE)
set_target_properties(lodge_sdk PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
