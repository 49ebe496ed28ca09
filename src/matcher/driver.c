#include "matcher/driver.h"

#include "base/log.h"

enum {
    /* After a failure, so that a timer whose change cannot be stored does not spin. */
    RETRY_MS = SECOND_MS,
};

struct driver {
    uv_prepare_t before_sleep;
    uv_timer_t timer;
    int open_handle_count;
    struct driver_hooks hooks;
    int64_t lost_after_ms;

    struct store *store;
    bool is_store_busy;
    struct core *core;
    struct error trouble;
    int64_t calm_until_ms;
    int64_t timer_due_ms;

    struct batch committing;
    uint64_t committed_number;
    struct list holds[2]; /* by the parity of their batch, as only two can be outstanding */

    bool is_finishing;
    void (*on_idle)(void *context);
    void *idle_context;
};

static void release_all(struct list *holds, const struct error *err)
{
    while (holds->count > 0) {
        struct hold *hold = list_first(holds, struct hold, node);
        list_remove(&hold->node);
        hold->on_release(hold, err);
    }
}

static bool load_core(struct driver *driver, const struct snapshot *snapshot, struct error *err)
{
    struct core_options options = {.lost_after_ms = driver->lost_after_ms};
    random_fill(options.seed, sizeof(options.seed));
    driver->core = core_new(&options, snapshot, clock_now(), err);
    if (driver->core == NULL)
        return error_wrap(err, "the store is damaged");
    driver->committed_number = 0;
    driver->hooks.on_loaded(driver->core, driver->hooks.context);
    return true;
}

static void on_loaded(const struct snapshot *snapshot, const struct error *err, void *context)
{
    struct driver *driver = context;
    driver->is_store_busy = false;
    driver->calm_until_ms = clock_monotonic_ms() + RETRY_MS;
    if (err != NULL)
        driver->trouble = *err;
    if (err != NULL || !load_core(driver, snapshot, &driver->trouble))
        log_error("reload the store: %s", driver->trouble.message);
}

static void reload(struct driver *driver)
{
    driver->is_store_busy = true;
    store_load(driver->store, on_loaded, driver);
}

static void fail(struct driver *driver, const struct error *err)
{
    log_error("a commit failed, and what it held was not confirmed: %s", err->message);
    driver->trouble = *err;
    batch_fini(&driver->committing);
    core_free(take_pointer(&driver->core));
    driver->hooks.on_failed(err, driver->hooks.context);
    release_all(&driver->holds[0], err);
    release_all(&driver->holds[1], err);
    if (!driver->is_finishing)
        reload(driver);
}

static void on_committed(const struct error *err, void *context)
{
    struct driver *driver = context;
    driver->is_store_busy = false;
    if (err != NULL) {
        fail(driver, err);
        return;
    }
    driver->committed_number = driver->committing.number;
    driver->hooks.on_committed(&driver->committing, driver->hooks.context);
    release_all(&driver->holds[driver->committed_number % 2], NULL);
    batch_fini(&driver->committing);
}

static void on_timer(uv_timer_t *timer)
{
    struct driver *driver = timer->data;
    driver->timer_due_ms = NEVER;
    if (driver->core != NULL)
        core_tick(driver->core, clock_now());
    else if (!driver->is_store_busy)
        reload(driver);
}

static void set_timer(struct driver *driver)
{
    int64_t due_ms = driver->core != NULL ? core_next_tick_ms(driver->core) : 0;
    due_ms = MAX(due_ms, driver->calm_until_ms);
    if (driver->is_finishing || (driver->core == NULL && driver->is_store_busy))
        due_ms = NEVER;
    if (due_ms == driver->timer_due_ms)
        return;

    driver->timer_due_ms = due_ms;
    uv_update_time(driver->timer.loop);
    if (due_ms == NEVER)
        uv_timer_stop(&driver->timer);
    else
        uv_timer_start(&driver->timer, on_timer, (uint64_t)MAX(due_ms - clock_monotonic_ms(), 0),
                       0);
}

/* All the inputs of one turn of the loop share a batch. */
static void before_sleep(uv_prepare_t *prepare)
{
    struct driver *driver = prepare->data;
    while (driver->core != NULL && !driver->is_store_busy &&
           core_take_batch(driver->core, &driver->committing)) {
        driver->is_store_busy = true;
        if (driver->committing.write_count > 0)
            store_commit(driver->store, &driver->committing, on_committed, driver);
        else
            on_committed(NULL, driver);
    }
    set_timer(driver);

    if (driver->on_idle != NULL && !driver->is_store_busy)
        take_pointer (&driver->on_idle)(driver->idle_context);
}

struct driver *driver_new(uv_loop_t *loop, const char *store_path, int64_t lost_after_ms,
                          const struct driver_hooks *hooks, struct error *err)
{
    struct driver *driver = memory_new(sizeof(*driver));
    *driver = (struct driver){
        .hooks = *hooks,
        .lost_after_ms = lost_after_ms,
        .timer_due_ms = NEVER,
    };

    struct snapshot snapshot = {0};
    driver->store = store_open(loop, store_path, &snapshot, err);
    bool is_loaded = driver->store != NULL && load_core(driver, &snapshot, err);
    batch_fini(&snapshot.rows);
    if (!is_loaded) {
        if (driver->store != NULL)
            store_close(driver->store);
        free(driver);
        return NULL;
    }

    uv_timer_init(loop, &driver->timer);
    uv_prepare_init(loop, &driver->before_sleep);
    driver->timer.data = driver;
    driver->before_sleep.data = driver;
    driver->open_handle_count = 2;
    uv_prepare_start(&driver->before_sleep, before_sleep);
    return driver;
}

void driver_finish(struct driver *driver, void (*on_idle)(void *context), void *context)
{
    driver->is_finishing = true;
    driver->on_idle = on_idle;
    driver->idle_context = context;
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct driver *driver = handle->data;
    if (--driver->open_handle_count == 0)
        free(driver);
}

void driver_free(struct driver *driver)
{
    assert(!driver->is_store_busy);
    core_free(driver->core);
    store_close(driver->store);
    uv_close((uv_handle_t *)&driver->timer, on_handle_closed);
    uv_close((uv_handle_t *)&driver->before_sleep, on_handle_closed);
}

struct core *driver_core(const struct driver *driver)
{
    return driver->core;
}

const struct error *driver_trouble(const struct driver *driver)
{
    return &driver->trouble;
}

struct store *driver_store(const struct driver *driver)
{
    return driver->store;
}

void driver_hold(struct driver *driver, struct hold *hold, uint64_t batch)
{
    assert(driver->core != NULL && batch <= driver->committed_number + 2);
    if (batch <= driver->committed_number)
        hold->on_release(hold, NULL);
    else
        list_append(&driver->holds[batch % 2], &hold->node);
}
