#include "plot.h"

#include <math.h>
#include <stdbool.h>

#include "base/memory.h"

#define TRAFFIC_COLOUR "#57606a"
#define LODGE_COLOUR "#0969da"
#define FIXED_COLOUR "#d1600a"

/* In pixels. */
enum {
    LEFT = 50,
    WIDTH = 720,
    RIGHT_MARGIN = 30,
    LEGEND_HEIGHT = 30,
    TITLE_HEIGHT = 35,
    HEIGHT = 120,
    PANEL_HEIGHT = TITLE_HEIGHT + HEIGHT + 20,
};

enum {
    HOURS_PER_LABEL = 3,
};

struct panel {
    const char *title;
    double (*value)(const struct slot *slot);
    bool is_same_for_both;
};

static double rooms_per_minute(const struct slot *slot)
{
    return (double)slot->room_count * MINUTE_MS / SLOT_MS;
}

static double idle_servers(const struct slot *slot)
{
    return (double)slot->idle_ms / SLOT_MS;
}

static double waited_count(const struct slot *slot)
{
    return (double)slot->waited_count;
}

static const struct panel panels[] = {
    {"Rooms asked for, per minute", rooms_per_minute, true},
    {"Idle servers", idle_servers},
    {"Rooms that waited, per five minutes", waited_count},
};

/* A round number that no value is above. */
static double find_ceiling(const struct panel *panel, const struct outcome *a,
                           const struct outcome *b)
{
    double highest = 2;
    for (size_t i = 0; i < SLOT_COUNT; i++)
        highest = fmax(highest, fmax(panel->value(&a->slots[i]), panel->value(&b->slots[i])));
    double step = pow(10, floor(log10(highest)));
    return ceil(highest / step) * step;
}

static void write_axes(FILE *out, double ceiling)
{
    for (int half = 0; half <= 2; half++) {
        int y = HEIGHT - half * HEIGHT / 2;
        fprintf(out, "<path d='M0 %dh%d' stroke='#d8dee4'/>", y, WIDTH);
        fprintf(out, "<text x='-8' y='%d' text-anchor='end'>%g</text>\n", y + 4,
                ceiling * half / 2);
    }
    for (int hour = 0; hour <= 24; hour += HOURS_PER_LABEL)
        fprintf(out, "<text x='%d' y='%d' text-anchor='middle'>%02d:00</text>\n", hour * WIDTH / 24,
                HEIGHT + 16, hour);
}

static void write_line(FILE *out, const struct panel *panel, const struct outcome *outcome,
                       double ceiling, const char *colour)
{
    fprintf(out, "<polyline fill='none' stroke='%s' stroke-width='1.5' points='", colour);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        fprintf(out, "%.1f,%.1f ", ((double)i + 0.5) * WIDTH / SLOT_COUNT,
                HEIGHT * (1 - panel->value(&outcome->slots[i]) / ceiling));
    fputs("'/>\n", out);
}

static void write_panel(FILE *out, int index, const struct outcome *lodge,
                        const struct outcome *fixed)
{
    const struct panel *panel = &panels[index];
    double ceiling = find_ceiling(panel, lodge, fixed);
    fprintf(out, "<g transform='translate(%d %d)'><text y='-10' font-weight='bold'>%s</text>\n",
            LEFT, LEGEND_HEIGHT + index * PANEL_HEIGHT + TITLE_HEIGHT, panel->title);
    write_axes(out, ceiling);
    if (!panel->is_same_for_both)
        write_line(out, panel, fixed, ceiling, FIXED_COLOUR);
    write_line(out, panel, lodge, ceiling, panel->is_same_for_both ? TRAFFIC_COLOUR : LODGE_COLOUR);
    fputs("</g>\n", out);
}

static void write_key(FILE *out, int x, const char *colour, const char *label)
{
    fprintf(out, "<path d='M%d 18h24' stroke='%s' stroke-width='3'/>", x, colour);
    fprintf(out, "<text x='%d' y='22'>%s</text>\n", x + 30, label);
}

void plot_write(FILE *out, const struct outcome *lodge, const struct outcome *fixed,
                size_t buffer_size)
{
    int panel_count = ARRAY_LENGTH(panels);
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
            "font-family='sans-serif' font-size='12' fill='#24292f'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            LEFT + WIDTH + RIGHT_MARGIN, LEGEND_HEIGHT + panel_count * PANEL_HEIGHT + 10);
    auto_free char *label = string_format("a fixed buffer of %zu, checked every 30 s", buffer_size);
    write_key(out, LEFT, LODGE_COLOUR, "warm: auto");
    write_key(out, LEFT + WIDTH / 5, FIXED_COLOUR, label);
    for (int i = 0; i < panel_count; i++)
        write_panel(out, i, lodge, fixed);
    fputs("</svg>\n", out);
}
