/* The reciprocal square root, from the processor's estimate where it has one and can refine it cheaply. */
#include "simd/llvm/emit.h"

enum { SMALLEST_NORMAL = 0x00800000, INFINITE = 0x7f800000 };

static value_t real_like(value_t like, double number)
{
    type_t type = LLVMTypeOf(like);
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
        return LLVMConstReal(type, number);
    value_t elements[LANES];
    for (unsigned i = 0; i < LANES; i++)
        elements[i] = LLVMConstReal(LLVMGetElementType(type), number);
    return LLVMConstVector(elements, LANES);
}

static value_t divided(struct emitter *e, value_t x)
{
    return LLVMBuildFDiv(e->b, real_like(x, 1), emit_intrinsic(e, "llvm.sqrt", &x, 1), "");
}

/* Scalars use the vector instruction too, so that a value's shape cannot change its result. */
static value_t estimate(struct emitter *e, value_t x, bool varying)
{
    value_t parts[LANES / PER_REGISTER];
    for (unsigned i = 0; i < (varying ? ARRAY_LEN(parts) : 1); i++) {
        parts[i] = varying ? emit_slice(e, x, i * PER_REGISTER, PER_REGISTER) : emit_splat(e, x, PER_REGISTER);
        parts[i] = emit_intrinsic(e, "llvm.x86.avx.rsqrt.ps.256", &parts[i], 1);
    }
    return varying ? emit_concat(e, parts, ARRAY_LEN(parts))
                   : LLVMBuildExtractElement(e->b, parts[0], emit_i32(e, 0), "");
}

static value_t fused(struct emitter *e, value_t x, value_t y, value_t z)
{
    return emit_intrinsic(e, "llvm.fma", (value_t[]){x, y, z}, 3);
}

/* With r = 1 - x y^2, the root is y (1 + r/2 + 3 r^2/8 + ...). The estimate has 11 bits, so the rest is below 2^-32. */
static value_t refined(struct emitter *e, value_t x, value_t y)
{
    value_t r = fused(e, LLVMBuildFNeg(e->b, LLVMBuildFMul(e->b, x, y, ""), ""), y, real_like(x, 1));
    return fused(e, LLVMBuildFMul(e->b, y, r, ""), fused(e, r, real_like(x, 0.375), real_like(x, 0.5)), y);
}

/* Whether any of the words, less SMALLEST_NORMAL, is no positive normal number. */
static value_t any_unusual(struct emitter *e, value_t shifted)
{
    value_t largest = emit_slice(e, shifted, 0, PER_REGISTER);
    for (unsigned first = PER_REGISTER; first < LANES; first += PER_REGISTER)
        largest = emit_intrinsic(e, "llvm.umax", (value_t[]){largest, emit_slice(e, shifted, first, PER_REGISTER)}, 2);
    value_t beyond = LLVMBuildICmp(e->b, LLVMIntUGE, largest, emit_const_like(largest, INFINITE - SMALLEST_NORMAL), "");
    return LLVMBuildIsNotNull(e->b, LLVMBuildBitCast(e->b, beyond, emit_int(e, PER_REGISTER), ""), "");
}

value_t emit_rsqrt(struct emitter *e, value_t x)
{
    LLVMBuilderRef b = e->b;
    if (!e->target->estimates)
        return divided(e, x);
    bool varying = LLVMGetTypeKind(LLVMTypeOf(x)) == LLVMVectorTypeKind;
    value_t words = LLVMBuildBitCast(b, x, emit_int_like(e, x, 32), "");
    value_t shifted = LLVMBuildSub(b, words, emit_const_like(words, SMALLEST_NORMAL), "");
    value_t limit = emit_const_like(words, INFINITE - SMALLEST_NORMAL);
    value_t results[2] = {refined(e, x, estimate(e, x, varying))};

    label_t from[] = {LLVMGetInsertBlock(b), emit_label(e)}, join = emit_label(e);
    emit_branch(e, varying ? any_unusual(e, shifted) : LLVMBuildICmp(b, LLVMIntUGE, shifted, limit, ""), from[1], join,
                from[1]);
    emit_at(e, from[1]);
    results[1] = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, shifted, limit, ""), results[0], divided(e, x), "");
    LLVMBuildBr(b, join);
    emit_at(e, join);
    value_t result = LLVMBuildPhi(b, LLVMTypeOf(x), "");
    LLVMAddIncoming(result, results, from, 2);
    return result;
}
