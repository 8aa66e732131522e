#include "simd/plan.h"

#include "simd/abi.h"

enum {
    SMALL_FUNCTION = 40,    /* instructions that cost about as much as passing their arguments would */
    REPEATED_BUDGET = 400,  /* instructions that inlining a function at all its calls may add */
    LARGEST_INLINED = 3000, /* beyond this, compile time grows faster than the function */
    DEEPEST_INLINING = 24,
    MAX_INSTRUCTIONS = 1 << 21,
    MAX_REGISTERS = 1 << 21,
    MAX_CALL_WORDS = 8192,
    MAX_STATIC_SHARED = 227 << 10
};

/* The functions that indirect calls with these sizes may reach. In the call graph one node without PTX stands for them
 * all, so that its edges do not number the calls times the functions. */
struct signature {
    uint64_t words[2]; /* of the results, and of the parameters */
    LIST(const struct ptx_func *) funcs;
    struct plan_func node;
};

struct planner {
    struct plan *plan;
    struct arena *arena;
    LIST(const struct ptx_var *) dynamic_shared;
    struct map signatures;
    uint64_t shared_end;
    uint64_t most_words;
};

uint32_t plan_words(const struct ptx_var *var)
{
    uint64_t size = var->space == PTX_REG ? (ptx_type_bits(var->type) + 7) / 8 : var->size;
    return (uint32_t)MIN((size + 3) / 4, MAX_CALL_WORDS + 1);
}

uint32_t plan_operand_words(const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_VAR ? plan_words(operand->var) : (ptx_type_bits(operand->type) + 31) / 32;
}

struct plan_func *plan_find(const struct plan *plan, const struct ptx_func *func)
{
    return map_get(&plan->by_func, &func->index, sizeof func->index);
}

struct place plan_place(const struct plan *plan)
{
    return (struct place){plan->module->name, plan->funcs.items[0]->ptx->line, 0};
}

uint32_t plan_shared_offset(const struct plan *plan, const struct ptx_var *var)
{
    if (!var->size)
        return plan->dynamic_shared_offset;
    return (uint32_t)(uintptr_t)map_get(&plan->shared_offsets, &var->index, sizeof var->index);
}

uint64_t plan_total_words(const struct ptx_var *const *vars, uint32_t count)
{
    uint64_t words = 0;
    for (uint32_t i = 0; i < count; i++)
        words += plan_words(vars[i]);
    return words;
}

uint64_t plan_list_words(const struct ptx_operand *list)
{
    uint64_t words = 0;
    for (uint32_t i = 0; i < list->count; i++)
        words += plan_operand_words(&list->items[i]);
    return words;
}

static struct plan_func *reach(struct planner *p, const struct ptx_func *ptx)
{
    void **slot = map_slot(&p->plan->by_func, p->arena, &ptx->index, sizeof ptx->index);
    if (!*slot) {
        struct plan_func *func = *slot = ARENA_NEW(p->arena, struct plan_func, 1);
        *func = (struct plan_func){.ptx = ptx, .service = -1};
        LIST_PUSH(p->arena, p->plan->funcs, func);
    }
    return *slot;
}

static void note_operand(struct planner *p, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_ADDRESS)
        operand = operand->items;
    if (operand->kind != PTX_OPERAND_VAR || operand->var->space != PTX_SHARED)
        return;
    const struct ptx_var *var = operand->var;
    void **offset = map_slot(&p->plan->shared_offsets, p->arena, &var->index, sizeof var->index);
    if (!var->size) {
        LIST_PUSH(p->arena, p->dynamic_shared, var);
    } else if (!*offset) {
        p->shared_end = align_up(p->shared_end, MAX(var->align, 1));
        *offset = (void *)(uintptr_t)p->shared_end;
        p->shared_end += MIN(var->size, UINT32_MAX);
    }
}

static struct signature *signature_of(struct planner *p, uint64_t results, uint64_t params)
{
    struct signature wanted = {.words = {results, params}};
    struct signature *signature = map_get(&p->signatures, wanted.words, sizeof wanted.words);
    if (!signature) {
        *(signature = ARENA_NEW(p->arena, struct signature, 1)) = wanted;
        *map_slot(&p->signatures, p->arena, signature->words, sizeof signature->words) = signature;
    }
    return signature;
}

static void sort_by_signature(struct planner *p)
{
    for (uint32_t i = 0; i < p->plan->module->func_count; i++) {
        const struct ptx_func *ptx = p->plan->module->funcs[i];
        if (!ptx->address_taken || ptx->kernel)
            continue;
        struct signature *signature = signature_of(p, plan_total_words(ptx->results, ptx->result_count),
                                                   plan_total_words(ptx->params, ptx->param_count));
        LIST_PUSH(p->arena, signature->funcs, ptx);
    }
}

/* An indirect call may reach any function whose address is taken and whose arguments have the right size. */
static void note_call(struct planner *p, struct plan_func *caller, const struct ptx_instr *call)
{
    uint64_t results = plan_list_words(&call->operands[0]), params = plan_list_words(&call->operands[2]);
    p->most_words = MAX(p->most_words, MAX(results, params));
    if (call->operands[1].kind == PTX_OPERAND_FUNC) {
        struct plan_func *callee = reach(p, call->operands[1].func);
        callee->call_sites++;
        LIST_PUSH(p->arena, caller->callees, callee);
        return;
    }
    if (!p->signatures.count)
        sort_by_signature(p);
    struct signature *signature = signature_of(p, results, params);
    for (uint32_t i = signature->node.callees.count; i < signature->funcs.count; i++) {
        struct plan_func *callee = reach(p, signature->funcs.items[i]);
        callee->pointed_at = true;
        LIST_PUSH(p->arena, signature->node.callees, callee);
    }
    LIST_PUSH(p->arena, caller->callees, &signature->node);
}

static bool polls(const struct ptx_instr *instr)
{
    if (instr->op == PTX_OP_LD)
        return plan_is_watched(instr);
    return instr->op == PTX_OP_ATOM || instr->op == PTX_OP_MBARRIER_TEST_WAIT || instr->op == PTX_OP_MBARRIER_TRY_WAIT;
}

static void scan(struct planner *p, struct plan_func *func)
{
    const struct ptx_func *ptx = func->ptx;
    struct plan *plan = p->plan;
    func->size = ptx->instr_count;
    func->regs = ptx->reg_count;
    for (uint32_t i = 0; i < ptx->instr_count; i++) {
        const struct ptx_instr *instr = &ptx->instrs[i];
        for (uint32_t k = 0; k < instr->operand_count; k++)
            note_operand(p, &instr->operands[k]);
        if (instr->op == PTX_OP_CALL)
            note_call(p, func, instr);
        plan->unbounded_local |= instr->op == PTX_OP_ALLOCA;
        plan->remote_shared |= instr->op == PTX_OP_MAPA;
        plan->polls |= polls(instr);
    }
    const struct {
        const struct ptx_var *const *vars;
        uint32_t count;
    } groups[] = {{ptx->vars, ptx->var_count},
                  {ptx->params, ptx->kernel ? 0 : ptx->param_count},
                  {ptx->results, ptx->result_count}};
    for (size_t g = 0; g < ARRAY_LEN(groups); g++) {
        for (uint32_t i = 0; i < groups[g].count; i++) {
            const struct ptx_var *var = groups[g].vars[i];
            if (plan_in_local_memory(var))
                func->frame += align_up(MIN(var->size, UINT32_MAX), PLAN_FRAME_ALIGN) +
                               (var->align > PLAN_FRAME_ALIGN ? var->align : 0);
            else if (var->space == PTX_PARAM)
                p->most_words = MAX(p->most_words, plan_words(var));
        }
    }
}

/* Its callees are settled, but for those that lead back to it. */
static void settle(struct plan_func *func, bool recursive)
{
    uint64_t deepest = 0, size = func->size, regs = func->regs;
    for (uint32_t i = 0; i < func->callees.count; i++) {
        const struct plan_func *callee = func->callees.items[i];
        deepest = MAX(deepest, callee->local);
        size += callee->inlined ? callee->size : 0;
        regs += callee->inlined ? callee->regs : 0;
        func->depth = MAX(func->depth, callee->inlined ? callee->depth + 1 : 0);
    }
    func->local = func->frame + deepest;
    func->size = (uint32_t)MIN(size, UINT32_MAX);
    func->regs = (uint32_t)MIN(regs, UINT32_MAX);
    uint64_t added = size * (func->call_sites + func->pointed_at - 1);
    func->inlined = func->ptx && func->ptx->defined && !func->ptx->kernel && !recursive &&
                    func->depth < DEEPEST_INLINING &&
                    (size <= SMALL_FUNCTION || (added <= REPEATED_BUDGET && size <= LARGEST_INLINED));
}

/* Walks the call graph depth first. A function that is met again while it is open closes a cycle. */
static void settle_all(struct planner *p)
{
    LIST(struct plan_func *) stack = {0};
    LIST_PUSH(p->arena, stack, p->plan->funcs.items[0]);
    while (stack.count) {
        struct plan_func *func = stack.items[stack.count - 1];
        struct plan_visit *visit = &func->visit;
        visit->state = PLAN_OPEN;
        if (visit->next == func->callees.count) {
            settle(func, visit->recursive);
            visit->state = PLAN_DONE;
            stack.count--;
            continue;
        }
        struct plan_func *callee = func->callees.items[visit->next++];
        if (callee->visit.state == PLAN_NEW)
            LIST_PUSH(p->arena, stack, callee);
        else if (callee->visit.state == PLAN_OPEN)
            callee->visit.recursive = p->plan->unbounded_local = true;
    }
}

static gantry_error *check_count(const struct plan *plan, uint64_t count, unsigned limit, const char *what)
{
    if (count <= limit)
        return NULL;
    gantry_error *err = error_at(GANTRY_ERROR_UNSUPPORTED, plan_place(plan),
                                 "kernel %s and the functions that it calls have %llu %s; the limit is %u",
                                 plan->funcs.items[0]->ptx->name, (unsigned long long)count, what, limit);
    return error_with_fix(err, "unroll less, or split the kernel");
}

static gantry_error *check_limits(const struct planner *p)
{
    const struct ptx_func *kernel = p->plan->funcs.items[0]->ptx;
    struct place place = plan_place(p->plan);
    if (p->shared_end - SIMD_RESERVED_SHARED > MAX_STATIC_SHARED)
        return error_with_fix(error_at(GANTRY_ERROR_INVALID_PTX, place,
                                       "kernel %s has %llu bytes of static shared memory; the limit is %d",
                                       kernel->name, (unsigned long long)p->shared_end - SIMD_RESERVED_SHARED,
                                       MAX_STATIC_SHARED),
                              "keep some of the data in global memory");
    if (p->most_words > MAX_CALL_WORDS)
        return error_at(GANTRY_ERROR_UNSUPPORTED, place, "kernel %s makes a call that passes more than %d bytes",
                        kernel->name, 4 * MAX_CALL_WORDS);
    gantry_error *err = check_count(p->plan, p->plan->instructions, MAX_INSTRUCTIONS, "instructions");
    return err ? err : check_count(p->plan, p->plan->registers, MAX_REGISTERS, "registers in use");
}

gantry_error *plan_kernel(struct plan *plan, struct arena *arena, const struct ptx_module *module,
                          const struct ptx_func *kernel, const struct simd_services *services)
{
    struct planner p = {.plan = plan, .arena = arena, .shared_end = SIMD_RESERVED_SHARED};
    *plan = (struct plan){.module = module};
    reach(&p, kernel);
    for (uint32_t i = 0; i < plan->funcs.count; i++) {
        struct plan_func *func = plan->funcs.items[i];
        if (!func->ptx->defined && (func->service = services->find(services->owner, func->ptx->name)) < 0)
            return error_at(GANTRY_ERROR_LINK, (struct place){module->name, func->ptx->line, 0},
                            "kernel %s calls %s, which is not defined", kernel->name, func->ptx->name);
        scan(&p, func);
    }
    settle_all(&p);
    for (uint32_t i = 0; i < plan->funcs.count; i++) {
        const struct plan_func *func = plan->funcs.items[i];
        plan->instructions += plan_is_compiled(func) ? func->size : 0;
        plan->registers += plan_is_compiled(func) ? func->regs : 0;
    }

    uint64_t alignment = 16;
    for (uint32_t i = 0; i < p.dynamic_shared.count; i++)
        alignment = MAX(alignment, MIN(p.dynamic_shared.items[i]->align, SIMD_RESERVED_SHARED));
    plan->static_shared = (uint32_t)(p.shared_end - SIMD_RESERVED_SHARED);
    plan->dynamic_shared_offset = (uint32_t)align_up(p.shared_end, alignment);
    plan->slot_count = (uint32_t)MAX(p.most_words, LANES_MIN_SLOTS) + 1;
    plan->generic_local = plan->funcs.items[0]->local || plan->unbounded_local;
    return check_limits(&p);
}
