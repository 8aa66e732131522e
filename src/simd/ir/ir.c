#include "simd/ir/ir.h"

#include <assert.h>

const struct ir_op_info ir_op_info[IR_OP_COUNT] = {
#define IR(id, name, form, flags) {#name, flags},
#include "simd/ir/ops.def"
#undef IR
};

struct ir_block *ir_new_block(struct ir_func *func)
{
    ir_spend(func, IR_COST_OPERATIONS, IR_OPERATION_STEPS);
    struct ir_block *block = ARENA_NEW(func->arena, struct ir_block, 1);
    block->index = func->blocks.count;
    LIST_PUSH(func->arena, func->blocks, block);
    return block;
}

uint32_t ir_new_variable(struct ir_func *func, unsigned bits)
{
    ir_spend(func, IR_COST_OPERATIONS, IR_OPERATION_STEPS);
    LIST_PUSH(func->arena, func->variables, (uint8_t)bits);
    return func->variables.count - 1;
}

ir_ref ir_new_value(struct ir_func *func, enum ir_op op, unsigned bits, unsigned arg_count)
{
    ir_spend(func, op == IR_PHI ? IR_COST_LIVENESS : IR_COST_OPERATIONS, IR_OPERATION_STEPS + arg_count);
    ir_ref value = arena_alloc(func->arena, 1, sizeof *value + arg_count * sizeof(ir_ref));
    value->op = op;
    value->bits = bits;
    value->id = func->value_count++;
    value->arg_count = arg_count;
    value->args = (ir_ref *)(value + 1);
    value->max = low_bits(bits);
    return value;
}

void ir_append(struct ir_block *block, ir_ref value)
{
    value->block = block;
    value->next = NULL;
    *(block->last ? &block->last->next : &block->first) = value;
    block->last = value;
}

void ir_prepend(struct ir_block *block, ir_ref value)
{
    value->block = block;
    value->next = block->first;
    block->first = value;
    if (!block->last)
        block->last = value;
}

ir_ref ir_take_values(struct ir_block *block)
{
    ir_ref first = block->first;
    block->first = block->last = NULL;
    return first;
}

void ir_jump(struct ir_func *func, struct ir_block *from, struct ir_block *to)
{
    from->end = IR_JUMP;
    from->next[0] = to;
    LIST_PUSH(func->arena, to->preds, from);
}

void ir_branch(struct ir_func *func, struct ir_block *from, ir_ref condition, struct ir_block *taken,
               struct ir_block *other)
{
    ir_jump(func, from, taken);
    if (taken == other)
        return;
    from->end = IR_BRANCH;
    from->condition = condition;
    from->next[1] = other;
    LIST_PUSH(func->arena, other->preds, from);
}

unsigned ir_pred_index(const struct ir_block *block, const struct ir_block *pred)
{
    /* The passes that remove many edges of one block take the last first. */
    unsigned count = block->preds.count;
    while (count && block->preds.items[count - 1] != pred)
        count--;
    assert(count);
    return count - 1;
}

void ir_remove_pred(struct ir_block *block, const struct ir_block *pred)
{
    unsigned index = ir_pred_index(block, pred), last = --block->preds.count;
    block->preds.items[index] = block->preds.items[last];
    for (ir_ref phi = block->first; phi && phi->op == IR_PHI; phi = phi->next) {
        phi->args[index] = phi->args[last];
        phi->arg_count = last;
    }
}

ir_ref ir_resolve(ir_ref value)
{
    ir_ref end = value;
    while (end->replacement)
        end = end->replacement;
    while (value != end) {
        ir_ref next = value->replacement;
        value->replacement = end;
        value = next;
    }
    return end;
}

void ir_resolve_all(struct ir_func *func)
{
    ir_foreach_block(block, func) {
        ir_foreach(value, block) {
            for (unsigned i = 0; i < value->arg_count; i++)
                value->args[i] = ir_resolve(value->args[i]);
        }
        if (block->end == IR_BRANCH)
            block->condition = ir_resolve(block->condition);
    }
}
