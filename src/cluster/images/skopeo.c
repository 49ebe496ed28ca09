/* Images that exist already: in a registry, in an archive, or in this machine's own store. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cluster/images/work.h"
#include "files/build_limits.h"
#include "files/decompressor.h"
#include "files/oci/reference.h"

#define SOURCE "source"
#define RETRIES "--retry-times", "3"
#define SKOPEO_COPY \
    "skopeo", "--insecure-policy", "--tmpdir", ".", "copy", "--format", "oci", "--remove-signatures"

static bool load_as(const struct work *work, const char *source, struct error *err)
{
    struct tool_run copy = work_tool(work, WORDS(SKOPEO_COPY, source, DESTINATION));
    return tool_run(&copy, err);
}

static bool load_local(const struct work *work, const char *source, struct error *err)
{
    struct tool_run copy = work_tool(work, WORDS(SKOPEO_COPY, source, DESTINATION));
    copy.is_enclosed = tool_can_be_enclosed();
    return tool_run(&copy, err) || error_wrap(err, "it was not found in the cluster's own store");
}

/* The tag is looked up once, and all else goes by the digest, in case it moves meanwhile. */
bool work_pull(struct work *work, struct error *err)
{
    struct arena *arena = &work->workshop.arena;
    const char *reference = work->job->reference;
    if (reference_is_local(reference))
        return load_local(work, arena_format(arena, "containers-storage:%s", reference), err);
    const char *repository = reference_repository(arena, reference);
    const char *host = reference_host(arena, reference);
    if (!workshop_configure(&work->workshop, work->job, (struct image_words){&host, 1}, err))
        return false;

    const char *pin = strchr(reference, '@');
    if (pin == NULL) {
        auto_buffer struct buffer manifest = {0};
        const char *source = arena_format(arena, "docker://%s", reference);
        struct tool_run inspect = work_tool(
            work, WORDS("skopeo", "inspect", "--raw", RETRIES, "--authfile", AUTH_FILE, source));
        inspect.output = &manifest;
        if (!tool_run(&inspect, err))
            return work_explain_pull(work, err);
        pin = arena_format(arena, "@%s", digest_of(manifest.data, manifest.length).text);
    }
    work->origin = arena_format(arena, "%s%s", repository, pin);
    work_say(work, arena_format(arena, "Pulling %s", work->origin));
    const char *source = arena_format(arena, "docker://%s", work->origin);
    const char *const *copy =
        WORDS(SKOPEO_COPY, RETRIES, "--authfile", AUTH_FILE, source, DESTINATION);
    return work_run_aloud(work, work_tool(work, copy), err) || work_explain_pull(work, err);
}

static bool decompress(const struct work *work, struct decompressor *decompressor, const char *path,
                       struct error *err)
{
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    for (uint64_t size_bytes = 0; size_bytes <= BUILD_MAX_BYTES;) {
        const void *bytes;
        ssize_t length = decompressor_read(decompressor, &bytes, err);
        if (length <= 0)
            return length == 0;
        if (atomic_load(client_cancelled(work->making->client)))
            return error_set(err, "it was cancelled");
        if (fd < 0 || !fd_write_all(fd, bytes, (size_t)length))
            return error_errno(err, "write %s", path);
        size_bytes += (uint64_t)length;
    }
    return error_limit(err, "it unpacks to more than the limit of %s",
                       size_text(BUILD_MAX_BYTES).text);
}

/* Debian 12's skopeo fails on an archive that is compressed. */
static bool provide_plain_archive(struct work *work, const char *archive_path, struct error *err)
{
    const char *path = arena_format(&work->workshop.arena, "%s/" SOURCE, work->workshop.job_path);
    auto_close int fd = open(archive_path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open it");
    struct decompressor *decompressor;
    if (!decompressor_new(&decompressor, fd, err))
        return false;
    if (decompressor == NULL)
        return symlink(archive_path, path) == 0 || error_errno(err, "link to it");
    bool is_decompressed = decompress(work, decompressor, path, err);
    decompressor_free(decompressor);
    return is_decompressed;
}

bool work_load(struct work *work, const char *archive_path, struct error *err)
{
    work_say(work, "Loading the archive");
    if (!provide_plain_archive(work, archive_path, err))
        return false;
    struct error ignored;
    return load_as(work, "docker-archive:" SOURCE, err) ||
           load_as(work, "oci-archive:" SOURCE, &ignored) ||
           error_wrap(err, "it is not a whole archive of one image, as `docker save` makes");
}
