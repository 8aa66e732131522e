/* The scheduler.
 *
 * Waking a thread costs more than a small kernel does, and most launches are followed at once by a wait. So a ready
 * task wakes nobody while a watcher is awake: one of the driver's threads, which looks at the queue every TICK and
 * takes what has lain there for GRACE. It goes to sleep when the program has been quiet for a while. Every ready task
 * gets a thread of its own in the end, since tasks on different streams may wait for each other through memory. */
#include "cpu/streams/task.h"

#include "base/alloc.h"
#include "base/thread.h"
#include "cpu/streams/stream.h"

#include <semaphore.h>
#include <string.h>

enum {
    TICK = 100000, /* nanoseconds */
    GRACE = 20000,
    QUIET_TICKS = 20,
    MAX_THREADS = 128 /* as many kernels as a GPU runs at once */
};

static struct ring ready;
static uint64_t last_number;
static unsigned thread_count, sleeping, running_kernels;
static bool watched;  /* a thread is the watcher, or has been summoned to be */
static bool summoned; /* a sleeping thread is to wake */
static pthread_cond_t summons = PTHREAD_COND_INITIALIZER, progress = PTHREAD_COND_INITIALIZER;

/* What the watcher reads without the lock. */
static atomic_uint_least64_t oldest_ready, newest_ready; /* times; the first is 0 for an empty queue */
static atomic_bool hurried;
static sem_t alarm_bell;

/* As mem_alloc(), for what every launch makes: glibc's calloc() takes a lock that its malloc() avoids. */
static void *quick_zeros(size_t size)
{
    void *memory = mem_resize(NULL, 1, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *op_new(const struct op_type *type, size_t size, struct context *context)
{
    struct op *op = quick_zeros(size);
    if (op)
        *op = (struct op){type, context ? object_retain(context) : NULL, 1};
    return op;
}

struct op *op_retain(struct op *op)
{
    if (op)
        op->references++;
    return op;
}

void op_release(struct op *op)
{
    if (!op || --op->references)
        return;
    if (op->type->free)
        op->type->free(op);
    object_release(op->context);
    mem_free(op);
}

struct task *task_new(struct stream *stream, struct op *op, size_t edges)
{
    struct task *task = quick_zeros(sizeof *task + edges * sizeof *task->edges);
    if (!task)
        return NULL;
    task->references = 1;
    task->op = op_retain(op);
    if (stream) {
        task->stream = object_retain(stream);
        task->context = op && op->context ? op->context : stream->object.context;
    }
    return task;
}

struct task *task_retain(struct task *task)
{
    if (task)
        task->references++;
    return task;
}

static void drop_work(struct task *task)
{
    op_release(task->op);
    object_release(task->stream);
    task->op = NULL;
    task->stream = NULL;
    task->context = NULL;
}

void task_release(struct task *task)
{
    if (!task || --task->references)
        return;
    drop_work(task);
    mem_free(task);
}

void task_follow(struct task *task, struct task *earlier)
{
    if (!earlier || earlier->done)
        return;
    struct task_edge *edge = &task->edges[task->edge_count++];
    *edge = (struct task_edge){task, earlier->waiters};
    earlier->waiters = edge;
    task->unmet++;
}

static struct task *first_in(const struct ring *queue)
{
    return ring_empty(queue) ? NULL : CONTAINER_OF(queue->next, struct task, in_queue);
}

static void publish_queue(void)
{
    const struct task *first = first_in(&ready);
    atomic_store_explicit(&oldest_ready, first ? first->time : 0, memory_order_relaxed);
}

/* Queues a task whose turn has come: for a thread, or in `instant` if it needs none. */
static void make_ready(struct task *task, struct ring *instant)
{
    task->time = clock_nanoseconds();
    if (!task->op || !task->op->type->run || task->op->type->instant) {
        ring_append(instant, &task->in_queue);
        return;
    }
    ring_append(&ready, &task->in_queue);
    atomic_store_explicit(&newest_ready, task->time, memory_order_relaxed);
    publish_queue();
}

void op_run(struct op *op, struct context *context)
{
    const struct op_type *type = op ? op->type : NULL;
    if (!type || !type->run || (context && context->failure && !type->despite_failure))
        return;
    bool kernel = type->node_type == CU_GRAPH_NODE_TYPE_KERNEL;
    running_kernels += kernel;
    type->run(op, context);
    running_kernels -= kernel;
}

static void finish(struct task *task, struct ring *instant)
{
    task->done = true;
    ring_remove(&task->in_context);
    for (struct task_edge *edge = task->waiters; edge; edge = edge->next) {
        if (--edge->waiter->unmet == 0)
            make_ready(edge->waiter, instant);
    }
    if (task->stream)
        stream_task_done(task->stream, task);
    if (task->awaited)
        pthread_cond_broadcast(&progress);
    drop_work(task);
    task_release(task);
}

static void run_instant(struct ring *instant)
{
    for (struct task *task; (task = first_in(instant));) {
        ring_remove(&task->in_queue);
        op_run(task->op, task->context);
        finish(task, instant);
    }
}

static void *serve(void *unused);

static bool start_thread(void)
{
    bool started = thread_start(NULL, serve, NULL, 0);
    thread_count += started;
    return started;
}

/* Sees to it that a watcher is awake while tasks are ready. Failing that, they wait for a thread to come free. */
static void summon(void)
{
    if (watched || ring_empty(&ready))
        return;
    if (sleeping) {
        watched = summoned = true;
        pthread_cond_signal(&summons);
    } else if (thread_count < MAX_THREADS) {
        watched = start_thread();
    }
}

void tasks_hurry(void)
{
    summon();
    if (!ring_empty(&ready) && !atomic_exchange(&hurried, true))
        sem_post(&alarm_bell);
}

static void run(struct task *task)
{
    struct ring instant = {0};
    ring_remove(&task->in_queue);
    publish_queue();
    summon();
    op_run(task->op, task->context);
    finish(task, &instant);
    run_instant(&instant);
}

/* Returns when a task needs a thread, or with false when the program has gone quiet. Runs without the lock. */
static bool watch(void)
{
    uint64_t seen = 0;
    for (unsigned quiet = 0; quiet < QUIET_TICKS; quiet++) {
        uint64_t now = clock_nanoseconds(), oldest = oldest_ready, newest = newest_ready;
        if (atomic_exchange(&hurried, false) || (oldest && oldest + GRACE <= now))
            return true;
        if (newest != seen)
            quiet = 0;
        seen = newest;
        struct timespec deadline = driver_timespec(oldest ? oldest + GRACE : now + TICK);
        sem_clockwait(&alarm_bell, CLOCK_MONOTONIC, &deadline);
    }
    return false;
}

static void *serve(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "gantry stream");
    for (;;) {
        bool busy = watch();
        driver_lock();
        watched = false;
        for (struct task *task; (task = first_in(&ready));)
            run(task);
        if (watched || !busy) {
            sleeping++;
            while (!summoned)
                driver_wait(&summons);
            summoned = false;
            sleeping--;
        }
        watched = true;
        driver_unlock();
    }
    return NULL;
}

CUresult tasks_start(void)
{
    if (thread_count)
        return CUDA_SUCCESS;
    sem_init(&alarm_bell, 0, 0);
    watched = start_thread();
    return watched ? CUDA_SUCCESS : REFUSE(CUDA_ERROR_OUT_OF_MEMORY, "the driver cannot start a thread");
}

void tasks_settle(uint64_t deadline)
{
    while (running_kernels && clock_nanoseconds() < deadline)
        driver_wait_until(&progress, clock_nanoseconds() + TICK);
}

void task_start(struct task *task)
{
    task->references++;
    task->number = ++last_number;
    if (task->context)
        ring_append(&task->context->tasks, &task->in_context);
    if (task->unmet)
        return;
    struct ring instant = {0};
    bool own_thread = task->op && task->op->type->own_thread;
    make_ready(task, &instant);
    run_instant(&instant);
    if (own_thread)
        tasks_hurry();
    else
        summon();
}

/* A ready task that must end before `goal` can, or before `context` (which may be NULL) has drained up to it.
 * Any other might keep the waiter for longer than it asked, even for ever. */
static struct task *find_on_the_way(const struct task *goal, const struct context *context)
{
    ring_foreach(link, &ready) {
        struct task *task = CONTAINER_OF(link, struct task, in_queue);
        bool related = (goal->ends_stream && task->stream == goal->stream) || (context && task->context == context);
        if (related && task->number <= goal->number && !task->op->type->own_thread)
            return task;
    }
    return NULL;
}

static void wait_for(struct task *goal, const struct context *context)
{
    task_retain(goal);
    while (!goal->done) {
        struct task *task = find_on_the_way(goal, context);
        if (task) {
            run(task);
        } else {
            goal->awaited = true;
            tasks_hurry();
            driver_wait(&progress);
        }
    }
    task_release(goal);
    summon();
}

void task_wait(struct task *task)
{
    if (task)
        wait_for(task, NULL);
}

void context_drain(struct context *context)
{
    uint64_t limit = last_number;
    while (!ring_empty(&context->tasks)) {
        struct ring *link = context->tasks.previous;
        while (link != &context->tasks && CONTAINER_OF(link, struct task, in_context)->number > limit)
            link = link->previous;
        if (link == &context->tasks)
            break;
        wait_for(CONTAINER_OF(link, struct task, in_context), context);
    }
}
