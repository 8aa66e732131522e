/* The threads that help with launches. A launch never depends on them: its owner can run it alone. */
#include "base/clock.h"
#include "base/thread.h"
#include "cpu/exec/job.h"

#include <pthread.h>
#include <sched.h>

/* Launches come in trains, and waking a thread costs more than a short kernel does. */
enum { LINGER_NANOSECONDS = 60000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t invited = PTHREAD_COND_INITIALIZER, left = PTHREAD_COND_INITIALIZER;
static struct job *_Atomic jobs;
static unsigned thread_count;

static void withdraw(struct job *job)
{
    if (jobs == job) {
        jobs = job->next;
        return;
    }
    for (struct job *other = jobs; other; other = other->next) {
        if (other->next == job)
            other->next = job->next;
    }
}

/* False if one of the job's threads is on this core already. */
static bool take_core(struct job *job)
{
    int core = sched_getcpu();
    if (core >= 0 && CPU_ISSET(core, &job->cores))
        return false;
    CPU_SET(core, &job->cores);
    return true;
}

/* Unless another core is quite idle, Linux wakes a thread on its waker's, and parts them only after some milliseconds.
 */
static void leave_cores(const cpu_set_t *taken)
{
    cpu_set_t allowed, others;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    CPU_AND(&others, &allowed, taken);
    CPU_XOR(&others, &others, &allowed);
    if (CPU_COUNT(&others) && !sched_setaffinity(0, sizeof others, &others))
        sched_setaffinity(0, sizeof allowed, &allowed);
}

static void *serve(void *argument)
{
    pthread_setname_np(pthread_self(), "gantry worker");
    for (;;) {
        for (uint64_t start = clock_nanoseconds(); !jobs && clock_nanoseconds() - start < LINGER_NANOSECONDS;)
            sched_yield();
        pthread_mutex_lock(&lock);
        while (!jobs)
            pthread_cond_wait(&invited, &lock);
        struct job *job = jobs;
        job->helpers++;
        bool alone = take_core(job);
        cpu_set_t taken = job->cores;
        pthread_mutex_unlock(&lock);

        if (!alone)
            leave_cores(&taken);

        job_help(job, (unsigned)(uintptr_t)argument);

        pthread_mutex_lock(&lock);
        withdraw(job);
        if (!--job->helpers)
            pthread_cond_broadcast(&left);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

void pool_invite(struct job *job)
{
    unsigned wanted = job->seed ? 0 : (unsigned)MIN(exec_worker_count(), job->cluster_count) - 1;
    job->invited = true;
    if (!wanted)
        return;
    pthread_mutex_lock(&lock);
    while (thread_count < wanted && thread_start(NULL, serve, (void *)(uintptr_t)(thread_count + 1), 0))
        thread_count++;
    take_core(job);
    job->next = jobs;
    jobs = job;
    bool all = wanted >= thread_count;
    pthread_mutex_unlock(&lock);
    if (all)
        pthread_cond_broadcast(&invited);
    for (unsigned i = 0; !all && i < wanted; i++)
        pthread_cond_signal(&invited);
}

void pool_dismiss(struct job *job)
{
    if (!job->invited)
        return;
    for (uint64_t start = clock_nanoseconds(); job->helpers && clock_nanoseconds() - start < LINGER_NANOSECONDS;)
        sched_yield();
    pthread_mutex_lock(&lock);
    withdraw(job);
    while (job->helpers)
        pthread_cond_wait(&left, &lock);
    pthread_mutex_unlock(&lock);
}
