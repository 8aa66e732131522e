/* For helpers whose loops the C compiler is to turn into vector code. Their files end in _wide.c, and are built for
 * that. */
#pragma once

#include "simd/lanes/lanes.h"

#include <string.h>

/* Such a function gets a second copy for processors with wider vectors, with all that it calls inside. */
#ifdef __x86_64__
#define WIDE static __attribute__((target_clones("avx2", "default")))
#define WIDE_FMA static __attribute__((target_clones("fma", "default")))
#else
#define WIDE static
#define WIDE_FMA static
#endif
#define INSIDE_WIDE SPECIALISED

enum { FLOAT_FRACTION_BITS = 23, FLOAT_BIAS = 127, FLOAT_TOP_EXPONENT = 255, DOUBLE_EXTRA_BITS = 29 };

/* Biased. */
INSIDE_WIDE int32_t wide_exponent(uint32_t bits)
{
    return bits >> FLOAT_FRACTION_BITS & FLOAT_TOP_EXPONENT;
}

/* Rounds toward zero or, with `nearest`, to nearest with ties away from zero. */
INSIDE_WIDE float wide_narrow(double value, bool nearest)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + ((uint64_t)nearest << (DOUBLE_EXTRA_BITS - 1))) >> DOUBLE_EXTRA_BITS << DOUBLE_EXTRA_BITS;
    memcpy(&value, &bits, sizeof value);
    return (float)value;
}
