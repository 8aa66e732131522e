#include "cpu/check/regions.h"

#include "base/alloc.h"
#include "cpu/check/caller.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

enum { MOST_FREED = 16384, LEAST_MARGIN = 64 << 10, MOST_MARGIN = 64 << 20 };

atomic_bool regions_tracked;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static void *live_tree, *freed_tree; /* for tsearch() */
static struct ring live, freed, stale;
static size_t freed_count;
static atomic_uint users;

size_t regions_margin(size_t size)
{
    return MIN(MAX(size, LEAST_MARGIN), MOST_MARGIN);
}

static struct region *find_in(void *const *tree, struct range range)
{
    struct region **found = tfind(&range, tree, range_compare);
    return found ? *found : NULL;
}

static void sweep(void)
{
    if (users)
        return;
    ring_foreach(link, &stale) {
        struct region *region = CONTAINER_OF(link, struct region, stale);
        ring_remove(link);
        shadow_release(&region->shadow);
        if (!region->link.next)
            mem_free(region);
    }
}

static void unlock_and_sweep(void)
{
    sweep();
    pthread_rwlock_unlock(&lock);
}

static void retire(struct region *region)
{
    ring_remove(&region->link);
    ring_remove(&region->stale);
    ring_append(&stale, &region->stale);
    mem_free(region->maker);
    region->maker = NULL;
    region->freed = true;
}

static void forget_freed(struct region *region)
{
    tdelete(region, &freed_tree, range_compare);
    freed_count--;
    retire(region);
}

/* A kernel that allocates and frees in a loop gets one record again and again, since none can go while it runs. */
static struct region *add(struct range range, enum region_kind kind)
{
    struct region *region = NULL;
    for (struct region *old; (old = find_in(&freed_tree, range));) {
        forget_freed(old);
        if (kind == REGION_MALLOC && old->kind == kind && !memcmp(&old->range, &range, sizeof range))
            region = old;
    }
    if (region) {
        ring_remove(&region->stale);
        shadow_clear_stamps(&region->shadow);
    } else if ((region = mem_alloc(1, sizeof *region))) {
        *region = (struct region){.range = range, .kind = kind, .shadow = shadow_of(range.start, range.size)};
    } else {
        return NULL;
    }
    if (!tsearch(region, &live_tree, range_compare)) {
        retire(region);
        return NULL;
    }
    ring_append(&live, &region->link);
    region->freed = false;
    return region;
}

bool regions_add(struct range range, enum region_kind kind)
{
    pthread_rwlock_wrlock(&lock);
    bool added = add(range, kind);
    unlock_and_sweep();
    return added;
}

bool regions_add_block(struct range range, struct checker *owner, struct maker *maker)
{
    pthread_rwlock_wrlock(&lock);
    struct region *region = add(range, REGION_MALLOC);
    bool added = region && shadow_set_unwritten(&region->shadow);
    if (region) {
        region->owner = owner;
        region->maker = maker;
    } else {
        mem_free(maker);
    }
    unlock_and_sweep();
    return added;
}

void regions_remove(struct range range)
{
    pthread_rwlock_wrlock(&lock);
    for (struct region *region; (region = find_in(&live_tree, range));) {
        tdelete(region, &live_tree, range_compare);
        retire(region);
        if (!tsearch(region, &freed_tree, range_compare))
            continue;
        ring_append(&freed, &region->link);
        if (++freed_count > MOST_FREED)
            forget_freed(CONTAINER_OF(freed.next, struct region, link));
    }
    unlock_and_sweep();
}

void regions_forget(struct range range)
{
    pthread_rwlock_wrlock(&lock);
    for (struct region *region; (region = find_in(&live_tree, range));) {
        tdelete(region, &live_tree, range_compare);
        retire(region);
    }
    unlock_and_sweep();
}

void regions_overlook(uint64_t start)
{
    pthread_rwlock_wrlock(&lock);
    struct region *region = find_in(&live_tree, (struct range){start, 1});
    if (region)
        region->kind = REGION_OVERLOOKED;
    pthread_rwlock_unlock(&lock);
}

bool regions_hand_out(uint64_t start, struct checker *owner)
{
    uintptr_t caller = caller_find();
    pthread_rwlock_wrlock(&lock);
    struct region *region = find_in(&live_tree, (struct range){start, 1});
    region->owner = owner;
    region->caller = caller;
    bool done = region->kind != REGION_DEVICE || shadow_set_unwritten(&region->shadow);
    pthread_rwlock_unlock(&lock);
    return done;
}

static uint8_t *states_at(struct region *region, uint64_t address, uint64_t size)
{
    bool known = region && region->shadow.has_unwritten && range_holds(region->range, address, size);
    return known ? region->shadow.states + (address - region->shadow.start) : NULL;
}

void regions_copy(uint64_t target, uint64_t source, uint64_t size)
{
    pthread_rwlock_rdlock(&lock);
    struct region *region = find_in(&live_tree, (struct range){target, 1});
    uint8_t *to = states_at(region, target, size);
    const uint8_t *from = to ? states_at(find_in(&live_tree, (struct range){source, 1}), source, size) : NULL;
    if (from)
        memmove(to, from, size);
    else if (to && size == region->range.size)
        region->shadow.has_unwritten = false;
    else if (to)
        memset(to, BYTE_WRITTEN, size);
    pthread_rwlock_unlock(&lock);
}

bool regions_enter(bool drop_stamps)
{
    pthread_rwlock_wrlock(&lock);
    bool alone = !users++;
    for (struct ring *link = &live; alone && drop_stamps && (link = ring_after(&live, link));)
        shadow_drop_stamps(&CONTAINER_OF(link, struct region, link)->shadow);
    pthread_rwlock_unlock(&lock);
    return alone;
}

void regions_leave(void)
{
    pthread_rwlock_wrlock(&lock);
    users--;
    unlock_and_sweep();
}

unsigned regions_users(void)
{
    return users;
}

static struct region *find_either(struct range range)
{
    pthread_rwlock_rdlock(&lock);
    struct region *region = find_in(&live_tree, range);
    region = region ? region : find_in(&freed_tree, range);
    pthread_rwlock_unlock(&lock);
    return region;
}

struct region *regions_find(uint64_t address)
{
    return find_either((struct range){address, 1});
}

struct region *regions_find_near(uint64_t address)
{
    struct region *region = NULL;
    for (uint64_t reach = 1; !region && reach <= MOST_MARGIN && reach <= MIN(address, ~address); reach *= 2) {
        region = find_either((struct range){address - reach, reach + 1});
        if (!region || region->freed)
            region = find_either((struct range){address, reach});
        region = region && region->freed && !range_holds(region->range, address, 1) ? NULL : region;
    }
    return region;
}

void regions_disown(const struct checker *owner, bool only_blocks, void (*visit)(void *user, const struct region *),
                    void *user)
{
    pthread_rwlock_wrlock(&lock);
    ring_foreach(link, &live) {
        struct region *region = CONTAINER_OF(link, struct region, link);
        if (region->owner != owner || (only_blocks && region->kind != REGION_MALLOC))
            continue;
        region->owner = NULL;
        if (visit)
            visit(user, region);
    }
    pthread_rwlock_unlock(&lock);
}
