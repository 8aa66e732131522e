/* The options of a call that loads or links code. Nothing here needs the lock. */
#pragma once

#include "cpu/core/driver.h"

/* Where a call's JIT options want their answers. The other options ask for things that a GPU's compiler does. */
struct jit_options {
    struct jit_log {
        char *text;
        size_t capacity;
        void **length;
    } info, errors;
    void **wall_time;
    uint64_t start;
};

CUresult jit_options_read(struct jit_options *jit, unsigned count, const CUjit_option *options, void **values);
/* Answers the options. Unless `status` is success, the error log gets the reason of the call in progress. */
CUresult jit_options_finish(const struct jit_options *jit, CUresult status);
