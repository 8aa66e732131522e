/* Child launches: their order, their depth, and what becomes of a failure. */
#include "services/runtime.h"

#include <string.h>

#define CREATE(what, flags, handle) "call (status), $" what "CreateWithFlags, (y, " flags "); ld.u64 " handle ", [y];\n"
#define SCRATCH ".local .align 8 .b8 scratch[8]; cvta.local.u64 y, scratch;\n"

// clang-format off
static const char kernels[] =
    KERNEL("say", "", NOTE("x"))
    KERNEL("family", "",
        NOTE("x")
        "add.u64 y, x, 2;" LAUNCH("say", TAIL, "y")
        "add.u64 y, x, 1;" LAUNCH("say", "0", "y"))
    KERNEL("tails", "",
        LAUNCH("family", TAIL, "30") LAUNCH("family", TAIL, "40")
        LAUNCH("family", "0", "10") LAUNCH("family", "0", "20"))
    KERNEL("forget", "", LAUNCH("say", TAIL, "9") LAUNCH("family", FIRE_AND_FORGET, "1"))
    KERNEL("events", "",
        SCRATCH CREATE("Stream", "1", "stream") CREATE("Stream", "1", "other") CREATE("Event", "2", "event")
        LAUNCH("family", "stream", "1")
        "call (status), $EventRecord#, (event, stream); call (status), $StreamWaitEvent#, (other, event, 0);"
        LAUNCH("say", "other", "4")
        "call (status), $EventDestroy, (event);"
        "call (status), $StreamDestroy, (stream); call (status), $StreamDestroy, (other);")
    KERNEL("first_interface", "",
        "call (y), $GetParameterBuffer, (8, 16); st.u64 [y], log; st.u64 [y+8], 5; mov.u64 k, say;"
        ".param .align 4 .b8 g[12]; .param .align 4 .b8 t[12];"
        "st.param.b32 [g], 1; st.param.b32 [g+4], 1; st.param.b32 [g+8], 2;"
        "st.param.b32 [t], 1; st.param.b32 [t+4], 2; st.param.b32 [t+8], 1;"
        "call (status), $LaunchDevice#, (k, y, g, t, 0, 0);")
    KERNEL("unused_buffer", "", "call (y), $GetParameterBuffer, (8, 16);" LAUNCH("say", "0", "1"))
    KERNEL("clustered", ".reqnctapercluster 2, 1, 1", "mov.u32 i, %cluster_nctarank; cvt.u64.u32 x, i;" NOTE("x"))
    KERNEL("clusters", "", LAUNCH_SHAPED("clustered", "2", "1", "0", "0", "0"))

    KERNEL("count", "", "red.add.u32 [log+4], 1;")
    KERNEL("fan", "", LAUNCH_SHAPED("count", "3", "40", "0", "0", "0"))
    KERNEL("tail_chain", "",
        "red.add.u32 [log+4], 1; sub.u64 x, x, 1; setp.eq.u64 p, x, 0; @p ret;" LAUNCH("tail_chain", TAIL, "x"))
    KERNEL("nest", "",
        "red.add.u32 [log+4], 1; sub.u64 x, x, 1; setp.eq.u64 p, x, 0; @p ret;" LAUNCH("nest", "0", "x"))
    KERNEL("tree", "",
        "red.add.u32 [log+4], 1; sub.u64 x, x, 1; setp.eq.u64 p, x, 0; @p ret;"
        LAUNCH_SHAPED("tree", "1", "2", "0", FIRE_AND_FORGET, "x"))

    KERNEL("many_tails", "", "NEXT:" LAUNCH("count", TAIL, "0") "sub.u64 x, x, 1; setp.ne.u64 p, x, 0; @p bra NEXT;")

    KERNEL("wild", "", "st.global.u32 [x], 1;")
    KERNEL("doomed", "", LAUNCH("wild", "0", "8") LAUNCH("say", TAIL, "1"))
    KERNEL("endless", "", "st.volatile.u32 [log], 1;" LAUNCH("endless", TAIL, "0"));
// clang-format on

static CUmodule module;

static int load(void **state)
{
    driver_setup(state);
    module = runtime_load(kernels, "__cudaCDP2", "");
    return 0;
}

static void expect_log(CUmodule from, const char *kernel, struct log want)
{
    struct log got;
    CU_OK(runtime_run(&got, from, kernel, SHAPE_1D(1, 1), 0));
    if (memcmp(&got, &want, sizeof got) == 0)
        return;
    for (uint32_t i = 0; i < MIN(got.count, ARRAY_LEN(got.values)); i++)
        print_error("%u ", got.values[i]);
    fail_msg("is not what %s should log", kernel);
}

static void test_order(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        struct log log;
    } cases[] = {
        {"tails", {12, {10, 11, 12, 20, 21, 22, 30, 31, 32, 40, 41, 42}}},
        {"forget", {4, {1, 2, 3, 9}}},
        {"events", {4, {1, 2, 3, 4}}},
        {"first_interface", {4, {5, 5, 5, 5}}},
        {"unused_buffer", {1, {1}}},
        {"clusters", {2, {2, 2}}},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_log(module, cases[i].kernel, cases[i].log);
}

static void test_every_name(void **state)
{
    (void)state;
    static const char ptx[] =
        KERNEL("say", "", NOTE("x")) KERNEL("two", "", LAUNCH("say", "0", "1") LAUNCH("say", "0", "2"));
    static const char *const names[][2] = {{"cuda", ""}, {"cuda", "_ptsz"}, {"__cudaCDP2", "_ptsz"}};
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        CUmodule named = runtime_load(ptx, names[i][0], names[i][1]);
        expect_log(named, "two", (struct log){2, {1, 2}});
        CU_OK(cu.cuModuleUnload(named));
    }
}

static void test_a_grid_that_counts_clusters(void **state)
{
    (void)state;
    if (driver_is_gpu())
        skip();
    static const char ptx[] = KERNEL("pairs", ".reqntid 1 .reqnctapercluster 2 .blocksareclusters",
                                     "mov.u32 i, %nctaid.x; cvt.u64.u32 x, i;" NOTE("x"))
        KERNEL("parent", "", LAUNCH_SHAPED("pairs", "3", "1", "0", "0", "0"));
    expect_log(runtime_load(ptx, "__cudaCDP2", ""), "parent", (struct log){6, {6, 6, 6, 6, 6, 6}});
}

static void test_all_descendants_end_first(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        unsigned blocks, threads, x, count;
    } cases[] = {
        {"fan", 5, 70, 0, 5 * 70 * 3 * 40},
        {"tail_chain", 1, 1, 3000, 3000},
        {"nest", 1, 1, 200, 200},
        {"tree", 1, 1, 9, 511},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct log log;
        CU_OK(runtime_run(&log, module, cases[i].kernel, SHAPE_1D(cases[i].blocks, cases[i].threads), cases[i].x));
        assert_int_equal(log.values[0], cases[i].count);
    }
}

/* An H200 is not always exact about it. */
static void test_the_limit_on_pending_launches(void **state)
{
    (void)state;
    static const char *const names[] = {"nest", "many_tails"};
    size_t limit = 0;
    CU_OK(cu.cuCtxGetLimit(&limit, CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT));
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        struct log log;
        CU_OK(runtime_run(&log, module, names[i], SHAPE_1D(1, 1), 2 * limit));
        assert_in_range(log.values[0], limit - 4, limit + 1);
    }
}

static void test_a_long_chain_needs_no_stack(void **state)
{
    (void)state;
    if (driver_is_gpu())
        skip();
    struct log log;
    CU_OK(runtime_run(&log, module, "tail_chain", SHAPE_1D(1, 1), 100000));
    assert_int_equal(log.values[0], 100000);
}

static int run_doomed(int unused)
{
    (void)unused;
    struct log log;
    load(NULL);
    return runtime_run(&log, module, "doomed", SHAPE_1D(1, 1), 0);
}

static void test_a_childs_fault_is_the_parents(void **state)
{
    (void)state;
    assert_int_equal(driver_in_child(run_doomed, 0, NULL, 0), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void test_cancelling_ends_an_endless_chain(void **state)
{
    if (driver_is_gpu())
        skip();
    CUcontext context = NULL;
    volatile uint32_t *started = NULL;
    uint64_t x = 0;
    CU_OK(cu.cuCtxGetCurrent(&context));
    CU_OK(cu.cuMemAllocHost_v2((void **)&started, sizeof *started));
    *started = 0;
    CU_OK(driver_enqueue(driver_function(module, "endless"), SHAPE_1D(1, 1), (void *[]){&started, &x}));
    while (!*started)
        CU_EXPECT(cu.cuStreamQuery(NULL), CUDA_ERROR_NOT_READY);
    driver_extension()->cancel(context);
    CU_EXPECT(cu.cuCtxSynchronize(), CUDA_ERROR_LAUNCH_TIMEOUT);
    driver_reset(state);
    load(state);
    expect_log(module, "forget", (struct log){4, {1, 2, 3, 9}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_order),
        cmocka_unit_test(test_every_name),
        cmocka_unit_test(test_a_grid_that_counts_clusters),
        cmocka_unit_test(test_all_descendants_end_first),
        cmocka_unit_test(test_the_limit_on_pending_launches),
        cmocka_unit_test(test_a_long_chain_needs_no_stack),
        cmocka_unit_test(test_a_childs_fault_is_the_parents),
        cmocka_unit_test(test_cancelling_ends_an_endless_chain),
    };
    return cmocka_run_group_tests(tests, load, driver_reset);
}
