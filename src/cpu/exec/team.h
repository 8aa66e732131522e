/* A team is one running cluster, which without clusters is one block, with the memory that it needs. It stays on one
 * host thread, where its warps take turns. Each warp has a stack of its own, so it can stop at any call.
 *
 * The lanes of a warp run as one fragment until some must wait for others of the same warp. Then the fragment is split:
 * its stack is copied, and each copy goes on with part of the lanes. The copies share the stack's addresses, so only
 * one is resident at a time. Fragments never join again, which costs speed but not correctness. */
#pragma once

#include "cpu/core/ring.h"
#include "cpu/exec/fiber.h"
#include "cpu/exec/job.h"
#include "cpu/exec/space.h"

struct fragment {
    struct fiber fiber;
    struct fragment *next; /* in the queue where it waits */
    struct warp *warp;
    uint32_t lanes;            /* while it is not resident */
    uint32_t spin_mask, spins; /* the lanes that were last in a waiting loop, and for how many turns */
    uint32_t turns, seen;      /* of all its waiting loops since the last review, and the lanes that took any */
    uint32_t yes, voters;      /* what a barrier counted */
    uint32_t members;          /* of the meeting that it waits for */
    struct simd_meeting meeting;
    uint64_t meeting_imm;
    char *saved; /* its stack while it is not resident */
    size_t saved_capacity;
};

struct queue {
    struct fragment *first, *last;
};

struct warp {
    struct simd_warp abi;
    struct block *block;
    struct team *team;
    struct fragment *resident;
    unsigned fragment_count;         /* that have not ended */
    uint32_t arrived[SIMD_BARRIERS]; /* lanes, until all of them have */
    uint32_t cluster_arrived;
    struct queue meeting;
    struct warp *before, *after; /* in lockstep */
    struct fragment whole;
    struct split_state *split; /* made when first needed */
};

struct split_state {
    unsigned used;
    struct fragment fragments[LANES - 1];
    uint64_t held[LANES_MIN_SLOTS + 1][LANES]; /* each waiting lane's operands, then its results */
};

struct barrier {
    uint32_t warps;             /* that have arrived */
    uint32_t threads, expected; /* for a barrier with a count */
    uint32_t yes, voters;
    struct queue waiting;
};

struct block {
    struct simd_block abi;
    uint32_t live_warps;
    uint32_t used_barriers;
    struct barrier barriers[SIMD_BARRIERS];
};

struct team {
    struct job *job;
    struct team *next;     /* in its worker's ring, or among the idle ones */
    struct ring busy_link; /* among all that have a job */
    struct fiber scheduler;
    struct queue ready, cluster_waiting;
    unsigned live_fragments, yields;
    struct warp *splitting; /* asks the scheduler for a copy of its resident fragment, without `kept` */
    uint32_t kept;
    bool failed;
    uint64_t signalled_at;
    bool cluster_busy; /* some lane has arrived at the cluster's barrier */
    unsigned worker;
    struct claim *claim; /* while it runs straight or in lockstep */
    uint64_t cluster;
    uint64_t random; /* under a seed */
    struct check_team *check;

    struct plot plot;
    struct warp *warps;
    unsigned warp_capacity;
    char *stacks; /* for each warp: a guard, its stack, then its local memory */
    size_t stack_size, local_size;
    void *scratch; /* the image and the slots, which no warp needs while it waits */
    unsigned slot_capacity;
    struct block blocks[SIMD_MAX_CLUSTER];
};

/* team.c. NULL when memory runs out. */
struct team *team_acquire(struct job *job);
void team_release(struct team *team);
/* Gives the team's blocks their place in the grid. */
void team_place(struct team *team, uint64_t cluster);

/* schedule.c */
enum team_state { TEAM_DONE, TEAM_WAITING, TEAM_FAILED };

/* Leaves the scheduler for a fiber, until one comes back to it. */
void team_enter(struct team *team, struct fiber *fiber);
void team_start(struct team *team, uint64_t cluster);
/* Runs until the team ends, or seems to be waiting for another. */
enum team_state team_run(struct team *team);
/* Returns twice: at once with the lanes of `kept`, and later with the others. */
void warp_split(struct warp *warp, uint32_t kept);
/* Ends the launch from within a warp. */
_Noreturn void team_fail(struct team *team, gantry_error *error, enum lanes_fault fault);
/* The same from a signal handler, whose stack may be too small to word an error on. */
_Noreturn void team_fail_at(struct team *team, uint64_t address);
struct split_state *warp_split_state(struct warp *warp);

/* straight.c. Runs all the clusters that `claim` can get. */
void team_run_straight(struct team *team, struct claim *claim);

/* seed.c, for a job with a seed. The cluster that takes the place of this one in the order. */
uint64_t seed_cluster(struct team *team, uint64_t cluster);
void seed_shuffle_ready(struct team *team);

/* lockstep.c */
void lockstep_calls_init(struct simd_calls *calls);
/* As team_run_straight(), for single blocks of a kernel that waits in step. */
void team_run_lockstep(struct team *team, struct claim *claim);

/* wait.c */
void wait_calls_init(struct simd_calls *calls);
/* Leaves out the short cuts, so that the checker and a seed see every barrier. */
void wait_calls_schedule_all(struct simd_calls *calls);
/* Releases whatever waited only for lanes of this warp that have exited. */
void warp_notice_exits(struct warp *warp);

/* fault.c */
void fault_calls_init(struct simd_calls *calls);
gantry_error *fault_describe(const struct team *team, const struct warp *warp, unsigned lane, enum lanes_fault fault,
                             uint64_t address);

/* signals.c */
/* Puts our handlers in front, unless they are there: a host may have installed its own since the last launch. */
void fault_install_handlers(void);
/* Says which team the calling thread runs, or NULL. */
void fault_watch(struct team *team);
/* Copies within a service, and returns false where access_read() or access_write() would, or would raise a signal. */
bool fault_guarded_copy(struct exec_thread *thread, void *to, const void *from, uint64_t address, size_t size);

/* service.c */
lanes_fn service_call;

static inline struct warp *warp_of(struct simd_warp *abi)
{
    return (struct warp *)abi;
}

static inline void thread_position(const struct warp *warp, unsigned lane, uint32_t position[3])
{
    const uint32_t *size = warp->block->abi.ntid, number = warp->abi.index * LANES + lane;
    position[0] = number % size[0];
    position[1] = number / size[0] % size[1];
    position[2] = number / size[0] / size[1];
}

static inline void queue_push(struct queue *queue, struct fragment *fragment)
{
    fragment->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = fragment;
    queue->last = fragment;
}

static inline void queue_move(struct queue *to, struct queue *from)
{
    if (!from->first)
        return;
    *(to->first ? &to->last->next : &to->first) = from->first;
    to->last = from->last;
    from->first = NULL;
}

/* Lets the next ready fragment run. `self` goes on once it is in the ready queue and its turn has come. */
static inline void team_pass_on(struct team *team, struct fragment *self)
{
    struct fragment *next = team->ready.first;
    bool direct = next && next->warp->resident == next;
    if (LIKELY(direct))
        team->ready.first = next->next;
    fiber_switch(&self->fiber, direct ? &next->fiber : &team->scheduler);
}

/* After a few rounds of waiting loops, other teams get a turn. */
static inline bool team_has_yielded_enough(const struct team *team)
{
    return team->yields > 16 + 2 * team->live_fragments;
}
