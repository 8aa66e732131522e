/* Atomics, mbarriers and asynchronous copies. */
#include "simd/lanes/async.h"
#include "simd/lower/lowerer.h"

unsigned lower_update_op(struct lowerer *l, const struct ptx_instr *instr)
{
    static const enum ptx_mod ops[] = {PTX_MOD_ADD, PTX_MOD_MIN, PTX_MOD_MAX, PTX_MOD_AND,  PTX_MOD_OR,
                                       PTX_MOD_XOR, PTX_MOD_INC, PTX_MOD_DEC, PTX_MOD_EXCH, PTX_MOD_CAS};
    for (unsigned op = 0; op < ARRAY_LEN(ops); op++) {
        if (ptx_has(instr, ops[op]))
            return op;
    }
    lower_unsupported(l, "it names no operation");
}

uint64_t lower_update_of(struct lowerer *l, const struct ptx_instr *instr)
{
    enum ptx_type type = instr->types[0];
    union update update = {.imm = 0};
    update.op = lower_update_op(l, instr);
    update.format = type == PTX_F16 || type == PTX_F16X2     ? UPDATE_HALF
                    : type == PTX_BF16 || type == PTX_BF16X2 ? UPDATE_BFLOAT
                    : ptx_type_class(type) == PTX_FLOAT      ? UPDATE_FLOAT
                    : ptx_type_class(type) == PTX_SIGNED     ? UPDATE_SIGNED
                                                             : UPDATE_UNSIGNED;
    update.size = ptx_type_bits(type) / 8;
    update.count = 1;
    return update.imm;
}

/* `operands` starts at the address. Leaves the old values in `results`, from index 1. */
static void update_at(struct lowerer *l, const struct ptx_instr *instr, const struct ptx_operand *operands,
                      ir_ref *results)
{
    union update update = {.imm = lower_update_of(l, instr)};
    enum simd_space space;
    ir_ref args[1 + MAX_ELEMENTS] = {lower_address(l, &operands[0], instr->space, &space)};
    unsigned elements = lower_read_elements(l, &operands[1], args + 1), count = 1 + elements;
    if (update.op == UPDATE_CAS)
        count += lower_read_elements(l, &operands[2], args + count);
    if (space == SIMD_LOCAL)
        lower_unsupported(l, "local memory has no atomics");
    update.space = space;
    update.count = update.size == 16 ? 1 : elements;
    lower_helper(l, LANES_ATOMIC, update.imm, args, count, results, results ? 1 + elements : 0,
                 update.size >= 8 ? 64 : 32);
}

/* Every update both acquires and releases, so the instruction's own ordering needs nothing more. */
void lower_atom(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    bool returns = instr->op == PTX_OP_ATOM;
    ir_ref results[1 + MAX_ELEMENTS];
    update_at(l, instr, &instr->operands[returns], returns ? results : NULL);
    if (returns)
        lower_write_elements(l, &instr->operands[0], results + 1);
}

static ir_ref step_mbarrier(struct lowerer *l, const struct ptx_instr *instr, unsigned operand, enum mbarrier_step step,
                            ir_ref count)
{
    ir_ref args[] = {lower_generic_address(l, &instr->operands[operand], instr->space), count}, state;
    lower_helper(l, LANES_MBARRIER, step, args, ARRAY_LEN(args), &state, 1, 64);
    return state;
}

void lower_mbarrier_init(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    step_mbarrier(l, instr, 0, MBARRIER_INIT, lower_source(l, instr, 1));
}

void lower_mbarrier_inval(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    step_mbarrier(l, instr, 0, MBARRIER_READ, ir_const(b, 32, 0));
}

void lower_mbarrier_expect_tx(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    step_mbarrier(l, instr, 0, MBARRIER_EXPECT, lower_source(l, instr, 1));
}

void lower_mbarrier_complete_tx(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    step_mbarrier(l, instr, 0, MBARRIER_COMPLETE, lower_source(l, instr, 1));
}

void lower_mbarrier_arrive(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref count = instr->operand_count > 2 ? lower_source(l, instr, 2) : ir_const(b, 32, 1);
    if (ptx_has(instr, PTX_MOD_EXPECT_TX)) {
        step_mbarrier(l, instr, 1, MBARRIER_EXPECT, count);
        count = ir_const(b, 32, 1);
    }
    lower_result(l, instr,
                 step_mbarrier(l, instr, 1,
                               instr->op == PTX_OP_MBARRIER_ARRIVE ? MBARRIER_ARRIVE : MBARRIER_ARRIVE_DROP, count));
}

/* A phase is over once the parity has changed. A state's lowest bit is its parity. */
void lower_mbarrier_wait(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref awaited = ir_trunc(b, lower_source(l, instr, 2), 32);
    ir_ref now = ir_trunc(b, step_mbarrier(l, instr, 1, MBARRIER_READ, ir_const(b, 32, 0)), 32);
    lower_result(l, instr, ir_ne_imm(b, ir_and_imm(b, ir_xor(b, now, awaited), 1), 0));
}

void lower_mbarrier_pending_count(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    ir_ref state = ir_trunc(b, lower_source(l, instr, 1), 32);
    lower_result(l, instr, ir_and_imm(b, ir_lshr_imm(b, state, MBARRIER_PENDING_SHIFT), low_bits(MBARRIER_COUNT_BITS)));
}

/* The thread's copies are done, so its arrival comes at once. Without .noinc it first adds what it then takes. */
void lower_cp_async_mbarrier_arrive(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    step_mbarrier(l, instr, 0, ptx_has(instr, PTX_MOD_NOINC) ? MBARRIER_ARRIVE : MBARRIER_READ, ir_const(b, 32, 1));
}

void lower_st_async(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    const struct ptx_operand *data = &instr->operands[1];
    unsigned count = ptx_element_count(data);
    if (instr->operand_count < 3)
        lower_unsupported(l, NULL);
    if (instr->op == PTX_OP_ST_ASYNC)
        lower_st(l, b, instr);
    else
        update_at(l, instr, instr->operands, NULL);
    step_mbarrier(l, instr, 2, MBARRIER_COMPLETE, ir_const(b, 32, count * ptx_type_bits(instr->types[0]) / 8));
}

void lower_red_async(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    lower_st_async(l, b, instr);
}

/* cp.async [target], [source], size{, bytes to read | ignore the source}{, cache policy} */
ir_ref lower_copied_bytes(struct lowerer *l, const struct ptx_instr *instr)
{
    struct ir_builder *b = &l->b;
    uint64_t size = instr->operands[2].imm;
    if (size != 4 && size != 8 && size != 16)
        lower_unsupported(l, "the size must be 4, 8 or 16");
    ir_ref wanted = instr->operand_count > 3U + ptx_has(instr, PTX_MOD_L2_CACHE_HINT) ? lower_source(l, instr, 3)
                                                                                      : ir_const(b, 32, size);
    return wanted->bits == 1 ? ir_select(b, wanted, ir_const(b, 32, 0), ir_const(b, 32, size)) : wanted;
}

void lower_cp_async(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    (void)b;
    uint64_t size = instr->operands[2].imm;
    ir_ref wanted = lower_copied_bytes(l, instr);
    if (!ir_is_const(wanted) || wanted->imm != size) {
        ir_ref args[] = {lower_generic_address(l, &instr->operands[0], PTX_SHARED),
                         lower_generic_address(l, &instr->operands[1], PTX_GLOBAL), wanted};
        lower_helper(l, LANES_COPY_PART, size, args, ARRAY_LEN(args), NULL, 0, 32);
        return;
    }
    enum simd_space space;
    ir_ref words[4];
    struct ir_access access = {.space = SIMD_GLOBAL, .bits = 32, .count = size / 4};
    lower_load(l, access, lower_address(l, &instr->operands[1], PTX_GLOBAL, &space), words);
    access.space = SIMD_SHARED;
    lower_store(l, access, lower_address(l, &instr->operands[0], PTX_SHARED, &space), words);
}

/* The source's space is the second among the modifiers. */
static enum ptx_space source_space(const struct ptx_instr *instr)
{
    enum ptx_space space = PTX_GLOBAL;
    for (unsigned i = 0; i < PTX_MAX_MODS; i++) {
        if (instr->mods[i] == PTX_MOD_GLOBAL)
            space = PTX_GLOBAL;
        else if (instr->mods[i] == PTX_MOD_SHARED || instr->mods[i] == PTX_MOD_SHARED_CTA ||
                 instr->mods[i] == PTX_MOD_SHARED_CLUSTER)
            space = PTX_SHARED;
    }
    return space;
}

/* cp.async.bulk [target], [source], size{, [mbarrier]}{, blocks}{, cache policy} */
static void copy_bulk(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr, uint64_t update)
{
    bool signals = instr->operand_count > 3 && instr->operands[3].kind == PTX_OPERAND_ADDRESS;
    bool multicast = signals && instr->operand_count > 4 && ptx_type_bits(instr->operands[4].type) == 16;
    ir_ref args[] = {lower_generic_address(l, &instr->operands[0], instr->space),
                     lower_generic_address(l, &instr->operands[1], source_space(instr)), lower_source(l, instr, 2),
                     signals ? lower_generic_address(l, &instr->operands[3], PTX_SHARED) : ir_const(b, 64, 0),
                     multicast ? lower_source(l, instr, 4) : ir_const(b, 32, 0)};
    lower_helper(l, LANES_COPY_BULK, update, args, ARRAY_LEN(args), NULL, 0, 32);
}

void lower_cp_async_bulk(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    union update plain = {.imm = 0};
    plain.op = UPDATE_EXCHANGE;
    copy_bulk(l, b, instr, plain.imm);
}

void lower_cp_reduce_async_bulk(struct lowerer *l, struct ir_builder *b, const struct ptx_instr *instr)
{
    copy_bulk(l, b, instr, lower_update_of(l, instr));
}
