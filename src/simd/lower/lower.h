/* What the lowering of one PTX instruction works with. ptx/ops.def names a lowering for each instruction.
 *
 * A lowering describes one thread. It reads all its sources before it writes a result, and ignores the instruction's
 * guard, which its caller applies. The parser has checked types, modifiers and operands. */
#pragma once

#include "ptx/elements.h"
#include "simd/ir/build.h"
#include "simd/lanes/lanes.h"

struct lowerer;

typedef void lower_fn(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr);

#define OP(id, spelling, flags, lowering) lower_fn lowering; // NOLINT(readability-redundant-declaration): rows share
#include "ptx/ops.def"
#undef OP

/* A scalar operand's value, as wide as the operand's type: a wider register is cut, and `!p` is applied.
 * A variable or a function gives its address; a texture or surface reference gives its handle. */
ir_ref lower_read(struct lowerer *l, const struct ptx_operand *operand);
/* Writes a register, or nothing for a sink. A wider register gets the value extended as the operand's type says. */
void lower_write(struct lowerer *l, const struct ptx_operand *operand, ir_ref value);

/* The carry flag, one bit. */
ir_ref lower_read_carry(struct lowerer *l);
void lower_write_carry(struct lowerer *l, ir_ref carry);

/* The generic address, 64 bits, that an ADDRESS operand names in `space`. */
ir_ref lower_generic_address(struct lowerer *l, const struct ptx_operand *operand, enum ptx_space space);

/* Calls a helper (see lanes.h) with `args` in the first slots. It leaves `result_count` results of `result_bits` bits
 * (32 or 64) in the first slots, which come back in `results`. A COLLECTIVE helper runs once every live lane of the
 * warp has arrived. */
void lower_helper(struct lowerer *l, enum lanes_helper helper, uint64_t imm, const ir_ref *args, unsigned arg_count,
                  ir_ref *results, unsigned result_count, unsigned result_bits);

/* Refuses the kernel, naming the current instruction and its line. `why` may be NULL. */
_Noreturn void lower_unsupported(struct lowerer *l, const char *why);

static inline ir_ref lower_source(struct lowerer *l, const struct ptx_instr *instr, unsigned index)
{
    return lower_read(l, &instr->operands[index]);
}

static inline void lower_result(struct lowerer *l, const struct ptx_instr *instr, ir_ref value)
{
    lower_write(l, &instr->operands[0], value);
}
