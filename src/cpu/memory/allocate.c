/* Allocating and freeing device, managed and pinned memory, and registering the program's own. */
#include "cpu/memory/mempool.h"
#include "cpu/streams/capture.h"

#include <sys/mman.h>

enum { PITCH_ALIGNMENT = 512 };

static CUresult context_to_allocate(struct context **out)
{
    CUresult status = context_current(out);
    return status ? status : capture_forbid_unsafe();
}

static CUresult allocate(CUdeviceptr *address, enum memory_kind kind, size_t size, unsigned flags)
{
    struct context *context = NULL;
    struct allocation *allocation = NULL;
    CUresult status = context_to_allocate(&context);
    if (status)
        return status;
    if (!address || (!size && kind != MEMORY_PINNED))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "an allocation needs a size, and a place for its address");
    *address = 0;
    if (!size || (status = memory_alloc(&allocation, context, kind, size)) ||
        (status = memory_hand_out(allocation, context)))
        return status;
    allocation->flags = flags;
    return ANSWER(address, allocation->range.start);
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    return allocate(address, MEMORY_DEVICE, size, 0);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height, unsigned element_size)
{
    size_t size = 0;
    if (!pitch || (element_size != 4 && element_size != 8 && element_size != 16))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the element size must be 4, 8 or 16");
    if (width > SIZE_MAX / 2 || __builtin_mul_overflow(align_up(width, PITCH_ALIGNMENT), height, &size))
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult status = allocate(address, MEMORY_DEVICE, size, 0);
    return status ? status : ANSWER(pitch, align_up(width, PITCH_ALIGNMENT));
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "managed memory is attached globally or to the host");
    return allocate(address, MEMORY_MANAGED, size, 0);
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    if (!pointer || flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED))
        return CUDA_ERROR_INVALID_VALUE;
    CUdeviceptr address = 0;
    CUresult status = allocate(&address, MEMORY_PINNED, size, flags | CU_MEMHOSTALLOC_DEVICEMAP);
    return status ? status : ANSWER(pointer, (void *)address);
}

CUresult cuMemAllocHost_v2(void **pointer, size_t size)
{
    return cuMemHostAlloc(pointer, size, 0);
}

/* `kinds` has a bit for each that the call frees. */
static CUresult find_to_free(struct allocation **out, uint64_t address, unsigned kinds)
{
    struct allocation *allocation = *out = memory_find(address);
    if (!allocation || !(kinds >> allocation->kind & 1))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%p is not allocated, or not in the way that this call frees",
                      (void *)address);
    if (allocation->range.start != address)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%p is inside an allocation, not at its start", (void *)address);
    if (allocation->internal || allocation->freed_by || (allocation->in_graph && !allocation->graph_live))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%p is not the program's to free", (void *)address);
    return CUDA_SUCCESS;
}

static CUresult free_after_work(uint64_t address, unsigned kinds)
{
    if (!address)
        return CUDA_SUCCESS;
    struct context *context = NULL;
    struct allocation *allocation = NULL;
    CUresult status = find_to_free(&allocation, address, kinds);
    if (status || (!(context = allocation->context) && (status = context_current(&context))))
        return status;
    /* Another thread may free it during the wait. */
    if ((status = context_quiesce(context)) || (status = find_to_free(&allocation, address, kinds)))
        return status;
    mempool_free(allocation);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    return free_after_work(address, 1 << MEMORY_DEVICE | 1 << MEMORY_MANAGED);
}

CUresult cuMemFreeHost(void *pointer)
{
    return free_after_work((uintptr_t)pointer, 1 << MEMORY_PINNED);
}

static bool is_mapped(struct range range)
{
    uint64_t start = range.start & ~(heap_page_size() - 1);
    return msync((void *)start, range.start + range.size - start, MS_ASYNC) == 0;
}

CUresult cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags)
{
    struct context *context = NULL;
    CUresult status = context_to_allocate(&context);
    if (status)
        return status;
    struct range range = {(uintptr_t)pointer, size}, heap = heap_range();
    if (!pointer || !size || size > UINT64_MAX - range.start || flags >= 2 * CU_MEMHOSTREGISTER_READ_ONLY)
        return CUDA_ERROR_INVALID_VALUE;
    if (flags & (CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY))
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "the CPU device registers only ordinary, writable memory");
    if (range_compare(&range, &heap) == 0)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "memory that the driver allocated cannot be registered");
    if (memory_find_overlap(range))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    if (!is_mapped(range))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the %zu bytes at %p are not all mapped", size, pointer);
    struct allocation *allocation = NULL;
    if (!(status = memory_adopt(&allocation, context, MEMORY_REGISTERED, range)))
        allocation->flags = flags | CU_MEMHOSTREGISTER_DEVICEMAP;
    return status;
}

CUresult cuMemHostUnregister(void *pointer)
{
    struct context *context = NULL;
    CUresult status = pointer ? context_current(&context) : CUDA_ERROR_INVALID_VALUE;
    if (status)
        return status;
    if (!memory_find((uintptr_t)pointer))
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    return free_after_work((uintptr_t)pointer, 1 << MEMORY_REGISTERED);
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    struct context *context = NULL;
    CUresult status = context_current(&context);
    if (!status && available)
        *available = memory_available();
    if (!status && total)
        *total = memory_total();
    return status;
}
