/* Numbers, converted with a range check. */
#pragma once

#include "base/dtype.h"
#include "base/error.h"

static inline bool arg_is_number(const gantry_arg *arg)
{
    return arg->kind == GANTRY_ARG_INT || arg->kind == GANTRY_ARG_UINT || arg->kind == GANTRY_ARG_FLOAT;
}

/* The range of an integer type. */
int64_t dtype_least(gantry_dtype dtype);
uint64_t dtype_most(gantry_dtype dtype);

/* `dtype` is a number's, and `type_name` is how errors call it. The number's own `dtype` is not looked at. */
gantry_error *number_store(void *element, gantry_dtype dtype, const gantry_arg *number, const char *type_name);
/* Stores an integer of `size` bytes that fits either as signed or as unsigned. */
gantry_error *number_store_word(void *element, size_t size, const gantry_arg *number, const char *type_name);

struct number_text {
    char text[32];
};

/* The shortest text that reads back as the same number. */
struct number_text number_text(const gantry_arg *number);
