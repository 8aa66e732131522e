/* Addresses, and their passage between state spaces. A generic address of global, shared, const or param memory is
 * the host's own; only local memory has a window. */
#include "simd/lower/lowerer.h"

ir_ref lower_variable_address(struct lowerer *l, const struct ptx_var *var)
{
    struct ir_builder *b = &l->b;
    if (var->space == PTX_SHARED)
        return ir_const(b, 32, plan_shared_offset(l->plan, var));
    if (var->space == PTX_PARAM && lower_binding(l, var)->of_kernel)
        return ir_const(b, 32, var->offset);
    if (var->space == PTX_PARAM || var->space == PTX_LOCAL) {
        ir_ref address = lower_binding(l, var)->local;
        if (!address)
            lower_unsupported(l, "the variable has no address");
        return address;
    }
    ir_ref address = ir_leaf(b, IR_SYMBOL, 64, var->index);
    return var->space == PTX_CONST ? ir_trunc(b, ir_sub(b, address, IR_FIELD(b, const_bank)), 32) : address;
}

static ir_ref window_of_rank(struct ir_builder *b, ir_ref rank)
{
    return ir_add(b, IR_FIELD(b, cluster), ir_mul_imm(b, ir_zext(b, rank, 64), SIMD_SHARED_WINDOW_SIZE));
}

static ir_ref shared_to_generic(struct lowerer *l, ir_ref address)
{
    struct ir_builder *b = &l->b;
    if (!l->plan->remote_shared)
        return ir_add(b, IR_FIELD(b, shared), ir_sext(b, address, 64));
    ir_ref owner = ir_lshr_imm(b, address, SIMD_RANK_SHIFT);
    ir_ref window =
        ir_select(b, ir_eq_imm(b, owner, 0), IR_FIELD(b, shared), window_of_rank(b, ir_sub_imm(b, owner, 1)));
    return ir_add(b, window, ir_zext(b, ir_and_imm(b, address, low_bits(SIMD_RANK_SHIFT)), 64));
}

static ir_ref rank_of_generic(struct ir_builder *b, ir_ref address)
{
    return ir_trunc(b, ir_udiv_imm(b, ir_sub(b, address, IR_FIELD(b, cluster)), SIMD_SHARED_WINDOW_SIZE), 32);
}

static ir_ref shared_in_rank(struct ir_builder *b, ir_ref address, ir_ref rank)
{
    ir_ref owner = ir_select(b, ir_eq(b, rank, IR_FIELD(b, cluster_rank)), ir_const(b, 32, 0), ir_add_imm(b, rank, 1));
    return ir_or(b, ir_shl_imm(b, owner, SIMD_RANK_SHIFT), ir_and_imm(b, address, SIMD_SHARED_WINDOW_SIZE - 1));
}

/* Within a called function, the param space is local memory. */
static enum ptx_space actual_space(const struct lowerer *l, enum ptx_space space)
{
    bool entry = l->body->ptx->kernel || ptx_has(l->instr, PTX_MOD_PARAM_ENTRY) || l->instr->op == PTX_OP_ISSPACEP;
    return space == PTX_PARAM && !entry ? PTX_LOCAL : space;
}

/* The generic address of a space's first byte. */
static ir_ref origin(struct ir_builder *b, enum ptx_space space)
{
    switch (space) {
    case PTX_SHARED:
        return IR_FIELD(b, shared);
    case PTX_LOCAL:
        return ir_const(b, 64, SIMD_LOCAL_WINDOW);
    case PTX_CONST:
        return IR_FIELD(b, const_bank);
    case PTX_PARAM:
        return IR_FIELD(b, params);
    default:
        return ir_const(b, 64, 0);
    }
}

static ir_ref to_generic(struct lowerer *l, ir_ref address, enum ptx_space space)
{
    struct ir_builder *b = &l->b;
    if (space == PTX_SHARED)
        return shared_to_generic(l, ir_resize(b, address, 32, false));
    return ir_add(b, ir_zext(b, address, 64), origin(b, actual_space(l, space)));
}

ir_ref lower_address(struct lowerer *l, const struct ptx_operand *operand, enum ptx_space space, enum simd_space *out)
{
    struct ir_builder *b = &l->b;
    const struct ptx_operand *base = operand->items;
    ir_ref address;
    if (base->kind == PTX_OPERAND_VAR) {
        address = ir_add_imm(b, lower_variable_address(l, base->var), base->imm);
        space = base->var->space;
    } else {
        address = base->kind == PTX_OPERAND_IMM ? ir_const(b, 64, base->imm) : lower_read(l, base);
    }
    space = actual_space(l, space);
    if (space == PTX_SHARED || space == PTX_LOCAL) {
        *out = space == PTX_SHARED ? SIMD_SHARED : SIMD_LOCAL;
        return ir_add_imm(b, ir_resize(b, address, 32, false), operand->imm);
    }
    *out = space == PTX_GENERIC && l->plan->generic_local ? SIMD_GENERIC : SIMD_GLOBAL;
    return to_generic(l, ir_add_imm(b, address, operand->imm), space);
}

ir_ref lower_generic_address(struct lowerer *l, const struct ptx_operand *operand, enum ptx_space space)
{
    enum simd_space found;
    ir_ref address = lower_address(l, operand, space, &found);
    return found == SIMD_SHARED  ? to_generic(l, address, PTX_SHARED)
           : found == SIMD_LOCAL ? to_generic(l, address, PTX_LOCAL)
                                 : address;
}

void lower_cvta(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref address = ir_zext(b, lower_source(l, instr, 1), 64);
    enum ptx_space space = actual_space(l, instr->space);
    if (!ptx_has(instr, PTX_MOD_TO))
        address = to_generic(l, address, space);
    else if (space == PTX_SHARED && l->plan->remote_shared)
        address = shared_in_rank(b, ir_trunc(b, address, 32), rank_of_generic(b, address));
    else
        address = ir_sub(b, address, origin(b, space));
    lower_result(l, instr, address);
}

static ir_ref within(struct ir_builder *b, ir_ref address, ir_ref start, ir_ref size)
{
    return ir_ult(b, ir_sub(b, address, start), size);
}

void lower_isspacep(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref address = ir_zext(b, lower_source(l, instr, 1), 64);
    ir_ref local = within(b, address, origin(b, PTX_LOCAL), ir_const(b, 64, SIMD_LOCAL_WINDOW_SIZE));
    ir_ref cluster =
        within(b, address, IR_FIELD(b, cluster), ir_const(b, 64, SIMD_MAX_CLUSTER * SIMD_SHARED_WINDOW_SIZE));
    ir_ref constant = within(b, address, origin(b, PTX_CONST), IR_FIELD(b, const_size));
    ir_ref result = ir_not(b, ir_or(b, ir_or(b, local, cluster), constant));
    if (instr->space == PTX_LOCAL)
        result = local;
    else if (instr->space == PTX_CONST)
        result = constant;
    else if (instr->space == PTX_PARAM)
        result = within(b, address, origin(b, PTX_PARAM), ir_const(b, 64, l->plan->funcs.items[0]->ptx->param_size));
    else if (ptx_has(instr, PTX_MOD_SHARED_CLUSTER))
        result = cluster;
    else if (instr->space == PTX_SHARED)
        result = within(b, address, origin(b, PTX_SHARED), ir_const(b, 64, SIMD_SHARED_WINDOW_SIZE));
    lower_result(l, instr, result);
}

void lower_mapa(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref address = lower_source(l, instr, 1), rank = lower_source(l, instr, 2);
    if (instr->space == PTX_SHARED)
        lower_result(l, instr, shared_in_rank(b, ir_trunc(b, address, 32), rank));
    else
        lower_result(
            l, instr,
            ir_add(b, window_of_rank(b, rank), ir_and_imm(b, ir_zext(b, address, 64), SIMD_SHARED_WINDOW_SIZE - 1)));
}

void lower_getctarank(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_result(l, instr, rank_of_generic(b, to_generic(l, lower_source(l, instr, 1), instr->space)));
}
