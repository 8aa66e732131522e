/* What gantry.h promises about threads: any call may come from any, calls may share handles, there is no init call, and
 * a cancel may overlap a reset. Any build checks the results, and one with GANTRY_SANITIZE=thread also finds races. */
#include "gantry.h"
#include "stress/crowd.h"
#include "stress/kernels.h"

#include <stdio.h>

enum { ROUNDS = 4, BLOCKS = 5, THREADS = 64, WORDS = BLOCKS * MIRROR_MOST_THREADS };

/* Shows the error, unless its code is the one allowed. */
static int code_of(gantry_error *error, int allowed)
{
    int code = error ? (int)gantry_error_get_code(error) : 0;
    if (code && code != allowed)
        fprintf(stderr, "%s\n", gantry_error_text(error));
    gantry_error_free(error);
    return code;
}

#define DONE(call) IS(code_of(call, 0), 0)
#define ARG(arg) ((const gantry_arg[]){arg})

static gantry_launch_options shape(unsigned threads, gantry_stream *stream)
{
    return (gantry_launch_options){.version = 2, .grid = {BLOCKS, 1, 1}, .block = {threads, 1, 1}, .stream = stream};
}

static gantry_program *load(gantry_device *device, const char *first, const char *second)
{
    const gantry_input inputs[] = {{NULL, first, strlen(first)}, {NULL, second, second ? strlen(second) : 0}};
    gantry_program *program = NULL;
    DONE(gantry_program_load(&program, device, inputs, second ? 2 : 1, NULL));
    return program;
}

static gantry_kernel *kernel_of(gantry_program *program, const char *name)
{
    gantry_kernel *kernel = NULL;
    DONE(gantry_program_kernel(&kernel, program, name));
    return kernel;
}

static void mirror_in_buffer(gantry_program *program, uint32_t factor, unsigned threads, gantry_stream *stream)
{
    gantry_device *device = gantry_program_device(program);
    gantry_kernel *kernel = kernel_of(program, "mirror");
    gantry_launch_options options = shape(threads, stream);
    gantry_buffer *buffer = NULL;
    gantry_event *event = NULL;
    uint32_t out[WORDS] = {0};
    DONE(gantry_buffer_new(&buffer, device, GANTRY_U32, WORDS));
    DONE(gantry_launch(kernel, &options, ARG(gantry_arg_buffer(buffer)), 1));
    gantry_kernel_free(kernel);
    DONE(gantry_event_record(&event, device, stream));
    DONE(gantry_event_wait(event, 30));
    DONE(gantry_buffer_read(out, buffer, 0, sizeof out, stream));
    IS(is_mirrored(out, factor, BLOCKS, threads), true);
    gantry_event_free(event);
    gantry_buffer_free(buffer);
}

/* Takes `kernel` over. */
static void mirror_in_array(gantry_kernel *kernel, uint32_t factor)
{
    gantry_launch_options options = shape(THREADS, NULL);
    uint32_t out[WORDS] = {0};
    DONE(gantry_launch(kernel, &options, ARG(gantry_arg_host(out, GANTRY_U32, WORDS, GANTRY_OUT)), 1));
    IS(is_mirrored(out, factor, BLOCKS, THREADS), true);
    gantry_kernel_free(kernel);
}

/* The device is opened and freed in each round, and its handle may be the first to go. */
static void cycle_programs(unsigned number, const gantry_device_options *options, const char *name)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t factor = 2 + (number + round) % 4;
        gantry_device *device = NULL;
        gantry_stream *stream = NULL;
        DONE(gantry_device_open(&device, name, options));
        DONE(gantry_stream_new(&stream, device));
        gantry_program *program = load(device, mirror_ptx, scale_ptx(factor).text);
        gantry_device_free(device);
        mirror_in_buffer(program, factor, THREADS, round % 2 ? stream : NULL);
        gantry_stream_free(stream);
        gantry_kernel *kernel = kernel_of(program, NULL);
        gantry_program_free(program);
        mirror_in_array(kernel, factor);
    }
    IS(current_context(), NULL);
}

static void on_default_device(unsigned number)
{
    cycle_programs(number, NULL, NULL);
}

static void separate_programs(void)
{
    crowd_prepare();
    crowd_run(on_default_device);
}

static void on_several_devices(unsigned number)
{
    const gantry_device_options options = {.version = 2, .flags = number % 2 ? GANTRY_CHECK : 0, .seed = number % 3};
    cycle_programs(number / 6, &options, "cpu");
}

static void checked_and_seeded_devices(void)
{
    crowd_prepare();
    OK(cu.cuInit(0));
    crowd_run(on_several_devices);
}

static struct {
    gantry_device *device;
    gantry_program *mirror, *others;
    gantry_kernel *count;
    gantry_stream *stream;
    gantry_buffer *counter;
    gantry_sequence *sequence;
    size_t printed; /* the printer gets one call at a time */
} shared;

static void count_printed(void *user, const char *text, size_t length)
{
    (void)text;
    *(size_t *)user += length;
}

static void read_bias(void)
{
    gantry_variable *variable = NULL;
    uint32_t bias = 0;
    DONE(gantry_program_variable(&variable, shared.mirror, "bias"));
    DONE(gantry_variable_read(&bias, variable, 0, sizeof bias));
    IS(bias, MIRROR_BIAS);
    gantry_variable_free(variable);
}

static void save_and_load(void)
{
    gantry_input saved = {0};
    gantry_program *copy = NULL;
    DONE(gantry_program_save((void **)&saved.data, &saved.size, shared.mirror));
    DONE(gantry_program_load(&copy, shared.device, &saved, 1, NULL));
    gantry_saved_free((void *)saved.data);
    mirror_in_array(kernel_of(copy, NULL), 3);
    gantry_program_free(copy);
}

static void with_shared_handles(unsigned number)
{
    const gantry_arg counter = gantry_arg_buffer(shared.counter);
    gantry_kernel *say = kernel_of(shared.others, "say");
    gantry_stream *own = NULL;
    DONE(gantry_stream_new(&own, shared.device));
    gantry_launch_options on_shared = shape(1, shared.stream), on_own = shape(1, own), on_none = shape(1, NULL);
    DONE(gantry_sequence_add_launch(shared.sequence, shared.count, &on_none, &counter, 1));
    save_and_load();
    crowd_meet();
    for (unsigned round = 0; round < ROUNDS; round++) {
        mirror_in_buffer(shared.mirror, 3, 16 * (1 + (number + round) % 8), shared.stream);
        DONE(gantry_launch(shared.count, &on_shared, &counter, 1));
        DONE(gantry_stream_after(shared.device, own, shared.stream));
        DONE(gantry_launch(shared.count, &on_own, &counter, 1));
        DONE(gantry_sequence_set(shared.sequence, number, 0, &counter));
        DONE(gantry_sequence_run(shared.sequence, own, 0, 0));
        DONE(gantry_launch(say, &on_own, &counter, 1));
        read_bias();
        DONE(round % 2 ? gantry_device_wait(shared.device, 0) : gantry_stream_wait(shared.stream, 30));
    }
    gantry_stream_free(own);
    gantry_kernel_free(say);
}

static void shared_handles(void)
{
    uint32_t total = 0;
    crowd_prepare();
    DONE(gantry_device_open(&shared.device, NULL, NULL));
    DONE(gantry_device_set_printer(shared.device, count_printed, &shared.printed));
    shared.mirror = load(shared.device, mirror_ptx, scale_ptx(3).text);
    shared.others = load(shared.device, others_ptx, NULL);
    shared.count = kernel_of(shared.others, "count");
    DONE(gantry_stream_new(&shared.stream, shared.device));
    DONE(gantry_buffer_new(&shared.counter, shared.device, GANTRY_U32, 1));
    DONE(gantry_sequence_new(&shared.sequence, shared.device));
    crowd_run(with_shared_handles);
    DONE(gantry_buffer_read(&total, shared.counter, 0, sizeof total, NULL));
    IS(total, CROWD * ROUNDS * (2 + CROWD) * BLOCKS);
    IS(shared.printed, strlen("hello\n") * CROWD * ROUNDS * BLOCKS);
}

static void instantiate(unsigned number)
{
    gantry_kernel *kernel = kernel_of(shared.others, number % 2 ? "put<1>" : "put<0>");
    int out = -1;
    DONE(gantry_launch(kernel, NULL, ARG(gantry_arg_host(&out, GANTRY_I32, 1, GANTRY_OUT)), 1));
    IS(out, 10 + number % 2);
    gantry_kernel_free(kernel);
}

static void templates_of_one_source(void)
{
    crowd_prepare();
    shared.others = load(NULL, "template <int N> __global__ void put(int *out) { *out = 10 + N; }", NULL);
    crowd_run(instantiate);
    gantry_program_free(shared.others);
}

static void wait_or_cancel(unsigned number)
{
    gantry_launch_options options = shape(1, NULL);
    DONE(gantry_launch(shared.count, &options, ARG(gantry_arg_buffer(shared.counter)), 1));
    crowd_meet();
    if (number % 2)
        gantry_device_cancel(shared.device);
    IS(code_of(gantry_device_wait(shared.device, 0), GANTRY_ERROR_CANCELLED), GANTRY_ERROR_CANCELLED);
    crowd_meet();
    for (unsigned round = 0; round < ROUNDS; round++) {
        if (number)
            gantry_device_cancel(shared.device);
        else
            DONE(gantry_device_reset(shared.device));
    }
}

static void cancel_and_reset(void)
{
    crowd_prepare();
    DONE(gantry_device_open(&shared.device, "cpu", NULL));
    shared.others = load(shared.device, others_ptx, NULL);
    shared.count = kernel_of(shared.others, "spin");
    DONE(gantry_buffer_new(&shared.counter, shared.device, GANTRY_U32, 1));
    crowd_run(wait_or_cancel);
    DONE(gantry_device_reset(shared.device));
    shared.mirror = load(shared.device, whole_ptx(3).text, NULL);
    mirror_in_array(kernel_of(shared.mirror, NULL), 3);
}

const struct situation situations[] = {
    SITUATION(separate_programs, .start = UNINITIALISED), SITUATION(checked_and_seeded_devices, .start = UNINITIALISED),
    SITUATION(shared_handles, .start = UNINITIALISED),    SITUATION(templates_of_one_source, .start = UNINITIALISED),
    SITUATION(cancel_and_reset, .start = UNINITIALISED),
};
const size_t situation_count = ARRAY_LEN(situations);
