/* Lowers a function: its registers and frame, its blocks, and each instruction under its guard. */
#include "base/debug.h"
#include "base/demangle.h"
#include "simd/lower/lowerer.h"

enum { MOST_WARPS = 32, NARROWEST_ROW = LANES / IR_MAX_ROWS };

static lower_fn *const lowerings[PTX_OP_COUNT] = {
#define OP(id, spelling, flags, lowering) lowering,
#include "ptx/ops.def"
#undef OP
};

_Noreturn void lower_unsupported(struct lowerer *l, const char *why)
{
    const struct ptx_instr *instr = l->instr;
    *l->error = error_at(GANTRY_ERROR_UNSUPPORTED, (struct place){l->plan->module->name, instr->line, instr->column},
                         "kernel %s uses %s, which the CPU device does not support%s%s",
                         demangle_in(l->b.func->arena, l->plan->funcs.items[0]->ptx->name), instr->spelling,
                         why ? ": " : "", why ? why : "");
    longjmp(*l->b.func->arena->escape, 1);
}

void lower_refused(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b, (void)instr;
    lower_unsupported(l, NULL);
}

struct ir_block *lower_if(struct lowerer *l, ir_ref condition)
{
    struct ir_block *inside = ir_new_block(l->b.func), *after = ir_new_block(l->b.func);
    ir_branch(l->b.func, l->b.block, condition, inside, after);
    l->b.block = inside;
    return after;
}

void lower_end_if(struct lowerer *l, struct ir_block *after)
{
    ir_jump(l->b.func, l->b.block, after);
    l->b.block = after;
}

struct binding *lower_binding(struct lowerer *l, const struct ptx_var *var)
{
    void **slot = map_slot(&l->bindings, l->b.func->arena, &var->index, sizeof var->index);
    if (!*slot)
        *slot = ARENA_NEW(l->b.func->arena, struct binding, 1);
    return *slot;
}

static void bind(struct lowerer *l, const struct ptx_var *const *vars, uint32_t count)
{
    struct ir_builder *b = &l->b;
    for (uint32_t i = 0; i < count; i++) {
        const struct ptx_var *var = vars[i];
        if (plan_in_local_memory(var)) {
            ir_ref address = ir_get(b, l->stack);
            if (var->align > PLAN_FRAME_ALIGN)
                address = ir_and_imm(b, ir_add_imm(b, address, var->align - 1), -(uint64_t)var->align);
            ir_set(b, l->stack, ir_add_imm(b, address, align_up(var->size, PLAN_FRAME_ALIGN)));
            lower_binding(l, var)->local = address;
        } else if (var->space == PTX_PARAM) {
            lower_binding(l, var)->first_word = b->func->variables.count;
            for (uint32_t k = plan_words(var); k--;)
                ir_new_variable(b->func, 32);
        }
    }
}

static void make_label(struct lowerer *l, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_LABEL && !l->body->labels[operand->index])
        l->body->labels[operand->index] = ir_new_block(l->b.func);
    for (uint32_t i = 0; operand->kind == PTX_OPERAND_LIST && i < operand->count; i++)
        make_label(l, &operand->items[i]);
}

static void open_body(struct lowerer *l, const struct ptx_func *ptx)
{
    struct ir_func *func = l->b.func;
    struct body *body = l->body = ARENA_NEW(func->arena, struct body, 1);
    body->ptx = ptx;
    body->registers = ARENA_NEW(func->arena, uint32_t, ptx->reg_count);
    for (uint32_t i = 0; i < ptx->reg_count; i++) {
        unsigned bits = ptx_type_bits(ptx->regs[i]);
        body->registers[i] = ir_new_variable(func, MIN(bits, 64));
        if (bits > 64)
            ir_new_variable(func, 64);
    }
    body->carry = ir_new_variable(func, 1);
    body->labels = ARENA_NEW(func->arena, struct ir_block *, ptx->instr_count + 1);
    body->end = body->labels[ptx->instr_count] = ptx->kernel ? l->exit : ir_new_block(func);
    for (uint32_t i = 0; i < ptx->instr_count; i++) {
        for (uint32_t k = 0; k < ptx->instrs[i].operand_count; k++)
            make_label(l, &ptx->instrs[i].operands[k]);
    }
    for (uint32_t i = 0; ptx->kernel && i < ptx->param_count; i++)
        lower_binding(l, ptx->params[i])->of_kernel = true;
    bind(l, ptx->params, ptx->kernel ? 0 : ptx->param_count);
    bind(l, ptx->results, ptx->result_count);
    bind(l, ptx->vars, ptx->var_count);
    if (l->plan->sites)
        lower_open_doubts(l);
}

static void lower_instr(struct lowerer *l, const struct ptx_instr *instr)
{
    l->instr = instr;
    l->b.line = instr->line;
    if (l->plan->sites)
        lower_watched_guard(l, instr);
    ir_ref guard = instr->guarded ? ir_get(&l->b, l->body->registers[instr->guard]) : NULL;
    if (guard && instr->guard_negated)
        guard = ir_not(&l->b, guard);
    /* A pure instruction runs everywhere and keeps its old results where the guard fails; bra has its own use for it.
     */
    bool selects = ptx_op_flags(instr->op) & PTX_PURE || instr->op == PTX_OP_BRA;
    struct ir_block *after = guard && !selects ? lower_if(l, guard) : NULL;
    l->guard = selects ? guard : NULL;
    if (l->plan->sites)
        lower_watched(l, instr, lowerings[instr->op]);
    else
        lowerings[instr->op](l, &l->b, instr);
    l->guard = NULL;
    if (after)
        lower_end_if(l, after);
}

static struct ptx_operand as_operand(const struct ptx_var *var)
{
    if (var->space == PTX_REG)
        return (struct ptx_operand){.kind = PTX_OPERAND_REG, .type = var->type, .index = var->reg};
    return (struct ptx_operand){.kind = PTX_OPERAND_VAR, .var = var};
}

void lower_body(struct lowerer *l, const struct ptx_func *func, ir_ref *words)
{
    struct body *outer = l->body;
    const struct ptx_instr *call = l->instr;
    ir_ref stack = ir_get(&l->b, l->stack);
    open_body(l, func);
    for (uint32_t i = 0, at = 0; !func->kernel && i < func->param_count; i++) {
        struct ptx_operand operand = as_operand(func->params[i]);
        at += lower_write_words(l, &operand, words + at);
    }
    for (uint32_t i = 0; i <= func->instr_count; i++) {
        if (l->body->labels[i])
            lower_end_if(l, l->body->labels[i]);
        if (i < func->instr_count)
            lower_instr(l, &func->instrs[i]);
    }
    for (uint32_t i = 0, at = 0; i < func->result_count; i++) {
        struct ptx_operand operand = as_operand(func->results[i]);
        at += lower_read_words(l, &operand, words + at);
    }
    if (!func->kernel)
        ir_set(&l->b, l->stack, stack);
    l->body = outer;
    l->instr = call;
}

static void lower_called(struct lowerer *l, const struct plan_func *func)
{
    struct ir_builder *b = &l->b;
    uint32_t params = plan_total_words(func->ptx->params, func->ptx->param_count);
    uint32_t results = plan_total_words(func->ptx->results, func->ptx->result_count);
    ir_ref *words = ARENA_NEW(b->func->arena, ir_ref, MAX(params, results));
    for (uint32_t i = 0; i < params; i++)
        words[i] = ir_emit(b, IR_SLOT, 32, i, NULL, 0);
    ir_ref frame = ir_leaf(b, IR_FRAME, 32, 0);
    ir_set(b, l->stack, frame);
    if (func->frame)
        lower_fault_if(l, ir_ult(b, IR_FIELD(b, local_size), ir_add_imm(b, frame, func->frame)), LANES_FAULT_STACK);
    lower_callee(l, func, words, params, results);
    for (uint32_t i = 0; i < results; i++)
        ir_emit(b, IR_PUT, 0, i, &words[i], 1);
    b->block->end = IR_RETURN;
}

struct ir_target lower_target(const struct plan *plan, const uint32_t block[3])
{
    uint32_t threads = block[0] * block[1] * block[2], columns = LANES;
    /* A row is as much of a warp as always has consecutive x. */
    if (block[0] && block[1] * block[2] > 1 && block[0] % NARROWEST_ROW == 0)
        columns = MIN(block[0] & -block[0], LANES);
    return (struct ir_target){
        .columns = columns,
        .warps = threads ? (threads + LANES - 1) / LANES : MOST_WARPS,
        .row_warps = block[0] ? block[0] / MIN(block[0] & -block[0], LANES) : 0,
        .shared_size = plan->dynamic_shared_offset,
        .local_size = (uint32_t)MIN(plan->funcs.items[0]->local, UINT32_MAX),
        .has_local = plan->funcs.items[0]->local || plan->unbounded_local,
        .whole_warps = threads && threads % LANES == 0,
        .general = debug_enabled(DEBUG_GENERAL),
    };
}

struct ir_func *lower_function(struct arena *arena, struct ir_budget *budget, gantry_error **error,
                               const struct plan *plan, const struct plan_func *func, const struct ir_target *target,
                               const uint32_t block_shape[3])
{
    struct ir_func *ir = ARENA_NEW(arena, struct ir_func, 1);
    *ir = (struct ir_func){.arena = arena,
                           .budget = budget,
                           .target = target,
                           .name = func->ptx->name,
                           .number = func->ptx->index,
                           .kernel = func->ptx->kernel};
    struct lowerer l = {
        .b = {.func = ir, .block = ir_new_block(ir)}, .plan = plan, .block_shape = block_shape, .error = error};
    l.exit = ir_new_block(ir);
    l.exit->end = IR_EXIT;
    l.stack = ir_new_variable(ir, 32);
    if (ir->kernel) {
        ir_set(&l.b, l.stack, ir_const(&l.b, 32, 0));
        lower_body(&l, func->ptx, NULL);
    } else {
        lower_called(&l, func);
    }
    return ir;
}
