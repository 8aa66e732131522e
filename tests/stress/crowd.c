#include "stress/crowd.h"

#include "support/inputs.h"

#include <pthread.h>
#include <stdlib.h>

static void *workspace;
static pthread_barrier_t barrier;
static void (*task)(unsigned number);

/* The one exception. LLVM makes its timers' lock at first use and publishes it with an atomic store, which
 * ThreadSanitizer does not see, since LLVM is not built with it. The pattern names the lock's users: the stack of the
 * thread that made it is often lost by then. */
__attribute__((visibility("default"))) const char *suppressions(void) __asm__("__tsan_default_suppressions");
const char *suppressions(void)
{
    return "race:llvm::TimerGroup::\n";
}

static void remove_cache(void)
{
    workspace_teardown(&workspace);
}

void crowd_prepare(void)
{
    assert_int_equal(workspace_setup(&workspace), 0);
    atexit(remove_cache);
    setenv("GANTRY_CACHE_DIR", workspace_path(workspace, "cache"), 1);
    setenv("GANTRY_CPU_THREADS", "4", 1);
}

void crowd_meet(void)
{
    pthread_barrier_wait(&barrier);
}

static void *start(void *number)
{
    crowd_meet();
    task((uintptr_t)number);
    return NULL;
}

void crowd_run(void (*run)(unsigned number))
{
    pthread_t threads[CROWD];
    task = run;
    pthread_barrier_init(&barrier, NULL, CROWD);
    for (uintptr_t i = 0; i < CROWD; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, start, (void *)i), 0);
    for (size_t i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&barrier);
}
