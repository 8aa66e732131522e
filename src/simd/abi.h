/* What generated code shares with the code that runs it. */
#pragma once

#include "simd/lanes/lanes.h"

#include <stdatomic.h>

/* A thread's local memory has these generic addresses, which no host memory can have. */
#define SIMD_LOCAL_WINDOW UINT64_C(0xffffa00000000000)

/* Inaccessible bytes at each end of an arena of the usual size. */
#define SIMD_ARENA_MARGIN (UINT64_C(1) << 38)

enum {
    SIMD_LOCAL_WINDOW_SIZE = 16 << 20,
    SIMD_SHARED_WINDOW_SIZE = 256 << 10, /* the windows of a cluster's blocks follow each other */
    SIMD_RESERVED_SHARED = 1024,         /* before a block's own variables, as on a GPU */
    SIMD_RANK_SHIFT = 24,       /* above this, a shared address holds 0 for its own block, else a rank plus 1 */
    SIMD_ARENA_GUARD = 2 << 20, /* inaccessible bytes after the arena, so only the start of a row needs a check */
    SIMD_MAX_CLUSTER = 16,
    SIMD_BARRIERS = 16,
    SIMD_MAX_ROOTS = 32,
    SIMD_MAX_KERNEL_FRAME = 3 << 20,   /* bytes of the host's stack, for a warp */
    SIMD_MAX_CALLED_FRAME = 768 << 10, /* a function checks the stack only once it has its frame */
    SIMD_MAX_ACCESS = 32               /* bytes that one thread loads or stores at once */
};

/* What generated code asks of its host, each as a lanes_fn. All but SERVICE and CLUSTER_ARRIVE may run other warps
 * before they return, and may return twice, each time to some of the lanes: see `lanes` in struct simd_warp. */
enum simd_host_call {
    SIMD_SYNC,    /* waits for the whole block at barrier imm */
    SIMD_BARRIER, /* slots: barrier, thread count or 0, predicate; imm is an enum simd_barrier */
    SIMD_CLUSTER_ARRIVE,
    SIMD_CLUSTER_WAIT,
    SIMD_YIELD,   /* one more turn of a loop that may be waiting for another thread; imm: it does nothing else */
    SIMD_MEET,    /* runs the collective helper that the warp's `meeting` describes */
    SIMD_SERVICE, /* imm: the service's number, with the count of argument words in its high half */
    SIMD_HOST_CALL_COUNT
};

enum simd_barrier { SIMD_BARRIER_SYNC, SIMD_BARRIER_ARRIVE, SIMD_BARRIER_POPC, SIMD_BARRIER_AND, SIMD_BARRIER_OR };

/* A collective helper's operands. Each lane's member mask follows them, in slot `arg_count`. */
struct simd_meeting {
    uint64_t wide_args; /* a bit for each slot that holds 64-bit values */
    uint16_t helper, arg_count, result_count, wide_results;
};

/* How an access finds each lane's address: base + scale * index, where the index is either
 * first + step * column, or slot 0's value. Lane `n` of the row has its bytes at n * image_step in the warp's image. */
struct simd_access {
    int64_t scale, step;
    int32_t image_step;
    uint8_t space; /* enum simd_space */
    uint8_t index; /* enum simd_index */
    uint8_t size, align;
    uint8_t columns;
};

enum simd_space { SIMD_GLOBAL, SIMD_GENERIC, SIMD_SHARED, SIMD_LOCAL };
enum simd_index { SIMD_INDEX_64, SIMD_INDEX_SIGNED, SIMD_INDEX_UNSIGNED };

/* The accesses that generated code does not make itself. `mask` is in the warp's lanes, and `lane` is the row's first.
 * A load returns where column 0's bytes are, laid out as in the image. */
struct simd_memory_calls {
    const void *(*load_row)(struct simd_warp *, const struct simd_access *, uint32_t mask, uint32_t lane, uint64_t base,
                            uint64_t first);
    void (*store_row)(struct simd_warp *, const struct simd_access *, uint32_t mask, uint32_t lane, uint64_t base,
                      uint64_t first);
    void (*gather)(struct simd_warp *, const struct simd_access *, uint32_t mask, uint64_t base);
    void (*scatter)(struct simd_warp *, const struct simd_access *, uint32_t mask, uint64_t base);
};

/* What a helper does to memory. */
enum simd_note { SIMD_NOTE_READ, SIMD_NOTE_WRITE, SIMD_NOTE_UPDATE, SIMD_NOTE_ARRIVE, SIMD_NOTE_TEST };

struct simd_calls {
    lanes_fn *helpers[LANES_HELPER_COUNT];
    struct simd_memory_calls memory;

    /* The host's part. */
    lanes_fn *host[SIMD_HOST_CALL_COUNT];
    void (*fault)(struct simd_warp *, unsigned lane, enum lanes_fault, uint64_t address); /* never returns */
    bool (*host_range_allowed)(struct simd_warp *, uint64_t address, size_t size);
    const struct lanes_image *(*find_image)(struct simd_warp *, uint64_t handle);

    /* For watched code, else NULL: see watch/sites.h. The last two notes are an mbarrier's. */
    lanes_fn *watch;
    void (*note)(struct simd_warp *, unsigned lane, enum simd_note, uint64_t address, size_t size);
};

/* A running block. Only `stop` changes under a running warp. */
struct simd_block {
    uint32_t ctaid[3], cluster_ctaid[3], cluster_rank;
    uint32_t ntid[3], nctaid[3], cluster_nctaid[3], explicit_cluster;
    uint32_t smid, nsmid;
    uint32_t dynamic_shared;
    uint32_t shared_size; /* reserved, static and dynamic */
    uint32_t local_size;  /* for each thread */
    uint32_t module_id;
    uint64_t gridid;
    uint64_t workspace; /* a cooperative launch's grid barrier, else 0 */
    uint64_t shared;    /* this block's window */
    uint64_t cluster;   /* rank 0's window */
    uint64_t params;
    uint64_t const_bank, const_size;
    uint64_t arena;         /* all device memory lies in the arena, whose first and last pages are never accessible */
    uint64_t arena_outside; /* the bits that no offset into the arena has */
    const uint64_t *symbols;
    atomic_bool stop; /* ends every loop */
    const struct simd_calls *calls;
};

struct simd_warp {
    const struct simd_block *block;
    uint32_t index;
    uint32_t alive; /* lanes that have not exited */
    /* The lanes that this run of the code stands for. When some lanes must wait for others of their own warp, the
     * host copies the stack and lets each copy go on with part of them; so after a call that may wait, generated code
     * drops from all its masks the lanes that are not here. */
    uint32_t lanes;
    union lanes_slot *slots;
    /* Word w of lane n is local[w * LANES + n], so that one offset in all lanes is one vector. */
    uint32_t *local;
    uint64_t stack_floor; /* a function that finds the stack pointer below this faults */
    uint8_t *image;       /* SIMD_IMAGE_SIZE bytes, aligned to 64, for an access on its way to or from memory */
    struct simd_meeting meeting;
    /* For code that runs several warps in one call (see `run` in struct simd_needs): the block to stop before. It
     * moves `index` and the block's `ctaid[0]` along. */
    uint32_t end_x;
    int64_t cached_bytes; /* counts down as the warp stores output; below zero, such stores pass by the caches */
};

enum { SIMD_IMAGE_SIZE = LANES * SIMD_MAX_ACCESS };

/* Code that waits needs a stack for each warp. */
enum simd_waits {
    SIMD_NEVER_WAITS,
    SIMD_WAITS_IN_STEP, /* only by SIMD_SYNC at barrier 0, and always with all of a warp's living lanes */
    SIMD_WAITS_ANYHOW
};

/* Code that trusts leaves out most checks of addresses. The host runs it only where the arena has its margins, no
 * allocation is large enough for a 32-bit index to wrap inside it, and each pointer listed here is between the margins.
 */
struct simd_roots {
    uint8_t alignments[SIMD_MAX_ROOTS]; /* that each 8 bytes of the parameters must have; 0 for what is no root */
};

/* A helper calls this before it touches memory at a generic address. */
static inline void lanes_note(struct simd_warp *warp, unsigned lane, enum simd_note note, uint64_t address, size_t size)
{
    if (UNLIKELY(warp->block->calls->note))
        warp->block->calls->note(warp, lane, note, address, size);
}

/* Runs the lanes of `mask` to their end. */
typedef void simd_entry(struct simd_warp *warp, uint32_t mask);

/* Fills in all but the host's part. */
void simd_calls_init(struct simd_calls *calls);

/* The low word of a function's address; the module's id is the high word. */
static inline uint32_t simd_function_code(uint32_t index)
{
    return (index + 1) << 3;
}
