/* Reverse post-order and dominators, by the iteration of Cooper, Harvey and Kennedy ("A Simple, Fast Dominance
 * Algorithm"). Nothing recurses: a kernel may have any number of blocks. */
#include "simd/passes/passes.h"

#include <string.h>

#define UNREACHED UINT32_MAX

static void sort_blocks(struct ir_func *func)
{
    uint32_t count = func->blocks.count, depth = 0, finished = 0;
    struct visit {
        struct ir_block *block;
        unsigned left;
    } *stack = ARENA_NEW(func->arena, struct visit, count);
    struct ir_block **post = ARENA_NEW(func->arena, struct ir_block *, count);

    ir_foreach_block(block, func)
        block->index = UNREACHED;
    for (struct ir_block *found = func->blocks.items[0]; found || depth;) {
        if (found && found->index == UNREACHED) {
            found->index = 0;
            stack[depth++] = (struct visit){found, ir_next_count(found)};
        }
        /* The taken side is visited first and so comes last: code stays in the order in which it was written. */
        struct visit *top = &stack[depth - 1];
        found = top->left ? top->block->next[ir_next_count(top->block) - top->left--] : NULL;
        if (!found)
            post[finished++] = stack[--depth].block;
    }
    ir_foreach_block(block, func) {
        for (unsigned i = 0; block->index == UNREACHED && i < ir_next_count(block); i++)
            ir_remove_pred(block->next[i], block);
    }
    func->blocks.count = finished;
    for (uint32_t i = 0; i < finished; i++) {
        func->blocks.items[i] = post[finished - 1 - i];
        func->blocks.items[i]->index = i;
    }
}

/* Finds what dominates both `found` and `block`. A block may have thousands of predecessors, so the way up from each
 * ends where that from an earlier one passed: such a block has `search` in `passed`, and lies below `found`. */
static struct ir_block *common_dominator(const struct ir_func *func, uint64_t *passed, uint64_t search,
                                         struct ir_block *found, struct ir_block *block)
{
    while (block != found && passed[block->index] != search) {
        ir_spend(func, IR_COST_LOOPS, 1);
        if (found->index > block->index) {
            found = found->dominator;
        } else {
            passed[block->index] = search;
            block = block->dominator;
        }
    }
    return found;
}

static bool update_dominator(const struct ir_func *func, uint64_t *passed, uint64_t search, struct ir_block *block)
{
    struct ir_block *found = NULL, *old = block->dominator;
    ir_spend(func, IR_COST_LOOPS, 1);
    for (uint32_t i = 0; i < block->preds.count; i++) {
        struct ir_block *pred = block->preds.items[i];
        if (pred->dominator)
            found = found ? common_dominator(func, passed, search, found, pred) : pred;
    }
    block->dominator = found;
    return found != old;
}

/* Gives each block the span of its subtree in a walk of the dominator tree. */
static void number_tree(struct ir_func *func)
{
    struct ir_block **blocks = func->blocks.items;
    uint32_t *size = ARENA_NEW(func->arena, uint32_t, func->blocks.count);
    uint32_t *used = ARENA_NEW(func->arena, uint32_t, func->blocks.count);
    for (uint32_t i = func->blocks.count - 1; i > 0; i--)
        size[blocks[i]->dominator->index] += size[i] + 1;
    blocks[0]->dom_enter = 0;
    blocks[0]->dom_leave = size[0];
    for (uint32_t i = 1; i < func->blocks.count; i++) {
        struct ir_block *parent = blocks[i]->dominator;
        blocks[i]->dom_enter = parent->dom_enter + 1 + used[parent->index];
        blocks[i]->dom_leave = blocks[i]->dom_enter + size[i];
        used[parent->index] += size[i] + 1;
    }
}

void flow_find_dominators(struct ir_func *func)
{
    sort_blocks(func);
    ir_foreach_block(block, func)
        block->dominator = block->index ? NULL : block;
    uint64_t *passed = ARENA_NEW(func->arena, uint64_t, func->blocks.count), search = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < func->blocks.count; i++)
            changed |= update_dominator(func, passed, ++search, func->blocks.items[i]);
    }
    number_tree(func);
}

/* A loop whose latch is gone is a loop no more. */
static struct ir_loop *surviving(struct ir_loop *loop)
{
    while (loop && loop->latch->index == UNREACHED)
        loop = loop->parent;
    return loop;
}

void flow_prune(struct ir_func *func)
{
    uint32_t count = func->blocks.count, kept = 0;
    struct ir_block **order = ARENA_NEW(func->arena, struct ir_block *, count);
    memcpy(order, func->blocks.items, count * sizeof *order);
    flow_find_dominators(func);
    for (uint32_t i = 0; i < count; i++) {
        struct ir_block *block = order[i];
        if (block->index == UNREACHED)
            continue;
        if ((block->loop = surviving(block->loop)))
            block->loop->parent = surviving(block->loop->parent);
        block->index = kept;
        func->blocks.items[kept++] = block;
    }
}
