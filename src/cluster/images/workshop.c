#include "cluster/images/workshop.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json_writer.h"
#include "base/log.h"
#include "base/text.h"
#include "base/tool.h"
#include "base/tree.h"
#include "files/oci/reference.h"
#include "files/path.h"

#define JOB_FOLDER "images/job"
#define APPS_FOLDER "images/apps"
#define REGISTRIES_FOLDER ".config/containers/registries.conf.d"
#define ACCEPTANCE "[{\"type\":\"insecureAcceptAnything\"}]"
#define CACHE_MIN_FREE_BYTES (10 * GIB)

enum {
    CACHE_MAX_AGE_MS = 7 * DAY_MS,
    DELETE_STEP_MS = 10 * SECOND_MS,
};

static void remove_or_warn(int dir_fd, const char *path)
{
    struct error err;
    if (!tree_remove(dir_fd, path, &err))
        log_warning("tidy up after an image job: %s", err.message);
}

static void warn_of_line(const char *line, void *context)
{
    log_warning("tidy up after an image job: %s", line);
}

/* A buildah that is killed leaves its step's cgroups, which only the runtime's record leads to. */
static void remove_job(const char *job_path)
{
    atomic_bool never = false;
    auto_free char *steps_path = string_format("%s/" STEPS_FOLDER, job_path);
    auto_closedir DIR *steps = folder_list(AT_FDCWD, steps_path);
    for (struct dirent *step; steps != NULL && (step = folder_next(steps)) != NULL;) {
        struct tool_run run = {
            .arguments = (const char *[]){"runc", "--root", steps_path, "delete", "--force",
                                          step->d_name, NULL},
            .folder = job_path,
            .cancelled = &never,
            .deadline_ms = clock_monotonic_ms() + DELETE_STEP_MS,
            .on_line = warn_of_line,
        };
        struct error ignored;
        tool_run(&run, &ignored);
    }
    remove_or_warn(AT_FDCWD, job_path);
}

/* An app's folder is not written to after its first job, so its time is that of the cache's start.
 */
static void drop_caches(const char *apps_path)
{
    auto_closedir DIR *apps = folder_list(AT_FDCWD, apps_path);
    for (struct dirent *app; apps != NULL && (app = folder_next(apps)) != NULL;) {
        struct stat st;
        struct statvfs disk;
        if (fstatat(dirfd(apps), app->d_name, &st, 0) < 0 || fstatvfs(dirfd(apps), &disk) < 0)
            continue;
        if (clock_wall_ms() - st.st_mtim.tv_sec * SECOND_MS > CACHE_MAX_AGE_MS ||
            disk.f_bavail * disk.f_frsize < CACHE_MIN_FREE_BYTES)
            remove_or_warn(dirfd(apps), app->d_name);
    }
}

void workshop_tidy(const char *data_path)
{
    auto_free char *job_path = string_format("%s/" JOB_FOLDER, data_path);
    auto_free char *apps_path = string_format("%s/" APPS_FOLDER, data_path);
    remove_job(job_path);
    drop_caches(apps_path);
}

static bool make_folder(const char *path, struct error *err)
{
    auto_close int fd = folder_open_or_make(AT_FDCWD, path, 0700, err);
    return fd >= 0;
}

bool workshop_init(struct workshop *workshop, const char *data_path, const struct image_job *job,
                   struct error *err)
{
    *workshop = (struct workshop){0};
    struct arena *arena = &workshop->arena;
    const char *app_path = arena_format(arena, "%s/" APPS_FOLDER "/%s", data_path, job->app);
    workshop->job_path = arena_format(arena, "%s/" JOB_FOLDER, data_path);
    workshop->contexts_path = arena_format(arena, "%s/contexts", app_path);
    workshop->storage_path = arena_format(arena, "%s/storage", app_path);
    workshop->run_path = arena_format(arena, "%s/run", workshop->job_path);
    if (job->context != NULL)
        workshop->context_path =
            arena_format(arena, "%s/%s", workshop->contexts_path, job->context);
    workshop_tidy(data_path);
    return make_folder(workshop->job_path, err) && make_folder(workshop->contexts_path, err) &&
           make_folder(workshop->storage_path, err);
}

void workshop_fini(struct workshop *workshop)
{
    remove_job(workshop->job_path);
    arena_fini(&workshop->arena);
}

static void write_logins(struct buffer *out, const struct image_job *job)
{
    json_open_object(out, NULL);
    json_open_object(out, "auths");
    for (size_t i = 0; i < job->login_count; i++) {
        json_open_object(out, job->logins[i].name);
        json_put_string(out, "auth", job->logins[i].value);
        json_close_object(out);
    }
    json_close_object(out);
    json_close_object(out);
}

static void write_acceptance(struct buffer *out, const char *transport, const char *scope)
{
    json_open_object(out, transport);
    json_put_raw(out, scope, ACCEPTANCE);
    json_close_object(out);
}

/* FROM takes a path too, and the cluster's disk holds other apps' images. */
static void write_policy(struct buffer *out, const struct workshop *workshop)
{
    json_open_object(out, NULL);
    json_put_raw(out, "default", "[{\"type\":\"reject\"}]");
    json_open_object(out, "transports");
    write_acceptance(out, "docker", "");
    write_acceptance(out, "oci", workshop->contexts_path);
    write_acceptance(out, "oci-archive", workshop->contexts_path);
    json_close_object(out);
    json_close_object(out);
}

static void write_registries(struct buffer *out, struct image_words hosts)
{
    buffer_append_text(out, "unqualified-search-registries = [\"" DOCKER_HUB "\"]\n");
    for (size_t i = 0; i < hosts.count; i++) {
        /* Without a port, it stands for the machine's store, and there is nothing to dial. */
        if (text_equal(hosts.items[i], "localhost"))
            buffer_append_text(out, "[[registry]]\nlocation = \"localhost\"\nblocked = true\n");
        else if (registry_is_loopback(hosts.items[i]))
            buffer_format(out, "[[registry]]\nlocation = \"%s\"\ninsecure = true\n",
                          hosts.items[i]);
    }
}

static bool put(int fd, const char *path, const struct buffer *text, struct error *err)
{
    return file_replace(fd, path, text->data, text->length, 0600, SURVIVES_KILL, err);
}

bool workshop_configure(struct workshop *workshop, const struct image_job *job,
                        struct image_words hosts, struct error *err)
{
    auto_buffer struct buffer logins = {0};
    auto_buffer struct buffer policy = {0};
    auto_buffer struct buffer registries = {0};
    auto_buffer struct buffer trusting = {0};
    buffer_append_text(&trusting, "{\"default\":" ACCEPTANCE "}");
    write_logins(&logins, job);
    write_policy(&policy, workshop);
    write_registries(&registries, hosts);

    auto_close int fd = folder_open_or_make(AT_FDCWD, workshop->job_path, 0700, err);
    auto_close int registries_fd =
        fd < 0 ? -1 : folder_open_or_make(fd, REGISTRIES_FOLDER, 0700, err);
    return registries_fd >= 0 && put(fd, AUTH_FILE, &logins, err) &&
           put(fd, POLICY_FILE, &policy, err) && put(fd, TRUSTING_POLICY_FILE, &trusting, err) &&
           put(registries_fd, "lodge.conf", &registries, err);
}

const char *workshop_find(struct workshop *workshop, const char *path, struct error *err)
{
    struct arena *arena = &workshop->arena;
    const char *context = workshop->context_path;
    auto_free char *root = context == NULL ? NULL : realpath(context, NULL);
    auto_free char *found =
        root == NULL ? NULL : realpath(arena_format(arena, "%s/%s", root, path), NULL);
    if (found != NULL && text_starts_with(found, arena_format(arena, "%s/", root)))
        return arena_string(arena, found);
    error_write(err, "%s is not among the files that were deployed", path_text(path).text);
    return NULL;
}

void workshop_forget_contexts(const struct workshop *workshop, const char *kept)
{
    auto_closedir DIR *contexts = folder_list(AT_FDCWD, workshop->contexts_path);
    for (struct dirent *item; contexts != NULL && (item = folder_next(contexts)) != NULL;) {
        if (text_starts_with(item->d_name, kept))
            continue;
        /* Renamed first, so that half a context is never taken for a whole one. */
        auto_free char *doomed = string_format("%s/old-context", workshop->job_path);
        if (renameat(dirfd(contexts), item->d_name, AT_FDCWD, doomed) == 0)
            remove_or_warn(AT_FDCWD, doomed);
    }
}
