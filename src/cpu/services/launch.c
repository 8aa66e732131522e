/* Child launches. A thread asks for a buffer in device memory, stores the parameters there and launches it. The launch
 * takes a copy, so the buffer is free again at once. */
#include "base/alloc.h"
#include "cpu/check/regions.h"
#include "cpu/core/thread.h"
#include "cpu/memory/memory.h"
#include "cpu/services/state.h"

#include <search.h>
#include <string.h>

enum { BUFFER_ALIGNMENT = 64, BUFFERS_STEP = 1 << 20, BUFFERS_LIMIT = 1 << 30 };

struct shape {
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared;
};

struct buffer {
    uint64_t address, size;
    uint64_t kernel; /* this and the shape come with the buffer in the second interface */
    struct shape shape;
};

struct child {
    struct work work;
    struct exec_kernel *kernel;
    struct shape shape;
    uint32_t cluster[3];
    alignas(16) uint8_t params[];
};

enum runtime_status runtime_find_kernel(struct function **out, struct grid *grid, uint64_t address)
{
    CUresult status = function_at(out, grid->services->context, address);
    if (status == CUDA_SUCCESS)
        return RUNTIME_SUCCESS;
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        return RUNTIME_NO_MEMORY;
    /* A GPU would have run this kernel, so the program has no reason to look for an error. */
    const gantry_error *reason = this_thread()->last_error;
    if (reason && reason->code == GANTRY_ERROR_UNSUPPORTED)
        grid_fail(grid, error_copy(reason));
    return RUNTIME_INVALID_FUNCTION;
}

static int compare_buffers(const void *left, const void *right)
{
    const struct buffer *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static uint64_t take_buffer_memory(struct services *services, uint64_t size)
{
    uint64_t address = address_pool_take(&services->buffers, size, BUFFER_ALIGNMENT);
    struct allocation *more = NULL;
    if (address || services->buffers_size >= BUFFERS_LIMIT ||
        memory_alloc(&more, services->context, MEMORY_DEVICE, BUFFERS_STEP))
        return address;
    if (!address_pool_add(&services->buffers, more->range.start, BUFFERS_STEP)) {
        memory_free(more);
        return 0;
    }
    if (services->context->checker)
        regions_overlook(more->range.start);
    services->buffers_size += BUFFERS_STEP;
    return address_pool_take(&services->buffers, size, BUFFER_ALIGNMENT);
}

/* Gives `wanted` its address. */
static enum runtime_status open_buffer(struct grid *grid, struct buffer *wanted)
{
    struct buffer *buffer = mem_alloc(1, sizeof *buffer);
    if (!buffer)
        return RUNTIME_NO_MEMORY;
    *buffer = *wanted;
    buffer->address = take_buffer_memory(grid->services, buffer->size);
    if (!buffer->address || !tsearch(buffer, &grid->buffers, compare_buffers)) {
        address_pool_return(&grid->services->buffers, buffer->address);
        mem_free(buffer);
        return RUNTIME_NO_MEMORY;
    }
    wanted->address = buffer->address;
    return RUNTIME_SUCCESS;
}

/* Withdraws the buffer, but leaves its memory for the caller to return. False if the grid has none there. */
static bool close_buffer(struct buffer *out, struct grid *grid, uint64_t address)
{
    struct buffer **found = tfind(&(struct buffer){.address = address}, &grid->buffers, compare_buffers);
    if (!found)
        return false;
    struct buffer *buffer = *found;
    *out = *buffer;
    tdelete(buffer, &grid->buffers, compare_buffers);
    mem_free(buffer);
    return true;
}

void grid_drop_buffers(struct grid *grid)
{
    struct buffer buffer;
    while (grid->buffers && close_buffer(&buffer, grid, (*(struct buffer **)grid->buffers)->address))
        address_pool_return(&grid->services->buffers, buffer.address);
}

static void apply_shape(struct exec_launch *launch, const struct shape *shape)
{
    memcpy(launch->grid, shape->grid, sizeof launch->grid);
    memcpy(launch->block, shape->block, sizeof launch->block);
    launch->dynamic_shared = shape->dynamic_shared;
}

static gantry_error *run_child(struct work *work, struct grid *grid, enum lanes_fault *fault)
{
    const struct child *child = CONTAINER_OF(work, struct child, work);
    apply_shape(&grid->launch, &child->shape);
    memcpy(grid->launch.cluster, child->cluster, sizeof child->cluster);
    grid->launch.kernel = child->kernel;
    grid->launch.params = child->params;
    grid->launch.cooperative = false;
    return exec_run(&grid->launch, fault);
}

static enum runtime_status check_shape(const struct function *function, struct exec_launch *launch)
{
    switch (function_check_launch(function, launch)) {
    case CUDA_SUCCESS:
        return RUNTIME_SUCCESS;
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
        return RUNTIME_INVALID_CLUSTER;
    default:
        return RUNTIME_INVALID_CONFIGURATION;
    }
}

static enum runtime_status queue_child(struct grid *grid, const struct buffer *buffer, uint64_t stream)
{
    struct function *function = NULL;
    struct exec_launch launch = {0};
    enum runtime_status status;
    apply_shape(&launch, &buffer->shape);
    if ((status = runtime_find_kernel(&function, grid, buffer->kernel)) || (status = check_shape(function, &launch)))
        return status;

    size_t size = function->ptx->param_size;
    struct child *child = mem_alloc(1, sizeof *child + size);
    if (!child)
        return RUNTIME_NO_MEMORY;
    child->work = (struct work){.run = run_child, .function = object_retain(function)};
    child->kernel = launch.kernel;
    child->shape = buffer->shape;
    memcpy(child->shape.grid, launch.grid, sizeof launch.grid); /* the kernel may count it in clusters */
    memcpy(child->cluster, launch.cluster, sizeof child->cluster);
    if (buffer->address)
        memcpy(child->params, (const void *)buffer->address, MIN(size, buffer->size));
    return grid_queue(grid, &child->work, stream);
}

uint64_t service_get_parameter_buffer(struct exec_thread *thread, const void *args)
{
    const struct {
        uint64_t alignment, size;
    } *call = args;
    struct buffer buffer = {.size = call->size};
    driver_lock();
    enum runtime_status status =
        call->size > EXEC_MAX_PARAMS ? RUNTIME_INVALID_VALUE : open_buffer(grid_of(thread), &buffer);
    driver_unlock();
    runtime_return(thread, status);
    return buffer.address;
}

uint64_t service_get_parameter_buffer_v2(struct exec_thread *thread, const void *args)
{
    const struct {
        uint64_t kernel;
        struct shape shape;
    } *call = args;
    struct buffer buffer = {.kernel = call->kernel, .shape = call->shape};
    struct function *function = NULL;
    driver_lock();
    enum runtime_status status = runtime_find_kernel(&function, grid_of(thread), call->kernel);
    if (!status) {
        buffer.size = function->ptx->param_size;
        status = open_buffer(grid_of(thread), &buffer);
    }
    driver_unlock();
    runtime_return(thread, status);
    return buffer.address;
}

uint64_t service_launch(struct exec_thread *thread, const void *args)
{
    const struct {
        uint64_t kernel, buffer;
        struct shape shape;
        uint64_t stream;
    } *call = args;
    struct grid *grid = grid_of(thread);
    struct buffer buffer = {0};
    enum runtime_status status = RUNTIME_INVALID_VALUE;
    driver_lock();
    if (!call->buffer || close_buffer(&buffer, grid, call->buffer)) {
        buffer.kernel = call->kernel;
        buffer.shape = call->shape;
        status = queue_child(grid, &buffer, call->stream);
        address_pool_return(&grid->services->buffers, buffer.address);
    }
    driver_unlock();
    return runtime_return(thread, status);
}

uint64_t service_launch_v2(struct exec_thread *thread, const void *args)
{
    const struct {
        uint64_t buffer, stream;
    } *call = args;
    struct grid *grid = grid_of(thread);
    struct buffer buffer;
    enum runtime_status status = RUNTIME_INVALID_VALUE;
    driver_lock();
    if (close_buffer(&buffer, grid, call->buffer)) {
        status = queue_child(grid, &buffer, call->stream);
        address_pool_return(&grid->services->buffers, buffer.address);
    }
    driver_unlock();
    return runtime_return(thread, status);
}
