/* Loading, linking and launching on the CPU driver, with each allocation failing in turn: see shortage.h. */
#include "stress/kernels.h"
#include "stress/shortage.h"
#include "support/inputs.h"

#include <string.h>

enum { FACTOR = 3, BLOCKS = 2, THREADS = 40, WORDS = BLOCKS * THREADS, BYTES = WORDS * sizeof(uint32_t) };

#define HEAD ".version 8.0\n.target sm_90\n.address_size 64\n"

// clang-format off
/* parent(out) prints, allocates and launches a child. Word 0 counts what was refused, and the child sets word 1. */
static const char services_ptx[] =
    HEAD
    ".extern .func (.param .b32 r) vprintf(.param .b64 format, .param .b64 args);\n"
    ".extern .func (.param .b64 r) malloc(.param .b64 size);\n"
    ".extern .func free(.param .b64 block);\n"
    ".extern .func (.param .b64 r) __cudaCDP2GetParameterBufferV2(.param .b64 kernel, .param .align 4 .b8 grid[12],\n"
    "                                                             .param .align 4 .b8 block[12], .param .b32 shared);\n"
    ".extern .func (.param .b32 r) __cudaCDP2LaunchDeviceV2(.param .b64 buffer, .param .b64 stream);\n"
    ".global .align 1 .b8 hello[3] = {104, 105, 0};\n"
    ".visible .entry child(.param .u64 out) { .reg .b64 p; ld.param.u64 p, [out]; st.u32 [p+4], 1; ret; }\n"
    ".visible .entry parent(.param .u64 out) {\n"
    ".reg .b64 p, x; .reg .b32 v; .reg .pred refused; .param .align 4 .b8 one[12]; ld.param.u64 p, [out];\n"
    "cvta.global.u64 x, hello; call (v), vprintf, (x, 0); setp.lt.s32 refused, v, 0; @refused bra REFUSED;\n"
    "call (x), malloc, (24); setp.eq.u64 refused, x, 0; @refused bra REFUSED; call free, (x);\n"
    "st.param.b32 [one], 1; st.param.b32 [one+4], 1; st.param.b32 [one+8], 1; mov.u64 x, child;\n"
    "call (x), __cudaCDP2GetParameterBufferV2, (x, one, one, 0); setp.eq.u64 refused, x, 0; @refused bra REFUSED;\n"
    "st.u64 [x], p; call (v), __cudaCDP2LaunchDeviceV2, (x, 0); setp.eq.u32 refused, v, 0; @refused ret;\n"
    "REFUSED: red.add.u32 [p], 1; ret; }\n";

static const char variables_ptx[] =
    HEAD
    ".const .u32 table[2] = {1, 2};\n"
    ".visible .global .attribute(.managed) .u32 shared_word = 5;\n"
    ".global .b8 large[100000];\n"
    ".global .texref picture;\n"
    ".visible .entry nothing() { ret; }\n";

static const char careless_ptx[] =
    HEAD
    ".visible .entry careless(.param .u64 out) {\n"
    ".reg .b64 p; .reg .b32 v; ld.param.u64 p, [out]; ld.u32 v, [p+4]; add.u32 v, v, 1; st.u32 [p], v; ret; }\n"
    ".visible .entry wild(.param .u64 out) { .reg .b64 p; mov.u64 p, 0; st.global.u32 [p], 1; ret; }\n";
// clang-format on

static CUmodule module;
static CUfunction kernel;
static CUdeviceptr memory;
static uint32_t words[WORDS];

/* What no context owns. */
static CUlinkState linker;
static CUlibrary library;
static CUgraph graph;
static CUgraphExec instance;

static void clear(void)
{
    cuLinkDestroy(linker);
    cuLibraryUnload(library);
    cuGraphDestroy(graph);
    cuGraphExecDestroy(instance);
}

static void load(const char *ptx, const char *name)
{
    TRY(cuModuleLoadData(&module, ptx));
    TRY(cuModuleGetFunction(&kernel, module, name));
    TRY(cuMemAlloc_v2(&memory, BYTES));
}

static void enqueue(unsigned blocks, unsigned threads, CUstream stream)
{
    TRY(cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, (void *[]){&memory}, NULL));
}

static void launch_on_zeros(unsigned blocks, unsigned threads)
{
    TRY(cuMemsetD8_v2(memory, 0, BYTES));
    enqueue(blocks, threads, NULL);
    TRY(cuMemcpyDtoH_v2(words, memory, BYTES));
}

static void load_mirror(void)
{
    load(whole_ptx(FACTOR).text, "mirror");
}

static void launch_mirror(void)
{
    launch_on_zeros(BLOCKS, THREADS);
    REQUIRE(is_mirrored(words, FACTOR, BLOCKS, THREADS));
    REQUIRE(!extension()->take_findings(shortage_context()));
}

static void warm_mirror(void)
{
    load_mirror();
    launch_mirror();
}

static void nothing(void)
{
}

static void expect_bias(void)
{
    CUdeviceptr bias = 0;
    TRY(cuModuleGetGlobal_v2(&bias, NULL, module, "bias"));
    TRY(cuMemcpyDtoH_v2(words, bias, sizeof *words));
    REQUIRE(*words == MIRROR_BIAS);
}

static void load_and_unload(void)
{
    load_mirror();
    expect_bias();
    TRY(cuModuleUnload(module));
}

static void load_bad_code(void)
{
    char log[256] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    TRY_FOR(cuModuleLoadDataEx(&module, mirror_ptx, 2, options, (void *[]){log, (void *)sizeof log}),
            CUDA_ERROR_INVALID_PTX);
    REQUIRE(strstr(log, "scale is undefined"));
}

static void link_two(void)
{
    struct ptx_text scale = scale_ptx(FACTOR);
    void *image = NULL;
    TRY(cuLinkCreate_v2(0, NULL, NULL, &linker));
    TRY(cuLinkAddData_v2(linker, CU_JIT_INPUT_PTX, (void *)mirror_ptx, strlen(mirror_ptx), "mirror", 0, NULL, NULL));
    TRY(cuLinkAddData_v2(linker, CU_JIT_INPUT_PTX, scale.text, strlen(scale.text), "scale", 0, NULL, NULL));
    TRY(cuLinkComplete(linker, &image, NULL));
    TRY(cuModuleLoadData(&module, image));
    expect_bias();
}

static void use_library(void)
{
    CUkernel found = NULL;
    CUdeviceptr word = 0;
    TRY(cuLibraryLoadData(&library, variables_ptx, NULL, NULL, 0, NULL, NULL, 0));
    TRY(cuLibraryGetKernel(&found, library, "nothing"));
    TRY(cuKernelGetFunction(&kernel, found));
    TRY(cuLibraryGetManaged(&word, NULL, library, "shared_word"));
    REQUIRE(*(const uint32_t *)word == 5);
}

static void load_contend(void)
{
    load(others_ptx, "contend");
}

static void launch_contend(void)
{
    launch_on_zeros(BLOCKS, 3);
    REQUIRE(words[0] == BLOCKS * 3);
}

static void count_printed(void *count, const char *text, size_t length)
{
    (void)text;
    *(size_t *)count += length;
}

static void load_parent(void)
{
    load(services_ptx, "parent");
}

static void launch_parent(void)
{
    static size_t printed;
    extension()->set_printer(shortage_context(), count_printed, &printed);
    do {
        printed = 0;
        launch_on_zeros(1, 1);
    } while (REPEAT_UNLESS(words[0] == 0));
    REQUIRE(printed == strlen("hi") && words[1] == 1);
}

static void load_careless(void)
{
    TRY(cuModuleLoadData(&module, careless_ptx));
    TRY(cuModuleGetFunction(&kernel, module, "careless"));
}

static void find_unwritten(void)
{
    const gantry_error *found;
    TRY(cuMemAlloc_v2(&memory, BYTES));
    do {
        enqueue(1, 1, NULL);
        TRY(cuCtxSynchronize());
        REQUIRE((found = extension()->take_findings(shortage_context())));
    } while (REPEAT_UNLESS(found->code != GANTRY_ERROR_MEMORY));
    REQUIRE(found->code == GANTRY_ERROR_CHECK && strstr(found->findings, "uninitialised"));
}

/* What was allocated before is known to a checker that starts later. */
static void start_checking(void)
{
    while (REPEAT_UNLESS(extension()->set_checking(shortage_context(), true, 0)))
        continue;
    TRY(cuModuleLoadData(&module, others_ptx));
    TRY(cuModuleGetFunction(&kernel, module, "count"));
    launch_on_zeros(1, 1);
    REQUIRE(words[0] == 1 && !extension()->take_findings(shortage_context()));
}

static void load_wild(void)
{
    load(careless_ptx, "wild");
}

static void launch_wild(void)
{
    enqueue(1, 1, NULL);
    TRY_FOR(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void use_memory(void)
{
    static uint32_t host[WORDS];
    CUdeviceptr managed = 0, pooled = 0;
    void *pinned = NULL;
    CUarray array = NULL;
    CUtexObject texture = 0;
    TRY(cuMemAlloc_v2(&memory, 1 << 20));
    TRY(cuMemFreeAsync(memory, NULL));
    TRY(cuMemAllocAsync(&pooled, BYTES, NULL));
    TRY(cuMemFreeAsync(pooled, NULL));
    TRY(cuMemAllocManaged(&managed, BYTES, CU_MEM_ATTACH_GLOBAL));
    TRY(cuMemAdvise(managed, BYTES, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    TRY(cuMemAllocHost_v2(&pinned, BYTES));
    TRY(cuMemHostRegister_v2(host, sizeof host, 0));
    TRY(cuArrayCreate_v2(&array, &(CUDA_ARRAY_DESCRIPTOR){8, 8, CU_AD_FORMAT_FLOAT, 1}));
    const CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array = {array}};
    TRY(cuTexObjectCreate(&texture, &resource, &(CUDA_TEXTURE_DESC){0}, NULL));
}

static void warm_count(void)
{
    load(others_ptx, "count");
    launch_on_zeros(1, 1);
    TRY(cuMemsetD8_v2(memory, 0, BYTES));
}

static void add_one(void *number)
{
    ++*(unsigned *)number;
}

static void use_streams(void)
{
    static unsigned calls;
    CUstream first = NULL, second = NULL;
    CUevent event = NULL;
    calls = 0;
    TRY(cuStreamCreate(&first, 0));
    TRY(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
    TRY(cuEventCreate(&event, 0));
    enqueue(1, 1, first);
    TRY(cuEventRecord(event, first));
    TRY(cuStreamWaitEvent(second, event, 0));
    TRY(cuLaunchHostFunc(second, add_one, &calls));
    enqueue(1, 1, second);
    enqueue(1, 1, CU_STREAM_PER_THREAD);
    TRY(cuStreamSynchronize(second));
    enqueue(1, 1, first);
    /* A copy that is refused must not happen later, when its memory may be gone. */
    *words = 0;
    CUresult status = cuMemcpyDtoH_v2(words, memory, sizeof *words);
    TRY(cuCtxSynchronize());
    REQUIRE(!status || !*words);
    TRY(cuMemcpyDtoH_v2(words, memory, sizeof *words));
    REQUIRE(*words == 4 && calls == 1);
}

static void use_graph(void)
{
    CUstream stream = NULL;
    CUdeviceptr kept = 0;
    TRY(cuStreamCreate(&stream, 0));
    TRY(cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    enqueue(1, 1, stream);
    TRY(cuMemAllocAsync(&kept, BYTES, stream));
    enqueue(1, 1, stream);
    TRY(cuStreamEndCapture(stream, &graph));
    TRY(cuGraphInstantiateWithFlags(&instance, graph, 0));
    TRY(cuGraphLaunch(instance, stream));
    TRY(cuMemFreeAsync(kept, stream));
    TRY(cuMemcpyDtoH_v2(words, memory, sizeof *words));
    REQUIRE(*words == 2);
}

#define SHORTAGE(title, ...)                                      \
    {                                                             \
        title, test_shortage, .initial_state = &(struct shortage) \
        {                                                         \
            __VA_ARGS__                                           \
        }                                                         \
    }

/* An argument is a pattern for the tests to run. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SHORTAGE("context and module", .run = load_and_unload),
        SHORTAGE("bad module", .prepare = nothing, .run = load_bad_code),
        SHORTAGE("link", .prepare = nothing, .run = link_two, .clear = clear),
        SHORTAGE("library", .prepare = nothing, .run = use_library, .clear = clear),
        SHORTAGE("first launch", .prepare = load_mirror, .run = launch_mirror, .compiles = true),
        SHORTAGE("launch from the disk cache", .prepare = load_mirror, .run = launch_mirror),
        SHORTAGE("second launch", .prepare = warm_mirror, .run = launch_mirror),
        SHORTAGE("launch with helpers", .prepare = load_mirror, .run = launch_mirror, .has_helpers = true),
        SHORTAGE("split warps", .prepare = load_contend, .run = launch_contend),
        SHORTAGE("printf, malloc and a child", .prepare = load_parent, .run = launch_parent),
        SHORTAGE("fault", .prepare = load_wild, .run = launch_wild),
        SHORTAGE("memory", .prepare = nothing, .run = use_memory),
        SHORTAGE("streams and events", .prepare = warm_count, .run = use_streams),
        SHORTAGE("graph", .prepare = warm_count, .run = use_graph, .clear = clear),
        SHORTAGE("checked context and module", .run = load_and_unload, .checks = true),
        SHORTAGE("checked first launch", .prepare = load_mirror, .run = launch_mirror, .checks = true,
                 .compiles = true),
        SHORTAGE("checked split warps", .prepare = load_contend, .run = launch_contend, .checks = true),
        SHORTAGE("checked printf, malloc and a child", .prepare = load_parent, .run = launch_parent, .checks = true),
        SHORTAGE("checked memory", .prepare = nothing, .run = use_memory, .checks = true),
        SHORTAGE("checked bug", .prepare = load_careless, .run = find_unwritten, .checks = true),
        SHORTAGE("checking starts late", .prepare = load_mirror, .run = start_checking),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
