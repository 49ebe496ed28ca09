#include "matcher/store/store.h"

#include "matcher/store/database.h"
#include "net/worker.h"

struct store {
    struct database *writer;
    struct database *reader;
    struct worker *writing;
    struct worker *reading;
};

struct store_job {
    struct job job;
    struct database *database;
    const struct batch *batch;
    struct query query;

    struct snapshot result;
    bool has_failed;
    struct error err;

    union {
        void (*on_committed)(const struct error *, void *);
        void (*on_loaded)(const struct snapshot *, const struct error *, void *);
        void (*on_answered)(const struct batch *, const struct error *, void *);
    };
    void *context;
};

static struct store_job *job_of(struct job *job)
{
    return container_of(job, struct store_job, job);
}

static const struct error *error_of(const struct store_job *job)
{
    return job->has_failed ? &job->err : NULL;
}

static void job_free(struct job *job)
{
    batch_fini(&job_of(job)->result.rows);
    free(job_of(job));
}

static void submit(struct worker *worker, const struct job_type *type, const struct store_job *job)
{
    struct store_job *copy = memory_new(sizeof(*copy));
    *copy = *job;
    worker_submit_take(worker, &copy->job, type);
}

struct store *store_open(uv_loop_t *loop, const char *path, struct snapshot *snapshot,
                         struct error *err)
{
    struct database *writer = database_open_writer(path, err);
    if (writer == NULL)
        return NULL;
    struct database *reader = NULL;
    if (database_load(writer, snapshot, err) || error_wrap(err, "read the store %s", path))
        reader = database_open_reader(path, err);
    if (reader == NULL) {
        database_free(writer);
        return NULL;
    }

    struct store *store = memory_new(sizeof(*store));
    *store = (struct store){
        .writer = writer,
        .reader = reader,
        .writing = worker_new(loop),
        .reading = worker_new(loop),
    };
    return store;
}

void store_close(struct store *store)
{
    worker_close(store->reading);
    worker_close(store->writing);
    /* The last connection to close folds the write-ahead log into the file, if it may write. */
    database_free(store->reader);
    database_free(store->writer);
    free(store);
}

static void run_commit(struct job *base, const atomic_bool *cancelled)
{
    struct store_job *job = job_of(base);
    job->has_failed = !database_commit(job->database, job->batch, &job->err);
}

static void finish_commit(struct job *base)
{
    struct store_job *job = job_of(base);
    job->on_committed(error_of(job), job->context);
}

void store_commit(struct store *store, const struct batch *batch,
                  void (*on_done)(const struct error *err, void *context), void *context)
{
    static const struct job_type type = {run_commit, finish_commit, job_free};
    submit(store->writing, &type,
           &(struct store_job){.database = store->writer,
                               .batch = batch,
                               .on_committed = on_done,
                               .context = context});
}

static void run_load(struct job *base, const atomic_bool *cancelled)
{
    struct store_job *job = job_of(base);
    job->has_failed = !database_load(job->database, &job->result, &job->err);
}

static void finish_load(struct job *base)
{
    struct store_job *job = job_of(base);
    job->on_loaded(&job->result, error_of(job), job->context);
}

void store_load(struct store *store,
                void (*on_done)(const struct snapshot *snapshot, const struct error *err,
                                void *context),
                void *context)
{
    static const struct job_type type = {run_load, finish_load, job_free};
    submit(
        store->writing, &type,
        &(struct store_job){.database = store->writer, .on_loaded = on_done, .context = context});
}

static void run_query(struct job *base, const atomic_bool *cancelled)
{
    struct store_job *job = job_of(base);
    job->has_failed = !database_query(job->database, &job->query, &job->result.rows, &job->err);
}

static void finish_query(struct job *base)
{
    struct store_job *job = job_of(base);
    job->on_answered(&job->result.rows, error_of(job), job->context);
}

void store_query(struct store *store, const struct query *query,
                 void (*on_done)(const struct batch *rows, const struct error *err, void *context),
                 void *context)
{
    static const struct job_type type = {run_query, finish_query, job_free};
    submit(store->reading, &type,
           &(struct store_job){.database = store->reader,
                               .query = *query,
                               .on_answered = on_done,
                               .context = context});
}
