lodge_library(manifest
    SOURCES command.c document.c encoding.c env.c field.c launch_keys.c manifest.c pattern.c
        syntax_error.c variables.c
    LINKS lodge_model PkgConfig::yaml-0.1)
