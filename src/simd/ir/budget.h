/* What compiling one kernel may cost. Some analyses take the product of two sizes, and one instruction can stand for
 * thousands of operations. All such work is counted in steps, of which there are a fixed number and some more for each
 * instruction. So time and memory are at most linear in the kernel's size. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum ir_cost { IR_COST_OPERATIONS, IR_COST_LIVENESS, IR_COST_DIVERGENCE, IR_COST_LOOPS, IR_COST_COUNT };

/* The steps that a new value, variable or block counts for. */
enum { IR_OPERATION_STEPS = 16 };

struct ir_budget {
    int64_t left; /* below zero once it is overdrawn */
    uint64_t spent[IR_COST_COUNT];
};

struct ir_budget ir_budget_for(uint64_t instructions);
/* For an overdrawn budget: the error that names what took most of it. */
gantry_error *ir_budget_error(const struct ir_budget *budget, struct place place, const char *kernel);
