/* Choosing a device, printing, faults, cancelling and resetting.
 * The tests "on_a_plain_driver" put the CPU driver in NVIDIA's place, without its extension, and so take a GPU's paths.
 */
#include "api/support.h"
#include "cuda/api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char trouble[] = "__global__ void say(int n) { printf(\"n is %d\\n\", n); }\n"
                              "__global__ void wild(int *out) { *out = 1; out[1L << 40] = 1; }\n"
                              "__global__ void say_late(int n, int ticks) { long long start = clock64();\n"
                              "  while (clock64() - start < ticks) {} printf(\"n is %d\\n\", n); }\n"
                              "__global__ void fine(int *out) { *out = 1; }\n" SPIN_SOURCE;

static gantry_kernel *trouble_kernel(const char *name)
{
    gantry_program *program = load_text(trouble, NULL);
    gantry_kernel *kernel = kernel_of(program, name);
    gantry_program_free(program);
    return kernel;
}

static void expect_working_device(void)
{
    int out[1] = {0};
    gantry_kernel *fine = trouble_kernel("fine");
    OK(gantry_launch(fine, NULL, ARGS(HOST(out, GANTRY_I32))));
    assert_int_equal(out[0], 1);
    gantry_kernel_free(fine);
}

static void test_names(void **state)
{
    gantry_device *again = NULL;
    assert_int_equal(device_setup(state), 0);
    const gantry_device_info *info = gantry_device_get_info(device);
    OK(gantry_device_open(&again, info->name, NULL));
    assert_ptr_equal(again, device);
    assert_int_equal(info->max_threads, 1024);
    gantry_device_free(again);
    const char *const wrong[] = {"", "GPU", "gpu:", "gpu:-1", "gpu:1x", "cpu:0"};
    for (size_t i = 0; i < ARRAY_LEN(wrong); i++)
        REFUSED(gantry_device_open(&again, wrong[i], NULL), "is no device|auto, cpu, gpu or gpu:N");
    expect_error(gantry_device_open(&again, "gpu:999", NULL), GANTRY_ERROR_DEVICE, "there is no");
    device_teardown(state);
}

static void test_absent_gpu_gives_the_cpu(void **state)
{
    if (!with_mock_driver(__func__, "plain", "PLAIN_DRIVER_RESULT=100"))
        return;
    setenv("CUDA_VISIBLE_DEVICES", "", 1); /* this machine may have a real one */
    uint32_t count = 1;
    OK(gantry_gpu_count(&count));
    assert_int_equal(count, 0);
    expect_error(gantry_device_open(&device, "gpu", NULL), GANTRY_ERROR_DEVICE, "there is no GPU");
    assert_int_equal(device_setup(state), 0);
    assert_int_equal(gantry_device_get_info(device)->kind, GANTRY_DEVICE_CPU);
    device_teardown(state);
}

static const gantry_finding *finding_of(const gantry_report *report, const char *topic)
{
    for (size_t i = 0; i < report->count; i++)
        if (strcmp(report->findings[i]->topic, topic) == 0)
            return report->findings[i];
    fail_msg("the doctor says nothing of %s", topic);
    return report->findings[0];
}

static void test_broken_gpu_is_an_error(void **state)
{
    if (!with_mock_driver(__func__, "plain", "PLAIN_DRIVER_RESULT=803"))
        return;
    expect_error(gantry_device_open(&device, "auto", NULL), GANTRY_ERROR_DEVICE,
                 "GPU cannot be used|DRIVER_MISMATCH|cpu");
    const gantry_report *report = NULL;
    OK(gantry_doctor(&report));
    assert_int_equal(finding_of(report, "gpu driver")->health, GANTRY_HEALTH_BROKEN);
    assert_int_equal(finding_of(report, "cpu")->health, GANTRY_HEALTH_OK);
    const gantry_finding *compiler = finding_of(report, have_toolkit() ? "nvrtc" : "clang");
    assert_int_equal(compiler->health, GANTRY_HEALTH_OK);
    expect_words(compiler->path, have_toolkit() ? "libnvrtc.so" : "clang");
    gantry_report_free(report);
    OK(gantry_device_open(&device, "cpu", NULL));
    device_teardown(state);
}

static void check_printing(void)
{
    struct text printed = {0};
    gantry_kernel *say = trouble_kernel("say");
    OK(gantry_device_set_printer(device, collect_text, &printed));
    OK(gantry_launch(say, SHAPE(1, 1, .flags = GANTRY_WAIT), ARGS(INT(1))));
    assert_string_equal(printed.data ? printed.data : "", "n is 1\n");
    OK(gantry_launch(say, NULL, ARGS(INT(2))));
    usleep(50000); /* NVIDIA's driver prints now, from a thread of its own */
    OK(gantry_device_wait(device, 30));
    OK(gantry_device_set_printer(device, NULL, NULL));
    OK(gantry_launch(say, SHAPE(1, 1, .flags = GANTRY_WAIT), ARGS(INT(3))));
    assert_string_equal(printed.data ? printed.data : "", "n is 1\nn is 2\n");
    text_release(&printed);
    gantry_kernel_free(say);
}

static void collect_slowly(void *user, const char *text, size_t length)
{
    if (!((struct text *)user)->length)
        usleep(700000);
    collect_text(user, text, length);
}

struct speaker {
    gantry_kernel *kernel;
    int n, ticks; /* about a nanosecond each */
    gantry_stream *stream;
    pthread_t thread;
    gantry_error *error;
};

static void *speak(void *argument)
{
    struct speaker *s = argument;
    s->error = gantry_launch(s->kernel, SHAPE(1, 1, .flags = GANTRY_WAIT, .stream = s->stream),
                             ARGS(INT(s->n), INT(s->ticks)));
    return NULL;
}

/* The second kernel ends while the printer is busy with the first one's text. */
static void check_printing_at_once(void)
{
    struct text printed = {0};
    gantry_kernel *late = trouble_kernel("say_late");
    struct speaker speakers[] = {{late, 1, .ticks = 200000000}, {late, 2, .ticks = 400000000}};
    OK(gantry_launch(late, SHAPE(1, 1, .flags = GANTRY_WAIT), ARGS(INT(0), INT(0)))); /* compiles it */
    OK(gantry_device_set_printer(device, collect_slowly, &printed));
    for (struct speaker *s = speakers; s < speakers + ARRAY_LEN(speakers); s++) {
        OK(gantry_stream_new(&s->stream, device));
        assert_int_equal(pthread_create(&s->thread, NULL, speak, s), 0);
    }
    for (struct speaker *s = speakers; s < speakers + ARRAY_LEN(speakers); s++) {
        pthread_join(s->thread, NULL);
        OK(s->error);
        gantry_stream_free(s->stream);
    }
    OK(gantry_device_set_printer(device, NULL, NULL));
    assert_int_equal(printed.length, strlen("n is 1\nn is 2\n"));
    expect_words(printed.data, "n is 1\n|n is 2\n");
    text_release(&printed);
    gantry_kernel_free(late);
}

static void test_printing(void **state)
{
    assert_int_equal(device_setup(state), 0);
    check_printing();
    check_printing_at_once();
    device_teardown(state);
}

static void check_fault(void)
{
    int out[1] = {7};
    gantry_buffer *buffer = NULL;
    gantry_kernel *wild = trouble_kernel("wild"), *fine = trouble_kernel("fine");
    OK(gantry_buffer_new(&buffer, device, GANTRY_I32, 1));
    OK(gantry_launch(fine, SHAPE(1, 1, .flags = GANTRY_WAIT), ARGS(gantry_arg_buffer(buffer))));
    expect_error(gantry_launch(wild, NULL, ARGS(HOST(out, GANTRY_I32))), GANTRY_ERROR_FAULT, "wild|!fine");
    assert_int_equal(out[0], 7);
    gantry_kernel_free(wild);
    expect_error(gantry_buffer_read(out, buffer, 0, 4, NULL), GANTRY_ERROR_FAULT, "wild");
    gantry_error *lost = gantry_device_reset(device);
    REFUSED(gantry_buffer_read(out, buffer, 0, 4, NULL), "buffer was lost when|reset");
    REFUSED(gantry_launch(fine, NULL, ARGS(INT(0))), "kernel was lost");
    /* NVIDIA's driver resets the context, and then refuses to make another. */
    if (lost && gantry_device_get_info(device)->kind == GANTRY_DEVICE_GPU) {
        expect_error(lost, GANTRY_ERROR_FAULT, "cannot recover within this process");
        expect_error(gantry_device_wait(device, 0), GANTRY_ERROR_FAULT, "wild");
    } else {
        OK(lost);
        expect_working_device();
    }
    gantry_buffer_free(buffer);
    gantry_kernel_free(fine);
}

static void test_fault_names_the_kernel(void **state)
{
    if (!in_own_process(__func__, NULL))
        return;
    assert_int_equal(device_setup(state), 0);
    check_fault();
    device_teardown(state);
}

static void *cancel_soon(void *unused)
{
    usleep(50000);
    gantry_device_cancel(device);
    return unused;
}

/* A device that cannot stop a kernel gets one that ends by itself, and can be reset once it has. */
static void check_stopping(bool by_timeout)
{
    bool can_cancel = gantry_device_get_info(device)->can_cancel;
    gantry_kernel *spin = trouble_kernel("spin");
    gantry_arg time = gantry_arg_uint(can_cancel ? UINT64_MAX : 2000000000);
    if (by_timeout) {
        expect_error(gantry_launch(spin, SHAPE(1, 1, .timeout = 0.05), &time, 1), GANTRY_ERROR_CANCELLED,
                     "spin timed out after 0.05 s");
    } else {
        pthread_t thread;
        OK(gantry_launch(spin, NULL, &time, 1));
        assert_int_equal(pthread_create(&thread, NULL, cancel_soon, NULL), 0);
        gantry_error *error = gantry_device_wait(device, 0);
        pthread_join(thread, NULL);
        expect_error(error, GANTRY_ERROR_CANCELLED, "spin was cancelled");
    }
    expect_error(gantry_launch(spin, NULL, ARGS(INT(0))), GANTRY_ERROR_CANCELLED, "spin");
    gantry_kernel_free(spin);
    gantry_error *error = gantry_device_reset(device);
    for (int tries = 0; error && !can_cancel && tries < 300; tries++) {
        expect_error(error, GANTRY_ERROR_UNSUPPORTED, "still runs the cancelled kernel");
        usleep(100000);
        error = gantry_device_reset(device);
    }
    OK(error);
    expect_working_device();
}

static void test_endless_kernels_stop(void **state)
{
    assert_int_equal(device_setup(state), 0);
    check_stopping(true);
    check_stopping(false);
    device_teardown(state);
}

static void test_trouble_on_a_plain_driver(void **state)
{
    if (!with_mock_driver(__func__, "plain", NULL))
        return;
    assert_int_equal(device_setup(state), 0);
    assert_string_equal(gantry_device_get_info(device)->name, "gpu:0");
    check_printing();
    check_printing_at_once();
    check_fault();
    check_stopping(false);
    device_teardown(state);
}

static void test_two_devices_on_a_plain_driver(void **state)
{
    if (!with_mock_driver(__func__, "plain", NULL))
        return;
    gantry_device *cpu = NULL;
    gantry_buffer *buffer = NULL;
    gantry_stream *stream = NULL;
    assert_int_equal(device_setup(state), 0);
    OK(gantry_device_open(&cpu, "cpu", NULL));
    OK(gantry_buffer_new(&buffer, cpu, GANTRY_I32, 1));
    OK(gantry_stream_new(&stream, cpu));
    gantry_device_free(cpu);
    gantry_kernel *fine = trouble_kernel("fine");
    device_teardown(state);
    REFUSED(gantry_launch(fine, NULL, ARGS(gantry_arg_buffer(buffer))), "buffer is on cpu, not on gpu:0");
    REFUSED(gantry_launch(fine, SHAPE(1, 1, .stream = stream), ARGS(INT(0))), "stream is on cpu");
    gantry_kernel_free(fine);
    gantry_buffer_free(buffer);
    gantry_stream_free(stream);
}

static void test_current_context_is_kept(void **state)
{
    assert_int_equal(device_setup(state), 0);
    bool gpu = gantry_device_get_info(device)->kind == GANTRY_DEVICE_GPU;
    void *driver = dlopen(gpu ? "libcuda.so.1" : built_path("../../../lib/gantry/cpu/libcuda.so.1"), RTLD_NOW);
    cuda_cuCtxGetCurrent_fn *get_current = (cuda_cuCtxGetCurrent_fn *)dlsym(driver, "cuCtxGetCurrent");
    CUcontext own = NULL, current = NULL;
    expect_working_device();
    assert_int_equal(get_current(&current), CUDA_SUCCESS);
    assert_null(current);
    assert_int_equal(((cuda_cuCtxCreate_v2_fn *)dlsym(driver, "cuCtxCreate_v2"))(&own, 0, 0), CUDA_SUCCESS);
    expect_working_device();
    assert_int_equal(get_current(&current), CUDA_SUCCESS);
    assert_ptr_equal(current, own);
    assert_int_equal(((cuda_cuCtxDestroy_v2_fn *)dlsym(driver, "cuCtxDestroy_v2"))(own), CUDA_SUCCESS);
    device_teardown(state);
}

static void test_use_after_fork_is_refused(void **state)
{
    assert_int_equal(device_setup(state), 0);
    gantry_kernel *say = trouble_kernel("say");
    pid_t child = fork();
    if (child == 0) {
        gantry_error *error = gantry_launch(say, NULL, ARGS(INT(1)));
        gantry_kernel_free(say);
        _exit(error && strstr(gantry_error_message(error), "fork()") ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    gantry_kernel_free(say);
    device_teardown(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_names),
        cmocka_unit_test(test_absent_gpu_gives_the_cpu),
        cmocka_unit_test(test_broken_gpu_is_an_error),
        cmocka_unit_test(test_printing),
        cmocka_unit_test(test_fault_names_the_kernel),
        cmocka_unit_test(test_endless_kernels_stop),
        cmocka_unit_test(test_trouble_on_a_plain_driver),
        cmocka_unit_test(test_two_devices_on_a_plain_driver),
        cmocka_unit_test(test_current_context_is_kept),
        cmocka_unit_test(test_use_after_fork_is_refused),
    };
    filter_tests();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
