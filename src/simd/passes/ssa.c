#include "simd/passes/ssa.h"

#include <stdlib.h>

/* Each field counts only if its round is the current one. */
struct ssa_block {
    uint32_t def_round, live_round, changing_round;
    ir_ref at_start, at_end;
    bool has_phi;
};

struct ssa_builder ssa_start(struct ir_func *func, bool close_loops)
{
    return (struct ssa_builder){
        func, close_loops, ARENA_NEW(func->arena, struct ssa_block, func->blocks.count), 0, {0}};
}

static int by_index(const void *a, const void *b)
{
    uint32_t x = (*(struct ir_block *const *)a)->index, y = (*(struct ir_block *const *)b)->index;
    return (x > y) - (x < y);
}

static void mark_live(struct ssa_builder *ssa, struct ir_block *block)
{
    if (ssa->blocks[block->index].live_round != ssa->round) {
        ssa->blocks[block->index].live_round = ssa->round;
        LIST_PUSH(ssa->func->arena, ssa->live, block);
    }
}

static void find_live_blocks(struct ssa_builder *ssa, const struct ssa_variable *variable)
{
    ssa->live.count = 0;
    for (uint32_t i = 0; i < variable->uses.count; i++)
        mark_live(ssa, variable->uses.items[i].block);
    for (uint32_t i = 0; i < ssa->live.count; i++) {
        const ir_blocks *preds = &ssa->live.items[i]->preds;
        ir_spend(ssa->func, IR_COST_LIVENESS, preds->count);
        for (uint32_t k = 0; k < preds->count; k++) {
            if (ssa->blocks[preds->items[k]->index].def_round != ssa->round)
                mark_live(ssa, preds->items[k]);
        }
    }
    qsort(ssa->live.items, ssa->live.count, sizeof *ssa->live.items, by_index);
}

static ir_ref at_end(const struct ssa_builder *ssa, const struct ir_block *block)
{
    const struct ssa_block *state = &ssa->blocks[block->index];
    return state->def_round == ssa->round ? state->at_end : state->at_start;
}

/* The one value that reaches the block, or NULL if it takes a phi. */
static ir_ref sole_value(const struct ssa_builder *ssa, const struct ir_block *block, unsigned bits)
{
    if (ssa->blocks[block->index].changing_round == ssa->round)
        return NULL;
    ir_ref found = NULL;
    for (uint32_t i = 0; i < block->preds.count; i++) {
        if (block->preds.items[i]->index >= block->index)
            continue;
        ir_ref value = at_end(ssa, block->preds.items[i]);
        if ((found && value != found) ||
            (ssa->close_loops && value->block && !ir_loop_contains(value->block->loop, block)))
            return NULL;
        found = value;
    }
    return found ? found : ir_undef(ssa->func, bits);
}

static void mark_changing(struct ssa_builder *ssa, const struct ir_loop *loop)
{
    for (; loop && ssa->blocks[loop->header->index].changing_round != ssa->round; loop = loop->parent) {
        ir_spend(ssa->func, IR_COST_LOOPS, 1);
        ssa->blocks[loop->header->index].changing_round = ssa->round;
    }
}

void ssa_connect(struct ssa_builder *ssa, const struct ssa_variable *variable, unsigned bits)
{
    ssa->round++;
    for (uint32_t i = 0; i < variable->defs.count; i++) {
        const struct ssa_def *def = &variable->defs.items[i];
        ssa->blocks[def->block->index].def_round = ssa->round;
        ssa->blocks[def->block->index].at_end = def->value;
        mark_changing(ssa, def->block->loop);
    }
    find_live_blocks(ssa, variable);

    for (uint32_t i = 0; i < ssa->live.count; i++) {
        struct ir_block *block = ssa->live.items[i];
        struct ssa_block *state = &ssa->blocks[block->index];
        state->at_start = sole_value(ssa, block, bits);
        if ((state->has_phi = !state->at_start)) {
            state->at_start = ir_new_value(ssa->func, IR_PHI, bits, block->preds.count);
            ir_prepend(block, state->at_start);
        }
    }
    for (uint32_t i = 0; i < ssa->live.count; i++) {
        const struct ir_block *block = ssa->live.items[i];
        const struct ssa_block *state = &ssa->blocks[block->index];
        for (uint32_t k = 0; state->has_phi && k < block->preds.count; k++)
            state->at_start->args[k] = at_end(ssa, block->preds.items[k]);
    }
    for (uint32_t i = 0; i < variable->uses.count; i++)
        *variable->uses.items[i].place = ssa->blocks[variable->uses.items[i].block->index].at_start;
}
