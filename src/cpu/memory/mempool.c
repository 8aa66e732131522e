/* An allocation is made at once, and freed when its stream gets there. A pool keeps accounts and no memory. */
#include "cpu/memory/mempool.h"

#include "cpu/memory/interprocess.h"
#include "cpu/streams/capture.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { POOL_KINDS = MEMORY_PINNED + 1, REUSE_FLAGS = 3, REUSE_SEARCH = 16 };

struct mempool {
    struct object object;
    CUmemPoolProps properties;
    enum memory_kind kind;
    bool is_default, imported;
    int file; /* an empty one that stands for the pool in other processes, or -1 */
    int reuse[REUSE_FLAGS];
    uint64_t release_threshold, used, used_high, reserved_high;
    CUmemAccess_flags device_access;
    struct ring leaving; /* free_ops that are queued */
};

struct free_op {
    struct op op;
    struct allocation *allocation; /* NULL once it has been freed or reused */
    uint64_t stream;               /* an id */
    struct ring link;
};

static void free_pool(struct object *object)
{
    const struct mempool *pool = (struct mempool *)object;
    if (pool->file >= 0)
        close(pool->file);
}

static const struct object_type pool_type = {.name = "memory pool", .free = free_pool};
static struct mempool *default_pools[POOL_KINDS];
static CUmemoryPool current_pools[POOL_KINDS];

static enum memory_kind kind_of(CUmemAllocationType type, CUmemLocationType location)
{
    if (type == CU_MEM_ALLOCATION_TYPE_MANAGED)
        return MEMORY_MANAGED;
    return location == CU_MEM_LOCATION_TYPE_DEVICE ? MEMORY_DEVICE : MEMORY_PINNED;
}

static CUresult pool_new(struct mempool **out, const CUmemPoolProps *properties)
{
    bool managed = properties->allocType == CU_MEM_ALLOCATION_TYPE_MANAGED;
    CUresult status =
        managed && !properties->location.type ? CUDA_SUCCESS : memory_check_location(&properties->location);
    if (status || (!managed && properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED))
        return CUDA_ERROR_INVALID_VALUE;
    enum memory_kind kind = kind_of(properties->allocType, properties->location.type);
    if (properties->handleTypes & ~(kind == MEMORY_DEVICE ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR : 0))
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "only a pool of device memory is shared, through a file descriptor");
    struct mempool *pool = object_new(&pool_type, sizeof *pool, NULL);
    if (!pool)
        return CUDA_ERROR_OUT_OF_MEMORY;
    pool->properties = *properties;
    pool->kind = kind;
    pool->file = -1;
    for (int i = 0; i < REUSE_FLAGS; i++)
        pool->reuse[i] = 1;
    if (kind != MEMORY_PINNED)
        pool->device_access = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    *out = pool;
    return CUDA_SUCCESS;
}

static CUresult find_pool(struct mempool **out, CUmemoryPool handle)
{
    return (*out = object_find(&pool_type, handle)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult find_to_allocate(struct mempool **out, CUmemoryPool handle)
{
    CUresult status = find_pool(out, handle);
    if (!status && (*out)->imported)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "only the process that made a pool can allocate from it");
    return status;
}

CUresult cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties)
{
    struct mempool *pool = NULL;
    CUresult status = handle && properties ? pool_new(&pool, properties) : CUDA_ERROR_INVALID_VALUE;
    return status ? status : ANSWER(handle, pool->object.handle);
}

CUresult cuMemPoolDestroy(CUmemoryPool handle)
{
    struct mempool *pool = NULL;
    if (find_pool(&pool, handle) || pool->is_default)
        return CUDA_ERROR_INVALID_VALUE;
    object_close(pool);
    return CUDA_SUCCESS;
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool *handle, CUmemLocation *location, CUmemAllocationType type)
{
    if (!location || (location->type && memory_check_location(location)))
        return CUDA_ERROR_INVALID_VALUE;
    struct mempool **pool = &default_pools[kind_of(type, location->type)];
    CUresult status =
        *pool ? CUDA_SUCCESS : pool_new(pool, &(CUmemPoolProps){.allocType = type, .location = *location});
    if (status)
        return status;
    (*pool)->is_default = true;
    return ANSWER(handle, (*pool)->object.handle);
}

CUresult cuMemGetMemPool(CUmemoryPool *handle, CUmemLocation *location, CUmemAllocationType type)
{
    CUresult status = cuMemGetDefaultMemPool(handle, location, type);
    if (!status && object_peek(&pool_type, current_pools[kind_of(type, location->type)]))
        *handle = current_pools[kind_of(type, location->type)];
    return status;
}

CUresult cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type, CUmemoryPool handle)
{
    struct mempool *pool = NULL;
    if (!location || (location->type && memory_check_location(location)) || find_to_allocate(&pool, handle))
        return CUDA_ERROR_INVALID_VALUE;
    enum memory_kind kind = kind_of(type, location->type);
    if (kind != pool->kind)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the pool is for another kind of memory");
    current_pools[kind] = handle;
    return CUDA_SUCCESS;
}

#define ON_DEVICE(device) &(CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, device}, CU_MEM_ALLOCATION_TYPE_PINNED

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *handle, CUdevice device)
{
    CUresult status = device_check(device);
    return status ? status : cuMemGetDefaultMemPool(handle, ON_DEVICE(device));
}

CUresult cuDeviceGetMemPool(CUmemoryPool *handle, CUdevice device)
{
    return cuMemGetMemPool(handle, ON_DEVICE(device));
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle)
{
    return cuMemSetMemPool(ON_DEVICE(device), handle);
}

/* NULL for the other attributes. */
static int *reuse_flag(struct mempool *pool, CUmemPool_attribute attribute)
{
    unsigned index = attribute - CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES;
    return index < REUSE_FLAGS ? &pool->reuse[index] : NULL;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    struct mempool *pool = NULL;
    if (!value || find_pool(&pool, handle))
        return CUDA_ERROR_INVALID_VALUE;
    if (reuse_flag(pool, attribute))
        return ANSWER((int *)value, *reuse_flag(pool, attribute));
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return ANSWER((uint64_t *)value, pool->release_threshold);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return ANSWER((uint64_t *)value, pool->used);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
        return ANSWER((uint64_t *)value, pool->reserved_high);
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return ANSWER((uint64_t *)value, pool->used_high);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    struct mempool *pool = NULL;
    if (!value || find_pool(&pool, handle))
        return CUDA_ERROR_INVALID_VALUE;
    if (reuse_flag(pool, attribute))
        return ANSWER(reuse_flag(pool, attribute), *(int *)value != 0);
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        pool->release_threshold = *(uint64_t *)value;
        return CUDA_SUCCESS;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        if (*(uint64_t *)value)
            return REFUSE(CUDA_ERROR_INVALID_VALUE, "a high-water mark can only be reset to 0");
        *(attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH ? &pool->used_high : &pool->reserved_high) = pool->used;
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t keep)
{
    (void)keep;
    struct mempool *pool = NULL;
    return find_pool(&pool, handle);
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags *access, CUmemoryPool handle, CUmemLocation *location)
{
    struct mempool *pool = NULL;
    if (find_pool(&pool, handle) || memory_check_location(location))
        return CUDA_ERROR_INVALID_VALUE;
    if (location->type == CU_MEM_LOCATION_TYPE_DEVICE)
        return ANSWER(access, pool->device_access);
    return ANSWER(access,
                  pool->kind == MEMORY_DEVICE ? CU_MEM_ACCESS_FLAGS_PROT_NONE : CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

CUresult cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *accesses, size_t count)
{
    struct mempool *pool = NULL;
    CUresult status = accesses || !count ? find_pool(&pool, handle) : CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; !status && i < count; i++) {
        if ((status = memory_check_location(&accesses[i].location)))
            break;
        if (accesses[i].flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
            return REFUSE(CUDA_ERROR_INVALID_DEVICE, "the device's access to a pool cannot be narrowed");
        if (accesses[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE)
            pool->device_access = accesses[i].flags;
    }
    return status;
}

void mempool_free(struct allocation *allocation)
{
    if (allocation->graph_live) {
        graph_memory_set_live(allocation, false);
        return;
    }
    if (allocation->pool) {
        allocation->pool->used -= allocation->range.size;
        object_release(allocation->pool);
    }
    memory_free(allocation);
}

/* Takes the allocation back from the operation that was to free it. */
static struct allocation *reprieve(struct free_op *op)
{
    struct allocation *allocation = op->allocation;
    ring_remove(&op->link);
    op->allocation = NULL;
    if (allocation)
        allocation->freed_by = NULL;
    return allocation;
}

/* A loop that allocates and frees runs far ahead of its stream, and must not hold every round's memory at once. */
static struct allocation *reuse(struct mempool *pool, const struct stream *stream, size_t size)
{
    struct ring *link = ring_empty(&pool->leaving) ? &pool->leaving : pool->leaving.previous;
    for (int tries = 0; link != &pool->leaving && tries < REUSE_SEARCH; link = link->previous, tries++) {
        struct free_op *op = CONTAINER_OF(link, struct free_op, link);
        if (op->stream == stream->id && op->allocation->range.size == size)
            return reprieve(op);
    }
    return NULL;
}

static bool has_room(const struct mempool *pool, size_t size)
{
    size_t limit = pool->properties.maxSize;
    return size <= memory_available() && (!limit || pool->used + size <= limit);
}

/* Gives the allocation's address. */
static CUdeviceptr enrol(struct mempool *pool, struct allocation *allocation)
{
    allocation->internal = false;
    allocation->pool = object_retain(pool);
    pool->used += allocation->range.size;
    pool->used_high = MAX(pool->used_high, pool->used);
    pool->reserved_high = MAX(pool->reserved_high, pool->used);
    return allocation->range.start;
}

/* May let go of the lock. */
static CUresult take_from_pool(CUdeviceptr *address, struct mempool *pool, struct context *context, size_t size)
{
    if (!has_room(pool, size) && !ring_empty(&pool->leaving))
        context_drain(context);
    if (!has_room(pool, size))
        return REFUSE(CUDA_ERROR_OUT_OF_MEMORY, "the pool has no room for %zu bytes", size);
    struct allocation *allocation = NULL;
    CUresult status = memory_alloc(&allocation, NULL, pool->kind, size);
    if (!status)
        status = memory_hand_out(allocation, context);
    return status ? status : ANSWER(address, enrol(pool, allocation));
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool handle, CUstream stream_handle)
{
    struct stream *stream = NULL;
    struct mempool *pool = NULL;
    CUresult status;
    if ((status = stream_for_work(&stream, stream_handle)) || (status = find_to_allocate(&pool, handle)) ||
        (status = ANSWER(address, 0)) || !size)
        return status;
    if (stream->capture) {
        CUDA_MEM_ALLOC_NODE_PARAMS params = {.poolProps = pool->properties, .bytesize = size};
        struct op *op = NULL;
        if ((status = alloc_op_new(&op, &params)) || (status = stream_submit(stream, op)))
            return status;
        return ANSWER(address, params.dptr);
    }
    if ((status = capture_forbid_unsafe()))
        return status;
    const struct allocation *reused = reuse(pool, stream, size);
    if (reused)
        return ANSWER(address, reused->range.start);
    struct context *context = object_retain(stream->object.context);
    status = take_from_pool(address, object_retain(pool), context, size);
    object_release(pool);
    object_release(context);
    return status;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
    CUmemoryPool pool = NULL;
    CUresult status = cuDeviceGetMemPool(&pool, 0);
    return status ? status : cuMemAllocFromPoolAsync(address, size, pool, stream);
}

static void run_free(struct op *op, struct context *context)
{
    (void)context;
    struct allocation *allocation = reprieve((struct free_op *)op);
    if (allocation)
        mempool_free(allocation);
}

static void drop_free(struct op *op)
{
    reprieve((struct free_op *)op);
}

/* `allocation` may be NULL in a capture. */
static CUresult free_graph_memory(struct stream *stream, struct allocation *allocation, CUdeviceptr address)
{
    struct op *op = NULL;
    if (!stream->capture && !allocation->graph_live)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the graph's allocation at %#llx is not live", address);
    CUresult status = graph_free_op_new(&op, address);
    if (!status && !(status = stream_submit(stream, op)) && !stream->capture)
        graph_memory_set_live(allocation, false); /* the operation holds it until the stream gets there */
    return status;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    static const struct op_type type = {.node_type = CU_GRAPH_NODE_TYPE_MEM_FREE,
                                        .run = run_free,
                                        .free = drop_free,
                                        .instant = true,
                                        .despite_failure = true};
    struct stream *stream = NULL;
    CUresult status = stream_for_work(&stream, handle);
    if (status || !address)
        return status;
    struct allocation *allocation = memory_find(address);
    if (stream->capture || (allocation && (allocation->in_graph || allocation->graph_live)))
        return free_graph_memory(stream, allocation, address);
    if (!allocation || allocation->range.start != address || allocation->internal || allocation->freed_by ||
        (!allocation->pool && allocation->kind != MEMORY_DEVICE))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%#llx is no allocation that a stream can free", address);

    struct free_op *op = op_new(&type, sizeof *op, NULL);
    if (!op)
        return CUDA_ERROR_OUT_OF_MEMORY;
    op->allocation = allocation;
    op->stream = stream->id;
    allocation->freed_by = op;
    if (allocation->pool)
        ring_append(&allocation->pool->leaving, &op->link);
    /* From here on its context's end must not free it as well. */
    struct context *owner = allocation->context;
    memory_set_owner(allocation, NULL);
    if ((status = stream_submit(stream, &op->op)))
        memory_set_owner(allocation, owner);
    return status;
}

/* The file that stands for a pool, made when it is first needed. */
static CUresult need_file(struct mempool *pool)
{
    if (!pool->properties.handleTypes)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the pool was not created to be shared");
    if (pool->file < 0)
        pool->file = share_new_file("gantry memory pool", 0);
    return pool->file < 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemPoolExportToShareableHandle(void *file, CUmemoryPool handle, CUmemAllocationHandleType type,
                                          unsigned long long flags)
{
    struct mempool *pool = NULL;
    if (!file || flags || type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || find_pool(&pool, handle))
        return CUDA_ERROR_INVALID_VALUE;
    CUresult status = need_file(pool);
    if (status)
        return status;
    *(int *)file = fcntl(pool->file, F_DUPFD_CLOEXEC, 0);
    return *(int *)file < 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool *handle, void *shared, CUmemAllocationHandleType type,
                                            unsigned long long flags)
{
    int file = (int)(intptr_t)shared;
    if (!handle || flags || type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
        return CUDA_ERROR_INVALID_VALUE;
    if (share_size(file) != 0)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "descriptor %d stands for no pool", file);
    struct mempool *pool = NULL;
    CUmemPoolProps properties = {CU_MEM_ALLOCATION_TYPE_PINNED, type, .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUresult status = pool_new(&pool, &properties);
    if (status)
        return status;
    pool->imported = true;
    if ((pool->file = fcntl(file, F_DUPFD_CLOEXEC, 0)) < 0) {
        object_close(pool);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    return ANSWER(handle, pool->object.handle);
}

CUresult cuMemPoolExportPointer(CUmemPoolPtrExportData *data, CUdeviceptr address)
{
    struct ticket ticket;
    interprocess_prepare(address);
    const struct allocation *allocation = memory_find(address);
    if (!data || !allocation || !allocation->pool || allocation->imported)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%#llx does not come from a pool of this process", address);
    CUresult status;
    if ((status = need_file(allocation->pool)) ||
        (status = interprocess_export(&ticket, allocation, SHARE_POOL_MEMORY)))
        return status;
    ticket.pool = share_identity(allocation->pool->file);
    memcpy(data, &ticket, sizeof ticket);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolImportPointer(CUdeviceptr *address, CUmemoryPool handle, CUmemPoolPtrExportData *data)
{
    struct mempool *pool = NULL;
    struct allocation *allocation = NULL;
    struct ticket ticket;
    CUresult status = address && data ? find_pool(&pool, handle) : CUDA_ERROR_INVALID_VALUE;
    if (status || (status = share_read_ticket(&ticket, data, SHARE_POOL_MEMORY)))
        return status;
    if (!pool->imported || share_identity(pool->file) != ticket.pool)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the pool is not an import of the one that the memory comes from");
    status = interprocess_import(&allocation, NULL, &ticket);
    return status ? status : ANSWER(address, enrol(pool, allocation));
}
