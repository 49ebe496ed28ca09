#include "matcher/core/demand.h"

#include "base/units.h"
#include "matcher/core/region.h"
#include "matcher/core/release.h"
#include "model/labels.h"

static const struct profile *require_profile(const struct release *release, const char *name,
                                             struct denial *denial)
{
    const struct manifest *manifest = release->manifest;
    const struct profile *profile = manifest_profile(manifest, name);
    if (profile != NULL)
        return profile;

    auto_buffer struct buffer names = {0};
    for (size_t i = 0; i < manifest->profile_count; i++)
        buffer_format(&names, "%s%s", i == 0 ? "" : ", ", manifest->profiles[i].name);
    return deny(denial, DENIED_UNKNOWN_PROFILE, "release %u of %s has no profile `%s`; it has %s",
                release->row.number, release->row.app, name, buffer_text(&names));
}

static const struct profile *check_limits(const struct profile *profile,
                                          const struct room_options *options, struct denial *denial)
{
    if (profile->max_players != 0 && options->max_players > profile->max_players)
        return deny(denial, DENIED_INVALID, "max_players is above the manifest's players.max of %u",
                    profile->max_players);
    if (profile->uses_room_config && options->config != NULL &&
        strlen(options->config) > ROOM_CONFIG_MAX_VARIABLE_BYTES)
        return deny(denial, DENIED_INVALID,
                    "config is larger than the limit of %s for ${ROOM_CONFIG}; have the game read "
                    "it from the file that LODGE_ROOMS_FILE names",
                    size_text(ROOM_CONFIG_MAX_VARIABLE_BYTES).text);
    return profile;
}

static const char *list_regions(struct arena *arena, const struct core *core,
                                const struct room_options *options, struct denial *denial)
{
    auto_buffer struct buffer list = {0};
    for (size_t i = 0; i < options->region_count; i++) {
        const char *name = options->regions[i];
        if (region_find(core, name) != NULL) {
            buffer_format(&list, "%s%s", list.length == 0 ? "" : ",", name);
        } else if (!options->regions_are_hints) {
            auto_buffer struct buffer known = {0};
            regions_describe(&known, core);
            return deny(denial, DENIED_UNKNOWN_REGION, "there is no region `%s`; %s%s", name,
                        known.length == 0 ? "no cluster has joined yet" : "the regions are ",
                        buffer_text(&known));
        }
    }
    if (options->region_count == 0 || options->regions_are_hints)
        buffer_format(&list, "%s" ANY_REGION, list.length == 0 ? "" : ",");
    return arena_string(arena, buffer_text(&list));
}

bool demand_fill(struct room_row *row, struct arena *arena, const struct core *core,
                 const struct app *app, const struct room_options *options, struct denial *denial)
{
    const struct release *release = release_require(app, options->release, denial);
    if (release == NULL)
        return false;
    const struct profile *profile =
        require_profile(release, options->profile ?: DEFAULT_PROFILE, denial);
    if (profile == NULL || check_limits(profile, options, denial) == NULL)
        return false;

    row->release = release->row.number;
    row->is_pinned = options->release != 0;
    row->profile = profile->name;
    row->regions = list_regions(arena, core, options, denial);
    row->config = options->config;
    row->labels = options->labels ?: NO_LABELS;
    row->is_public = options->is_public;
    row->max_players = options->max_players ?: profile->max_players;
    return row->regions != NULL;
}
