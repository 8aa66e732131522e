/* The commonest products, with eight columns to a vector. The results are those of matrix_float.c and matrix_product.c,
 * bit for bit. Whatever is out of the ordinary, in the form or in the numbers, is left to those. */
#include "simd/lanes/matrix.h"
#include "simd/lanes/minifloat.h"
#include "simd/lanes/wide.h"

#include <math.h>

enum {
    WIDTH = MATRIX_PANEL_WIDTH,
    MAX_SUMS = 256,
    KEPT_BITS = 25,
    /* With factors within 2 to the plus or minus RANGE, and sums within its square, floats hold every term exactly. */
    RANGE = 36,
    LEAST_LARGEST = -100,
    NO_EXPONENT = -1000 /* of a zero */
};

/* A word holds the elements of a line that one register does. They are decoded into planes: the first element of
 * every word, then the second of every word, and so on. */
struct factor {
    uint32_t words[MATRIX_MAX_REGISTERS * LANES];
    float values[MATRIX_MAX_ELEMENTS];
    int32_t exponents[MATRIX_MAX_ELEMENTS];
    unsigned plane; /* its size */
};

struct wide_product {
    struct factor a; /* by rows */
    struct factor b; /* in panels of WIDTH columns, each word by word */
    uint32_t sums[MAX_SUMS];
    unsigned rows, columns;
};

INSIDE_WIDE void make_panels(uint32_t *restrict panels, const uint32_t *restrict lines, unsigned count, unsigned length)
{
    for (unsigned first = 0; first < count; first += WIDTH, panels += WIDTH * length, lines += WIDTH * length) {
        for (unsigned word = 0; word < length; word++) {
            for (unsigned j = 0; j < WIDTH; j++)
                panels[word * WIDTH + j] = lines[j * length + word];
        }
    }
}

/* Returns whether the element is out of the ordinary. */
INSIDE_WIDE int32_t decode_float(struct factor *f, size_t at, uint32_t word, enum ptx_type type)
{
    int32_t exponent, odd;
    if (type == PTX_F16) {
        int32_t stored = word >> 26 & 31, significand = (word >> 16 & 0x3ff) | (stored != 0) << 10;
        odd = stored == 31;
        exponent = MAX(stored, 1) - 15;
        float unit = lanes_float((exponent - 10 + FLOAT_BIAS) << FLOAT_FRACTION_BITS | (word & INT32_MIN));
        word = lanes_bits((float)significand * unit);
    } else {
        word &= type == PTX_BF16 ? 0xffff0000 : 0xffffe000;
        exponent = wide_exponent(word) - FLOAT_BIAS;
        odd = (word << 1 != 0) & ((uint32_t)(exponent + RANGE) > 2 * RANGE);
    }
    f->values[at] = lanes_float(word);
    f->exponents[at] = word << 1 ? exponent : NO_EXPONENT;
    return odd;
}

INSIDE_WIDE int32_t decode_floats(struct factor *f, enum ptx_type type)
{
    int32_t odd = 0;
    size_t plane = f->plane & -LANES;
    for (size_t i = 0; i < plane; i++)
        odd |= decode_float(f, i, f->words[i], type);
    for (size_t i = 0; type != PTX_TF32 && i < plane; i++)
        odd |= decode_float(f, plane + i, f->words[i] << 16, type);
    return odd;
}

/* One step of a tensor core for eight sums, over `words` words of `planes` elements each. */
INSIDE_WIDE void add_block(struct wide_product *restrict p, size_t sum, size_t a, size_t b, unsigned words,
                           unsigned planes)
{
    const size_t a_plane = p->a.plane, b_plane = p->b.plane;
#pragma GCC unroll 1
    for (size_t j = 0; j < WIDTH; j++) {
        uint32_t old = p->sums[sum + j];
        int32_t largest = MAX(wide_exponent(old) - FLOAT_BIAS, LEAST_LARGEST), total = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < words * planes; i++) {
            int32_t exponent = p->a.exponents[a + i / words * a_plane + i % words] +
                               p->b.exponents[b + i / words * b_plane + i % words * WIDTH + j];
            largest = MAX(largest, exponent);
        }
        float factor = lanes_float((FLOAT_BIAS + KEPT_BITS - largest) << FLOAT_FRACTION_BITS);
#pragma GCC unroll 16
        for (size_t i = 0; i < words * planes; i++) {
            total += (int32_t)(p->a.values[a + i / words * a_plane + i % words] *
                               p->b.values[b + i / words * b_plane + i % words * WIDTH + j] * factor);
        }
        /* Sixteen terms just fit 32 bits, and the old sum may not. */
        float cut = wide_narrow((double)total + (int32_t)(lanes_float(old) * factor), false);
        p->sums[sum + j] = lanes_bits(cut * lanes_float((FLOAT_BIAS - KEPT_BITS + largest) << FLOAT_FRACTION_BITS));
    }
}

/* `length` words of a line go in steps of `words`. */
INSIDE_WIDE bool multiply_floats(struct wide_product *p, enum ptx_type type, unsigned length, unsigned words)
{
    int32_t odd = decode_floats(&p->a, type) | decode_floats(&p->b, type);
    for (size_t i = 0; i < (p->rows * p->columns & -LANES); i++)
        odd |= (p->sums[i] << 1 != 0) & ((uint32_t)(wide_exponent(p->sums[i]) - FLOAT_BIAS + 2 * RANGE) > 4 * RANGE);
    if (odd)
        return false;
    for (size_t word = 0; word < length; word += words) {
        for (size_t row = 0; row < p->rows; row++) {
            for (size_t column = 0; column < p->columns; column += WIDTH) {
                size_t sum = row * p->columns + column, a = row * length + word, b = column * length + word * WIDTH;
                add_block(p, sum, a, b, words, type == PTX_TF32 ? 1 : 2);
            }
        }
    }
    return true;
}

INSIDE_WIDE void decode_bytes(struct factor *f, enum ptx_type type)
{
    int32_t sign = type == PTX_S8 ? 0x80 : 0;
    size_t plane = f->plane & -LANES;
    for (unsigned byte = 0; byte < 4; byte++) {
        for (size_t i = 0; i < plane; i++)
            f->values[byte * plane + i] = (float)((int32_t)((f->words[i] >> 8 * byte & 0xff) ^ sign) - sign);
    }
}

/* Floats hold these dot products exactly. */
INSIDE_WIDE void multiply_bytes(struct wide_product *restrict p, unsigned length)
{
    const size_t a_plane = p->a.plane, b_plane = p->b.plane;
    for (size_t row = 0; row < p->rows; row++) {
        for (size_t column = 0; column < p->columns; column += WIDTH) {
            const float *a = &p->a.values[row * length], *b = &p->b.values[column * length];
            uint32_t *restrict sums = &p->sums[row * p->columns + column];
#pragma GCC unroll 1
            for (size_t j = 0; j < WIDTH; j++) {
                float dots[4] = {0};
#pragma GCC unroll 32
                for (size_t i = 0; i < 4 * length; i++)
                    dots[i % 4] += a[i % 4 * a_plane + i / 4] * b[i % 4 * b_plane + i / 4 * WIDTH + j];
                sums[j] += (int32_t)((dots[0] + dots[1]) + (dots[2] + dots[3]));
            }
        }
    }
}

/* `columns` holds the words of B, line by line. */
WIDE bool multiply_words(struct wide_product *p, const uint32_t *columns, union matrix_form form, unsigned length)
{
    bool bytes = form.d_type == PTX_S32;
    if (length == 4)
        make_panels(p->b.words, columns, p->columns, 4);
    else
        make_panels(p->b.words, columns, p->columns, 8);
    if (bytes) {
        decode_bytes(&p->a, form.a_type);
        decode_bytes(&p->b, form.b_type);
        if (length == 4)
            multiply_bytes(p, 4);
        else
            multiply_bytes(p, 8);
        return true;
    }
    bool short_steps = length == 4 || (form.wmma && form.a_type == PTX_TF32);
    switch (form.a_type) {
    case PTX_F16:
        return short_steps ? multiply_floats(p, PTX_F16, length, 4) : multiply_floats(p, PTX_F16, 8, 8);
    case PTX_BF16:
        return short_steps ? multiply_floats(p, PTX_BF16, length, 4) : multiply_floats(p, PTX_BF16, 8, 8);
    default:
        return short_steps ? multiply_floats(p, PTX_TF32, length, 4) : multiply_floats(p, PTX_TF32, 8, 8);
    }
}

/* Straight on the registers: each of A is 8 rows by 4 terms, each of B 8 columns by 4 terms, and a pair of C has the
 * even and the odd columns of 8 rows. */
WIDE_FMA bool multiply_doubles(union lanes_slot *slots, unsigned bands, unsigned steps)
{
    const union lanes_slot *b = slots + bands * steps, *c = b + steps;
    double sums[4][LANES];
    int64_t any_nan = 0;
    for (unsigned r = 0; r < 2 * bands; r++) {
        memcpy(sums[r], c[r].f64, sizeof sums[r]);
        for (unsigned step = 0; step < steps; step++) {
            const double *a = slots[step * bands + r / 2].f64;
            double columns[4][4];
            for (unsigned i = 0; i < 16; i++)
                columns[i / 4][i % 4] = b[step].f64[(i % 4 * 2 + r % 2) * 4 + i / 4];
            for (size_t row = 0; row < LANES; row += 4) {
#pragma GCC unroll 1
                for (size_t j = 0; j < 4; j++) {
                    double sum = sums[r][row + j];
                    for (size_t term = 0; term < 4; term++)
                        sum = fma(a[row + term], columns[term][j], sum);
                    sums[r][row + j] = sum;
                }
            }
        }
        for (unsigned lane = 0; lane < LANES; lane++)
            any_nan |= -(int64_t)(sums[r][lane] != sums[r][lane]);
    }
    for (unsigned r = 0; !any_nan && r < 2 * bands; r++)
        memcpy(slots[r].f64, sums[r], sizeof sums[r]);
    return !any_nan;
}

static bool is_ordinary(union matrix_form form)
{
    if (form.d_type == PTX_S32)
        return !form.saturate && (form.a_type == PTX_S8 || form.a_type == PTX_U8);
    return form.c_type == PTX_F32 && form.d_type == PTX_F32 &&
           (form.a_type == PTX_F16 || form.a_type == PTX_BF16 || form.a_type == PTX_TF32);
}

bool matrix_multiply_wide(union matrix_form form, union lanes_slot *slots)
{
    if (form.a_type == PTX_F64)
        return form.rounding == MINIFLOAT_RN && multiply_doubles(slots, form.m / 8, form.k / 4);
    if (form.sparse || !is_ordinary(form))
        return false;
    struct matrix_fragment a = matrix_fragment(form, MATRIX_A), b = matrix_fragment(form, MATRIX_B);
    struct matrix_fragment c = matrix_fragment(form, MATRIX_C);
    unsigned length = a.length * a.bits / 32;
    struct wide_product p;
    uint32_t columns[ARRAY_LEN(p.b.words)];
    p.rows = c.lines;
    p.columns = c.length;
    p.a.plane = p.rows * length;
    p.b.plane = p.columns * length;
    matrix_to_lines(&a, slots, c.transposed ? columns : p.a.words);
    matrix_to_lines(&b, slots + a.register_count, c.transposed ? p.a.words : columns);
    matrix_to_lines(&c, slots + a.register_count + b.register_count, p.sums);
    if (!multiply_words(&p, columns, form, length))
        return false;
    matrix_from_lines(&c, p.sums, slots);
    return true;
}

WIDE void copy_registers(uint32_t *restrict to, size_t to_step, const uint32_t *restrict from, size_t from_step,
                         size_t count)
{
    typedef uint32_t piece __attribute__((vector_size(32), may_alias));
    for (; count; count--, to += to_step, from += from_step) {
        for (size_t i = 0; i < sizeof(uint32_t[LANES]) / sizeof(piece); i++)
            ((volatile piece *)to)[i] =
                ((const piece *)from)[i]; /* volatile, lest it become a memcpy() of narrow moves */
    }
}

/* A slot is twice as long as a register of 32 bits, so one of 64 bits counts as two of those. */
static void move_registers(union lanes_slot *slots, uint32_t *cell, uint32_t how, bool keep)
{
    bool wide = how & MATRIX_WIDE_REGISTERS;
    size_t count = how % MATRIX_WIDE_REGISTERS << wide, step = wide ? LANES : 2 * LANES;
    if (keep)
        copy_registers(cell, LANES, (uint32_t *)slots, step, count);
    else
        copy_registers((uint32_t *)slots, step, cell, LANES, count);
}

void lanes_matrix_keep(struct simd_warp *warp, union lanes_slot *slots, uint32_t mask, uint64_t imm)
{
    (void)warp;
    move_registers(slots, (uint32_t *)imm, mask, true);
}

void lanes_matrix_fetch(struct simd_warp *warp, union lanes_slot *slots, uint32_t mask, uint64_t imm)
{
    (void)warp;
    move_registers(slots, (uint32_t *)imm, mask, false);
}
