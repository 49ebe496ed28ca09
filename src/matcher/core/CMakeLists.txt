lodge_library(core SOURCES
    app.c batch.c cluster.c code.c core.c demand.c effects.c history.c join.c load.c match.c
    members.c orders.c placement.c pool.c quickmatch.c region.c release.c report.c room.c roster.c
    rows.c run.c seat.c secret.c server.c token.c
    LINKS lodge_manifest lodge_model)
