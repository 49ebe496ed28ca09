/* The folder behind `struct blobs`, for the files beside this one.
 *
 *   builds/BUILD     an index, stored only once all its chunks are durable
 *   chunks/AB/HASH   a chunk record
 *   incoming/        what is being written; nothing gets its real name before it is on the disk
 */
#pragma once

#define BLOBS_INCOMING "incoming"

struct blobs {
    int root_fd;
};
