/* Products of narrow floats, rounded as an sm_90 card rounds them.
 *
 * A tensor core adds a block of exact products and the running sum in one step. It aligns them all to the largest
 * exponent, cuts each off 25 bits below that, adds exactly, and rounds once: toward zero for a float, to nearest for
 * a half. The exponent of a product is the sum of its factors', even where the significands multiply to 2 or more. */
#include "simd/lanes/matrix.h"
#include "simd/lanes/minifloat.h"

#include <float.h>
#include <math.h>

enum { WIDTH = MATRIX_PANEL_WIDTH, MAX_DEPTH = 64, MAX_BLOCK = 16 };

#define KEPT_RANGE 0x1p25
#define LEAST_SCALE 0x1p-133 /* what the terms are aligned to at the least */

/* The card widens 8-bit floats to halves first, so their subnormal numbers count as those would. */
static const struct format {
    enum minifloat_format code;
    unsigned bits, exponent_bits, padding_bits;
    double least_normal;
} formats[PTX_TYPE_COUNT] = {
    [PTX_F16] = {MINIFLOAT_F16, 16, 5, 0, 0x1p-14},     [PTX_BF16] = {MINIFLOAT_BF16, 16, 8, 0, 0x1p-126},
    [PTX_TF32] = {MINIFLOAT_TF32, 19, 8, 13, 0x1p-126}, [PTX_F32] = {MINIFLOAT_F32, 32, 8, 0, 0x1p-126},
    [PTX_E4M3] = {MINIFLOAT_E4M3, 8, 4, 0, 0x1p-14},    [PTX_E5M2] = {MINIFLOAT_E5M2, 8, 5, 0, 0x1p-14},
};

/* Eight columns of B. */
struct panel {
    double values[MAX_DEPTH][WIDTH], finite_parts[MAX_DEPTH][WIDTH], scales[MAX_DEPTH][WIDTH];
    bool finite;
};

/* The elements of a row of A whose products are added in one step. */
struct block {
    double values[MAX_BLOCK], scales[MAX_BLOCK];
    uint8_t places[MAX_BLOCK];
    unsigned count;
    bool finite;
};

/* minifloat_decode(), but for the normal numbers, which only need their fields moved. */
static inline double decode(const struct format *format, uint64_t element)
{
    uint64_t bits = element >> format->padding_bits << (64 - format->bits), magnitude = bits << 1;
    uint64_t exponent = magnitude >> (64 - format->exponent_bits), top = (UINT64_C(1) << format->exponent_bits) - 1;
    if (UNLIKELY(exponent - 1 >= top - 1))
        return minifloat_decode(format->code, element);
    magnitude = (magnitude >> (12 - format->exponent_bits)) + ((1023 - top / 2) << 52);
    return (union matrix_double){(bits & UINT64_C(1) << 63) | magnitude}.value;
}

static inline uint32_t encode(const struct format *format, double value)
{
    if (format->code != MINIFLOAT_F32 || isnan(value))
        return minifloat_encode(format->code, value, MINIFLOAT_RN);
    return lanes_bits((float)value);
}

static inline double keep_bits(double value, uint64_t mask)
{
    return (union matrix_double){(union matrix_double){.value = value}.bits & mask}.value;
}

/* 2 to the exponent with which `value` is stored, or 0 for a zero. */
static inline double scale_of(double value, const struct format *format)
{
    return value != 0 ? MAX(keep_bits(value, UINT64_C(0x7ff) << 52), format->least_normal) : 0;
}

static inline double round_sum(double sum, const struct format *format)
{
    /* Though a float is cut, it overflows to infinity. */
    bool to_nearest = format->code == MINIFLOAT_F16 || fabs(sum) >= 0x1p128;
    if (!to_nearest && fabs(sum) >= format->least_normal)
        return keep_bits(sum, ~low_bits(DBL_MANT_DIG - FLT_MANT_DIG));
    uint32_t bits = minifloat_encode(format->code, sum, to_nearest ? MINIFLOAT_RN : MINIFLOAT_RZ);
    return decode(format, bits) + 0.0; /* a zero is never negative */
}

/* What IEEE arithmetic makes of one column. It tells infinities and NaNs, as no product overflows a double. */
static double plain_sum(const struct block *block, const struct panel *panel, unsigned column, double sum)
{
    for (unsigned i = 0; i < block->count; i++)
        sum += block->values[i] * panel->values[block->places[i]][column];
    return sum;
}

static inline double finite_part(double value)
{
    return isfinite(value) ? value : 0;
}

static void add_block(const struct block *block, const struct panel *panel, const struct format *format,
                      double sums[WIDTH])
{
    double largest[WIDTH], factors[WIDTH], totals[WIDTH];
    for (unsigned j = 0; j < WIDTH; j++)
        largest[j] = MAX(scale_of(sums[j], format), LEAST_SCALE);
    for (unsigned i = 0; i < block->count; i++) {
        const double *scales = panel->scales[block->places[i]];
#pragma GCC unroll 4
        for (unsigned j = 0; j < WIDTH; j++)
            largest[j] = MAX(block->scales[i] * scales[j], largest[j]);
    }
    for (unsigned j = 0; j < WIDTH; j++) {
        factors[j] = KEPT_RANGE / largest[j];
        totals[j] = (int32_t)(finite_part(sums[j]) * factors[j]);
    }
    /* A term is below 2^27, and the cast cuts it. */
    for (unsigned i = 0; i < block->count; i++) {
        const double *values = panel->finite_parts[block->places[i]];
        double value = finite_part(block->values[i]);
#pragma GCC unroll 4
        for (unsigned j = 0; j < WIDTH; j++)
            totals[j] += (int32_t)(value * values[j] * factors[j]);
    }
    for (unsigned j = 0; j < WIDTH; j++) {
        double plain = block->finite && panel->finite ? sums[j] : plain_sum(block, panel, j, sums[j]);
        sums[j] = isfinite(plain) ? round_sum(totals[j] * largest[j] * (1 / KEPT_RANGE), format) : plain;
    }
}

/* Most forms take one step. wmma takes tf32 four at a time, and 8-bit floats go in two steps, pair by pair in turn. */
static unsigned step_of(union matrix_form form, unsigned term)
{
    if (form.wmma && form.a_type == PTX_TF32)
        return term / 4;
    return ptx_type_bits(form.a_type) == 8 ? term / 2 % 2 : 0;
}

static void multiply_row(const struct matrix_product *p, const uint8_t *steps, unsigned row, const struct panel *panel,
                         uint64_t elements[WIDTH])
{
    const struct format *a = &formats[p->form.a_type], *c = &formats[p->form.c_type], *d = &formats[p->form.d_type];
    struct block blocks[2];
    blocks[0].count = blocks[1].count = 0;
    blocks[0].finite = blocks[1].finite = true;
    for (unsigned i = 0; i < p->terms; i++) {
        struct block *block = &blocks[steps[i]];
        double value = decode(a, p->a[row * p->terms + i]);
        block->finite &= isfinite(value) != 0;
        block->values[block->count] = value;
        block->scales[block->count] = scale_of(value, a);
        block->places[block->count++] = p->places[row * p->terms + i];
    }

    /* With 8-bit floats, C stays outside the tensor core and is added last. */
    bool c_last = a->code == MINIFLOAT_E4M3 || a->code == MINIFLOAT_E5M2;
    double sums[WIDTH];
    for (unsigned j = 0; j < WIDTH; j++)
        sums[j] = c_last ? 0 : decode(c, elements[j]);
    for (unsigned step = 0; step < ARRAY_LEN(blocks) && blocks[step].count; step++)
        add_block(&blocks[step], panel, c == d ? c : &formats[PTX_F32], sums);
    for (unsigned j = 0; j < WIDTH; j++) {
        double sum = c_last ? sums[j] + decode(c, elements[j]) : sums[j];
        elements[j] = encode(d, sum);
    }
}

void matrix_multiply_floats(struct matrix_product *product)
{
    const struct format *b = &formats[product->form.b_type];
    uint8_t steps[2 * MAX_BLOCK];
    for (unsigned i = 0; i < product->terms; i++)
        steps[i] = step_of(product->form, i);
    for (unsigned first = 0; first < product->columns; first += WIDTH) {
        struct panel panel;
        panel.finite = true;
        for (unsigned i = 0; i < product->b_length; i++) {
            for (unsigned j = 0; j < WIDTH; j++) {
                panel.values[i][j] = decode(b, product->b[(first + j) * product->b_length + i]);
                panel.finite &= isfinite(panel.values[i][j]) != 0;
                panel.finite_parts[i][j] = finite_part(panel.values[i][j]);
                panel.scales[i][j] = scale_of(panel.values[i][j], b);
            }
        }
        for (unsigned row = 0; row < product->rows; row++)
            multiply_row(product, steps, row, &panel, &product->sums[row * product->columns + first]);
    }
}
