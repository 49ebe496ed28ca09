#include "cluster/host/network/firewall.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/units.h"
#include "cluster/host/network/forwards.h"
#include "cluster/host/network/layout.h"
#include "cluster/host/network/resolver.h"
#include "model/folder/server_cgroup.h"

#define IPV4_SETTINGS "/proc/sys/net/ipv4"
#define OUTPUT_MAX_BYTES (64 * MIB)

#define TABLE "ip " FIREWALL_TABLE
#define LINKS "\"" LINK_PREFIX "*\""
#define TRANSPORT "meta l4proto { tcp, udp } "
#define TO_SERVER \
    TRANSPORT "fib daddr type local dnat ip to meta l4proto . th dport map @" FIREWALL_MAP

static const struct {
    const char *name;
    const char *hook;
    const char *rules[4];
} chains[] = {
    /* Only the destination changes, so a game sees its player's own address. */
    {"from_players", "nat hook prerouting priority -100", {TO_SERVER}},
    {"from_machine", "nat hook output priority -100", {TO_SERVER}},
    {"sources",
     "nat hook postrouting priority 100",
     {"ip saddr " SERVERS_NETWORK " masquerade",
      "oifname " LINKS " ip saddr 127.0.0.0/8 masquerade"}},
    /* A name server on the loopback interface may answer nobody else. */
    {"to_resolver",
     "nat hook input priority 100",
     {"iifname " LINKS " ip daddr 127.0.0.0/8 snat to 127.0.0.1"}},
    /* route_localnet must not open the machine's loopback interface to games. */
    {"loopback",
     "filter hook prerouting priority -300",
     {"iifname " LINKS " ip daddr 127.0.0.0/8 drop",
      "iifname " LINKS " ip saddr 127.0.0.0/8 drop"}},
    /* A cloud's metadata service gives the machine's secrets to whoever asks, and a rule that keeps
     * other users from it does not see what is forwarded. Some clouds have their DNS there. */
    {"metadata",
     "filter hook forward priority 0",
     {"iifname " LINKS " ip daddr 169.254.0.0/16 " TRANSPORT "th dport != 53 drop"}},
    {"routed",
     "filter hook forward priority 0",
     {"oifname " LINKS " ct state established,related accept",
      "oifname " LINKS " ct status dnat accept", "oifname " LINKS " drop",
      "iifname @unrouted oifname @unrouted drop"}},
};

static bool run_nft(struct buffer *output, const char *nft_path, const char *script,
                    struct error *err)
{
    auto_close int fd = memfd_create("nft", MFD_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "prepare to run nft");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, fd, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    pid_t pid;
    char *arguments[] = {"nft", "--terse", (char *)script, NULL};
    int failure = posix_spawn(&pid, nft_path, &files, NULL, arguments, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    int status = 0;
    if (failure != 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return error_errno(err, "run %s", nft_path);

    auto_free char *path = string_format("/proc/self/fd/%d", fd);
    if (!file_read(output, AT_FDCWD, path, OUTPUT_MAX_BYTES, err))
        return false;
    const char *text = buffer_text(output);
    return status == 0 || error_set(err, "nft: %.*s", (int)strcspn(text, "\n"), text);
}

bool machine_is_forwarding(void)
{
    auto_buffer struct buffer text = {0};
    struct error ignored;
    return file_read(&text, AT_FDCWD, IPV4_SETTINGS "/ip_forward", KIB, &ignored) &&
           *buffer_text(&text) != '0';
}

/* A machine that was no router does not become one between the interfaces that it has. */
static void add_unrouted(struct buffer *script)
{
    auto_closedir DIR *listing = folder_list(AT_FDCWD, IPV4_SETTINGS "/conf");
    for (struct dirent *entry; listing != NULL && (entry = folder_next(listing)) != NULL;) {
        const char *name = entry->d_name;
        if (!text_equal(name, "all") && !text_equal(name, "default") &&
            !text_starts_with(name, LINK_PREFIX) && strpbrk(name, "\"*\\") == NULL)
            buffer_format(script, "add element " TABLE " unrouted { \"%s\" }\n", name);
    }
}

static void add_rules(struct buffer *script)
{
    for (size_t i = 0; i < ARRAY_LENGTH(chains); i++) {
        buffer_format(script, "add chain " TABLE " %s { type %s; }\n", chains[i].name,
                      chains[i].hook);
        buffer_format(script, "flush chain " TABLE " %s\n", chains[i].name);
        for (size_t j = 0; j < ARRAY_LENGTH(chains[i].rules) && chains[i].rules[j] != NULL; j++)
            buffer_format(script, "add rule " TABLE " %s %s\n", chains[i].name, chains[i].rules[j]);
    }
    auto_resolver struct resolver resolver = {0};
    resolver_read(&resolver, "");
    if (*resolver.loopback_server != '\0')
        buffer_format(script,
                      "add rule " TABLE " from_players iifname " LINKS " ip daddr " GATEWAY
                      " " TRANSPORT "th dport 53 dnat to %s\n",
                      resolver.loopback_server);
}

void firewall_fini(struct firewall *firewall)
{
    free(firewall->nft_path);
    buffer_fini(&firewall->unrouted);
}

bool firewall_install(struct firewall *firewall, struct error *err)
{
    bool was_forwarding = machine_is_forwarding();
    auto_buffer struct buffer script = {0};
    buffer_append_text(&script,
                       "add table " TABLE "\n"
                       "add set " TABLE " unrouted { type ifname; }\n"
                       "add map " TABLE " " FIREWALL_MAP
                       " { type inet_proto . inet_service : ipv4_addr . inet_service; }\n");
    if (!was_forwarding && firewall->unrouted.length == 0)
        add_unrouted(&firewall->unrouted);
    buffer_append_text(&script, buffer_text(&firewall->unrouted));
    add_rules(&script);

    auto_buffer struct buffer output = {0};
    if (!run_nft(&output, firewall->nft_path, script.data, err))
        return error_wrap(err, "make the firewall's table `" FIREWALL_TABLE "`");
    return was_forwarding || setting_write(IPV4_SETTINGS, "ip_forward", "1") ||
           error_errno(err, "turn on net.ipv4.ip_forward");
}

bool firewall_is_overruled(const struct firewall *firewall)
{
    auto_buffer struct buffer rules = {0};
    struct error ignored;
    if (!run_nft(&rules, firewall->nft_path, "list ruleset", &ignored))
        return false;
    bool is_ours = false;
    bool drops = false;
    for (char *rest = rules.data, *line; (line = strsep(&rest, "\n")) != NULL;) {
        if (text_starts_with(line, "table "))
            is_ours = text_starts_with(line, "table " TABLE " ");
        if (!is_ours && strstr(line, LINKS) != NULL)
            return false;
        drops |= strstr(line, "hook forward") != NULL && strstr(line, "policy drop") != NULL;
    }
    return drops;
}
