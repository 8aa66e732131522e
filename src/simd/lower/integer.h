/* Pieces that the lowerings of integer instructions share. */
#pragma once

#include "simd/lower/lower.h"

static inline bool type_is_signed(enum ptx_type type)
{
    return ptx_type_class(type) == PTX_SIGNED;
}

/* `width` bits of `x` from bit `first`, extended to `bits`. */
ir_ref integer_field(struct ir_builder *b, ir_ref x, unsigned first, unsigned width, unsigned bits, bool is_signed);
/* `into`, with `width` bits from bit `first` replaced by the lowest of `x`. */
ir_ref integer_insert(struct ir_builder *b, ir_ref into, ir_ref x, unsigned first, unsigned width);
/* Two values side by side, in one of twice the width. */
ir_ref integer_join(struct ir_builder *b, ir_ref low, ir_ref high);

/* Clamps `x` to the range of an integer of `bits` bits, and keeps its width. */
ir_ref integer_saturate(struct ir_builder *b, ir_ref x, bool from_signed, unsigned bits, bool to_signed);
ir_ref integer_abs(struct ir_builder *b, ir_ref x);
ir_ref integer_min_max(struct ir_builder *b, ir_ref x, ir_ref y, bool is_max, bool is_signed);
/* A count of 0 to 32, by the instruction's .clamp or .wrap. */
ir_ref integer_shift_count(struct ir_builder *b, const struct ptx_instr *instr, ir_ref count);
/* The comparison that the instruction's modifiers name. */
ir_ref integer_compare(struct ir_builder *b, const struct ptx_instr *instr, ir_ref x, ir_ref y, bool is_signed);
/* Applies the instruction's .and, .or or .xor to `truth` and its last operand; without one, returns `truth`. */
ir_ref combine_with_predicate(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr, ir_ref truth);
