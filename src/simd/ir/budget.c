#include "simd/ir/budget.h"

enum { FIXED_STEPS = 1 << 26, STEPS_PER_INSTRUCTION = 1 << 11 };

static const struct {
    const char *cause, *fix;
} costs[IR_COST_COUNT] = {
    [IR_COST_OPERATIONS] = {"its instructions stand for too many operations",
                            "pass large arguments through pointers, and use each large branch table once"},
    [IR_COST_LIVENESS] = {"too many registers are live across too many branches",
                          "unroll less, or keep some of the values in an array"},
    [IR_COST_DIVERGENCE] = {"its divergent branches are nested too deeply",
                            "choose among many cases with a switch, or split the kernel"},
    [IR_COST_LOOPS] = {"its loops are nested too deeply, or too tangled", "unroll less, or split the kernel"},
};

struct ir_budget ir_budget_for(uint64_t instructions)
{
    return (struct ir_budget){.left = (int64_t)(FIXED_STEPS + STEPS_PER_INSTRUCTION * instructions)};
}

gantry_error *ir_budget_error(const struct ir_budget *budget, struct place place, const char *kernel)
{
    unsigned most = 0;
    for (unsigned cost = 1; cost < IR_COST_COUNT; cost++)
        most = budget->spent[cost] > budget->spent[most] ? cost : most;
    gantry_error *err = error_at(GANTRY_ERROR_UNSUPPORTED, place, "kernel %s is too complex for the CPU device: %s",
                                 kernel, costs[most].cause);
    return error_with_fix(err, "%s", costs[most].fix);
}
