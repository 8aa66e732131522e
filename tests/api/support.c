#include "api/support.h"

#include "base/file.h"
#include "base/spawn.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHILD_VARIABLE "GANTRY_TEST_ONLY"

gantry_device *device;

int device_setup(void **state)
{
    (void)state;
    gantry_error *error = gantry_device_open(&device, NULL, NULL);
    if (error)
        print_error("%s\n", gantry_error_text(error));
    gantry_error_free(error);
    return device ? 0 : -1;
}

int device_teardown(void **state)
{
    (void)state;
    gantry_device_free(device);
    device = NULL;
    return 0;
}

bool testing_on_gpu(void)
{
    const char *name = getenv("GANTRY_DEVICE");
    return name && strncmp(name, "gpu", 3) == 0;
}

gantry_input text_of(const char *name, const char *text)
{
    return (gantry_input){name, text, strlen(text)};
}

gantry_program *load_text(const char *text, const gantry_program_options *options)
{
    gantry_program *program = NULL;
    gantry_input input = text_of("test.cu", text);
    OK(gantry_program_load(&program, device, &input, 1, options));
    return program;
}

gantry_kernel *kernel_of(gantry_program *program, const char *name)
{
    gantry_kernel *kernel = NULL;
    OK(gantry_program_kernel(&kernel, program, name));
    return kernel;
}

gantry_kernel *only_kernel(const char *text)
{
    gantry_program *program = load_text(text, NULL);
    gantry_kernel *kernel = kernel_of(program, NULL);
    gantry_program_free(program);
    return kernel;
}

const gantry_contents *inspect_text(const char *text, const gantry_program_options *options)
{
    const gantry_contents *contents = NULL;
    gantry_input input = text_of("test.cu", text);
    OK(gantry_inspect(&contents, &input, 1, options));
    return contents;
}

gantry_buffer *int_buffer(gantry_device *where, const int *values, size_t count)
{
    gantry_buffer *buffer = NULL;
    OK(gantry_buffer_new(&buffer, where, GANTRY_I32, count));
    OK(gantry_buffer_write(buffer, 0, values, count * sizeof *values, NULL));
    return buffer;
}

void expect_ints(gantry_buffer *buffer, const int *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int got = 0;
        OK(gantry_buffer_read(&got, buffer, i * sizeof got, sizeof got, NULL));
        assert_int_equal(got, values[i]);
    }
}

void collect_text(void *user, const char *text, size_t length)
{
    text_append(user, text, length);
}

gantry_program *load_steps(gantry_device *where)
{
    static const char steps[] = "#define I threadIdx.x\n"
                                "__global__ void add(int *x, int n) { x[I] += n; }\n"
                                "__global__ void fold(int *x, int n) { x[I] = 10 * x[I] + n; }\n"
                                "__global__ void slow_fold(int *x, int n) { unsigned long long start, now;\n"
                                "  asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(start));\n"
                                "  do asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(now) :: \"memory\"); while "
                                "(now - start < 20000000);\n"
                                "  x[I] = 10 * x[I] + n; }\n"
                                "__global__ void sum(const int *a, const int *b, int *out) { out[I] = a[I] + b[I]; }\n"
                                "struct Job { int bias; const int *from; int *to; };\n"
                                "__global__ void gather(Job job) { job.to[I] = job.from[I] + job.bias; }\n";
    gantry_program *program = NULL;
    gantry_input input = text_of("steps.cu", steps);
    OK(gantry_program_load(&program, where, &input, 1, NULL));
    return program;
}

const char *put_file(struct workspace *workspace, const char *name, const char *text)
{
    char *path = arena_printf(&workspace->arena, "%s/%s", workspace->folder, name);
    for (char *slash = path + strlen(workspace->folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    OK(file_write(path, text, strlen(text)));
    return path;
}

const char *built_path(const char *name)
{
    static char path[2 * PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", path));
    snprintf(strrchr(path, '/'), PATH_MAX, "/../data/api/%s", name);
    return path;
}

void filter_tests(void)
{
    if (getenv(CHILD_VARIABLE))
        cmocka_set_test_filter(getenv(CHILD_VARIABLE));
}

static const char **child_environment(struct arena *arena, const char *test, const char *const *added)
{
    LIST(const char *) list = {0};
    LIST_PUSH(arena, list, arena_printf(arena, CHILD_VARIABLE "=%s", test));
    for (const char *const *entry = added; entry && *entry; entry++)
        LIST_PUSH(arena, list, *entry);
    uint32_t ours = list.count;
    for (char **entry = environ; *entry; entry++) {
        bool replaced = strncmp(*entry, "CMOCKA_", strlen("CMOCKA_")) == 0;
        for (uint32_t i = 0; i < ours; i++)
            replaced |= strncmp(*entry, list.items[i], strcspn(list.items[i], "=") + 1) == 0;
        if (!replaced)
            LIST_PUSH(arena, list, *entry);
    }
    LIST_PUSH(arena, list, NULL);
    return list.items;
}

bool in_own_process(const char *test, const char *const *environment)
{
    if (getenv(CHILD_VARIABLE))
        return true;
    char self[PATH_MAX], output[8192] = {0};
    struct arena arena = {0};
    int log = memfd_create("log", MFD_CLOEXEC), status = -1;
    pid_t child;
    assert_non_null(realpath("/proc/self/exe", self));
    const struct spawn spawn = {.argv = NAMES(self),
                                .environment = child_environment(&arena, test, environment),
                                .descriptors = (int[]){-1, log, log},
                                .count = 3};
    if (!spawn_start(&child, &spawn))
        status = spawn_wait(child);
    arena_release(&arena);
    ssize_t length = pread(log, output, sizeof output - 1, 0);
    close(log);
    if (status != 0 || length <= 0 || !strstr(output, "[  PASSED  ] 1 test"))
        fail_msg("in its own process, with status 0x%x:\n%s", status, output);
    return false;
}

bool with_mock_driver(const char *test, const char *folder, const char *setting)
{
    static char variable[3 * PATH_MAX];
    if (testing_on_gpu())
        skip();
    snprintf(variable, sizeof variable, "LD_LIBRARY_PATH=%s", built_path(folder));
    return in_own_process(test, NAMES(variable, "GANTRY_DEVICE=auto", setting));
}
