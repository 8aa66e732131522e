/* Runs a launch: shares its clusters among the workers, in order, and keeps several going where they wait for each
 * other. */
#include "base/clock.h"
#include "cpu/check/check.h"
#include "cpu/exec/float_mode.h"
#include "cpu/exec/team.h"

#include <sched.h>
#include <string.h>

enum {
    WORTH_HELP_NANOSECONDS = 20000,
    SHARES_PER_WORKER = 8, /* a worker takes this part of its share of what is left, so the last pieces are small */
    LARGEST_CLAIM = 256,
    /* A worker whose teams all wait starts another after this long for each one that it has. */
    STALL_NANOSECONDS = 40000,
    /* Together they stop at what the device claims to hold at once, or if that is more, at about what a GPU holds.
     * Each warp's stack takes two of the process's mappings, of which Linux allows 65,530. */
    TEAMS_PER_WORKER = 32,
    WARPS_PER_WORKER = 64,
    GPU_TEAMS = 1024,
    GPU_WARPS = 8448
};

static struct simd_calls calls, lockstep_calls, scheduled_calls;
/* A launch that stores more than this would push its output from the last cache before anything read it. */
static int64_t cached_output;

gantry_error *exec_start(struct exec_heap *heap)
{
    long cache = last_cache_size();
    cached_output = cache > 0 ? cache / 3 : INT64_MAX;
    simd_calls_init(&calls);
    wait_calls_init(&calls);
    fault_calls_init(&calls);
    calls.host[SIMD_SERVICE] = service_call;
    scheduled_calls = lockstep_calls = calls;
    wait_calls_schedule_all(&scheduled_calls);
    lockstep_calls_init(&lockstep_calls);
    return space_reserve(heap);
}

void job_fail(struct job *job, gantry_error *error, enum lanes_fault fault)
{
    if (atomic_exchange(&job->failed, true)) {
        error_free(error);
        return;
    }
    job->error = error;
    job->fault = fault;
    exec_notice_cancel();
}

bool job_claim(struct job *job, struct claim *claim, uint64_t *cluster)
{
    if (atomic_load_explicit(&job->failed, memory_order_relaxed) ||
        atomic_load_explicit(job->cancelled, memory_order_relaxed))
        return false;
    if (claim->next == claim->end) {
        uint64_t taken = atomic_load_explicit(&job->next_cluster, memory_order_relaxed);
        if (taken >= job->cluster_count)
            return false;
        if (!claim->worker && !job->invited && taken && clock_nanoseconds() - job->started > WORTH_HELP_NANOSECONDS)
            pool_invite(job);
        uint64_t share = (job->cluster_count - taken) / ((uint64_t)exec_worker_count() * SHARES_PER_WORKER);
        uint64_t count = job->in_order ? 1 : MAX(MIN(share, LARGEST_CLAIM), 1);
        taken = atomic_fetch_add_explicit(&job->next_cluster, count, memory_order_relaxed);
        if (taken >= job->cluster_count)
            return false;
        claim->next = taken;
        claim->end = MIN(taken + count, job->cluster_count);
    }
    *cluster = claim->next++;
    return true;
}

/* A worker's teams, in a ring. */
struct worker_ring {
    struct job *job;
    struct claim claim;
    struct team *own; /* the caller's to release */
    struct team *current;
    unsigned count;
    uint64_t stalled_since;
};

static bool has_room(const struct job *job)
{
    unsigned teams = atomic_load_explicit(&job->resident, memory_order_relaxed), workers = exec_worker_count();
    return teams < MAX(TEAMS_PER_WORKER * workers, GPU_TEAMS) &&
           teams * job->cluster_size * job->block_warps < MAX(WARPS_PER_WORKER * workers, GPU_WARPS);
}

static bool may_add_team(struct worker_ring *ring)
{
    const struct job *job = ring->job;
    if (job->next_cluster >= job->cluster_count && ring->claim.next == ring->claim.end)
        return false;
    if (job->launch->cooperative)
        return true;
    if (job->seed)
        return has_room(job);
    uint64_t now = clock_nanoseconds();
    if (!ring->stalled_since)
        ring->stalled_since = now;
    return now - ring->stalled_since > (uint64_t)STALL_NANOSECONDS * ring->count && has_room(job);
}

static void add_team(struct worker_ring *ring)
{
    uint64_t cluster;
    struct team *team = team_acquire(ring->job);
    if (!team) {
        job_fail(ring->job, error_new(GANTRY_ERROR_MEMORY, "out of memory for blocks that wait for each other"),
                 EXEC_NO_FAULT);
    } else if (!job_claim(ring->job, &ring->claim, &cluster)) {
        team_release(team);
    } else {
        team->worker = ring->claim.worker;
        team_start(team, cluster);
        team->next = ring->current->next;
        ring->current->next = team;
        ring->count++;
        ring->job->resident++;
        ring->stalled_since = 0;
    }
}

/* Each turn runs the team after the current one. */
static void run_ring(struct worker_ring *ring)
{
    uint64_t cluster;
    while (ring->count) {
        struct team *team = ring->current->next;
        enum team_state state = ring->job->failed ? TEAM_FAILED : team_run(team);
        if (state == TEAM_WAITING) {
            ring->current = team;
            if (may_add_team(ring))
                add_team(ring);
            else if (team == ring->own || ring->count == 1)
                sched_yield();
            continue;
        }
        ring->stalled_since = 0;
        if (state == TEAM_DONE && job_claim(ring->job, &ring->claim, &cluster)) {
            team_start(team, cluster);
            ring->current = team;
            continue;
        }
        ring->current->next = team->next;
        ring->count--;
        ring->job->resident--;
        if (team != ring->own)
            team_release(team);
    }
}

static void work(struct job *job, struct team *team, unsigned worker)
{
    struct worker_ring ring = {.job = job, .claim.worker = worker, .own = team, .current = team, .count = 1};
    uint64_t cluster;
    team->worker = worker;
    team->next = team;
    if (!job->code.needs.waits) {
        team_run_straight(team, &ring.claim);
    } else if (job->lockstep) {
        team_run_lockstep(team, &ring.claim);
    } else if (job_claim(job, &ring.claim, &cluster)) {
        team_start(team, cluster);
        job->resident++;
        run_ring(&ring);
    }
}

void job_help(struct job *job, unsigned worker)
{
    struct team *team = job->next_cluster < job->cluster_count ? team_acquire(job) : NULL;
    if (team) {
        work(job, team, worker);
        team_release(team);
    }
}

/* Whether a checker or a seed must see each warp on its own, at every barrier. */
static bool is_scheduled(const struct exec_module *module)
{
    return module->checker || module->seed;
}

static void describe(struct job *job, const struct exec_launch *launch)
{
    static const atomic_bool never;
    static atomic_uint_least64_t launches;
    const struct exec_module *module = launch->kernel->module;
    const struct plan *plan = job->plan = simd_kernel_plan(launch->kernel->simd);
    uint64_t local = plan->funcs.items[0]->local + (plan->unbounded_local ? launch->stack_limit : 0);
    job->launch = launch;
    job->model = (struct simd_block){
        .explicit_cluster = launch->cluster[0] != 0,
        .nsmid = exec_worker_count(),
        .dynamic_shared = launch->dynamic_shared,
        /* NVIDIA's compiler widens a load of the last words to an aligned vector, past the end. */
        .shared_size = align_up(
            MIN(plan->dynamic_shared_offset + launch->dynamic_shared, SIMD_RESERVED_SHARED + EXEC_MAX_SHARED), 16),
        .local_size = (uint32_t)local,
        .module_id = module->id,
        .gridid = atomic_fetch_add_explicit(&launches, 1, memory_order_relaxed) + 1,
        .const_bank = module->const_bank,
        .const_size = module->const_size,
        .arena = device_space.start,
        .arena_outside = ~(device_space.size - 1),
        .symbols = module->addresses,
    };
    job->cancelled = launch->cancel ? launch->cancel : &never;
    job->cluster_count = job->cluster_size = job->block_threads = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        job->block_threads *= job->model.ntid[axis] = launch->block[axis];
        job->cluster_size *= job->model.cluster_nctaid[axis] = MAX(launch->cluster[axis], 1);
        job->model.nctaid[axis] = launch->grid[axis];
        job->cluster_count *= job->clusters[axis] = launch->grid[axis] / job->model.cluster_nctaid[axis];
    }
    job->block_warps = (job->block_threads + LANES - 1) / LANES;
    job->in_order = launch->cooperative || (job->code.needs.waits == SIMD_WAITS_ANYHOW && plan->polls);
    job->seed = module->seed;
    bool scheduled = is_scheduled(module);
    if (UNLIKELY(scheduled))
        job->code.needs.waits = SIMD_WAITS_ANYHOW;
    job->team_warps = job->code.needs.waits ? job->cluster_size * job->block_warps : 1;
    job->cached_bytes = launch->kernel->floods ? 0 : cached_output / ((int64_t)job->team_warps * exec_worker_count());
    job->lockstep = job->code.needs.waits == SIMD_WAITS_IN_STEP && job->cluster_size == 1;
    job->model.calls = job->lockstep ? &lockstep_calls : &calls;
    if (UNLIKELY(scheduled))
        job->model.calls = job->check ? check_calls(job, &scheduled_calls) : &scheduled_calls;
}

static void run(struct job *job, struct team *team)
{
    struct exec_kernel *kernel = job->launch->kernel;
    if (kernel->func->param_size)
        memcpy((void *)(uintptr_t)job->model.params, job->launch->params, kernel->func->param_size);
    if (job->model.workspace)
        memset((void *)(uintptr_t)job->model.workspace, 0, GRID_WORKSPACE_SIZE);

    /* The last launch says whether this one is worth waking the pool for; job_claim() corrects a wrong guess. */
    uint64_t each = atomic_load_explicit(&kernel->cluster_time, memory_order_relaxed);
    job->started = job->cluster_count > 1 ? clock_nanoseconds() : 0;
    if (job->cluster_count > 1 && (!each || each > WORTH_HELP_NANOSECONDS / job->cluster_count))
        pool_invite(job);
    work(job, team, 0);
    if (job->cluster_count > 1)
        atomic_store_explicit(&kernel->cluster_time, (clock_nanoseconds() - job->started) / job->cluster_count + 1,
                              memory_order_relaxed);
    pool_dismiss(job);
    if (*job->cancelled)
        job_fail(job, fault_describe(team, NULL, 0, LANES_FAULT_CANCELLED, 0), LANES_FAULT_CANCELLED);
}

static gantry_error *choose_code(struct simd_code *code, const struct exec_launch *launch)
{
    const struct exec_module *module = launch->kernel->module;
    struct simd_form form = {{launch->block[0], launch->block[1], launch->block[2]},
                             space_may_be_trusted() && !module->checker,
                             is_scheduled(module)};
    gantry_error *err = simd_kernel_code(code, launch->kernel->simd, form);
    if (err || !form.trusts || space_holds_roots(&code->needs.roots, launch->params, launch->kernel->func->param_size))
        return err;
    form.trusts = false;
    return simd_kernel_code(code, launch->kernel->simd, form);
}

gantry_error *exec_run(const struct exec_launch *launch, enum lanes_fault *fault)
{
    /* The pool's threads inherit this mode when they start. */
    struct float_mode callers;
    float_mode_enter(&callers);
    fault_install_handlers();
    struct job job = {.fault = EXEC_NO_FAULT};
    if ((!launch->kernel->module->checker || !(job.error = check_launch_begin(&job, launch))) &&
        !(job.error = choose_code(&job.code, launch))) {
        describe(&job, launch);
        struct team *team = team_acquire(&job);
        if (team) {
            run(&job, team);
            team_release(team);
            atomic_store_explicit(&launch->kernel->floods, job.stored > cached_output, memory_order_relaxed);
        } else {
            job.error = error_no_memory();
        }
    }
    if (job.check)
        check_launch_end(&job);
    float_mode_leave(&callers);
    *fault = job.fault;
    return job.error;
}
