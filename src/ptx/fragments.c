/* How many registers each matrix of an mma or a wmma instruction takes in one thread, and of which type. */
#include "ptx/opcode.h"

/* The fragment of a matrix of `count` elements, in the notation of a signature. */
static const char *fragment(struct parser *p, enum ptx_type type, unsigned count)
{
    enum ptx_type packed = type == PTX_F32 || type == PTX_F64 || type == PTX_S32 ? type : PTX_B32;
    unsigned width = count * ptx_type_bits(type) / ptx_type_bits(packed) / PTX_WARP_SIZE;
    return arena_printf(&p->module_arena, "%ux%s", width, ptx_type_name(packed));
}

/* An A or a B of halves takes eight registers in wmma, whatever its shape. */
static const char *wmma_factor(struct parser *p, enum ptx_type type, unsigned count)
{
    return type == PTX_F16 ? "8xb32" : fragment(p, type, count);
}

const char *fragment_signature(struct parser *p, const struct ptx_instr *instr)
{
    unsigned m = instr->shape[0], n = instr->shape[1], k = instr->shape[2];
    const uint8_t *types = instr->types;
    struct arena *arena = &p->module_arena;
    if (instr->op == PTX_OP_WMMA_STORE)
        return arena_printf(arena, "[], %s, u32?", fragment(p, types[0], m * n));
    if (instr->op == PTX_OP_WMMA_LOAD) {
        const char *loaded = ptx_has(instr, PTX_MOD_C)
                                 ? fragment(p, types[0], m * n)
                                 : wmma_factor(p, types[0], (ptx_has(instr, PTX_MOD_A) ? m : n) * k);
        return arena_printf(arena, "=%s, [], u32?", loaded);
    }
    if (instr->op == PTX_OP_WMMA_MMA) {
        /* With halves, only the types of D and C are written. */
        enum ptx_type factor = types[2] ? types[1] : PTX_F16;
        return arena_printf(arena, "=%s, %s, %s, %s", fragment(p, types[0], m * n), wmma_factor(p, factor, m * k),
                            wmma_factor(p, factor, k * n), fragment(p, types[types[2] ? 3 : 1], m * n));
    }
    /* With halves, m8n8k4 does four products at once. A sparse A stores half its elements. */
    unsigned products = m == 8 && types[1] == PTX_F16 ? 4 : 1;
    bool sparse = ptx_has(instr, PTX_MOD_SP) || ptx_has(instr, PTX_MOD_SP_ORDERED_METADATA);
    return arena_printf(arena, "=%s, %s, %s, %s%s", fragment(p, types[0], products * m * n),
                        fragment(p, types[1], products * m * k >> sparse), fragment(p, types[2], products * k * n),
                        fragment(p, types[3], products * m * n), sparse ? ", b32, #u32" : "");
}
