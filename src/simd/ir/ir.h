/* The compiler's IR: a function is a graph of blocks that says what one thread does.
 * Lanes and masks appear only in the analyses' results and in the emitted code. All of it lives in one arena. */
#pragma once

#include "base/map.h"
#include "simd/abi.h"
#include "simd/ir/budget.h"

#include <stdio.h>

enum ir_op {
#define IR(id, name, form, flags) IR_##id,
#include "simd/ir/ops.def"
#undef IR
    IR_OP_COUNT
};

enum ir_op_flag {
    IR_PURE = 1, /* a function of its operands and imm */
    IR_COMMUTES = 2,
    IR_FLOAT = 4, /* reads floats */
    IR_EFFECT = 8 /* stays even when its value is unused */
};

struct ir_op_info {
    const char *name;
    unsigned flags;
};

extern const struct ir_op_info ir_op_info[IR_OP_COUNT];

/* How a value differs from lane to lane. A warp is cut into rows of `columns` lanes, one row of a narrow block each.
 * In a LINEAR value, the lane in column c holds
 *     base + step * c                               if `index` is SIMD_INDEX_64, else
 *     base + scale * extend(first + step * c)       where the sum in brackets has 32 bits and may wrap,
 * and `base` and `first` are scalars: one for the warp or, with `per_row`, one for each row. */
struct ir_shape {
    enum { IR_UNSEEN, IR_LINEAR, IR_VARYING } kind;
    bool per_row;
    uint8_t index; /* enum simd_index */
    uint8_t zeros; /* low bits that are zero in every base */
    int64_t step, scale;
};

enum { IR_MAX_ROWS = 4 };

struct ir_access {
    uint8_t space; /* enum simd_space */
    uint8_t bits, count;
    bool is_volatile; /* other threads may be watching, or writing */
    bool merged;      /* made of several, so aligned only as one element is */
    bool confined;    /* aligned and inside the arena, whatever the lane */
    bool streams;     /* a store that may pass by the caches */
    /* Once pass_split_addresses has set `gathered`, the address is base + scale * index, as in struct simd_access. */
    bool gathered;
    uint8_t index;
    int64_t scale;
};

struct ir_helper {
    bool host; /* `number` is an enum simd_host_call, not an enum lanes_helper */
    uint16_t number;
    uint8_t flags; /* enum lanes_flag */
    struct simd_meeting meeting;
};

enum ir_fence { IR_FENCE_WARP, IR_FENCE_BLOCK, IR_FENCE_ACQUIRE_RELEASE, IR_FENCE_SEQUENTIAL };

#define IR_INDIRECT UINT64_MAX

typedef struct ir_value *ir_ref;

struct ir_value {
    uint8_t op, bits; /* 0 bits: no value */
    bool marked;      /* scratch for one pass */
    bool saved; /* it outlives a barrier in a function that takes turns, or is made early for one lane at a time */
    uint32_t id, line, arg_count;
    uint64_t imm;
    ir_ref *args;
    union {
        struct ir_access *access;
        const struct ir_helper *helper;
    };
    struct ir_block *block;
    ir_ref next;
    ir_ref replacement; /* set on a value that has left its block, until its uses are redirected */
    struct ir_shape shape;
    uint64_t max; /* no lane's value, taken as unsigned, is larger; lanes that are off count too */
};

enum ir_end {
    IR_OPEN,
    IR_JUMP,
    IR_RESUME, /* a jump after a call from which not every lane need come back */
    IR_BRANCH, /* to next[0] where `condition` is set, else to next[1] */
    IR_RETURN, /* from a called function; one block at most ends so */
    IR_EXIT    /* the thread ends */
};

struct ir_loop {
    struct ir_block *header, *latch; /* its first and last block; the latch's jump is the only way back */
    struct ir_loop *parent;
};

typedef LIST(struct ir_block *) ir_blocks;

struct ir_block {
    ir_ref first, last;
    enum ir_end end;
    ir_ref condition;
    struct ir_block *next[2];
    ir_blocks preds;
    bool unlikely;

    /* From pass_order_blocks. */
    uint32_t index; /* in the function's blocks */
    struct ir_block *dominator;
    uint32_t dom_enter, dom_leave;
    struct ir_loop *loop; /* the innermost */

    /* From pass_find_shapes. */
    bool divergent;    /* its branch may go both ways at once */
    ir_blocks waiting; /* the blocks, in order, at which other lanes may be waiting while this one runs */
};

/* What is known of the launch, and what the compiler may assume. */
struct ir_target {
    uint32_t columns;     /* 32, 16 or 8 */
    uint32_t warps;       /* in a block, at most */
    uint32_t row_warps;   /* the fewest that make whole rows of a block */
    uint32_t shared_size; /* at least */
    uint32_t local_size;  /* at least */
    bool whole_warps;     /* every warp starts with all its lanes */
    bool calls_poll;      /* a called function may read what other threads write */
    bool calls_wait;      /* a called function may wait, or end its thread */
    bool calls_exit;      /* the latter */
    bool has_local;
    bool scheduled; /* the host orders the warps */
    bool general;   /* analyses off */
    bool trusts;    /* see struct simd_roots */
};

struct ir_func {
    struct arena *arena;
    struct ir_budget *budget; /* the whole kernel's */
    const struct ir_target *target;
    const char *name;
    uint32_t number; /* the PTX function's index */
    bool kernel;
    bool one_lane;           /* runs a warp's lanes one after the other */
    uint8_t run;             /* see struct simd_needs */
    bool takes_turns;        /* its run is a whole block, and a barrier goes on to the next warp */
    bool saves_lanes;        /* which may have lost lanes by then */
    ir_blocks blocks;        /* the entry first; nothing jumps to it */
    LIST(uint8_t) variables; /* the width of each */
    uint32_t value_count;
    struct simd_roots roots;
    struct map constants;

    /* From pass_measure. */
    uint64_t live_spans; /* the blocks that each value is live across, summed */
    uint64_t live_bytes; /* the most that a warp's varying values take at once */
};

#define ir_foreach_block(block, func)                                          \
    for (struct ir_block **block##_at = (func)->blocks.items, *(block) = NULL; \
         block##_at < (func)->blocks.items + (func)->blocks.count && ((block) = *block##_at, true); block##_at++)
#define ir_foreach(value, block) for (ir_ref(value) = (block)->first; (value); (value) = (value)->next)

struct ir_block *ir_new_block(struct ir_func *func);
uint32_t ir_new_variable(struct ir_func *func, unsigned bits);
/* A value in no block yet, with its operands still to be filled in. */
ir_ref ir_new_value(struct ir_func *func, enum ir_op op, unsigned bits, unsigned arg_count);
void ir_append(struct ir_block *block, ir_ref value);
void ir_prepend(struct ir_block *block, ir_ref value);
/* Empties the block and returns its values as a chain, for a pass that appends again those that it keeps. */
ir_ref ir_take_values(struct ir_block *block);

/* These end an open block. */
void ir_jump(struct ir_func *func, struct ir_block *from, struct ir_block *to);
void ir_branch(struct ir_func *func, struct ir_block *from, ir_ref condition, struct ir_block *taken,
               struct ir_block *other);
unsigned ir_pred_index(const struct ir_block *block, const struct ir_block *pred);
/* Forgets an edge at its target, phis included. */
void ir_remove_pred(struct ir_block *block, const struct ir_block *pred);

/* Follows replacements. */
ir_ref ir_resolve(ir_ref value);
/* Redirects every use of a replaced value. */
void ir_resolve_all(struct ir_func *func);

void ir_print(const struct ir_func *func, FILE *file);
/* Asserts the invariants that hold once the function is in SSA form. */
void ir_validate(const struct ir_func *func);

/* Jumps to the arena's escape if this overdraws the budget. */
static inline void ir_spend(const struct ir_func *func, enum ir_cost cost, uint64_t steps)
{
    func->budget->spent[cost] += steps;
    if (UNLIKELY((func->budget->left -= (int64_t)steps) < 0))
        longjmp(*func->arena->escape, 1);
}

static inline bool ir_is_const(const struct ir_value *value)
{
    return value->op == IR_CONST;
}

static inline unsigned ir_next_count(const struct ir_block *block)
{
    return block->end == IR_BRANCH ? 2 : block->end == IR_JUMP || block->end == IR_RESUME;
}

/* Lanes bound for such a block end at once, and never wait there. */
static inline bool ir_only_exits(const struct ir_block *block)
{
    return block->end == IR_EXIT && !block->first && block->preds.count;
}

/* In __syncthreads(), with all the living lanes of its warp. */
static inline bool ir_ends_in_barrier(const struct ir_block *block)
{
    const struct ir_value *last = block->last;
    return last && last->op == IR_HELPER && last->helper->host && last->helper->number == SIMD_SYNC && !last->imm &&
           block->end != IR_RESUME;
}

static inline bool ir_dominates(const struct ir_block *a, const struct ir_block *b)
{
    return a->dom_enter <= b->dom_enter && b->dom_leave <= a->dom_leave;
}

/* NULL stands for the whole function. */
static inline bool ir_loop_contains(const struct ir_loop *loop, const struct ir_block *block)
{
    return !loop || (loop->header->index <= block->index && block->index <= loop->latch->index);
}

static inline bool ir_is_header(const struct ir_block *block)
{
    return block->loop && block->loop->header == block;
}

/* The same in every lane of a row. */
static inline bool ir_is_flat(const struct ir_value *value)
{
    return value->shape.kind == IR_LINEAR && !value->shape.step;
}

static inline bool ir_is_uniform(const struct ir_value *value)
{
    return ir_is_flat(value) && !value->shape.per_row;
}

/* Whether an address moves by no more than one access from lane to lane. */
static inline bool ir_is_dense(const struct ir_value *address)
{
    struct ir_shape shape = address->shape;
    uint64_t stride = (uint64_t)shape.step * (shape.index == SIMD_INDEX_64 ? 1 : (uint64_t)shape.scale);
    return shape.kind == IR_LINEAR && stride + SIMD_MAX_ACCESS <= 2 * (uint64_t)SIMD_MAX_ACCESS;
}

static inline bool ir_may_wait_at(const struct ir_block *running, const struct ir_block *block)
{
    for (uint32_t i = 0; i < running->waiting.count; i++) {
        if (running->waiting.items[i] == block)
            return true;
    }
    return false;
}
