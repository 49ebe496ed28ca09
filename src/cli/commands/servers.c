#include "cli/commands/commands.h"
#include "cli/remote.h"

static const struct column columns[] = {
    {"SERVER", "id"},
    {"STATE", "state"},
    {"RELEASE", "release"},
    {"PROFILE", "profile"},
    {"REGION", "region"},
    {"CLUSTER", "cluster"},
    {"PID", "pid"},
    {"PLAYERS", "players"},
    {"ADDRESS", "ports", cell_addresses},
    {"ROOMS", "rooms"},
    {0},
};

static const struct listing listing = {"/servers", columns, "No servers are running."};

static enum outcome run(struct invocation *invocation, struct error *err)
{
    return remote_print_list(invocation, &listing, err);
}

const struct command servers_command = {
    "servers", {"APP"}, "List an app's servers", json_only_flags, run};
