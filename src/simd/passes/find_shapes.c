/* Finds how each value differs across lanes, which branches diverge, and where lanes wait. The three depend on each
 * other, so all start at their best and worsen until nothing changes. A phi varies if lanes can reach its block while
 * others already wait there, which covers both a join after a divergent branch and a loop that lanes leave one by one.
 * Needs: ordered SSA with closed loops. Keeps: everything. */
#include "simd/passes/passes.h"

enum { WAITING_STEPS = 2 };

static bool same_shape(struct ir_shape a, struct ir_shape b)
{
    return a.kind == b.kind && a.per_row == b.per_row && a.index == b.index && a.zeros == b.zeros && a.step == b.step &&
           a.scale == b.scale;
}

static bool entered_in_parts(const struct ir_block *block)
{
    for (uint32_t i = 0; i < block->preds.count; i++) {
        if (ir_may_wait_at(block->preds.items[i], block))
            return true;
    }
    return false;
}

static struct ir_shape shape_of_phi(const struct ir_value *phi, bool in_parts)
{
    if (in_parts)
        return (struct ir_shape){.kind = IR_VARYING};
    struct ir_shape shape = phi->shape;
    for (unsigned i = 0; i < phi->arg_count; i++) {
        if (phi->args[i]->op != IR_UNDEF)
            shape = shape_join(shape, phi->args[i]->shape);
    }
    return shape.kind == IR_UNSEEN ? (struct ir_shape){.kind = IR_LINEAR, .zeros = 64} : shape;
}

static bool update_block(const struct ir_func *func, struct ir_block *block)
{
    bool changed = false, in_parts = func->target->general || entered_in_parts(block);
    ir_foreach(value, block) {
        ir_spend(func, IR_COST_LOOPS, 1 + value->arg_count);
        struct ir_shape shape = value->op == IR_PHI ? shape_of_phi(value, in_parts) : shape_of(func, value);
        changed |= !same_shape(shape, value->shape);
        value->shape = shape;
    }
    if (block->end == IR_BRANCH && !block->divergent && (func->target->general || !ir_is_uniform(block->condition)))
        changed = block->divergent = true;
    return changed;
}

void pass_find_shapes(struct ir_func *func)
{
    ir_blocks scratch = {0};
    ir_foreach_block(block, func) {
        block->divergent = false;
        block->waiting.count = 0;
        ir_foreach(value, block)
            value->shape = (struct ir_shape){.kind = IR_UNSEEN};
    }
    for (bool changed = true; changed;) {
        changed = false;
        ir_foreach_block(block, func) {
            ir_spend(func, IR_COST_DIVERGENCE, 1 + WAITING_STEPS * (uint64_t)block->waiting.count);
            changed |= update_block(func, block);
            changed |= waiting_propagate(func->arena, &scratch, block);
        }
    }
}
