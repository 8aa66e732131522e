/* The driver's lock, and each thread's state. */
#include "cpu/core/thread.h"

#include "cpu/streams/stream.h"

#include <sched.h>
#include <time.h>

enum { NANOSECONDS = 1000000000 };

/* It is held only briefly, so spinning a little beats sleeping. */
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static _Thread_local struct thread self;
static pthread_key_t exit_key;
static bool has_exit_key;

void driver_lock(void)
{
    pthread_mutex_lock(&lock);
}

void driver_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

struct timespec driver_timespec(uint64_t time)
{
    return (struct timespec){time / NANOSECONDS, time % NANOSECONDS};
}

void driver_wait(pthread_cond_t *condition)
{
    pthread_cond_wait(condition, &lock);
}

bool driver_wait_until(pthread_cond_t *condition, uint64_t deadline)
{
    struct timespec limit = driver_timespec(deadline);
    return pthread_cond_clockwait(condition, &lock, CLOCK_MONOTONIC, &limit) == 0;
}

void driver_nap(long *nap)
{
    enum { SHORTEST = 1000, LONGEST = 200000 }; /* nanoseconds */
    *nap = MIN(MAX(2 * *nap, SHORTEST), LONGEST);
    driver_unlock();
    nanosleep(&(struct timespec){.tv_nsec = *nap}, NULL);
    driver_lock();
}

bool driver_lock_until(uint64_t deadline)
{
    /* Not pthread_mutex_clocklock(), which ThreadSanitizer does not know, in this build or in the program's. */
    while (pthread_mutex_trylock(&lock) != 0) {
        if (clock_nanoseconds() > deadline)
            return false;
        sched_yield();
    }
    return true;
}

void driver_call_back(CUhostFn function, void *data)
{
    this_thread()->in_callback = true;
    driver_unlock();
    function(data);
    driver_lock();
    this_thread()->in_callback = false;
}

static void end_thread(void *state)
{
    struct thread *thread = state;
    if (thread->streams.count && driver_ready()) {
        driver_lock();
        streams_close_own(thread);
        driver_unlock();
    }
    handles_release(&thread->streams);
    handles_release(&thread->contexts);
    error_free(thread->last_error);
    *thread = (struct thread){0};
}

static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
}

struct thread *this_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_uint_least64_t last_id;
    if (UNLIKELY(!self.id)) {
        self.id = ++last_id;
        pthread_once(&once, make_exit_key);
        if (has_exit_key)
            pthread_setspecific(exit_key, &self);
    }
    return &self;
}
