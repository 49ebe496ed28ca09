lodge_test(simulation
    SOURCES callers.c machines.c main.c matcher.c promises.c wire.c world.c
    LINKS lodge_store lodge_core)
