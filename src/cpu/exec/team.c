/* A team's memory, which is kept from launch to launch. */
#include "cpu/exec/team.h"

#include "base/alloc.h"
#include "cpu/check/check.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    STACK_GUARD = 64 << 10,
    STACK_HEADROOM = SIMD_MAX_CALLED_FRAME + (256 << 10), /* below the floor that calls check: a frame, and helpers */
    BASE_STACK = SIMD_MAX_KERNEL_FRAME + STACK_HEADROOM,
    STACK_PER_THREAD_BYTE = 256, /* a warp's frame holds 32 lanes, and far more spills than a GPU's */
    STAGGER = 9 * 64,            /* keeps the tops of the stacks out of each other's cache sets */
    STAGGER_RANGE = 32
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct team *idle;
static struct ring busy;
static unsigned idle_count;

static size_t region_size(const struct team *team)
{
    return STACK_GUARD + team->stack_size + team->local_size;
}

static void free_warps(struct team *team)
{
    for (unsigned i = 0; team->warps && i < team->warp_capacity; i++) {
        struct warp *warp = &team->warps[i];
        for (size_t k = 0; warp->split && k < ARRAY_LEN(warp->split->fragments); k++)
            mem_free(warp->split->fragments[k].saved);
        mem_free(warp->whole.saved);
        mem_free(warp->split);
    }
    if (team->stacks)
        munmap(team->stacks, team->warp_capacity * region_size(team));
    mem_free(team->warps);
}

static void team_free(struct team *team)
{
    free_warps(team);
    space_release_plot(&team->plot);
    mem_free(team->scratch);
    mem_free(team);
}

static bool provide_warps(struct team *team, unsigned count, size_t stack_size, size_t local_size)
{
    if (count <= team->warp_capacity && stack_size <= team->stack_size && local_size <= team->local_size)
        return true;
    free_warps(team);
    team->warp_capacity = MAX(team->warp_capacity, count);
    team->stack_size = MAX(team->stack_size, stack_size);
    team->local_size = MAX(team->local_size, local_size);
    size_t total = team->warp_capacity * region_size(team);
    char *stacks =
        mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    team->stacks = stacks == MAP_FAILED ? NULL : stacks;
    team->warps = mem_alloc(team->warp_capacity, sizeof *team->warps);
    if (!team->stacks || !team->warps)
        return false;
    madvise(stacks, total, MADV_NOHUGEPAGE);
    for (unsigned i = 0; i < team->warp_capacity; i++) {
        struct warp *warp = &team->warps[i];
        char *bottom = stacks + i * region_size(team) + STACK_GUARD;
        if (mprotect(bottom - STACK_GUARD, STACK_GUARD, PROT_NONE))
            return false;
        warp->team = team;
        warp->whole.warp = warp;
        warp->whole.fiber = (struct fiber){.bottom = bottom, .size = team->stack_size - i % STAGGER_RANGE * STAGGER};
        warp->abi.local = (uint32_t *)(bottom + warp->whole.fiber.size);
        warp->abi.stack_floor = (uintptr_t)bottom + STACK_HEADROOM;
    }
    return true;
}

static bool provide_scratch(struct team *team, unsigned slots)
{
    if (slots <= team->slot_capacity)
        return true;
    mem_free(team->scratch);
    team->slot_capacity = slots;
    return (team->scratch =
                mem_alloc(1, alignof(union lanes_slot) + SIMD_IMAGE_SIZE + slots * sizeof(union lanes_slot)));
}

static void adopt_job(struct team *team, struct job *job, unsigned warps)
{
    uint8_t *image = (uint8_t *)align_up((uintptr_t)team->scratch, alignof(union lanes_slot));
    const uint32_t *size = job->model.cluster_nctaid;
    team->job = job;
    for (unsigned rank = 0; rank < job->cluster_size; rank++) {
        struct simd_block *block = &team->blocks[rank].abi;
        *block = job->model;
        block->cluster = team->plot.windows;
        block->shared = block->cluster + (uint64_t)rank * SIMD_SHARED_WINDOW_SIZE;
        block->cluster_rank = rank;
        block->cluster_ctaid[0] = rank % size[0];
        block->cluster_ctaid[1] = rank / size[0] % size[1];
        block->cluster_ctaid[2] = rank / size[0] / size[1];
    }
    for (unsigned i = 0; i < warps; i++) {
        struct warp *warp = &team->warps[i];
        warp->block = &team->blocks[i / job->block_warps];
        warp->abi.block = &warp->block->abi;
        warp->abi.index = i % job->block_warps;
        warp->abi.image = image;
        warp->abi.cached_bytes = job->cached_bytes;
        warp->abi.slots = (union lanes_slot *)(image + SIMD_IMAGE_SIZE);
    }
}

static void stop_if_asked(struct team *team)
{
    for (unsigned rank = 0; (team->job->failed || *team->job->cancelled) && rank < team->job->cluster_size; rank++)
        team->blocks[rank].abi.stop = true;
}

static void enlist(struct team *team)
{
    pthread_mutex_lock(&lock);
    ring_append(&busy, &team->busy_link);
    stop_if_asked(team);
    pthread_mutex_unlock(&lock);
}

struct team *team_acquire(struct job *job)
{
    pthread_mutex_lock(&lock);
    struct team *team = idle;
    if (team) {
        idle = team->next;
        idle_count--;
    }
    pthread_mutex_unlock(&lock);
    if (!team && !(team = mem_alloc(1, sizeof *team)))
        return NULL;

    unsigned warps = job->team_warps;
    size_t deep = job->plan->unbounded_local ? (size_t)job->launch->stack_limit * STACK_PER_THREAD_BYTE : 0;
    if (!space_use_plot(&team->plot, job->cluster_size) || !provide_scratch(team, job->plan->slot_count) ||
        !provide_warps(team, warps, BASE_STACK + align_up(deep, STACK_GUARD),
                       align_up((size_t)job->model.local_size * LANES, STACK_GUARD))) {
        team_free(team);
        return NULL;
    }
    /* The first team of a launch holds its parameters, and is the last to go. */
    if (!job->model.params) {
        job->model.params = team->plot.launch;
        job->model.workspace =
            job->launch->cooperative ? team->plot.launch + PLOT_LAUNCH_SIZE - GRID_WORKSPACE_SIZE : 0;
    }
    adopt_job(team, job, warps);
    enlist(team);
    return team;
}

static void finish_stores(const struct team *team)
{
    struct job *job = team->job;
    int64_t stored = 0;
    for (unsigned i = 0; i < job->team_warps; i++)
        stored += job->cached_bytes - team->warps[i].abi.cached_bytes;
    if (!stored)
        return;
#ifdef __x86_64__
    __builtin_ia32_sfence(); /* no other fence is sure to order the stores that passed by the caches */
#endif
    job->stored += stored;
}

void exec_notice_cancel(void)
{
    pthread_mutex_lock(&lock);
    ring_foreach(link, &busy)
        stop_if_asked(CONTAINER_OF(link, struct team, busy_link));
    pthread_mutex_unlock(&lock);
}

void team_release(struct team *team)
{
    finish_stores(team);
    if (team->check)
        check_team_end(team);
    /* One that was stopped midway has warps in its queues and barriers. */
    bool keep = !team->failed && !team->live_fragments;
    pthread_mutex_lock(&lock);
    ring_remove(&team->busy_link);
    if ((keep = keep && idle_count < 2 * exec_worker_count())) {
        team->next = idle;
        idle = team;
        idle_count++;
    }
    pthread_mutex_unlock(&lock);
    if (!keep)
        team_free(team);
}

void exec_trim(void)
{
    pthread_mutex_lock(&lock);
    struct team *team = idle;
    idle = NULL;
    idle_count = 0;
    pthread_mutex_unlock(&lock);
    for (struct team *next; team; team = next) {
        next = team->next;
        team_free(team);
    }
}

void team_place(struct team *team, uint64_t cluster)
{
    const uint32_t *count = team->job->clusters;
    uint32_t position[3] = {(uint32_t)cluster, 0, 0};
    if (cluster >= count[0]) {
        uint32_t row = (uint32_t)(cluster / count[0]);
        position[0] = (uint32_t)(cluster % count[0]);
        position[1] = row % count[1];
        position[2] = row / count[1];
    }
    for (unsigned rank = 0; rank < team->job->cluster_size; rank++) {
        struct simd_block *block = &team->blocks[rank].abi;
        for (unsigned axis = 0; axis < 3; axis++)
            block->ctaid[axis] = position[axis] * block->cluster_nctaid[axis] + block->cluster_ctaid[axis];
        block->smid = team->worker;
    }
}
