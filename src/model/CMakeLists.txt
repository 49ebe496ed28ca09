lodge_library(model SOURCES
    ending.c labels.c launch.c message.c names.c observed.c port.c ticket.c wanted.c
    LINKS lodge_base)

# Apart, so that the keeper links no YAML parser.
add_subdirectory(manifest)
# What a cluster and its keepers agree on beyond the link.
add_subdirectory(folder)
