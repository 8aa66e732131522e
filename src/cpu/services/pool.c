/* Segregated free lists, with neighbours merged as soon as both are free. */
#include "cpu/services/pool.h"

#include "base/alloc.h"

#include <search.h>

struct chunk {
    uint64_t start, size;
    struct chunk *below, *above; /* its neighbours in memory */
    struct ring in_bin;          /* only while it is free */
};

static int compare_chunks(const void *left, const void *right)
{
    const struct chunk *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static unsigned bin_for(uint64_t size)
{
    return 63 - __builtin_clzll(size);
}

static bool is_free(const struct chunk *chunk)
{
    return chunk && chunk->in_bin.next;
}

static void absorb_next(struct chunk *chunk)
{
    struct chunk *next = chunk->above;
    ring_remove(&chunk->in_bin);
    ring_remove(&next->in_bin);
    chunk->size += next->size;
    chunk->above = next->above;
    if (chunk->above)
        chunk->above->below = chunk;
    mem_free(next);
}

static void set_free(struct address_pool *pool, struct chunk *chunk)
{
    if (is_free(chunk->above))
        absorb_next(chunk);
    if (is_free(chunk->below)) {
        chunk = chunk->below;
        absorb_next(chunk);
    }
    ring_append(&pool->bins[bin_for(chunk->size)], &chunk->in_bin);
}

/* Leaves `size` bytes to `chunk`, and returns a new one for the rest, or NULL. */
static struct chunk *split(struct chunk *chunk, uint64_t size)
{
    struct chunk *rest = mem_alloc(1, sizeof *rest);
    if (!rest)
        return NULL;
    *rest = (struct chunk){chunk->start + size, chunk->size - size, chunk, chunk->above, {0}};
    if (rest->above)
        rest->above->below = rest;
    chunk->above = rest;
    chunk->size = size;
    return rest;
}

static uint64_t padding(const struct chunk *chunk, uint64_t alignment)
{
    return -chunk->start & (alignment - 1);
}

static struct chunk *search_bins(struct address_pool *pool, uint64_t size, uint64_t alignment, size_t tries_per_bin)
{
    for (unsigned bin = bin_for(size); bin < POOL_BINS; bin++) {
        size_t tries = 0;
        ring_foreach(link, &pool->bins[bin]) {
            struct chunk *chunk = CONTAINER_OF(link, struct chunk, in_bin);
            if (chunk->size >= size && chunk->size - size >= padding(chunk, alignment))
                return chunk;
            if (++tries == tries_per_bin)
                break;
        }
    }
    return NULL;
}

bool address_pool_add(struct address_pool *pool, uint64_t start, uint64_t size)
{
    struct chunk *chunk = mem_alloc(1, sizeof *chunk);
    if (!chunk)
        return false;
    *chunk = (struct chunk){.start = start, .size = size};
    set_free(pool, chunk);
    return true;
}

uint64_t address_pool_take(struct address_pool *pool, uint64_t size, uint64_t alignment)
{
    if (size > INT64_MAX)
        return 0;
    size = align_up(MAX(size, 1), POOL_ALIGNMENT);
    /* Long lists of chunks that are just too small are only walked when nothing else is left. */
    struct chunk *chunk = search_bins(pool, size, alignment, 4);
    if (!chunk && !(chunk = search_bins(pool, size, alignment, SIZE_MAX)))
        return 0;
    ring_remove(&chunk->in_bin);

    if (padding(chunk, alignment)) {
        struct chunk *aligned = split(chunk, padding(chunk, alignment));
        set_free(pool, chunk);
        if (!aligned)
            return 0;
        chunk = aligned;
    }
    struct chunk *rest = chunk->size > size ? split(chunk, size) : NULL;
    if (rest)
        set_free(pool, rest);
    if (chunk->size > size || !tsearch(chunk, &pool->taken, compare_chunks)) {
        set_free(pool, chunk);
        return 0;
    }
    return chunk->start;
}

bool address_pool_return(struct address_pool *pool, uint64_t address)
{
    struct chunk **found = tfind(&(struct chunk){.start = address}, &pool->taken, compare_chunks);
    if (!found)
        return false;
    struct chunk *chunk = *found;
    tdelete(chunk, &pool->taken, compare_chunks);
    set_free(pool, chunk);
    return true;
}

void address_pool_release(struct address_pool *pool)
{
    tdestroy(pool->taken, mem_free);
    for (unsigned bin = 0; bin < POOL_BINS; bin++) {
        ring_foreach(link, &pool->bins[bin])
            mem_free(CONTAINER_OF(link, struct chunk, in_bin));
    }
    *pool = (struct address_pool){0};
}
