/* Lowers an instruction of watched code: the calls that tell the host of it, round its usual lowering. */
#include "simd/watch/doubts.h"
#include "simd/watch/flows.h"

enum { DIGEST_FACTOR = 0x01000193 };

static uint32_t site_number(const struct lowerer *l, const struct ptx_instr *instr)
{
    return l->plan->sites->funcs[l->body->ptx->index].numbers[instr - l->body->ptx->instrs];
}

static void tell(struct lowerer *l, enum watch_event event, const ir_ref *args, unsigned count, ir_ref *results)
{
    lower_helper(l, LANES_WATCH, event | (uint64_t)site_number(l, l->instr) << WATCH_SITE_SHIFT, args, count, results,
                 results ? 2 : 0, 32);
}

static ir_ref address_of(struct lowerer *l, const struct ptx_operand *operand, enum ptx_space space)
{
    doubt_use(l, doubt_of(l, operand));
    return lower_generic_address(l, operand, space);
}

static ir_ref fold_into(struct ir_builder *b, ir_ref digest, ir_ref value)
{
    if (value->bits == 64)
        digest = fold_into(b, digest, ir_trunc(b, ir_lshr_imm(b, value, 32), 32));
    return ir_add(b, ir_mul_imm(b, digest, DIGEST_FACTOR), ir_resize(b, value, 32, false));
}

static ir_ref digest_of(struct lowerer *l, const struct site *site, const struct ptx_operand *data)
{
    ir_ref elements[MAX_ELEMENTS], digest = ir_const(&l->b, 32, 0);
    for (unsigned i = 0, count = lower_read_elements(l, data, elements); i < count; i++)
        digest = fold_into(&l->b, digest, ir_trunc(&l->b, elements[i], MIN(8 * site->element, elements[i]->bits)));
    return digest;
}

static void watch_access(struct lowerer *l, const struct site *site, lower_fn *lowering)
{
    struct ir_builder *b = &l->b;
    const struct ptx_instr *instr = site->instr;
    bool has_result = flows_has_result(instr);
    const struct ptx_operand *data = &instr->operands[!has_result];
    ir_ref args[3 + MAX_ELEMENTS] = {address_of(l, &instr->operands[has_result], instr->space)}, results[2];
    unsigned count = 1, elements = site->size / site->element;
    if (site->origin.on_stack)
        args[count++] = lower_variable_address(l, site->origin.var);
    if (site->kind == SITE_STORE) {
        args[1] = args[1] ? args[1] : ir_const(b, 32, 0);
        args[2] = digest_of(l, site, data);
        for (count = 3; count < 3 + elements; count++)
            args[count] = doubt_of(l, ptx_element(data, count - 3));
    }
    for (uint32_t i = 1 + has_result; site->kind == SITE_ATOMIC && i < instr->operand_count; i++)
        doubt_use(l, doubt_of(l, &instr->operands[i]));
    tell(l, WATCH_ACCESS, args, count, site->kind == SITE_LOAD ? results : NULL);
    lowering(l, b, instr);
    if (site->flags & SITE_STRONG && site->used)
        tell(l, WATCH_OBSERVED, args, 1, NULL);
    if (site->kind == SITE_ATOMIC && has_result)
        doubt_set(l, data, ir_const(b, 32, 0));
    for (unsigned i = 0; site->kind == SITE_LOAD && i < elements; i++) {
        ir_ref others = elements > 1 ? ir_eq_imm(b, ir_and_imm(b, results[1], 1U << i), 0) : ir_const(b, 1, 0);
        doubt_set(l, ptx_element(data, i), ir_select(b, others, ir_const(b, 32, 0), results[1]));
    }
}

static void watch_copy(struct lowerer *l, const struct site *site)
{
    const struct ptx_instr *instr = site->instr;
    ir_ref args[] = {address_of(l, &instr->operands[0], PTX_SHARED), address_of(l, &instr->operands[1], PTX_GLOBAL),
                     lower_copied_bytes(l, instr)};
    tell(l, WATCH_COPY, args, ARRAY_LEN(args), NULL);
}

/* Returns the doubt of the result. */
static ir_ref watch_warp(struct lowerer *l, const struct ptx_instr *instr)
{
    struct ir_builder *b = &l->b;
    bool has_operand = instr->op != PTX_OP_BAR && instr->op != PTX_OP_ELECT;
    ir_ref members = lower_members(l, instr), valid, doubt;
    ir_ref args[] = {has_operand ? doubt_of(l, &instr->operands[1]) : ir_const(b, 32, 0),
                     instr->op == PTX_OP_SHFL ? lower_shuffle_source(l, instr, &valid) : ir_const(b, 32, 0)};
    tell(l, WATCH_REACHED, &members, 1, NULL);
    lower_collective(l, LANES_WATCH, WATCH_MEET | (uint64_t)instr->op << WATCH_SITE_SHIFT, members, args,
                     ARRAY_LEN(args), &doubt, 1, 32);
    return doubt;
}

static void watch_other(struct lowerer *l, const struct site *site, lower_fn *lowering)
{
    struct ir_builder *b = &l->b;
    const struct ptx_instr *instr = site->instr;
    const struct ptx_operand *result = flows_has_result(instr) ? instr->operands : NULL;
    ir_ref doubt = ir_const(b, 32, 0);
    ir_ref number = site->kind == SITE_BARRIER ? lower_source(l, instr, ptx_has(instr, PTX_MOD_RED)) : NULL;
    if (site->kind == SITE_WARP)
        doubt = watch_warp(l, instr);
    else if (site->kind == SITE_COPY)
        watch_copy(l, site);
    else
        tell(l, WATCH_REACHED, &number, number != NULL, NULL);
    lowering(l, b, instr);
    if (site->kind == SITE_MATRIX || (site->kind == SITE_CLUSTER && ptx_has(instr, PTX_MOD_WAIT)))
        tell(l, WATCH_PASSED, NULL, 0, NULL);
    if (result)
        doubt_set(l, result, ir_const(b, 32, 0));
    if (result)
        doubt_set(l, result->kind == PTX_OPERAND_PAIR ? result->items : result, doubt);
}

void lower_watched_guard(struct lowerer *l, const struct ptx_instr *instr)
{
    if (instr->op == PTX_OP_BRX_IDX)
        doubt_use(l, doubt_of(l, instr->operands));
    if (instr->guarded && !(ptx_op_flags(instr->op) & PTX_PURE))
        doubt_use(l, doubt_of(l, &(struct ptx_operand){.kind = PTX_OPERAND_REG, .index = instr->guard}));
}

void lower_watched(struct lowerer *l, const struct ptx_instr *instr, lower_fn *lowering)
{
    const struct site *site = &l->plan->sites->all.items[site_number(l, instr)];
    if (site->instr) {
        (site->kind <= SITE_ATOMIC ? watch_access : watch_other)(l, site, lowering);
        return;
    }
    if (ptx_op_flags(instr->op) & PTX_PURE)
        doubt_follow(l, instr);
    else if (flows_has_result(instr))
        doubt_set(l, instr->operands, ir_const(&l->b, 32, 0));
    lowering(l, &l->b, instr);
}
