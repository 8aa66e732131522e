/* Texture and surface instructions. Each hands its operands to a helper, in the order that lanes/image.h gives. */
#include "simd/lanes/image.h"

#include "simd/lower/lower.h"

enum { MAX_ARGUMENTS = 16, CHANNELS = 4 };

struct call {
    union image_op op;
    ir_ref args[MAX_ARGUMENTS];
    unsigned count;
};

static const struct {
    enum ptx_mod mod;
    struct image_shape shape;
} geometries[] = {
    {PTX_MOD_1D, {.axes = 1}},
    {PTX_MOD_2D, {.axes = 2}},
    {PTX_MOD_3D, {.axes = 3}},
    {PTX_MOD_A1D, {.axes = 1, .layered = true}},
    {PTX_MOD_A2D, {.axes = 2, .layered = true}},
    {PTX_MOD_CUBE, {.axes = 2, .cube = true}},
    {PTX_MOD_ACUBE, {.axes = 2, .layered = true, .cube = true}},
};

/* The index of the first of `mods` that the instruction has, or `count`. */
static unsigned which_mod(const struct ptx_instr *instr, const enum ptx_mod *mods, unsigned count)
{
    unsigned index = 0;
    while (index < count && !ptx_has(instr, mods[index]))
        index++;
    return index;
}

static void pass(struct lowerer *l, struct call *call, const struct ptx_operand *operand, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        call->args[call->count++] = lower_read(l, ptx_element(operand, i));
}

static struct call begin_call(struct lowerer *l, const struct ptx_instr *instr, const struct ptx_operand *address)
{
    if (address->count > 2)
        lower_unsupported(l, "the Driver API cannot set a sampler apart from its texture");
    for (size_t i = 0; i < ARRAY_LEN(geometries); i++) {
        if (!ptx_has(instr, geometries[i].mod))
            continue;
        struct call call = {0};
        call.op.shape = geometries[i].shape;
        pass(l, &call, &address->items[0], 1);
        pass(l, &call, &address->items[1], call.op.shape.layered + image_coordinate_count(call.op.shape));
        return call;
    }
    lower_unsupported(l, "multisampled textures come only from graphics interfaces");
}

static void write_channels(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr, ir_ref *channels)
{
    const struct ptx_operand *results = &instr->operands[0];
    if (results->kind == PTX_OPERAND_PAIR) {
        lower_write(l, &results->items[1], ir_const(b, 1, true)); /* no array is sparse, so all is resident */
        results = &results->items[0];
    }
    for (size_t i = 0; i < results->count; i++) {
        ir_ref value = instr->types[0] == PTX_F16X2 ? ir_or(b, channels[2 * i], ir_shl_imm(b, channels[2 * i + 1], 16))
                                                    : ir_trunc(b, channels[i], ptx_type_bits(instr->types[0]));
        lower_write(l, &results->items[i], value);
    }
}

static void finish_lookup(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr, struct call *call,
                          unsigned next_operand)
{
    for (unsigned i = next_operand; i < instr->operand_count; i++) {
        bool offsets = instr->operands[i].kind == PTX_OPERAND_VECTOR;
        call->op.flags |= offsets ? IMAGE_OFFSETS : IMAGE_COMPARE;
        pass(l, call, &instr->operands[i], offsets ? call->op.shape.axes : 1);
    }
    if (instr->types[1] == PTX_S32)
        call->op.flags |= IMAGE_INTEGER_COORDINATES;
    if (instr->types[0] == PTX_F16 || instr->types[0] == PTX_F16X2)
        call->op.flags |= IMAGE_HALF_RESULTS;
    ir_ref channels[CHANNELS];
    lower_helper(l, LANES_TEXTURE, call->op.imm, call->args, call->count, channels, CHANNELS, 32);
    write_channels(l, b, instr, channels);
}

void lower_tex(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    struct call call = begin_call(l, instr, &instr->operands[1]);
    unsigned next = 2;
    if (ptx_has(instr, PTX_MOD_LEVEL)) {
        call.op.kind = IMAGE_LEVEL;
        pass(l, &call, &instr->operands[next++], 1);
    } else if (ptx_has(instr, PTX_MOD_GRAD)) {
        call.op.kind = IMAGE_GRADIENTS;
        for (; next < 4; next++)
            pass(l, &call, &instr->operands[next], image_coordinate_count(call.op.shape));
    }
    finish_lookup(l, b, instr, &call, next);
}

void lower_tld4(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    static const enum ptx_mod channels[] = {PTX_MOD_R, PTX_MOD_G, PTX_MOD_B, PTX_MOD_A};
    struct call call = begin_call(l, instr, &instr->operands[1]);
    call.op.kind = IMAGE_GATHER;
    call.op.count = which_mod(instr, channels, ARRAY_LEN(channels));
    finish_lookup(l, b, instr, &call, 2);
}

static ir_ref query(struct lowerer *l, enum image_query what, ir_ref handle, ir_ref level)
{
    union image_op op = {0};
    op.kind = what;
    ir_ref args[] = {handle, level}, result = NULL;
    lower_helper(l, LANES_IMAGE_QUERY, op.imm, args, ARRAY_LEN(args), &result, 1, 32);
    return result;
}

void lower_txq(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    static const enum ptx_mod queries[] = {
        [IMAGE_WIDTH] = PTX_MOD_WIDTH, [IMAGE_HEIGHT] = PTX_MOD_HEIGHT, [IMAGE_DEPTH] = PTX_MOD_DEPTH};
    unsigned what = which_mod(instr, queries, ARRAY_LEN(queries));
    if (what == ARRAY_LEN(queries))
        lower_unsupported(l, "a CUDA driver answers only .width, .height and .depth");
    ir_ref level = ptx_has(instr, PTX_MOD_LEVEL) ? lower_source(l, instr, 2) : ir_const(b, 32, 0);
    lower_result(l, instr, query(l, what, lower_read(l, &instr->operands[1].items[0]), level));
}

void lower_suq(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_txq(l, b, instr);
}

void lower_istypep(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref answer = ir_const(b, 32, 0);
    if (instr->types[0] != PTX_SAMPLERREF) {
        enum image_query what = instr->types[0] == PTX_TEXREF ? IMAGE_IS_TEXTURE : IMAGE_IS_SURFACE;
        answer = query(l, what, lower_source(l, instr, 1), answer);
    }
    lower_result(l, instr, ir_ne_imm(b, answer, 0));
}

static struct call begin_surface_call(struct lowerer *l, const struct ptx_instr *instr, unsigned address_index)
{
    struct call call = begin_call(l, instr, &instr->operands[address_index]);
    call.op.count = ptx_element_count(&instr->operands[!address_index]);
    call.op.size = ptx_type_bits(instr->types[0]) / 8;
    call.op.flags = (ptx_has(instr, PTX_MOD_P) ? IMAGE_FORMATTED : 0) |
                    (ptx_has(instr, PTX_MOD_CLAMP) ? IMAGE_OUTSIDE_CLAMP : 0) |
                    (ptx_has(instr, PTX_MOD_ZERO) ? IMAGE_OUTSIDE_ZERO : 0);
    return call;
}

void lower_suld(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    struct call call = begin_surface_call(l, instr, 1);
    unsigned bits = ptx_type_bits(instr->types[0]);
    ir_ref values[CHANNELS];
    lower_helper(l, LANES_SURFACE_LOAD, call.op.imm, call.args, call.count, values, call.op.count, MAX(bits, 32));
    for (unsigned i = 0; i < call.op.count; i++)
        lower_write(l, ptx_element(&instr->operands[0], i), ir_trunc(b, values[i], bits));
}

void lower_sust(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    struct call call = begin_surface_call(l, instr, 0);
    call.op.kind = IMAGE_STORE;
    pass(l, &call, &instr->operands[1], call.op.count);
    lower_helper(l, LANES_SURFACE_STORE, call.op.imm, call.args, call.count, NULL, 0, 32);
}

void lower_sured(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    static const enum ptx_mod operations[] = {[IMAGE_ADD] = PTX_MOD_ADD,
                                              [IMAGE_AND] = PTX_MOD_AND,
                                              [IMAGE_OR] = PTX_MOD_OR,
                                              [IMAGE_MIN] = PTX_MOD_MIN,
                                              [IMAGE_MAX] = PTX_MOD_MAX};
    struct call call = begin_surface_call(l, instr, 0);
    call.op.kind = which_mod(instr, operations, ARRAY_LEN(operations));
    if (ptx_type_class(instr->types[0]) == PTX_SIGNED)
        call.op.flags |= IMAGE_SIGNED_VALUES;
    pass(l, &call, &instr->operands[1], 1);
    lower_helper(l, LANES_SURFACE_REDUCE, call.op.imm, call.args, call.count, NULL, 0, 32);
}
