/* The checker's record of all allocations, live and lately freed. It starts with the first context that checks.
 * Nothing here needs the driver's lock, so kernels can ask. */
#pragma once

#include "cpu/check/shadow.h"
#include "cpu/core/ring.h"
#include "cpu/memory/heap.h"

enum region_kind {
    REGION_DEVICE,
    REGION_HOSTED,    /* the host writes it unseen: managed, pinned or registered */
    REGION_MAPPED,    /* may continue in the next */
    REGION_MALLOC,    /* a block of the device heap */
    REGION_OVERLOOKED /* the driver hands its parts from thread to thread */
};

struct region {
    struct range range;
    enum region_kind kind;
    atomic_bool freed;
    struct shadow shadow;
    struct checker *owner; /* to whom it would be a leak, or NULL */
    uintptr_t caller;      /* the program's code that allocated it, or 0 */
    struct maker *maker;   /* the kernel's line that did, or NULL; owned */
    struct ring link;      /* among the live, or the freed, oldest first */
    struct ring stale;     /* among those whose memory goes when no kernel runs */
};

/* In one piece of memory. */
struct maker {
    const char *kernel, *file;
    uint32_t line, block[3], thread[3];
};

extern atomic_bool regions_tracked;

/* How many bytes to leave unused after an allocation, so that an overrun does not land in the next. */
size_t regions_margin(size_t size);
/* False when memory runs out. */
bool regions_add(struct range range, enum region_kind kind);
/* Frees all that lie in the range. */
void regions_remove(struct range range);
/* The program has got this region: device memory is unwritten, and must be freed. False when memory runs out. */
bool regions_hand_out(uint64_t start, struct checker *owner);
void regions_overlook(uint64_t start);
/* Drops the live ones in the range, without remembering them as freed. */
void regions_forget(struct range range);
/* Takes `maker` over. */
bool regions_add_block(struct range range, struct checker *owner, struct maker *maker);

void regions_copy(uint64_t target, uint64_t source, uint64_t size);
/* The driver is about to write these bytes, with a copy of those at `source` unless that is 0. */
static inline void regions_note_copy(uint64_t target, uint64_t source, uint64_t size)
{
    if (UNLIKELY(atomic_load_explicit(&regions_tracked, memory_order_relaxed)))
        regions_copy(target, source, size);
}

/* Between these two, no region's record or shadow goes away. The first says whether no other launch is running, and
 * then forgets all stamps if asked to. */
bool regions_enter(bool drop_stamps);
void regions_leave(void);
unsigned regions_users(void);
/* The region that holds the address, which may be freed, or NULL. */
struct region *regions_find(uint64_t address);
/* Likewise, or else one that is near. */
struct region *regions_find_near(uint64_t address);
/* Calls `visit` for each live region of the owner, which then has none. */
void regions_disown(const struct checker *owner, bool only_blocks, void (*visit)(void *user, const struct region *),
                    void *user);
