lodge_library(core SOURCES
    app.c batch.c cluster.c core.c demand.c effects.c load.c orders.c placement.c pool.c region.c
    release.c report.c room.c rows.c run.c secret.c server.c token.c
    LINKS lodge_manifest lodge_model)
