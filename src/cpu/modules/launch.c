#include "cpu/modules/launch.h"

#include "cpu/images/images.h"
#include "cpu/memory/memory.h"
#include "cpu/services/services.h"
#include "cpu/streams/capture.h"

#include <stdlib.h>
#include <string.h>

static CUresult copy_packed(char *params, const struct ptx_func *kernel, void **extra)
{
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
        else
            return REFUSE(CUDA_ERROR_INVALID_VALUE, "%p is no key of a launch's extra options", extra[0]);
    }
    if (!kernel->param_size)
        return CUDA_SUCCESS;
    if (!buffer || !size)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "packed arguments need a buffer and its size");
    if (*size > kernel->param_size)
        return REFUSE(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "%s takes %u bytes of arguments, not %zu", kernel->name,
                      kernel->param_size, *size);
    memcpy(params, buffer, *size);
    return CUDA_SUCCESS;
}

static CUresult copy_arguments(char *params, const struct ptx_func *kernel, void **args, void **extra)
{
    if (args && extra && extra[0] != CU_LAUNCH_PARAM_END)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the arguments are given both one by one and packed");
    if (!args && extra)
        return copy_packed(params, kernel, extra);
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        if (!args || !args[i])
            return REFUSE(CUDA_ERROR_INVALID_VALUE, "argument %u of %s is missing", i + 1, kernel->name);
        memcpy(params + kernel->params[i]->offset, args[i], kernel->params[i]->size);
    }
    return CUDA_SUCCESS;
}

static bool host_range_allowed(void *context, uint64_t address, size_t size)
{
    (void)context;
    return memory_is_registered(address, size);
}

static const struct lanes_image *find_image(void *context, uint64_t handle)
{
    return images_find(((struct context *)context)->images, handle);
}

static CUresult status_of_fault(enum lanes_fault fault)
{
    switch (fault) {
    case LANES_FAULT_ADDRESS:
    case LANES_FAULT_STACK:
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    case LANES_FAULT_MISALIGNED:
        return CUDA_ERROR_MISALIGNED_ADDRESS;
    case LANES_FAULT_INSTRUCTION:
        return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case LANES_FAULT_CALL:
        return CUDA_ERROR_INVALID_PC;
    case LANES_FAULT_ASSERT:
        return CUDA_ERROR_ASSERT;
    case LANES_FAULT_CANCELLED:
        return CUDA_ERROR_LAUNCH_TIMEOUT;
    default:
        return CUDA_ERROR_LAUNCH_FAILED;
    }
}

static void run_kernel(struct op *op, struct context *context)
{
    const struct kernel_op *kernel = (struct kernel_op *)op;
    struct exec_launch launch = kernel->launch;
    launch.params = kernel->params;
    launch.stack_limit = context->limits[CU_LIMIT_STACK_SIZE];
    launch.cancel = &context->cancel;
    launch.host_range_allowed = host_range_allowed;
    launch.find_image = find_image;
    launch.owner = context;

    enum lanes_fault fault = EXEC_NO_FAULT;
    driver_unlock();
    gantry_error *error = services_run(context->services, &launch, &fault);
    /* A failed assertion has spoken for itself, and whatever cancelled a kernel is the real cause. */
    if (error && fault != LANES_FAULT_ASSERT && !context->cancel)
        announce(error);
    driver_lock();
    if (error)
        context_fail(context, status_of_fault(fault), error);
}

static void free_kernel_op(struct op *op)
{
    object_release(((struct kernel_op *)op)->function);
}

CUresult kernel_op_new(struct op **out, struct function *function, const struct exec_launch *shape, void **args,
                       void **extra)
{
    static const struct op_type type = {
        .node_type = CU_GRAPH_NODE_TYPE_KERNEL, .run = run_kernel, .free = free_kernel_op};
    struct kernel_op *op = op_new(&type, sizeof *op + function->ptx->param_size, function->module->object.context);
    if (!op)
        return CUDA_ERROR_OUT_OF_MEMORY;
    op->function = object_retain(function);
    op->shape = op->launch = *shape;
    CUresult status;
    if ((status = function_check_launch(function, &op->launch)) ||
        (status = copy_arguments(op->params, function->ptx, args, extra))) {
        op_release(&op->op);
        return status;
    }
    *out = &op->op;
    return CUDA_SUCCESS;
}

CUresult kernel_op_reshape(struct op **out, const struct kernel_op *op, const struct exec_launch *shape)
{
    if (!op->function->object.handle)
        return REFUSE(CUDA_ERROR_INVALID_HANDLE, "the kernel's module has been unloaded");
    return kernel_op_new(out, op->function, shape, NULL, PACKED(op->params, op->function->ptx->param_size));
}

static bool launches_block(void)
{
    static int blocking = -1;
    if (UNLIKELY(blocking < 0)) {
        const char *setting = getenv("CUDA_LAUNCH_BLOCKING");
        blocking = setting && strcmp(setting, "1") == 0;
    }
    return blocking;
}

CUresult launch_submit(CUfunction handle, const struct exec_launch *shape, CUstream stream_handle, void **args,
                       void **extra)
{
    struct stream *stream = NULL;
    struct function *function = object_peek(&function_type, handle);
    CUresult status = stream_for_work(&stream, stream_handle);
    /* Loading lets go of the lock, so the stream is looked for again. */
    if (!status && (!function || !function->kernel) &&
        !(status = function_find(&function, handle, stream->object.context)))
        status = stream_for_work(&stream, stream_handle);
    if (status)
        return status;
    if (function->module->object.context != stream->object.context)
        return REFUSE(CUDA_ERROR_INVALID_HANDLE, "the stream and the kernel %s belong to different contexts",
                      function->ptx->name);
    struct op *op = NULL;
    if ((status = kernel_op_new(&op, function, shape, args, extra)) || (status = stream_submit(stream, op)))
        return stream->capture ? capture_spoil(stream->capture, status) : status;
    return launches_block() && !stream->capture ? stream_wait_for_last(stream) : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **args, void **extra)
{
    struct exec_launch shape = {
        .grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}, .dynamic_shared = shared};
    return launch_submit(function, &shape, stream, args, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                   CUstream stream, void **args)
{
    struct exec_launch shape = {.grid = {grid_x, grid_y, grid_z},
                                .block = {block_x, block_y, block_z},
                                .dynamic_shared = shared,
                                .cooperative = true};
    return launch_submit(function, &shape, stream, args, NULL);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **args, void **extra)
{
    struct exec_launch shape;
    CUresult status;
    if ((status = launch_from_config(&shape, config)) ||
        (status = launch_submit(function, &shape, config->hStream, args, extra)))
        return status;
    /* These events may fire early on a GPU, and at the latest when the kernel ends. */
    for (unsigned i = 0; !status && i < config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &config->attrs[i];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
            status = cuEventRecord(attribute->value.programmaticEvent.event, config->hStream);
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            status = cuEventRecord(attribute->value.launchCompletionEvent.event, config->hStream);
    }
    return status;
}
