/* Kinds of number. */
#pragma once

#include "gantry.h"

#include <stdbool.h>

static inline bool dtype_is_float(gantry_dtype dtype)
{
    return dtype >= GANTRY_F16 && dtype <= GANTRY_F64;
}
