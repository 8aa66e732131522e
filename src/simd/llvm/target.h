/* The processor that code is made for. */
#pragma once

#include "base/error.h"

#include <llvm-c/Error.h>

struct llvm_target {
    const char *triple, *processor, *features;
    bool chosen;    /* by GANTRY_CPU_TARGET */
    bool modern;    /* it is known to have AVX2 and FMA */
    bool gathers;   /* it has a quick gather instruction */
    bool estimates; /* refining its estimate of a root is quicker than dividing */
    bool avx2;      /* and no more: its masks are vectors */
};

/* Starts LLVM at the first call. */
const struct llvm_target *llvm_target(void);
/* Takes over one of LLVM's errors, or none. */
gantry_error *llvm_error(LLVMErrorRef failure, const char *doing);
