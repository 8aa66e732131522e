#include "simd/ir/build.h"

#include <assert.h>
#include <string.h>

/* Everything that makes two pure values the same. */
struct identity {
    uint64_t imm;
    uint32_t op_and_bits, args[3];
};

static void **slot_for(struct arena *arena, struct map *map, const struct identity *identity)
{
    struct identity *kept = ARENA_NEW(arena, struct identity, 1);
    *kept = *identity;
    return map_slot(map, arena, kept, sizeof *kept);
}

static ir_ref blockless(struct ir_func *func, enum ir_op op, unsigned bits, uint64_t imm)
{
    struct identity identity = {imm, op << 8 | bits, {0}};
    ir_ref value = map_get(&func->constants, &identity, sizeof identity);
    if (value)
        return value;
    value = ir_new_value(func, op, bits, 0);
    value->imm = value->max = imm;
    value->shape = (struct ir_shape){.kind = IR_LINEAR, .zeros = imm ? __builtin_ctzll(imm) : 64};
    *slot_for(func->arena, &func->constants, &identity) = value;
    return value;
}

ir_ref ir_const(struct ir_builder *b, unsigned bits, uint64_t value)
{
    return blockless(b->func, IR_CONST, bits, value & low_bits(bits));
}

ir_ref ir_undef(struct ir_func *func, unsigned bits)
{
    return blockless(func, IR_UNDEF, bits, 0);
}

ir_ref ir_fconst(struct ir_builder *b, unsigned bits, double value)
{
    uint64_t wide_bits;
    memcpy(&wide_bits, &value, sizeof value);
    return ir_const(b, bits, bits == 32 ? lanes_bits((float)value) : wide_bits);
}

ir_ref ir_emit(struct ir_builder *b, enum ir_op op, unsigned bits, uint64_t imm, const ir_ref *args, unsigned count)
{
    ir_ref value = ir_new_value(b->func, op, bits, count);
    value->imm = imm;
    value->line = b->line;
    for (unsigned i = 0; i < count; i++)
        value->args[i] = args[i];
    ir_append(b->block, value);
    return value;
}

ir_ref ir_intern(struct ir_builder *b, enum ir_op op, unsigned bits, uint64_t imm, ir_ref x, ir_ref y, ir_ref z)
{
    ir_ref args[] = {x, y, z};
    unsigned count = z ? 3 : y ? 2 : x != NULL;
    if (!b->known)
        return ir_emit(b, op, bits, imm, args, count);
    struct identity identity = {imm, op << 8 | bits, {0}};
    for (unsigned i = 0; i < count; i++)
        identity.args[i] = args[i]->id;
    /* A value from inside a loop is not taken out of it: lanes leave at different times, so it would vary there. */
    ir_ref twin = map_get(b->known, &identity, sizeof identity);
    if (twin && ir_dominates(twin->block, b->block) && ir_loop_contains(twin->block->loop, b->block))
        return twin;
    ir_ref value = ir_emit(b, op, bits, imm, args, count);
    *slot_for(b->func->arena, b->known, &identity) = value;
    return value;
}

ir_ref ir_get(struct ir_builder *b, uint32_t variable)
{
    return ir_emit(b, IR_GET, b->func->variables.items[variable], variable, NULL, 0);
}

void ir_set(struct ir_builder *b, uint32_t variable, ir_ref value)
{
    assert(value->bits == b->func->variables.items[variable]);
    ir_emit(b, IR_SET, 0, variable, &value, 1);
}

void ir_resume(struct ir_builder *b)
{
    struct ir_block *after = ir_new_block(b->func);
    after->unlikely = b->block->unlikely;
    ir_jump(b->func, b->block, after);
    b->block->end = IR_RESUME;
    b->block = after;
}
