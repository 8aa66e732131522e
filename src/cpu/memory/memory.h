/* Allocations: every range of addresses that the device can reach, found by any address in it. */
#pragma once

#include "cpu/core/context.h"
#include "cpu/memory/heap.h"

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_PINNED,
    MEMORY_REGISTERED, /* the program's own */
    MEMORY_MAPPED      /* by cuMemMap */
};

struct allocation {
    struct range range;
    enum memory_kind kind;
    struct context *context; /* frees it when it ends; may be NULL */
    struct ring link;        /* in the context */
    uint64_t id;
    bool internal; /* the driver's, such as a module's variable: no cuMemFree applies to it */
    bool imported; /* another process's */
    bool sync_memops;
    unsigned flags; /* of cuMemHostAlloc or cuMemHostRegister; a mapping's CUmemAccess_flags */

    struct mempool *pool;     /* where stream-ordered memory comes from */
    struct free_op *freed_by; /* the operation that is queued to free it */
    size_t in_graph;          /* how many operations of graphs hold it */
    bool graph_live;          /* a launch has allocated it, and nothing has freed it since */
    struct backing *backing;  /* what a mapping shows */
    struct advice *advice;    /* for managed memory: by page, once there is any */
    struct opening *opening;  /* for memory from cuIpcOpenMemHandle */
};

/* `size` bytes, aligned to 256, of any content, and marked internal. `kind` is device, managed or pinned. */
CUresult memory_alloc(struct allocation **out, struct context *context, enum memory_kind kind, size_t size);
/* The same for a block of the heap that has been charged. Takes both over, and fails if the block's start is 0. */
CUresult memory_take(struct allocation **out, struct context *context, enum memory_kind kind, struct range block);
/* Adds an allocation for addresses that do not come from heap_alloc(). */
CUresult memory_adopt(struct allocation **out, struct context *context, enum memory_kind kind, struct range range);
/* Makes it the program's, which has asked for it in that context. Frees it on failure. */
CUresult memory_hand_out(struct allocation *allocation, const struct context *context);
/* Gives it to another context, or to none. */
void memory_set_owner(struct allocation *allocation, struct context *context);
/* At once: see context_drain() for work that may use it. Accepts NULL. */
void memory_free(struct allocation *allocation);
void memory_free_all(struct context *context);

/* The allocation that holds `address`, or NULL. */
struct allocation *memory_find(uint64_t address);
/* Any that overlaps the range, or NULL. */
struct allocation *memory_find_overlap(struct range range);
/* Fails unless the bytes lie in one allocation, or in adjacent mappings, that allow the access. */
CUresult memory_check(uint64_t address, size_t size, bool write);
/* Whether cuIpcGetMemHandle takes it. */
bool memory_has_handle(const struct allocation *allocation);
/* Whether the bytes lie in registered host memory. Needs no lock. */
bool memory_is_registered(uint64_t address, size_t size);

/* These bracket the host's access to memory that it has just checked: they let go of the lock, and in between no
 * memory goes away. */
void memory_begin_access(void);
void memory_end_access(void);
/* Returns once no such access is in progress. None begins until the lock is let go. */
void memory_await_accesses(void);

/* Fails the context because memory was freed under `work`, which was still to use it. */
void memory_report_lost(struct context *context, const char *work);

/* From now on the checker is told of every allocation, those that exist included, and new ones get a margin.
 * False when memory ran out. */
bool memory_start_tracking(void);

size_t memory_total(void);
size_t memory_available(void);
/* Counts bytes as taken, if the device has them; and gives them back. */
CUresult memory_charge(size_t size);
void memory_refund(size_t size);
/* Fails for a location that is neither the device nor the host. */
CUresult memory_check_location(const CUmemLocation *location);
