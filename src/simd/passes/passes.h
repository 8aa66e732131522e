/* The passes, in the order in which passes_run() takes them. Each says at its head what it needs and keeps. */
#pragma once

#include "simd/ir/build.h"

void pass_structure(struct ir_func *func);
void pass_order_blocks(struct ir_func *func);
void pass_make_ssa(struct ir_func *func);
void pass_simplify(struct ir_func *func);
void pass_drop_dead(struct ir_func *func);
void pass_yield_in_waits(struct ir_func *func);
void pass_close_loops(struct ir_func *func);
void pass_find_bounds(struct ir_func *func);
void pass_find_shapes(struct ir_func *func);
void pass_keep_together(struct ir_func *func);
void pass_split_inductions(struct ir_func *func);
void pass_merge_accesses(struct ir_func *func);
void pass_find_roots(struct ir_func *func);
void pass_choose_width(struct ir_func *func);
void pass_split_addresses(struct ir_func *func);
void pass_choose_run(struct ir_func *func);
void pass_measure(struct ir_func *func);

/* Takes a function as lowering leaves it to the form that the emitter wants. */
void passes_run(struct ir_func *func);

/* Drops unreachable blocks, sorts the rest into reverse post-order and finds their dominators. */
void flow_find_dominators(struct ir_func *func);

/* After edges have been removed: drops unreachable blocks and updates dominators and loops, keeping the order. */
void flow_prune(struct ir_func *func);

enum { NO_EDGE, FIRST_EDGE, SECOND_EDGE, BOTH_EDGES };

/* The blocks, in order, that may have lanes once `block` has sent its own along `edges`. */
void waiting_candidates(struct arena *arena, ir_blocks *out, const struct ir_block *block, unsigned edges);
/* Updates the `waiting` lists of the blocks that may run after `block`. Returns whether any grew. */
bool waiting_propagate(struct arena *arena, ir_blocks *scratch, const struct ir_block *block);

/* The shape of a value other than a phi, from those of its operands. */
struct ir_shape shape_of(const struct ir_func *func, const struct ir_value *value);
/* A shape that can hold values of both shapes. */
struct ir_shape shape_join(struct ir_shape a, struct ir_shape b);
