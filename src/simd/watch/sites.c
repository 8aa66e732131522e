#include "simd/watch/sites.h"

#include "base/alloc.h"
#include "ptx/elements.h"
#include "simd/watch/flows.h"

static bool kind_of(enum site_kind *out, const struct plan *plan, const struct ptx_instr *instr)
{
    static const struct {
        enum ptx_op first, last;
        enum site_kind kind;
    } kinds[] = {
        {PTX_OP_LD, PTX_OP_LDU, SITE_LOAD},
        {PTX_OP_ST, PTX_OP_ST, SITE_STORE},
        {PTX_OP_ATOM, PTX_OP_RED, SITE_ATOMIC},
        {PTX_OP_ST_ASYNC, PTX_OP_ST_ASYNC, SITE_STORE},
        {PTX_OP_RED_ASYNC, PTX_OP_RED_ASYNC, SITE_ATOMIC},
        {PTX_OP_MEMBAR, PTX_OP_FENCE, SITE_FENCE},
        {PTX_OP_SHFL, PTX_OP_REDUX, SITE_WARP},
        {PTX_OP_ELECT, PTX_OP_ELECT, SITE_WARP},
        {PTX_OP_CP_ASYNC, PTX_OP_CP_ASYNC, SITE_COPY},
        {PTX_OP_CP_ASYNC_COMMIT_GROUP, PTX_OP_CP_ASYNC_COMMIT_GROUP, SITE_COMMIT},
        {PTX_OP_CP_ASYNC_WAIT_GROUP, PTX_OP_CP_ASYNC_MBARRIER_ARRIVE, SITE_AWAIT},
        {PTX_OP_CP_ASYNC_BULK, PTX_OP_CP_ASYNC_BULK, SITE_HELPER},
        {PTX_OP_CP_REDUCE_ASYNC_BULK, PTX_OP_MBARRIER_TRY_WAIT, SITE_HELPER},
        {PTX_OP_LDMATRIX, PTX_OP_STMATRIX, SITE_MATRIX},
        {PTX_OP_WMMA_LOAD, PTX_OP_WMMA_STORE, SITE_MATRIX},
    };
    if (instr->op == PTX_OP_BAR || instr->op == PTX_OP_BARRIER) {
        *out = ptx_has(instr, PTX_MOD_WARP) ? SITE_WARP : ptx_has(instr, PTX_MOD_CLUSTER) ? SITE_CLUSTER : SITE_BARRIER;
        return true;
    }
    if (instr->op == PTX_OP_CALL) {
        *out = SITE_HELPER;
        return instr->operands[1].kind == PTX_OPERAND_FUNC && plan_find(plan, instr->operands[1].func)->service >= 0;
    }
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        if (instr->op < kinds[i].first || instr->op > kinds[i].last)
            continue;
        *out = kinds[i].kind;
        return *out == SITE_FENCE ? !ptx_has(instr, PTX_MOD_PROXY) : !flows_is_passing(instr);
    }
    return false;
}

static unsigned strength_of(const struct site *site, unsigned facts)
{
    const struct ptx_instr *instr = site->instr;
    if (site->kind == SITE_ATOMIC || ptx_has(instr, PTX_MOD_RELAXED) || ptx_has(instr, PTX_MOD_ACQUIRE) ||
        ptx_has(instr, PTX_MOD_RELEASE) || (site->kind == SITE_LOAD && facts & FLOW_COMPARED))
        return SITE_STRONG;
    return plan_is_watched(instr) ? SITE_STRONG | SITE_VOLATILE : 0;
}

static void describe_access(struct site *site, const struct flows *flows)
{
    const struct ptx_instr *instr = site->instr;
    bool has_result = flows_has_result(instr);
    const struct ptx_operand *data = &instr->operands[!has_result];
    unsigned count = ptx_element_count(data), facts = flows_facts(flows, data);
    site->element = ptx_type_bits(instr->types[0]) / 8;
    site->size = site->element * count;
    site->origin = flows_origin(flows, &instr->operands[has_result]);
    for (unsigned i = 0; has_result && i < count; i++)
        site->used |= !!(flows_facts(flows, ptx_element(data, i)) & FLOW_READ) << i;
    site->flags |= strength_of(site, facts) | (has_result && facts & FLOW_DECIDES ? SITE_DECIDES : 0);
    if (site->kind == SITE_STORE)
        site->flags |= (facts & FLOW_COMPUTED ? 0 : SITE_COPIES) | (facts & FLOW_BY_THREAD ? SITE_BY_THREAD : 0) |
                       (facts & FLOW_BY_BLOCK ? SITE_BY_BLOCK : 0);
}

static struct site describe(enum site_kind kind, const struct ptx_func *func, const struct ptx_instr *instr,
                            const struct flows *flows)
{
    struct site site = {.func = func, .instr = instr, .kind = kind};
    if (ptx_has(instr, PTX_MOD_CTA) || ptx_has(instr, PTX_MOD_CLUSTER))
        site.flags |= SITE_NARROW;
    if (ptx_has(instr, PTX_MOD_RELEASE) || ptx_has(instr, PTX_MOD_ACQ_REL))
        site.flags |= SITE_RELEASES;
    if (kind <= SITE_ATOMIC)
        describe_access(&site, flows);
    if (kind == SITE_COPY) {
        site.size = site.element = (uint8_t)instr->operands[2].imm;
        site.origin = flows_origin(flows, &instr->operands[0]);
    }
    return site;
}

static void scan(struct sites *sites, struct arena *arena, const struct plan *plan, const struct ptx_func *func)
{
    struct flows flows = flows_find(arena, func);
    struct sites_func *own = &sites->funcs[func->index];
    own->numbers = ARENA_NEW(arena, uint32_t, func->instr_count);
    own->doubtful = ARENA_NEW(arena, bool, func->reg_count);
    for (uint32_t i = 0; i < func->reg_count; i++)
        own->doubtful[i] = flows.facts[i] & FLOW_DOUBTFUL;
    for (uint32_t i = 0; i < func->instr_count; i++) {
        const struct ptx_instr *instr = &func->instrs[i];
        enum site_kind kind;
        if (!kind_of(&kind, plan, instr))
            continue;
        own->numbers[i] = sites->all.count;
        LIST_PUSH(arena, sites->all, describe(kind, func, instr, &flows));
    }
}

gantry_error *sites_find(struct plan *plan, struct arena *arena)
{
    struct sites *sites = ARENA_NEW(arena, struct sites, 1);
    sites->funcs = ARENA_NEW(arena, struct sites_func, plan->module->func_count);
    LIST_PUSH(arena, sites->all, (struct site){0});
    for (uint32_t i = 0; i < plan->funcs.count; i++)
        scan(sites, arena, plan, plan->funcs.items[i]->ptx);
    if (sites->all.count > WATCH_MOST_SITES)
        return error_new(GANTRY_ERROR_UNSUPPORTED, "kernel %s has %u accesses, and the checker takes at most %d",
                         plan->funcs.items[0]->ptx->name, sites->all.count, WATCH_MOST_SITES);
    sites_find_calm_reads(sites, plan, arena);
    plan->sites = sites;
    return NULL;
}

struct walk {
    bool *seen;
    uint32_t *stack, count;
};

static void visit(struct walk *walk, uint32_t index)
{
    if (!walk->seen[index])
        walk->stack[walk->count++] = index;
    walk->seen[index] = true;
}

static void visit_labels(struct walk *walk, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_LABEL)
        visit(walk, operand->index);
    for (uint32_t i = 0; operand->kind == PTX_OPERAND_LIST && i < operand->count; i++)
        visit_labels(walk, &operand->items[i]);
}

bool sites_connected(const struct site *from, const struct site *to)
{
    const struct ptx_func *func = from->func;
    struct walk walk = {mem_alloc(func->instr_count + 1, sizeof(bool)),
                        mem_alloc(func->instr_count + 1, sizeof(uint32_t)), 0};
    bool possible = walk.seen && walk.stack && func == to->func;
    if (possible)
        visit(&walk, (uint32_t)(from->instr - func->instrs) + 1);
    while (walk.count) {
        uint32_t index = walk.stack[--walk.count];
        if (index == func->instr_count)
            continue;
        const struct ptx_instr *instr = &func->instrs[index];
        for (uint32_t i = 0; i < instr->operand_count; i++)
            visit_labels(&walk, &instr->operands[i]);
        if (sites_may_go_on(instr))
            visit(&walk, index + 1);
    }
    bool connected = possible && walk.seen[to->instr - func->instrs];
    mem_free(walk.seen);
    mem_free(walk.stack);
    return connected;
}
