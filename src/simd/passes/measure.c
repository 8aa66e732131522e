/* Measures how many values are live, and for how long: that decides the size of the frame, and much of LLVM's work.
 * A warp may run any block between two others, so a value counts as live from its own place to its last use.
 * Needs: shapes. Keeps: everything. */
#include "simd/passes/passes.h"

/* Positions count the values and the ends of blocks, in order. */
struct end {
    uint32_t position, block;
};

struct meter {
    struct ir_func *func;
    struct end *of_block, *of_value;
};

/* A use in a loop recurs until the loop's end. */
static void note_use(struct meter *m, const struct ir_value *value, struct end use)
{
    if (!value->block)
        return;
    const struct ir_loop *loop = m->func->blocks.items[use.block]->loop;
    for (; !ir_loop_contains(loop, value->block); loop = loop->parent) {
        ir_spend(m->func, IR_COST_LOOPS, 1);
        use = m->of_block[loop->latch->index];
    }
    if (use.position > m->of_value[value->id].position)
        m->of_value[value->id] = use;
}

/* Returns the number of positions. */
static uint32_t find_ends(struct meter *m)
{
    uint32_t position = 0;
    ir_foreach_block(block, m->func) {
        ir_foreach(value, block)
            m->of_value[value->id] = (struct end){position++, block->index};
        m->of_block[block->index] = (struct end){position++, block->index};
    }
    position = 0;
    ir_foreach_block(block, m->func) {
        ir_foreach(value, block) {
            struct end here = {position++, block->index};
            for (unsigned i = 0; i < value->arg_count; i++)
                note_use(m, value->args[i], value->op == IR_PHI ? m->of_block[block->preds.items[i]->index] : here);
        }
        if (block->end == IR_BRANCH)
            note_use(m, block->condition, m->of_block[block->index]);
        position++;
    }
    return position;
}

void pass_measure(struct ir_func *func)
{
    struct meter m = {func, ARENA_NEW(func->arena, struct end, func->blocks.count),
                      ARENA_NEW(func->arena, struct end, func->value_count)};
    uint64_t *freed = ARENA_NEW(func->arena, uint64_t, find_ends(&m)), live = 0;
    uint32_t position = 0;
    ir_foreach_block(block, func) {
        /* A phi is filled by its predecessors. */
        uint32_t earliest = block->index;
        for (uint32_t i = 0; i < block->preds.count; i++)
            earliest = MIN(earliest, block->preds.items[i]->index);
        ir_foreach(value, block) {
            struct end end = m.of_value[value->id];
            unsigned bytes = value->shape.kind == IR_VARYING ? value->bits * LANES / 8 : 0;
            freed[end.position] += bytes;
            live = live + bytes - freed[position++];
            func->live_bytes = MAX(func->live_bytes, live);
            func->live_spans += end.block - (value->op == IR_PHI ? earliest : block->index);
        }
        live -= freed[position++];
    }
    ir_spend(func, IR_COST_LIVENESS, func->live_spans);
}
