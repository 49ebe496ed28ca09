lodge_library(store SOURCES database.c schema.c sqlite_row.c store.c
    LINKS lodge_core lodge_net PkgConfig::sqlite3)
