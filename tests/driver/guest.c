/* The driver inside somebody else's process: misuse, many threads, signals, forks and exits. A GPU's driver may crash
 * on the misuse, so most of this is for the CPU alone. */
#include "base/error.h"
#include "driver/situation.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define ENDLESS PTX_HEAD ".visible .entry k() { again: bra again; }"

static void stale_and_wild_handles(void)
{
    CUstream stream = new_stream(0);
    CUevent event = new_event(0);
    CUmodule module = driver_load(PTX_HEAD);
    CUgraph graph = NULL;
    OK(cu.cuGraphCreate(&graph, 0));
    OK(cu.cuStreamDestroy_v2(stream));
    OK(cu.cuEventDestroy_v2(event));
    OK(cu.cuModuleUnload(module));
    OK(cu.cuGraphDestroy(graph));
    for (int i = 0; i < 8; i++) /* successors in the same slots */
        IS(new_stream(0) == stream || new_event(0) == event, false);

    void *handles[] = {stream, event, module, graph, (void *)8, (void *)UINTPTR_MAX, &graph, current_context()};
    for (size_t i = 0; i < ARRAY_LEN(handles); i++) {
        FAILS(cu.cuStreamSynchronize(handles[i]), INVALID_HANDLE);
        FAILS(cu.cuStreamDestroy_v2(handles[i]), INVALID_HANDLE);
        FAILS(cu.cuEventRecord(handles[i], NULL), INVALID_HANDLE);
        FAILS(cu.cuModuleUnload(handles[i]), INVALID_HANDLE);
        FAILS(driver_enqueue(handles[i], SHAPE_1D(1, 1), NULL), INVALID_HANDLE);
        FAILS(cu.cuLibraryUnload(handles[i]), INVALID_HANDLE);
        FAILS(cu.cuGraphDestroy(handles[i]), INVALID_VALUE);
        FAILS(cu.cuGraphDestroyNode(handles[i]), INVALID_VALUE);
        FAILS(cu.cuGraphLaunch(handles[i], NULL), INVALID_VALUE);
        FAILS(cu.cuMemPoolDestroy(handles[i]), INVALID_VALUE);
    }
    FAILS(cu.cuCtxSetCurrent((CUcontext)stream), INVALID_CONTEXT);
}

/* Every argument zero, in every call. The casts lean on the calling convention, where spare arguments do no harm. */
static void null_arguments(void)
{
    static const char *const symbols[] = {
#define CUDA_ENTRY(symbol, since, count, types) #symbol,
#include "cuda/api/entries.def"
    };
    typedef CUresult any_call(long, long, long, long, long, long, long, long, long, long, long, long);
    for (size_t i = 0; i < ARRAY_LEN(symbols); i++) {
        driver_setup(NULL);
        CUresult status = ((any_call *)driver_symbol(symbols[i]))(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        OK(cu.cuGetErrorName(status, &(const char *){0}));
    }
}

static CUgraphExec captured(CUstream stream)
{
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    OK(cu.cuStreamEndCapture(stream, &graph));
    OK(cu.cuGraphInstantiateWithFlags(&exec, graph, 0));
    return exec;
}

static void graph_outlives_what_it_uses(void)
{
    CUstream stream = new_stream(0);
    CUdeviceptr word = new_word();
    CUmodule module = driver_load(PTX_HEAD PTX_ADD(""));
    OK(cu.cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(driver_enqueue(driver_function(module, "add"), (struct driver_shape){.stream = stream},
                      (void *[]){&word, &word}));
    CUgraphExec launching = captured(stream);
    OK(cu.cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.cuMemsetD32Async(word, 1, 1, stream));
    CUgraphExec filling = captured(stream);
    OK(cu.cuModuleUnload(module));
    OK(cu.cuMemFree_v2(word));
    FAILS(cu.cuGraphLaunch(launching, stream), INVALID_HANDLE);
    OK(cu.cuGraphLaunch(filling, stream));
    FAILS(cu.cuStreamSynchronize(stream), ILLEGAL_ADDRESS);
    driver_reset(NULL);
    FAILS(cu.cuGraphLaunch(launching, NULL), INVALID_HANDLE);
}

static void bad_addresses_fault_and_a_reset_recovers(void)
{
    static uint32_t host_word;
    const size_t size = 1 << 20;
    const struct cuda_extension *extension = driver_extension();
    for (int round = 0; round < 3; round++) {
        CUfunction kernel = driver_kernel(PTX_HEAD PTX_ADD(""), "add");
        CUdeviceptr freed = driver_upload(NULL, size), live = driver_upload(NULL, size);
        CUdeviceptr targets[] = {(uintptr_t)&host_word, freed, live + size + size / 16};
        OK(cu.cuMemFree_v2(freed));
        FAILS(driver_try_launch(kernel, SHAPE_1D(1, 1), (void *[]){&targets[round], &(int){1}}), ILLEGAL_ADDRESS);
        IS(strstr(extension->last_error()->message, "add") != NULL, true);
        driver_reset(NULL);
    }
    IS(host_word, 0);
}

static void *cancel_soon(void *context)
{
    nap_ms(20);
    driver_extension()->cancel(context);
    return NULL;
}

static void cancelling_stops_kernels_and_waits(void)
{
    pthread_t thread;
    hold(new_stream(0));
    OK(driver_enqueue(driver_kernel(ENDLESS, "k"), (struct driver_shape){.stream = new_stream(0)}, NULL));
    OK(pthread_create(&thread, NULL, cancel_soon, current_context()));
    FAILS(cu.cuCtxSynchronize(), LAUNCH_TIMEOUT);
    pthread_join(thread, NULL);
    driver_reset(NULL);
    OK(cu.cuCtxSynchronize());
}

/* Returning from a situation is the process's exit. */
static void exit_while_work_runs(void)
{
    OK(driver_enqueue(driver_kernel(ENDLESS, "k"), SHAPE_1D(4, 32), NULL));
    hold(new_stream(CU_STREAM_NON_BLOCKING));
    nap_ms(10);
    FAILS(cu.cuStreamQuery(NULL), NOT_READY);
}

/* The process's number makes the kernel new to the cache. */
static void exit_while_compiling(void)
{
    static char ptx[1 << 16];
    int length = sprintf(ptx,
                         PTX_HEAD ".visible .entry k(.param .u64 to) { .reg .b64 p; .reg .b32 x, y;\n"
                                  "ld.param.u64 p, [to]; mov.u32 x, %%tid.x; mov.u32 y, %d;\n",
                         (int)getpid());
    for (int i = 0; i < 400; i++)
        length += sprintf(ptx + length, "mad.lo.u32 x, x, x, y; xor.b32 y, y, x;\n");
    sprintf(ptx + length, "st.global.u32 [p], x; ret; }\n");
    OK(driver_enqueue(driver_kernel(ptx, "k"), SHAPE_1D(1, 32), (void *[]){&(CUdeviceptr){driver_upload(NULL, 4)}}));
    nap_ms(30);
}

static void forked_child_is_refused(void)
{
    int status = 0;
    CUdeviceptr word = new_word();
    OK(add_on(NULL, word, 1));
    pid_t child = fork();
    if (child == 0)
        _exit(cu.cuInit(0) * 10 + add_on(NULL, word, 1));
    IS(waitpid(child, &status, 0), child);
    IS(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED * 11);
    IS(word_at(word), 1);
}

static void signals_stay_with_the_program(void)
{
    sigset_t signals;
    OK(driver_try_launch(add_kernel(), SHAPE_1D(4096, 64), (void *[]){&(CUdeviceptr){new_word()}, &(int){1}}));
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    OK(pthread_sigmask(SIG_BLOCK, &signals, NULL));
    OK(kill(getpid(), SIGTERM)); /* fatal if any of the driver's threads takes it */
    nap_ms(20);
    IS(sigwaitinfo(&signals, NULL), SIGTERM);
}

static _Atomic enum { STARTING, READY, LOADING, ALLOCATED } stage;

static void *allocate_during_load(void *unused)
{
    CUdeviceptr address = 0;
    driver_setup(NULL);
    for (stage = READY; stage != LOADING;)
        nap_ms(1);
    OK(cu.cuMemAlloc_v2(&address, 4));
    stage = ALLOCATED;
    OK(cu.cuMemFree_v2(address));
    return unused;
}

static void await_allocation(int signal)
{
    (void)signal;
    for (stage = LOADING; stage != ALLOCATED;)
        nap_ms(1);
}

/* A library's constructor may call the driver, so a call that waited for the loader could deadlock. */
static void checker_does_not_wait_for_the_loader(void)
{
    pthread_t thread;
    char self[PATH_MAX] = "", library[PATH_MAX + 64];
    assert_true(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    snprintf(library, sizeof library, "%s/../data/driver/libconstructor.so", dirname(self));
    IS(driver_extension()->set_checking(current_context(), true, 0), true);
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = await_allocation}, NULL));
    OK(pthread_create(&thread, NULL, allocate_during_load, NULL));
    while (stage != READY)
        nap_ms(1);
    assert_non_null(dlopen(library, RTLD_NOW));
    pthread_join(thread, NULL);
    IS(stage, ALLOCATED);
}

enum { THREADS = 6, ROUNDS = 300 };

static void count_on_host(void *count)
{
    ++*(uint32_t *)count;
}

static void *work_in_rounds(void *total)
{
    driver_setup(NULL);
    CUstream streams[] = {new_stream(0), new_stream(CU_STREAM_NON_BLOCKING), NULL, CU_STREAM_PER_THREAD};
    CUevent event = new_event(CU_EVENT_DISABLE_TIMING);
    CUdeviceptr word = new_word();
    uint32_t calls = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        CUstream stream = streams[round % ARRAY_LEN(streams)];
        CUdeviceptr scratch = 0;
        OK(cu.cuStreamWaitEvent(stream, event, 0));
        OK(cu.cuMemAllocAsync(&scratch, 4, stream));
        OK(cu.cuMemcpyDtoDAsync_v2(scratch, word, 4, stream)); /* any overlap of rounds would lose an addition */
        OK(add_on(stream, scratch, 1));
        OK(cu.cuMemcpyDtoDAsync_v2(word, scratch, 4, stream));
        OK(cu.cuMemFreeAsync(scratch, stream));
        OK(add_on(stream, *(CUdeviceptr *)total, 1));
        if (round % 10 == 0)
            OK(cu.cuLaunchHostFunc(stream, count_on_host, &calls));
        OK(cu.cuEventRecord(event, stream));
        if (round % 7 == 0)
            OK(round % 2 ? cu.cuStreamSynchronize(stream) : cu.cuCtxSynchronize());
    }
    OK(cu.cuEventSynchronize(event));
    IS(word_at(word), ROUNDS);
    IS(calls, ROUNDS / 10);
    return NULL;
}

static void many_threads(void)
{
    pthread_t threads[THREADS];
    CUdeviceptr total = new_word();
    for (int i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, work_in_rounds, &total));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    IS(word_at(total), THREADS * ROUNDS);
}

static size_t free_memory(void)
{
    size_t available = 0;
    OK(cu.cuMemGetInfo_v2(&available, NULL));
    return available;
}

/* More of them than a process may have mappings. */
static void many_allocations(void)
{
    static CUdeviceptr blocks[70000];
    size_t before = free_memory();
    for (size_t i = 0; i < ARRAY_LEN(blocks); i++) {
        CU_OK(cu.cuMemAlloc_v2(&blocks[i], i % 100 ? 1 + i % 3000 : 40000 + i));
        CU_OK(cu.cuMemsetD8_v2(blocks[i], i, 1));
    }
    for (size_t i = 0; i < ARRAY_LEN(blocks); i++) {
        uint8_t first = 0;
        size_t at = i * 7919 % ARRAY_LEN(blocks);
        driver_download(&first, blocks[at], 1);
        assert_int_equal(first, (uint8_t)at);
        CU_OK(cu.cuMemFree_v2(blocks[at]));
    }
    IS(free_memory(), before);
}

static void queued_allocations_share_memory(void)
{
    CUstream stream = new_stream(0);
    volatile uint32_t *gate = hold(stream);
    size_t size = free_memory() / 4;
    for (int round = 0; round < 100; round++) {
        CUdeviceptr address = 0;
        CU_OK(cu.cuMemAllocAsync(&address, size, stream));
        OK(cu.cuMemsetD32Async(address, 1, 1, stream));
        OK(cu.cuMemFreeAsync(address, stream));
    }
    *gate = 1;
    OK(cu.cuStreamSynchronize(stream));
    IS(free_memory() / 4, size);
}

static void long_chains_need_no_stack(void)
{
    CUgraph graph = NULL;
    CUgraphNode node = NULL;
    CUgraphExec exec = NULL;
    OK(cu.cuGraphCreate(&graph, 0));
    for (int i = 0; i < 100000; i++)
        CU_OK(cu.cuGraphAddEmptyNode(&node, graph, &(CUgraphNode){node}, i > 0));
    OK(cu.cuGraphInstantiateWithFlags(&exec, graph, 0));
    volatile uint32_t *gate = hold(NULL);
    OK(cu.cuGraphLaunch(exec, NULL));
    *gate = 1;
    OK(cu.cuCtxSynchronize());
}

/* A thread that waits for one branch must not get caught in another. */
static void waiting_for_one_branch_of_a_graph(void)
{
    CUstream stream = new_stream(0), side = new_stream(0);
    CUevent fork = new_event(0), done = new_event(0);
    CUdeviceptr word = new_word();
    volatile uint32_t *gate = new_pinned_word();
    OK(cu.cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.cuEventRecord(fork, stream));
    OK(cu.cuStreamWaitEvent(side, fork, 0));
    OK(cu.cuStreamWaitValue32_v2(side, (uintptr_t)gate, 1, CU_STREAM_WAIT_VALUE_EQ));
    OK(add_on(stream, word, 1));
    OK(cu.cuEventRecordWithFlags(done, stream, CU_EVENT_RECORD_EXTERNAL));
    OK(cu.cuEventRecord(fork, side));
    OK(cu.cuStreamWaitEvent(stream, fork, 0));
    OK(cu.cuGraphLaunch(captured(stream), stream));
    OK(cu.cuEventSynchronize(done));
    *gate = 1;
    IS(word_at(word), 1);
}

static void refused_batch_has_read_its_sources(void)
{
    CUstream stream = new_stream(0);
    volatile uint32_t *source = new_pinned_word();
    CUdeviceptr word = new_word();
    CUmemcpyAttributes at_once = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL};
    *source = 5;
    FAILS(cu.cuMemcpyBatchAsync_v2((CUdeviceptr[]){word, 0}, (CUdeviceptr[]){(uintptr_t)source, word}, (size_t[]){4, 4},
                                   2, &at_once, &(size_t){0}, 1, stream),
          INVALID_VALUE);
    *source = 6;
    IS(word_at(word), 5);
}

const struct situation situations[] = {
    SITUATION(refused_batch_has_read_its_sources, CPU_ONLY),
    SITUATION(waiting_for_one_branch_of_a_graph, CPU_ONLY),
    SITUATION(stale_and_wild_handles, CPU_ONLY),
    SITUATION(null_arguments, CPU_ONLY),
    SITUATION(graph_outlives_what_it_uses, CPU_ONLY),
    SITUATION(bad_addresses_fault_and_a_reset_recovers, CPU_ONLY),
    SITUATION(cancelling_stops_kernels_and_waits, CPU_ONLY),
    SITUATION(exit_while_work_runs, CPU_ONLY),
    SITUATION(exit_while_compiling, CPU_ONLY),
    SITUATION(forked_child_is_refused),
    SITUATION(signals_stay_with_the_program, CPU_ONLY),
    SITUATION(checker_does_not_wait_for_the_loader, CPU_ONLY),
    SITUATION(many_threads),
    SITUATION(many_allocations, CPU_ONLY),
    SITUATION(queued_allocations_share_memory, CPU_ONLY),
    SITUATION(long_chains_need_no_stack, CPU_ONLY),
};
const size_t situation_count = ARRAY_LEN(situations);
