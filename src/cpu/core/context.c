/* The life of contexts, and each thread's stack of them. */
#include "cpu/core/context.h"

#include "base/checking.h"
#include "cpu/check/check.h"
#include "cpu/images/images.h"
#include "cpu/memory/memory.h"
#include "cpu/services/services.h"
#include "cpu/streams/capture.h"

#include <string.h>

const struct object_type context_type = {.name = "context"};

static struct ring active_contexts;
static struct context *primary; /* it keeps its handle through resets */
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;

CUresult context_set_checking(struct context *context, bool on, uint64_t seed)
{
    context->seed = seed;
    if (!on || context->checker)
        return CUDA_SUCCESS;
    return memory_start_tracking() && (context->checker = checker_new()) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static void empty_out(struct context *context)
{
    checker_free(context->checker);
    context->checker = NULL;
    while (!ring_empty(&context->objects))
        object_close(CONTAINER_OF(context->objects.next, struct object, link));
    services_free(context->services);
    images_free(context->images);
    memory_free_all(context);
    exec_trim();
    task_release(context->gate);
    error_free(context->reason);
    ring_remove(&context->link);
    context->legacy_stream = NULL;
    context->gate = NULL;
    context->services = NULL;
    context->images = NULL;
    context->reason = NULL;
    context->failure = CUDA_SUCCESS;
    context->cancel = false;
    context->active = false;
}

static CUresult activate(struct context *context)
{
    static const size_t limits[CU_LIMIT_MAX] = {
        [CU_LIMIT_STACK_SIZE] = 1024,
        [CU_LIMIT_PRINTF_FIFO_SIZE] = 8650752,
        [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20,
        [CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH] = 2,
        [CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
        [CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64,
    };
    static uint64_t last_id;
    struct checking checking;
    CUresult status;
    if ((status = refuse_error(checking_from_environment(&checking))) || (status = tasks_start()) ||
        (status = context_set_checking(context, checking.on, checking.seed)))
        return status;
    memcpy(context->limits, limits, sizeof limits);
    context->id = ++last_id;
    context->cache_config = CU_FUNC_CACHE_PREFER_NONE;
    context->images = images_new();
    context->services = services_new(context->object.handle);
    context->legacy_stream = stream_new(context, CU_STREAM_DEFAULT, 0);
    if (!context->images || !context->services || !context->legacy_stream) {
        empty_out(context);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    context->legacy_stream->implicit = true;
    context->active = true;
    ring_append(&active_contexts, &context->link);
    return CUDA_SUCCESS;
}

static void await_end(const struct context *context)
{
    while (context->ending)
        driver_wait(&ended);
}

/* Lets go of the lock. */
static void deactivate(struct context *context)
{
    await_end(context);
    if (!context->active)
        return;
    context->ending = true;
    context_drain(context);
    empty_out(context);
    context->ending = false;
    pthread_cond_broadcast(&ended);
}

static CUresult refuse_destroyed(void)
{
    return REFUSE(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context has been destroyed or reset");
}

CUresult context_status(const struct context *context)
{
    if (UNLIKELY(!context->active || context->ending))
        return refuse_destroyed();
    if (UNLIKELY(context->failure) && context->reason)
        explain_with(error_copy(context->reason));
    return context->failure;
}

CUresult context_find(struct context **out, CUcontext handle)
{
    const struct handles *stack = &this_thread()->contexts;
    if (!handle && !stack->count)
        return REFUSE(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    struct context *context = object_find(&context_type, handle ? handle : stack->items[stack->count - 1]);
    if (!context && handle)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!context || !context->active || context->ending)
        return refuse_destroyed();
    *out = context;
    return CUDA_SUCCESS;
}

CUresult context_current(struct context **out)
{
    CUresult status = context_find(out, NULL);
    return status ? status : context_status(*out);
}

void context_fail(struct context *context, CUresult failure, gantry_error *reason)
{
    if (!context->failure)
        context->failure = failure;
    context->cancel = true;
    exec_notice_cancel();
    if (context->reason)
        error_free(reason);
    else
        context->reason = reason;
}

void contexts_abandon_work(void)
{
    ring_foreach(link, &active_contexts) {
        struct context *context = CONTAINER_OF(link, struct context, link);
        if (!ring_empty(&context->tasks))
            context_fail(context, CUDA_ERROR_DEINITIALIZED, NULL);
    }
}

static CUresult check_flags(unsigned flags)
{
    unsigned schedule = flags & CU_CTX_SCHED_MASK;
    if (flags & ~CU_CTX_FLAGS_MASK || schedule & (schedule - 1))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%#x are no flags for a context", flags);
    return CUDA_SUCCESS;
}

static CUresult find_primary(CUdevice device)
{
    CUresult status = device_check(device);
    if (status || primary)
        return status;
    primary = object_new(&context_type, sizeof *primary, NULL);
    return primary ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device)
{
    CUresult status = handle ? find_primary(device) : CUDA_ERROR_INVALID_VALUE;
    if (status)
        return status;
    await_end(primary);
    if (!primary->active && (status = activate(primary)))
        return status;
    primary->users++;
    return ANSWER(handle, primary->object.handle);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    CUresult status = find_primary(device);
    if (status)
        return status;
    if (!primary->users)
        return REFUSE(CUDA_ERROR_INVALID_CONTEXT, "the primary context is not retained");
    if (--primary->users == 0)
        deactivate(primary);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    CUresult status = find_primary(device);
    if (status)
        return status;
    deactivate(primary);
    primary->flags = 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags)
{
    CUresult status;
    if ((status = find_primary(device)) || (status = check_flags(flags)))
        return status;
    primary->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    if (device == 0 && primary && primary->active)
        return CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE;
    return cuDevicePrimaryCtxSetFlags_v2(device, flags);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    CUresult status;
    if ((status = find_primary(device)) || (status = ANSWER(flags, primary->flags)))
        return status;
    return ANSWER(active, primary->active);
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice device)
{
    CUresult status;
    if ((status = device_check(device)) || (status = check_flags(flags)))
        return status;
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    struct context *context = object_new(&context_type, sizeof *context, NULL);
    if (!context)
        return CUDA_ERROR_OUT_OF_MEMORY;
    context->flags = flags;
    context->users = 1;
    if ((status = activate(context)) || (status = cuCtxPushCurrent_v2(context->object.handle))) {
        empty_out(context);
        object_close(context);
        return status;
    }
    return ANSWER(handle, context->object.handle);
}

CUresult cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinities, int count, unsigned flags, CUdevice device)
{
    if (affinities && count)
        return CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY;
    return cuCtxCreate_v2(handle, flags, device);
}

CUresult cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *params, unsigned flags, CUdevice device)
{
    if (!params)
        return cuCtxCreate_v2(handle, flags, device);
    if (params->cigParams)
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "the CPU device shares no context with a graphics API");
    return cuCtxCreate_v3(handle, params->execAffinityParams, params->numExecAffinityParams, flags, device);
}

CUresult cuCtxDestroy_v2(CUcontext handle)
{
    struct context *context = NULL;
    CUresult status = handle ? context_find(&context, handle) : CUDA_ERROR_INVALID_VALUE;
    if (status)
        return status;
    if (context == primary)
        return REFUSE(CUDA_ERROR_INVALID_CONTEXT, "the primary context is released or reset, not destroyed");
    struct handles *stack = &this_thread()->contexts;
    if (stack->count && stack->items[stack->count - 1] == handle)
        stack->count--;
    deactivate(context);
    object_close(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxAttach(CUcontext *handle, unsigned flags)
{
    struct context *context = NULL;
    CUresult status = handle && !flags ? context_find(&context, NULL) : CUDA_ERROR_INVALID_VALUE;
    if (status)
        return status;
    context->users++;
    return ANSWER(handle, context->object.handle);
}

CUresult cuCtxDetach(CUcontext handle)
{
    struct context *context = NULL;
    CUresult status = context_find(&context, NULL);
    if (status || context->object.handle != handle)
        return status ? status : REFUSE(CUDA_ERROR_INVALID_CONTEXT, "only the current context can be detached");
    if (context == primary)
        return cuDevicePrimaryCtxRelease_v2(0);
    return --context->users ? CUDA_SUCCESS : cuCtxDestroy_v2(handle);
}

CUresult cuCtxPushCurrent_v2(CUcontext handle)
{
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    if (!object_find(&context_type, handle))
        return CUDA_ERROR_INVALID_CONTEXT;
    return handles_push(&this_thread()->contexts, handle) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle)
{
    struct handles *stack = &this_thread()->contexts;
    if (!stack->count)
        return REFUSE(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    stack->count--;
    if (handle)
        *handle = stack->items[stack->count];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext handle)
{
    struct handles *stack = &this_thread()->contexts;
    if (handle && !object_find(&context_type, handle))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (stack->count)
        stack->count--;
    return handle ? cuCtxPushCurrent_v2(handle) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *handle)
{
    const struct handles *stack = &this_thread()->contexts;
    return ANSWER(handle, stack->count ? stack->items[stack->count - 1] : NULL);
}

CUresult cuCtxSetFlags(unsigned flags)
{
    struct context *context = NULL;
    CUresult status;
    if ((status = context_current(&context)) || (status = check_flags(flags)))
        return status;
    context->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize_v2(CUcontext handle)
{
    struct context *context = NULL;
    CUresult status;
    if ((status = context_find(&context, handle)) || (status = capture_forbid_context(context)))
        return status;
    return context_wait(context);
}

CUresult cuCtxSynchronize(void)
{
    return cuCtxSynchronize_v2(NULL);
}
