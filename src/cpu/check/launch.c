/* The life of a checked launch and of its teams, and the way in for watched code. */
#include "base/alloc.h"
#include "cpu/check/checker.h"
#include "cpu/check/report.h"

#include <string.h>

_Noreturn void check_out_of_memory(struct check_team *team)
{
    team_fail(team->team, error_new(GANTRY_ERROR_MEMORY, "out of memory for checking a kernel"), EXEC_NO_FAULT);
}

static void note_site(struct check_warp *warp, uint32_t mask, uint32_t site)
{
    foreach_lane(lane, warp->last_mask & ~mask)
        warp->sites[lane] = warp->last;
    warp->last = site;
    warp->last_mask = mask;
}

static void reach(struct warp *warp, const union lanes_slot *slots, uint32_t mask, uint32_t number)
{
    const struct site *site = &warp->team->check->launch->sites[number];
    const struct ptx_instr *instr = site->instr;
    switch (site->kind) {
    case SITE_COMMIT:
        foreach_lane(lane, mask)
            check_warp_of(warp)->groups[lane]++;
        break;
    case SITE_AWAIT:
        access_end_copies(warp, mask, instr->op == PTX_OP_CP_ASYNC_WAIT_GROUP ? (int64_t)instr->operands[0].imm : -1);
        break;
    case SITE_FENCE:
        order_fence(warp, site->flags & SITE_NARROW);
        break;
    case SITE_BARRIER:
        for (uint32_t rest = mask, group; rest; rest &= ~group) {
            uint32_t barrier = slots[0].u32[__builtin_ctz(rest)];
            group = instr->operands[ptx_has(instr, PTX_MOD_RED)].kind == PTX_OPERAND_IMM ? rest : rest & -rest;
            meetings_reach_barrier(warp, group, number, barrier % SIMD_BARRIERS);
        }
        break;
    case SITE_CLUSTER:
        deadlock_note_progress(warp->team->check);
        if (ptx_has(instr, PTX_MOD_ARRIVE))
            order_arrive_at_cluster(warp);
        break;
    case SITE_WARP:
        meetings_reach_warp(warp, slots, mask, number);
        break;
    case SITE_MATRIX:
        order_lanes(warp, warp->abi.alive);
        break;
    default:
        break;
    }
}

static void watch(struct simd_warp *abi, union lanes_slot *slots, uint32_t mask, uint64_t imm)
{
    struct warp *warp = warp_of(abi);
    enum watch_event event = (uint8_t)imm;
    uint32_t site = (uint32_t)(imm >> WATCH_SITE_SHIFT);
    if (!mask)
        return;
    if (event == WATCH_ACCESS || event == WATCH_COPY || event == WATCH_REACHED)
        note_site(check_warp_of(warp), mask, site);
    switch (event) {
    case WATCH_ACCESS:
        access_watch(warp, slots, mask, site);
        break;
    case WATCH_OBSERVED:
        access_observed(warp, slots, mask, site);
        break;
    case WATCH_COPY:
        access_start_copies(warp, slots, mask, site);
        break;
    case WATCH_REACHED:
        reach(warp, slots, mask, site);
        break;
    case WATCH_PASSED:
        if (warp->team->check->launch->sites[site].kind == SITE_CLUSTER)
            order_leave_cluster(warp);
        else
            order_lanes(warp, abi->alive);
        break;
    case WATCH_MEET:
        meetings_meet(warp, slots, mask, site);
        break;
    case WATCH_USE:
        foreach_lane(lane, mask)
            doubt_report(warp->team->check, slots[0].u32[lane], false);
        break;
    }
}

gantry_error *check_launch_begin(struct job *job, const struct exec_launch *launch)
{
    struct check_launch *check = mem_alloc(1, sizeof *check);
    if (!check || !times_begin(check)) {
        mem_free(check);
        return error_new(GANTRY_ERROR_MEMORY, "out of memory for checking a kernel");
    }
    check->job = job;
    check->launch = launch;
    pthread_mutex_init(&check->lock, NULL);
    job->check = check;
    return NULL;
}

static unsigned bits_for(uint32_t count)
{
    return count > 1 ? 32 - __builtin_clz(count - 1) : 0;
}

const struct simd_calls *check_calls(struct job *job, const struct simd_calls *usual)
{
    struct check_launch *check = job->check;
    check->sites = job->plan->sites->all.items;
    check->site_count = job->plan->sites->all.count;
    check->site_bits = bits_for(check->site_count);
    check->thread_bits = bits_for(job->cluster_size * job->block_warps * LANES);
    for (uint32_t i = 1; i < check->site_count; i++)
        check->has_narrow |= check->sites[i].kind == SITE_ATOMIC && check->sites[i].flags & SITE_NARROW;
    check->usual_yield = usual->host[SIMD_YIELD];
    check->calls = *usual;
    check->calls.host[SIMD_YIELD] = deadlock_yield;
    check->calls.helpers[LANES_WATCH] = check->calls.watch = watch;
    check->calls.note = access_note;
    return &check->calls;
}

/* A fault that no finding explains, such as a failed assertion, may well follow from one. */
static void add_to_fault(struct job *job, const struct findings *findings)
{
    gantry_error *found = findings_as_error(findings);
    gantry_error *both = error_new(job->error->code, "%s\n%s", job->error->message, found->text);
    error_free(job->error);
    job->error = error_with_findings(both, found->findings);
    error_free(found);
}

void check_launch_end(struct job *job)
{
    struct check_launch *check = job->check;
    struct checker *checker = check->launch->kernel->module->checker;
    bool faulted = job->error && job->error->code == GANTRY_ERROR_FAULT && checker_keeps_findings(checker);
    bool explained =
        check->explains_fault && (job->fault == LANES_FAULT_ADDRESS || job->fault == LANES_FAULT_MISALIGNED ||
                                  job->fault == LANES_FAULT_DEADLOCK);
    if (faulted && explained) {
        error_free(job->error);
        job->error = NULL;
    }
    if (faulted && !explained && check->findings.list.count)
        add_to_fault(job, &check->findings);
    else if (check->findings.list.count || check->findings.dropped)
        checker_add(checker, &check->findings);
    times_end();
    findings_release(&check->findings);
    arena_release(&check->arena);
    pthread_mutex_destroy(&check->lock);
    mem_free(check->kernel_name);
    mem_free(check);
}

static bool make_team(struct team *team)
{
    const struct job *job = team->job;
    struct check_team *check = team->check = mem_alloc(1, sizeof *check);
    if (!check)
        return false;
    check->launch = job->check;
    check->team = team;
    check->still = true;
    for (unsigned rank = 0; rank < job->cluster_size; rank++)
        check->shared[rank] = shadow_of(team->blocks[rank].abi.shared + SIMD_RESERVED_SHARED,
                                        job->model.shared_size - SIMD_RESERVED_SHARED);
    if (!(check->warps = mem_alloc((size_t)job->cluster_size * job->block_warps, sizeof *check->warps)))
        return false;
    check->warp_count = job->cluster_size * job->block_warps;
    return (check->memos = mem_alloc(job->check->site_count, sizeof *check->memos)) &&
           (check->last_doubts = mem_alloc(job->check->site_count, sizeof *check->last_doubts)) && order_prepare(check);
}

bool check_team_start(struct team *team)
{
    if (!team->check && !make_team(team))
        return false;
    struct check_team *check = team->check;
    for (unsigned i = 0; i < check->warp_count; i++) {
        struct check_warp *warp = &check->warps[i];
        if (warp->copy_count)
            access_end_copies(&team->warps[i], UINT32_MAX, -1);
        warp->last = warp->met = 0;
        warp->last_mask = UINT32_MAX;
        warp->in_parts = false;
    }
    times_start_cluster(check);
    order_start_cluster(check);
    deadlock_note_progress(check);
    check->doubt_count = 0;
    check->polls_shared = check->polls_global = check->polls_host = false;
    for (unsigned rank = 0; rank < team->job->cluster_size; rank++) {
        if (!shadow_set_unwritten(&check->shared[rank]))
            return false;
    }
    return true;
}

void check_team_end(struct team *team)
{
    struct check_team *check = team->check;
    report_flush(check);
    check->launch->moving_teams -= !check->still;
    for (unsigned rank = 0; rank < team->job->cluster_size; rank++)
        shadow_release(&check->shared[rank]);
    for (unsigned i = 0; i < check->warp_count; i++) {
        mem_free(check->warps[i].apart);
        mem_free(check->warps[i].copies);
    }
    mem_free(check->warps);
    mem_free(check->clocks);
    mem_free(check->memos);
    mem_free(check->last_doubts);
    mem_free(check->doubts);
    mem_free(check->stored_doubts);
    mem_free(check);
    team->check = NULL;
}
