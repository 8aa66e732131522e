/* A service's workers, and the queue of calls for them. A call talks to its worker from its connection's thread. Each
 * worker also has a keeper, a thread that starts it, finds out how it ended, and starts the next. */
#pragma once

#include "service/server/child.h"
#include "service/server/devices.h"
#include "service/server/ledger.h"
#include "service/server/slot.h"

#include <sys/stat.h>

enum { FAILURES_TO_FAIL = 3 }; /* starts in a row */

/* Why a keeper should end its worker. A later one overrides an earlier. */
enum order { ORDER_NONE, ORDER_LOST, ORDER_TIMED_OUT, ORDER_STOP };

struct worker {
    struct pool *pool;
    uint32_t device;
    pthread_t keeper;
    int wake;                      /* tells the keeper of an order */
    int calls;                     /* the keeper closes it only once the worker is not held */
    uint64_t serials[SLOT_PLACES]; /* of the slots that it has mapped; the holder's */

    /* Under the pool's lock. */
    pid_t pid;
    bool is_up, is_held, has_served, has_started;
    unsigned failures; /* starts in a row that came to nothing */
    enum order order;
    const struct interface_function *function; /* the holder's */
    struct failure verdict;                    /* how it ended, for the holder */
};

struct pool {
    /* Set before pool_start(), and fixed from then on. */
    const struct service_settings *settings;
    struct ledger *ledger;
    word_list argv;
    device_list devices;
    int library; /* or -1 */
    struct stat library_status;

    struct worker *workers;
    uint32_t worker_count;

    pthread_mutex_t lock; /* for what follows, and for the workers */
    pthread_cond_t changed;
    struct text description; /* a library's is given to workers; kernels' comes from the first to start */
    gantry_error *refusal;   /* the first reason that a worker gave for not starting */
    struct failure setback;  /* the last start that failed */
    uint32_t *busy_on_device;
    struct waiter *first_waiter, **last_waiter;
    uint64_t waiter_count;
    bool is_closed;
    uint64_t deadline; /* of a closed pool: until then a worker may end by itself */
};

enum pool_state { POOL_STARTING, POOL_READY, POOL_RESTARTING, POOL_RETRYING, POOL_FAILED, POOL_CLOSED };

struct pool_summary {
    enum pool_state state;
    uint32_t up, busy;
    uint64_t waiting;
};

struct job {
    const struct interface_function *function;
    struct worker_call *message;
    struct slot *slot;
    int client; /* its socket: a call whose client leaves while it waits is dropped */
    /* Filled in by pool_run(). */
    int64_t result_length;
    uint64_t queue_nanoseconds, run_nanoseconds;
    bool broke_worker;
};

void pool_init(struct pool *pool);
gantry_error *pool_start(struct pool *pool);
/* Waits until each worker has started or has failed to. The error is a refusal; crashes show as POOL_FAILED. */
gantry_error *pool_wait_started(struct pool *pool);
/* Fails the calls that wait or run, and has the workers end by the deadline. It does not wait. */
void pool_close(struct pool *pool, uint64_t deadline);
void pool_wait_ended(struct pool *pool);
void pool_release(struct pool *pool);

struct pool_summary pool_summarise(struct pool *pool);
/* Whether a call would be taken now. */
bool pool_admits(struct pool *pool, struct failure *failure);
bool pool_run(struct pool *pool, struct job *job, struct failure *failure);

/* ---- Between pool.c, keeper.c and verdict.c ---- */

/* With the lock held: gives free workers to waiting calls, or turns those away. */
void pool_dispatch(struct pool *pool);
void *keeper_run(void *worker);

/* What the `size` bytes of a worker's reply mean. False if they are no reply to this job. */
bool verdict_from_reply(struct failure *out, struct job *job, const struct worker_reply *reply, size_t size);
/* What a worker's report means. `function` is the one that was running, or NULL. */
void verdict_from_report(struct failure *out, struct worker_report *report, pid_t pid,
                         const struct interface_function *function);
void verdict_from_status(struct failure *out, const siginfo_t *how);
/* Appends the stack of a worker that is still there: the report's, or else its first thread's. */
void verdict_add_stack(struct failure *verdict, const struct worker_report *report, pid_t pid);
