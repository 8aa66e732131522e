/* The driver's place in a process: its start, a fork, and the exit. */
#include "cpu/core/thread.h"
#include "cpu/memory/heap.h"
#include "cpu/streams/task.h"

#include <stdlib.h>

enum { EXIT_PATIENCE = 2000000000 }; /* nanoseconds */

static atomic_bool ready, forked;
static gantry_error *start_error;

bool driver_ready(void)
{
    return ready;
}

/* The child has none of the driver's threads, and its lock may be taken for ever. */
static void note_fork(void)
{
    ready = false;
    forked = true;
}

/* Kernels that nobody waited for must not run on while the process tears down what they stand on. */
static void stop_work(int status, void *unused)
{
    (void)status, (void)unused;
    uint64_t deadline = clock_nanoseconds() + EXIT_PATIENCE;
    if (!ready || this_thread()->in_callback || !driver_lock_until(deadline))
        return;
    contexts_abandon_work();
    tasks_settle(deadline);
    driver_unlock();
}

/* LLVM's static objects are never destroyed, since a compilation cannot be stopped and may outlast the exit. The linker
 * sends their registrations here. */
int keep_until_the_end(void (*destroy)(void *), void *object, void *library) __asm__("__wrap___cxa_atexit");
int keep_until_the_end(void (*destroy)(void *), void *object, void *library)
{
    (void)destroy, (void)object, (void)library;
    return 0;
}

static void start(void)
{
    struct exec_heap heap;
    if ((start_error = exec_start(&heap))) {
        announce(start_error);
        return;
    }
    heap_start(heap);
    if (pthread_atfork(NULL, NULL, note_fork) != 0 || on_exit(stop_work, NULL) != 0)
        start_error = error_no_memory();
    ready = !start_error;
}

CUresult cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (flags)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "cuInit takes no flags");
    if (forked)
        return REFUSE(CUDA_ERROR_NOT_INITIALIZED, "this process was forked after cuInit");
    pthread_once(&once, start);
    return start_error ? refuse_error(error_copy(start_error)) : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    return ANSWER(version, DRIVER_VERSION);
}
