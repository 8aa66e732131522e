#include "service/server/pool.h"

#include "base/alloc.h"
#include "service/server/wait.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* A call whose worker ends before entering the function goes to another, so many times in all. */
enum { ATTEMPTS = 4 };

struct waiter {
    pthread_cond_t answered;
    bool is_answered;
    struct worker *worker; /* NULL if it was turned away */
    struct waiter *next;
};

void pool_init(struct pool *pool)
{
    *pool = (struct pool){.library = -1, .last_waiter = &pool->first_waiter};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
}

gantry_error *pool_start(struct pool *pool)
{
    uint32_t count = pool->settings->workers ? (uint32_t)pool->settings->workers : pool->devices.count;
    pthread_mutex_lock(&pool->lock);
    pool->workers = mem_alloc(count, sizeof *pool->workers);
    pool->busy_on_device = mem_alloc(pool->devices.count, sizeof *pool->busy_on_device);
    int failure = pool->workers && pool->busy_on_device ? 0 : ENOMEM;
    while (!failure && !pool->is_closed && pool->worker_count < count) {
        struct worker *worker = &pool->workers[pool->worker_count];
        worker->pool = pool;
        worker->device = pool->worker_count % pool->devices.count;
        worker->calls = -1;
        worker->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        failure = worker->wake < 0 ? errno : pthread_create(&worker->keeper, NULL, keeper_run, worker);
        if (failure)
            close_descriptor(&worker->wake);
        else
            pool->worker_count++;
    }
    pthread_mutex_unlock(&pool->lock);
    return failure ? error_new(GANTRY_ERROR_MEMORY, "cannot start %u workers: %s", count, strerror(failure)) : NULL;
}

gantry_error *pool_wait_started(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    for (uint32_t i = 0; i < pool->worker_count; i++)
        while (!pool->workers[i].has_started && pool->workers[i].failures < FAILURES_TO_FAIL && !pool->refusal &&
               !pool->is_closed)
            pthread_cond_wait(&pool->changed, &pool->lock);
    gantry_error *err = pool->is_closed ? error_new(GANTRY_ERROR_CANCELLED, "the server is stopping")
                        : pool->refusal ? error_copy(pool->refusal)
                                        : NULL;
    pthread_mutex_unlock(&pool->lock);
    return err;
}

static void give_order(struct worker *worker, enum order order)
{
    if (order > worker->order)
        worker->order = order;
    eventfd_write(worker->wake, 1);
}

void pool_close(struct pool *pool, uint64_t deadline)
{
    pthread_mutex_lock(&pool->lock);
    pool->deadline = pool->is_closed ? MIN(pool->deadline, deadline) : deadline;
    pool->is_closed = true;
    for (uint32_t i = 0; i < pool->worker_count; i++)
        give_order(&pool->workers[i], ORDER_STOP);
    pool_dispatch(pool);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

void pool_wait_ended(struct pool *pool)
{
    for (uint32_t i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i].keeper, NULL);
}

void pool_release(struct pool *pool)
{
    for (uint32_t i = 0; i < pool->worker_count; i++)
        close(pool->workers[i].wake);
    close_descriptor(&pool->library);
    mem_free(pool->workers);
    mem_free(pool->busy_on_device);
    text_release(&pool->description);
    failure_release(&pool->setback);
    error_free(pool->refusal);
}

/* ---- The queue; these need the lock ---- */

static struct pool_summary summarise(const struct pool *pool)
{
    struct pool_summary summary = {.waiting = pool->waiter_count};
    unsigned fewest_failures = FAILURES_TO_FAIL;
    bool has_started = false;
    for (const struct worker *worker = pool->workers; worker < pool->workers + pool->worker_count; worker++) {
        summary.up += worker->is_up;
        summary.busy += worker->is_up && worker->is_held;
        fewest_failures = MIN(fewest_failures, worker->failures);
        has_started |= worker->has_started;
    }
    summary.state = pool->is_closed                                             ? POOL_CLOSED
                    : summary.up                                                ? POOL_READY
                    : pool->worker_count && fewest_failures == FAILURES_TO_FAIL ? POOL_FAILED
                    : !has_started                                              ? POOL_STARTING
                    : fewest_failures                                           ? POOL_RETRYING
                                                                                : POOL_RESTARTING;
    return summary;
}

/* One of the device that has least to do. */
static struct worker *find_free(const struct pool *pool)
{
    struct worker *best = NULL;
    for (struct worker *worker = pool->workers; worker < pool->workers + pool->worker_count; worker++)
        if (worker->is_up && !worker->is_held && !worker->order &&
            (!best || pool->busy_on_device[worker->device] < pool->busy_on_device[best->device]))
            best = worker;
    return best;
}

static struct worker *hold(struct worker *worker)
{
    worker->is_held = true;
    worker->pool->busy_on_device[worker->device]++;
    return worker;
}

static bool is_available(const struct pool *pool, struct failure *failure)
{
    enum pool_state state = summarise(pool).state;
    if (failure && state == POOL_CLOSED)
        FAIL(failure, CAUSE_UNAVAILABLE, "the service is stopping");
    else if (failure && state == POOL_FAILED)
        FAIL(failure, CAUSE_UNAVAILABLE, "the service has failed: %s", failure_text(&pool->setback));
    return state != POOL_CLOSED && state != POOL_FAILED;
}

/* Calls that wait for a worker's replacement are not in the queue for longer than it takes to start. */
static bool has_room(const struct pool *pool, struct failure *failure)
{
    uint64_t unheld = 0;
    for (uint32_t i = 0; i < pool->worker_count; i++)
        unheld += !pool->workers[i].is_held && !pool->workers[i].failures;
    return pool->waiter_count < unheld || pool->waiter_count - unheld < pool->settings->queue ||
           FAIL(failure, CAUSE_BUSY, "the queue is full: %" PRIu64 " calls wait for a worker", pool->waiter_count);
}

void pool_dispatch(struct pool *pool)
{
    for (struct waiter *waiter; (waiter = pool->first_waiter);) {
        struct worker *worker = find_free(pool);
        if (!worker && is_available(pool, NULL))
            return;
        if (!(pool->first_waiter = waiter->next))
            pool->last_waiter = &pool->first_waiter;
        pool->waiter_count--;
        waiter->worker = worker ? hold(worker) : NULL;
        waiter->is_answered = true;
        pthread_cond_signal(&waiter->answered);
    }
}

static struct worker *wait_for_worker(struct pool *pool, bool goes_first)
{
    struct waiter waiter = {.answered = PTHREAD_COND_INITIALIZER};
    struct waiter **link = goes_first ? &pool->first_waiter : pool->last_waiter;
    if (!(waiter.next = *link))
        pool->last_waiter = &waiter.next;
    *link = &waiter;
    pool->waiter_count++;
    while (!waiter.is_answered)
        pthread_cond_wait(&waiter.answered, &pool->lock);
    pthread_cond_destroy(&waiter.answered);
    return waiter.worker; /* NOLINT(clang-analyzer-core.StackAddressEscape): pool_dispatch() has unlinked it */
}

static void let_go(struct worker *worker)
{
    struct pool *pool = worker->pool;
    worker->is_held = false;
    worker->function = NULL;
    pool->busy_on_device[worker->device]--;
    if (worker->is_up)
        pool_dispatch(pool);
    else
        pthread_cond_broadcast(&pool->changed);
}

/* ---- Calls ---- */

struct pool_summary pool_summarise(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct pool_summary summary = summarise(pool);
    pthread_mutex_unlock(&pool->lock);
    return summary;
}

bool pool_admits(struct pool *pool, struct failure *failure)
{
    pthread_mutex_lock(&pool->lock);
    bool admits = is_available(pool, failure) && has_room(pool, failure);
    pthread_mutex_unlock(&pool->lock);
    return admits;
}

static struct worker *acquire(struct pool *pool, const struct job *job, bool is_retry, struct failure *failure)
{
    pthread_mutex_lock(&pool->lock);
    struct worker *worker = find_free(pool);
    if (worker) {
        hold(worker);
    } else if (is_available(pool, failure) && (is_retry || has_room(pool, failure))) {
        if (!(worker = wait_for_worker(pool, is_retry)) && is_available(pool, failure))
            FAIL(failure, CAUSE_UNAVAILABLE, "the service has no worker");
        if (worker && poll_until(&(struct pollfd){job->client, POLLRDHUP, 0}, 1, 0)) {
            let_go(worker);
            worker = NULL;
            FAIL(failure, CAUSE_UNAVAILABLE, "the client closed its connection while the call waited");
        }
    }
    if (worker)
        worker->function = job->function;
    pthread_mutex_unlock(&pool->lock);
    return worker;
}

static bool send_call(struct worker *worker, const struct job *job)
{
    const struct slot *slot = job->slot;
    struct worker_call *call = job->message;
    call->ticket = clock_nanoseconds();
    call->place = slot->place;
    call->slot_size = slot->size;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof slot->descriptor)] = {0};
    struct iovec part = {call, offsetof(struct worker_call, spans) + call->span_count * sizeof *call->spans};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    if (worker->serials[slot->place] != slot->serial) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = (struct cmsghdr *)control;
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof slot->descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &slot->descriptor, sizeof slot->descriptor);
        worker->serials[slot->place] = slot->serial;
    }
    return sendmsg(worker->calls, &message, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

/* ORDER_NONE where the worker answered, which it may have done with a failure. */
static enum order converse(struct worker *worker, struct job *job, struct failure *failure)
{
    if (!send_call(worker, job))
        return ORDER_LOST;
    if (!readable_by(worker->calls, deadline_of_limit(worker->pool->settings->timeout)))
        return ORDER_TIMED_OUT;
    struct worker_reply reply;
    ssize_t length = recv(worker->calls, &reply, sizeof reply, MSG_DONTWAIT);
    if (length < 0 || !verdict_from_reply(failure, job, &reply, (size_t)length))
        return ORDER_LOST;
    if (cause_ran(failure->cause))
        ledger_note_error(worker->pool->ledger, job->function->name, failure_text(failure));
    return ORDER_NONE;
}

/* Returns whether the worker has lasted. */
static bool run_on(struct worker *worker, struct job *job, struct failure *failure)
{
    struct pool *pool = worker->pool;
    enum order order = converse(worker, job, failure);
    pthread_mutex_lock(&pool->lock);
    worker->has_served = true;
    if (order) {
        give_order(worker, order);
        while (!worker->verdict.cause)
            pthread_cond_wait(&pool->changed, &pool->lock);
        FAIL(failure, worker->verdict.cause, "%s", failure_text(&worker->verdict));
    }
    let_go(worker);
    pthread_mutex_unlock(&pool->lock);
    return !order;
}

bool pool_run(struct pool *pool, struct job *job, struct failure *failure)
{
    struct slot_head *head = (struct slot_head *)job->slot->base;
    uint64_t arrived = clock_nanoseconds();
    head->state = SLOT_WAITING;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        failure_release(failure);
        struct worker *worker = acquire(pool, job, attempt > 0, failure);
        if (!worker)
            return false;
        uint64_t started = clock_nanoseconds();
        job->broke_worker = !run_on(worker, job, failure);
        job->queue_nanoseconds = started - arrived;
        job->run_nanoseconds = clock_nanoseconds() - started;
        if (!job->broke_worker || head->state != SLOT_WAITING)
            return !failure->cause;
    }
    return FAIL(failure, CAUSE_UNAVAILABLE, "no worker took the call: %s", failure_text(failure));
}
