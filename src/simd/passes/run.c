#include "base/debug.h"
#include "simd/passes/passes.h"

static const struct {
    const char *name;
    void (*run)(struct ir_func *func);
    bool optional; /* left out of the general form */
    bool ssa;      /* leaves ordered SSA form */
} pipeline[] = {
    {"structure", pass_structure, false, false},
    {"order_blocks", pass_order_blocks, false, false},
    {"make_ssa", pass_make_ssa, false, true},
    {"simplify", pass_simplify, true, true},
    {"order_blocks", pass_order_blocks, true, true},
    {"drop_dead", pass_drop_dead, false, true},
    {"yield_in_waits", pass_yield_in_waits, false, true},
    {"close_loops", pass_close_loops, false, true},
    {"find_bounds", pass_find_bounds, true, true},
    {"find_shapes", pass_find_shapes, false, true},
    {"keep_together", pass_keep_together, true, true},
    {"split_inductions", pass_split_inductions, true, true},
    {"simplify", pass_simplify, true, true},
    {"close_loops", pass_close_loops, true, true},
    {"find_bounds", pass_find_bounds, true, true},
    {"find_shapes", pass_find_shapes, true, true},
    {"merge_accesses", pass_merge_accesses, true, true},
    {"find_roots", pass_find_roots, true, true},
    {"choose_width", pass_choose_width, true, true},
    {"split_addresses", pass_split_addresses, true, true},
    {"drop_dead", pass_drop_dead, true, true},
    {"choose_run", pass_choose_run, true, true},
    {"measure", pass_measure, false, false},
};

void passes_run(struct ir_func *func)
{
    for (size_t i = 0; i < ARRAY_LEN(pipeline); i++) {
        if (pipeline[i].optional && func->target->general)
            continue;
        pipeline[i].run(func);
        if (debug_enabled(DEBUG_PASSES)) {
            fprintf(stderr, "; after %s\n", pipeline[i].name);
            ir_print(func, stderr);
        }
        if (pipeline[i].ssa && debug_enabled(DEBUG_VALIDATE))
            ir_validate(func);
    }
}
