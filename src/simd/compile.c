#include "simd/compile.h"

#include "base/clock.h"
#include "base/debug.h"
#include "simd/llvm/llvm.h"
#include "simd/lower/lowerer.h"
#include "simd/passes/passes.h"

/* What must outlive a jump to the arena's escape. */
struct job {
    struct arena arena;
    struct ir_budget budget;
    gantry_error *error;
    struct ir_target target;
    struct simd_needs needs;
    LIST(struct ir_func *) funcs;
};

struct traits {
    bool polls, exits;
    enum simd_waits waits;
};

static struct traits traits_of(const struct ir_func *func)
{
    struct traits traits = {0};
    ir_foreach_block(block, func) {
        traits.exits |= block->end == IR_EXIT && block->preds.count;
        ir_foreach(value, block) {
            unsigned flags = value->op == IR_HELPER ? value->helper->flags : 0;
            traits.polls |=
                flags & LANES_POLLS || value->op == IR_FENCE || (value->op == IR_LOAD && value->access->is_volatile);
            bool in_step = value == block->last && ir_ends_in_barrier(block);
            /* An arrival waits for nothing, but looks at all the cluster's warps, which must then exist at once. */
            bool arrives =
                value->op == IR_HELPER && value->helper->host && value->helper->number == SIMD_CLUSTER_ARRIVE;
            if ((flags & LANES_WAITS && !func->takes_turns) || arrives)
                traits.waits = MAX(traits.waits, in_step ? SIMD_WAITS_IN_STEP : SIMD_WAITS_ANYHOW);
        }
    }
    return traits;
}

static void lower_all(struct job *job, const struct plan *plan, struct simd_form form, bool optimise)
{
    job->target = lower_target(plan, form.block);
    job->target.trusts = form.trusts;
    job->target.scheduled = form.scheduled || debug_enabled(DEBUG_GDB);
    for (uint32_t i = 0; i < plan->funcs.count; i++) {
        const struct plan_func *func = plan->funcs.items[i];
        if (!plan_is_compiled(func))
            continue;
        struct ir_func *ir =
            lower_function(&job->arena, &job->budget, &job->error, plan, func, &job->target, form.block);
        LIST_PUSH(&job->arena, job->funcs, ir);
    }
    for (uint32_t i = 1; i < job->funcs.count; i++) {
        struct traits traits = traits_of(job->funcs.items[i]);
        job->target.calls_poll |= traits.polls;
        job->target.calls_exit |= traits.exits;
        job->target.calls_wait |= traits.polls || traits.waits || traits.exits;
    }
    for (uint32_t i = 0; optimise && i < job->funcs.count; i++) {
        passes_run(job->funcs.items[i]);
        enum simd_waits waits = traits_of(job->funcs.items[i]).waits;
        job->needs.waits = MAX(job->needs.waits, waits);
    }
}

static gantry_error *translate(struct job *job, const struct plan *plan, struct simd_form form, bool optimise)
{
    jmp_buf escape;
    job->arena.escape = &escape;
    job->budget = ir_budget_for(plan->instructions);
    if (!setjmp(escape))
        lower_all(job, plan, form, optimise);
    else if (job->budget.left < 0)
        job->error = ir_budget_error(&job->budget, plan_place(plan), plan->funcs.items[0]->ptx->name);
    else if (!job->error)
        job->error = error_no_memory();
    job->arena.escape = NULL;
    return job->error;
}

gantry_error *compile_check(const struct plan *plan)
{
    struct job job = {0};
    gantry_error *err = translate(&job, plan, (struct simd_form){.block = {0, 1, 1}}, false);
    arena_release(&job.arena);
    return err;
}

gantry_error *compile_kernel(struct text *out, const struct plan *plan, struct simd_form form, const char *symbol)
{
    struct job job = {0};
    uint64_t start = clock_nanoseconds();
    gantry_error *err = translate(&job, plan, form, true);
    uint64_t translated = clock_nanoseconds();
    if (!err) {
        struct llvm_input input = {&job.arena, plan, job.funcs.items, job.funcs.count, job.needs.waits, symbol};
        err = llvm_compile(out, &input);
        job.needs.run = job.funcs.items[0]->run;
        job.needs.roots = job.funcs.items[0]->roots;
        text_append(out, &job.needs, sizeof job.needs);
    }
    if (debug_enabled(DEBUG_TIMES))
        fprintf(stderr, "gantry: %s: %llu instructions, %.1f ms to lower and analyse, %.1f ms in LLVM, %zu bytes\n",
                plan->funcs.items[0]->ptx->name, (unsigned long long)plan->instructions,
                (double)(translated - start) / 1e6, (double)(clock_nanoseconds() - translated) / 1e6, out->length);
    arena_release(&job.arena);
    return !err && out->failed ? error_no_memory() : err;
}
