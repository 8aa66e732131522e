/* The state of writing one module of LLVM IR, in which each function runs a whole warp.
 *
 * A varying value is a vector of 32 lanes, a linear one is its scalars, and a set of lanes is a 32-bit mask. Values
 * that cross blocks go through stack slots, which promote.c turns back into values: the order in which a warp runs the
 * blocks is another graph than the one that the IR's own phis describe. */
#pragma once

#include "simd/llvm/llvm.h"
#include "simd/llvm/target.h"

#include <llvm-c/Core.h>

typedef LLVMValueRef value_t;
typedef LLVMTypeRef type_t;
typedef LLVMBasicBlockRef label_t;

enum { MAX_PARTS = 2 * IR_MAX_ROWS, PER_REGISTER = 8 /* 32-bit lanes, for the AVX intrinsics */ };

/* How one IR value is held. Its parts are a vector, or a varying predicate's mask, or its bases and then its firsts. */
struct form {
    const struct ir_block *valid_in; /* where the three below may be used */
    value_t parts[MAX_PARTS];
    value_t vector;
    value_t *homes; /* a stack slot for each part, if another block uses the value */
    value_t early;  /* each lane's, where repeat.c has made it in advance */
    bool crosses, constant;

    /* For a matrix helper: where its results stay, up to which of them, and until when. */
    value_t cell;
    const struct ir_value *last_kept;
    uint64_t last_use;
};

struct emitted_block {
    label_t body, test;
    value_t waiting; /* the stack slot with the mask of the lanes that wait for it */
};

struct turns {
    label_t dispatch, pass;
    value_t index, record;  /* the running warp's */
    value_t first, running; /* warp 0's record; where the count of warps that have not ended is */
    value_t choice;
    unsigned above, below, size; /* of a record, in bytes */
    unsigned barriers, spares;
};

struct emitter {
    const struct llvm_input *input;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef b;
    type_t i1, i32, i64, pointer;
    const struct llvm_target *target;
    bool tracks_lanes;  /* the warp's `alive` and `lanes` are read */
    value_t *functions; /* by PTX function */
    value_t dispatcher;
    unsigned constants;  /* large ones, in vector arithmetic */
    struct lines *lines; /* for a debugger, else NULL */

    /* The function being written. */
    const struct ir_func *func;
    value_t function, warp, frame;
    value_t lane, block_x, warp_index; /* where the function loops over them */
    unsigned columns, rows;
    struct form *forms; /* by value */
    struct emitted_block *blocks;
    label_t done;
    struct turns turns;

    /* The block being written. */
    const struct ir_block *block;
    value_t mask;
    bool on_edge; /* in code that not all of the block's later code follows, so nothing made here may be kept */
};

/* module.c. False when memory ran out. */
bool emit_module(struct emitter *e);

static inline unsigned emit_frame_limit(bool of_kernel)
{
    return of_kernel ? SIMD_MAX_KERNEL_FRAME : SIMD_MAX_CALLED_FRAME;
}

/* flow.c */
bool emit_function(struct emitter *e, const struct ir_func *func);

/* repeat.c */
void emit_begin_repeats(struct emitter *e);
/* Stands for a saved value of a function that runs one lane at a time. */
void emit_from_early(struct emitter *e, const struct ir_value *value);
void emit_end_repeats(struct emitter *e);

/* turns.c, in the order of their use. */
void turns_prepare(struct emitter *e);
value_t turns_home(struct emitter *e, type_t type);
void turns_begin(struct emitter *e);
/* Where the running warp can keep 64 bits, or NULL when there is no more room. */
value_t turns_spare_word(struct emitter *e);
/* `living` is the stack slot with the warp's lanes. */
void turns_wait(struct emitter *e, value_t living);
void turns_end(struct emitter *e);

/* promote.c. False when memory ran out. */
bool emit_promote_slots(struct emitter *e);

/* build.c: small pieces of LLVM IR. */
type_t emit_int(struct emitter *e, unsigned bits);
/* Integers of `bits`, as many as `like` has elements. */
type_t emit_int_like(struct emitter *e, value_t like, unsigned bits);
/* A constant of `like`'s type, in every element. */
value_t emit_const_like(value_t like, uint64_t value);
value_t emit_splat(struct emitter *e, value_t scalar, unsigned count);
/* `count` elements, the nth of which is element indices[n] of `x` and `y` laid end to end. `y` may be NULL. */
value_t emit_shuffle(struct emitter *e, value_t x, value_t y, const unsigned *indices, unsigned count);
value_t emit_slice(struct emitter *e, value_t vector, unsigned first, unsigned count);
/* Lays vectors of one type end to end, overwriting the array. `count` is a power of two. */
value_t emit_concat(struct emitter *e, value_t *vectors, unsigned count);
value_t emit_intrinsic(struct emitter *e, const char *name, value_t *args, unsigned count);
value_t emit_offset(struct emitter *e, value_t pointer, int64_t bytes);
value_t emit_load(struct emitter *e, type_t type, value_t pointer, unsigned align);
value_t emit_store(struct emitter *e, value_t value, value_t pointer, unsigned align);
/* Bytes of the frame, which stay in memory. */
value_t emit_reserve(struct emitter *e, unsigned size, unsigned align);
void emit_annotate(struct emitter *e, value_t instruction, const char *kind, LLVMMetadataRef *items, size_t count);
/* Loads what does not change while the function runs. */
value_t emit_fixed(struct emitter *e, type_t type, value_t pointer, size_t offset);
value_t emit_block_pointer(struct emitter *e);
/* Calls the function whose pointer is at `offset` in struct simd_calls. */
value_t emit_call_out(struct emitter *e, size_t offset, type_t result, value_t *args, unsigned count);
/* It leaks unless emit_at() places it, so nothing that can fail may come between the two. */
label_t emit_label(struct emitter *e);
void emit_at(struct emitter *e, label_t label);
/* Branches, telling LLVM which side is rare where `rare` is either label. */
void emit_branch(struct emitter *e, value_t condition, label_t yes, label_t no, label_t rare);
/* Ends the launch where `condition` holds. `fault` is an enum lanes_fault of 32 bits. */
void emit_fault_if(struct emitter *e, value_t condition, value_t fault, value_t address);

#define EMIT_BLOCK_FIELD(e, type, field) emit_fixed(e, type, emit_block_pointer(e), offsetof(struct simd_block, field))
#define EMIT_WARP_FIELD(e, type, field) emit_fixed(e, type, (e)->warp, offsetof(struct simd_warp, field))
#define EMIT_WARP_PLACE(e, field) emit_offset(e, (e)->warp, offsetof(struct simd_warp, field))

static inline value_t emit_i32(const struct emitter *e, uint32_t value)
{
    return LLVMConstInt(e->i32, value, false);
}

static inline value_t emit_i64(const struct emitter *e, uint64_t value)
{
    return LLVMConstInt(e->i64, value, false);
}

/* forms.c: IR values in the form that a use wants. */
unsigned form_part_count(const struct emitter *e, const struct ir_value *value);
type_t form_part_type(struct emitter *e, const struct ir_value *value, unsigned part);
/* Part `part` of what `value` is when it is held as `shape_of` is. */
value_t form_part_as(struct emitter *e, const struct ir_value *value, const struct ir_value *shape_of, unsigned part);
value_t form_base(struct emitter *e, const struct ir_value *value, unsigned row);
value_t form_first(struct emitter *e, const struct ir_value *value, unsigned row);
value_t form_vector(struct emitter *e, const struct ir_value *value);
/* A predicate as a mask, with anything in the lanes that are off. */
value_t form_mask(struct emitter *e, const struct ir_value *value);
/* Whether a predicate has this form at little or no cost. */
bool form_has_mask(struct emitter *e, const struct ir_value *value);
bool form_has_vector(struct emitter *e, const struct ir_value *value);
value_t form_mask_to_vector(struct emitter *e, value_t mask);
value_t form_vector_to_mask(struct emitter *e, value_t vector);
/* Only `count` lanes, from lane `first` on, going by `direction`. */
value_t form_mask_part(struct emitter *e, value_t mask, unsigned first, int direction, unsigned count);
void form_define(struct emitter *e, const struct ir_value *value, const value_t *parts);
/* Either form may be NULL. LLVM drops the one that is never used. */
void form_define_predicate(struct emitter *e, const struct ir_value *value, value_t vector, value_t mask);
void form_define_vector(struct emitter *e, const struct ir_value *value, value_t vector);

/* arithmetic.c: a pure operation on scalars or on vectors. */
value_t emit_arithmetic(struct emitter *e, const struct ir_value *value, value_t *args);
value_t emit_on_vectors(struct emitter *e, const struct ir_value *value);
/* estimate.c */
value_t emit_rsqrt(struct emitter *e, value_t x);
/* predicates.c: a pure operation whose result is a varying predicate. */
void emit_predicate(struct emitter *e, const struct ir_value *value);
/* values.c */
void emit_value(struct emitter *e, const struct ir_value *value);
/* Runs a helper on vectors; its results are then read with emit_read_slot(). */
void emit_helper(struct emitter *e, enum lanes_helper helper, uint64_t imm, const value_t *vectors, unsigned count);
value_t emit_first_lane(struct emitter *e);
value_t emit_in_first_lane(struct emitter *e, const struct ir_value *value);
value_t emit_slot_place(struct emitter *e, unsigned slot);
void emit_write_slot(struct emitter *e, unsigned slot, value_t vector);
value_t emit_read_slot(struct emitter *e, unsigned slot, unsigned bits);
/* cells.c: fragments of matrices that stay in memory. The first makes the cells, in the entry block. */
void cells_assign(struct emitter *e);
/* The cell that holds an operand, or NULL. */
value_t cells_find(const struct emitter *e, const struct ir_value *user, unsigned arg);
/* Fills the slots from `arg` on in a cheaper way than with vectors, if there is one, and returns how many. */
unsigned cells_fetch(struct emitter *e, const struct ir_value *user, unsigned arg);
void cells_keep(struct emitter *e, const struct ir_value *helper);
/* access.c */
void emit_access(struct emitter *e, const struct ir_value *value);
/* local.c: an access to one offset of every lane's local memory. */
void emit_local_access(struct emitter *e, const struct ir_value *value, value_t *elements);
