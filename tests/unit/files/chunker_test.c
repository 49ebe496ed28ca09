#include "files/chunker.h"
#include "files/record.h"
#include "unit/files/fixture.h"

enum {
    FILE_BYTES = 8 * MIB,
    MAX_CUTS = FILE_BYTES / CHUNK_MIN_BYTES + 2,
};

struct cuts {
    struct hash hashes[MAX_CUTS];
    size_t lengths[MAX_CUTS];
    size_t count;
};

static bool note_cut(const char *bytes, size_t length, void *context, struct error *err)
{
    struct cuts *cuts = context;
    cuts->hashes[cuts->count] = hash_of(bytes, length);
    cuts->lengths[cuts->count++] = length;
    return true;
}

static struct cuts cut(const struct buffer *file, size_t piece_bytes)
{
    struct error err;
    struct cuts cuts = {0};
    struct chunker chunker;
    chunker_init(&chunker, note_cut, &cuts);
    for (size_t at = 0; at < file->length; at += piece_bytes)
        assert_succeeds(
            chunker_write(&chunker, file->data + at, MIN(piece_bytes, file->length - at), &err));
    assert_succeeds(chunker_end_file(&chunker, &err));
    chunker_fini(&chunker);
    return cuts;
}

static size_t count_new(const struct cuts *before, const struct cuts *after)
{
    size_t count = 0;
    for (size_t i = 0; i < after->count; i++)
        count += !memmem(before->hashes, sizeof(before->hashes), &after->hashes[i], HASH_BYTES);
    return count;
}

static void chunks_are_the_file_in_order_and_within_bounds(void **state)
{
    auto_buffer struct buffer file = {0};
    append_noise(&file, FILE_BYTES, 1);
    memset(file.data + MIB, 0, 2 * MIB);

    struct cuts cuts = cut(&file, MIB);
    size_t offset = 0;
    for (size_t i = 0; i < cuts.count; offset += cuts.lengths[i++]) {
        assert_in_range(cuts.lengths[i], i + 1 == cuts.count ? 1 : CHUNK_MIN_BYTES,
                        CHUNK_MAX_BYTES);
        assert_true(hash_matches(&cuts.hashes[i], file.data + offset, cuts.lengths[i]));
    }
    assert_int_equal(offset, FILE_BYTES);
    assert_int_equal(cut(&(struct buffer){0}, 1).count, 0);
}

static void cuts_do_not_depend_on_how_the_file_arrives(void **state)
{
    auto_buffer struct buffer file = {0};
    append_noise(&file, FILE_BYTES, 2);
    struct cuts whole = cut(&file, FILE_BYTES);
    static const size_t pieces[] = {511, 65537, CHUNK_MAX_BYTES, 3 * MIB};
    for (size_t i = 0; i < ARRAY_LENGTH(pieces); i++) {
        struct cuts cuts = cut(&file, pieces[i]);
        assert_memory_equal(cuts.lengths, whole.lengths, sizeof(whole.lengths));
    }
}

static void an_insertion_changes_only_nearby_chunks(void **state)
{
    for (uint8_t seed = 1; seed <= 8; seed++) {
        auto_buffer struct buffer file = {0};
        append_noise(&file, FILE_BYTES, seed);
        size_t at = (size_t)(seed - 1) * 999983;
        auto_buffer struct buffer edited = {0};
        buffer_append(&edited, file.data, at);
        append_noise(&edited, (size_t)seed * 37, 0);
        buffer_append(&edited, file.data + at, file.length - at);

        struct cuts before = cut(&file, MIB);
        struct cuts after = cut(&edited, MIB);
        assert_in_range(before.count, FILE_BYTES / CHUNK_USUAL_BYTES / 2,
                        FILE_BYTES / CHUNK_USUAL_BYTES * 2);
        assert_in_range(count_new(&before, &after), 1, 4);
    }
}

/* Other cuts would make every studio upload everything again. */
static void cuts_stay_where_earlier_versions_put_them(void **state)
{
    auto_buffer struct buffer file = {0};
    append_noise(&file, MIB, 1);
    static const size_t lengths[] = {182452, 99814, 144360, 173071};
    struct cuts cuts = cut(&file, MIB);
    assert_memory_equal(cuts.lengths, lengths, sizeof(lengths));
}

static bool gather_record(const struct record *record, void *context, struct error *err)
{
    buffer_append(context, record->contents, record->size_bytes);
    return true;
}

static void records_shrink_where_they_can_and_any_damage_is_noticed(void **state)
{
    struct error err;
    struct record_codec codec = {0};
    auto_buffer struct buffer plain = {0};
    auto_buffer struct buffer records = {0};
    append_noise(&plain, 200, 1);
    buffer_format(&plain, "%200s", "");
    for (size_t at = 0; at < plain.length; at += 200) {
        struct hash hash = hash_of(plain.data + at, 200);
        record_append(&codec, &records, &hash, plain.data + at, 200);
    }
    assert_in_range(records.length, 2 * RECORD_HEAD_BYTES + 201, 2 * RECORD_HEAD_BYTES + 230);

    for (size_t damaged = 0; damaged <= records.length; damaged++) {
        auto_buffer struct buffer pending = {0};
        auto_buffer struct buffer received = {0};
        buffer_append(&pending, records.data, records.length);
        pending.data[damaged] ^= 1;
        bool is_whole =
            record_drain(&codec, &pending, gather_record, &received, &err) && pending.length == 0;
        assert_true(is_whole || damaged < records.length);
        if (is_whole)
            assert_int_equal(received.length, plain.length);
        assert_memory_equal(buffer_text(&received), plain.data, received.length);
    }
    record_codec_fini(&codec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_are_the_file_in_order_and_within_bounds),
        cmocka_unit_test(cuts_do_not_depend_on_how_the_file_arrives),
        cmocka_unit_test(an_insertion_changes_only_nearby_chunks),
        cmocka_unit_test(cuts_stay_where_earlier_versions_put_them),
        cmocka_unit_test(records_shrink_where_they_can_and_any_damage_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
