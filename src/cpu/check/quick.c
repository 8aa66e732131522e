#include "cpu/check/quick.h"

#include "simd/lanes/wide.h"

enum { WIDTH = 4, CACHE_LINE = 64, AHEAD = 256 /* stamps */ };
/* Stamps, read and written without atomics: processors move each aligned 64 bits whole. */
typedef int64_t four __attribute__((vector_size(WIDTH * sizeof(int64_t)), aligned(8), may_alias));
typedef uint64_t unsigned_four __attribute__((vector_size(sizeof(four)), aligned(8), may_alias));
typedef uint32_t four_words __attribute__((vector_size(sizeof(four) / 2), aligned(4), may_alias));
typedef uint32_t word __attribute__((may_alias));

#define ALL_WRITTEN (BYTE_WRITTEN * 0x01010101U)

struct quick {
    uint64_t *writes, *reads, *updates;
    size_t stride;
    word *states;
    const _Atomic uint64_t *owners; /* NULL where pairs are always renewed */
    bool written, read, updated;    /* as in struct racer */
    int64_t old;                    /* times below this come before the access */
    int64_t start, end;             /* the cluster's own, as far as that is quickly told */
    int64_t settled;                /* own times below this come before it */
    int64_t synced;                 /* and the warp's below this */
    int64_t thread, warp;           /* masks */
};

/* For one stamp or for four: where they are known to come before the access. */
#define IS_OLD(q, time) ((time) < (q)->old)
#define COMES_BEFORE(q, time, difference)                                                \
    (IS_OLD(q, time) | (((time) >= (q)->start) & ((time) < (q)->end) &                   \
                        (((time) < (q)->settled) | (((difference) & (q)->thread) == 0) | \
                         (((time) < (q)->synced) & (((difference) & (q)->warp) == 0)))))
#define TIMES(stamps) ((four)((unsigned_four)(stamps) >> 32))

INSIDE_WIDE bool is_old(const struct quick *q, const uint64_t *place)
{
    return IS_OLD(q, (int64_t)(stamp_get((const stamp *)place) >> 32));
}

INSIDE_WIDE bool comes_before(const struct quick *q, const uint64_t *place, uint64_t own)
{
    uint64_t theirs = stamp_get((const stamp *)place);
    int64_t time = (int64_t)(theirs >> 32);
    return IS_OLD(q, time) || COMES_BEFORE(q, time, (int64_t)(theirs ^ own));
}

/* A pair from two clusters is left alone: where all blocks read one table, workers would fight over it. */
INSIDE_WIDE bool is_full(const struct quick *q, const uint64_t *first)
{
    uint64_t times[] = {stamp_get((const stamp *)first) >> 32, stamp_get((const stamp *)first + q->stride) >> 32};
    return !IS_OLD(q, (int64_t)times[1]) && times_owner(q->owners, times[0]) != times_owner(q->owners, times[1]);
}

/* As touch() in races.c. A stamp that is not known to come before keeps its place in a pair. */
INSIDE_WIDE bool touch_one(const struct quick *q, enum use use, size_t at, uint64_t own)
{
    if ((q->written && !comes_before(q, q->writes + at, own)) ||
        (use != USE_UPDATE && q->updated && !is_old(q, q->updates + at)) ||
        (use != USE_WRITE && q->states && q->states[at] != ALL_WRITTEN))
        return false;
    if (use != USE_READ && q->read && !is_old(q, q->reads + at) &&
        !(comes_before(q, q->reads + at, own) && comes_before(q, q->reads + q->stride + at, own)))
        return false;
    uint64_t *place = (use == USE_WRITE ? q->writes : use == USE_READ ? q->reads : q->updates) + at;
    if (use == USE_WRITE || comes_before(q, place, own))
        stamp_set((stamp *)place, own);
    else if (!q->owners || !is_full(q, place))
        stamp_set((stamp *)place + q->stride, own);
    if (use == USE_WRITE && q->states)
        q->states[at] = ALL_WRITTEN;
    return true;
}

INSIDE_WIDE uint64_t any_of(const four *vector)
{
    typedef int64_t two __attribute__((vector_size(sizeof(four) / 2)));
    union {
        four whole;
        two halves[2];
    } parts = {*vector};
    two both = parts.halves[0] | parts.halves[1];
    return (uint64_t)(both[0] | both[1]);
}

#define FOUR_AT(place) (*(four *)(place))

/* `step` leads from four of the access's stamps to the next. */
INSIDE_WIDE bool all_come_before(const struct quick *q, const uint64_t *theirs, size_t count, const uint64_t *owns,
                                 size_t step)
{
    four unknown = {0};
    for (size_t i = 0; i < count; i += WIDTH, owns += step)
        unknown |= ~COMES_BEFORE(q, TIMES(FOUR_AT(theirs + i)), FOUR_AT(theirs + i) ^ FOUR_AT(owns));
    return !any_of(&unknown);
}

INSIDE_WIDE bool are_old(const struct quick *q, const uint64_t *theirs, size_t count)
{
    four old = ~(four){0};
    for (size_t i = 0; i < count; i += WIDTH)
        old &= IS_OLD(q, TIMES(FOUR_AT(theirs + i)));
    old = ~old;
    return !any_of(&old);
}

INSIDE_WIDE bool are_written(const word *states, size_t count)
{
    uint64_t others = 0;
    for (size_t i = 0; states && i < count; i += WIDTH) {
        uint64_t pair[2];
        memcpy(pair, states + i, sizeof pair);
        others |= (pair[0] ^ ALL_WRITTEN * UINT64_C(0x100000001)) | (pair[1] ^ ALL_WRITTEN * UINT64_C(0x100000001));
    }
    return !others;
}

/* The same for `count` words side by side, a multiple of four, that are read or written. */
INSIDE_WIDE bool touch_row(const struct quick *q, enum use use, size_t at, size_t count, const uint64_t *owns,
                           size_t step)
{
    uint64_t *writes = q->writes + at, *first = q->reads + at, *second = first + q->stride;
    word *states = q->states ? q->states + at : NULL;
    for (size_t i = 0; q->owners && i < count; i += CACHE_LINE / sizeof *writes)
        __builtin_prefetch((use == USE_WRITE ? writes : first) + i + AHEAD, 1);
    bool unread = !q->read || are_old(q, first, count);
    if (!(!q->written || are_old(q, writes, count) || all_come_before(q, writes, count, owns, step)) ||
        (q->updated && !are_old(q, q->updates + at, count)) || (use == USE_READ && !are_written(states, count)) ||
        (use == USE_WRITE && !unread &&
         !(all_come_before(q, first, count, owns, step) && all_come_before(q, second, count, owns, step))))
        return false;
    for (size_t i = 0; i < count; i += WIDTH, owns += step) {
        four own = FOUR_AT(owns);
        if (use == USE_WRITE || unread) {
            FOUR_AT((use == USE_WRITE ? writes : first) + i) = own;
        } else {
            four theirs = FOUR_AT(first + i), before = COMES_BEFORE(q, TIMES(theirs), theirs ^ own);
            FOUR_AT(first + i) = (own & before) | (theirs & ~before);
            FOUR_AT(second + i) = (own & ~before) | (FOUR_AT(second + i) & before);
        }
        if (use == USE_WRITE && states)
            *(four_words *)(states + i) = (four_words){0} + ALL_WRITTEN;
    }
    return true;
}

struct pattern {
    uint32_t outside, same, adjacent; /* the last two say how a lane's address is to the next one's */
};

/* The slot after the addresses gives the last lane a neighbour. */
INSIDE_WIDE struct pattern find_pattern(const union lanes_slot *slots, const struct memo *memo, int64_t size)
{
    four outside = {0}, steps = {0}, bits = {1, 2, 4, 8};
    const char *addresses = (const char *)slots;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane += WIDTH, bits <<= WIDTH) {
        unsigned_four own = *(const unsigned_four *)(addresses + lane * sizeof(uint64_t));
        four step = (four)(*(const unsigned_four *)(addresses + (lane + 1) * sizeof(uint64_t)) - own);
        outside |= bits & ((own - memo->start > memo->size - size) | ((own & (size - 1)) != 0));
        steps |= (bits & (step == 0)) | ((four)((unsigned_four)bits << LANES) & (step == size));
    }
    uint64_t both = any_of(&steps);
    return (struct pattern){(uint32_t)any_of(&outside), (uint32_t)both, (uint32_t)(both >> LANES)};
}

INSIDE_WIDE uint32_t touch_lanes(const struct quick *q, enum use use, const uint64_t *addresses, uint64_t start,
                                 const uint64_t *owns, uint32_t mask, uint32_t adjacent, size_t words)
{
    uint32_t failed = 0;
    /* The lanes at which four adjacent ones start. */
    uint32_t links = use == USE_UPDATE || words > 1 ? 0 : adjacent & mask & mask >> 1;
    for (uint32_t rows; (rows = links & links >> 1 & links >> 2);) {
        unsigned lane = __builtin_ctz(rows), count = (__builtin_ctz(~(links >> lane)) + 1) / WIDTH * WIDTH;
        uint32_t lanes = (uint32_t)low_bits(count) << lane;
        if (touch_row(q, use, (addresses[lane] - start) / 4, count, owns + lane, WIDTH))
            mask &= ~lanes;
        links &= ~lanes;
    }
    foreach_lane(lane, mask) {
        size_t at = (addresses[lane] - start) / 4;
        const uint64_t own = owns[lane], same[WIDTH] = {own, own, own, own};
        bool done = use != USE_UPDATE && words >= WIDTH
                        ? touch_row(q, use, at, words, same, 0)
                        : words <= 2 && touch_one(q, use, at, own) && (words == 1 || touch_one(q, use, at + 1, own));
        failed |= (uint32_t)!done << lane;
    }
    return failed;
}

/* Not a loop, which compilers turn into an instruction that is slow to start. */
INSIDE_WIDE void leave_no_doubts(union lanes_slot *slots)
{
    four *doubts = (four *)slots[1].u32;
    doubts[0] = doubts[1] = doubts[2] = doubts[3] = (four){0};
}

INSIDE_WIDE word *states_of(const struct shadow *shadow)
{
    return atomic_load_explicit(&shadow->has_unwritten, memory_order_relaxed) ? (word *)shadow->states : NULL;
}

/* A read that cannot race leaves no stamps. */
WIDE uint32_t read_calmly(union lanes_slot *slots, uint32_t mask, const struct memo *memo, size_t size)
{
    const word *states = states_of(memo->shadow);
    const uint64_t *addresses = slots[0].u64, start = memo->shadow->start;
    struct pattern pattern = find_pattern(slots, memo, (int64_t)size);
    if (pattern.outside & mask)
        return mask;
    uint32_t links = mask & mask >> 1;
    for (uint32_t rest = states ? mask & ~((pattern.same & links) << 1) : 0; rest;) {
        unsigned lane = __builtin_ctz(rest), count = __builtin_ctz(~((pattern.adjacent & links) >> lane)) + 1;
        const word *first = states + (addresses[lane] - start) / 4;
        size_t words = count * size / 4, done = words / WIDTH * WIDTH;
        bool written = are_written(first, done);
        for (; done < words; done++)
            written &= first[done] == ALL_WRITTEN;
        if (!written)
            return mask;
        rest &= ~((uint32_t)low_bits(count) << lane);
    }
    leave_no_doubts(slots);
    return 0;
}

WIDE uint32_t touch_warp(const struct racer *racer, union lanes_slot *slots, uint32_t mask, const struct memo *memo,
                         enum use use, size_t size)
{
    const struct check_team *team = racer->warp->team->check;
    const struct shadow *shadow = racer->shadow;
    struct pattern pattern = find_pattern(slots, memo, (int64_t)size);
    if (pattern.outside & mask)
        return mask;
    uint64_t *writes = (uint64_t *)racer->words, owns[LANES];
    const struct quick q = {.writes = writes,
                            .reads = writes + PLANE_READ * racer->stride,
                            .updates = writes + PLANE_UPDATE * racer->stride,
                            .stride = racer->stride,
                            .states = states_of(shadow),
                            .owners = memo->region && !team->has_horizons ? team->launch->owners : NULL,
                            .written = racer->written,
                            .read = racer->read,
                            .updated = racer->updated,
                            .old = (int64_t)(racer->ordered >> 32),
                            .start = memo->region ? team->run_start : 0,
                            .end = (int64_t)team->now + 1,
                            .settled = team->settled,
                            .synced = check_warp_of(racer->warp)->synced,
                            .thread = racer->thread_mask,
                            .warp = racer->thread_mask & ~(LANES - 1)};
    const uint64_t own = racer->own;
    for (unsigned lane = 0; lane < LANES; lane++)
        owns[lane] = own + lane;
    const uint64_t *addresses = slots[0].u64;
    if (use == USE_WRITE) {
        for (unsigned lane = 0; lane < LANES; lane++)
            owns[lane] = racer_with_digest(racer, owns[lane], slots[SLOT_DIGEST].u32[lane]);
        return touch_lanes(&q, USE_WRITE, addresses, shadow->start, owns, mask, pattern.adjacent, size / 4);
    }
    uint32_t chosen = quick_without_repeats(mask, pattern.same);
    uint32_t failed =
        use == USE_UPDATE ? touch_lanes(&q, USE_UPDATE, addresses, shadow->start, owns, chosen, 0, size / 4)
        : size == 4       ? touch_lanes(&q, USE_READ, addresses, shadow->start, owns, chosen, pattern.adjacent, 1)
                          : touch_lanes(&q, USE_READ, addresses, shadow->start, owns, chosen, 0, size / 4);
    if (failed)
        return failed | (mask & ~chosen);
    if (use == USE_READ)
        leave_no_doubts(slots);
    return 0;
}

uint32_t quick_access(struct warp *warp, union lanes_slot *slots, uint32_t mask, uint32_t site, enum use use)
{
    const struct check_team *team = warp->team->check;
    const struct memo *memo = &team->memos[site];
    if (!memo->shadow || (memo->region && atomic_load_explicit(&memo->region->freed, memory_order_relaxed)))
        return mask;
    if (memo->calm && use == USE_READ)
        return read_calmly(slots, mask, memo, team->launch->sites[site].size);
    struct racer racer;
    racer_init(&racer, warp, memo->shadow, site, use);
    return touch_warp(&racer, slots, mask, memo, use, team->launch->sites[site].size);
}
