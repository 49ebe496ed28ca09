/* Where a cluster makes images: images/ in its data folder. One job at a time. Calls block.
 *
 *   job/                the tools' settings and the image, until the job ends
 *   apps/APP/contexts/  the app's last uploaded folder, so that the next fetch is small
 *   apps/APP/storage/   buildah's bases and cached steps, which no other app may use
 */
#pragma once

#include "files/oci/image.h"
#include "model/image_job.h"

/* In the job's folder. */
#define AUTH_FILE "auth.json"
#define POLICY_FILE "policy.json"
#define TRUSTING_POLICY_FILE "trusting.json" /* for sources that no Dockerfile chose */
#define STEPS_FOLDER "steps"                 /* the container runtime's records */

struct workshop {
    struct arena arena;
    const char *job_path;
    const char *contexts_path;
    const char *storage_path;
    const char *run_path;     /* for what the storage keeps only while it is in use */
    const char *context_path; /* NULL for a job without one */
};

/* Clears what an earlier job left, and caches that are old or in the way. Needs workshop_fini
 * either way, which removes the job's folder. */
bool workshop_init(struct workshop *workshop, const char *data_path, const struct image_job *job,
                   struct error *err);
void workshop_fini(struct workshop *workshop);

/* Writes the job's logins, and lets the tools use plain HTTP with those of `hosts` that are this
 * machine. The rest of their settings are the machine's own. */
bool workshop_configure(struct workshop *workshop, const struct image_job *job,
                        struct image_words hosts, struct error *err);

/* The real path of something in the context. NULL if it is missing or leads out of it. */
const char *workshop_find(struct workshop *workshop, const char *path, struct error *err);
/* Removes the app's other contexts. */
void workshop_forget_contexts(const struct workshop *workshop, const char *kept);

/* For a cluster that starts: removes a killed job's folder, which holds its logins. */
void workshop_tidy(const char *data_path);
