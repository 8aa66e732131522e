#include "simd/watch/flows.h"

#include <stdlib.h>
#include <string.h>

enum { FORWARD = FLOW_DOUBTFUL | FLOW_BY_THREAD | FLOW_BY_BLOCK | FLOW_COMPUTED };

bool flows_has_result(const struct ptx_instr *instr)
{
    if (instr->op == PTX_OP_BAR || instr->op == PTX_OP_BARRIER)
        return ptx_has(instr, PTX_MOD_RED);
    return instr->operand_count && instr->operands[0].kind != PTX_OPERAND_ADDRESS && instr->op != PTX_OP_BRX_IDX &&
           instr->op != PTX_OP_NANOSLEEP && instr->op != PTX_OP_STACKRESTORE;
}

bool flows_is_passing(const struct ptx_instr *instr)
{
    if (!flows_is_load(instr) && instr->op != PTX_OP_ST)
        return false;
    const struct ptx_operand *base = instr->operands[flows_is_load(instr)].items;
    return base->kind == PTX_OPERAND_VAR && base->var->space == PTX_PARAM;
}

static unsigned special_facts(enum ptx_special special)
{
    if (special <= PTX_SPECIAL_TID_Z || special > PTX_SPECIAL_CLUSTER_NCTAID_Z)
        return FLOW_BY_THREAD | FLOW_BY_BLOCK;
    enum ptx_special first = special - (special - PTX_SPECIAL_TID_X) % 3;
    return first == PTX_SPECIAL_NTID_X || first == PTX_SPECIAL_NCTAID_X ? 0 : FLOW_BY_BLOCK;
}

unsigned flows_facts(const struct flows *flows, const struct ptx_operand *operand)
{
    unsigned facts = operand->kind == PTX_OPERAND_REG       ? flows->facts[operand->index]
                     : operand->kind == PTX_OPERAND_SPECIAL ? special_facts(operand->index)
                                                            : 0;
    for (uint32_t i = 0; flows_has_items(operand) && i < operand->count; i++)
        facts |= flows_facts(flows, &operand->items[i]);
    return facts;
}

static bool add_facts(struct flows *flows, const struct ptx_operand *operand, unsigned facts)
{
    bool changed = operand->kind == PTX_OPERAND_REG && facts & ~flows->facts[operand->index];
    if (changed)
        flows->facts[operand->index] |= facts;
    for (uint32_t i = 0; flows_has_items(operand) && i < operand->count; i++)
        changed |= add_facts(flows, &operand->items[i], facts);
    return changed;
}

static bool crosses_lanes(const struct ptx_instr *instr)
{
    return instr->op == PTX_OP_SHFL || instr->op == PTX_OP_VOTE || instr->op == PTX_OP_MATCH ||
           instr->op == PTX_OP_REDUX;
}

static bool pass_forward(struct flows *flows, const struct ptx_instr *instr)
{
    if (!flows_has_result(instr))
        return false;
    unsigned facts = instr->guarded ? flows->facts[instr->guard] & FORWARD : 0;
    for (uint32_t i = 1; i < instr->operand_count; i++)
        facts |= flows_facts(flows, &instr->operands[i]) & FORWARD;
    if (flows_is_load(instr)) {
        facts &= FLOW_BY_THREAD | FLOW_BY_BLOCK;
        facts |= instr->space == PTX_PARAM || instr->space == PTX_CONST ? 0 : FLOW_DOUBTFUL;
        facts |= instr->space == PTX_SHARED ? FLOW_BY_BLOCK : 0;
    } else if (instr->op == PTX_OP_SHFL) {
        facts |= FLOW_DOUBTFUL | FLOW_COMPUTED;
    } else if (!(ptx_op_flags(instr->op) & PTX_PURE) && !crosses_lanes(instr)) {
        facts = (facts & ~FLOW_DOUBTFUL) | FLOW_COMPUTED;
    } else if (instr->op != PTX_OP_MOV) {
        facts |= FLOW_COMPUTED;
    }
    return add_facts(flows, instr->operands, facts);
}

static bool pass_back(struct flows *flows, const struct ptx_instr *instr)
{
    bool has_result = flows_has_result(instr), moves = instr->op == PTX_OP_MOV || instr->op == PTX_OP_CVT;
    unsigned wanted = has_result ? flows_facts(flows, instr->operands) : 0, facts = FLOW_READ;
    if (ptx_op_flags(instr->op) & PTX_PURE || crosses_lanes(instr) || instr->op == PTX_OP_BAR ||
        instr->op == PTX_OP_BARRIER)
        facts |= wanted & (FLOW_DECIDES | (moves ? FLOW_COMPARED : 0));
    /* What leaves for another function or for the stack may decide anything. */
    if (instr->op == PTX_OP_BRX_IDX || instr->op == PTX_OP_CALL ||
        (instr->op == PTX_OP_ST && instr->space != PTX_GLOBAL && instr->space != PTX_SHARED))
        facts |= FLOW_DECIDES;
    bool changed = false;
    for (uint32_t i = has_result; i < instr->operand_count; i++)
        changed |= add_facts(flows, &instr->operands[i], facts);
    if (instr->op == PTX_OP_ATOM && ptx_has(instr, PTX_MOD_CAS))
        changed |= add_facts(flows, &instr->operands[2], FLOW_COMPARED);
    if (instr->guarded) {
        struct ptx_operand guard = {.kind = PTX_OPERAND_REG, .index = instr->guard};
        changed |= add_facts(flows, &guard, ptx_op_flags(instr->op) & PTX_PURE ? facts : FLOW_READ | FLOW_DECIDES);
    }
    return changed;
}

/* While origins are worked out, one without a variable is in one of these states, kept in `low`. */
enum { UNSEEN, NUMBER, MIXED };

static struct origin state(uint32_t which)
{
    return (struct origin){.low = which};
}

static bool is(struct origin origin, uint32_t which)
{
    return !origin.var && origin.low == which;
}

static bool same(struct origin a, struct origin b)
{
    return a.var == b.var && a.low == b.low && a.high == b.high && a.pointer == b.pointer;
}

static struct origin either(struct origin a, struct origin b)
{
    return is(a, UNSEEN) ? b : is(b, UNSEEN) || same(a, b) ? a : state(MIXED);
}

static struct origin sum(struct origin a, struct origin b)
{
    if (is(a, UNSEEN) || is(b, UNSEEN))
        return state(UNSEEN);
    return is(a, NUMBER) ? b : is(b, NUMBER) ? a : state(MIXED);
}

static struct origin origin_of(const struct flows *flows, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_VAR)
        return (struct origin){.var = operand->var, .high = (uint32_t)MIN(operand->var->size, UINT32_MAX)};
    return operand->kind == PTX_OPERAND_REG ? flows->origins[operand->index] : state(NUMBER);
}

struct origin flows_origin(const struct flows *flows, const struct ptx_operand *address)
{
    struct origin origin = origin_of(flows, address->items);
    if (!origin.var || origin.pointer)
        return origin;
    const struct ptx_func *owner = origin.var->owner;
    origin.on_stack = plan_in_local_memory(origin.var);
    for (uint32_t i = 0; owner && owner->kernel && i < owner->param_count; i++)
        origin.on_stack &= owner->params[i] != origin.var;
    return origin;
}

struct tracer {
    struct flows *flows;
    const struct ptx_func *func;
    const struct ptx_instr **makers; /* by register: an instruction that writes it */
    LIST(uint64_t) array_starts;     /* in the frame, in order */
};

static const struct ptx_instr *maker_of(const struct tracer *t, const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_REG ? t->makers[operand->index] : NULL;
}

/* Compilers put a function's arrays in one variable, and form the address of each by adding a constant to its own. */
static bool starts_array(const struct tracer *t, const struct ptx_instr *instr)
{
    const struct ptx_instr *frame = instr->op == PTX_OP_ADD ? maker_of(t, &instr->operands[1]) : NULL;
    return frame && instr->operands[2].kind == PTX_OPERAND_IMM && frame->op == PTX_OP_MOV &&
           frame->operands[1].kind == PTX_OPERAND_VAR && strstr(frame->operands[1].var->name, "__local_depot");
}

static struct origin array_in_frame(const struct tracer *t, const struct ptx_instr *instr)
{
    struct origin origin = origin_of(t->flows, &maker_of(t, &instr->operands[1])->operands[1]);
    origin.low = (uint32_t)MIN(instr->operands[2].imm, origin.high);
    uint32_t next = 0;
    for (uint32_t end = t->array_starts.count; next < end;) {
        uint32_t middle = (next + end) / 2;
        if (t->array_starts.items[middle] <= origin.low)
            next = middle + 1;
        else
            end = middle;
    }
    if (next < t->array_starts.count)
        origin.high = (uint32_t)MIN(t->array_starts.items[next], origin.high);
    return origin;
}

static int by_value(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void find_arrays(struct tracer *t, struct arena *arena)
{
    for (const struct ptx_instr *instr = t->func->instrs; instr < t->func->instrs + t->func->instr_count; instr++) {
        if (starts_array(t, instr))
            LIST_PUSH(arena, t->array_starts, instr->operands[2].imm);
    }
    if (t->array_starts.count)
        qsort(t->array_starts.items, t->array_starts.count, sizeof *t->array_starts.items, by_value);
}

/* Only its conversion to a global address shows that a parameter is a pointer. */
static struct origin converted(const struct tracer *t, const struct ptx_instr *instr)
{
    const struct ptx_instr *load = maker_of(t, &instr->operands[1]);
    if (!t->func->kernel || instr->space != PTX_GLOBAL || !load || !flows_is_passing(load) ||
        load->operands[0].kind != PTX_OPERAND_REG)
        return origin_of(t->flows, &instr->operands[1]);
    const struct ptx_operand *address = &load->operands[1];
    for (uint32_t i = 0; i < t->func->param_count; i++) {
        uint64_t offset = address->imm + address->items->imm, size = t->func->params[i]->size;
        if (t->func->params[i] == address->items->var && offset < size && size - offset >= sizeof(uint64_t))
            return (struct origin){.var = address->items->var, .low = (uint32_t)offset, .pointer = true};
    }
    return state(NUMBER);
}

static struct origin result_origin(const struct tracer *t, const struct ptx_instr *instr)
{
    struct origin from[3] = {state(NUMBER), state(NUMBER), state(NUMBER)};
    for (uint32_t i = 1; i < MIN(instr->operand_count, 4); i++)
        from[i - 1] = origin_of(t->flows, &instr->operands[i]);
    switch (instr->op) {
    case PTX_OP_CVTA:
        return converted(t, instr);
    case PTX_OP_MOV:
    case PTX_OP_CVT:
    case PTX_OP_MAPA:
        return from[0];
    case PTX_OP_SELP:
        return either(from[0], from[1]);
    case PTX_OP_ADD:
        return starts_array(t, instr) ? array_in_frame(t, instr) : sum(from[0], from[1]);
    case PTX_OP_SUB:
        return from[1].var ? state(MIXED) : sum(from[0], from[1]);
    case PTX_OP_MAD:
        return from[0].var || from[1].var ? state(MIXED) : sum(sum(from[0], from[1]), from[2]);
    default: {
        struct origin all = sum(sum(from[0], from[1]), from[2]);
        return !(ptx_op_flags(instr->op) & PTX_PURE) ? state(NUMBER) : all.var ? state(MIXED) : all;
    }
    }
}

static bool widen(struct flows *flows, const struct ptx_operand *result, struct origin origin)
{
    bool changed = false;
    for (uint32_t i = 0; flows_has_items(result) && i < result->count; i++)
        changed |= widen(flows, &result->items[i], origin.var ? state(MIXED) : origin);
    if (result->kind != PTX_OPERAND_REG)
        return changed;
    struct origin old = flows->origins[result->index];
    return !same(old, flows->origins[result->index] = either(old, origin));
}

static void find_origins(struct flows *flows, struct arena *arena, const struct ptx_func *func)
{
    struct tracer t = {flows, func, ARENA_NEW(arena, const struct ptx_instr *, func->reg_count), {0}};
    uint32_t *writes = ARENA_NEW(arena, uint32_t, func->reg_count);
    const struct ptx_instr *end = func->instrs + func->instr_count;
    for (const struct ptx_instr *instr = func->instrs; instr < end; instr++) {
        if (flows_has_result(instr) && instr->operands[0].kind == PTX_OPERAND_REG)
            t.makers[instr->operands[0].index] = writes[instr->operands[0].index]++ ? NULL : instr;
    }
    find_arrays(&t, arena);
    for (uint32_t i = 0; i < func->param_count; i++) {
        if (func->params[i]->space == PTX_REG)
            flows->origins[func->params[i]->reg] = state(NUMBER);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (const struct ptx_instr *instr = func->instrs; instr < end; instr++)
            changed |= flows_has_result(instr) && widen(flows, instr->operands, result_origin(&t, instr));
    }
}

/* Under -G, atomicCAS() is a call, whose arguments are stored just before it. */
static void note_swap_call(struct flows *flows, const struct ptx_func *func, const struct ptx_instr *call)
{
    if (call->op != PTX_OP_CALL || call->operands[1].kind != PTX_OPERAND_FUNC ||
        !strcasestr(call->operands[1].func->name, "atomicCAS"))
        return;
    for (; call > func->instrs && call[-1].op == PTX_OP_ST && flows_is_passing(call - 1); call--)
        add_facts(flows, &call[-1].operands[1], FLOW_COMPARED);
}

struct flows flows_find(struct arena *arena, const struct ptx_func *func)
{
    struct flows flows = {ARENA_NEW(arena, uint8_t, func->reg_count), ARENA_NEW(arena, struct origin, func->reg_count)};
    for (uint32_t i = 0; i < func->result_count; i++) {
        if (func->results[i]->space == PTX_REG)
            flows.facts[func->results[i]->reg] = FLOW_READ | FLOW_DECIDES;
    }
    for (uint32_t i = 0; i < func->instr_count; i++)
        note_swap_call(&flows, func, &func->instrs[i]);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < func->instr_count; i++) {
            changed |= pass_forward(&flows, &func->instrs[i]);
            changed |= pass_back(&flows, &func->instrs[func->instr_count - 1 - i]);
        }
    }
    find_origins(&flows, arena, func);
    return flows;
}
