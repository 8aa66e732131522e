/* Takes a module's first kernel through the passes. */
#pragma once

#include "simd/lower/lowerer.h"
#include "simd/passes/passes.h"
#include "simd/simd.h"
#include "support/inputs.h"

#include <string.h>

static inline const struct ir_func *analyse(struct arena *arena, const char *ptx, struct simd_form form)
{
    const struct ptx_module *module;
    struct plan *plan = ARENA_NEW(arena, struct plan, 1);
    struct ir_target *target = ARENA_NEW(arena, struct ir_target, 1);
    struct ir_budget *budget = ARENA_NEW(arena, struct ir_budget, 1);
    gantry_error *error = NULL;
    expect_no_error(ptx_parse(&module, arena, "row.ptx", ptx, strlen(ptx)));
    expect_no_error(plan_kernel(plan, arena, module, module->funcs[0], NULL));
    *budget = ir_budget_for(plan->instructions);
    *target = lower_target(plan, form.block);
    target->trusts = form.trusts;
    struct ir_func *func = lower_function(arena, budget, &error, plan, plan->funcs.items[0], target, form.block);
    passes_run(func);
    return func;
}
