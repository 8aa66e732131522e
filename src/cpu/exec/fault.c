/* Turns a kernel's faults into errors. */
#include "base/alloc.h"
#include "base/demangle.h"
#include "cpu/exec/team.h"

#include <inttypes.h>

static void describe_address(struct text *text, const struct team *team, uint64_t address)
{
    uint64_t local = address - SIMD_LOCAL_WINDOW, shared = address - team->plot.windows;
    const struct simd_block *block = &team->blocks[0].abi;
    if (local + SIMD_LOCAL_WINDOW_SIZE < 2 * (uint64_t)SIMD_LOCAL_WINDOW_SIZE)
        text_printf(text, "byte %" PRId64 " of a thread's local memory, which has %u", (int64_t)local,
                    block->local_size);
    else if (shared + SIMD_SHARED_WINDOW_SIZE < 2 * (uint64_t)SIMD_SHARED_WINDOW_SIZE)
        text_printf(text, "byte %" PRId64 " of the block's shared memory, which has %u",
                    (int64_t)shared - SIMD_RESERVED_SHARED, block->shared_size - SIMD_RESERVED_SHARED);
    else
        text_printf(text, "%#" PRIx64, address);
}

gantry_error *fault_describe(const struct team *team, const struct warp *warp, unsigned lane, enum lanes_fault fault,
                             uint64_t address)
{
    static const struct {
        const char *cause, *fix;
        bool has_address;
    } faults[] = {
        [LANES_FAULT_ADDRESS] = {"touched an illegal address", "check its indices, and the sizes of its arrays", true},
        [LANES_FAULT_MISALIGNED] = {"touched a misaligned address", "align each access to its own size", true},
        [LANES_FAULT_INSTRUCTION] = {"gave an instruction illegal operands", NULL, false},
        [LANES_FAULT_CALL] = {"called a pointer that is no function of its program",
                              "link the function with the kernel, and take its address there", true},
        [LANES_FAULT_STACK] = {"ran out of stack", "recurse less deeply, or raise CU_LIMIT_STACK_SIZE", false},
        [LANES_FAULT_TRAP] = {"executed a trap", NULL, false},
        [LANES_FAULT_ASSERT] = {"failed an assertion", NULL, false},
        [LANES_FAULT_DEADLOCK] = {"is deadlocked at a barrier or a warp operation",
                                  "have every thread that it names reach it, or exit", false},
        [LANES_FAULT_CANCELLED] = {"was stopped", NULL, false},
    };
    const char *name = team->job->launch->kernel->func->name;
    char *readable = demangle(name);
    struct text text = {0};
    text_printf(&text, "kernel %s %s", readable ? readable : name, faults[fault].cause);
    if (faults[fault].has_address) {
        text_puts(&text, ": ");
        describe_address(&text, team, address);
    }
    const uint32_t *block = (warp ? warp->block : team->blocks)->abi.ctaid;
    if (fault != LANES_FAULT_CANCELLED)
        text_printf(&text, ", in block (%u, %u, %u)", block[0], block[1], block[2]);
    if (fault != LANES_FAULT_CANCELLED && warp) {
        uint32_t thread[3];
        thread_position(warp, lane, thread);
        text_printf(&text, ", thread (%u, %u, %u)", thread[0], thread[1], thread[2]);
    }
    gantry_error_code code = fault == LANES_FAULT_CANCELLED ? GANTRY_ERROR_CANCELLED : GANTRY_ERROR_FAULT;
    gantry_error *error = text.failed ? error_no_memory() : error_new(code, "%s", text.data);
    text_release(&text);
    mem_free(readable);
    return faults[fault].fix ? error_with_fix(error, "%s", faults[fault].fix) : error;
}

static _Noreturn void raise_fault(struct simd_warp *abi, unsigned lane, enum lanes_fault fault, uint64_t address)
{
    struct warp *warp = warp_of(abi);
    team_fail(warp->team, fault_describe(warp->team, warp, lane, fault, address), fault);
}

static bool host_range_allowed(struct simd_warp *abi, uint64_t address, size_t size)
{
    const struct exec_launch *launch = warp_of(abi)->team->job->launch;
    return launch->host_range_allowed && launch->host_range_allowed(launch->owner, address, size);
}

static const struct lanes_image *find_image(struct simd_warp *abi, uint64_t handle)
{
    const struct exec_launch *launch = warp_of(abi)->team->job->launch;
    return launch->find_image ? launch->find_image(launch->owner, handle) : NULL;
}

void fault_calls_init(struct simd_calls *calls)
{
    calls->fault = raise_fault;
    calls->host_range_allowed = host_range_allowed;
    calls->find_image = find_image;
}
