#include "stress/shortage.h"

#include "cpu/check/regions.h"
#include "support/failing.h"
#include "support/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE = 60 /* seconds for one run */ };

static atomic_long mapped_bytes;

/* The linker's --wrap chooses these names. */
#define WRAPPER(name) __typeof__(name) failing_##name __asm__("__wrap_" #name)
#define REAL(name) __typeof__(name) real_##name __asm__("__real_" #name)
WRAPPER(mmap);
WRAPPER(munmap);
WRAPPER(mprotect);
WRAPPER(pthread_create);
WRAPPER(tsearch);
REAL(pthread_create);
REAL(tsearch);

void *failing_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    void *start = failing_is_due() ? MAP_FAILED : mmap(address, size, protection, flags, file, offset);
    if (start != MAP_FAILED && !(flags & MAP_FIXED))
        mapped_bytes += (long)size;
    return start;
}

int failing_munmap(void *address, size_t size)
{
    mapped_bytes -= (long)size;
    return munmap(address, size);
}

int failing_mprotect(void *address, size_t size, int protection)
{
    return failing_is_due() ? -1 : mprotect(address, size, protection);
}

int failing_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    return failing_is_due() ? EAGAIN : real_pthread_create(thread, attributes, run, argument);
}

void *failing_tsearch(const void *key, void **tree, int (*compare)(const void *, const void *))
{
    return !tfind(key, tree, compare) && failing_is_due() ? NULL : real_tsearch(key, tree, compare);
}

/* What a run leaves for its parent. */
struct outcome {
    bool reached;
    long blocks, mapped_bytes;
    int descriptor; /* the lowest that is free */
};

static CUcontext context;
static jmp_buf lost;
static bool excused;

const struct cuda_extension *extension(void)
{
    void *getter = NULL;
    cuGetProcAddress_v2(CUDA_EXTENSION_NAME, &getter, 12000, 0, NULL);
    return ((cuda_extension_getter *)getter)();
}

CUcontext shortage_context(void)
{
    return context;
}

void shortage_require(bool holds, const char *what, int line)
{
    if (holds)
        return;
    const gantry_error *reason = extension()->last_error();
    fprintf(stderr, "line %d: %s went wrong; the last reason was: %s\n", line, what, reason ? reason->text : "none");
    _exit(1);
}

bool shortage_excuse(const char *what, int line)
{
    shortage_require(failing_reached() && !excused, what, line);
    return excused = true;
}

bool shortage_repeats(CUresult status, CUresult wanted, const char *call, int line)
{
    const gantry_error *reason = extension()->last_error();
    bool launch_lost = status == CUDA_ERROR_LAUNCH_FAILED && reason && reason->code == GANTRY_ERROR_MEMORY;
    bool capture_lost = status == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED && excused; /* any error spoils one */
    if (status == wanted)
        return false;
    if (capture_lost || (launch_lost && shortage_excuse(call, line)))
        longjmp(lost, 1);
    if (status != CUDA_ERROR_OUT_OF_MEMORY)
        fprintf(stderr, "the status is %d, not %d\n", status, wanted);
    shortage_require(status == CUDA_ERROR_OUT_OF_MEMORY, call, line);
    return shortage_excuse(call, line);
}

/* False if the context was lost. */
static bool run_in_context(const struct shortage *shortage, long failing)
{
    volatile bool finished = false;
    if (!setjmp(lost)) {
        if (!shortage->prepare)
            failing_start(failing);
        TRY(cuCtxCreate_v2(&context, 0, 0));
        while (shortage->checks && REPEAT_UNLESS(extension()->set_checking(context, true, 0)))
            continue;
        if (shortage->prepare) {
            shortage->prepare();
            failing_start(failing);
        }
        shortage->run();
        finished = true;
    }
    if (shortage->clear)
        shortage->clear();
    REQUIRE(cuCtxDestroy_v2(context) == CUDA_SUCCESS);
    return finished;
}

/* The checker remembers what was freed until its addresses are used again, and a thread keeps its last error's reason
 * until a call fails without one. */
static void drop_records(void)
{
    const struct range everything = {0, UINT64_MAX};
    failing_start(-1);
    REQUIRE(regions_add(everything, REGION_DEVICE));
    regions_forget(everything);
    cuDriverGetVersion(NULL);
}

static struct outcome run_in_process(const struct shortage *shortage, long failing)
{
    alarm(PATIENCE);
    REQUIRE(cuInit(0) == CUDA_SUCCESS);
    bool finished = run_in_context(shortage, failing);
    struct outcome outcome = {.reached = failing_reached()};
    REQUIRE(finished || run_in_context(shortage, -1));
    drop_records();
    outcome.blocks = failing_live_blocks();
    outcome.mapped_bytes = mapped_bytes;
    outcome.descriptor = open("/dev/null", O_RDONLY);
    return outcome;
}

static struct outcome run(const struct shortage *shortage, struct workspace *workspace, long failing)
{
    int ends[2], status = 0;
    struct outcome outcome = {0};
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        char cache[sizeof workspace->folder + 32];
        snprintf(cache, sizeof cache, "%s/%d", workspace->folder, shortage->compiles ? getpid() : 0);
        setenv("GANTRY_CACHE_DIR", cache, 1);
        setenv("GANTRY_CPU_THREADS", shortage->has_helpers ? "3" : "1", 1);
        for (int number = 1; number < NSIG; number++)
            signal(number, SIG_DFL); /* cmocka's handlers would go on with the next test */
        outcome = run_in_process(shortage, failing);
        _exit(write(ends[1], &outcome, sizeof outcome) != sizeof outcome);
    }
    close(ends[1]);
    bool answered = read(ends[0], &outcome, sizeof outcome) == sizeof outcome;
    close(ends[0]);
    assert_int_equal(waitpid(child, &status, 0), child);
    if (status || !answered)
        fail_msg("when allocation %ld failed, the run ended with wait status %#x", failing, status);
    return outcome;
}

void test_shortage(void **state)
{
    const struct shortage *shortage = *state;
    void *workspace = NULL;
    assert_int_equal(workspace_setup(&workspace), 0);
    const struct outcome usual = run(shortage, workspace, -1);
    long failing = 0;
    for (struct outcome got; (got = run(shortage, workspace, failing)).reached; failing++) {
        if (got.blocks > usual.blocks || got.mapped_bytes > usual.mapped_bytes)
            fail_msg("when allocation %ld failed, %ld blocks and %ld mapped bytes leaked", failing,
                     got.blocks - usual.blocks, got.mapped_bytes - usual.mapped_bytes);
        assert_int_equal(got.descriptor, usual.descriptor);
    }
    assert_true(failing > 0);
    print_message("%ld allocations failed in turn\n", failing);
    assert_int_equal(workspace_teardown(&workspace), 0);
}
