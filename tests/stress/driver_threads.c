/* Threads that load, link, launch and unload at once through the Driver API, from the process's first call on. Any
 * build checks the results, and one with GANTRY_SANITIZE=thread also finds races. */
#include "stress/crowd.h"
#include "stress/kernels.h"

#include <stdlib.h>

enum { ROUNDS = 6, BLOCKS = 5, THREADS = 64, BYTES = BLOCKS * MIRROR_MOST_THREADS * sizeof(uint32_t) };

static void enter_primary_context(void)
{
    CUcontext context = NULL;
    OK(cu.cuInit(0));
    OK(cu.cuDevicePrimaryCtxRetain(&context, 0));
    OK(cu.cuCtxSetCurrent(context));
}

static CUmodule link_and_load(uint32_t factor)
{
    struct ptx_text scale = scale_ptx(factor);
    CUlinkState link = NULL;
    CUmodule module = NULL;
    void *image = NULL;
    OK(cu.cuLinkCreate_v2(0, NULL, NULL, &link));
    OK(cu.cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, (void *)mirror_ptx, strlen(mirror_ptx) + 1, "a", 0, NULL, NULL));
    OK(cu.cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, scale.text, strlen(scale.text) + 1, "b", 0, NULL, NULL));
    OK(cu.cuLinkComplete(link, &image, &(size_t){0}));
    OK(cu.cuModuleLoadData(&module, image));
    OK(cu.cuLinkDestroy(link));
    return module;
}

static void run_mirror(CUfunction kernel, uint32_t factor, unsigned threads, CUstream stream)
{
    uint32_t out[BYTES / sizeof(uint32_t)] = {0};
    CUdeviceptr memory = 0;
    OK(cu.cuMemAlloc_v2(&memory, BYTES));
    OK(cu.cuLaunchKernel(kernel, BLOCKS, 1, 1, threads, 1, 1, 0, stream, (void *[]){&memory}, NULL));
    OK(cu.cuMemcpyDtoHAsync_v2(out, memory, sizeof *out * BLOCKS * threads, stream));
    OK(cu.cuStreamSynchronize(stream));
    IS(is_mirrored(out, factor, BLOCKS, threads), true);
    OK(cu.cuMemFree_v2(memory));
}

/* Several threads have each factor, so they compile, store, share and unload the same code. */
static void cycle_modules(unsigned number)
{
    CUstream own = new_stream(CU_STREAM_NON_BLOCKING), streams[] = {own, NULL, CU_STREAM_PER_THREAD};
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t factor = 2 + (number + round) % 4;
        CUmodule module = link_and_load(factor);
        run_mirror(driver_function(module, "mirror"), factor, THREADS, streams[round % ARRAY_LEN(streams)]);
        OK(cu.cuModuleUnload(module));
    }
    OK(cu.cuStreamDestroy_v2(own));
}

static void in_primary_context(unsigned number)
{
    enter_primary_context();
    cycle_modules(number);
    OK(cu.cuDevicePrimaryCtxRelease_v2(0));
}

static void modules_in_one_context(void)
{
    crowd_prepare();
    crowd_run(in_primary_context);
}

static void modules_under_the_checker(void)
{
    setenv("GANTRY_CHECK", "1", 1);
    modules_in_one_context();
}

static CUlibrary library;

static void in_own_context(unsigned number)
{
    CUcontext context = NULL;
    CUkernel kernel = NULL;
    OK(cu.cuCtxCreate_v2(&context, 0, 0));
    OK(cu.cuLibraryGetKernel(&kernel, library, "mirror"));
    run_mirror((CUfunction)kernel, 3, THREADS, NULL);
    CUmodule module = link_and_load(2 + number % 2);
    run_mirror(driver_function(module, "mirror"), 2 + number % 2, THREADS, NULL);
    OK(cu.cuCtxDestroy_v2(context));
}

static void one_library_in_many_contexts(void)
{
    crowd_prepare();
    OK(cu.cuInit(0));
    OK(cu.cuLibraryLoadData(&library, whole_ptx(3).text, NULL, NULL, 0, NULL, NULL, 0));
    crowd_run(in_own_context);
    OK(cu.cuLibraryUnload(library));
}

static struct {
    CUmodule mirror, others;
    CUstream stream;
    CUevent event;
    CUdeviceptr counter;
} shared;

static void enqueue(const char *name, CUdeviceptr memory, CUstream stream)
{
    CUfunction kernel = driver_function(shared.others, name);
    OK(cu.cuLaunchKernel(kernel, BLOCKS, 1, 1, 4, 1, 1, 0, stream, (void *[]){&memory}, NULL));
}

static void replay_graph(CUstream stream)
{
    CUgraph graph = NULL;
    CUgraphExec instance = NULL;
    CUgraphNode node = NULL;
    CUDA_KERNEL_NODE_PARAMS params = {driver_function(shared.others, "count"),    BLOCKS, 1, 1, 4, 1, 1,
                                      .kernelParams = (void *[]){&shared.counter}};
    OK(cu.cuGraphCreate(&graph, 0));
    OK(cu.cuGraphAddKernelNode_v2(&node, graph, NULL, 0, &params));
    OK(cu.cuGraphInstantiateWithFlags(&instance, graph, 0));
    OK(cu.cuGraphLaunch(instance, stream));
    OK(cu.cuGraphExecDestroy(instance));
    OK(cu.cuGraphDestroy(graph));
}

static void contend(CUstream stream)
{
    CUdeviceptr memory = 0;
    uint32_t total = 0;
    OK(cu.cuMemAllocAsync(&memory, 2 * sizeof total, stream));
    OK(cu.cuMemsetD32Async(memory, 0, 2, stream));
    enqueue("contend", memory, stream);
    OK(cu.cuMemcpyDtoHAsync_v2(&total, memory, sizeof total, stream));
    OK(cu.cuMemFreeAsync(memory, stream));
    OK(cu.cuStreamSynchronize(stream));
    IS(total, BLOCKS * 4);
}

/* There are more block shapes here than get code of their own. */
static void with_shared_handles(unsigned number)
{
    enter_primary_context();
    CUstream own = new_stream(CU_STREAM_DEFAULT);
    for (unsigned round = 0; round < ROUNDS; round++) {
        run_mirror(driver_function(shared.mirror, "mirror"), 3, 16 * (1 + (number + round) % 8), shared.stream);
        enqueue("count", shared.counter, shared.stream);
        OK(cu.cuEventRecord(shared.event, shared.stream));
        OK(cu.cuStreamWaitEvent(own, shared.event, 0));
        replay_graph(own);
        contend(own);
    }
    OK(cu.cuStreamDestroy_v2(own));
}

static void shared_modules_streams_and_events(void)
{
    crowd_prepare();
    enter_primary_context();
    shared.mirror = link_and_load(3);
    shared.others = driver_load(others_ptx);
    shared.stream = new_stream(CU_STREAM_DEFAULT);
    shared.event = new_event(0);
    shared.counter = driver_upload(NULL, sizeof(uint32_t));
    crowd_run(with_shared_handles);
    OK(cu.cuCtxSynchronize());
    IS(word_at(shared.counter), CROWD * ROUNDS * 2 * BLOCKS * 4);
}

static void modules_with_a_seed(void)
{
    setenv("GANTRY_SEED", "5", 1);
    modules_in_one_context();
}

const struct situation situations[] = {
    SITUATION(modules_in_one_context, .start = UNINITIALISED),
    SITUATION(modules_under_the_checker, .start = UNINITIALISED),
    SITUATION(modules_with_a_seed, .start = UNINITIALISED),
    SITUATION(one_library_in_many_contexts, .start = UNINITIALISED),
    SITUATION(shared_modules_streams_and_events, .start = UNINITIALISED),
};
const size_t situation_count = ARRAY_LEN(situations);
