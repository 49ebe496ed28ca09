#include "model/location.h"

#include <math.h>
#include <stdio.h>

#include "base/json_writer.h"

#define MICRO 1e6
#define EARTH_RADIUS_KM 6371.0

struct location location_of(double latitude, double longitude)
{
    if (!(fabs(latitude) <= 90 && fabs(longitude) <= 180))
        return (struct location){0};
    return (struct location){
        .is_known = true,
        .latitude_microdegrees = (int32_t)lround(latitude * MICRO),
        .longitude_microdegrees = (int32_t)lround(longitude * MICRO),
    };
}

static double radians(int32_t microdegrees)
{
    return microdegrees / MICRO * M_PI / 180;
}

static double haversine(double angle)
{
    return (1 - cos(angle)) / 2;
}

double location_distance_km(struct location a, struct location b)
{
    double a_latitude = radians(a.latitude_microdegrees);
    double b_latitude = radians(b.latitude_microdegrees);
    double across = radians(a.longitude_microdegrees) - radians(b.longitude_microdegrees);
    double share =
        haversine(a_latitude - b_latitude) + cos(a_latitude) * cos(b_latitude) * haversine(across);
    return 2 * EARTH_RADIUS_KM * asin(sqrt(fmin(fmax(share, 0), 1)));
}

static void put_degrees(struct buffer *out, const char *key, int32_t microdegrees)
{
    char text[24];
    snprintf(text, sizeof(text), "%.9g", microdegrees / MICRO);
    json_put_raw(out, key, text);
}

void location_write(struct buffer *out, const char *key, struct location location)
{
    if (!location.is_known) {
        json_put_null(out, key);
        return;
    }
    json_open_object(out, key);
    put_degrees(out, "latitude", location.latitude_microdegrees);
    put_degrees(out, "longitude", location.longitude_microdegrees);
    json_close_object(out);
}

struct location location_read(const json_t *object)
{
    const json_t *latitude = json_object_get(object, "latitude");
    const json_t *longitude = json_object_get(object, "longitude");
    if (!json_is_number(latitude) || !json_is_number(longitude))
        return (struct location){0};
    return location_of(json_number_value(latitude), json_number_value(longitude));
}
