/* Folds for floats. They remove work that a lowering must emit while it cannot yet see where its operands come from:
 * flushing a value that .ftz has flushed already, and the general test behind a directed fma. All are exact. */
#include "simd/ir/build.h"

#include <float.h>
#include <math.h>

enum { MAX_DEPTH = 4 };

/* The value of a constant of 32 bits, and NaN for anything else. */
static float constant_of(ir_ref x)
{
    return ir_is_const(x) && x->bits == 32 ? lanes_float((uint32_t)x->imm) : NAN;
}

/* The operand of `x` if it is the operation `op`, and else NULL, which may be passed on. */
static ir_ref inside(ir_ref x, enum ir_op op, unsigned index)
{
    return x && x->op == op ? x->args[index] : NULL;
}

/* If this is `|probe| < limit ? a zero with the sign of x : x`, returns the probe. */
static ir_ref flush_probe(ir_ref condition, ir_ref zero, ir_ref x, float limit)
{
    bool signed_zero = zero->op == IR_AND && zero->bits == 32 && zero->args[0] == x && ir_is_const(zero->args[1]) &&
                       zero->args[1]->imm == 0x80000000;
    bool matches = signed_zero && condition->op == IR_FLT && constant_of(condition->args[1]) == limit;
    return matches ? inside(condition->args[0], IR_FABS, 0) : NULL;
}

static bool flushes_itself(ir_ref condition, ir_ref zero, ir_ref x)
{
    ir_ref probe = flush_probe(condition, zero, x, FLT_MIN);
    return probe && probe == x;
}

static bool is_twice(ir_ref twice, ir_ref x)
{
    return inside(twice, IR_FADD, 0) == x && twice->args[1] == x;
}

/* Whether `twice` is the product, quotient or fma `x`, scaled by two before it is rounded. */
static bool is_scaled(ir_ref twice, ir_ref x)
{
    return twice && twice->op == x->op && (x->op == IR_FMUL || x->op == IR_FDIV || x->op == IR_FMA) &&
           is_twice(twice->args[0], x->args[0]) && twice->args[1] == x->args[1] &&
           (x->op != IR_FMA || is_twice(twice->args[2], x->args[2]));
}

static bool never_subnormal(ir_ref x, unsigned depth)
{
    if (depth == MAX_DEPTH)
        return false;
    switch (x->op) {
    case IR_CONST:
        return x->imm & 0x7f800000 || !(x->imm & 0x7fffffff);
    case IR_STOF:
    case IR_UTOF:
    case IR_FSQRT:
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FRINT:
        return true;
    case IR_FNEG:
    case IR_FABS:
        return never_subnormal(x->args[0], depth + 1);
    case IR_SELECT: {
        ir_ref condition = x->args[0], first = x->args[1], second = x->args[2];
        if (flushes_itself(condition, first, second))
            return true;
        /* Doubling may overflow and hide the result, which is then zero, large, or the addend itself. */
        if (is_scaled(flush_probe(condition, first, second, 2 * FLT_MIN), second))
            return second->op != IR_FMA || never_subnormal(second->args[2], depth + 1);
        return never_subnormal(first, depth + 1) && never_subnormal(second, depth + 1);
    }
    default:
        return false;
    }
}

/* Whether `x` is what .sat leaves: from 0 to 1, and no NaN. */
static bool is_saturated(ir_ref x)
{
    ir_ref positive = inside(x, IR_SELECT, 2), raw = inside(positive, IR_SELECT, 1);
    return raw && constant_of(x->args[1]) == 1 && inside(x->args[0], IR_FLT, 0) == x->args[1] &&
           x->args[0]->args[1] == positive && constant_of(positive->args[2]) == 0 &&
           inside(positive->args[0], IR_FLT, 0) == positive->args[2] && positive->args[0]->args[1] == raw;
}

/* Whether `stepped` is the next float below `x`, as x - (x >> 31 | 1). */
static bool steps_down(ir_ref stepped, ir_ref x)
{
    ir_ref step = inside(stepped, IR_SUB, 1), sign = inside(step, IR_OR, 0);
    return inside(sign, IR_ASHR, 0) == x && stepped->args[0] == x && ir_is_const(step->args[1]) &&
           step->args[1]->imm == 1 && ir_is_const(sign->args[1]) && sign->args[1]->imm == 31;
}

/* `wide - z > product or wide - product > z`, in doubles, is how fma.rm learns that rounding to nearest went up.
 * expf has a saturated factor, and constants that keep the result so near the addend that their difference is exact.
 * One more fma then gives the error, which cannot vanish by underflow since the other factor is whole. The result is
 * positive, so the error's sign is the step to take. */
static ir_ref fold_overshoot(struct ir_builder *b, ir_ref overshot, ir_ref stepped, ir_ref nearest)
{
    ir_ref one_way = inside(overshot, IR_OR, 0), other_way = inside(overshot, IR_OR, 1);
    ir_ref addend = inside(one_way, IR_FLT, 0), product = inside(other_way, IR_FLT, 0);
    ir_ref wide = inside(inside(one_way, IR_FLT, 1), IR_FSUB, 0);
    if (!wide || !product || one_way->args[1]->args[1] != product || inside(other_way->args[1], IR_FSUB, 0) != wide ||
        other_way->args[1]->args[1] != addend)
        return NULL;
    ir_ref x = inside(inside(product, IR_FMUL, 0), IR_FWIDEN, 0), y = inside(inside(product, IR_FMUL, 1), IR_FWIDEN, 0);
    ir_ref z = inside(addend, IR_FWIDEN, 0), result = inside(wide, IR_FWIDEN, 0), mirrored = inside(result, IR_FNEG, 0);
    if (!x || !y || !z || inside(inside(mirrored, IR_FMA, 0), IR_FNEG, 0) != x || mirrored->args[1] != y ||
        inside(mirrored->args[2], IR_FNEG, 0) != z)
        return NULL;
    float factor = constant_of(y), offset = constant_of(z);
    if (result != nearest || !steps_down(stepped, result) || !is_saturated(x) || factor != truncf(factor) ||
        !(fabsf(factor) < offset / 2) || !(offset < 0x1p64F))
        return NULL;
    result = ir_fma(b, x, y, z);
    return ir_add(b, result, ir_ashr_imm(b, ir_fma(b, x, y, ir_fsub(b, z, result)), 31));
}

ir_ref ir_fold_float(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y, ir_ref z)
{
    if (op == IR_FLT && x->op == IR_FABS && !isunordered(constant_of(x->args[0]), constant_of(y)))
        return ir_const(b, 1, fabsf(constant_of(x->args[0])) < constant_of(y));
    if (op != IR_SELECT)
        return NULL;
    return flushes_itself(x, y, z) && never_subnormal(z, 0) ? z : fold_overshoot(b, x, y, z);
}
