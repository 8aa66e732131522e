#include "simd/llvm/emit.h"

static unsigned row_count(const struct emitter *e, const struct ir_value *value)
{
    return value->shape.per_row ? e->rows : 1;
}

static bool is_varying(const struct ir_value *value)
{
    return value->shape.kind == IR_VARYING;
}

unsigned form_part_count(const struct emitter *e, const struct ir_value *value)
{
    return is_varying(value) ? 1 : row_count(e, value) * (value->shape.index == SIMD_INDEX_64 ? 1 : 2);
}

type_t form_part_type(struct emitter *e, const struct ir_value *value, unsigned part)
{
    if (is_varying(value))
        return value->bits == 1 ? e->i32 : LLVMVectorType(emit_int(e, value->bits), LANES);
    return part < row_count(e, value) ? emit_int(e, value->bits) : e->i32;
}

/* What is known of a value here: kept from earlier in the block, or fetched into `scratch`. */
static struct form *current(struct emitter *e, const struct ir_value *value, struct form *scratch)
{
    struct form *form = &e->forms[value->id];
    if (!value->block) {
        *scratch = (struct form){.parts = {LLVMConstInt(emit_int(e, value->bits), value->imm, false)}};
        return scratch;
    }
    if (e->on_edge) {
        *scratch = *form;
        form = scratch;
    }
    if (form->valid_in != e->block && !form->constant) {
        for (unsigned i = 0; i < form_part_count(e, value); i++)
            form->parts[i] = LLVMBuildLoad2(e->b, form_part_type(e, value, i), form->homes[i], "");
        form->vector = NULL;
        form->valid_in = e->block;
    }
    return form;
}

value_t form_base(struct emitter *e, const struct ir_value *value, unsigned row)
{
    struct form scratch;
    return current(e, value, &scratch)->parts[value->shape.per_row ? row : 0];
}

value_t form_first(struct emitter *e, const struct ir_value *value, unsigned row)
{
    struct form scratch;
    if (value->op == IR_UNDEF)
        return emit_i32(e, 0);
    return current(e, value, &scratch)->parts[row_count(e, value) + (value->shape.per_row ? row : 0)];
}

/* Each row's scalar in its lanes, plus `step` for each column. */
static value_t spread(struct emitter *e, const value_t *scalars, unsigned rows, uint64_t step)
{
    value_t pieces[IR_MAX_ROWS], offsets[LANES];
    for (unsigned row = 0; row < rows; row++)
        pieces[row] = emit_splat(e, scalars[row], LANES / rows);
    value_t vector = emit_concat(e, pieces, rows);
    for (unsigned lane = 0; step && lane < LANES; lane++)
        offsets[lane] = emit_const_like(scalars[0], step * (lane % e->columns));
    return step ? LLVMBuildAdd(e->b, vector, LLVMConstVector(offsets, LANES), "") : vector;
}

static value_t linear_to_vector(struct emitter *e, const struct ir_value *value, const value_t *parts)
{
    unsigned rows = row_count(e, value);
    if (value->shape.index == SIMD_INDEX_64)
        return spread(e, parts, rows, (uint64_t)value->shape.step);
    value_t index = spread(e, parts + rows, rows, (uint64_t)value->shape.step);
    index = LLVMBuildIntCast2(e->b, index, LLVMVectorType(e->i64, LANES), value->shape.index == SIMD_INDEX_SIGNED, "");
    index = LLVMBuildMul(e->b, index, emit_const_like(index, (uint64_t)value->shape.scale), "");
    return LLVMBuildAdd(e->b, spread(e, parts, rows, 0), index, "");
}

value_t form_mask_part(struct emitter *e, value_t mask, unsigned first, int direction, unsigned count)
{
    /* Not a bitcast: for AVX2, LLVM would go through bytes and widen those again for each use, and for AVX-512, LLVM 19
     * combines some such casts for ever. */
    value_t bits[LANES];
    for (unsigned i = 0; i < count; i++)
        bits[i] = emit_i32(e, 1U << (first + i * direction));
    value_t own = LLVMConstVector(bits, count);
    return LLVMBuildICmp(e->b, LLVMIntEQ, LLVMBuildAnd(e->b, emit_splat(e, mask, count), own, ""), own, "");
}

value_t form_mask_to_vector(struct emitter *e, value_t mask)
{
    return form_mask_part(e, mask, 0, 1, LANES);
}

value_t form_vector_to_mask(struct emitter *e, value_t vector)
{
    if (!e->target->avx2 || LLVMIsConstant(vector))
        return LLVMBuildBitCast(e->b, vector, e->i32, "");
    /* LLVM would pack the lanes into bytes, with three slow permutations. */
    value_t words = LLVMBuildSExt(e->b, vector, LLVMVectorType(e->i32, LANES), ""), masks[LANES / PER_REGISTER];
    words = LLVMBuildBitCast(e->b, words, LLVMVectorType(LLVMFloatTypeInContext(e->context), LANES), "");
    for (unsigned i = 0; i < ARRAY_LEN(masks); i++) {
        value_t part = emit_slice(e, words, i * PER_REGISTER, PER_REGISTER);
        masks[i] = LLVMBuildShl(e->b, emit_intrinsic(e, "llvm.x86.avx.movmsk.ps.256", &part, 1),
                                emit_i32(e, i * PER_REGISTER), "");
    }
    return LLVMBuildOr(e->b, LLVMBuildOr(e->b, masks[0], masks[1], ""), LLVMBuildOr(e->b, masks[2], masks[3], ""), "");
}

value_t form_vector(struct emitter *e, const struct ir_value *value)
{
    struct form scratch, *form = current(e, value, &scratch);
    if (!form->vector && !is_varying(value))
        form->vector = linear_to_vector(e, value, form->parts);
    else if (!form->vector)
        form->vector = value->bits == 1 ? form_mask_to_vector(e, form->parts[0]) : form->parts[0];
    return form->vector;
}

value_t form_mask(struct emitter *e, const struct ir_value *value)
{
    struct form scratch, *form = current(e, value, &scratch);
    if (is_varying(value)) {
        if (!form->parts[0])
            form->parts[0] = form_vector_to_mask(e, form->vector);
        return form->parts[0];
    }
    unsigned rows = row_count(e, value), width = LANES / rows;
    value_t mask = emit_i32(e, 0);
    for (unsigned row = 0; row < rows; row++) {
        value_t lanes = emit_i32(e, (uint32_t)(low_bits(width) << row * width));
        mask = LLVMBuildOr(e->b, mask, LLVMBuildSelect(e->b, form->parts[row], lanes, emit_i32(e, 0), ""), "");
    }
    return mask;
}

bool form_has_mask(struct emitter *e, const struct ir_value *value)
{
    struct form scratch;
    return !ir_is_const(value) && current(e, value, &scratch)->parts[0];
}

bool form_has_vector(struct emitter *e, const struct ir_value *value)
{
    struct form scratch;
    return !is_varying(value) || current(e, value, &scratch)->vector;
}

value_t form_part_as(struct emitter *e, const struct ir_value *value, const struct ir_value *shape_of, unsigned part)
{
    if (is_varying(shape_of))
        return value->bits == 1 ? form_mask(e, value) : form_vector(e, value);
    unsigned rows = row_count(e, shape_of);
    return part < rows ? form_base(e, value, part) : form_first(e, value, part - rows);
}

static void publish(struct emitter *e, const struct ir_value *value, struct form *form)
{
    form->valid_in = e->block;
    form->constant = true;
    for (unsigned i = 0; i < form_part_count(e, value); i++)
        form->constant &= !form->parts[i] || LLVMIsConstant(form->parts[i]);
    form->constant &= !form->vector || LLVMIsConstant(form->vector);
    /* A constant needs no home, and keeps its worth as one: a shuffle by constants is a single instruction. */
    for (unsigned i = 0; form->crosses && !form->constant && i < form_part_count(e, value); i++)
        LLVMBuildStore(e->b, form_part_as(e, value, value, i), form->homes[i]);
}

void form_define(struct emitter *e, const struct ir_value *value, const value_t *parts)
{
    struct form *form = &e->forms[value->id];
    for (unsigned i = 0; i < form_part_count(e, value); i++)
        form->parts[i] = parts[i];
    publish(e, value, form);
}

void form_define_predicate(struct emitter *e, const struct ir_value *value, value_t vector, value_t mask)
{
    struct form *form = &e->forms[value->id];
    form->vector = vector;
    form->parts[0] = mask;
    publish(e, value, form);
}

void form_define_vector(struct emitter *e, const struct ir_value *value, value_t vector)
{
    form_define_predicate(e, value, vector, value->bits == 1 ? NULL : vector);
}
