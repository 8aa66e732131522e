/* The two runtimes as the loader sees them: their version nodes, and where their interfaces differ. The offsets are
 * those of cudaDeviceProp in the headers of CUDA 12.9 and 13.0, and the statuses those of NVIDIA's runtimes. */
#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_PTX = 218, NOT_SUPPORTED = 801 };

static const struct runtime {
    const char *name;
    int major;
    size_t properties_size, major_offset, cluster_launch_offset;
    int empty_grid;
    const char *only_here;
} runtimes[] = {
    {"libcudart.so.12", 12, 1032, 360, 772, 9, "cudaThreadSynchronize"},
    {"libcudart.so.13", 13, 1008, 360, 748, 1, "cudaMemGetMemPool"},
};

static void *find(const struct runtime *runtime, const char *symbol)
{
    char folder[PATH_MAX] = "", path[2 * PATH_MAX];
    assert_true(readlink("/proc/self/exe", folder, sizeof folder - 1) > 0);
    *strrchr(folder, '/') = '\0';
    snprintf(path, sizeof path, "%s/../../lib/gantry/cpu/%s", folder, runtime->name);
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    return dlvsym(library, symbol, runtime->name);
}

#define CALL(runtime, symbol, ...) ((int (*)(__VA_ARGS__))find(runtime, #symbol))

static void test_versions_and_properties(void **state)
{
    (void)state;
    for (const struct runtime *runtime = runtimes; runtime < runtimes + 2; runtime++) {
        int version = 0, major = 0, clusters = 0;
        _Alignas(size_t) int properties[300];
        memset(properties, 0xff, sizeof properties);
        assert_int_equal(CALL(runtime, cudaRuntimeGetVersion, int *)(&version), 0);
        assert_int_equal(version / 1000, runtime->major);
        assert_int_equal(CALL(runtime, cudaGetDeviceProperties, void *, int)(properties, 0), 0);
        assert_int_equal(CALL(runtime, cudaDeviceGetAttribute, int *, int, int)(&major, 75, 0), 0);
        assert_int_equal(CALL(runtime, cudaDeviceGetAttribute, int *, int, int)(&clusters, 120, 0), 0);
        assert_int_equal(properties[runtime->major_offset / sizeof(int)], major);
        assert_int_equal(properties[runtime->cluster_launch_offset / sizeof(int)], clusters);
        assert_int_equal(properties[runtime->properties_size / sizeof(int) - 1], 0);
        assert_int_equal(properties[runtime->properties_size / sizeof(int)], -1);
        assert_non_null(find(runtime, runtime->only_here));
        assert_null(find(&runtimes[runtime == runtimes], runtime->only_here));
    }
}

static void test_an_empty_grid(void **state)
{
    (void)state;
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry idle() { ret; }\n";
    struct shape {
        unsigned x, y, z;
    } none = {0, 1, 1}, one = {1, 1, 1};
    for (const struct runtime *runtime = runtimes; runtime < runtimes + 2; runtime++) {
        void *library = NULL, *kernel = NULL;
        int (*load)(void **, const char *, void *, void *, unsigned, void *, void *, unsigned) =
            find(runtime, "cudaLibraryLoadData");
        int (*launch)(void *, struct shape, struct shape, void *, size_t, void *) = find(runtime, "cudaLaunchKernel");
        assert_int_equal(load(&library, ptx, NULL, NULL, 0, NULL, NULL, 0), 0);
        assert_int_equal(CALL(runtime, cudaLibraryGetKernel, void **, void *, const char *)(&kernel, library, "idle"),
                         0);
        assert_int_equal(launch(kernel, one, one, NULL, 0, NULL), 0);
        assert_int_equal(launch(kernel, none, one, NULL, 0, NULL), runtime->empty_grid);
        assert_int_equal(CALL(runtime, cudaLibraryUnload, void *)(library), 0);
    }
}

static void test_the_rest_is_not_supported(void **state)
{
    (void)state;
    for (const struct runtime *runtime = runtimes; runtime < runtimes + 2; runtime++) {
        assert_int_equal(CALL(runtime, cudaGLSetGLDevice, int)(0), NOT_SUPPORTED);
        assert_int_equal(CALL(runtime, cudaGetLastError, void)(), NOT_SUPPORTED);
    }
}

/* Plain PTX stands in for a fatbin. Only the CPU driver gives its reason when a library is loaded. */
static void test_refused_device_code_is_explained_once(void **state)
{
    (void)state;
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\nnonsense;\n";
    static int variable;
    const struct runtime *runtime = &runtimes[1];
    _Alignas(size_t) char properties[2048];
    assert_int_equal(CALL(runtime, cudaGetDeviceProperties, void *, int)(properties, 0), 0);
    if (strcmp(properties, "gantry CPU") != 0)
        skip();
    void *(*register_code)(const void *) = find(runtime, "__cudaRegisterFatBinary");
    void (*register_variable)(void *, const void *, const char *, const char *) = find(runtime, "__cudaRegisterVar");
    int (*size_of)(size_t *, const void *) = find(runtime, "cudaGetSymbolSize");
    register_variable(register_code(ptx), &variable, "variable", "variable");

    char said[2048] = "";
    size_t size = 0;
    int ends[2], usual = dup(STDERR_FILENO);
    assert(usual >= 0);
    assert_int_equal(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    int first = size_of(&size, &variable), second = size_of(&size, &variable);
    dup2(usual, STDERR_FILENO);
    close(usual);
    close(ends[1]);
    assert_true(read(ends[0], said, sizeof said - 1) > 0);
    close(ends[0]);
    assert_int_equal(first, INVALID_PTX);
    assert_int_equal(second, INVALID_PTX);
    const char *report = strstr(said, "does not load");
    assert_non_null(report);
    assert_non_null(strstr(report, "nonsense"));
    assert_null(strstr(report + 1, "does not load"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_versions_and_properties),
        cmocka_unit_test(test_an_empty_grid),
        cmocka_unit_test(test_the_rest_is_not_supported),
        cmocka_unit_test(test_refused_device_code_is_explained_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
