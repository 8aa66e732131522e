/* Finds the loops, and puts the blocks in the order in which a warp runs them: always the first that has lanes.
 * Every edge but a latch's goes forward, a loop's blocks stay together, and so do the blocks that one dominates (a
 * loop's exits apart). So lanes that part meet again as early as they can.
 * Needs: one entry and one latch for each loop. Keeps: the graph, less unreachable blocks. */
#include "simd/passes/passes.h"

/* The order is a walk of the dominator tree, in which a loop is a node of its own: its first child is its header, and
 * the others are the blocks outside that would hang below a block inside. */
struct node {
    struct ir_block *block; /* NULL for a loop */
    struct node *first_child, *last_child, *sibling;
};

static void find_loop(struct ir_func *func, struct ir_block *header, struct ir_block *latch)
{
    struct ir_loop *loop = ARENA_NEW(func->arena, struct ir_loop, 1);
    *loop = (struct ir_loop){.header = header, .latch = latch};
    header->loop = loop;
    ir_blocks work = {0};
    LIST_PUSH(func->arena, work, latch);
    while (work.count) {
        struct ir_block *block = work.items[--work.count];
        struct ir_loop *inner = block->loop;
        for (; inner && inner->parent; inner = inner->parent)
            ir_spend(func, IR_COST_LOOPS, 1);
        if (inner == loop)
            continue;
        if (inner) {
            inner->parent = loop;
            block = inner->header;
        } else {
            block->loop = loop;
        }
        for (uint32_t i = 0; i < block->preds.count; i++)
            LIST_PUSH(func->arena, work, block->preds.items[i]);
    }
}

static void find_loops(struct ir_func *func)
{
    ir_foreach_block(block, func)
        block->loop = NULL;
    for (uint32_t i = func->blocks.count; i--;) {
        struct ir_block *header = func->blocks.items[i];
        for (uint32_t k = 0; k < header->preds.count; k++) {
            if (header->preds.items[k]->index >= i)
                find_loop(func, header, header->preds.items[k]);
        }
    }
    /* This pays for every pass that looks at the loops round each block. */
    ir_foreach_block(block, func) {
        for (const struct ir_loop *loop = block->loop; loop; loop = loop->parent)
            ir_spend(func, IR_COST_LOOPS, 1);
    }
}

static void adopt(struct node *parent, struct node *child)
{
    *(parent->last_child ? &parent->last_child->sibling : &parent->first_child) = child;
    parent->last_child = child;
}

/* Two nodes for each block: its own, then its loop's if it is a header. */
static struct node *build_tree(struct ir_func *func)
{
    struct node *nodes = ARENA_NEW(func->arena, struct node, 2 * (size_t)func->blocks.count);
    ir_foreach_block(block, func) {
        struct node *node = &nodes[2 * (size_t)block->index], *parent = &nodes[2 * (size_t)block->dominator->index];
        struct ir_loop *around = block->loop;
        node->block = block;
        if (ir_is_header(block)) {
            adopt(node + 1, node);
            node++;
            around = around->parent;
        }
        for (struct ir_loop *left = block->dominator->loop; left != around; left = left->parent)
            parent = &nodes[2 * (size_t)left->header->index + 1];
        if (block->index)
            adopt(parent, node);
    }
    return nodes;
}

void pass_order_blocks(struct ir_func *func)
{
    flow_find_dominators(func);
    find_loops(func);

    LIST(struct node *) work = {0};
    struct ir_block *returning = NULL;
    LIST_PUSH(func->arena, work, build_tree(func));
    func->blocks.count = 0;
    while (work.count) {
        struct node *node = work.items[--work.count];
        if (node->sibling)
            LIST_PUSH(func->arena, work, node->sibling);
        if (node->first_child)
            LIST_PUSH(func->arena, work, node->first_child);
        if (node->block && node->block->end == IR_RETURN)
            returning = node->block;
        else if (node->block)
            LIST_PUSH(func->arena, func->blocks, node->block);
    }
    /* Results are left in the warp's slots, so nothing may run after the block that puts them there. */
    if (returning)
        LIST_PUSH(func->arena, func->blocks, returning);
    for (uint32_t i = 0; i < func->blocks.count; i++)
        func->blocks.items[i]->index = i;
}
