#include "cli/user_folders.h"

#include <pwd.h>
#include <stdbool.h>
#include <unistd.h>

static bool is_absolute(const char *path)
{
    return path != NULL && path[0] == '/';
}

static const char *user_folder(struct arena *arena, const char *variable, const char *under_home,
                               const char *name)
{
    const char *base = getenv(variable);
    if (is_absolute(base))
        return arena_format(arena, "%s/%s", base, name);

    const char *home = getenv("HOME");
    if (!is_absolute(home)) {
        const struct passwd *user = getpwuid(geteuid());
        home = user == NULL ? NULL : user->pw_dir;
    }
    return is_absolute(home) ? arena_format(arena, "%s/%s/%s", home, under_home, name) : NULL;
}

const char *user_data_folder(struct arena *arena)
{
    return user_folder(arena, "XDG_DATA_HOME", ".local/share", "lodge");
}

/* Not XDG_RUNTIME_DIR, which a user's login, cron job and service do not share. */
const char *user_discovery_folder(struct arena *arena)
{
    return user_folder(arena, "XDG_STATE_HOME", ".local/state", "lodge");
}
