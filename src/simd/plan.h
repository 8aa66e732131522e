/* What one kernel needs: the functions that it can reach, which of them to inline, and the layout of its memory. */
#pragma once

#include "base/map.h"
#include "ptx/ptx.h"

/* The functions that the host gives to kernels. Their numbers go into the code. */
struct simd_services {
    int (*find)(const void *owner, const char *name); /* -1 for none */
    const void *owner;
};

struct plan_func {
    const struct ptx_func *ptx;
    bool inlined;    /* at every direct call */
    bool pointed_at; /* an indirect call may reach it */
    int service;     /* for a function without a body, else -1 */
    uint32_t call_sites;
    uint32_t size;  /* instructions, with what is inlined */
    uint32_t regs;  /* likewise */
    uint32_t depth; /* of the inlining within it */
    uint64_t frame; /* bytes of local memory for itself */
    uint64_t local; /* bytes for it and its callees, each once */
    LIST(struct plan_func *) callees;
    struct plan_visit {
        enum { PLAN_NEW, PLAN_OPEN, PLAN_DONE } state;
        bool recursive;
        uint32_t next;
    } visit; /* while the call graph is walked */
};

struct plan {
    const struct ptx_module *module;
    LIST(struct plan_func *) funcs; /* the kernel first */
    struct map by_func, shared_offsets;
    uint32_t dynamic_shared_offset; /* the end of the static part, reserved bytes included, aligned */
    uint32_t static_shared;
    uint32_t slot_count;
    uint64_t instructions, registers; /* in all the functions that are compiled */
    bool unbounded_local;             /* recursion or alloca */
    bool generic_local;               /* a generic address may be local */
    bool remote_shared;               /* a shared address may be another block's */
    bool polls;                       /* some instruction reads what other threads may be writing */
    const struct sites *sites;        /* for watched code, else NULL: see watch/sites.h */
};

/* Whether the function gets code of its own. */
static inline bool plan_is_compiled(const struct plan_func *func)
{
    return func->pointed_at || (!func->inlined && func->service < 0);
}

/* `arena` must have an escape. */
gantry_error *plan_kernel(struct plan *plan, struct arena *arena, const struct ptx_module *module,
                          const struct ptx_func *kernel, const struct simd_services *services);
struct plan_func *plan_find(const struct plan *plan, const struct ptx_func *func);
/* The kernel's own line. */
struct place plan_place(const struct plan *plan);
uint32_t plan_shared_offset(const struct plan *plan, const struct ptx_var *var);

/* A call passes each argument, and gets each result, in 32-bit words. */
uint32_t plan_words(const struct ptx_var *var);
uint64_t plan_total_words(const struct ptx_var *const *vars, uint32_t count);
uint32_t plan_operand_words(const struct ptx_operand *operand);
uint64_t plan_list_words(const struct ptx_operand *list);

enum { PLAN_FRAME_ALIGN = 16 };

/* A called function's parameter is held in registers, unless its address is taken. */
static inline bool plan_in_local_memory(const struct ptx_var *var)
{
    return var->space == PTX_LOCAL || (var->space == PTX_PARAM && var->address_taken);
}

/* Whether a load or a store is one by which threads may signal to each other. */
static inline bool plan_is_watched(const struct ptx_instr *instr)
{
    return ptx_has(instr, PTX_MOD_VOLATILE) || ptx_has(instr, PTX_MOD_RELAXED) || ptx_has(instr, PTX_MOD_ACQUIRE) ||
           ptx_has(instr, PTX_MOD_RELEASE) || ptx_has(instr, PTX_MOD_CV) || ptx_has(instr, PTX_MOD_CG);
}
