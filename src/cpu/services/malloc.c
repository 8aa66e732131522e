/* The device heap, which malloc, new and the device's cudaMalloc share. It is set aside at its first use. */
#include "cpu/check/check.h"
#include "cpu/check/regions.h"
#include "cpu/memory/memory.h"
#include "cpu/services/state.h"

bool services_heap_in_use(struct services *services)
{
    return services->heap_in_use;
}

static void open_heap(struct services *services)
{
    driver_lock();
    size_t size = services->context->limits[CU_LIMIT_MALLOC_HEAP_SIZE] & -(size_t)POOL_ALIGNMENT;
    if (services->context->checker && size < SIZE_MAX / 2)
        size *= 2; /* for the margins */
    struct allocation *memory = NULL;
    if (!services->heap_in_use && size && !memory_alloc(&memory, services->context, MEMORY_DEVICE, size)) {
        if (services->context->checker)
            regions_forget(memory->range); /* its blocks are added one by one */
        pthread_mutex_lock(&services->heap_lock);
        services->heap_in_use = address_pool_add(&services->heap, memory->range.start, size);
        pthread_mutex_unlock(&services->heap_lock);
        if (!services->heap_in_use)
            memory_free(memory);
    }
    driver_unlock();
}

static uint64_t allocate(struct exec_thread *thread, uint64_t size, uint64_t alignment)
{
    struct services *services = grid_of(thread)->services;
    if (!services->heap_in_use)
        open_heap(services);
    pthread_mutex_lock(&services->heap_lock);
    bool checked = services->context->checker && size < INT64_MAX;
    uint64_t address = address_pool_take(&services->heap, size + (checked ? CHECK_HEAP_MARGIN : 0), alignment);
    pthread_mutex_unlock(&services->heap_lock);
    if (checked && address)
        check_malloc(thread, address, size);
    return address;
}

uint64_t service_malloc(struct exec_thread *thread, const void *args)
{
    const uint64_t *size = args;
    return allocate(thread, *size, POOL_ALIGNMENT);
}

uint64_t service_aligned_malloc(struct exec_thread *thread, const void *args)
{
    const struct {
        uint64_t size, alignment;
    } *call = args;
    if (!call->alignment || call->alignment & (call->alignment - 1))
        return 0;
    return allocate(thread, call->size, call->alignment);
}

uint64_t service_free(struct exec_thread *thread, const void *args)
{
    const uint64_t *address = args;
    struct services *services = grid_of(thread)->services;
    if (!*address)
        return 0;
    if (services->context->checker)
        check_free(thread, *address);
    pthread_mutex_lock(&services->heap_lock);
    bool known = address_pool_return(&services->heap, *address);
    pthread_mutex_unlock(&services->heap_lock);
    if (!known)
        exec_thread_fault(thread, LANES_FAULT_ADDRESS, *address);
    return 0;
}

uint64_t service_runtime_malloc(struct exec_thread *thread, const void *args)
{
    const struct {
        uint64_t out, size;
    } *call = args;
    if (!call->out)
        return runtime_return(thread, RUNTIME_INVALID_VALUE);
    uint64_t address = call->size ? allocate(thread, call->size, POOL_ALIGNMENT) : 0;
    thread_store(thread, call->out, &address, sizeof address);
    return runtime_return(thread, address ? RUNTIME_SUCCESS : call->size ? RUNTIME_NO_MEMORY : RUNTIME_INVALID_VALUE);
}

uint64_t service_runtime_free(struct exec_thread *thread, const void *args)
{
    service_free(thread, args);
    return RUNTIME_SUCCESS;
}
