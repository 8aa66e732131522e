/* Recording, running and changing sequences. */
#include "api/support.h"

#include <pthread.h>

#define RUN() gantry_sequence_run(sequence, NULL, 0, 0)
#define SET(step, index, arg) gantry_sequence_set(sequence, step, index, PLACE(arg))

static gantry_program *program;
static gantry_sequence *sequence;
static gantry_buffer *x, *y;

static int setup(void **state)
{
    (void)state;
    program = load_steps(device);
    OK(gantry_sequence_new(&sequence, device));
    x = int_buffer(device, INTS(0, 1));
    y = int_buffer(device, INTS(5, 6));
    return 0;
}

static int teardown(void **state)
{
    (void)state;
    gantry_program_free(program);
    gantry_buffer_free(x);
    gantry_buffer_free(y);
    gantry_sequence_free(sequence);
    return 0;
}

/* With a thread for each element of `x`. */
static gantry_error *add(const char *name, const gantry_arg *args, size_t count)
{
    gantry_kernel *kernel = kernel_of(program, name);
    gantry_error *error = gantry_sequence_add_launch(sequence, kernel, SHAPE(1, 2), args, count);
    gantry_kernel_free(kernel);
    return error;
}

static void test_steps_run_in_order_each_time(void **state)
{
    (void)state;
    OK(RUN());
    OK(add("slow_fold", ARGS(BUFFER(x), INT(2))));
    OK(gantry_sequence_add_copy(sequence, PLACE(BUFFER(y)), PLACE(BUFFER(x)), 0));
    OK(add("fold", ARGS(BUFFER(x), INT(3))));
    expect_ints(x, INTS(0, 1));
    OK(RUN());
    OK(RUN());
    expect_ints(x, INTS(2323, 12323));
    OK(gantry_sequence_add_copy(sequence, PLACE(BUFFER(y)), PLACE(BUFFER(x)), 8));
    OK(gantry_sequence_add_clear(sequence, PLACE(gantry_arg_buffer_at(x, 4)), 4));
    assert_int_equal(gantry_sequence_length(sequence), 5);
    gantry_stream *stream = NULL;
    OK(gantry_stream_new(&stream, device));
    OK(gantry_sequence_run(sequence, stream, GANTRY_WAIT, 30));
    gantry_stream_free(stream);
    expect_ints(x, INTS(232323, 0));
    expect_ints(y, INTS(232323, 1232323));
}

static void test_changes_reach_only_later_runs(void **state)
{
    (void)state;
    OK(add("slow_fold", ARGS(BUFFER(x), INT(1))));
    OK(add("fold", ARGS(BUFFER(x), INT(2))));
    OK(RUN());
    OK(SET(1, 1, INT(7)));
    OK(RUN());
    OK(SET(1, 0, BUFFER(y)));
    OK(RUN());
    OK(gantry_sequence_add_clear(sequence, PLACE(BUFFER(y)), 4));
    OK(RUN());
    expect_ints(x, INTS(121711, 1121711));
    expect_ints(y, INTS(0, 677));
}

static void test_a_buffer_is_replaced_everywhere(void **state)
{
    (void)state;
    gantry_buffer *z = int_buffer(device, INTS(30, 40)), *floats = NULL, *tiny = int_buffer(device, INTS(1));
    OK(gantry_buffer_new(&floats, device, GANTRY_F32, 2));
    OK(add("sum", ARGS(BUFFER(x), BUFFER(x), BUFFER(x))));
    OK(add("gather", ARGS(STRUCT(INT(100), BUFFER(x), BUFFER(y)))));
    OK(gantry_sequence_add_copy(sequence, PLACE(BUFFER(y)), PLACE(gantry_arg_buffer_at(x, 4)), 4));
    OK(gantry_sequence_add_clear(sequence, PLACE(BUFFER(x)), 4));
    REFUSED(gantry_sequence_replace(sequence, x, floats), "step 0|f32 cannot be passed as const int *");
    REFUSED(gantry_sequence_replace(sequence, x, tiny), "step 2|do not fit the buffer");
    REFUSED(gantry_sequence_replace(sequence, z, x), "no step");
    OK(RUN());
    expect_ints(y, INTS(2, 102));
    OK(gantry_sequence_replace(sequence, x, z));
    OK(RUN());
    expect_ints(x, INTS(0, 2));
    expect_ints(y, INTS(80, 180));
    expect_ints(z, INTS(0, 80));
    gantry_buffer_free(z);
    gantry_buffer_free(floats);
    gantry_buffer_free(tiny);
}

static void test_host_arrays_are_copied_at_each_run(void **state)
{
    (void)state;
    int in[] = {1, 2}, out[2] = {0}, other[2] = {0};
    gantry_buffer *pinned = NULL;
    OK(gantry_buffer_new_in(&pinned, device, GANTRY_I32, 2, GANTRY_MEMORY_PINNED));
    OK(gantry_sequence_add_copy(sequence, PLACE(BUFFER(x)), PLACE(HOST(in, GANTRY_I32)), 8));
    OK(add("slow_fold", ARGS(BUFFER(x), INT(3))));
    OK(gantry_sequence_add_copy(sequence, PLACE(HOST(out, GANTRY_I32)), PLACE(BUFFER(x)), 8));
    OK(RUN());
    assert_memory_equal(out, ((int[]){13, 23}), 8);
    in[0] = 4;
    OK(RUN());
    assert_memory_equal(out, ((int[]){43, 23}), 8);
    in[1] = 5;
    OK(SET(2, 0, HOST(other, GANTRY_I32)));
    OK(RUN());
    assert_memory_equal(other, ((int[]){43, 53}), 8);
    assert_int_equal(out[1], 23);
    OK(SET(0, 1, BUFFER(y)));
    OK(SET(2, 0, BUFFER(pinned)));
    OK(RUN());
    expect_ints(pinned, INTS(53, 63));
    gantry_buffer_free(pinned);
}

static void test_a_sequence_keeps_its_buffers(void **state)
{
    (void)state;
    gantry_buffer *scratch = int_buffer(device, INTS(7, 8));
    OK(add("add", ARGS(BUFFER(scratch), INT(1))));
    OK(gantry_sequence_add_copy(sequence, PLACE(BUFFER(x)), PLACE(BUFFER(scratch)), 8));
    gantry_buffer_free(scratch);
    gantry_buffer *next = int_buffer(device, INTS(0, 0));
    REFUSED(add("add", ARGS(BUFFER(scratch), INT(1))), "has been freed");
    OK(RUN());
    OK(SET(0, 1, INT(10)));
    OK(SET(1, 0, BUFFER(y)));
    OK(RUN());
    expect_ints(x, INTS(8, 9));
    expect_ints(y, INTS(18, 19));
    expect_ints(next, INTS(0, 0));
    gantry_buffer_free(next);
}

static void test_borrowed_memory_is_checked_at_each_run(void **state)
{
    (void)state;
    gantry_buffer *lent = NULL;
    OK(gantry_buffer_new(&lent, device, GANTRY_I32, 1 << 20));
    OK(add("add", ARGS(BUFFER(x), INT(1))));
    OK(add("add", ARGS(gantry_arg_device(gantry_buffer_address(lent), GANTRY_I32, 2), INT(1))));
    OK(RUN());
    expect_ints(lent, INTS(1, 1));
    gantry_buffer_free(lent);
    REFUSED(RUN(), "step 1|freed");
    OK(SET(1, 0, BUFFER(y)));
    OK(RUN());
    expect_ints(x, INTS(2, 3));
}

static void test_refusals_leave_it_as_it_was(void **state)
{
    (void)state;
    int host[2] = {0};
    gantry_kernel *kernel = kernel_of(program, "add");
    const gantry_arg args[] = {BUFFER(x), INT(1)};
    OK(add("add", args, 2));
    REFUSED(add("add", args, 1), "takes 2 arguments");
    REFUSED(add("add", ARGS(HOST(host, GANTRY_I32), INT(1))), "argument 1 (x)|host array|add copies");
    REFUSED(gantry_sequence_add_launch(sequence, kernel, SHAPE(1, 2048), args, 2), "too large");
    REFUSED(gantry_sequence_add_launch(sequence, kernel, SHAPE(1, 1, .flags = GANTRY_WAIT), args, 2), "of its own");
    REFUSED(gantry_sequence_add_launch(sequence, kernel, SHAPE(1 << 20, 1, .flags = GANTRY_COOPERATIVE), args, 2),
            "cooperative launch of add may have at most");
    REFUSED(gantry_sequence_add_copy(sequence, PLACE(BUFFER(x)), PLACE(BUFFER(y)), 12), "do not fit");
    REFUSED(SET(0, 1, REAL(1.5)), "step 0|argument 2 (n)|whole number");
    REFUSED(SET(0, 2, INT(1)), "no argument 2");
    REFUSED(SET(1, 0, INT(1)), "no step 1");
    REFUSED(gantry_sequence_run(sequence, NULL, 64, 0), "flags");
    assert_int_equal(gantry_sequence_length(sequence), 1);
    OK(RUN());
    expect_ints(x, INTS(1, 2));
    gantry_kernel_free(kernel);
}

static void test_printing_variables_and_cooperation(void **state)
{
    (void)state;
    gantry_program *talker = load_text("__device__ int arrived;\n"
                                       "__global__ void meet(int tag) { atomicAdd(&arrived, 1);\n"
                                       "  while (atomicAdd(&arrived, 0) < gridDim.x) {}\n"
                                       "  if (!blockIdx.x) printf(\"%d:%d \", tag, atomicAdd(&arrived, 0)); }",
                                       NULL);
    gantry_kernel *meet = kernel_of(talker, "meet");
    gantry_variable *arrived = NULL;
    struct text printed = {0};
    OK(gantry_program_variable(&arrived, talker, "arrived"));
    OK(gantry_sequence_add_clear(sequence, PLACE(gantry_arg_variable(arrived)), 4));
    OK(gantry_sequence_add_launch(sequence, meet, SHAPE(4, 1, .flags = GANTRY_COOPERATIVE), ARGS(INT(1))));
    REFUSED(SET(1, 0, gantry_arg_variable(arrived)), "value that a variable will have");
    gantry_variable_free(arrived);
    gantry_kernel_free(meet);
    gantry_program_free(talker);
    OK(gantry_device_set_printer(device, collect_text, &printed));
    OK(gantry_sequence_run(sequence, NULL, 0, 30));
    OK(SET(1, 0, INT(2)));
    OK(gantry_sequence_run(sequence, NULL, 0, 30));
    OK(gantry_device_set_printer(device, NULL, NULL));
    assert_string_equal(printed.data ? printed.data : "", "1:4 2:4 ");
    text_release(&printed);
}

static void *change_and_run(void *unused)
{
    gantry_error *error = unused;
    for (int i = 0; i < 25 && !error; i++)
        if (!(error = SET((size_t)i, 1, INT(1))))
            error = RUN();
    return error;
}

static void test_threads_share_a_long_sequence(void **state)
{
    (void)state;
    pthread_t threads[4];
    for (int i = 0; i < 100; i++)
        OK(add("add", ARGS(BUFFER(x), INT(1))));
    for (size_t i = 0; i < ARRAY_LEN(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, change_and_run, NULL), 0);
    for (size_t i = 0; i < ARRAY_LEN(threads); i++) {
        void *error = NULL;
        pthread_join(threads[i], &error);
        OK(error);
    }
    expect_ints(x, INTS(10000, 10001));
}

static void test_a_fault_names_the_kernel(void **state)
{
    (void)state;
    if (!in_own_process(__func__, NULL))
        return;
    OK(add("fold", ARGS(INT(0), INT(1))));
    expect_error(gantry_sequence_run(sequence, NULL, GANTRY_WAIT, 0), GANTRY_ERROR_FAULT, "fold");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_steps_run_in_order_each_time),    TEST(test_changes_reach_only_later_runs),
        TEST(test_a_buffer_is_replaced_everywhere), TEST(test_host_arrays_are_copied_at_each_run),
        TEST(test_a_sequence_keeps_its_buffers),    TEST(test_borrowed_memory_is_checked_at_each_run),
        TEST(test_refusals_leave_it_as_it_was),     TEST(test_printing_variables_and_cooperation),
        TEST(test_threads_share_a_long_sequence),   TEST(test_a_fault_names_the_kernel),
    };
    filter_tests();
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
