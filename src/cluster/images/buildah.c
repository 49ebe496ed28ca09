/* Images that are built from a Dockerfile. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cluster/images/work.h"
#include "files/oci/reference.h"

#define BASE_ARCHIVE "base.tar"
#define BUILT_TAG "localhost/lodge-build"

/* `words` is followed by the build's arguments, if it is to have them, and then by `last`. */
static struct tool_run prepare_buildah(struct work *work, const char *const *words,
                                       size_t build_arg_count, const char *last)
{
    struct workshop *workshop = &work->workshop;
    const char *const *common = WORDS("buildah", "--root", workshop->storage_path, "--runroot",
                                      workshop->run_path, "--cgroup-manager", "cgroupfs");
    auto_buffer struct buffer list = {0};
    for (; *common != NULL; common++)
        buffer_append(&list, common, sizeof(*common));
    for (; *words != NULL; words++)
        buffer_append(&list, words, sizeof(*words));
    for (size_t i = 0; i < build_arg_count; i++) {
        const struct variable *arg = &work->job->build_args[i];
        const char *word =
            arena_format(&workshop->arena, "--build-arg=%s=%s", arg->name, arg->value);
        buffer_append(&list, &word, sizeof(word));
    }
    buffer_append(&list, WORDS(last), 2 * sizeof(last));
    struct tool_run run = work_tool(work, arena_copy(&workshop->arena, list.data, list.length));
    run.is_enclosed = true;
    return run;
}

/* The app's store is apart from the machine's, and may have another driver. */
static bool copy_local_base(struct work *work, const char *name, struct error *err)
{
    struct arena *arena = &work->workshop.arena;
    const char *from = arena_format(arena, "containers-storage:%s", name);
    const char *to = arena_format(arena, "docker-archive:" BASE_ARCHIVE ":%s", name);
    struct tool_run save =
        work_tool(work, WORDS("skopeo", "--insecure-policy", "--tmpdir", ".", "copy", from, to));
    save.is_enclosed = true;
    struct tool_run load =
        prepare_buildah(work, WORDS("pull", "--signature-policy", TRUSTING_POLICY_FILE), 0,
                        "docker-archive:" BASE_ARCHIVE);
    bool is_copied = tool_run(&save, err) && tool_run(&load, err);
    unlink(arena_format(arena, "%s/" BASE_ARCHIVE, work->workshop.job_path));
    return is_copied || error_wrap(err, "%s could not be taken from this machine's store", name);
}

/* buildah gets a copy: by some names it would run the file through cpp, with its #include. */
bool work_build(struct work *work, struct error *err)
{
    const struct image_job *job = work->job;
    struct workshop *workshop = &work->workshop;
    struct arena *arena = &workshop->arena;
    const char *original = workshop_find(workshop, job->dockerfile, err);
    const char *copy = arena_format(arena, "%s/Dockerfile", workshop->job_path);
    auto_buffer struct buffer text = {0};
    if (original == NULL || !file_read(&text, AT_FDCWD, original, DOCKERFILE_MAX_BYTES, err) ||
        !file_replace(AT_FDCWD, copy, text.data, text.length, 0600, SURVIVES_KILL, err))
        return false;
    struct image_words bases =
        dockerfile_bases(arena, buffer_text(&text), job->build_args, job->build_arg_count);
    if (!workshop_configure(workshop, job, references_hosts(arena, bases), err))
        return false;
    for (size_t i = 0; i < bases.count; i++) {
        /* It may be only the default of an ARG, so it is for buildah to fail. */
        if (reference_is_local(bases.items[i]) && !copy_local_base(work, bases.items[i], err))
            work_say(work, err->message);
    }

    const char *records =
        arena_format(arena, "--runtime-flag=root=%s/" STEPS_FOLDER, workshop->job_path);
    /* Docker's format, since in OCI's it would ignore SHELL. */
    const char *const *steps =
        WORDS("build", "--layers", "--force-rm", "--format=docker", "--network=host", "--pull",
              "--identity-label=false", "--authfile", AUTH_FILE, "--signature-policy", POLICY_FILE,
              "--tag", BUILT_TAG, "--file", copy, records);
    if (!work_run_aloud(
            work, prepare_buildah(work, steps, job->build_arg_count, workshop->context_path), err))
        return strstr(err->message, "STEP \"RUN") == NULL && work_explain_pull(work, err);
    struct tool_run export = prepare_buildah(work,
                                             WORDS("push", "--format=oci", "--disable-compression",
                                                   "--signature-policy", POLICY_FILE, BUILT_TAG),
                                             0, DESTINATION);
    return tool_run(&export, err);
}
