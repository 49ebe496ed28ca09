/* Where addresses are, by a database in MaxMind's format. */
#pragma once

#include "base/error.h"
#include "model/location.h"

struct geoip;

/* Blocks, to read all of the file; it may be replaced or deleted afterwards. */
struct geoip *geoip_new(const char *path, struct error *err);
/* Takes NULL. */
void geoip_free(struct geoip *geoip);

/* Unknown if the database has no coordinates for it. Never blocks. */
struct location geoip_locate(const struct geoip *geoip, const char *address);
