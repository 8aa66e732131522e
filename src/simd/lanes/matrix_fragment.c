/* Which lane holds which element. The ISA gives the layouts of mma; those of wmma are an sm_90 card's. */
#include "simd/lanes/matrix.h"

#include <string.h>

enum { TILE_LINES = 8, LANES_PER_LINE = 4 };

static unsigned register_bits(const struct matrix_fragment *fragment)
{
    return MAX(fragment->bits, 32);
}

struct matrix_fragment matrix_fragment(union matrix_form form, enum matrix_role role)
{
    const enum ptx_type types[] = {form.a_type, form.b_type, form.c_type, form.d_type};
    bool is_factor = role == MATRIX_A || role == MATRIX_B;
    /* The card has no instruction for 8 rows of 32: it multiplies the transposes, in the other order. */
    bool swapped = form.n == 32;
    struct matrix_fragment fragment = {.bits = ptx_type_bits(types[role])};
    if (is_factor) {
        fragment.lines = role == MATRIX_A ? form.m : form.n;
        fragment.length = form.k >> (role == MATRIX_A && form.sparse);
        if (fragment.bits == 1) {
            fragment.bits = 32;
            fragment.length /= 32;
        }
        fragment.run = register_bits(&fragment) >> __builtin_ctz(fragment.bits);
    } else {
        fragment.transposed = swapped;
        fragment.lines = swapped ? form.n : form.m;
        fragment.length = swapped ? form.m : form.n;
        fragment.run = 2;
    }
    fragment.stack = role == (swapped ? MATRIX_A : MATRIX_B) ? 1 : MIN(fragment.lines / TILE_LINES, 2);
    fragment.tile_count = fragment.lines * fragment.length / LANES >> __builtin_ctz(fragment.run);
    fragment.register_count = fragment.lines * fragment.length * MIN(fragment.bits, 32) / (LANES * 32);
    if (form.wmma && is_factor && types[role] == PTX_F16)
        fragment.register_count = MATRIX_MAX_REGISTERS;
    return fragment;
}

SPECIALISED void move(void *in_register, uint8_t *in_line, size_t size, bool to_lines)
{
    memcpy(to_lines ? in_line : in_register, to_lines ? in_register : in_line, size);
}

/* A tile is one register whose lanes hold `size` bytes each, or two: with the even and the odd elements of a line. */
SPECIALISED void move_tile(union lanes_slot *restrict registers, uint8_t *restrict line, size_t line_size, size_t size,
                           bool pair, bool to_lines)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < TILE_LINES; i++, line += line_size) {
        size_t first = i * LANES_PER_LINE * size;
        if (!pair)
            move((uint8_t *)registers + first, line, LANES_PER_LINE * size, to_lines);
#pragma GCC unroll 8
        for (size_t j = 0; pair && j < 2 * LANES_PER_LINE; j++)
            move((uint8_t *)&registers[j % 2] + first + j / 2 * size, line + j * size, size, to_lines);
    }
}

/* Returns how many registers the tiles take. */
SPECIALISED unsigned move_tiles(const struct matrix_fragment *f, union lanes_slot *registers, uint8_t *lines,
                                size_t size, bool pair, bool to_lines)
{
    size_t line_size = (size_t)f->length * f->bits / 8, stack_size = line_size * TILE_LINES * f->stack;
    unsigned count = 0;
    for (size_t top = 0; top < f->lines * line_size; top += stack_size) {
        for (size_t along = 0; along < line_size; along += LANES_PER_LINE * size << pair) {
            for (size_t down = 0; down < stack_size; down += line_size * TILE_LINES, count += 1 + pair)
                move_tile(registers + count, lines + top + down + along, line_size, size, pair, to_lines);
        }
    }
    return count;
}

SPECIALISED unsigned move_matrix(const struct matrix_fragment *f, union lanes_slot *registers, uint8_t *lines,
                                 bool to_lines)
{
    bool pair = f->run * f->bits > register_bits(f);
    if (f->bits == 64)
        return pair ? move_tiles(f, registers, lines, 8, true, to_lines)
                    : move_tiles(f, registers, lines, 8, false, to_lines);
    return pair ? move_tiles(f, registers, lines, 4, true, to_lines)
                : move_tiles(f, registers, lines, 4, false, to_lines);
}

void matrix_to_lines(const struct matrix_fragment *fragment, const union lanes_slot *registers, void *lines)
{
    move_matrix(fragment, (union lanes_slot *)registers, lines, true);
}

void matrix_from_lines(const struct matrix_fragment *fragment, const void *lines, union lanes_slot *registers)
{
    unsigned different = move_matrix(fragment, registers, (uint8_t *)lines, false);
    for (unsigned r = different; r < fragment->register_count; r++)
        memcpy(registers[r].u32, registers[r - different].u32, sizeof registers->u32);
}

void matrix_unpack(const struct matrix_fragment *fragment, const union lanes_slot *registers, uint64_t *elements)
{
    uint8_t lines[MATRIX_MAX_BYTES + sizeof *elements] = {0};
    matrix_to_lines(fragment, registers, lines);
    for (size_t i = 0, bit = 0; i < (size_t)fragment->lines * fragment->length; i++, bit += fragment->bits) {
        memcpy(&elements[i], lines + bit / 8, sizeof *elements);
        elements[i] = elements[i] >> bit % 8 & low_bits(fragment->bits);
    }
}

void matrix_pack(const struct matrix_fragment *fragment, const uint64_t *elements, union lanes_slot *registers)
{
    uint8_t lines[MATRIX_MAX_BYTES + sizeof *elements];
    /* Each element overwrites the unused high bytes of the one before. */
    for (size_t i = 0; i < (size_t)fragment->lines * fragment->length; i++)
        memcpy(lines + i * fragment->bits / 8, &elements[i], sizeof *elements);
    matrix_from_lines(fragment, lines, registers);
}
