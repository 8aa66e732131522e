/* How an operation reads a call's words, in order, and gives its results. */
#pragma once

#include "bindings/java/jni/call.h"

#include <string.h>

static inline int64_t word(struct call *call)
{
    return *call->words++;
}

static inline void *pointer(struct call *call)
{
    return (void *)word(call);
}

static inline void *memory(struct call *call)
{
    int64_t index = word(call);
    return index < 0 ? NULL : call->memory[index];
}

static inline double seconds(struct call *call)
{
    return (double)word(call) / 1e9;
}

/* Lists lie in the call's scratch room. */

/* A count, and three words for each: its kind, type and direction; its count; its value. Members follow a struct. */
gantry_arg *read_args(struct call *call, size_t *count);
/* The same, for an operation that always takes the same number. */
gantry_arg *read_known_args(struct call *call);
/* A count, and so many texts. None is NULL. */
const char *const *read_strings(struct call *call);
/* A count, and three words for each: its name, its data and its size. */
gantry_input *read_inputs(struct call *call, size_t *count);
/* The flags, and the lists of texts in the order of the struct. */
gantry_program_options read_program_options(struct call *call);
/* The flags of this one launch, its stream, and the settings of Kernel.java. */
gantry_launch_options read_launch_options(struct call *call);

static inline gantry_error *answer(struct call *call, const int64_t *results, size_t size)
{
    memcpy(call->results, results, size);
    call->result_count = size / sizeof *results;
    return NULL;
}

/* Sets the results, and stands for success. */
#define ANSWER(call, ...) answer(call, (const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}))
