/* A real cluster on one loop with a matcher that the test plays, for what a real matcher cannot be
 * made to do on cue. */
#pragma once

#include "cluster/cluster.h"
#include "model/message.h"
#include "net/link.h"
#include "unit/model/folder/fixtures.h"

enum {
    RIG_MAX_MESSAGES = 64,
};

struct rig {
    uv_loop_t loop;
    uv_timer_t tick;
    int64_t deadline_ms;
    struct arena arena;
    struct folder *data;
    struct cluster_options options; /* may be changed before rig_start_cluster */
    struct cluster *cluster;
    struct error refusal; /* the last that the cluster passed on */

    struct http_server *http;
    struct link *link;
    struct id store;
    struct message messages[RIG_MAX_MESSAGES];
    size_t message_count;
    size_t read_count;

    int link_status;                 /* if set, links are refused with it */
    size_t dial_count;               /* of links, refused or not */
    struct http_request *held_fetch; /* never answered */
    int log_status;
    size_t log_put_count;
    const char *log_text;
};

int rig_set_up(void **state);
int rig_tear_down(void **state);
#define rig_test(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

/* Runs the loop once. Fails the test once it has taken too long. */
void rig_turn(struct rig *rig);
#define rig_until(rig, condition) \
    while (!(condition))          \
    rig_turn(rig)

/* Closes any cluster that is running first. */
void rig_start_cluster(struct rig *rig);
/* Starts the cluster, welcomes it, and returns its hello. */
const struct hello *rig_join(struct rig *rig);

void rig_send(struct rig *rig, const struct message *message);
void rig_want(struct rig *rig, struct wanted wanted, enum wanted_state state);
/* The cluster's next message, which must be of this type. */
const struct message *rig_expect(struct rig *rig, enum message_type type);

/* Makes a folder in the data folder, and opens it. */
int rig_make_folder(struct rig *rig, const char *parent, const char *name);
bool rig_has_server_folder(struct rig *rig, const struct id *server);
