/* Helpers: plain C for the instructions that are too rare or too long to be worth inline vector code.
 *
 * Generated code puts each operand's 32 values in a slot and calls the helper once for the warp. A value of up to 32
 * bits is zero-extended in `u32`, a wider one is in `u64`. Results replace the operands, from slot 0, and only lanes in
 * `mask` matter. A helper runs with the default floating-point mode and must leave it so. It may be abandoned at any
 * access to device memory, so it holds no lock and owns no memory. */
#pragma once

#include "base/util.h"

#include <stdalign.h>
#include <string.h>

enum { LANES = 32, LANES_MIN_SLOTS = 48 };

union lanes_slot {
    alignas(64) uint32_t u32[LANES];
    uint64_t u64[LANES];
    float f32[LANES];
    double f64[LANES];
};

struct simd_warp;

typedef void lanes_fn(struct simd_warp *warp, union lanes_slot *slots, uint32_t mask, uint64_t imm);

enum lanes_flag {
    LANES_PURE = 1,       /* has no effect but its results, so an unused call may go */
    LANES_POLLS = 2,      /* reads what other threads write: a loop that hangs on its result must let them run */
    LANES_COLLECTIVE = 4, /* works across lanes, and runs when all that take part have arrived */
    LANES_WAITS = 8       /* may let other threads run before it returns */
};

enum lanes_helper {
#define HELPER(id, function, flags) LANES_##id,
#include "simd/lanes/helpers.def"
#undef HELPER
    LANES_HELPER_COUNT
};

#define HELPER(id, function, flags) lanes_fn function;
#include "simd/lanes/helpers.def"
#undef HELPER

#define foreach_lane(lane, mask)                                                                                \
    for (uint32_t lane##_rest = (mask), (lane) = 0; lane##_rest && ((lane) = __builtin_ctz(lane##_rest), true); \
         lane##_rest &= lane##_rest - 1)

/* Each caller gets a copy of such a function, made for its constants and its instruction set. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED float lanes_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SPECIALISED uint32_t lanes_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

enum lanes_fault {
    LANES_FAULT_ADDRESS,     /* memory that the kernel may not touch */
    LANES_FAULT_MISALIGNED,  /* an address that is no multiple of the access's size */
    LANES_FAULT_INSTRUCTION, /* operands that the instruction forbids */
    LANES_FAULT_CALL,        /* a call through a pointer that is no function of this program */
    LANES_FAULT_STACK,       /* the thread's stack is exhausted */
    LANES_FAULT_TRAP,
    LANES_FAULT_ASSERT,
    LANES_FAULT_DEADLOCK,
    LANES_FAULT_CANCELLED
};

/* Ends the launch. `address` is the one at fault, or 0. */
_Noreturn void lanes_fault(struct simd_warp *warp, unsigned lane, enum lanes_fault fault, uint64_t address);

/* Copy `size` bytes at a lane's generic address, which must be a multiple of `align`. A bad address ends the launch. */
void lanes_read(struct simd_warp *warp, unsigned lane, void *to, uint64_t address, size_t size, size_t align);
void lanes_write(struct simd_warp *warp, unsigned lane, uint64_t address, const void *from, size_t size, size_t align);
/* Where the host finds global or shared memory at a generic address, checked likewise. */
void *lanes_pointer(struct simd_warp *warp, unsigned lane, uint64_t address, size_t size, size_t align);

/* What the driver keeps for a texture or surface handle, or NULL for a handle that is none. */
const struct lanes_image *lanes_find_image(struct simd_warp *warp, uint64_t handle);
