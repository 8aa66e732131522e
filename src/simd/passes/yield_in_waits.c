/* Lets other threads run on each turn of a loop that may be waiting for them: one with a branch that depends on an
 * atomic, a volatile load or the like in that loop. The dependence may pass through memory, and in a
 * loop with a fence any load counts. `.uni` and nanosleep are no guide, since compilers and libraries leave both out.
 * Needs: ordered SSA. Keeps: that. */
#include "simd/passes/passes.h"

static bool polls(const struct ir_func *func, const struct ir_value *value)
{
    return (value->op == IR_LOAD && value->access->is_volatile) ||
           (value->op == IR_SLOT && value->arg_count && value->args[0]->op == IR_HELPER &&
            value->args[0]->helper->flags & LANES_POLLS) ||
           (value->op == IR_CALL && func->target->calls_poll);
}

/* Whether a later load may see the value's operands. */
static bool reaches_memory(const struct ir_value *value)
{
    return value->op == IR_STORE || value->op == IR_CALL || value->op == IR_FENCE ||
           (value->op == IR_HELPER && value->helper->flags & LANES_POLLS);
}

static bool depends(const struct ir_loop *loop, const struct ir_value *value)
{
    return value->block && ir_loop_contains(loop, value->block) && value->marked;
}

/* `*in_memory` says that any load may see the dependence. */
static bool mark_dependents(const struct ir_func *func, const struct ir_loop *loop, bool *in_memory)
{
    bool changed = false;
    for (uint32_t i = loop->header->index; i <= loop->latch->index; i++) {
        ir_foreach(value, func->blocks.items[i]) {
            ir_spend(func, IR_COST_LOOPS, 1 + value->arg_count);
            bool marked = polls(func, value) || (value->op == IR_LOAD && *in_memory);
            for (unsigned k = value->op == IR_STORE ? 2 : 0; k < value->arg_count; k++)
                marked |= depends(loop, value->args[k]);
            marked |= value->op == IR_FENCE && value->imm != IR_FENCE_WARP;
            *in_memory |= marked && reaches_memory(value);
            changed |= marked && !value->marked;
            value->marked |= marked;
        }
    }
    return changed;
}

static bool may_wait(const struct ir_func *func, const struct ir_loop *loop)
{
    for (uint32_t i = loop->header->index; i <= loop->latch->index; i++) {
        ir_foreach(value, func->blocks.items[i])
            value->marked = false;
    }
    for (bool in_memory = false; mark_dependents(func, loop, &in_memory);)
        continue;
    for (uint32_t i = loop->header->index; i <= loop->latch->index; i++) {
        const struct ir_block *block = func->blocks.items[i];
        if (block->end == IR_BRANCH && depends(loop, block->condition))
            return true;
        /* The branch may be in a callee, which ends the thread. */
        ir_foreach(value, block) {
            if (value->op == IR_CALL && value->marked && func->target->calls_exit)
                return true;
        }
    }
    return false;
}

/* Whether each turn is like the last until memory changes: no branch depends on a counter, a clock or a call. */
static bool only_spins(const struct ir_func *func, const struct ir_loop *loop)
{
    for (uint32_t i = loop->header->index; i <= loop->latch->index; i++) {
        const struct ir_block *block = func->blocks.items[i];
        ir_foreach(value, block) {
            value->marked = (value->op == IR_PHI && ir_is_header(block)) || value->op == IR_CALL ||
                            (value->op == IR_HELPER && (value->helper->host ? value->helper->number == SIMD_SERVICE
                                                                            : value->helper->number == LANES_CLOCK));
            for (unsigned k = 0; !value->marked && k < value->arg_count; k++)
                value->marked = depends(loop, value->args[k]);
        }
        if (block->end == IR_BRANCH && depends(loop, block->condition))
            return false;
    }
    return true;
}

static void add_yield(struct ir_func *func, const struct ir_loop *loop)
{
    static const struct ir_helper yield = {.host = true, .number = SIMD_YIELD, .flags = LANES_WAITS};
    struct ir_builder b = {.func = func, .block = loop->latch};
    ir_emit(&b, IR_HELPER, 0, only_spins(func, loop), NULL, 0)->helper = &yield;
    ir_resume(&b);
    b.block->end = IR_JUMP;
    b.block->next[0] = loop->header;
    loop->header->preds.items[ir_pred_index(loop->header, loop->latch)] = b.block;
}

void pass_yield_in_waits(struct ir_func *func)
{
    uint32_t count = func->blocks.count;
    for (uint32_t i = 0; i < count; i++) {
        const struct ir_block *block = func->blocks.items[i];
        if (ir_is_header(block) && may_wait(func, block->loop))
            add_yield(func, block->loop);
    }
    if (func->blocks.count != count)
        pass_order_blocks(func);
}
