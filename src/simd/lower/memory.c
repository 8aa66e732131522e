/* Loads, stores, fences and the stack. */
#include "simd/lower/lowerer.h"

static ir_ref emit_access(struct lowerer *l, enum ir_op op, struct ir_access access, ir_ref address,
                          const ir_ref *elements)
{
    ir_ref args[2 + MAX_ELEMENTS] = {address, ir_const(&l->b, 64, 0)};
    unsigned count = elements ? access.count : 0;
    for (unsigned i = 0; i < count; i++)
        args[2 + i] = elements[i];
    ir_ref value = ir_emit(&l->b, op, 0, 0, args, 2 + count);
    value->access = ARENA_NEW(l->b.func->arena, struct ir_access, 1);
    *value->access = access;
    value->access->scale = 1;
    return value;
}

void lower_load(struct lowerer *l, struct ir_access access, ir_ref address, ir_ref *elements)
{
    ir_ref load = emit_access(l, IR_LOAD, access, address, NULL);
    for (unsigned i = 0; i < access.count; i++)
        elements[i] = ir_emit(&l->b, IR_PART, access.bits, i, &load, 1);
}

void lower_store(struct lowerer *l, struct ir_access access, ir_ref address, const ir_ref *elements)
{
    emit_access(l, IR_STORE, access, address, elements);
}

/* A cluster runs on one host thread, so only a wider scope needs the processor's own fence. */
static void fence(struct lowerer *l, const struct ptx_instr *instr, enum ir_fence kind)
{
    bool near = ptx_has(instr, PTX_MOD_CTA) || ptx_has(instr, PTX_MOD_CLUSTER);
    ir_emit(&l->b, IR_FENCE, 0, near ? IR_FENCE_BLOCK : kind, NULL, 0);
}

void lower_fence(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    bool sequential = instr->op == PTX_OP_MEMBAR || ptx_has(instr, PTX_MOD_SC);
    if (!ptx_has(instr, PTX_MOD_PROXY))
        fence(l, instr, sequential ? IR_FENCE_SEQUENTIAL : IR_FENCE_ACQUIRE_RELEASE);
}

static struct ir_access access_of(struct lowerer *l, const struct ptx_instr *instr, const struct ptx_operand *data)
{
    unsigned bits = ptx_type_bits(instr->types[0]), count = ptx_element_count(data);
    if (bits * count > 8 * SIMD_MAX_ACCESS)
        lower_unsupported(l, "the access is too wide");
    return (struct ir_access){
        .bits = MIN(bits, 64), .count = bits > 64 ? 2 * count : count, .is_volatile = plan_is_watched(instr)};
}

/* The parameter that an address names directly, with the offset in it, or NULL. */
static const struct ptx_var *named_param(struct lowerer *l, const struct ptx_operand *address, struct ir_access access,
                                         uint64_t *offset)
{
    const struct ptx_operand *base = address->items;
    if (base->kind != PTX_OPERAND_VAR || base->var->space != PTX_PARAM)
        return NULL;
    const struct ptx_var *var = base->var;
    uint64_t size = access.bits / 8 * access.count;
    *offset = address->imm + base->imm;
    if (lower_binding(l, var)->of_kernel)
        return *offset < var->size && size <= var->size - *offset ? var : NULL;
    if (plan_in_local_memory(var))
        return NULL;
    if (*offset >= var->size || size > 4 * (uint64_t)plan_words(var) - *offset)
        lower_unsupported(l, "the access is outside the parameter");
    return var;
}

/* The bytes of a call's parameter are kept in 32-bit variables, and an element may lie across them. */
static ir_ref read_param(struct lowerer *l, const struct ptx_var *var, uint64_t offset, unsigned bits)
{
    struct ir_builder *b = &l->b;
    if (lower_binding(l, var)->of_kernel)
        return ir_leaf(b, IR_PARAM, bits, var->offset + offset);
    ir_ref value = ir_const(b, bits, 0);
    for (unsigned done = 0, piece; done < bits; done += piece) {
        uint64_t at = 8 * offset + done;
        piece = MIN(bits - done, 32 - at % 32);
        ir_ref word = ir_lshr_imm(b, ir_get(b, lower_binding(l, var)->first_word + at / 32), at % 32);
        value = ir_or(b, value, ir_shl_imm(b, ir_resize(b, word, bits, false), done));
    }
    return value;
}

static void write_param(struct lowerer *l, const struct ptx_var *var, uint64_t offset, ir_ref value)
{
    struct ir_builder *b = &l->b;
    if (lower_binding(l, var)->of_kernel)
        lower_unsupported(l, "a kernel's parameters are read-only");
    for (unsigned done = 0, piece; done < value->bits; done += piece) {
        uint64_t at = 8 * offset + done;
        piece = MIN(value->bits - done, 32 - at % 32);
        uint32_t variable = lower_binding(l, var)->first_word + at / 32;
        ir_ref part = ir_shl_imm(b, ir_resize(b, ir_lshr_imm(b, value, done), 32, false), at % 32);
        ir_set(b, variable, ir_or(b, ir_and_imm(b, ir_get(b, variable), ~(low_bits(piece) << at % 32)), part));
    }
}

void lower_ld(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    struct ir_access access = access_of(l, instr, &instr->operands[0]);
    ir_ref elements[MAX_ELEMENTS];
    uint64_t offset = 0;
    const struct ptx_var *param = named_param(l, &instr->operands[1], access, &offset);
    for (unsigned i = 0; param && i < access.count; i++)
        elements[i] = read_param(l, param, offset + i * access.bits / 8, access.bits);
    if (!param) {
        enum simd_space space;
        ir_ref address = lower_address(l, &instr->operands[1], instr->space, &space);
        access.space = space;
        lower_load(l, access, address, elements);
        if (ptx_has(instr, PTX_MOD_ACQUIRE))
            fence(l, instr, IR_FENCE_ACQUIRE_RELEASE);
    }
    lower_write_elements(l, &instr->operands[0], elements);
}

void lower_st(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    struct ir_access access = access_of(l, instr, &instr->operands[1]);
    ir_ref elements[MAX_ELEMENTS];
    uint64_t offset = 0;
    lower_read_elements(l, &instr->operands[1], elements);
    const struct ptx_var *param = named_param(l, &instr->operands[0], access, &offset);
    for (unsigned i = 0; i < access.count; i++) {
        elements[i] = ir_trunc(b, elements[i], access.bits);
        if (param)
            write_param(l, param, offset + i * access.bits / 8, elements[i]);
    }
    if (!param) {
        enum simd_space space;
        ir_ref address = lower_address(l, &instr->operands[0], instr->space, &space);
        access.space = space;
        if (ptx_has(instr, PTX_MOD_RELEASE))
            fence(l, instr, IR_FENCE_ACQUIRE_RELEASE);
        lower_store(l, access, address, elements);
    }
}

/* Caches are the host's business, copies finish at once, and a launch starts only after the one before has ended. */
void lower_hint(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)l, (void)b, (void)instr;
}

void lower_createpolicy(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_result(l, instr, ir_const(b, 64, 0));
}

void lower_alloca(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    uint64_t align = MAX(instr->operand_count > 2 ? instr->operands[2].imm : 0, PLAN_FRAME_ALIGN);
    ir_ref size = ir_umin_imm(b, ir_zext(b, lower_source(l, instr, 1), 64), SIMD_LOCAL_WINDOW_SIZE);
    ir_ref address = ir_and_imm(b, ir_add_imm(b, ir_get(b, l->stack), align - 1), -align);
    ir_ref end = ir_and_imm(b, ir_add_imm(b, ir_add(b, address, ir_trunc(b, size, 32)), PLAN_FRAME_ALIGN - 1),
                            -(uint64_t)PLAN_FRAME_ALIGN);
    lower_fault_if(l, ir_ult(b, IR_FIELD(b, local_size), end), LANES_FAULT_STACK);
    ir_set(b, l->stack, end);
    lower_result(l, instr, address);
}

void lower_stacksave(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_result(l, instr, ir_get(b, l->stack));
}

void lower_stackrestore(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_set(b, l->stack, ir_trunc(b, lower_source(l, instr, 0), 32));
}
