#include "files/index_format.h"

#include <string.h>
#include <zstd.h>

#include "base/text.h"
#include "files/big_endian.h"
#include "files/chunker.h"
#include "files/links.h"
#include "files/path.h"

#define FORMAT_NAME "lodge-build "
#define FIRST_LINE FORMAT_NAME "1\n"

static void encode_entry(const struct index *index, const struct entry *entry, struct buffer *out)
{
    buffer_append_char(out, (char)entry->kind);
    buffer_append(out, entry->path, strlen(entry->path) + 1);
    if (entry->target != NULL) {
        buffer_append(out, entry->target, strlen(entry->target) + 1);
        return;
    }
    big_endian_append(out, entry->mode, 2);
    if (entry->kind == ENTRY_FILE)
        big_endian_append(out, entry->size_bytes, 8);
    for (size_t i = 0; i < entry->chunk_count; i++) {
        const struct chunk *chunk = &index->chunks[entry->first_chunk + i];
        buffer_append(out, chunk->hash.bytes, HASH_BYTES);
        big_endian_append(out, chunk->size_bytes, 4);
    }
}

struct hash_text index_encode(const struct index *index, struct buffer *out)
{
    auto_buffer struct buffer plain = {0};
    buffer_append_text(&plain, FIRST_LINE);
    for (size_t i = 0; i < index->entry_count; i++)
        encode_entry(index, &index->entries[i], &plain);

    size_t space_bytes = ZSTD_compressBound(plain.length);
    size_t length = ZSTD_compress(buffer_reserve(out, space_bytes), space_bytes, plain.data,
                                  plain.length, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(length))
        abort();
    buffer_advance(out, length);

    struct hash hash = hash_of(plain.data, plain.length);
    return hash_text(&hash);
}

/* Reading past the end gives zeros and sets `is_cut`, so that callers check once. */
struct cursor {
    const char *next;
    size_t left_bytes;
    bool is_cut;
};

static const char *cursor_take(struct cursor *cursor, size_t length)
{
    static const char zeros[HASH_BYTES];
    if (length > cursor->left_bytes) {
        cursor->is_cut = true;
        return zeros;
    }
    const char *taken = cursor->next;
    cursor->next += length;
    cursor->left_bytes -= length;
    return taken;
}

static uint64_t cursor_number(struct cursor *cursor, size_t width_bytes)
{
    return big_endian_read(cursor_take(cursor, width_bytes), width_bytes);
}

static const char *cursor_string(struct cursor *cursor)
{
    return cursor_take(cursor, strnlen(cursor->next, cursor->left_bytes) + 1);
}

static bool decode_chunks(struct index *index, struct cursor *cursor, struct error *err)
{
    struct entry *file = &index->entries[index->entry_count - 1];
    for (uint64_t left_bytes = file->size_bytes; left_bytes > 0;) {
        struct hash hash;
        memcpy(hash.bytes, cursor_take(cursor, HASH_BYTES), HASH_BYTES);
        uint64_t size_bytes = cursor_number(cursor, 4);
        if (size_bytes == 0 || size_bytes > MIN(left_bytes, CHUNK_MAX_BYTES))
            return error_set(err, "the chunks of %s do not add up to its size",
                             path_text(file->path).text);
        if (!index_add_chunk(index, file, &hash, size_bytes, err))
            return false;
        left_bytes -= size_bytes;
    }
    return true;
}

/* Checks the newest entry against those before it. */
static bool check_place(const struct index *index, struct error *err)
{
    const struct entry *entry = &index->entries[index->entry_count - 1];
    int order = index->entry_count == 1 ? -1 : strcmp(entry[-1].path, entry->path);
    if (order >= 0)
        return error_set(err, "%s is %s", path_text(entry->path).text,
                         order == 0 ? "listed twice" : "out of order");

    size_t parent_length = path_parent_length(entry->path);
    if (parent_length == 0)
        return true;
    const struct entry *parent = index_find(index, entry->path, parent_length);
    if (parent == NULL || parent->kind != ENTRY_FOLDER)
        return error_set(err, "%s lies beneath something that is not a folder",
                         path_text(entry->path).text);
    return true;
}

static bool decode_entry(struct index *index, struct cursor *cursor, struct error *err)
{
    struct entry entry = {.kind = (enum entry_kind)cursor_number(cursor, 1)};
    entry.path = cursor_string(cursor);
    if (entry.kind == ENTRY_LINK || entry.kind == ENTRY_OUTER_LINK)
        entry.target = cursor_string(cursor);
    else if (entry.kind == ENTRY_FILE || entry.kind == ENTRY_FOLDER)
        entry.mode = (uint16_t)cursor_number(cursor, 2);
    else
        return error_set(err, "%s is of an unknown kind", path_text(entry.path).text);
    if (entry.kind == ENTRY_FILE)
        entry.size_bytes = cursor_number(cursor, 8);

    if (cursor->is_cut)
        return error_set(err, "it ends in the middle of an entry");
    if (entry.mode > ENTRY_MODE_MASK)
        return error_set(err, "%s has the mode %o", path_text(entry.path).text, entry.mode);
    return index_add(index, &entry, err) && check_place(index, err) &&
           decode_chunks(index, cursor, err);
}

static bool decompress(struct buffer *plain, const struct buffer *encoded, struct error *err)
{
    unsigned long long size_bytes = ZSTD_getFrameContentSize(buffer_text(encoded), encoded->length);
    if (size_bytes == ZSTD_CONTENTSIZE_ERROR || size_bytes == ZSTD_CONTENTSIZE_UNKNOWN)
        return error_set(err, "it is not a zstd frame that states its size");
    if (size_bytes > INDEX_MAX_BYTES)
        return error_limit(err, "it is larger than the limit of %s",
                           size_text(INDEX_MAX_BYTES).text);
    if (ZSTD_decompress(buffer_reserve(plain, size_bytes), size_bytes, encoded->data,
                        encoded->length) != size_bytes)
        return error_set(err, "its zstd frame is damaged");
    buffer_advance(plain, size_bytes);
    return true;
}

static bool decode(struct index *index, const char *build, const struct buffer *encoded,
                   struct error *err)
{
    auto_buffer struct buffer plain = {0};
    if (!decompress(&plain, encoded, err))
        return false;
    struct hash hash = hash_of(plain.data, plain.length);
    if (!text_equal(hash_text(&hash).text, build))
        return error_set(err, "it does not match the build's id");
    if (!text_starts_with(plain.data, FIRST_LINE))
        return error_set(err, text_starts_with(plain.data, FORMAT_NAME)
                                  ? "it needs a newer version of Lodge than " LODGE_VERSION
                                  : "it is not in Lodge's format");

    struct cursor cursor = {.next = plain.data, .left_bytes = plain.length};
    cursor_take(&cursor, strlen(FIRST_LINE));
    while (cursor.left_bytes > 0) {
        if (!decode_entry(index, &cursor, err))
            return false;
    }
    return links_check(index, err);
}

bool index_decode(struct index *index, const char *build, const struct buffer *encoded,
                  struct error *err)
{
    return decode(index, build, encoded, err) || error_wrap(err, "the index of build %s", build);
}
