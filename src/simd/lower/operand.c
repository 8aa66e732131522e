/* Reads and writes operands. */
#include "simd/lower/integer.h"
#include "simd/lower/lowerer.h"

#include <assert.h>

static unsigned bits_of(const struct ptx_operand *operand)
{
    return ptx_type_bits(operand->type);
}

static void write_variable(struct lowerer *l, uint32_t variable, ir_ref value)
{
    ir_set(&l->b, variable, l->guard ? ir_select(&l->b, l->guard, value, ir_get(&l->b, variable)) : value);
}

ir_ref lower_read(struct lowerer *l, const struct ptx_operand *operand)
{
    struct ir_builder *b = &l->b;
    unsigned bits = MIN(bits_of(operand), 64);
    ir_ref value;
    switch (operand->kind) {
    case PTX_OPERAND_REG:
        value = ir_get(b, l->body->registers[operand->index]);
        break;
    case PTX_OPERAND_IMM:
        value = ir_const(b, bits, operand->imm);
        break;
    case PTX_OPERAND_SPECIAL:
        value = lower_special(l, operand);
        break;
    case PTX_OPERAND_VAR:
        value = ir_add_imm(b, lower_variable_address(l, operand->var), operand->imm);
        break;
    case PTX_OPERAND_FUNC:
        value = ir_or_imm(b, ir_shl_imm(b, ir_zext(b, IR_FIELD(b, module_id), 64), 32),
                          simd_function_code(operand->func->index));
        break;
    default:
        lower_unsupported(l, "an operand has a form that it cannot take");
    }
    value = bits ? ir_resize(b, value, bits, false) : value;
    return operand->negated && value->bits == 1 ? ir_not(b, value) : value;
}

void lower_write(struct lowerer *l, const struct ptx_operand *operand, ir_ref value)
{
    if (operand->kind == PTX_OPERAND_SINK)
        return;
    assert(operand->kind == PTX_OPERAND_REG && value);
    uint32_t variable = l->body->registers[operand->index];
    bool is_signed = ptx_type_class(operand->type) == PTX_SIGNED;
    write_variable(l, variable, ir_resize(&l->b, value, l->b.func->variables.items[variable], is_signed));
}

ir_ref lower_read_carry(struct lowerer *l)
{
    return ir_get(&l->b, l->body->carry);
}

void lower_write_carry(struct lowerer *l, ir_ref carry)
{
    write_variable(l, l->body->carry, carry);
}

unsigned lower_read_elements(struct lowerer *l, const struct ptx_operand *operand, ir_ref *elements)
{
    unsigned count = 0;
    if (operand->kind == PTX_OPERAND_VECTOR) {
        for (uint32_t i = 0; i < operand->count; i++)
            count += lower_read_elements(l, &operand->items[i], elements + count);
        return count;
    }
    elements[0] = lower_read(l, operand);
    if (bits_of(operand) <= 64)
        return 1;
    elements[1] = operand->kind == PTX_OPERAND_REG ? ir_get(&l->b, l->body->registers[operand->index] + 1)
                                                   : ir_const(&l->b, 64, 0);
    return 2;
}

unsigned lower_write_elements(struct lowerer *l, const struct ptx_operand *operand, const ir_ref *elements)
{
    unsigned count = 0;
    if (operand->kind == PTX_OPERAND_VECTOR) {
        for (uint32_t i = 0; i < operand->count; i++)
            count += lower_write_elements(l, &operand->items[i], elements + count);
        return count;
    }
    lower_write(l, operand, elements[0]);
    if (bits_of(operand) <= 64)
        return 1;
    if (operand->kind == PTX_OPERAND_REG)
        write_variable(l, l->body->registers[operand->index] + 1, elements[1]);
    return 2;
}

static const struct ir_access local_word = {.space = SIMD_LOCAL, .bits = 32, .count = 1};

uint32_t lower_read_words(struct lowerer *l, const struct ptx_operand *operand, ir_ref *words)
{
    struct ir_builder *b = &l->b;
    uint32_t count = plan_operand_words(operand);
    if (operand->kind == PTX_OPERAND_VAR) {
        const struct binding *binding = lower_binding(l, operand->var);
        for (uint32_t i = 0; i < count; i++) {
            if (binding->local)
                lower_load(l, local_word, ir_add_imm(b, binding->local, 4 * i), &words[i]);
            else
                words[i] = ir_get(b, binding->first_word + i);
        }
        return count;
    }
    ir_ref elements[2];
    lower_read_elements(l, operand, elements);
    for (uint32_t i = 0; i < count; i++)
        words[i] = ir_resize(b, ir_lshr_imm(b, elements[i / 2], 32 * (i % 2)), 32, false);
    return count;
}

uint32_t lower_write_words(struct lowerer *l, const struct ptx_operand *operand, const ir_ref *words)
{
    struct ir_builder *b = &l->b;
    uint32_t count = plan_operand_words(operand);
    if (operand->kind == PTX_OPERAND_VAR) {
        const struct binding *binding = lower_binding(l, operand->var);
        for (uint32_t i = 0; i < count; i++) {
            if (binding->local)
                lower_store(l, local_word, ir_add_imm(b, binding->local, 4 * i), &words[i]);
            else
                ir_set(b, binding->first_word + i, words[i]);
        }
        return count;
    }
    ir_ref elements[2] = {count == 1 ? ir_trunc(b, words[0], bits_of(operand)) : NULL};
    for (uint32_t i = 0; i + 1 < count; i += 2)
        elements[i / 2] = integer_join(b, words[i], words[i + 1]);
    lower_write_elements(l, operand, elements);
    return count;
}

/* Copies, packs or unpacks: both sides are cut into pieces of the narrower side's elements. */
void lower_mov(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    const struct ptx_operand *to = &instr->operands[0];
    ir_ref from[MAX_ELEMENTS], results[MAX_ELEMENTS] = {0};
    unsigned count = lower_read_elements(l, &instr->operands[1], from);
    assert(count);
    unsigned from_bits = from[0]->bits, total = count * from_bits,
             to_count = to->kind == PTX_OPERAND_VECTOR ? to->count : (total + 63) / 64;
    unsigned to_bits = total / to_count, piece = MIN(from_bits, to_bits);
    for (unsigned at = 0; at < total; at += piece) {
        ir_ref part = ir_trunc(b, ir_lshr_imm(b, from[at / from_bits], at % from_bits), piece);
        ir_ref *result = &results[at / to_bits];
        part = ir_shl_imm(b, ir_zext(b, part, to_bits), at % to_bits);
        *result = *result ? ir_or(b, *result, part) : part;
    }
    lower_write_elements(l, to, results);
}
