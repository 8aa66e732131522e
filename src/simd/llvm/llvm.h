/* From IR to machine code in this process. Nothing outside this folder sees LLVM. */
#pragma once

#include "base/cache.h"
#include "base/error.h"
#include "simd/ir/ir.h"
#include "simd/plan.h"

/* A kernel and the functions that it calls, after the passes. */
struct llvm_input {
    struct arena *arena; /* without an escape: LLVM's objects must be disposed of */
    const struct plan *plan;
    struct ir_func *const *funcs; /* the kernel first */
    uint32_t func_count;
    bool waits;
    const char *symbol; /* the name for the kernel's entry */
};

/* Appends a relocatable object for the host's processor, or for the one that GANTRY_CPU_TARGET names. */
gantry_error *llvm_compile(struct text *object, const struct llvm_input *input);
/* Folds in everything about the processor that the object depends on. It comes first, as it starts LLVM. */
gantry_error *llvm_describe_target(struct cache_key *key);

struct llvm_code;

/* Loads an object, whose `symbol` no loaded object may have. `name` is the kernel's. */
gantry_error *llvm_load(struct llvm_code **out, simd_entry **entry, const void *object, size_t size, const char *symbol,
                        const char *name);
void llvm_unload(struct llvm_code *code);
