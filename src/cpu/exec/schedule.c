/* Starts a team's warps, and does for them what they cannot do on their own stacks: copy one, and swap one in. */
#include "base/alloc.h"
#include "cpu/check/check.h"
#include "cpu/exec/team.h"

#include <string.h>

static enum team_state give_up(struct team *team, gantry_error *error, enum lanes_fault fault)
{
    job_fail(team->job, error, fault);
    team->failed = true;
    return TEAM_FAILED;
}

/* A failed team is never resumed, so any of its fibers can take the registers. */
static _Noreturn void abandon(struct team *team)
{
    fiber_switch(&team->warps->whole.fiber, &team->scheduler);
    __builtin_unreachable();
}

_Noreturn void team_fail(struct team *team, gantry_error *error, enum lanes_fault fault)
{
    give_up(team, error, fault);
    abandon(team);
}

_Noreturn void team_fail_at(struct team *team, uint64_t address)
{
    team->signalled_at = address;
    abandon(team);
}

void team_enter(struct team *team, struct fiber *fiber)
{
    fault_watch(team);
    fiber_switch(&team->scheduler, fiber);
    fault_watch(NULL);
    if (team->signalled_at)
        give_up(team, fault_describe(team, NULL, 0, LANES_FAULT_ADDRESS, team->signalled_at), LANES_FAULT_ADDRESS);
}

static void run_warp(void *argument)
{
    struct warp *warp = argument;
    struct team *team = warp->team;
    team->job->code.entry(&warp->abi, warp->abi.lanes);

    struct fragment *self = warp->resident;
    warp->abi.alive &= ~warp->abi.lanes;
    warp->resident = NULL;
    warp->fragment_count--;
    team->live_fragments--;
    warp_notice_exits(warp);
    team_pass_on(team, self);
}

void team_start(struct team *team, uint64_t cluster)
{
    const struct job *job = team->job;
    team->cluster = UNLIKELY(job->seed) ? seed_cluster(team, cluster) : cluster;
    team_place(team, team->cluster);
    team->live_fragments = job->cluster_size * job->block_warps;
    for (unsigned rank = 0; rank < job->cluster_size; rank++)
        team->blocks[rank].live_warps = (uint32_t)low_bits(job->block_warps);
    for (struct warp *warp = team->warps; warp < team->warps + team->live_fragments; warp++) {
        warp->abi.alive = warp->abi.lanes = job_lanes_of(job, warp->abi.index);
        warp->resident = &warp->whole;
        warp->fragment_count = 1;
        warp->whole.spin_mask = warp->whole.turns = warp->whole.seen = 0;
        if (warp->split)
            warp->split->used = 0;
        fiber_prepare(&warp->whole.fiber, run_warp, warp);
        queue_push(&team->ready, &warp->whole);
    }
    if (UNLIKELY(job->seed))
        seed_shuffle_ready(team);
    if (UNLIKELY(job->check) && !check_team_start(team))
        give_up(team, error_no_memory(), EXEC_NO_FAULT);
}

struct split_state *warp_split_state(struct warp *warp)
{
    if (!warp->split && !(warp->split = mem_alloc(1, sizeof *warp->split)))
        team_fail(warp->team, error_no_memory(), EXEC_NO_FAULT);
    return warp->split;
}

void warp_split(struct warp *warp, uint32_t kept)
{
    warp_split_state(warp);
    warp->team->splitting = warp;
    warp->team->kept = kept;
    fiber_switch(&warp->resident->fiber, &warp->team->scheduler);
}

static size_t stack_in_use(const struct fragment *fragment)
{
    return (size_t)(fragment->fiber.bottom + fragment->fiber.size - (char *)fragment->fiber.sp);
}

static bool save_stack(struct fragment *fragment)
{
    if (!mem_reserve(&fragment->saved, &fragment->saved_capacity, stack_in_use(fragment), 1))
        return false;
    memcpy(fragment->saved, fragment->fiber.sp, stack_in_use(fragment));
    return true;
}

/* The copy runs before the other ready fragments: it may hold a lock that they want. */
static bool copy_resident(struct team *team, struct warp *warp)
{
    struct fragment *copy = &warp->split->fragments[warp->split->used++];
    copy->fiber = warp->resident->fiber;
    copy->warp = warp;
    copy->lanes = warp->abi.lanes & ~team->kept;
    copy->spin_mask = copy->turns = copy->seen = 0;
    warp->abi.lanes = team->kept;
    warp->fragment_count++;
    team->live_fragments++;
    if (!(copy->next = team->ready.first))
        team->ready.last = copy;
    team->ready.first = copy;
    return save_stack(copy);
}

static bool make_resident(struct fragment *fragment)
{
    struct warp *warp = fragment->warp;
    if (warp->resident == fragment)
        return true;
    if (warp->resident) {
        warp->resident->lanes = warp->abi.lanes;
        if (!save_stack(warp->resident))
            return false;
    }
    memcpy(fragment->fiber.sp, fragment->saved, stack_in_use(fragment));
    warp->abi.lanes = fragment->lanes;
    warp->resident = fragment;
    return true;
}

static enum team_state report_deadlock(struct team *team)
{
    const struct warp *stuck = team->warps;
    while (!stuck->fragment_count)
        stuck++;
    if (team->check)
        check_deadlock(team);
    gantry_error *error = fault_describe(team, stuck, __builtin_ctz(stuck->abi.alive), LANES_FAULT_DEADLOCK, 0);
    return give_up(team, error, LANES_FAULT_DEADLOCK);
}

enum team_state team_run(struct team *team)
{
    team->yields = 0;
    while (!team->failed && team->live_fragments) {
        struct fragment *next = team->ready.first;
        bool enough_memory;
        if (team->splitting) {
            next = team->splitting->resident;
            enough_memory = copy_resident(team, team->splitting);
            team->splitting = NULL;
        } else if (!next) {
            return report_deadlock(team);
        } else if (team_has_yielded_enough(team)) {
            return TEAM_WAITING;
        } else {
            team->ready.first = next->next;
            enough_memory = make_resident(next);
        }
        if (!enough_memory)
            return give_up(team, error_no_memory(), EXEC_NO_FAULT);
        team_enter(team, &next->fiber);
    }
    return team->failed ? TEAM_FAILED : TEAM_DONE;
}
