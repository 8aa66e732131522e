/* Finds where a warp is certainly whole, with all its living lanes running the same block, and there removes what only
 * serves lanes that are apart: the slow paths of warp operations, and the change of masks after a wait.
 * A warp is split only by a wait that some of its lanes do not take part in, and stays split from there on.
 * Needs: shapes. Keeps: ordered SSA, but the analyses must be made again. */
#include "simd/passes/passes.h"

/* The helper or call for which a block ends in a resume. */
static ir_ref waiting_call(const struct ir_block *block)
{
    ir_ref found = NULL;
    ir_foreach(value, block) {
        if (value->op == IR_CALL || (value->op == IR_HELPER && value->helper->flags & LANES_WAITS))
            found = value;
    }
    return found;
}

/* Whether all the lanes that make the call come back from it together. */
static bool returns_all(const struct ir_func *func, const struct ir_block *block, bool split)
{
    const struct ir_value *call = waiting_call(block);
    if (call->op == IR_CALL)
        return !func->target->calls_wait;
    if (!func->kernel || block->waiting.count)
        return false;
    /* Lanes are also parted where they name different barriers, or different members. */
    if (call->helper->number == SIMD_BARRIER)
        return ir_is_uniform(call->args[0]);
    return call->helper->number != SIMD_MEET || !split || ir_is_uniform(call->args[call->arg_count - 1]);
}

static bool *find_splits(const struct ir_func *func)
{
    bool *split = ARENA_NEW(func->arena, bool, func->blocks.count);
    split[0] = !func->kernel;
    for (bool changed = true; changed;) {
        changed = false;
        ir_foreach_block(block, func) {
            ir_spend(func, IR_COST_LOOPS, 1 + block->waiting.count);
            if (!split[block->index] && (block->end != IR_RESUME || returns_all(func, block, false)))
                continue;
            /* Lanes that were waiting at other blocks are in the other part. */
            for (unsigned i = 0; i < ir_next_count(block) + block->waiting.count; i++) {
                const struct ir_block *later =
                    i < block->waiting.count ? block->waiting.items[i] : block->next[i - block->waiting.count];
                changed |= !split[later->index];
                split[later->index] = true;
            }
        }
    }
    return split;
}

static void assume_whole(struct ir_func *func, struct ir_block *block)
{
    struct ir_builder b = {.func = func};
    for (ir_ref value = ir_take_values(block), next; value; value = next) {
        next = value->next;
        if (value->op == IR_ELSEWHERE) {
            value->replacement = ir_const(&b, 32, 0);
            continue;
        }
        if (value->op == IR_HELPER && value->helper->host && value->helper->number == SIMD_MEET) {
            struct ir_helper *direct = ARENA_NEW(func->arena, struct ir_helper, 1);
            *direct = (struct ir_helper){.number = value->helper->meeting.helper,
                                         .flags = value->helper->flags & LANES_POLLS};
            value->helper = direct;
        }
        ir_append(block, value);
    }
}

void pass_keep_together(struct ir_func *func)
{
    const bool *split = find_splits(func);
    ir_foreach_block(block, func) {
        if (block->end == IR_RESUME && returns_all(func, block, split[block->index]))
            block->end = IR_JUMP;
        if (!split[block->index] && !block->waiting.count)
            assume_whole(func, block);
    }
    ir_resolve_all(func);
}
