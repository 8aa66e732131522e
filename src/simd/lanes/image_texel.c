#include "simd/lanes/image_texel.h"

#include "simd/lanes/minifloat.h"

#include <math.h>

/* The unit's sRGB curve, in parts of SRGB_ONE. Each group of entries shares an exponent, and has eight bits below it.
 */
enum { SRGB_ONE = 1 << 14, SRGB_GROUP = 8 };
static const uint16_t srgb_curve[256] = {
    0,     5,     10,    15,    20,    25,    30,    35,    40,    45,    50,    55,    60,    66,    72,    78,
    85,    92,    99,    107,   115,   123,   131,   140,   150,   159,   169,   180,   190,   201,   213,   224,
    236,   250,   262,   276,   290,   304,   318,   332,   348,   364,   380,   396,   412,   430,   448,   466,
    484,   504,   524,   544,   564,   584,   604,   624,   648,   672,   692,   716,   740,   764,   788,   816,
    840,   864,   896,   920,   944,   976,   1000,  1032,  1064,  1088,  1120,  1152,  1184,  1216,  1248,  1280,
    1312,  1352,  1384,  1416,  1456,  1488,  1528,  1560,  1600,  1640,  1672,  1712,  1752,  1792,  1832,  1872,
    1920,  1952,  2000,  2048,  2080,  2128,  2176,  2224,  2272,  2320,  2368,  2416,  2464,  2512,  2560,  2608,
    2656,  2704,  2752,  2816,  2864,  2912,  2976,  3024,  3072,  3136,  3184,  3248,  3296,  3360,  3424,  3472,
    3536,  3600,  3664,  3712,  3776,  3840,  3904,  3968,  4032,  4096,  4160,  4224,  4288,  4352,  4416,  4512,
    4576,  4640,  4704,  4768,  4864,  4928,  4992,  5056,  5152,  5216,  5280,  5376,  5440,  5536,  5600,  5696,
    5760,  5824,  5920,  6016,  6080,  6176,  6240,  6336,  6400,  6496,  6592,  6688,  6752,  6848,  6944,  7008,
    7104,  7200,  7296,  7392,  7488,  7584,  7680,  7744,  7872,  7936,  8064,  8128,  8256,  8320,  8448,  8512,
    8640,  8768,  8832,  8960,  9024,  9152,  9280,  9344,  9472,  9600,  9664,  9792,  9920,  9984,  10112, 10240,
    10304, 10432, 10560, 10688, 10816, 10880, 11008, 11136, 11264, 11392, 11456, 11584, 11712, 11840, 11968, 12096,
    12224, 12352, 12480, 12608, 12736, 12864, 12992, 13120, 13248, 13376, 13504, 13632, 13760, 13888, 14016, 14144,
    14272, 14400, 14528, 14656, 14848, 14976, 15104, 15232, 15360, 15488, 15616, 15744, 16000, 16128, 16256, 16384};

enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127, EXPONENT_MAX = 255, HALF_SHIFT = 13 };
#define SIGN UINT32_C(0x80000000)
#define INFINITE UINT32_C(0x7f800000)

/* With two channels, the second is alpha. */
static bool is_srgb(const struct lanes_image *image, unsigned channel)
{
    return image->sampler.srgb && channel < (image->format.channels == 4 ? 3 : 1);
}

static uint32_t widen_half(uint32_t half)
{
    uint32_t sign = half << 16 & SIGN, magnitude = half & 0x7fff;
    if (magnitude >= 0x7c00)
        return sign | INFINITE | magnitude << HALF_SHIFT; /* a NaN keeps its payload */
    if (magnitude >= 0x400)
        return sign | ((magnitude << HALF_SHIFT) + ((EXPONENT_BIAS - 15) << MANTISSA_BITS));
    return sign | lanes_bits((float)magnitude * 0x1p-24F);
}

static uint32_t narrow_to_half(uint32_t value)
{
    if ((value & ~SIGN) > INFINITE)
        return (value & SIGN) >> 16 | (value >> HALF_SHIFT & 0x7fff);
    return minifloat_encode(MINIFLOAT_F16, lanes_float(value), MINIFLOAT_RZ);
}

/* From [0, 1]. The unit cuts the value to four more bits than it needs before it scales and rounds. */
static uint32_t normalise(double value, unsigned bits)
{
    uint64_t fixed = value > 0 ? (uint64_t)ldexp(fmin(value, 1), bits + 4) : 0;
    return (fixed - (fixed >> (bits & 31)) + 7) >> 4;
}

uint32_t texel_encode(struct image_format format, uint32_t value)
{
    unsigned bits = 8 * format.channel_size;
    int64_t most = low_bits(bits - 1);
    double real = lanes_float(value);
    switch (format.number) {
    case IMAGE_UNSIGNED:
        return MIN(value, low_bits(bits));
    case IMAGE_SIGNED:
        return MAX(MIN((int32_t)value, most), -most - 1);
    case IMAGE_UNORM:
        return normalise(real, bits);
    case IMAGE_SNORM:
        return real < 0 ? -normalise(-real, bits - 1) : normalise(real, bits - 1);
    default:
        return bits == 16 ? narrow_to_half(value) : value;
    }
}

static uint32_t encode_srgb(double linear)
{
    double encoded = linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
    return encoded > 0 ? lround(fmin(encoded, 1) * 255) : 0;
}

struct texel texel_border(const struct lanes_image *image)
{
    struct texel border = {0};
    for (unsigned i = 0; i < TEXEL_CHANNELS; i++) {
        uint32_t value = image->sampler.border[i];
        if (image->format.number > IMAGE_SIGNED)
            value = is_srgb(image, i) ? encode_srgb(lanes_float(value)) : texel_encode(image->format, value);
        border.channels[i] = value & low_bits(8 * image->format.channel_size);
    }
    return border;
}

static uint32_t fraction_of(int64_t value, int32_t one)
{
    return lanes_bits((float)MAX(value, -one) / (float)one);
}

uint32_t texel_decode(const struct lanes_image *image, unsigned channel, uint32_t stored)
{
    unsigned bits = 8 * image->format.channel_size;
    switch (image->format.number) {
    case IMAGE_FLOAT:
        return bits == 16 ? widen_half(stored) : stored;
    case IMAGE_UNORM:
        return is_srgb(image, channel) ? fraction_of(srgb_curve[stored & 255], SRGB_ONE)
                                       : fraction_of(stored, low_bits(bits));
    case IMAGE_SNORM:
        return fraction_of(sign_extend(stored, bits), low_bits(bits - 1));
    case IMAGE_SIGNED:
        return sign_extend(stored, bits);
    default:
        return stored;
    }
}

/* Floats are blended as integers: a quad's values are cut to a fixed number of bits below its largest exponent. */
struct precision {
    int bits;
    int least_exponent; /* biased, as in a float */
};

struct float_sum {
    int64_t value;
    int exponent;
    bool positive_seen;    /* else a sum of zero is negative */
    bool nan, infinite[2]; /* by sign */
};

static int exponent_of(uint32_t value)
{
    return (value & INFINITE) >> MANTISSA_BITS;
}

static void add_quad(struct float_sum *sum, const uint32_t values[4], const uint32_t weights[4], int top, int bits)
{
    enum { SPARE_BITS = 2 }; /* that the sum of several quads keeps */
    int64_t part = 0;
    for (unsigned i = 0; i < 4; i++) {
        if (!weights[i])
            continue;
        bool negative = values[i] & SIGN;
        int exponent = exponent_of(values[i]);
        uint64_t mantissa = values[i] & low_bits(MANTISSA_BITS);
        sum->positive_seen |= !negative;
        if (exponent == EXPONENT_MAX)
            *(mantissa ? &sum->nan : &sum->infinite[negative]) = true;
        if (exponent) {
            mantissa = (mantissa | 1 << MANTISSA_BITS) << bits >> MIN(MANTISSA_BITS + 1 + top - exponent, 63);
            part += (negative ? -(int64_t)mantissa : (int64_t)mantissa) * weights[i];
        }
    }
    int exponent = top - EXPONENT_BIAS - (bits - 1) - WEIGHT_BITS - SPARE_BITS;
    int common = MAX(exponent, sum->exponent);
    sum->value =
        (sum->value >> MIN(common - sum->exponent, 63)) + (part * (1 << SPARE_BITS) >> MIN(common - exponent, 63));
    sum->exponent = common;
}

/* Rounds to nearest, ties away from zero. A float has no subnormal results; a half has. */
static uint32_t round_sum(const struct float_sum *sum, bool to_half)
{
    if (sum->nan || (sum->infinite[0] && sum->infinite[1]))
        return to_half ? widen_half(0x7fff) : ~SIGN;
    if (sum->infinite[0] || sum->infinite[1])
        return sum->infinite[1] ? SIGN | INFINITE : INFINITE;
    uint32_t sign = sum->value < 0 || !sum->positive_seen ? SIGN : 0;
    uint64_t magnitude = sum->value < 0 ? -sum->value : sum->value;
    if (!magnitude)
        return sign;

    int length = 64 - __builtin_clzll(magnitude);
    int dropped = to_half ? MAX(length - 11, -24 - sum->exponent) : length - (MANTISSA_BITS + 1);
    if (dropped > 0)
        magnitude = ((magnitude >> (dropped - 1)) + 1) >> 1 << dropped;
    uint32_t bits = lanes_bits((float)(int64_t)magnitude);
    int exponent = (int)(bits >> MANTISSA_BITS) + sum->exponent;
    return bits && exponent > 0 ? sign | exponent << MANTISSA_BITS | (bits & low_bits(MANTISSA_BITS)) : sign;
}

static uint32_t blend_floats(const struct lanes_image *image, unsigned channel, const struct quad *quads,
                             unsigned count)
{
    static const struct precision precisions[] = {{8, EXPONENT_BIAS - 7}, {15, EXPONENT_BIAS - 14}, {28, 1}};
    unsigned size = image->format.channel_size;
    struct precision precision = precisions[MIN(size / 2, 2)];
    struct float_sum sum = {.exponent = -2 * EXPONENT_MAX};
    for (unsigned i = 0; i < count; i++) {
        uint32_t values[4];
        int top = precision.least_exponent;
        for (unsigned j = 0; j < 4; j++) {
            uint32_t stored = quads[i].texels[j].channels[channel];
            values[j] = size == 4 ? stored : texel_decode(image, channel, stored);
            uint32_t scale = size == 1 ? texel_decode(image, channel, stored | (SRGB_GROUP - 1)) : values[j];
            top = quads[i].weights[j] ? MAX(top, exponent_of(scale)) : top;
        }
        add_quad(&sum, values, quads[i].weights, top, precision.bits);
    }
    return round_sum(&sum, size != 4);
}

uint32_t quads_blend(const struct lanes_image *image, unsigned channel, const struct quad *quads, unsigned count)
{
    enum image_number number = image->format.number;
    if (number == IMAGE_FLOAT || is_srgb(image, channel))
        return blend_floats(image, channel, quads, count);

    unsigned bits = 8 * image->format.channel_size;
    int64_t sum = 0;
    for (unsigned i = 0; i < count; i++) {
        for (unsigned j = 0; j < 4; j++) {
            uint32_t stored = quads[i].texels[j].channels[channel];
            int64_t value = number == IMAGE_SIGNED || number == IMAGE_SNORM ? sign_extend(stored, bits) : stored;
            sum += value * quads[i].weights[j];
        }
    }
    /* Normalised results have 16 bits. From 8, the unit scales by 257 / 256, or nearly by 32767 / (127 * 256). */
    if (number == IMAGE_SNORM && bits == 8)
        return fraction_of(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3), INT16_MAX);
    if (number == IMAGE_UNORM && bits == 8)
        sum *= 257;
    sum = (sum + (bits < 32 ? WEIGHT_ONE / 2 : 0)) >> WEIGHT_BITS;
    return number <= IMAGE_SIGNED ? sum : fraction_of(sum, number == IMAGE_UNORM ? UINT16_MAX : INT16_MAX);
}
