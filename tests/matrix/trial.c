#include "matrix/trial.h"

#include "random/kernel.h"

#include <stdlib.h>
#include <string.h>

static const struct format {
    const char *name;
    unsigned bits, exponent_bits; /* the latter is 0 for an integer */
} formats[] = {
    {"f64", 64, 11}, {"f32", 32, 8}, {"tf32", 32, 8}, {"f16", 16, 5}, {"bf16", 16, 8}, {"e4m3", 8, 4}, {"e5m2", 8, 5},
    {"s32", 32, 0},  {"b16", 16, 0}, {"s8", 8, 0},    {"u8", 8, 0},   {"s4", 4, 0},    {"u4", 4, 0},   {"b1", 1, 0},
};

static const struct format *const half = &formats[3];

struct builder {
    struct trial *trial;
    const char *spelling;
    unsigned variant, m, n, k;
    const struct format *types[4];
    unsigned type_count, item_size;
    uint64_t random;
    unsigned inputs, outputs; /* registers so far */
    struct text operands;
};

static bool has(const struct builder *b, const char *part)
{
    return strstr(b->spelling, part);
}

static uint64_t draw(struct builder *b)
{
    return random_next(&b->random);
}

static uint64_t draw_float(struct builder *b, const struct format *format, enum flavour flavour, bool is_addend)
{
    unsigned fraction_bits = format->bits - 1 - format->exponent_bits;
    uint64_t top = low_bits(format->exponent_bits), bias = top / 2;
    uint64_t sign = draw(b) & 1, fraction = draw(b) & low_bits(fraction_bits), pick = draw(b) % 960, dice = draw(b);
    uint64_t exponent = bias - 2 + pick % 4;
    if (flavour == FLAVOUR_SMALL_INTEGERS) {
        exponent = pick % 3 ? bias + pick % 2 : 0;
        fraction = exponent > bias ? (fraction & 1) << (fraction_bits - 1) : 0;
    } else if (flavour == FLAVOUR_WIDE_RANGE) {
        exponent = bias + 5 - pick % MIN(bias + 6, 20);
    } else if (flavour == FLAVOUR_TINY) {
        /* Subnormal numbers, and factors whose products are about as small. */
        exponent = is_addend || dice % 2 ? pick % 3 : bias / 2 - pick % MIN(bias / 2, 12);
        fraction >>= is_addend && !exponent ? dice % (fraction_bits + 1) : 0;
    } else if (flavour == FLAVOUR_HUGE) {
        exponent = is_addend ? top - 1 - pick % 3 : bias + bias / 2 - pick % 3;
    } else if (flavour == FLAVOUR_MOSTLY_ZERO && dice % 4) {
        exponent = fraction = 0;
    } else if (flavour == FLAVOUR_SPECIAL && dice % 24 < 2) {
        exponent = dice % 24 ? top : 0;
        fraction = pick % 8 == 0   ? low_bits(fraction_bits)
                   : pick % 8 == 1 ? fraction >> (dice >> 8) % fraction_bits
                                   : 0;
    }
    return (sign << format->exponent_bits | exponent) << fraction_bits | fraction;
}

static uint64_t draw_element(struct builder *b, const struct format *format, enum flavour flavour, bool is_addend)
{
    if (format->exponent_bits && flavour != FLAVOUR_ANY_BITS)
        return draw_float(b, format, flavour, is_addend);
    uint64_t bits = draw(b);
    /* Sums that start near an end of the range may saturate, or pass it and come back. */
    if (is_addend && (flavour == FLAVOUR_HUGE || flavour == FLAVOUR_SPECIAL))
        bits = 0x80000000 + (uint64_t)sign_extend(bits, flavour == FLAVOUR_HUGE ? 17 : 9);
    return bits & low_bits(format->bits);
}

static void set_item(struct builder *b, unsigned block, unsigned lane, uint64_t item)
{
    memcpy(b->trial->input + block * TRIAL_REGION + (b->inputs * 32 + lane) * b->item_size, &item, b->item_size);
}

static void load_register(struct builder *b)
{
    text_printf(&b->trial->ptx, "ld.global.b%u i%u, [my_in+%u];\n", 8 * b->item_size, b->inputs,
                b->inputs * 32 * b->item_size);
    b->inputs++;
}

static unsigned registers_for(const struct builder *b, const struct format *format, unsigned elements)
{
    return elements * format->bits / (32 * 8 * b->item_size);
}

static void add_input(struct builder *b, const struct format *format, unsigned count, bool is_addend)
{
    for (unsigned r = 0; r < count; r++) {
        for (unsigned i = 0; i < TRIAL_BLOCKS * 32; i++) {
            uint64_t item = 0;
            for (unsigned shift = 0; shift < 8 * b->item_size; shift += format->bits)
                item |= draw_element(b, format, i / 32 % FLAVOUR_COUNT, is_addend) << (shift & 63);
            set_item(b, i / 32, i % 32, item);
        }
        text_printf(&b->operands, "%si%u%s", r ? ", " : ", {", b->inputs, r + 1 == count ? "}" : "");
        load_register(b);
    }
}

static void add_output(struct builder *b, unsigned count)
{
    for (; b->outputs < count; b->outputs++)
        text_printf(&b->operands, "%so%u", b->outputs ? ", " : "{", b->outputs);
    text_puts(&b->operands, "}");
}

/* Each group of four bits names two different places out of four. */
static void add_metadata(struct builder *b)
{
    static const uint8_t pairs[] = {0x4, 0xe, 0x8, 0x9, 0xc, 0xd, 0x1, 0x2, 0x3, 0x6, 0x7, 0xb};
    unsigned choices = has(b, ".tf32") ? 2 : has(b, "ordered_metadata") ? 6 : ARRAY_LEN(pairs);
    for (unsigned i = 0; i < TRIAL_BLOCKS * 32; i++) {
        uint32_t item = 0;
        for (unsigned shift = 0; shift < 32; shift += 4)
            item |= (uint32_t)pairs[draw(b) % choices] << shift;
        set_item(b, i / 32, i % 32, item);
    }
    text_printf(&b->operands, ", i%u, %u", b->inputs, b->variant);
    load_register(b);
}

static void build_product(struct builder *b)
{
    bool wmma = has(b, "wmma"), sparse = has(b, ".sp");
    const struct format *const *types = b->types;
    const struct format *const halves[] = {types[0], half, half, types[1]};
    if (b->type_count == 2)
        types = halves;
    unsigned copies = !wmma && b->m == 8 && types[1] == half ? 4 : 1;
    bool padded = wmma && types[1] == half;
    add_output(b, registers_for(b, types[0], copies * b->m * b->n));
    add_input(b, types[1], padded ? 8 : registers_for(b, types[1], copies * b->m * b->k >> sparse), false);
    add_input(b, types[2], padded ? 8 : registers_for(b, types[2], copies * b->k * b->n), false);
    add_input(b, types[3], registers_for(b, types[3], copies * b->m * b->n), true);
    if (sparse)
        add_metadata(b);
}

static void fill_memory(struct builder *b)
{
    for (size_t i = 0; i < TRIAL_BYTES; i++)
        b->trial->input[i] = draw(b);
}

static void build_wmma_transfer(struct builder *b)
{
    const struct format *type = b->types[0];
    bool is_a = has(b, ".a."), is_b = has(b, ".b.");
    unsigned elements = is_a ? b->m * b->k : is_b ? b->k * b->n : b->m * b->n;
    unsigned count = (is_a || is_b) && type == half ? 8 : registers_for(b, type, elements);
    if (has(b, ".load")) {
        fill_memory(b);
        add_output(b, count);
        text_puts(&b->operands, ", [in]");
    } else {
        text_puts(&b->operands, "[out]");
        add_input(b, type, count, false);
    }
    if (b->variant)
        text_printf(&b->operands, ", %u", b->variant);
}

/* Shared memory starts as the first 512 bytes of the input, and the lanes name its rows in a shuffled order. */
static void build_shared_transfer(struct builder *b)
{
    unsigned count = has(b, ".x4") ? 4 : has(b, ".x2") ? 2 : 1;
    fill_memory(b);
    text_printf(&b->trial->ptx,
                "mad.wide.u32 address, lane, 16, in;\nld.global.v4.b32 {t0, t1, t2, t3}, [address];\n"
                "mov.u64 rows, tile;\nmad.wide.u32 my_row, lane, 16, rows;\n"
                "st.shared.v4.b32 [my_row], {t0, t1, t2, t3};\nbar.sync 0;\n"
                "mad.lo.u32 t0, lane, 13, 5;\nand.b32 t0, t0, 31;\nmad.wide.u32 address, t0, 16, rows;\n%s",
                has(b, ".shared") ? "" : "cvta.shared.u64 address, address;\n");
    if (has(b, "ldmatrix")) {
        add_output(b, count);
        text_puts(&b->operands, ", [address]");
    } else {
        text_puts(&b->operands, "[address]");
        add_input(b, b->types[0], count, false);
    }
}

static void read_spelling(struct builder *b)
{
    for (const char *dot = strchr(b->spelling, '.'); dot; dot = strchr(dot + 1, '.')) {
        size_t length = strcspn(dot + 1, ".");
        for (size_t i = 0; i < ARRAY_LEN(formats); i++) {
            if (strlen(formats[i].name) == length && !memcmp(formats[i].name, dot + 1, length))
                b->types[b->type_count++] = &formats[i];
        }
        if (dot[1] == 'm' && dot[2] >= '0' && dot[2] <= '9') {
            char *end;
            b->m = strtoul(dot + 2, &end, 10);
            b->n = strtoul(end + 1, &end, 10);
            b->k = *end == 'k' ? strtoul(end + 1, NULL, 10) : 0;
        }
    }
    b->item_size = has(b, ".f64") ? 8 : 4;
    for (const char *c = b->spelling; *c; c++)
        b->random = b->random * 31 + *c;
}

void trial_build(struct trial *trial, const char *spelling, unsigned variant)
{
    struct builder b = {
        .trial = trial, .spelling = spelling, .variant = variant, .types = {half, half, half, half}, .random = variant};
    memset(trial, 0, sizeof *trial);
    read_spelling(&b);
    text_printf(&trial->ptx,
                ".version 8.7\n.target sm_90\n.address_size 64\n"
                ".visible .entry trial(.param .u64 input, .param .u64 output)\n{\n"
                ".reg .b%u i<32>, o<8>;\n.reg .b32 lane, block, t<4>;\n"
                ".reg .b64 in, out, my_in, my_out, rows, my_row, address;\n.shared .align 16 .b8 tile[512];\n"
                "mov.u32 lane, %%tid.x;\nmov.u32 block, %%ctaid.x;\n"
                "ld.param.u64 in, [input];\nld.param.u64 out, [output];\n"
                "mad.wide.u32 in, block, %u, in;\nmad.wide.u32 out, block, %u, out;\n"
                "mad.wide.u32 my_in, lane, %u, in;\nmad.wide.u32 my_out, lane, %u, out;\n",
                8 * b.item_size, TRIAL_REGION, TRIAL_REGION, b.item_size, b.item_size);
    if (has(&b, "movmatrix")) {
        fill_memory(&b);
        load_register(&b);
        b.outputs = 1;
        text_puts(&b.operands, "o0, i0");
    } else if (has(&b, "matrix")) {
        build_shared_transfer(&b);
    } else if (has(&b, ".load") || has(&b, ".store")) {
        build_wmma_transfer(&b);
    } else {
        build_product(&b);
    }
    text_printf(&trial->ptx, "%s %s;\n", spelling, b.operands.data);
    for (unsigned r = 0; r < b.outputs; r++)
        text_printf(&trial->ptx, "st.global.b%u [my_out+%u], o%u;\n", 8 * b.item_size, r * 32 * b.item_size, r);
    if (has(&b, "stmatrix"))
        text_puts(&trial->ptx, "bar.sync 0;\nld.shared.v4.b32 {t0, t1, t2, t3}, [my_row];\n"
                               "mad.wide.u32 address, lane, 16, out;\nst.global.v4.b32 [address], {t0, t1, t2, t3};\n");
    text_puts(&trial->ptx, "ret;\n}\n");
    text_release(&b.operands);
}

/* FNV-1a. */
uint32_t trial_digest(const uint8_t *output, enum flavour flavour)
{
    uint32_t digest = 0x811c9dc5;
    for (size_t block = flavour; block < TRIAL_BLOCKS; block += FLAVOUR_COUNT) {
        for (size_t i = 0; i < TRIAL_REGION; i++)
            digest = (digest ^ output[block * TRIAL_REGION + i]) * 0x01000193;
    }
    return digest;
}
