/* Gives every loop one entry and one latch, so that the lanes in a loop can start each turn together.
 * A cycle with several entries gets a new header, which picks the entry from a variable.
 * Needs: variables, not phis. Keeps: nothing about the graph. */
#include "simd/passes/passes.h"

static void redirect(struct ir_func *func, struct ir_block *from, struct ir_block *old, struct ir_block *to)
{
    ir_remove_pred(old, from);
    from->next[from->next[0] != old] = to;
    LIST_PUSH(func->arena, to->preds, from);
}

/* By block: the last search that found it to lead to the search's start, and to lie on a cycle through that. */
struct marks {
    uint32_t leads, in_cycle;
};

struct search {
    struct ir_func *func;
    struct marks *marks;
    uint32_t number;
    ir_blocks found;
};

/* Marks what leads to `start`, among the blocks that `fence` strictly dominates. */
static void flood_back(struct search *s, struct ir_block *start, const struct ir_block *fence)
{
    s->found.count = 0;
    LIST_PUSH(s->func->arena, s->found, start);
    while (s->found.count) {
        struct ir_block *block = s->found.items[--s->found.count];
        if (s->marks[block->index].leads == s->number || block == fence || !ir_dominates(fence, block))
            continue;
        s->marks[block->index].leads = s->number;
        ir_spend(s->func, IR_COST_LOOPS, block->preds.count);
        for (uint32_t i = 0; i < block->preds.count; i++)
            LIST_PUSH(s->func->arena, s->found, block->preds.items[i]);
    }
}

/* Lists those of the marked blocks that `start` leads to. False if an earlier search has found one of them. */
static bool flood_forward(struct search *s, struct ir_block *start)
{
    bool fresh = true;
    s->marks[start->index].in_cycle = s->number;
    LIST_PUSH(s->func->arena, s->found, start);
    for (uint32_t i = 0; i < s->found.count; i++) {
        const struct ir_block *block = s->found.items[i];
        for (unsigned k = 0; k < ir_next_count(block); k++) {
            struct marks *marks = &s->marks[block->next[k]->index];
            if (marks->leads != s->number || marks->in_cycle == s->number)
                continue;
            fresh &= !marks->in_cycle;
            marks->in_cycle = s->number;
            LIST_PUSH(s->func->arena, s->found, block->next[k]);
        }
    }
    return fresh;
}

/* The entries of the cycles through the edge `from` -> `to`. None if they overlap those of an earlier search. */
static ir_blocks find_entries(struct search *s, const struct ir_block *from, struct ir_block *to)
{
    const struct ir_block *fence = to;
    while (!ir_dominates(fence, from))
        fence = fence->dominator;
    s->number++;
    flood_back(s, to, fence);
    bool fresh = flood_forward(s, to);

    ir_blocks entries = {0};
    for (uint32_t i = 0; fresh && i < s->found.count; i++) {
        struct ir_block *block = s->found.items[i];
        bool entered = false;
        for (uint32_t k = 0; k < block->preds.count; k++)
            entered |= s->marks[block->preds.items[k]->index].in_cycle != s->number;
        if (entered)
            LIST_PUSH(s->func->arena, entries, block);
    }
    return entries;
}

static void merge_entries(struct ir_func *func, ir_blocks entries)
{
    uint32_t choice = ir_new_variable(func, 32);
    struct ir_block *header = ir_new_block(func);
    struct ir_builder b = {.func = func};
    for (uint32_t i = 0; i < entries.count; i++) {
        for (struct ir_block *entry = entries.items[i]; entry->preds.count;) {
            b.block = ir_new_block(func);
            redirect(func, entry->preds.items[entry->preds.count - 1], entry, b.block);
            ir_set(&b, choice, ir_const(&b, 32, i));
            ir_jump(func, b.block, header);
        }
    }
    b.block = header;
    for (uint32_t i = 0; i + 1 < entries.count; i++) {
        struct ir_block *rest = i + 2 < entries.count ? ir_new_block(func) : entries.items[i + 1];
        ir_branch(func, b.block, ir_eq_imm(&b, ir_get(&b, choice), i), entries.items[i], rest);
        b.block = rest;
    }
}

/* Mends cycles that share no block with each other. Returns whether there were any. */
static bool mend_cycles(struct ir_func *func)
{
    flow_find_dominators(func);
    ir_spend(func, IR_COST_LOOPS, (uint64_t)IR_OPERATION_STEPS * func->blocks.count);
    struct search s = {.func = func, .marks = ARENA_NEW(func->arena, struct marks, func->blocks.count)};
    LIST(ir_blocks) cycles = {0};
    ir_foreach_block(block, func) {
        for (unsigned i = 0; i < ir_next_count(block); i++) {
            struct ir_block *next = block->next[i];
            if (next->index > block->index || ir_dominates(next, block) || s.marks[next->index].in_cycle)
                continue;
            ir_blocks entries = find_entries(&s, block, next);
            if (entries.count)
                LIST_PUSH(func->arena, cycles, entries);
        }
    }
    for (uint32_t i = 0; i < cycles.count; i++)
        merge_entries(func, cycles.items[i]);
    return cycles.count;
}

static void add_latch(struct ir_func *func, struct ir_block *header)
{
    struct ir_block *latch = NULL;
    for (uint32_t i = header->preds.count; i--;) {
        if (header->preds.items[i]->index < header->index)
            continue;
        if (!latch)
            latch = ir_new_block(func);
        redirect(func, header->preds.items[i], header, latch);
    }
    if (latch)
        ir_jump(func, latch, header);
}

void pass_structure(struct ir_func *func)
{
    while (mend_cycles(func))
        continue;
    for (uint32_t i = 0, count = func->blocks.count; i < count; i++)
        add_latch(func, func->blocks.items[i]);
}
