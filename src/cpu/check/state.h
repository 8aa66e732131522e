/* The state of checking one launch.
 *
 * Races are found by happens-before, so the order in which threads happened to run does not matter. Every access leaves
 * a stamp with its cluster's time, and is compared with the stamps that it finds.
 *
 * Within a cluster each warp has a vector clock: for every warp, the time before which that one's accesses are ordered
 * before its own. Its lanes are ordered among themselves only by warp operations.
 *
 * A grid is too large for vectors. There, each fence publishes what its warp is ordered after, under the next number of
 * one sequence. Flags and counters carry such numbers, and a warp that has read one, its horizon, is ordered after all
 * that was published up to it. That orders more than the memory model does and never less: it can hide a race, but not
 * invent one. So can every table here in which keys may collide. */
#pragma once

#include "base/map.h"
#include "cpu/check/check.h"
#include "cpu/check/findings.h"
#include "cpu/check/regions.h"
#include "cpu/exec/team.h"
#include "simd/watch/sites.h"

#include <pthread.h>

/* The time of a copy that has not been waited for, which nothing is ordered after. */
#define TIME_IN_FLIGHT (UINT32_MAX - 1)

enum { TIME_GRAIN = 16, GLOBAL_FLAGS = 4096, TEAM_FLAGS = 64, MEMO_SIZE = 64, STORED_DOUBTS = 4096 };

struct check_launch {
    struct job *job;
    const struct exec_launch *launch;
    const struct site *sites;
    uint32_t site_count;
    struct simd_calls calls;
    lanes_fn *usual_yield;
    uint32_t serial, first_time;
    const _Atomic uint64_t *owners;  /* by time over TIME_GRAIN: alike for one cluster's */
    unsigned thread_bits, site_bits; /* in a stamp */
    bool has_narrow;                 /* some atomic's scope is less than the device */
    atomic_bool out_of_time;         /* races can no longer be told */

    _Atomic uint32_t sequence;
    _Atomic uint32_t flags[GLOBAL_FLAGS]; /* by address: the horizon that a reader gets */

    /* For telling that all threads spin. */
    atomic_uint moving_teams;
    atomic_uint_least64_t still_since;

    pthread_mutex_t lock; /* for the rest */
    struct arena arena;
    struct map publications;
    struct findings findings;
    bool explains_fault;
    char *kernel_name;
};

/* What an address is in, or was meant to be in. */
struct extent {
    enum ptx_space space; /* PTX_GENERIC where there is nothing */
    uint64_t start, size; /* as generic addresses */
    const struct ptx_var *var;
    struct region *region;
};

/* A thread at a site. */
struct party {
    uint32_t site, thread; /* the latter counts through the cluster, 32 for each warp */
    uint64_t cluster;
};

/* Where an undefined value came from. */
struct doubt {
    struct party party;
    uint64_t address;    /* of a load; a shuffle's source lane */
    bool may_be_padding; /* other bytes of the same load were written */
};

/* An asynchronous copy that has not been waited for. */
struct copy {
    uint64_t address;
    uint32_t site, group;
    uint8_t lane;
};

/* The object that a site used last. */
struct memo {
    uint64_t start, size;
    struct shadow *shadow;       /* NULL where quick.c may not go on with it */
    struct region *region;       /* NULL for shared memory */
    struct region *found;        /* what the last search gave */
    bool calm;                   /* nothing can race with the site's reads of it */
    bool source_read, no_return; /* for a barrier: see source_never_returns() */
};

struct check_warp {
    uint32_t *known; /* the vector clock, then the horizon */
    uint32_t synced; /* the time of the last operation of all its lanes */
    bool in_parts;   /* some of its lanes have met without the others, so `apart` counts */
    uint32_t (*apart)[LANES];

    /* Each lane's last site: `last` for the lanes of `last_mask`, else in `sites`. */
    uint32_t last, last_mask, sites[LANES];
    uint32_t masks[LANES]; /* of its last warp operation */
    uint32_t met;          /* lanes that have been at a barrier */

    uint64_t polled[LANES], seen[LANES]; /* where each lane last looked before a branch, and what it saw */
    uint32_t groups[LANES];              /* of copies, closed so far */
    struct copy *copies;
    size_t copy_count, copy_capacity;

    struct {
        uint64_t question;
        uint32_t horizon;
        bool answer;
    } published;
};

struct check_team {
    struct check_launch *launch;
    struct team *team;
    unsigned warp_count;
    struct check_warp *warps;
    struct shadow shared[SIMD_MAX_CLUSTER];

    /* Times are unique among all clusters, which take them in runs. */
    uint32_t now, first_time, run_start, run_end;
    uint32_t settled; /* all the cluster's earlier accesses are ordered before all later ones */
    bool stamped;     /* at `now` */

    /* Each of these is a vector clock and a horizon, as a warp's. */
    uint32_t *clocks;             /* holds the others */
    uint32_t *fenced;             /* what fences have ordered before later flags */
    uint32_t *published;          /* likewise, for other clusters */
    uint32_t *arriving, *arrived; /* at the cluster's barrier */
    uint32_t *barriers;           /* by block and number */
    uint32_t *flags;              /* by address */
    bool has_flags, has_horizons;
    struct party first_at[SIMD_MAX_CLUSTER][SIMD_BARRIERS];

    struct memo *memos;    /* by site */
    uint32_t *last_doubts; /* by site */
    struct doubt *doubts;
    size_t doubt_count, doubt_capacity;
    struct stored_doubt {
        uint64_t address;
        uint32_t doubt;
    } *stored_doubts;

    /* Answers that are slow to get. */
    struct repeat {
        uint64_t key, count;
        int finding;
    } repeats[MEMO_SIZE];
    struct {
        uint64_t key;
        bool skipped;
    } skips[MEMO_SIZE];

    uint64_t quiet_turns; /* of waiting loops, since anything changed */
    bool still, polls_shared, polls_global, polls_host;
};

static inline struct check_warp *check_warp_of(const struct warp *warp)
{
    return &warp->team->check->warps[warp - warp->team->warps];
}

static inline struct party party_of(const struct warp *warp, unsigned lane, uint32_t site)
{
    return (struct party){site, (uint32_t)(warp - warp->team->warps) * LANES + lane, warp->team->cluster};
}

static inline uint32_t last_site(const struct check_warp *warp, unsigned lane)
{
    return warp->last_mask >> lane & 1 ? warp->last : warp->sites[lane];
}

static inline bool address_is_shared(const struct check_team *team, uint64_t address)
{
    return address - team->team->plot.windows < (uint64_t)SIMD_MAX_CLUSTER * SIMD_SHARED_WINDOW_SIZE;
}

static inline size_t slot_for(uint64_t key, size_t size)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % size;
}

/* launch.c */
_Noreturn void check_out_of_memory(struct check_team *team);

/* times.c */
bool times_begin(struct check_launch *launch);
void times_end(void);
void times_start_cluster(struct check_team *team);
/* A time after all the cluster's accesses so far, and before the later ones. */
uint32_t times_advance(struct check_team *team);
/* False for a time of another launch. */
bool times_cluster(uint64_t *out, const struct check_launch *launch, uint32_t time);

/* Without a fence, the answer for a time that another worker has just taken may be an earlier owner. */
static inline uint64_t times_owner(const _Atomic uint64_t *owners, uint64_t time)
{
    return atomic_load_explicit(&owners[time / TIME_GRAIN], memory_order_relaxed);
}

/* order.c */
bool order_prepare(struct check_team *team);
void order_start_cluster(struct check_team *team);
/* Whether another cluster's access, or one that only a horizon orders, comes before what the warp does now. */
bool order_is_published(struct warp *warp, uint64_t cluster, uint32_t thread, uint32_t time);
void order_fence(struct warp *warp, bool narrow);
/* Before a strong write, and after a strong read. */
void order_offer(struct warp *warp, uint64_t address);
void order_take(struct warp *warp, uint64_t address);
/* An arrival at an mbarrier, and a look at one. */
void order_mbarrier(struct warp *warp, uint64_t address, bool arrives);
void order_lanes(struct warp *warp, uint32_t lanes);
void order_arrive(struct warp *warp, unsigned barrier);
void order_open_barrier(struct block *block, const struct barrier *barrier);
void order_arrive_at_cluster(struct warp *warp);
void order_leave_cluster(struct warp *warp);

/* access.c */
void access_watch(struct warp *warp, union lanes_slot *slots, uint32_t mask, uint32_t site);
void access_observed(struct warp *warp, const union lanes_slot *slots, uint32_t mask, uint32_t site);
void access_note(struct simd_warp *abi, unsigned lane, enum simd_note note, uint64_t address, size_t size);
void access_start_copies(struct warp *warp, const union lanes_slot *slots, uint32_t mask, uint32_t site);
/* Ends the lanes' copies, but for those of their newest `pending` groups; -1 includes those in no group yet. */
void access_end_copies(struct warp *warp, uint32_t mask, int64_t pending);

/* doubts.c */
uint32_t doubt_new(struct check_team *team, struct doubt doubt);
/* Reports where it came from, unless it is only copied and may be padding. */
void doubt_report(struct check_team *team, uint32_t doubt, bool copied);
void doubt_store(struct check_team *team, uint64_t address, uint32_t doubt);
uint32_t doubt_stored_at(const struct check_team *team, uint64_t address);

/* meetings.c */
void meetings_reach_barrier(struct warp *warp, uint32_t mask, uint32_t site, unsigned barrier);
void meetings_reach_warp(struct warp *warp, const union lanes_slot *slots, uint32_t mask, uint32_t site);
void meetings_meet(struct warp *warp, union lanes_slot *slots, uint32_t mask, enum ptx_op op);

/* deadlock.c */
lanes_fn deadlock_yield;
/* Something has happened that could end a wait, or that a thread which only waits would not do. */
void deadlock_wake(struct check_team *team);
void deadlock_poll(struct warp *warp, unsigned lane, uint64_t address, size_t size, const struct extent *object);

static inline void deadlock_note_progress(struct check_team *team)
{
    team->quiet_turns = 0;
    if (UNLIKELY(team->still))
        deadlock_wake(team);
}
