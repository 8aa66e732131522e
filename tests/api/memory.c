/* Each of the library's allocations in a job fails in turn, with every request to an arena counted as one. The job must
 * say so, or else give the right answer, and keep no block. tests/stress does the same for the CPU driver's own. */
#include "api/support.h"
#include "cuda/toolkit.h"
#include "support/failing.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* The library is inside this program, so it has to be told where the CPU driver is. */
bool real_library_folder(char folder[PATH_MAX], const void *address) __asm__("__real_library_folder");
bool built_library_folder(char folder[PATH_MAX], const void *address) __asm__("__wrap_library_folder");

bool built_library_folder(char folder[PATH_MAX], const void *address)
{
    char own[PATH_MAX];
    return real_library_folder(own, address) && snprintf(folder, PATH_MAX, "%s/../../lib", own) < PATH_MAX;
}

#define HEAD ".version 7.0\n.target sm_75\n.address_size 64\n"

/* out[i] = twice(in[i]) + bias */
static const char kernel_ptx[] =
    HEAD ".extern .func (.param .b32 r) twice(.param .b32 x);\n.visible .global .u32 bias;\n"
         ".visible .entry k(.param .u64 in, .param .u64 out) { .reg .b32 %r<3>; .reg .b64 %d<3>;\n"
         "  ld.param.u64 %d0, [in]; ld.param.u64 %d1, [out]; mov.u32 %r0, %tid.x; mul.wide.u32 %d2, %r0, 4;\n"
         "  add.u64 %d0, %d0, %d2; add.u64 %d1, %d1, %d2; ld.global.u32 %r1, [%d0];\n"
         "  { .param .b32 x; .param .b32 r; st.param.b32 [x], %r1; call (r), twice, (x); ld.param.b32 %r1, [r]; }\n"
         "  ld.global.u32 %r2, [bias]; add.u32 %r1, %r1, %r2; st.global.u32 [%d1], %r1; ret; }";
static const char function_ptx[] = HEAD ".visible .func (.param .b32 r) twice(.param .b32 x) { .reg .b32 %v;\n"
                                        "  ld.param.b32 %v, [x]; add.u32 %v, %v, %v; st.param.b32 [r], %v; ret; }";

/* What a job is given, and what it makes. */
struct handles {
    gantry_input inputs[2];
    const char *path;
    const gantry_contents *contents;
    gantry_device *device;
    gantry_program *program;
    gantry_kernel *kernel;
    gantry_variable *bias;
    gantry_buffer *buffer;
    gantry_stream *stream;
    gantry_event *event;
    gantry_sequence *sequence;
    void *saved;
};

typedef gantry_error *job(struct handles *h);

static const int numbers[] = {1, 2, 3}, results[] = {12, 14, 16};
#define ASKED OPTIONS(.functions = NAMES("twice"), .prototypes = NAMES("const int *in, int *out"))

static gantry_error *prepare(struct handles *h, const gantry_program_options *options)
{
    gantry_error *err;
    if ((err = gantry_device_open(&h->device, "cpu", NULL)) ||
        (err = gantry_program_load(&h->program, h->device, h->inputs, 2, options)) ||
        (err = gantry_program_kernel(&h->kernel, h->program, "k")) ||
        (err = gantry_program_variable(&h->bias, h->program, "bias")))
        return err;
    return gantry_variable_set(h->bias, PLACE(INT(10)));
}

static gantry_error *load_and_launch(struct handles *h)
{
    int out[3] = {0};
    gantry_error *err = prepare(h, ASKED);
    if (!err && !(err = gantry_launch(h->kernel, SHAPE(1, 3),
                                      ARGS(gantry_arg_host(numbers, GANTRY_I32, 3, GANTRY_IN), HOST(out, GANTRY_I32)))))
        assert_memory_equal(out, results, sizeof out);
    return err;
}

static gantry_error *queue_a_sequence(struct handles *h)
{
    int out[3] = {0};
    gantry_error *err;
    if ((err = prepare(h, NULL)) || (err = gantry_buffer_new(&h->buffer, h->device, GANTRY_I32, 3)) ||
        (err = gantry_stream_new(&h->stream, h->device)) || (err = gantry_sequence_new(&h->sequence, h->device)))
        return err;
    const gantry_arg buffer = BUFFER(h->buffer);
    if (!(err = gantry_sequence_add_copy(h->sequence, &buffer, PLACE(HOST(numbers, GANTRY_I32)), sizeof numbers)) &&
        !(err = gantry_sequence_add_launch(h->sequence, h->kernel, SHAPE(1, 3), ARGS(buffer, buffer))) &&
        !(err = gantry_sequence_run(h->sequence, h->stream, 0, 0)) &&
        !(err = gantry_event_record(&h->event, h->device, h->stream)) && !(err = gantry_event_wait(h->event, 0)) &&
        !(err = gantry_buffer_read(out, h->buffer, 0, sizeof out, NULL)))
        assert_memory_equal(out, results, sizeof out);
    return err;
}

static gantry_error *link_to_a_file(struct handles *h)
{
    gantry_error *err = gantry_link(h->path, h->inputs, 2, NULL, NULL);
    if (!err && !(err = gantry_inspect(&h->contents, &(gantry_input){.name = h->path}, 1, NULL)))
        assert_true(h->contents->kernel_count == 1 && h->contents->need_count == 0);
    return err;
}

static gantry_error *save_and_inspect(struct handles *h)
{
    size_t size;
    gantry_error *err;
    if (!(err = prepare(h, ASKED)) && !(err = gantry_program_save(&h->saved, &size, h->program)) &&
        !(err = gantry_inspect(&h->contents, &(gantry_input){"saved", h->saved, size}, 1, NULL)))
        assert_string_equal(h->contents->kernels[0]->declaration, "k(const int *in, int *out)");
    return err;
}

static gantry_error *compile(struct handles *h, uint32_t flags)
{
    static const char text[] = "struct P { float a; }; extern \"C\" __global__ void k(P p) {}";
    gantry_error *err = gantry_inspect(&h->contents, &(gantry_input){"k.cu", text, strlen(text)}, 1,
                                       OPTIONS(.flags = flags, .prototypes = NAMES("struct P renamed")));
    if (!err) {
        assert_string_equal(h->contents->kernels[0]->declaration, "k(P renamed)");
        assert_int_equal(h->contents->kernels[0]->params[0]->type->dtype, GANTRY_F32);
    }
    return err;
}

static gantry_error *compile_once(struct handles *h)
{
    return compile(h, 0);
}

static gantry_error *compile_afresh(struct handles *h)
{
    return compile(h, GANTRY_NO_CACHE);
}

static void release(struct handles *h)
{
    gantry_contents_free(h->contents);
    gantry_saved_free(h->saved);
    gantry_sequence_free(h->sequence);
    gantry_event_free(h->event);
    gantry_stream_free(h->stream);
    gantry_buffer_free(h->buffer);
    gantry_variable_free(h->bias);
    gantry_kernel_free(h->kernel);
    gantry_program_free(h->program);
    gantry_device_free(h->device);
}

static gantry_device *cpu;

/* Freed buffers' handles are kept until there are enough of them. */
static int open_device(void **state)
{
    (void)state;
    static gantry_buffer *buffers[4100];
    OK(gantry_device_open(&cpu, "cpu", NULL));
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        OK(gantry_buffer_wrap(&buffers[i], cpu, 0, GANTRY_U8, 0));
    for (size_t i = 0; i < ARRAY_LEN(buffers); i++)
        gantry_buffer_free(buffers[i]);
    return 0;
}

/* Returns whether the job came as far as the allocation that fails. With -1, none does. */
static bool run_failing(job *run, struct handles h, long failing)
{
    failing_start(failing);
    gantry_error *err = run(&h);
    release(&h);
    bool reached = failing_reached();
    failing_start(-1);
    if (err && !(reached && err->code == GANTRY_ERROR_MEMORY))
        fail_msg("with allocation %ld failing: %s", failing, err->text);
    error_free(err);
    return reached;
}

static void fail_allocations(struct workspace *workspace, job *run, long stride)
{
    struct input member = text_input("twice.ptx", function_ptx);
    struct input archive = archive_input(&workspace->arena, "lib.a", &member, 1, false);
    const struct handles model = {
        .inputs = {{"k.ptx", kernel_ptx, strlen(kernel_ptx)}, {archive.name, archive.bytes, archive.size}},
        .path = workspace_path(workspace, "linked.fatbin")};
    setenv("GANTRY_CACHE_DIR", workspace->folder, 1);
    run_failing(run, model, -1); /* fills the cache, and makes what lasts as long as the process */
    long usual = failing_live_blocks(), failing = 0;
    for (bool reached = true; reached; failing += stride) {
        reached = run_failing(run, model, failing);
        if (failing_live_blocks() != usual)
            fail_msg("with allocation %ld failing, %ld blocks were kept", failing, failing_live_blocks() - usual);
    }
    assert_true(failing > 50);
}

static void test_load_and_launch(void **state)
{
    fail_allocations(*state, load_and_launch, 1);
}

static void test_sequence(void **state)
{
    fail_allocations(*state, queue_a_sequence, 1);
}

static void test_link(void **state)
{
    fail_allocations(*state, link_to_a_file, 1);
}

static void test_save(void **state)
{
    fail_allocations(*state, save_and_inspect, 1);
}

static void test_cached_source(void **state)
{
    fail_allocations(*state, compile_once, 1);
}

/* Each round runs the compiler, so this takes a sample. */
static void test_fresh_source(void **state)
{
    skip_without_toolkit(); /* clang is a process each time */
    fail_allocations(*state, compile_afresh, 17);
}

/* It must come before any test that loads, since a process keeps its first whole search. */
static void test_toolkit_search_is_tried_again(void **state)
{
    (void)state;
    const struct toolkit *found = NULL;
    long usual = failing_live_blocks(), failing = 0;
    for (; !found; failing++) {
        assert_int_equal(failing_live_blocks(), usual);
        failing_start(failing);
        found = toolkit_for(0, 0);
        bool reached = failing_reached();
        failing_start(-1);
        assert_true(found || reached);
    }
    assert_true(failing > 1);
    struct arena arena = {0};
    struct toolkit_list list;
    assert_true(toolkit_search(&list, &arena));
    const struct toolkit *wanted = toolkit_choose(&list, 0, 0);
    assert_true(found->version == wanted->version && !found->nvrtc == !wanted->nvrtc);
    arena_release(&arena);
}

static void test_a_leak_would_be_seen(void **state)
{
    (void)state;
    long usual = failing_live_blocks();
    gantry_sequence *sequence = NULL;
    OK(gantry_sequence_new(&sequence, cpu));
    assert_true(failing_live_blocks() > usual);
    gantry_sequence_free(sequence);
    assert_int_equal(failing_live_blocks(), usual);
}

static int close_device(void **state)
{
    (void)state;
    gantry_device_free(cpu);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_toolkit_search_is_tried_again),
        cmocka_unit_test(test_a_leak_would_be_seen),
        WORKSPACE_TEST(test_load_and_launch),
        WORKSPACE_TEST(test_sequence),
        WORKSPACE_TEST(test_link),
        WORKSPACE_TEST(test_save),
        WORKSPACE_TEST(test_cached_source),
        WORKSPACE_TEST(test_fresh_source),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
