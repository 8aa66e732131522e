/* What would make LLVM end the process: a fatal error, a small stack, and too little memory. */
#include "base/alloc.h"
#include "base/file.h"
#include "passes/large.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct large tiny = {1, {STEP}};

/* A process reads the variable once, so this comes first and has a process of its own. */
static void test_unknown_processor(void **state)
{
    (void)state;
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        setenv("GANTRY_CPU_TARGET", "abacus", true);
        unsigned refusals = 0;
        for (unsigned i = 0; i < 2; i++) {
            const gantry_error *err = compile_large(&tiny);
            refusals += err && strstr(err->text, "'abacus'") && strstr(err->text, "GANTRY_CPU_TARGET");
        }
        _exit((int)refusals);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 2);
}

static void *compile_chain(void *unused)
{
    (void)unused;
    return compile_large(&(struct large){1000, {STEP}});
}

/* LLVM recurses along a chain of values. */
static void test_small_stack(void **state)
{
    (void)state;
    pthread_attr_t attributes;
    pthread_t thread;
    void *err;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    assert_int_equal(pthread_create(&thread, &attributes, compile_chain, NULL), 0);
    pthread_join(thread, &err);
    pthread_attr_destroy(&attributes);
    expect_no_error(err);
}

static rlim_t bytes_in_use(const char *field)
{
    char *status;
    size_t size;
    expect_no_error(file_read(&status, &size, "/proc/self/status"));
    const char *line = strstr(status, field);
    rlim_t bytes = line ? strtoull(line + strlen(field), NULL, 10) << 10 : 0;
    mem_free(status);
    assert_true(bytes);
    return bytes;
}

static gantry_error *compile_within(int resource, const char *field, rlim_t room, const struct large *large)
{
    struct rlimit usual;
    assert_int_equal(getrlimit(resource, &usual), 0);
    assert_int_equal(setrlimit(resource, &(struct rlimit){bytes_in_use(field) + room, usual.rlim_max}), 0);
    gantry_error *err = compile_large(large);
    assert_int_equal(setrlimit(resource, &usual), 0);
    return err;
}

static void test_limited_memory(void **state)
{
    (void)state;
    static const struct {
        int resource;
        const char *field;
    } limits[] = {{RLIMIT_DATA, "VmData:"}, {RLIMIT_AS, "VmSize:"}};
    static const struct large hungry = {8000, {TEST "@%p bra A#;" STEP "A#:"}};
    for (size_t i = 0; i < ARRAY_LEN(limits); i++) {
        expect_error(compile_within(limits[i].resource, limits[i].field, 256 << 20, &hungry), GANTRY_ERROR_MEMORY,
                     "out of memory|kernel k|MiB|ulimit");
        expect_no_error(compile_within(limits[i].resource, limits[i].field, 256 << 20, &tiny));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_unknown_processor), cmocka_unit_test(test_small_stack),
                                       cmocka_unit_test(test_limited_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
