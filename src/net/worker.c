#include "net/worker.h"

#include <pthread.h>
#include <string.h>

#include "base/log.h"
#include "net/handle.h"

struct worker {
    uv_async_t wake_loop; /* first, so that closing it frees the worker */
    pthread_t thread;
    atomic_bool cancelled;

    /* Guards the rest. A job is announced outside it, or whoever woke would first wait for it. */
    pthread_mutex_t mutex;
    pthread_cond_t wake_thread;
    struct list waiting;
    struct list done;
    bool has_finished;
};

static struct job *take_job(struct list *jobs)
{
    struct job *job = list_first(jobs, struct job, node);
    if (job != NULL)
        list_remove(&job->node);
    return job;
}

static void *run_jobs(void *context)
{
    struct worker *worker = context;
    pthread_mutex_lock(&worker->mutex);
    for (;;) {
        while (worker->waiting.count == 0 && !worker->cancelled)
            pthread_cond_wait(&worker->wake_thread, &worker->mutex);
        struct job *job = take_job(&worker->waiting);
        if (job == NULL)
            break;

        pthread_mutex_unlock(&worker->mutex);
        job->type->run(job, &worker->cancelled);
        pthread_mutex_lock(&worker->mutex);
        list_append(&worker->done, &job->node);
        pthread_mutex_unlock(&worker->mutex);
        uv_async_send(&worker->wake_loop);
        pthread_mutex_lock(&worker->mutex);
    }
    worker->has_finished = true;
    uv_async_send(&worker->wake_loop);
    pthread_mutex_unlock(&worker->mutex);
    return NULL;
}

static void finish_jobs(uv_async_t *handle)
{
    struct worker *worker = handle->data;
    bool has_finished = false;
    for (;;) {
        pthread_mutex_lock(&worker->mutex);
        struct job *job = take_job(&worker->done);
        has_finished = worker->has_finished;
        pthread_mutex_unlock(&worker->mutex);
        if (job == NULL)
            break;

        if (!worker->cancelled && job->type->on_done != NULL)
            job->type->on_done(job);
        job->type->free(job);
    }
    if (has_finished) {
        pthread_join(worker->thread, NULL);
        handle_close(&worker->wake_loop);
    }
}

struct worker *worker_new(uv_loop_t *loop)
{
    struct worker *worker = memory_new(sizeof(*worker));
    uv_async_init(loop, &worker->wake_loop, finish_jobs);
    worker->wake_loop.data = worker;
    pthread_mutex_init(&worker->mutex, NULL);
    pthread_cond_init(&worker->wake_thread, NULL);

    int failure = pthread_create(&worker->thread, NULL, run_jobs, worker);
    if (failure != 0) {
        log_error("start a thread: %s", strerror(failure));
        abort();
    }
    return worker;
}

void worker_submit_take(struct worker *worker, struct job *job, const struct job_type *type)
{
    *job = (struct job){.type = type};
    pthread_mutex_lock(&worker->mutex);
    list_append(&worker->waiting, &job->node);
    pthread_mutex_unlock(&worker->mutex);
    pthread_cond_signal(&worker->wake_thread);
}

void worker_close(struct worker *worker)
{
    pthread_mutex_lock(&worker->mutex);
    worker->cancelled = true;
    pthread_cond_signal(&worker->wake_thread);
    pthread_mutex_unlock(&worker->mutex);
}
