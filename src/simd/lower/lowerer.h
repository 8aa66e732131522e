/* The state of lowering one function, for the lowerings that deal in control flow, calls and addresses. */
#pragma once

#include "simd/lower/lower.h"
#include "simd/plan.h"

/* Where a local variable or a parameter of a call is, in the function that is being lowered. */
struct binding {
    ir_ref local;        /* its address in local memory, or NULL */
    uint32_t first_word; /* else the IR variable that holds its first 32 bits; the others follow */
    bool of_kernel;      /* neither: it is one of the kernel's own parameters */
};

/* One PTX function's body: the function itself, or a callee that is being inlined. */
struct body {
    const struct ptx_func *ptx;
    uint32_t *registers;      /* each one's IR variable; a 128-bit register has the next one too */
    struct ir_block **labels; /* by instruction */
    struct ir_block *end;     /* where ret goes */
    uint32_t carry;
    uint32_t *doubts; /* in watched code: by register, an IR variable */
};

struct lowerer {
    struct ir_builder b;
    const struct plan *plan;
    const uint32_t *block_shape; /* zeros where only the launch knows */
    struct map bindings;
    struct body *body;
    const struct ptx_instr *instr;
    ir_ref guard;   /* of a pure instruction, or NULL */
    uint32_t stack; /* the variable that holds the first free local address */
    struct ir_block *exit;
    gantry_error **error; /* set before a jump to the arena's escape */
};

/* What holds for a block of this shape, but for what depends on the called functions. */
struct ir_target lower_target(const struct plan *plan, const uint32_t block[3]);
/* Lowers a kernel, or a function that is called and not inlined. `arena` must have an escape. */
struct ir_func *lower_function(struct arena *arena, struct ir_budget *budget, gantry_error **error,
                               const struct plan *plan, const struct plan_func *func, const struct ir_target *target,
                               const uint32_t block_shape[3]);

/* Lowers a function's instructions in place, taking its arguments from `words` and leaving its results there. */
void lower_body(struct lowerer *l, const struct ptx_func *func, ir_ref *words);
/* The same for a body or a service, with `params` words in and `results` out. */
void lower_callee(struct lowerer *l, const struct plan_func *callee, ir_ref *words, uint32_t params, uint32_t results);
struct binding *lower_binding(struct lowerer *l, const struct ptx_var *var);

/* A value, or a .param variable, as 32-bit words; each returns how many. */
uint32_t lower_read_words(struct lowerer *l, const struct ptx_operand *operand, ir_ref *words);
uint32_t lower_write_words(struct lowerer *l, const struct ptx_operand *operand, const ir_ref *words);

/* The elements of a scalar, vector or 128-bit operand, which counts as two of 64 bits; each returns how many. */
enum { MAX_ELEMENTS = 16 };
unsigned lower_read_elements(struct lowerer *l, const struct ptx_operand *operand, ir_ref *elements);
unsigned lower_write_elements(struct lowerer *l, const struct ptx_operand *operand, const ir_ref *elements);

/* Addresses in the shared, local and const spaces, and in a kernel's param space, have 32 bits. */
ir_ref lower_variable_address(struct lowerer *l, const struct ptx_var *var);
/* The address that an operand names, and the space in which to use it. */
ir_ref lower_address(struct lowerer *l, const struct ptx_operand *operand, enum ptx_space space, enum simd_space *out);

/* Loads `access.count` elements, or stores them. */
void lower_load(struct lowerer *l, struct ir_access access, ir_ref address, ir_ref *elements);
void lower_store(struct lowerer *l, struct ir_access access, ir_ref address, const ir_ref *elements);

/* The update (lanes/update.h) that an atomic or a reduction makes. */
uint64_t lower_update_of(struct lowerer *l, const struct ptx_instr *instr);
unsigned lower_update_op(struct lowerer *l, const struct ptx_instr *instr); /* its enum update_op alone */

ir_ref lower_special(struct lowerer *l, const struct ptx_operand *operand);
ir_ref lower_lane(struct lowerer *l);

/* As lower_helper(), for a collective among the lanes of `members`. */
void lower_collective(struct lowerer *l, enum lanes_helper helper, uint64_t imm, ir_ref members, const ir_ref *args,
                      unsigned arg_count, ir_ref *results, unsigned result_count, unsigned result_bits);
/* Calls the host, for results of 32 bits. */
void lower_host_call(struct lowerer *l, enum simd_host_call call, uint64_t imm, const ir_ref *args, unsigned arg_count,
                     ir_ref *results, unsigned result_count);
/* Ends the launch if any lane has `condition` set. */
void lower_fault_if(struct lowerer *l, ir_ref condition, enum lanes_fault fault);

/* Parts of warp operations and of cp.async. */
ir_ref lower_members(struct lowerer *l, const struct ptx_instr *instr);
ir_ref lower_shuffle_source(struct lowerer *l, const struct ptx_instr *instr, ir_ref *valid);
ir_ref lower_copied_bytes(struct lowerer *l, const struct ptx_instr *instr);

/* For watched code (watch/): at the start of a body, before an instruction's guard, and in place of its lowering. */
void lower_open_doubts(struct lowerer *l);
void lower_watched_guard(struct lowerer *l, const struct ptx_instr *instr);
void lower_watched(struct lowerer *l, const struct ptx_instr *instr, lower_fn *lowering);

/* What is lowered between these two runs only where `condition` is set. */
struct ir_block *lower_if(struct lowerer *l, ir_ref condition);
void lower_end_if(struct lowerer *l, struct ir_block *after);
