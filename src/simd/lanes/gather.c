/* The loads and stores that generated code does not make itself, between memory and the warp's image. Each lane's bytes
 * move in one piece, so that a word which another thread polls is never torn. Lanes go in order: the last store wins.
 */
#include "simd/lanes/access.h"

#include <string.h>

enum { PAGE = 4096 };

/* The addresses that need no further thought: those whose distance from `start` is at most `last`. Each stands for the
 * host's address `host` + that distance. A shared address has only 32 bits. */
struct region {
    uint64_t start, last, host, width;
};

SPECIALISED struct region region_of(const struct simd_warp *warp, enum simd_space space, size_t size)
{
    const struct simd_block *block = warp->block;
    if (space == SIMD_SHARED)
        return (struct region){0, block->shared_size - size, block->shared, UINT32_MAX};
    return (struct region){block->arena, ~block->arena_outside, block->arena, UINT64_MAX};
}

SPECIALISED void move(void *place, uint8_t *image, size_t size, bool store)
{
    memcpy(store ? place : image, store ? image : place, size);
}

static __attribute__((noinline)) void move_slowly(struct simd_warp *warp, const struct simd_access *access,
                                                  unsigned lane, uint64_t address, uint8_t *image, bool store)
{
    if (address & (access->align - 1) ||
        !(store ? access_write(warp, lane, access->space, address, image, access->size)
                : access_read(warp, lane, access->space, image, address, access->size)))
        access_refuse(warp, lane, access->space, address, access->align);
}

SPECIALISED void move_local(struct simd_warp *warp, const struct simd_access *access, unsigned lane, uint64_t address,
                            uint8_t *image, size_t size, bool store)
{
    uint64_t offset = access->space == SIMD_LOCAL ? (uint32_t)address : address - SIMD_LOCAL_WINDOW;
    if (access->space == SIMD_SHARED || offset & (size - 1) || offset >= warp->block->local_size ||
        offset + size > warp->block->local_size) {
        move_slowly(warp, access, lane, address, image, store);
        return;
    }
    uint8_t *place = (uint8_t *)&warp->local[offset / 4 * LANES + lane] + offset % 4;
    for (size_t done = 0; done < size; done += 4)
        move(place + done * LANES, image + done, MIN(size, 4), store);
}

SPECIALISED uint64_t extend(uint64_t index, enum simd_index kind)
{
    return kind == SIMD_INDEX_SIGNED ? (uint64_t)(int32_t)index : kind == SIMD_INDEX_UNSIGNED ? (uint32_t)index : index;
}

/* Any addresses: from slot 0, or else from `first` and the step. `lane` is the first of the row. */
SPECIALISED void move_each(struct simd_warp *warp, const struct simd_access *access, uint32_t mask, unsigned lane,
                           uint64_t base, const uint64_t *first, enum simd_index kind, size_t size, bool store)
{
    const struct region region = region_of(warp, access->space, size);
    const union lanes_slot *slot = warp->slots;
    const uint64_t scale = (uint64_t)access->scale, step = (uint64_t)access->step;
    const ptrdiff_t image_step = first ? access->image_step : (ptrdiff_t)size;
    const uint64_t misaligned = access->align - 1U;
    const bool local = access->space == SIMD_LOCAL;
    uint8_t *image = warp->image + (image_step < 0 ? -image_step * (access->columns - 1) : 0);
    foreach_lane(column, mask >> lane) {
        uint64_t index = first ? *first + step * column : kind == SIMD_INDEX_64 ? slot->u64[column] : slot->u32[column];
        uint64_t address = base + scale * extend(index, kind), distance = (address - region.start) & region.width;
        if (LIKELY(!local && distance <= region.last && !(distance & misaligned)))
            move((void *)(uintptr_t)(region.host + distance), image + image_step * column, size, store);
        else
            move_local(warp, access, lane + column, address, image + image_step * column, size, store);
    }
}

/* The host's address of column 0, if the lanes of `columns` have aligned addresses a fixed step apart, all of which
 * need no further thought; else 0. */
SPECIALISED uintptr_t find_run(const struct simd_warp *warp, const struct simd_access *access, uint32_t columns,
                               uint64_t base, uint64_t first, size_t size)
{
    const struct region region = region_of(warp, access->space, size);
    uint64_t low = __builtin_ctz(columns), high = 31 - __builtin_clz(columns), step = (uint64_t)access->step;
    uint64_t from = extend(first + step * low, access->index), to = extend(first + step * high, access->index);
    uint64_t stride = (uint64_t)access->scale * step;
    uint64_t start = (base + (uint64_t)access->scale * from - region.start) & region.width;
    if (access->space == SIMD_LOCAL || to - from != step * (high - low) || stride + INT32_MAX > UINT32_MAX ||
        start > region.last || start + stride * (high - low) > region.last || (start | stride) & (access->align - 1U))
        return 0;
    return region.host + start - stride * low;
}

/* Reading more than was asked for does no harm within the pages that the active lanes touch. */
SPECIALISED bool same_pages(uintptr_t run, ptrdiff_t stride, size_t low, size_t high, size_t count, size_t size)
{
    uintptr_t first = run + (stride < 0 ? size - 1 : 0), last = run + (stride < 0 ? 0 : size - 1);
    return first / PAGE == (first + stride * low) / PAGE &&
           (last + stride * (count - 1)) / PAGE == (last + stride * high) / PAGE;
}

/* Lanes that lie end to end, as at the edge of an array. No byte is written twice, which memcpy() does not promise. */
SPECIALISED void move_stretch(uint8_t *place, uint8_t *image, size_t count, size_t size, bool store)
{
    size_t done = 0, piece = size <= 16 ? 16 - 16 % size : size;
    for (; done + piece <= count * size; done += piece)
        move(place + done, image + done, piece, store);
    for (; done < count * size; done += size)
        move(place + done, image + done, size, store);
}

SPECIALISED const void *move_row(struct simd_warp *warp, const struct simd_access *access, uint32_t mask, unsigned lane,
                                 uint64_t base, uint64_t first, size_t size, bool store)
{
    const ptrdiff_t image_step = access->image_step,
                    stride = (ptrdiff_t)((uint64_t)access->scale * (uint64_t)access->step);
    const unsigned count = access->columns;
    const uint32_t columns = mask >> lane & low_bits(count);
    uint8_t *image = warp->image + (image_step < 0 ? -image_step * (count - 1) : 0);
    uintptr_t run = columns ? find_run(warp, access, columns, base, first, size) : 0;
    if (!run) {
        move_each(warp, access, columns << lane, lane, base, &first, access->index, size, store);
        return image;
    }
    size_t low = __builtin_ctz(columns), high = 31 - __builtin_clz(columns);
    if (!store && stride == image_step && same_pages(run, stride, low, high, count, size))
        return (const void *)run;
    if (stride == (ptrdiff_t)size && image_step == stride && columns >> low == low_bits(high - low + 1)) {
        move_stretch((uint8_t *)run + size * low, image + size * low, high - low + 1, size, store);
    } else if (columns == UINT32_MAX) {
#pragma GCC unroll 8
        for (ptrdiff_t column = 0; column < LANES; column++)
            move((void *)(run + stride * column), image + image_step * column, size, store);
    } else {
        foreach_lane(column, columns)
            move((void *)(run + stride * column), image + image_step * column, size, store);
    }
    return image;
}

/* Whether no 32-bit index at all can take an aligned address out of the arena, as is usual for an array's. */
SPECIALISED bool any_index_is_safe(const struct simd_warp *warp, const struct simd_access *access, uint64_t base)
{
    const struct simd_block *block = warp->block;
    uint64_t scale = (uint64_t)access->scale, offset = base - block->arena;
    uint64_t lowest = access->index == SIMD_INDEX_SIGNED ? offset - (scale << 31) : offset;
    return access->space <= SIMD_GENERIC && scale <= UINT16_MAX && !((base | scale) & (access->align - 1U)) &&
           !((lowest | (lowest + (scale << 32))) & block->arena_outside);
}

SPECIALISED void move_indexed(struct simd_warp *warp, const struct simd_access *access, uint32_t mask, uint64_t base,
                              enum simd_index kind, size_t size, bool store)
{
    const uint32_t *indices = warp->slots->u32;
    const uint64_t scale = (uint64_t)access->scale;
    uint8_t *image = warp->image;
    if (!any_index_is_safe(warp, access, base)) {
        move_each(warp, access, mask, 0, base, NULL, kind, size, store);
    } else if (mask == UINT32_MAX) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            move((void *)(uintptr_t)(base + scale * extend(indices[lane], kind)), image + size * lane, size, store);
    } else {
        foreach_lane(lane, mask)
            move((void *)(uintptr_t)(base + scale * extend(indices[lane], kind)), image + size * lane, size, store);
    }
}

/* Whole addresses in global memory, until one needs thought. Returns the lanes that are left. */
SPECIALISED uint32_t move_pointed(struct simd_warp *warp, const struct simd_access *access, uint32_t mask,
                                  uint64_t base, size_t size, bool store)
{
    const uint64_t *addresses = warp->slots->u64, arena = warp->block->arena;
    const uint64_t forbidden = warp->block->arena_outside | (access->align - 1U);
    uint8_t *image = warp->image;
    for (; mask; mask &= mask - 1) {
        size_t lane = (unsigned)__builtin_ctz(mask);
        uint64_t address = base + addresses[lane];
        if (UNLIKELY((address - arena) & forbidden))
            break;
        move((void *)(uintptr_t)address, image + size * lane, size, store);
    }
    return mask;
}

SPECIALISED void move_all(struct simd_warp *warp, const struct simd_access *access, uint32_t mask, uint64_t base,
                          size_t size, bool store)
{
    if (access->index == SIMD_INDEX_SIGNED)
        move_indexed(warp, access, mask, base, SIMD_INDEX_SIGNED, size, store);
    else if (access->index == SIMD_INDEX_UNSIGNED)
        move_indexed(warp, access, mask, base, SIMD_INDEX_UNSIGNED, size, store);
    else if (access->space > SIMD_GENERIC || access->scale != 1 ||
             (mask = move_pointed(warp, access, mask, base, size, store)))
        move_each(warp, access, mask, 0, base, NULL, SIMD_INDEX_64, size, store);
}

/* Makes a copy of `statement` for each usual size of access, in which `size` is a constant. */
#define FOR_SIZE(access, statement)         \
    switch ((access)->size) {               \
        SIZE_CASE(1, statement)             \
        SIZE_CASE(2, statement)             \
        SIZE_CASE(4, statement)             \
        SIZE_CASE(8, statement)             \
        SIZE_CASE(16, statement)            \
        SIZE_CASE(32, statement)            \
        SIZE_CASE(12, statement)            \
    default: {                              \
        const size_t size = (access)->size; \
        statement;                          \
    }                                       \
    }
#define SIZE_CASE(bytes, statement) \
    case bytes: {                   \
        const size_t size = bytes;  \
        statement;                  \
        break;                      \
    }

static const void *load_row(struct simd_warp *warp, const struct simd_access *access, uint32_t mask, uint32_t lane,
                            uint64_t base, uint64_t first)
{
    const void *source;
    FOR_SIZE(access, source = move_row(warp, access, mask, lane, base, first, size, false))
    return source;
}

static void store_row(struct simd_warp *warp, const struct simd_access *access, uint32_t mask, uint32_t lane,
                      uint64_t base, uint64_t first)
{
    FOR_SIZE(access, move_row(warp, access, mask, lane, base, first, size, true))
}

static void gather(struct simd_warp *warp, const struct simd_access *access, uint32_t mask, uint64_t base)
{
    FOR_SIZE(access, move_all(warp, access, mask, base, size, false))
}

static void scatter(struct simd_warp *warp, const struct simd_access *access, uint32_t mask, uint64_t base)
{
    FOR_SIZE(access, move_all(warp, access, mask, base, size, true))
}

const struct simd_memory_calls access_calls = {load_row, store_row, gather, scatter};
