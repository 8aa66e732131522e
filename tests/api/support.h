/* For tests of the C API. A helper that fails fails the running test. */
#pragma once

#include "gantry.h"
#include "support/inputs.h"

#include <string.h>

#define OK(call) expect_no_error(call)
#define REFUSED(call, words) expect_error(call, GANTRY_ERROR_ARGUMENT, words)
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define BUFFER(buffer) gantry_arg_buffer(buffer)
/* An argument by address. */
#define PLACE(arg) ((const gantry_arg[]){arg})
#define INTS(...) (const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int)
#define COVER(count, ...) \
    (&(gantry_launch_options){.version = 2, .grid = {1, 1, 1}, .block = {1, 1, 1}, .elements = count, __VA_ARGS__})
#define OPTIONS(...) (&(gantry_program_options){.version = 1, __VA_ARGS__})
#define SHAPE(blocks, threads, ...) \
    (&(gantry_launch_options){.version = 2, .grid = {blocks, 1, 1}, .block = {threads, 1, 1}, __VA_ARGS__})
/* An array of arguments and its length. */
#define ARGS(...) (const gantry_arg[]){__VA_ARGS__}, sizeof((gantry_arg[]){__VA_ARGS__}) / sizeof(gantry_arg)
#define STRUCT(...) gantry_arg_struct(ARGS(__VA_ARGS__))
#define HOST(array, dtype) gantry_arg_host(array, dtype, ARRAY_LEN(array), GANTRY_AUTO)
#define INT(value) gantry_arg_int(value)
#define REAL(value) gantry_arg_float(value)
/* A kernel that runs for so many nanoseconds. */
#define SPIN_SOURCE                                                                  \
    "__global__ void spin(unsigned long long ns) { unsigned long long start, now;\n" \
    "  asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(start));\n"              \
    "  do asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(now)); while (now - start < ns); }"

/* The default device, held from the set-up of a group to its tear-down. */
extern gantry_device *device;
int device_setup(void **state);
int device_teardown(void **state);
bool testing_on_gpu(void);

gantry_input text_of(const char *name, const char *text);
gantry_program *load_text(const char *text, const gantry_program_options *options);
/* The program lives as long as the kernel. */
gantry_kernel *kernel_of(gantry_program *program, const char *name);
gantry_kernel *only_kernel(const char *text);
const gantry_contents *inspect_text(const char *text, const gantry_program_options *options);

gantry_buffer *int_buffer(gantry_device *where, const int *values, size_t count);
/* Reads on the default stream. */
void expect_ints(gantry_buffer *buffer, const int *values, size_t count);
/* A printer that appends to the struct text at `user`. */
void collect_text(void *user, const char *text, size_t length);
/* With a kernel for each of these:
 *   add(int *x, int n)             x[i] += n, a thread for each element
 *   fold(int *x, int n)            x[i] = 10 * x[i] + n, whose result tells the order of launches
 *   slow_fold(int *x, int n)       the same, 20 ms later
 *   sum(const int *a, const int *b, int *out)
 *   gather(Job job)                struct Job { int bias; const int *from; int *to; }: to[i] = from[i] + bias */
gantry_program *load_steps(gantry_device *where);

/* Writes a file in the workspace, with the folders that lead to it, and gives its path. */
const char *put_file(struct workspace *workspace, const char *name, const char *text);
/* The path of something under build/tests/data/api. It lasts until the next call. */
const char *built_path(const char *name);

/* For a test that needs a process of its own: runs it again in one, with these NAME=VALUE added to the environment,
 * and gives false. In that process it gives true. main() must call filter_tests() first. */
bool in_own_process(const char *test, const char *const *environment);
/* The same, where libcuda.so.1 is the mock in that folder of built_path(). `setting` may be NULL. A GPU skips it. */
bool with_mock_driver(const char *test, const char *folder, const char *setting);
void filter_tests(void);
