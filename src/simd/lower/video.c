/* The video instructions: arithmetic on selected bytes and halves of words, exact until it is saturated or merged.
 * The scalar ones compute in 64 bits, and the two- and four-way ones in 32 for each part.
 *
 * Today's GPUs have no scalar video instructions, and what runs in their place departs from the ISA in several corners.
 * This follows an H200. */
#include "simd/lower/integer.h"

#include <string.h>

/* Bits of a word, as a selector such as .b2 or .h1 names them; the whole word without one. */
struct part {
    unsigned first, width;
};

static struct part selected_part(const struct ptx_operand *operand)
{
    if (!operand->select[0])
        return (struct part){0, 32};
    unsigned width = operand->select[0] == 'b' ? 8 : 16;
    return (struct part){(unsigned)(operand->select[1] - '0') * width, width};
}

static bool is_comparison(const struct ptx_instr *instr)
{
    return instr->op == PTX_OP_VSET || instr->op == PTX_OP_VSET2 || instr->op == PTX_OP_VSET4;
}

/* Of the result (0) or a source (1 or 2). A comparison names no type for its result, which is unsigned. */
static bool operand_is_signed(const struct ptx_instr *instr, unsigned index)
{
    if (!is_comparison(instr))
        return type_is_signed(instr->types[index]);
    return index > 0 && type_is_signed(instr->types[index - 1]);
}

static ir_ref signed_word(struct ir_builder *b, ir_ref x)
{
    return ir_sext(b, ir_trunc(b, x, 32), 64);
}

static ir_ref read_part(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr, unsigned index)
{
    struct part part = selected_part(&instr->operands[index]);
    return integer_field(b, lower_source(l, instr, index), part.first, part.width, 64, operand_is_signed(instr, index));
}

static ir_ref operate(struct ir_builder *b, const struct ptx_instr *instr, ir_ref x, ir_ref y)
{
    switch (instr->op) {
    case PTX_OP_VADD:
    case PTX_OP_VADD2:
    case PTX_OP_VADD4:
        return ir_add(b, x, y);
    case PTX_OP_VSUB:
    case PTX_OP_VSUB2:
    case PTX_OP_VSUB4:
        return ir_sub(b, x, y);
    case PTX_OP_VABSDIFF:
    case PTX_OP_VABSDIFF2:
    case PTX_OP_VABSDIFF4:
        return integer_abs(b, ir_sub(b, x, y));
    case PTX_OP_VMIN:
    case PTX_OP_VMIN2:
    case PTX_OP_VMIN4:
        return ir_smin(b, x, y);
    case PTX_OP_VMAX:
    case PTX_OP_VMAX2:
    case PTX_OP_VMAX4:
        return ir_smax(b, x, y);
    case PTX_OP_VAVRG2:
    case PTX_OP_VAVRG4: { /* halves go away from zero */
        ir_ref sum = ir_add(b, x, y);
        return ir_ashr_imm(b, ir_add(b, ir_add_imm(b, sum, 1), ir_ashr_imm(b, sum, 31)), 1);
    }
    case PTX_OP_VSHL:
        return ir_shl(b, x, integer_shift_count(b, instr, y));
    case PTX_OP_VSHR:
        return ir_ashr(b, x, integer_shift_count(b, instr, y));
    default:
        return ir_zext(b, integer_compare(b, instr, x, y, true), x->bits);
    }
}

/* The card multiplies and adds whole words as signed numbers, whatever their types. */
static ir_ref multiply_add(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    bool minus_product = instr->operands[1].negated != instr->operands[2].negated;
    bool minus_addend = instr->operands[3].negated;
    bool is_signed = operand_is_signed(instr, 1) || operand_is_signed(instr, 2) || minus_product || minus_addend;
    ir_ref x = signed_word(b, read_part(l, b, instr, 1)), y = signed_word(b, read_part(l, b, instr, 2));
    ir_ref product = ir_mul(b, x, y), addend = signed_word(b, lower_source(l, instr, 3));
    ir_ref sum = minus_product  ? ir_sub(b, addend, product)
                 : minus_addend ? ir_sub(b, product, addend)
                                : ir_add(b, product, addend);
    sum = ir_add_imm(b, sum, ptx_has(instr, PTX_MOD_PO));
    unsigned scale = ptx_has(instr, PTX_MOD_SHR7) ? 7 : ptx_has(instr, PTX_MOD_SHR15) ? 15 : 0;
    sum = is_signed ? ir_ashr_imm(b, sum, scale) : ir_lshr_imm(b, sum, scale);
    return ptx_has(instr, PTX_MOD_SAT) ? integer_saturate(b, sum, true, 32, is_signed) : sum;
}

/* On the card a shift has 34 bits and is clamped to a word, even if less is merged. Anything else is clamped to a byte
 * or a half as if it were never negative, and to an unsigned word as if it were never too large. */
static ir_ref saturate(struct ir_builder *b, const struct ptx_instr *instr, ir_ref x, unsigned width)
{
    bool is_signed = operand_is_signed(instr, 0);
    if (instr->op == PTX_OP_VSHL || instr->op == PTX_OP_VSHR)
        return signed_word(b, integer_saturate(b, integer_field(b, x, 0, 34, 64, true), true, 32, is_signed));
    if (width < 32)
        return integer_saturate(b, x, false, width, is_signed);
    return is_signed ? integer_saturate(b, x, true, 32, true) : ir_smax_imm(b, x, 0);
}

static ir_ref scalar(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    struct part target = selected_part(&instr->operands[0]);
    ir_ref x = read_part(l, b, instr, 1), y = read_part(l, b, instr, 2), result = operate(b, instr, x, y);
    if (ptx_has(instr, PTX_MOD_SAT))
        result = saturate(b, instr, result, target.width);
    if (instr->operand_count < 4)
        return result;

    bool is_signed = type_is_signed(instr->types[0]);
    ir_ref third = ir_resize(b, lower_source(l, instr, 3), 64, is_signed);
    if (ptx_has(instr, PTX_MOD_ADD))
        return ir_add(b, result, third);
    if (ptx_has(instr, PTX_MOD_MIN) || ptx_has(instr, PTX_MOD_MAX)) {
        /* The card compares a sum or a difference by its lowest word, with that word's sign spread. */
        if (instr->op == PTX_OP_VADD || instr->op == PTX_OP_VSUB)
            result = signed_word(b, result);
        return integer_min_max(b, result, third, ptx_has(instr, PTX_MOD_MAX), is_signed);
    }
    /* Into .h1 the card merges the result's upper half, where the ISA has the lower. */
    if (target.width == 16)
        result = ir_lshr_imm(b, result, target.first);
    return integer_insert(b, third, result, target.first, target.width);
}

void lower_video(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref result = instr->op == PTX_OP_VMAD ? multiply_add(l, b, instr) : scalar(l, b, instr);
    lower_result(l, instr, ir_trunc(b, result, 32));
}

static unsigned way_count(enum ptx_op op)
{
    switch (op) {
    case PTX_OP_VADD2:
    case PTX_OP_VSUB2:
    case PTX_OP_VAVRG2:
    case PTX_OP_VABSDIFF2:
    case PTX_OP_VMIN2:
    case PTX_OP_VMAX2:
    case PTX_OP_VSET2:
        return 2;
    default:
        return 4;
    }
}

/* A selector has a digit for each way, the highest first. The digits number the parts of both sources in a row. */
static ir_ref read_way(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr, unsigned index,
                       unsigned way)
{
    const char *select = instr->operands[index].select;
    unsigned ways = way_count(instr->op), width = 32 / ways;
    unsigned part = select[0] ? (unsigned)(select[ways - way] - '0') : (index - 1) * ways + way;
    ir_ref word = lower_source(l, instr, 1 + part / ways);
    return integer_field(b, word, part % ways * width, width, 32, operand_is_signed(instr, index));
}

/* The ways that the result's mask lists are added to the third source, or merged into it. */
void lower_video_simd(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    const char *mask = instr->operands[0].select;
    unsigned ways = way_count(instr->op), width = 32 / ways;
    bool accumulates = ptx_has(instr, PTX_MOD_ADD);
    ir_ref result = lower_source(l, instr, 3);
    for (unsigned way = 0; way < ways; way++) {
        if (mask[0] && !strchr(mask, '0' + (int)way))
            continue;
        ir_ref x = read_way(l, b, instr, 1, way), y = read_way(l, b, instr, 2, way), part = operate(b, instr, x, y);
        if (ptx_has(instr, PTX_MOD_SAT))
            part = integer_saturate(b, part, true, width, operand_is_signed(instr, 0));
        result = accumulates ? ir_add(b, result, part) : integer_insert(b, result, part, way * width, width);
    }
    lower_result(l, instr, result);
}
