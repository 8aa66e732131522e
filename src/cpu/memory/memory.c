#include "cpu/memory/memory.h"

#include "base/alloc.h"
#include "cpu/check/regions.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>

static void *allocations; /* a tsearch() tree */
static size_t charged;

/* Readers touch memory without the driver's lock; a writer holds that lock, and is about to take memory away. */
static pthread_rwlock_t accesses = PTHREAD_RWLOCK_INITIALIZER;

/* Running kernels ask about registered memory, so it is in a second tree with a lock of its own. */
static void *registered;
static pthread_rwlock_t registered_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

size_t memory_total(void)
{
    static size_t total;
    if (!total) {
        size_t size = exec_memory_size();
        total = MIN(size, heap_range().size / 2);
    }
    return total;
}

size_t memory_available(void)
{
    return memory_total() - charged;
}

CUresult memory_charge(size_t size)
{
    if (size > memory_available()) {
        explain_with(error_new(GANTRY_ERROR_MEMORY, "%zu bytes were asked for, and the device has %zu free", size,
                               memory_available()));
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    charged += size;
    return CUDA_SUCCESS;
}

void memory_refund(size_t size)
{
    charged -= size;
}

static bool set_registered(struct allocation *allocation, bool present)
{
    pthread_rwlock_wrlock(&registered_lock);
    void *done =
        present ? tsearch(allocation, &registered, range_compare) : tdelete(allocation, &registered, range_compare);
    pthread_rwlock_unlock(&registered_lock);
    return done;
}

bool memory_is_registered(uint64_t address, size_t size)
{
    pthread_rwlock_rdlock(&registered_lock);
    struct allocation **found = tfind(&(struct range){address, 1}, &registered, range_compare);
    bool allowed = found && range_holds((*found)->range, address, size);
    pthread_rwlock_unlock(&registered_lock);
    return allowed;
}

static bool track(const struct allocation *allocation)
{
    enum memory_kind kind = allocation->kind;
    return regions_add(allocation->range, kind == MEMORY_DEVICE   ? REGION_DEVICE
                                          : kind == MEMORY_MAPPED ? REGION_MAPPED
                                                                  : REGION_HOSTED);
}

static void track_node(const void *node, VISIT visit, void *complete)
{
    if (visit == postorder || visit == leaf)
        *(bool *)complete &= track(*(struct allocation *const *)node);
}

bool memory_start_tracking(void)
{
    bool complete = true;
    if (!regions_tracked)
        twalk_r(allocations, track_node, &complete);
    if (!complete)
        regions_forget((struct range){0, UINT64_MAX});
    return (regions_tracked = complete);
}

void memory_set_owner(struct allocation *allocation, struct context *context)
{
    ring_remove(&allocation->link);
    if ((allocation->context = context))
        ring_append(&context->allocations, &allocation->link);
}

CUresult memory_adopt(struct allocation **out, struct context *context, enum memory_kind kind, struct range range)
{
    static uint64_t last_id;
    struct allocation *allocation = mem_alloc(1, sizeof *allocation);
    if (!allocation)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *allocation = (struct allocation){.range = range, .kind = kind, .id = ++last_id};
    if (!tsearch(allocation, &allocations, range_compare) ||
        (kind == MEMORY_REGISTERED && !set_registered(allocation, true)) || (regions_tracked && !track(allocation))) {
        if (kind == MEMORY_REGISTERED)
            set_registered(allocation, false);
        tdelete(allocation, &allocations, range_compare);
        mem_free(allocation);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    memory_set_owner(allocation, context);
    *out = allocation;
    return CUDA_SUCCESS;
}

CUresult memory_take(struct allocation **out, struct context *context, enum memory_kind kind, struct range block)
{
    if (block.start && !memory_adopt(out, context, kind, block)) {
        (*out)->internal = true;
        return CUDA_SUCCESS;
    }
    if (block.start)
        heap_free(block.start);
    memory_refund(block.size);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult memory_alloc(struct allocation **out, struct context *context, enum memory_kind kind, size_t size)
{
    size = MAX(size, 1);
    CUresult status = memory_charge(size);
    if (status)
        return status;
    size_t margin = regions_tracked ? regions_margin(size) : 0;
    return memory_take(out, context, kind, (struct range){heap_alloc(size + margin, kind == MEMORY_DEVICE), size});
}

CUresult memory_hand_out(struct allocation *allocation, const struct context *context)
{
    allocation->internal = false;
    if (!context->checker || regions_hand_out(allocation->range.start, context->checker))
        return CUDA_SUCCESS;
    memory_free(allocation);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

void memory_free(struct allocation *allocation)
{
    if (!allocation)
        return;
    memory_await_accesses();
    tdelete(allocation, &allocations, range_compare);
    ring_remove(&allocation->link);
    if (regions_tracked)
        regions_remove(allocation->range);
    if (allocation->kind == MEMORY_REGISTERED) {
        set_registered(allocation, false);
    } else if (allocation->kind == MEMORY_MAPPED) {
        heap_discard(allocation->range);
    } else {
        heap_free(allocation->range.start);
        memory_refund(allocation->range.size);
    }
    mem_free(allocation->advice);
    mem_free(allocation->opening);
    mem_free(allocation);
}

void memory_free_all(struct context *context)
{
    ring_foreach(link, &context->allocations)
        memory_free(CONTAINER_OF(link, struct allocation, link));
}

struct allocation *memory_find_overlap(struct range range)
{
    struct allocation **found = tfind(&range, &allocations, range_compare);
    return found ? *found : NULL;
}

struct allocation *memory_find(uint64_t address)
{
    return memory_find_overlap((struct range){address, 1});
}

CUresult memory_check(uint64_t address, size_t size, bool write)
{
    const struct allocation *allocation = memory_find(address);
    if (!allocation)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%#" PRIx64 " is in no allocation of the device", address);
    unsigned needed = write ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_READ;
    for (;;) {
        bool mapped = allocation->kind == MEMORY_MAPPED;
        if (mapped && allocation->flags < needed)
            return REFUSE(CUDA_ERROR_INVALID_VALUE, "cuMemSetAccess has not allowed this access to %#" PRIx64, address);
        uint64_t end = allocation->range.start + allocation->range.size;
        if (size <= end - address)
            return CUDA_SUCCESS;
        const struct allocation *next = mapped ? memory_find(end) : NULL;
        if (!next || next->kind != MEMORY_MAPPED) {
            return REFUSE(CUDA_ERROR_INVALID_VALUE,
                          "%zu bytes at %#" PRIx64 " pass the end of an allocation of %" PRIu64 " bytes", size, address,
                          allocation->range.size);
        }
        allocation = next;
    }
}

void memory_begin_access(void)
{
    pthread_rwlock_rdlock(&accesses);
    driver_unlock();
}

void memory_end_access(void)
{
    pthread_rwlock_unlock(&accesses);
    driver_lock();
}

void memory_await_accesses(void)
{
    pthread_rwlock_wrlock(&accesses);
    pthread_rwlock_unlock(&accesses);
}

void memory_report_lost(struct context *context, const char *work)
{
    gantry_error *reason = error_new(GANTRY_ERROR_FAULT, "%s uses memory that has been freed", work);
    announce(reason);
    context_fail(context, CUDA_ERROR_ILLEGAL_ADDRESS, reason);
}

CUresult memory_check_location(const CUmemLocation *location)
{
    if (location && location->type == CU_MEM_LOCATION_TYPE_DEVICE)
        return device_check(location->id);
    if (!location || location->type < CU_MEM_LOCATION_TYPE_HOST ||
        location->type > CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the location is neither the device nor the host");
    return CUDA_SUCCESS;
}
