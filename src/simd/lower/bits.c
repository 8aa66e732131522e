/* Logic, shifts, bit fields and byte permutations.
 *
 * Counts, positions and selectors are mostly constants, though often in registers. So each lowering is written for any
 * value, in a form that folding cuts down to a shift or a mask once the value is known. */
#include "simd/lower/integer.h"

static void lower_binary(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr, enum ir_op op)
{
    ir_ref x = lower_source(l, instr, 1), y = lower_source(l, instr, 2);
    lower_result(l, instr, ir_pure(b, op, x->bits, x, y, NULL));
}

void lower_and(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_binary(l, b, instr, IR_AND);
}

void lower_or(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_binary(l, b, instr, IR_OR);
}

void lower_xor(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_binary(l, b, instr, IR_XOR);
}

void lower_not(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_result(l, instr, ir_not(b, lower_source(l, instr, 1)));
}

void lower_cnot(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref x = lower_source(l, instr, 1);
    lower_result(l, instr, ir_zext(b, ir_eq_imm(b, x, 0), x->bits));
}

/* Any function of bits is an exclusive or of products of its inputs. Bit i of `products` stands for the product of the
 * inputs that i's bits name, the first input being the highest; `count` is at most three. */
static ir_ref sum_of_products(struct ir_builder *b, unsigned products, const ir_ref *inputs, unsigned count)
{
    if (products <= 1 || !count)
        return ir_const(b, 32, products ? UINT32_MAX : 0);
    unsigned half = 1U << (count - 1);
    ir_ref with = sum_of_products(b, products >> half, inputs + 1, count - 1);
    ir_ref without = sum_of_products(b, products & low_bits(half), inputs + 1, count - 1);
    return ir_xor(b, ir_and(b, inputs[0], with), without);
}

void lower_lop3(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref inputs[] = {lower_source(l, instr, 1), lower_source(l, instr, 2), lower_source(l, instr, 3)};
    unsigned products = instr->operands[4].imm & 0xff; /* a truth table, until these three steps */
    products ^= (products & 0x55) << 1;
    products ^= (products & 0x33) << 2;
    products ^= (products & 0x0f) << 4;
    ir_ref result = sum_of_products(b, products, inputs, ARRAY_LEN(inputs));

    const struct ptx_operand *target = &instr->operands[0];
    if (target->kind == PTX_OPERAND_PAIR) {
        lower_write(l, &target->items[1], combine_with_predicate(l, b, instr, ir_ne_imm(b, result, 0)));
        target = &target->items[0];
    }
    lower_write(l, target, result);
}

/* A shift by 32 bits of count, which unlike the IR's does not wrap. */
static ir_ref shift(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref count)
{
    if (op == IR_ASHR)
        return ir_ashr(b, x, ir_resize(b, ir_umin_imm(b, count, x->bits - 1U), x->bits, false));
    ir_ref shifted = ir_pure(b, op, x->bits, x, ir_resize(b, count, x->bits, false), NULL);
    return ir_select(b, ir_ult_imm(b, count, x->bits), shifted, ir_const(b, x->bits, 0));
}

void lower_shl(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref x = lower_source(l, instr, 1), count = lower_source(l, instr, 2);
    lower_result(l, instr, shift(b, IR_SHL, x, count));
}

void lower_shr(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref x = lower_source(l, instr, 1), count = lower_source(l, instr, 2);
    lower_result(l, instr, shift(b, type_is_signed(instr->types[0]) ? IR_ASHR : IR_LSHR, x, count));
}

ir_ref integer_shift_count(struct ir_builder *b, const struct ptx_instr *instr, ir_ref count)
{
    return ptx_has(instr, PTX_MOD_CLAMP) ? ir_umin_imm(b, count, 32) : ir_and_imm(b, count, 31);
}

static ir_ref read_count(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr, unsigned index)
{
    return integer_shift_count(b, instr, lower_source(l, instr, index));
}

void lower_shf(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref low = lower_source(l, instr, 1), high = lower_source(l, instr, 2), count = read_count(l, b, instr, 3);
    ir_ref rest = ir_sub(b, ir_const(b, 32, 32), count);
    bool left = ptx_has(instr, PTX_MOD_L);
    high = shift(b, IR_SHL, high, left ? count : rest);
    lower_result(l, instr, ir_or(b, high, shift(b, IR_LSHR, low, left ? rest : count)));
}

static ir_ref ones(struct ir_builder *b, unsigned bits, ir_ref count)
{
    return ir_not(b, shift(b, IR_SHL, ir_const(b, bits, UINT64_MAX), count));
}

/* A signed field that runs past the top of `x` takes the sign of `x`. */
static ir_ref extract(struct ir_builder *b, ir_ref x, ir_ref first, ir_ref length, bool is_signed)
{
    if (!is_signed)
        return ir_and(b, shift(b, IR_LSHR, x, first), ones(b, x->bits, length));
    ir_ref above = ir_sub(b, ir_const(b, 32, x->bits), ir_umin_imm(b, ir_add(b, first, length), x->bits));
    ir_ref at_top = ir_shl(b, x, ir_resize(b, above, x->bits, false));
    ir_ref field = shift(b, IR_ASHR, at_top, ir_add(b, above, first));
    return ir_select(b, ir_eq_imm(b, length, 0), ir_const(b, x->bits, 0), field);
}

/* A field's position or length. The card takes its lowest byte, but all of it for a field of 64 bits. */
static ir_ref read_bound(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr, unsigned index)
{
    ir_ref bound = lower_source(l, instr, index);
    return ptx_type_bits(instr->types[0]) == 64 ? ir_umin_imm(b, bound, 0xff) : ir_and_imm(b, bound, 0xff);
}

void lower_bfe(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref x = lower_source(l, instr, 1), first = read_bound(l, b, instr, 2), length = read_bound(l, b, instr, 3);
    lower_result(l, instr, extract(b, x, first, length, type_is_signed(instr->types[0])));
}

void lower_szext(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref x = lower_source(l, instr, 1), length = read_count(l, b, instr, 2);
    lower_result(l, instr, extract(b, x, ir_const(b, 32, 0), length, type_is_signed(instr->types[0])));
}

void lower_bfi(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref x = lower_source(l, instr, 1), into = lower_source(l, instr, 2), first = read_bound(l, b, instr, 3);
    ir_ref mask = shift(b, IR_SHL, ones(b, x->bits, read_bound(l, b, instr, 4)), first);
    ir_ref field = ir_and(b, ir_shl(b, x, ir_resize(b, first, x->bits, false)), mask);
    lower_result(l, instr, ir_or(b, ir_and(b, into, ir_not(b, mask)), field));
}

void lower_bmsk(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref first = read_count(l, b, instr, 1), length = read_count(l, b, instr, 2);
    lower_result(l, instr, shift(b, IR_SHL, ones(b, 32, length), first));
}

void lower_popc(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_result(l, instr, ir_trunc(b, ir_popc(b, lower_source(l, instr, 1)), 32));
}

void lower_clz(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_result(l, instr, ir_trunc(b, ir_clz(b, lower_source(l, instr, 1)), 32));
}

void lower_brev(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_result(l, instr, ir_brev(b, lower_source(l, instr, 1)));
}

void lower_bfind(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref x = lower_source(l, instr, 1);
    if (type_is_signed(instr->types[0]))
        x = ir_xor(b, x, ir_ashr_imm(b, x, x->bits - 1U));
    ir_ref zeros = ir_trunc(b, ir_clz(b, x), 32);
    if (ptx_has(instr, PTX_MOD_SHIFTAMT))
        lower_result(l, instr, ir_select(b, ir_eq_imm(b, zeros, x->bits), ir_const(b, 32, UINT32_MAX), zeros));
    else
        lower_result(l, instr, ir_sub(b, ir_const(b, 32, x->bits - 1U), zeros));
}

void lower_fns(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    ir_ref args[] = {lower_source(l, instr, 1), lower_source(l, instr, 2), lower_source(l, instr, 3)}, position;
    lower_helper(l, LANES_FIND_NTH_BIT, 0, args, ARRAY_LEN(args), &position, 1, 32);
    lower_result(l, instr, position);
}

/* The selector of a plain prmt. A mode chooses one of four by the lowest two bits of the operand. */
static ir_ref read_selector(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    static const struct {
        enum ptx_mod mode;
        uint64_t selectors;
    } modes[] = {
        {PTX_MOD_F4E, 0x6543543243213210}, {PTX_MOD_B4E, 0x0123701267015670}, {PTX_MOD_RC8, 0x3333222211110000},
        {PTX_MOD_ECL, 0x3333322232113210}, {PTX_MOD_ECR, 0x3210221011100000}, {PTX_MOD_RC16, 0x3232101032321010},
    };
    ir_ref control = lower_source(l, instr, 3);
    for (size_t i = 0; i < ARRAY_LEN(modes); i++) {
        if (ptx_has(instr, modes[i].mode)) {
            ir_ref first = ir_zext(b, ir_shl_imm(b, ir_and_imm(b, control, 3), 4), 64);
            return ir_trunc(b, ir_lshr(b, ir_const(b, 64, modes[i].selectors), first), 32);
        }
    }
    return control;
}

/* Each nibble of the selector names one of eight bytes, and with its top bit asks for that byte's sign instead. */
void lower_prmt(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref low = lower_source(l, instr, 1), high = lower_source(l, instr, 2), selector = read_selector(l, b, instr);
    ir_ref result = ir_const(b, 32, 0);
    for (unsigned i = 0; i < 4; i++) {
        ir_ref nibble = ir_lshr_imm(b, selector, 4 * i);
        ir_ref word = ir_select(b, ir_eq_imm(b, ir_and_imm(b, nibble, 4), 0), low, high);
        ir_ref byte = ir_lshr(b, word, ir_shl_imm(b, ir_and_imm(b, nibble, 3), 3));
        byte = ir_select(b, ir_eq_imm(b, ir_and_imm(b, nibble, 8), 0), byte, integer_field(b, byte, 7, 1, 32, true));
        result = ir_or(b, result, ir_shl_imm(b, ir_and_imm(b, byte, 0xff), 8 * i));
    }
    lower_result(l, instr, result);
}
