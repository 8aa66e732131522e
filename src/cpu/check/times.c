/* Times: 32-bit numbers that also say, through one table, whose they are. A stamp from before the launch's first time
 * is ordered before all of it, so no shadow needs clearing between launches. */
#include "cpu/check/state.h"

#include <stdio.h>
#include <sys/mman.h>

enum { LONGEST_RUN = 4096, CLUSTER_BITS = 48, WORTH_RETURNING = 1 << 22 };
#define TABLE_SIZE ((UINT64_C(1) << 32) / TIME_GRAIN * sizeof *owners)
#define LAST_TIME (TIME_IN_FLIGHT - 1)
#define START_AGAIN_AT (UINT64_C(1) << 30)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t *owners; /* for each TIME_GRAIN times: the launch's serial, then the cluster */
static atomic_uint_least64_t next_time = TIME_GRAIN;
static uint64_t returned_at;
static uint16_t serial;

bool times_begin(struct check_launch *launch)
{
    pthread_mutex_lock(&lock);
    bool ready = owners || (owners = shadow_map(TABLE_SIZE)), again = next_time > START_AGAIN_AT;
    if (ready && regions_enter(again) && (again || next_time - returned_at > WORTH_RETURNING)) {
        madvise((void *)owners, TABLE_SIZE, MADV_DONTNEED);
        returned_at = next_time = again ? TIME_GRAIN : next_time;
    }
    launch->first_time = (uint32_t)MIN(next_time, LAST_TIME);
    launch->serial = ++serial;
    launch->owners = owners;
    pthread_mutex_unlock(&lock);
    return ready;
}

void times_end(void)
{
    regions_leave();
}

static void take_run(struct check_team *team, uint32_t length)
{
    struct check_launch *launch = team->launch;
    uint64_t start = atomic_fetch_add_explicit(&next_time, length, memory_order_relaxed);
    if (start + length > LAST_TIME) {
        if (!atomic_exchange(&launch->out_of_time, true))
            fputs("gantry: a launch has too many blocks and barriers; the rest of it is not checked for races\n",
                  stderr);
        team->now = team->run_start = LAST_TIME;
        team->run_end = LAST_TIME + 1;
        return;
    }
    uint64_t owner = (uint64_t)launch->serial << CLUSTER_BITS | (team->team->cluster & low_bits(CLUSTER_BITS));
    for (uint64_t time = start; time < start + length; time += TIME_GRAIN)
        atomic_store_explicit(&owners[time / TIME_GRAIN], owner, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    team->now = team->run_start = (uint32_t)start;
    team->run_end = team->run_start + length;
}

void times_start_cluster(struct check_team *team)
{
    take_run(team, TIME_GRAIN);
    team->first_time = team->settled = team->now;
    team->stamped = false;
}

uint32_t times_advance(struct check_team *team)
{
    if (team->stamped && ++team->now == team->run_end)
        take_run(team, MIN(MAX(2 * (team->run_end - team->run_start), TIME_GRAIN), LONGEST_RUN));
    team->stamped = false;
    return team->now;
}

bool times_cluster(uint64_t *out, const struct check_launch *launch, uint32_t time)
{
    atomic_thread_fence(memory_order_acquire);
    uint64_t owner = times_owner(owners, time);
    *out = owner & low_bits(CLUSTER_BITS);
    return owner >> CLUSTER_BITS == launch->serial;
}
