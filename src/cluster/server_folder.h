/* The life of servers/SERVER_ID in the data folder. What can take long is given to `janitor`. */
#pragma once

#include "cluster/data_folder.h"
#include "net/worker.h"

/* The caller frees it. */
char *server_folder_path(const struct data_folder *data, const struct id *server);
bool server_folder_make(const struct data_folder *data, const struct id *server, struct error *err);
/* -1 with errno set on failure. */
int server_folder_open(const struct data_folder *data, const struct id *server);

/* Calls `visit` for each server that has a folder, and resumes removals that were cut short. */
bool server_folder_each(const struct data_folder *data, struct worker *janitor,
                        void (*visit)(const struct id *server, void *context), void *context,
                        struct error *err);

/* Records that the matcher has stored the server's ending. If that is lost, it is told again. */
void server_folder_mark_acknowledged(const struct data_folder *data, const struct id *server);
bool server_folder_is_acknowledged(int folder_fd);

/* Records the grace that a stop carried, so that a later cluster does not cut it short. */
void server_folder_record_grace(const struct data_folder *data, const struct id *server,
                                int64_t grace_ms);
/* 0 if none was recorded. */
int64_t server_folder_read_grace(int folder_fd);

/* Removes all but the start file, the exit file and the log. */
void server_folder_trim(const struct data_folder *data, const struct id *server,
                        struct worker *janitor);
/* The name is free again when this returns. */
void server_folder_remove(const struct data_folder *data, const struct id *server,
                          struct worker *janitor);
