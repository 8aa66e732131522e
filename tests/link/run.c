/* Linked programs, loaded by a driver and run. */
#include "link/linking.h"
#include "support/driver.h"

#include <string.h>

static uint32_t device_sm(void)
{
    int major = 0, minor = 0;
    CU_OK(cu.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    CU_OK(cu.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
    return (uint32_t)(10 * major + minor);
}

static struct link_options for_device(void)
{
    return (struct link_options){.sm = device_sm(), .needs_ptx = !driver_is_gpu()};
}

static uint32_t run_module(CUmodule module, const struct link *link, const char *kernel, unsigned threads)
{
    CUdeviceptr out = driver_upload(NULL, 4), table = 0, address = 0;
    if (link->function_table) {
        CU_OK(cu.cuModuleGetGlobal_v2(&table, NULL, module, link->function_table));
        driver_download(&address, table, sizeof address);
    }
    struct driver_shape shape = {.block = {threads}, .shared = 16};
    driver_launch(driver_function(module, expect_symbol(link, PTX_SYMBOL_KERNEL, kernel)->name), shape,
                  (void *[]){&out, &address});
    uint32_t answer = 0;
    driver_download(&answer, out, sizeof answer);
    CU_OK(cu.cuMemFree_v2(out));
    CU_OK(cu.cuModuleUnload(module));
    return answer;
}

static CUmodule load_as_fatbin(struct arena *arena, const struct image_code *codes, size_t count)
{
    const void *fatbin = NULL;
    size_t size = 0;
    CUmodule module = NULL;
    expect_no_error(image_write_fatbin(&fatbin, &size, arena, codes, count));
    CU_OK(cu.cuModuleLoadData(&module, fatbin));
    return module;
}

static void test_programs_give_their_answers(void **state)
{
    struct arena *arena = arena_of(state);
    for (const struct program *program = programs; program < programs + program_count; program++) {
        const struct link *link;
        expect_no_error(link_program(&link, arena, program, for_device()));
        struct image_code ptx = {link->parts[0].bytes, link->parts[0].size};
        uint32_t plain = run_module(driver_load(ptx.bytes), link, "ask", 32);
        uint32_t packed = run_module(load_as_fatbin(arena, &ptx, 1), link, "ask", 32);
        if (plain != program->answer || packed != program->answer)
            fail_msg("%s: %u as PTX and %u as a fatbin, not %u", program->why, plain, packed, program->answer);
    }
}

#if GANTRY_HAVE_NVCC
static CUmodule load_parts(const struct link *link)
{
    CUmodule module = NULL;
    if (!link->needs_linker) {
        assert_int_equal(link->part_count, 1);
        CU_OK(cu.cuModuleLoadData(&module, link->parts[0].bytes));
        return module;
    }
    CUlinkState linker = NULL;
    CU_OK(cu.cuLinkCreate_v2(0, NULL, NULL, &linker));
    for (const struct link_part *part = link->parts; part < link->parts + link->part_count; part++) {
        bool is_ptx = part->format == IMAGE_PTX;
        CU_OK(cu.cuLinkAddData_v2(linker, is_ptx ? CU_JIT_INPUT_PTX : CU_JIT_INPUT_CUBIN, (void *)part->bytes,
                                  part->size + is_ptx, part->name, 0, NULL, NULL));
    }
    void *cubin = NULL;
    size_t size = 0;
    CU_OK(cu.cuLinkComplete(linker, &cubin, &size));
    CU_OK(cu.cuModuleLoadData(&module, cubin));
    CU_OK(cu.cuLinkDestroy(linker));
    return module;
}

static uint32_t run_built(struct arena *arena, const char *const files[2], const char *kernel)
{
    struct input inputs[2];
    size_t count = 0;
    for (; count < 2 && files[count]; count++)
        inputs[count] = built_input(arena, files[count]);
    const struct link *link;
    expect_no_error(link_inputs(&link, arena, inputs, count, for_device()));
    return run_module(load_parts(link), link, kernel, 1);
}

enum { ASKED = 43, FILLED = 12 }; /* worked out in data/ */

static void test_built_inputs_give_their_answers(void **state)
{
    struct arena *arena = arena_of(state);
    assert_int_equal(run_built(arena, (const char *[]){"link/caller_debug.ptx", "link/callee_debug.ptx"}, "ask"),
                     ASKED);
    if (device_sm() < 90) /* the rest is built for sm_90 */
        return;
    assert_int_equal(run_built(arena, (const char *[]){"link/libcallee.a", "link/caller.o"}, "ask"), ASKED);
    assert_int_equal(run_built(arena, (const char *[]){"link/program", NULL}, "ask"), ASKED);
    assert_int_equal(run_built(arena, (const char *[]){"link/linked.cubin", NULL}, "ask"), ASKED);
    assert_int_equal(run_built(arena, (const char *[]){"link/libwhole.so", NULL}, "fill<int>"), FILLED);
}

static void test_gpu_links_machine_code(void **state)
{
    struct arena *arena = arena_of(state);
    if (!driver_is_gpu() || device_sm() != 90)
        skip();
    assert_int_equal(run_built(arena, (const char *[]){"link/caller.o", "link/callee.cubin"}, "ask"), ASKED);

    /* A fatbin of ours with a cubin and no PTX to fall back on. */
    const struct link *link;
    struct input cubin = built_input(arena, "link/linked.cubin");
    expect_no_error(link_inputs(&link, arena, &cubin, 1, for_device()));
    CUmodule module = load_as_fatbin(arena, &(struct image_code){cubin.bytes, cubin.size}, 1);
    assert_int_equal(run_module(module, link, "ask", 1), ASKED);

    /* The address of a function that only a cubin declares. */
    struct input inputs[] = {
        built_input(arena, "link/callee.cubin"),
        text_input("a.ptx",
                   HEAD ".visible .entry ask(.param .u64 out, .param .u64 task) { .reg .b32 %r; .reg .b64 %a;\n"
                        "ld.param.u64 %a, [task]; { .param .b32 got, x; st.param.b32 [x], 2;\n"
                        "shape: .callprototype (.param .b32 _) _ (.param .b32 _); call (got), %a, (x), shape;\n"
                        "ld.param.b32 %r, [got]; } ld.param.u64 %a, [out]; st.u32 [%a], %r; ret; }\n")};
    struct link_options options = for_device();
    options.functions = (const char *[]){"scale"};
    options.function_count = 1;
    expect_no_error(link_inputs(&link, arena, inputs, ARRAY_LEN(inputs), options));
    assert_int_equal(run_module(load_parts(link), link, "ask", 1), FILLED);
}
#endif

static int setup(void **state)
{
    void *unused = NULL;
    return driver_setup(&unused) || workspace_setup(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_programs_give_their_answers, setup, workspace_teardown),
#if GANTRY_HAVE_NVCC
        cmocka_unit_test_setup_teardown(test_built_inputs_give_their_answers, setup, workspace_teardown),
        cmocka_unit_test_setup_teardown(test_gpu_links_machine_code, setup, workspace_teardown),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
