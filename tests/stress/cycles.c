/* Loading and unloading again and again leaves the process no larger. GANTRY_TEST_CYCLES sets the count for every test,
 * and an argument is a pattern for the tests to run. */
#include "stress/footprint.h"
#include "stress/kernels.h"
#include "support/driver.h"
#include "support/inputs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 32, GPU_CYCLES = 50, WARM_UP = 20 };

/* The growth that is allowed, for a thread that the driver starts late. The heap's is less than 400 of the smallest
 * blocks, so one left behind in each cycle shows. */
enum { HEAP_SLACK = 12 << 10, RESIDENT_SLACK = 2 << 20, MAPPING_SLACK = 8 };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SANITISED = true }; /* slower, and freed memory stays resident */
#else
enum { SANITISED = false };
#endif

struct cycles {
    void (*cycle)(uint32_t factor, bool launches);
    long count;
    bool launches;
    bool distinct; /* each cycle has code that was never seen before, and compiles it */
};

static CUdeviceptr memory;
static gantry_device *device;

static void expect_mirrored(CUfunction kernel, uint32_t factor)
{
    uint32_t out[THREADS];
    driver_launch(kernel, SHAPE_1D(1, THREADS), (void *[]){&memory});
    driver_download(out, memory, sizeof out);
    assert_true(is_mirrored(out, factor, 1, THREADS));
}

static void cycle_module(uint32_t factor, bool launches)
{
    CUmodule module = driver_load(whole_ptx(factor).text);
    CUfunction kernel = driver_function(module, "mirror");
    if (launches)
        expect_mirrored(kernel, factor);
    CU_OK(cu.cuModuleUnload(module));
}

static void cycle_linked_library(uint32_t factor, bool launches)
{
    struct ptx_text scale = scale_ptx(factor);
    CUlinkState link = NULL;
    CUlibrary library = NULL;
    CUkernel kernel = NULL;
    void *image = NULL;
    CU_OK(cu.cuLinkCreate_v2(0, NULL, NULL, &link));
    CU_OK(cu.cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, (void *)mirror_ptx, strlen(mirror_ptx) + 1, "a", 0, NULL, NULL));
    CU_OK(cu.cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, scale.text, strlen(scale.text) + 1, "b", 0, NULL, NULL));
    CU_OK(cu.cuLinkComplete(link, &image, &(size_t){0}));
    CU_OK(cu.cuLibraryLoadData(&library, image, NULL, NULL, 0, NULL, NULL, 0));
    CU_OK(cu.cuLibraryGetKernel(&kernel, library, "mirror"));
    if (launches)
        expect_mirrored((CUfunction)kernel, factor);
    CU_OK(cu.cuLibraryUnload(library));
    CU_OK(cu.cuLinkDestroy(link));
}

static void cycle_program(uint32_t factor, bool launches)
{
    struct ptx_text scale = scale_ptx(factor);
    const gantry_input inputs[] = {{"a", mirror_ptx, strlen(mirror_ptx)}, {"b", scale.text, strlen(scale.text)}};
    gantry_program *program = NULL;
    gantry_kernel *kernel = NULL;
    expect_no_error(gantry_program_load(&program, device, inputs, ARRAY_LEN(inputs), NULL));
    expect_no_error(gantry_program_kernel(&kernel, program, "mirror"));
    if (launches) {
        uint32_t out[THREADS];
        const gantry_arg array = gantry_arg_host(out, GANTRY_U32, THREADS, GANTRY_OUT);
        const gantry_launch_options shape = {.version = 2, .grid = {1, 1, 1}, .block = {THREADS, 1, 1}};
        expect_no_error(gantry_launch(kernel, &shape, &array, 1));
        assert_true(is_mirrored(out, factor, 1, THREADS));
    }
    gantry_kernel_free(kernel);
    gantry_program_free(program);
}

static void repeat(const struct cycles *cycles, long count)
{
    static uint32_t last_factor = 1000;
    for (long i = 0; i < count; i++)
        cycles->cycle(cycles->distinct ? ++last_factor : 3, cycles->launches);
}

static long count_for(const struct cycles *cycles)
{
    const char *asked = getenv("GANTRY_TEST_CYCLES");
    if (asked)
        return strtol(asked, NULL, 10);
    return driver_is_gpu() ? GPU_CYCLES : SANITISED ? cycles->count / 20 : cycles->count;
}

static void test_cycles(void **state)
{
    const struct cycles *cycles = *state;
    long count = count_for(cycles);
    repeat(cycles, WARM_UP);
    struct footprint before = footprint_now();
    repeat(cycles, count);
    struct footprint after = footprint_now();
    print_message(
        "%ld cycles: heap %ld -> %ld bytes, resident %ld -> %ld KiB, mappings %ld -> %ld, descriptors %ld -> %ld\n",
        count, before.heap, after.heap, before.resident >> 10, after.resident >> 10, before.mappings, after.mappings,
        before.descriptors, after.descriptors);
    assert_true(after.descriptors <= before.descriptors);
    if (driver_is_gpu())
        return; /* the rest is mostly NVIDIA's driver's */
    assert_true(after.heap <= before.heap + HEAP_SLACK);
    assert_true(SANITISED || after.resident <= before.resident + RESIDENT_SLACK);
    assert_true(SANITISED || after.mappings <= before.mappings + MAPPING_SLACK);
}

static void *workspace;

/* Distinct code would crowd everything else out of a cache that lasts. */
static int open_devices(void **state)
{
    assert_int_equal(workspace_setup(&workspace), 0);
    setenv("GANTRY_CACHE_DIR", workspace_path(workspace, "cache"), 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    driver_setup(state);
    memory = driver_upload(NULL, THREADS * sizeof(uint32_t));
    expect_no_error(gantry_device_open(&device, driver_is_gpu() ? "gpu" : "cpu", NULL));
    return 0;
}

static int close_devices(void **state)
{
    (void)state;
    gantry_device_free(device);
    return workspace_teardown(&workspace);
}

#define CYCLES(title, ...)                                    \
    {                                                         \
        title, test_cycles, .initial_state = &(struct cycles) \
        {                                                     \
            __VA_ARGS__                                       \
        }                                                     \
    }

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        CYCLES("module", cycle_module, .count = 100000),
        CYCLES("program", cycle_program, .count = 20000),
        CYCLES("linked library, launched", cycle_linked_library, 1000, .launches = true),
        CYCLES("program, launched", cycle_program, 1000, .launches = true),
        CYCLES("distinct modules, launched", cycle_module, 100, .launches = true, .distinct = true),
        CYCLES("distinct programs, launched", cycle_program, 100, .launches = true, .distinct = true),
    };
    /* glibc counts the blocks in each thread's cache as in use, and reads this setting only at the start. */
    if (!getenv("GLIBC_TUNABLES") && !setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 1))
        execv("/proc/self/exe", argv);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, open_devices, close_devices);
}
