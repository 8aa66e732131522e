/* The executor: runs one launch to its end, on the calling thread and on a pool of workers.
 * It knows nothing of contexts, streams or handles. Every function may be called from any thread. */
#pragma once

#include "base/cache.h"
#include "ptx/ptx.h"
#include "simd/abi.h"

#include <stdatomic.h>

enum {
    EXEC_MAX_THREADS = 1024,     /* in a block */
    EXEC_MAX_SHARED = 227 << 10, /* static and dynamic, in a block */
    EXEC_MAX_PARAMS = 32764,
    EXEC_MAX_CLUSTER = 16,     /* blocks */
    EXEC_MAX_LOCAL = 512 << 10 /* for each thread */
};

/* The addresses from which all device, managed and pinned memory must come. They are reserved and PROT_NONE; the
 * driver makes pages accessible as it allocates. Kernels reach nothing else, host ranges apart. */
struct exec_heap {
    uint64_t start, size;
};

/* Reserves the address space. Call it once, before anything else here. */
gantry_error *exec_start(struct exec_heap *heap);
/* Tells of each range that is taken from the heap. Kernels are a little slower once there has been one of 4 GiB. */
void exec_note_allocation(uint64_t size);
/* How many threads run blocks: GANTRY_CPU_THREADS, else the cores that the affinity and the cgroup allow. */
unsigned exec_worker_count(void);
/* The bytes of memory that the machine has and the cgroup allows. */
size_t exec_memory_size(void);

/* One CUDA thread, during a call to a service. */
struct exec_thread {
    const struct exec_launch *launch;
    uint32_t block[3], thread[3];
    struct simd_warp *warp;
    unsigned lane;
};

/* A function that the driver gives to kernels, such as vprintf. It is called for each thread in turn, on several
 * workers at once. `args` holds the parameters as a C struct of them would, each aligned to at least 4 bytes, and
 * zeros beyond them up to EXEC_SERVICE_BYTES. It returns the function's result. */
struct exec_service {
    const char *name;
    uint64_t (*call)(struct exec_thread *thread, const void *args);
};
enum { EXEC_SERVICE_BYTES = 96 };

/* Copy at a thread's generic address; false for a bad one. A service that is refused should let go of what it holds,
 * then call exec_thread_fault(). */
bool exec_thread_read(struct exec_thread *thread, void *to, uint64_t address, size_t size);
bool exec_thread_write(struct exec_thread *thread, uint64_t address, const void *from, size_t size);
_Noreturn void exec_thread_fault(struct exec_thread *thread, enum lanes_fault fault, uint64_t address);

/* A loaded module. The driver fills it in, and keeps it unchanged for as long as its kernels exist. */
struct exec_module {
    const struct ptx_module *ptx;
    struct cache_key digest; /* of the PTX text */
    uint32_t id;             /* not zero, and not shared with another module: it marks function pointers */
    /* By ptx_var.index: the address of each .global and .const variable; for a texture, sampler or surface reference,
     * its handle. All .const variables lie in one bank, and an address in the const space is an offset in it. */
    const uint64_t *addresses;
    uint64_t const_bank, const_size;
    const struct exec_service *services; /* what undefined functions resolve to: one table for the whole process */
    size_t service_count;
    struct checker *checker; /* may be NULL */
    uint64_t seed;           /* of the schedule, or 0 */
};

/* The value that device code sees for a function's or a kernel's address. */
static inline uint64_t exec_function_address(const struct exec_module *module, const struct ptx_func *func)
{
    return (uint64_t)module->id << 32 | simd_function_code(func->index);
}

struct exec_kernel;

struct exec_kernel_info {
    uint32_t static_shared; /* bytes, with what the kernel's callees use */
    uint32_t local;         /* bytes for each thread, recursion and alloca apart */
};

/* Checks that everything the kernel can reach is supported; else the error names the instruction and its line.
 * Machine code is made at the first launch of each block shape. */
gantry_error *exec_kernel_new(struct exec_kernel **out, struct exec_kernel_info *info, const struct exec_module *module,
                              const struct ptx_func *func);
/* No launch of it may be running. Accepts NULL. */
void exec_kernel_free(struct exec_kernel *kernel);

/* The driver has checked the shape against the limits above and the kernel's own. */
struct exec_launch {
    struct exec_kernel *kernel;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* zeros without clusters */
    uint32_t dynamic_shared;
    uint32_t stack_limit; /* bytes for each thread, for recursion and alloca */
    bool cooperative;
    const void *params;        /* ptx_func.param_size bytes */
    const atomic_bool *cancel; /* once set and noticed, the launch soon ends with LANES_FAULT_CANCELLED */

    /* Called on any worker; each may be NULL. Neither may touch device memory. */
    bool (*host_range_allowed)(void *owner, uint64_t address, size_t size); /* registered host memory */
    const struct lanes_image *(*find_image)(void *owner, uint64_t handle);
    void *owner;
};

/* Call this after setting a launch's `cancel`. */
void exec_notice_cancel(void);

/* Frees the stacks and the shared memory that are kept from one launch for the next. */
void exec_trim(void);

/* What stands for the fault where the kernel has committed none. Like a trap, it says only that the launch failed. */
#define EXEC_NO_FAULT LANES_FAULT_TRAP

/* Runs the launch, and sets `*fault`. A kernel that fails gives GANTRY_ERROR_FAULT or GANTRY_ERROR_CANCELLED, with a
 * message that names it; any other error means that it did not run to its end for want of memory or of a compiler. */
gantry_error *exec_run(const struct exec_launch *launch, enum lanes_fault *fault);
