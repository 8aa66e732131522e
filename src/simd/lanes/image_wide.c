/* It takes plain lookups in one level with one or two axes. A lane that meets a border colour, a huge coordinate, or an
 * infinity or a NaN in a blend is marked odd, and left to the general code. Odd lanes still read inside the level. */
#include "simd/lanes/image_wide.h"

#include "simd/lanes/image_texel.h"
#include "simd/lanes/wide.h"

#include <math.h>

#define all_lanes(lane) for (unsigned(lane) = 0; (lane) < LANES; (lane)++)

enum { FARTHEST = 1 << 22 /* texels, so that a position fits 32 bits */, BLEND_BITS = 28 };

typedef int32_t lane_words[LANES];

struct warp_lookup {
    lane_words odd;
    lane_words index[2][2], fraction[2]; /* by axis, as in a struct span */
    lane_words offsets[4], weights[4];   /* of a quad's texels */
    lane_words stored[4];                /* one channel of them */
    lane_words results[TEXEL_CHANNELS];
};

INSIDE_WIDE int32_t floor_of(double value)
{
    double whole = (int32_t)value;
    return (int32_t)(value < whole ? whole - 1 : whole);
}

/* Sets the first neighbour before the address mode, and the fraction. `steps` is 0 unless coordinates are normalised.
 */
INSIDE_WIDE void find_positions(struct warp_lookup *w, unsigned axis, const float *restrict coordinates, double steps,
                                uint32_t size, bool linear)
{
    double at[LANES];
    float farthest = steps ? MIN(FARTHEST / (float)size, 0x1p30F / (float)steps) : FARTHEST;
    all_lanes(lane) {
        float magnitude = fabsf(coordinates[lane]);
        w->odd[lane] |= !(magnitude < farthest);
        at[lane] = ((magnitude < farthest) & (magnitude >= 0x1p-126F)) ? coordinates[lane] : 0;
    }
    if (steps) {
        double step = size / steps;
        all_lanes(lane)
            at[lane] = floor_of(at[lane] * steps) * step;
    }
    double half = linear ? 0.5 : 0;
    int32_t back = linear ? WEIGHT_ONE / 2 : 0;
    all_lanes(lane) {
        int32_t position = floor_of(at[lane] * WEIGHT_ONE + half) - back;
        w->index[axis][0][lane] = position >> WEIGHT_BITS;
        w->index[axis][1][lane] = (position >> WEIGHT_BITS) + linear;
        w->fraction[axis][lane] = position & (WEIGHT_ONE - 1);
    }
}

INSIDE_WIDE void resolve_indices(struct warp_lookup *w, unsigned axis, int32_t size, enum image_address_mode mode)
{
    int32_t(*index)[LANES] = w->index[axis], outside = 0;
    all_lanes(lane)
        outside |= index[0][lane] | (size - 1 - index[1][lane]);
    if (outside >= 0)
        return;
    if (mode == IMAGE_CLAMP) {
        all_lanes(lane) {
            int32_t first = MAX(MIN(index[0][lane], size - 1), 0), second = MAX(MIN(index[1][lane], size - 1), 0);
            index[0][lane] = first;
            index[1][lane] = second;
            w->fraction[axis][lane] &= -(first != second);
        }
        return;
    }
    for (unsigned i = 0; i < 2; i++) {
        all_lanes(lane) {
            int64_t resolved = image_resolve(index[i][lane], size, mode);
            w->odd[lane] |= resolved == IMAGE_OUTSIDE;
            index[i][lane] = MAX(resolved, 0);
        }
    }
}

INSIDE_WIDE void load_channel(int32_t *restrict to, const uint8_t *restrict memory, const int32_t *restrict offsets,
                              unsigned size)
{
    if (size == 4) {
        all_lanes(lane)
            to[lane] = image_load(memory + offsets[lane], 4);
    } else if (size == 2) {
        all_lanes(lane)
            to[lane] = image_load(memory + offsets[lane], 2);
    } else {
        all_lanes(lane)
            to[lane] = memory[offsets[lane]];
    }
}

INSIDE_WIDE bool is_plain_unorm(const struct lanes_image *image)
{
    return image->format.number == IMAGE_UNORM && image->format.channel_size < 4 && !image->sampler.srgb;
}

INSIDE_WIDE void make_fractions(int32_t *values, unsigned bits)
{
    float one = (float)low_bits(bits);
    all_lanes(lane)
        values[lane] = lanes_bits((float)values[lane] / one);
}

INSIDE_WIDE void decode_channel(int32_t *values, const struct lanes_image *image, unsigned channel)
{
    if (is_plain_unorm(image)) {
        make_fractions(values, 8 * image->format.channel_size);
    } else if (image->format.channel_size != 4 && image->format.number != IMAGE_UNSIGNED) {
        all_lanes(lane)
            values[lane] = texel_decode(image, channel, values[lane]);
    }
}

INSIDE_WIDE void blend_floats(struct warp_lookup *w, unsigned channel)
{
    all_lanes(lane) {
        int32_t top = 1, negative = INT32_MIN;
        double sum = 0;
        for (unsigned i = 0; i < 4; i++) {
            int32_t counts = -(w->weights[i][lane] != 0);
            top = MAX(top, wide_exponent(w->stored[i][lane]) & counts);
            negative &= w->stored[i][lane] | ~counts;
        }
        /* The scale may be no float, but the value cut to BLEND_BITS is one. */
        for (unsigned i = 0; i < 4; i++) {
            int32_t value = w->stored[i][lane], exponent = wide_exponent(value);
            int32_t rescaled = MIN(exponent - top, 0) + FLOAT_BIAS + BLEND_BITS - 1;
            rescaled = MAX(rescaled, 1) << FLOAT_FRACTION_BITS | (value & ~(FLOAT_TOP_EXPONENT << FLOAT_FRACTION_BITS));
            sum += (double)(int32_t)lanes_float(rescaled & -(exponent != 0)) * w->weights[i][lane];
        }
        int32_t bits = lanes_bits(wide_narrow(sum, true));
        int32_t shift = top - FLOAT_BIAS - (BLEND_BITS - 1) - WEIGHT_BITS, exponent = wide_exponent(bits);
        int32_t normal = -((exponent != 0) & (exponent + shift > 0));
        w->results[channel][lane] =
            (((uint32_t)bits + ((uint32_t)shift << FLOAT_FRACTION_BITS)) & normal) | (bits & INT32_MIN) | negative;
        w->odd[lane] |= top == FLOAT_TOP_EXPONENT;
    }
}

INSIDE_WIDE void blend_unsigned(struct warp_lookup *w, const struct lanes_image *image, unsigned channel)
{
    int32_t widening = is_plain_unorm(image) && image->format.channel_size == 1 ? 257 : 1;
    all_lanes(lane) {
        int32_t sum = 0;
        for (unsigned i = 0; i < 4; i++)
            sum += w->stored[i][lane] * w->weights[i][lane];
        w->results[channel][lane] = (sum * widening + WEIGHT_ONE / 2) >> WEIGHT_BITS;
    }
    if (is_plain_unorm(image))
        make_fractions(w->results[channel], 16);
}

INSIDE_WIDE void blend_channel(struct warp_lookup *w, const struct lanes_image *image, unsigned channel)
{
    struct image_format format = image->format;
    if (format.number == IMAGE_FLOAT && format.channel_size == 4) {
        blend_floats(w, channel);
    } else if (is_plain_unorm(image) || (format.number == IMAGE_UNSIGNED && format.channel_size < 4)) {
        blend_unsigned(w, image, channel);
    } else {
        all_lanes(lane) {
            struct quad quad;
            for (unsigned i = 0; i < 4; i++) {
                quad.texels[i].channels[channel] = w->stored[i][lane];
                quad.weights[i] = w->weights[i][lane];
            }
            w->results[channel][lane] = quads_blend(image, channel, &quad, 1);
        }
    }
}

INSIDE_WIDE void read_texels(struct warp_lookup *w, const struct lanes_image *image, const struct image_level *level,
                             bool linear)
{
    unsigned size = image->format.channel_size, corners = linear ? 4 : 1;
    int32_t element_size = image_element_size(image->format), pitch = level->pitch;
    for (unsigned i = 0; i < corners; i++) {
        all_lanes(lane)
            w->offsets[i][lane] = w->index[0][i % 2][lane] * element_size + w->index[1][i / 2][lane] * pitch;
    }
    if (linear) {
        all_lanes(lane) {
            uint32_t weights[4];
            quad_weigh(weights, WEIGHT_ONE, w->fraction[0][lane], w->fraction[1][lane]);
            for (unsigned i = 0; i < 4; i++)
                w->weights[i][lane] = weights[i];
        }
    }
    for (unsigned channel = 0; channel < image->format.channels; channel++) {
        for (unsigned i = 0; i < corners; i++)
            load_channel(linear ? w->stored[i] : w->results[channel], level->memory + channel * size, w->offsets[i],
                         size);
        if (linear)
            blend_channel(w, image, channel);
        else
            decode_channel(w->results[channel], image, channel);
    }
}

INSIDE_WIDE uint32_t deliver(const struct warp_lookup *w, unsigned channels, union lanes_slot *restrict slots,
                             uint32_t mask)
{
    uint32_t done = 0;
    lane_words taken;
    all_lanes(lane) {
        taken[lane] = -((mask >> lane & 1) & !w->odd[lane]);
        done |= taken[lane] & UINT32_C(1) << lane;
    }
    for (unsigned channel = 0; channel < TEXEL_CHANNELS; channel++) {
        if (channel < channels) {
            all_lanes(lane)
                slots[channel].u32[lane] ^= (slots[channel].u32[lane] ^ w->results[channel][lane]) & taken[lane];
        } else {
            all_lanes(lane)
                slots[channel].u32[lane] &= ~taken[lane];
        }
    }
    return done;
}

WIDE uint32_t look_up(const struct image_access *access, const struct image_level *level, union image_op op,
                      union lanes_slot *slots, uint32_t mask)
{
    static const float zeros[LANES];
    const struct lanes_image *image = &access->image;
    bool linear = image->sampler.linear && !op.flags;
    struct warp_lookup w;
    uint64_t handle = access->handle;
    all_lanes(lane)
        w.odd[lane] = slots[0].u64[lane] != handle;
    for (unsigned axis = 0; axis < 2; axis++) {
        uint32_t size = level->size[axis];
        if (op.flags & IMAGE_INTEGER_COORDINATES) {
            const void *given = axis < op.shape.axes ? (const void *)slots[1 + axis].u32 : zeros;
            memcpy(w.index[axis][0], given, sizeof zeros);
            all_lanes(lane) {
                int32_t outside = (uint32_t)w.index[axis][0][lane] >= size;
                w.odd[lane] |= outside;
                w.index[axis][0][lane] &= outside - 1;
            }
        } else {
            double steps = image->sampler.normalized ? image_coordinate_steps(image, level) : 0;
            find_positions(&w, axis, axis < op.shape.axes ? slots[1 + axis].f32 : zeros, steps, size, linear);
            resolve_indices(&w, axis, size, image->sampler.address_modes[axis]);
        }
    }
    read_texels(&w, image, level, linear);
    return deliver(&w, image->format.channels, slots, mask);
}

uint32_t image_look_up_wide(struct image_access *access, union image_op op, union lanes_slot *slots, uint32_t mask)
{
    if (op.kind != IMAGE_BASE || op.flags & ~IMAGE_INTEGER_COORDINATES || op.shape.axes > 2 || op.shape.layered ||
        op.shape.cube || access->image.level_count != 1)
        return 0;
    const struct image_level *level = image_level(access, 0);
    uint64_t row_size = (uint64_t)level->size[0] * image_element_size(access->image.format);
    if (level->pitch > INT32_MAX || level->pitch * level->size[1] + row_size > INT32_MAX)
        return 0;
    return look_up(access, level, op, slots, mask);
}
