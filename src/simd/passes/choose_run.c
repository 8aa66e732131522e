/* Decides whether a kernel's code loops over warps and blocks by itself.
 *
 * A short kernel that never waits spends much of its time on being called. If each thread only touches a few places
 * next to its neighbour's, the loop takes one row of threads through many blocks: an image is then read as a few long
 * streams, and not as many short ones.
 * A kernel whose only waits are __syncthreads() by whole warps goes on to the next warp at each. What a warp needs
 * afterwards is marked as saved, and has a place for each warp.
 * Needs: shapes, split addresses. Keeps: everything. */
#include "simd/passes/passes.h"

enum { MOST_VALUES = 400, MOST_SAVED = 100 };

/* Warps would share their local memory, the calls' stack, and the cells for matrices. */
static bool needs_own_warp(const struct ir_value *value)
{
    if (value->op != IR_HELPER)
        return value->op == IR_CALL || value->op == IR_ELSEWHERE;
    unsigned number = value->helper->number;
    if (value->helper->host)
        return !ir_ends_in_barrier(value->block) || value != value->block->last;
    return number == LANES_MATRIX_LOAD || number == LANES_MATRIX_LOAD_ROWS || number == LANES_MATRIX_MULTIPLY;
}

static bool sweeps(const struct ir_value *value)
{
    if (value->op == IR_LOAD || value->op == IR_STORE)
        return value->access->space == SIMD_GLOBAL && !value->access->gathered && ir_is_dense(value->args[0]);
    return value->op != IR_HELPER || value->helper->flags & LANES_PURE;
}

struct search {
    struct ir_func *func;
    const struct ir_block **seen; /* by block: the last from which a search came by */
    /* By block: the nearest of it and its dominators that may be reached, from its own dominator, through a barrier. */
    const struct ir_block **after_barrier;
    ir_blocks work;
    unsigned saved;
};

static bool follows_barrier(struct search *s, struct ir_block *start)
{
    s->work.count = 0;
    LIST_PUSH(s->func->arena, s->work, start);
    while (s->work.count) {
        struct ir_block *block = s->work.items[--s->work.count];
        if (block == start->dominator || s->seen[block->index] == start)
            continue;
        s->seen[block->index] = start;
        if (ir_ends_in_barrier(block->preds.items[0]))
            return true;
        ir_spend(s->func, IR_COST_LIVENESS, block->preds.count);
        for (uint32_t i = 0; i < block->preds.count; i++)
            LIST_PUSH(s->func->arena, s->work, block->preds.items[i]);
    }
    return false;
}

/* Every way from a value to its use goes through the dominators between them. */
static void note_use(struct search *s, ir_ref value, const struct ir_block *user)
{
    const struct ir_block *after = s->after_barrier[user->index];
    if (value->block && !value->saved && after && !ir_dominates(after, value->block))
        s->saved += value->saved = true;
}

static unsigned mark_saved(struct ir_func *func)
{
    struct search s = {.func = func,
                       .seen = ARENA_NEW(func->arena, const struct ir_block *, func->blocks.count),
                       .after_barrier = ARENA_NEW(func->arena, const struct ir_block *, func->blocks.count)};
    ir_foreach_block(block, func)
        s.after_barrier[block->index] = follows_barrier(&s, block) ? block : s.after_barrier[block->dominator->index];
    ir_foreach_block(block, func) {
        ir_foreach(value, block) {
            if (value->op == IR_PHI && ir_ends_in_barrier(block->preds.items[0]))
                value->saved = true;
            for (unsigned i = 0; i < value->arg_count; i++)
                note_use(&s, value->args[i], value->op == IR_PHI ? block->preds.items[i] : block);
        }
        if (block->end == IR_BRANCH)
            note_use(&s, block->condition, block);
    }
    return s.saved;
}

static bool loses_lanes(const struct ir_block *block)
{
    bool exits = block->end == IR_EXIT && !ir_only_exits(block);
    for (unsigned i = 0; i < ir_next_count(block); i++)
        exits |= ir_only_exits(block->next[i]);
    return exits && (block->divergent || block->waiting.count);
}

/* Whether some of a warp's lanes may have left when the others reach a barrier. */
static bool may_arrive_in_part(const struct ir_func *func)
{
    uint32_t first_loss = UINT32_MAX;
    ir_foreach_block(block, func) {
        uint32_t earliest = block->index;
        for (const struct ir_loop *loop = block->loop; loop; loop = loop->parent)
            earliest = loop->header->index;
        first_loss = loses_lanes(block) ? MIN(first_loss, earliest) : first_loss;
    }
    ir_foreach_block(block, func) {
        if (ir_ends_in_barrier(block) && block->index >= first_loss)
            return true;
    }
    return false;
}

void pass_choose_run(struct ir_func *func)
{
    unsigned values = 0;
    bool waits = false, loops = false, all_sweep = true;
    if (!func->kernel || func->one_lane || !func->target->whole_warps || func->target->scheduled)
        return;
    ir_foreach_block(block, func) {
        waits |= ir_ends_in_barrier(block);
        loops |= block->loop != NULL;
        ir_foreach(value, block) {
            if (needs_own_warp(value))
                return;
            all_sweep &= sweeps(value);
            values++;
        }
    }
    if (!waits) {
        func->run = loops || values > MOST_VALUES ? 0 : all_sweep ? func->target->row_warps : func->target->warps;
    } else if (!func->target->has_local && mark_saved(func) <= MOST_SAVED) {
        func->run = func->target->warps;
        func->takes_turns = true;
        func->saves_lanes = may_arrive_in_part(func);
    }
}
