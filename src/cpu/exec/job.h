/* A launch while it runs, shared by the workers that take part. */
#pragma once

#include "cpu/exec/exec.h"
#include "simd/simd.h"

#include <sched.h>

struct exec_kernel {
    const struct exec_module *module;
    const struct ptx_func *func;
    struct simd_kernel *simd;
    atomic_uint_least64_t cluster_time; /* nanoseconds, at the last launch; 0 before the first */
    atomic_bool floods;                 /* its last launch stored more than the caches would keep */
};

struct job {
    const struct exec_launch *launch;
    const struct plan *plan;
    struct simd_code code;
    struct simd_block model; /* what all its blocks have in common */
    uint32_t clusters[3];
    uint64_t cluster_count;
    unsigned cluster_size, block_warps, block_threads;
    unsigned team_warps; /* that exist at once */
    bool lockstep;
    bool in_order; /* blocks may wait for earlier ones, so none is set aside for later */
    uint64_t seed; /* with one, a single worker runs blocks and warps in an order that follows from it */
    struct check_launch *check;
    uint64_t started;
    int64_t cached_bytes;        /* each warp's, at first */
    atomic_int_least64_t stored; /* by warps that count it */
    atomic_uint resident;        /* teams in the workers' rings */

    const atomic_bool *cancelled;
    atomic_bool failed;
    gantry_error *error; /* set by whoever first sets `failed` */
    enum lanes_fault fault;

    /* The pool's. */
    bool invited;
    struct job *next;
    atomic_uint helpers;
    cpu_set_t cores; /* on which its threads started */

    alignas(64) atomic_uint_least64_t next_cluster;
};

/* The clusters that one worker has taken and not yet started. */
struct claim {
    uint64_t next, end;
    unsigned worker;
};

/* The number of the next cluster for this worker; false when there is none, or the launch has failed. */
bool job_claim(struct job *job, struct claim *claim, uint64_t *cluster);
/* Takes `error` over. Only the first failure counts. */
void job_fail(struct job *job, gantry_error *error, enum lanes_fault fault);
/* A pool thread's part in the job. */
void job_help(struct job *job, unsigned worker);

/* machine.c. Bytes of the third level that a launch can count on; 0 if unknown. */
long last_cache_size(void);

/* pool.c. Both are for the thread that owns the job. */
void pool_invite(struct job *job);
/* Returns once no helper is left in the job. */
void pool_dismiss(struct job *job);

/* The lanes with which a block's warp starts. */
static inline uint32_t job_lanes_of(const struct job *job, unsigned warp)
{
    return (uint32_t)low_bits(MIN(job->block_threads - warp * LANES, LANES));
}
