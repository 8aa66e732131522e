/* gantry in a process that has contexts, streams and memory of its own, which these tests make through the driver. */
#include "api/support.h"
#include "support/driver.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static gantry_program *program;
static gantry_kernel *fold, *slow_fold;
static CUcontext second; /* not current when a test starts */

static int setup(void **state)
{
    (void)state;
    program = load_steps(device);
    fold = kernel_of(program, "fold");
    slow_fold = kernel_of(program, "slow_fold");
    driver_open();
    CU_OK(cu.cuCtxCreate_v2(&second, 0, (CUdevice)gantry_device_get_info(device)->ordinal));
    CU_OK(cu.cuCtxSetCurrent(NULL));
    return 0;
}

static int teardown(void **state)
{
    (void)state;
    CU_OK(cu.cuCtxSetCurrent(NULL));
    if (second)
        CU_OK(cu.cuCtxDestroy_v2(second));
    gantry_kernel_free(fold);
    gantry_kernel_free(slow_fold);
    gantry_program_free(program);
    return 0;
}

static void expect_current(CUcontext context)
{
    CUcontext current = NULL;
    CU_OK(cu.cuCtxGetCurrent(&current));
    assert_ptr_equal(current, context);
}

/* A non-blocking stream, and one int that is 0. */
struct theirs {
    CUcontext context;
    CUstream handle;
    CUdeviceptr address;
    gantry_arg array;
    gantry_stream *stream;
};

static struct theirs make_theirs(CUcontext context)
{
    struct theirs theirs = {.context = context};
    CU_OK(cu.cuCtxPushCurrent_v2(context));
    CU_OK(cu.cuStreamCreate(&theirs.handle, CU_STREAM_NON_BLOCKING));
    theirs.address = driver_upload(&(int){0}, sizeof(int));
    CU_OK(cu.cuCtxSynchronize());
    CU_OK(cu.cuCtxPopCurrent_v2(&context));
    theirs.array = gantry_arg_device(theirs.address, GANTRY_I32, 1);
    OK(gantry_stream_adopt(&theirs.stream, device, theirs.handle));
    return theirs;
}

/* As the owner would: in order on its stream, and with no call of ours. */
static int read_theirs(const struct theirs *theirs, CUstream handle)
{
    int number = -1;
    CUcontext popped;
    CU_OK(cu.cuCtxPushCurrent_v2(theirs->context));
    CU_OK(cu.cuMemcpyDtoHAsync_v2(&number, theirs->address, sizeof number, handle));
    CU_OK(cu.cuStreamSynchronize(handle));
    CU_OK(cu.cuCtxPopCurrent_v2(&popped));
    return number;
}

static void free_theirs(struct theirs *theirs)
{
    gantry_stream_free(theirs->stream);
    CU_OK(cu.cuCtxPushCurrent_v2(theirs->context));
    CU_OK(cu.cuStreamDestroy_v2(theirs->handle));
    CU_OK(cu.cuMemFree_v2(theirs->address));
    CU_OK(cu.cuCtxPopCurrent_v2(&theirs->context));
}

static void test_a_stream_of_either_context(void **state)
{
    (void)state;
    const CUcontext contexts[] = {gantry_device_context(device), second, NULL};
    for (int owner = 0; owner < 2; owner++) {
        struct theirs theirs = make_theirs(contexts[owner]);
        assert_ptr_equal(gantry_stream_handle(theirs.stream), theirs.handle);
        assert_ptr_equal(gantry_device_context(gantry_stream_device(theirs.stream)), contexts[owner]);
        for (int current = 0; current < 3; current++) {
            CU_OK(cu.cuCtxSetCurrent(contexts[current]));
            OK(gantry_launch(current ? fold : slow_fold, SHAPE(1, 1, .stream = theirs.stream),
                             ARGS(theirs.array, INT(current + 1))));
            expect_current(contexts[current]);
        }
        assert_int_equal(read_theirs(&theirs, theirs.handle), 123);
        int host[] = {4};
        OK(gantry_launch(fold, SHAPE(1, 1, .stream = theirs.stream), ARGS(HOST(host, GANTRY_I32), INT(5))));
        assert_int_equal(host[0], 45);
        OK(gantry_copy(device, &theirs.array, PLACE(HOST(host, GANTRY_I32)), 4, theirs.stream));
        assert_int_equal(read_theirs(&theirs, theirs.handle), 45);
        free_theirs(&theirs);
    }
}

static void test_no_stream_means_the_current_context(void **state)
{
    (void)state;
    struct theirs theirs = make_theirs(second);
    CU_OK(cu.cuCtxSetCurrent(second));
    OK(gantry_launch(slow_fold, NULL, ARGS(theirs.array, INT(1))));
    expect_current(second);
    assert_int_equal(read_theirs(&theirs, NULL), 1);
    free_theirs(&theirs);
}

static void test_our_buffers_on_a_stream_of_a_second_context(void **state)
{
    (void)state;
    struct theirs theirs = make_theirs(second);
    gantry_buffer *x = int_buffer(device, INTS(0));
    gantry_sequence *sequence = NULL;
    OK(gantry_sequence_new(&sequence, device));
    OK(gantry_sequence_add_launch(sequence, fold, NULL, ARGS(BUFFER(x), INT(3))));
    OK(gantry_launch(slow_fold, SHAPE(1, 1, .stream = theirs.stream), ARGS(BUFFER(x), INT(1))));
    expect_ints(x, INTS(1));
    OK(gantry_launch(slow_fold, SHAPE(1, 1, .stream = theirs.stream), ARGS(BUFFER(x), INT(2))));
    OK(gantry_sequence_run(sequence, theirs.stream, 0, 0));
    OK(gantry_copy(device, &theirs.array, PLACE(BUFFER(x)), 4, theirs.stream));
    assert_int_equal(read_theirs(&theirs, theirs.handle), 123);
    int number = 0;
    OK(gantry_buffer_read(&number, x, 0, 4, theirs.stream));
    assert_int_equal(number, 123);
    gantry_sequence_free(sequence);
    gantry_buffer_free(x);
    free_theirs(&theirs);
}

static void test_variables_are_the_same_from_every_context(void **state)
{
    (void)state;
    struct theirs theirs = make_theirs(second);
    gantry_program *counter =
        load_text("__device__ int total; __global__ void take(int *x) { total += *x; *x = total; }", NULL);
    gantry_kernel *take = kernel_of(counter, "take");
    gantry_variable *total = NULL;
    OK(gantry_program_variable(&total, counter, "total"));
    OK(gantry_variable_set(total, PLACE(INT(40))));
    OK(gantry_launch(slow_fold, SHAPE(1, 1, .stream = theirs.stream), ARGS(theirs.array, INT(2))));
    OK(gantry_launch(take, SHAPE(1, 1, .stream = theirs.stream), &theirs.array, 1));
    assert_int_equal(read_theirs(&theirs, theirs.handle), 42);
    int number = 0;
    OK(gantry_variable_read(&number, total, 0, 4));
    assert_int_equal(number, 42);
    gantry_variable_free(total);
    gantry_kernel_free(take);
    gantry_program_free(counter);
    free_theirs(&theirs);
}

static void test_opening_adopts_the_current_context(void **state)
{
    (void)state;
    gantry_device *adopted = NULL, *again = NULL;
    CU_OK(cu.cuCtxSetCurrent(second));
    OK(gantry_device_open(&again, NULL, &(gantry_device_options){.version = 2, .flags = GANTRY_PRIMARY_CONTEXT}));
    assert_ptr_equal(again, device);
    gantry_device_free(again);
    OK(gantry_device_open(&adopted, NULL, NULL));
    assert_ptr_equal(gantry_device_context(adopted), second);
    assert_true(gantry_device_get_info(adopted)->is_adopted && !gantry_device_get_info(device)->is_adopted);
    expect_error(gantry_device_reset(adopted), GANTRY_ERROR_UNSUPPORTED, "adopted");
    CU_OK(cu.cuCtxSetCurrent(gantry_device_context(device)));
    OK(gantry_device_open(&again, NULL, NULL));
    assert_ptr_equal(again, device);
    gantry_device_free(again);
    CU_OK(cu.cuCtxSetCurrent(NULL));

    gantry_program *there = load_steps(adopted);
    gantry_kernel *add = kernel_of(there, "add");
    gantry_buffer *x = int_buffer(adopted, INTS(1));
    OK(gantry_device_of_pointer(&again, gantry_buffer_address(x)));
    assert_ptr_equal(again, adopted);
    gantry_device_free(again);
    OK(gantry_launch(add, NULL, ARGS(BUFFER(x), INT(2))));
    expect_ints(x, INTS(3));
    expect_current(NULL);

    /* A collector may free handles after their context's end. */
    CU_OK(cu.cuCtxDestroy_v2(second));
    second = NULL;
    expect_error(gantry_launch(add, NULL, ARGS(BUFFER(x), INT(2))), GANTRY_ERROR_DEVICE, "adopted|destroyed");
    gantry_buffer_free(x);
    gantry_kernel_free(add);
    gantry_program_free(there);
    gantry_device_free(adopted);
}

static void test_ordering_after_a_foreign_stream(void **state)
{
    (void)state;
    struct theirs theirs = make_theirs(gantry_device_context(device));
    OK(gantry_launch(slow_fold, SHAPE(1, 1, .stream = theirs.stream), ARGS(theirs.array, INT(1))));
    OK(gantry_stream_after(device, NULL, theirs.stream));
    OK(gantry_launch(slow_fold, NULL, ARGS(theirs.array, INT(2))));
    OK(gantry_stream_after(device, theirs.stream, NULL));
    assert_int_equal(read_theirs(&theirs, theirs.handle), 12);
    for (uintptr_t special = 0; special <= 2; special++) {
        gantry_stream *stream = NULL;
        OK(gantry_stream_adopt(&stream, device, (void *)special));
        OK(gantry_launch(fold, SHAPE(1, 1, .stream = stream), ARGS(theirs.array, gantry_arg_uint(special))));
        OK(gantry_stream_wait(stream, 0));
        gantry_stream_free(stream);
    }
    assert_int_equal(read_theirs(&theirs, NULL), 12012);

    /* The default stream does not wait for theirs, and a read and a free must all the same. */
    gantry_buffer *large = NULL;
    OK(gantry_buffer_new(&large, device, GANTRY_I32, 1 << 20));
    OK(gantry_launch(slow_fold, SHAPE(1, 1, .stream = theirs.stream), ARGS(BUFFER(large), INT(1))));
    expect_ints(large, INTS(1));
    OK(gantry_launch(slow_fold, SHAPE(1, 1, .stream = theirs.stream), ARGS(BUFFER(large), INT(1))));
    gantry_buffer_free(large);
    OK(gantry_device_wait(device, 0));
    free_theirs(&theirs);
}

static void test_their_capture_takes_our_launches(void **state)
{
    (void)state;
    struct theirs theirs = make_theirs(gantry_device_context(device));
    CUgraph graph;
    CUgraphExec executable;
    CU_OK(cu.cuCtxSetCurrent(theirs.context));
    CU_OK(cu.cuStreamBeginCapture_v2(theirs.handle, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(gantry_launch(fold, SHAPE(1, 1, .stream = theirs.stream), ARGS(theirs.array, INT(1))));
    CU_OK(cu.cuStreamEndCapture(theirs.handle, &graph));
    CU_OK(cu.cuGraphInstantiateWithFlags(&executable, graph, 0));
    assert_int_equal(read_theirs(&theirs, theirs.handle), 0);
    CU_OK(cu.cuGraphLaunch(executable, theirs.handle));
    CU_OK(cu.cuGraphLaunch(executable, theirs.handle));
    assert_int_equal(read_theirs(&theirs, theirs.handle), 11);
    CU_OK(cu.cuGraphExecDestroy(executable));
    CU_OK(cu.cuGraphDestroy(graph));
    free_theirs(&theirs);
}

static void test_foreign_memory_is_checked(void **state)
{
    (void)state;
    enum { COUNT = 1 << 20 };
    static int on_host[4];
    gantry_device *holder = NULL;
    gantry_buffer *wrapped = NULL;
    CU_OK(cu.cuCtxSetCurrent(gantry_device_context(device)));
    CUdeviceptr address = driver_upload(NULL, COUNT * sizeof(int));
    OK(gantry_device_of_pointer(&holder, address + 40));
    assert_ptr_equal(holder, device);
    gantry_device_free(holder);
    OK(gantry_buffer_wrap(&wrapped, device, address + 4, GANTRY_I32, COUNT - 1));
    OK(gantry_launch(fold, NULL, ARGS(BUFFER(wrapped), INT(7))));
    gantry_buffer_free(wrapped);
    OK(gantry_launch(fold, NULL, ARGS(gantry_arg_device(address + 4, GANTRY_I32, COUNT - 1), INT(8))));
    int numbers[2];
    driver_download(numbers, address, sizeof numbers);
    assert_memory_equal(numbers, ((int[]){0, 78}), sizeof numbers);

    const struct {
        gantry_arg arg;
        const char *words;
    } wrong[] = {
        {gantry_arg_device(address + 4, GANTRY_I32, COUNT), "4194304 bytes|its allocation ends after 4194300"},
        {gantry_arg_device((uintptr_t)on_host, GANTRY_I32, 4), "host memory"},
        {gantry_arg_device(0, GANTRY_I32, 4), "0x0 is no address"},
    };
    for (size_t i = 0; i < ARRAY_LEN(wrong); i++) {
        REFUSED(gantry_launch(fold, NULL, ARGS(wrong[i].arg, INT(1))), wrong[i].words);
        REFUSED(gantry_buffer_wrap(&wrapped, device, wrong[i].arg.value.u, GANTRY_I32, wrong[i].arg.count),
                wrong[i].words);
    }
    REFUSED(gantry_launch(fold, NULL, ARGS(gantry_arg_device(address, GANTRY_F32, 1), INT(1))), "device array of f32");
    REFUSED(gantry_device_of_pointer(&holder, (uintptr_t)on_host), "host memory");
    CU_OK(cu.cuMemFree_v2(address));
    REFUSED(gantry_launch(fold, NULL, ARGS(gantry_arg_device(address, GANTRY_I32, 1), INT(1))), "freed");
}

static void test_memory_of_a_pool(void **state)
{
    (void)state;
    struct theirs theirs = make_theirs(gantry_device_context(device));
    gantry_device *holder = NULL;
    CUdeviceptr pooled;
    CU_OK(cu.cuCtxSetCurrent(theirs.context));
    CU_OK(cu.cuMemAllocAsync(&pooled, 4096, theirs.handle));
    const gantry_arg array = gantry_arg_device(pooled, GANTRY_I32, 1024);
    OK(gantry_device_of_pointer(&holder, pooled));
    assert_ptr_equal(holder, device);
    gantry_device_free(holder);
    OK(gantry_clear(device, &array, 4096, theirs.stream));
    OK(gantry_launch(fold, SHAPE(1, 1, .stream = theirs.stream), ARGS(array, INT(6))));
    OK(gantry_copy(device, &theirs.array, &array, 4, theirs.stream));
    CU_OK(cu.cuMemFreeAsync(pooled, theirs.handle));
    assert_int_equal(read_theirs(&theirs, theirs.handle), 6);
    free_theirs(&theirs);
}

static void test_every_use_after_fork_is_refused(void **state)
{
    (void)state;
    gantry_buffer *x = int_buffer(device, INTS(1)), *buffer;
    gantry_sequence *sequence = NULL;
    gantry_event *event = NULL, *later;
    gantry_stream *stream;
    gantry_device *opened;
    gantry_kernel *again;
    OK(gantry_sequence_new(&sequence, device));
    OK(gantry_event_record(&event, device, NULL));
    pid_t child = fork();
    if (child == 0) {
        gantry_error *const errors[] = {
            gantry_launch(fold, NULL, ARGS(BUFFER(x), INT(1))),
            gantry_sequence_add_launch(sequence, fold, NULL, ARGS(BUFFER(x), INT(1))),
            gantry_sequence_run(sequence, NULL, 0, 0),
            gantry_clear(device, PLACE(BUFFER(x)), 4, NULL),
            gantry_buffer_read(&(int){0}, x, 0, 4, NULL),
            gantry_buffer_wrap(&buffer, device, gantry_buffer_address(x), GANTRY_I32, 1),
            gantry_stream_adopt(&stream, device, NULL),
            gantry_event_record(&later, device, NULL),
            gantry_event_wait(event, 0),
            gantry_program_kernel(&again, program, "fold"),
            gantry_device_of_pointer(&opened, gantry_buffer_address(x)),
        };
        for (size_t i = 0; i < ARRAY_LEN(errors); i++)
            if (!errors[i] || !strstr(gantry_error_message(errors[i]), "fork()"))
                _exit(1 + (int)i);
    }
    gantry_event_free(event);
    gantry_sequence_free(sequence);
    gantry_buffer_free(x);
    if (child == 0)
        _exit(0);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

/* A device that cannot stop a kernel gets one that ends by itself. */
static void check_timeout_on_their_stream(bool on_device)
{
    gantry_kernel *spin = only_kernel(SPIN_SOURCE);
    struct theirs theirs = make_theirs(gantry_device_context(device));
    gantry_arg time = gantry_arg_uint(gantry_device_get_info(device)->can_cancel ? UINT64_MAX : 2000000000);
    OK(gantry_launch(spin, SHAPE(1, 1, .stream = theirs.stream), &time, 1));
    expect_error(on_device ? gantry_device_wait(device, 0.02) : gantry_stream_wait(theirs.stream, 0.02),
                 GANTRY_ERROR_CANCELLED, "spin timed out");
    gantry_kernel_free(spin);
    gantry_stream_free(theirs.stream);
    if (!gantry_device_get_info(device)->can_cancel)
        expect_error(gantry_device_reset(device), GANTRY_ERROR_UNSUPPORTED, "still runs");
}

static void test_a_timeout_covers_their_stream(void **state)
{
    (void)state;
    driver_open();
    if (in_own_process(__func__, NULL))
        check_timeout_on_their_stream(true);
}

static void test_a_stuck_kernel_on_a_mock_driver(void **state)
{
    (void)state;
    driver_open();
    if (with_mock_driver(__func__, "plain", NULL))
        check_timeout_on_their_stream(false);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

static void test_compiling_keeps_signal_handlers(void **state)
{
    (void)state;
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ};
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK},
                     before[ARRAY_LEN(signals)];
    for (size_t i = 0; i < ARRAY_LEN(signals); i++)
        sigaction(signals[i], &ours, &before[i]);
    gantry_program_free(load_text("__global__ void k() {}", OPTIONS(.flags = GANTRY_NO_CACHE)));
    for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
        struct sigaction after;
        sigaction(signals[i], &before[i], &after);
        assert_true(after.sa_sigaction == on_signal);
        assert_int_equal(after.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESTART), ours.sa_flags);
    }
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_compiling_keeps_signal_handlers),
        cmocka_unit_test(test_a_timeout_covers_their_stream),
        cmocka_unit_test(test_a_stuck_kernel_on_a_mock_driver),
        TEST(test_a_stream_of_either_context),
        TEST(test_no_stream_means_the_current_context),
        TEST(test_ordering_after_a_foreign_stream),
        TEST(test_their_capture_takes_our_launches),
        TEST(test_foreign_memory_is_checked),
        TEST(test_memory_of_a_pool),
        TEST(test_every_use_after_fork_is_refused),
        TEST(test_our_buffers_on_a_stream_of_a_second_context),
        TEST(test_variables_are_the_same_from_every_context),
        TEST(test_opening_adopts_the_current_context),
    };
    filter_tests();
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
