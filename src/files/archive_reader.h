/* Reads a zip or tar from a file, member by member, and evens out how tools differ. Calls block. */
#pragma once

#include <stdatomic.h>

#include "files/chunker.h"
#include "files/index.h"

enum member_kind {
    MEMBER_ORDINARY,
    MEMBER_HARD_LINK, /* entry.target is the path of an earlier member */
    MEMBER_SPECIAL,   /* a socket, FIFO or device */
};

struct member {
    enum member_kind kind;
    struct entry entry; /* its path has passed path_check */
};

struct archive_reader;

/* The member lasts for the call. */
typedef bool member_handler(struct archive_reader *reader, const struct member *member,
                            void *context, struct error *err);

/* Visits every member from the start of the file. Fails on an archive that is encrypted, cut
 * short or damaged, or whose members' sizes add up to more than a build's limit. */
bool archive_each_member(int fd, const atomic_bool *cancelled, member_handler *on_member,
                         void *context, struct error *err);

/* From a member_handler: passes on exactly the file's size_bytes, with holes as zeros. */
bool archive_member_read(struct archive_reader *reader, chunk_handler *on_data, void *context,
                         struct error *err);
