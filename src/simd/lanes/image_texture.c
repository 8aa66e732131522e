/* tex and tld4: from coordinates to texels and their weights, as an H200 does it. Positions are fixed-point numbers
 * with WEIGHT_BITS fractional bits, and so are levels of detail. */
#include "simd/lanes/image_cube.h"
#include "simd/lanes/image_texel.h"
#include "simd/lanes/image_wide.h"
#include "simd/lanes/minifloat.h"

#include <math.h>

enum { NO_CORNER = 4, OFFSET_BITS = 4, GATHER_OFFSET_BITS = 6 };

/* One lane's operands. */
struct lookup {
    uint32_t layer;
    uint32_t coordinates[3];
    uint32_t level;
    float gradients[2][3];
    int32_t offsets[3];
};

/* What is settled before a level is chosen. */
struct sampling {
    struct image_access *access;
    const struct lanes_image *image;
    const struct lookup *lookup;
    double at[3];
    uint32_t first_slice, face;
};

/* The two neighbours along one axis, or IMAGE_OUTSIDE, and the fraction toward the second. */
struct span {
    int64_t index[2];
    uint32_t fraction;
};

static void read_lookup(struct lookup *out, union image_op op, const union lanes_slot *slot, unsigned lane)
{
    unsigned count = image_coordinate_count(op.shape);
    *out = (struct lookup){0};
    if (op.shape.layered)
        out->layer = slot++->u32[lane];
    for (unsigned i = 0; i < count; i++)
        out->coordinates[i] = slot++->u32[lane];
    if (op.kind == IMAGE_LEVEL)
        out->level = slot++->u32[lane];
    for (unsigned i = 0; op.kind == IMAGE_GRADIENTS && i < 2 * count; i++)
        out->gradients[i / count][i % count] = slot++->f32[lane];
    for (unsigned i = 0; op.flags & IMAGE_OFFSETS && i < op.shape.axes; i++)
        out->offsets[i] = sign_extend(slot++->u32[lane], op.kind == IMAGE_GATHER ? GATHER_OFFSET_BITS : OFFSET_BITS);
    /* A lone offset is not masked, so its upper bits count as one for y. */
    if (op.flags & IMAGE_OFFSETS && op.shape.axes == 1 && !(op.flags & IMAGE_INTEGER_COORDINATES))
        out->offsets[1] = sign_extend(slot[-1].u32[lane] >> OFFSET_BITS, OFFSET_BITS);
}

/* A lookup that does not fit its texture gives zeros. A plain 1D texture is a 2D one of one row. */
static bool fits(union image_op op, const struct lanes_image *image)
{
    struct image_shape asked = op.shape, found = image->shape;
    bool plain_1d = asked.axes == 1 && !asked.layered;
    if (!image->level_count || image->buffer != (plain_1d && op.flags & IMAGE_INTEGER_COORDINATES))
        return false;
    return asked.cube == found.cube && (asked.axes == 3) == (found.axes == 3) &&
           (asked.axes == 1 && asked.layered) == (found.axes == 1 && found.layered);
}

static void load_texel(struct texel *out, const struct lanes_image *image, const struct image_level *level, int64_t x,
                       int64_t y, int64_t slice)
{
    if ((x | y | slice) < 0) {
        *out = texel_border(image);
        return;
    }
    size_t size = image->format.channel_size;
    const uint8_t *bytes = image_row(level, y, slice) + x * image_element_size(image->format);
    for (unsigned i = 0; i < image->format.channels; i++)
        out->channels[i] = image_load(bytes + i * size, size);
}

static void decode(uint32_t *results, const struct lanes_image *image, const struct texel *texel)
{
    for (unsigned i = 0; i < image->format.channels; i++)
        results[i] = image->format.channel_size == 4 ? texel->channels[i] : texel_decode(image, i, texel->channels[i]);
}

/* Integer coordinates know no sampler. Outside the texture is zero, but they are clamped where a level is given. */
static void fetch(uint32_t *results, struct image_access *access, union image_op op, const struct lookup *lookup)
{
    if (lookup->level >= access->image.level_count)
        return;
    const struct image_level *level = image_level(access, lookup->level);
    uint32_t at[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        at[axis] = axis == 2 && op.shape.layered ? lookup->layer : lookup->coordinates[axis] + lookup->offsets[axis];
        if (op.kind == IMAGE_LEVEL)
            at[axis] = MIN((uint32_t)MAX((int32_t)at[axis], 0), level->size[axis] - 1);
        if (at[axis] >= level->size[axis])
            return;
    }
    struct texel texel;
    load_texel(&texel, &access->image, level, at[0], at[1], at[2]);
    decode(results, &access->image, &texel);
}

/* NaN and subnormals count as zero. */
static float usable(float value)
{
    return fabsf(value) >= 0x1p-126F ? value : 0;
}

static int64_t floor_to_integer(double value)
{
    int64_t whole = (int64_t)value;
    return whole - (value < (double)whole);
}

/* A coordinate in texels. */
static double scale(const struct sampling *s, const struct image_level *level, unsigned axis)
{
    /* Larger floats are even integers, so they wrap and mirror alike. Without normalising, both lie outside. */
    double at = MAX(MIN(s->at[axis], 0x1p24), -0x1p24);
    if (!s->image->sampler.normalized)
        return at;
    double steps = image_coordinate_steps(s->image, level);
    return (double)floor_to_integer(at * steps) / steps * level->size[axis];
}

/* Where the first neighbour is, before the address mode. */
static int64_t position(const struct sampling *s, const struct image_level *level, unsigned axis, bool linear)
{
    double at = scale(s, level, axis) + s->lookup->offsets[axis];
    return linear ? floor_to_integer(at * WEIGHT_ONE + 0.5) - WEIGHT_ONE / 2 : floor_to_integer(at) * WEIGHT_ONE;
}

static struct span find_span(const struct sampling *s, const struct image_level *level, unsigned axis, bool linear)
{
    int64_t size = level->size[axis], at = position(s, level, axis, linear), first = at >> WEIGHT_BITS;
    enum image_address_mode mode = s->image->sampler.address_modes[axis];
    struct span span = {{image_resolve(first, size, mode), image_resolve(first + 1, size, mode)},
                        at & (WEIGHT_ONE - 1)};
    if (mode == IMAGE_CLAMP && span.index[0] == span.index[1])
        span.fraction = 0;
    return span;
}

static void load_quad(struct quad *out, const struct sampling *s, const struct image_level *level, int64_t slice,
                      uint32_t weight, bool linear)
{
    struct span x = find_span(s, level, 0, linear), y = find_span(s, level, 1, linear);
    quad_weigh(out->weights, weight, x.fraction, y.fraction);
    for (unsigned i = 0; i < 4; i++)
        load_texel(&out->texels[i], s->image, level, x.index[i % 2], y.index[i / 2], slice);
}

/* Beyond a cube's corner there is no texel, and the other three stand in. The one on the face itself is there twice. */
static void spread_corner(struct quad *quad, unsigned corner)
{
    uint32_t third = (quad->weights[corner] + 1) / 3;
    quad->weights[corner ^ 1] += third;
    quad->weights[corner ^ 2] += third;
    quad->weights[corner] -= 2 * third;
}

/* Takes texels beyond an edge from the next face. Returns which lies beyond a corner, or NO_CORNER. */
__attribute__((noinline)) static unsigned load_seamless_quad(struct quad *out, const struct sampling *s,
                                                             const struct image_level *level, uint32_t weight)
{
    int64_t size = MIN(level->size[0], level->size[1]);
    int64_t x = position(s, level, 0, true), y = position(s, level, 1, true);
    unsigned corner = NO_CORNER;
    quad_weigh(out->weights, weight, x & (WEIGHT_ONE - 1), y & (WEIGHT_ONE - 1));
    for (unsigned i = 0; i < 4; i++) {
        int64_t at[2] = {(x >> WEIGHT_BITS) + i % 2, (y >> WEIGHT_BITS) + i / 2};
        unsigned outside = (at[0] < 0 || at[0] >= size) + (at[1] < 0 || at[1] >= size);
        unsigned face = outside == 1 ? cube_cross_edge(at, s->face, size) : s->face;
        corner = outside == 2 ? i : corner;
        load_texel(&out->texels[i], s->image, level, image_resolve(at[0], size, IMAGE_CLAMP),
                   image_resolve(at[1], size, IMAGE_CLAMP),
                   image_resolve(s->first_slice + face, level->size[2], IMAGE_CLAMP));
    }
    if (corner != NO_CORNER)
        spread_corner(out, corner);
    return corner;
}

/* One quad, or two from a 3D texture. Returns how many. */
static unsigned load_quads(struct quad *out, const struct sampling *s, unsigned level_number, uint32_t weight,
                           bool linear)
{
    const struct image_level *level = image_level(s->access, level_number);
    if (s->image->shape.axes == 3) {
        struct span z = find_span(s, level, 2, linear);
        uint32_t second = (weight * z.fraction + WEIGHT_ONE / 2 - 1) >> WEIGHT_BITS;
        load_quad(&out[0], s, level, z.index[0], weight - second, linear);
        if (second)
            load_quad(&out[1], s, level, z.index[1], second, linear);
        return second ? 2 : 1;
    }
    if (s->image->shape.cube && s->image->sampler.seamless && linear)
        load_seamless_quad(out, s, level, weight);
    else
        load_quad(out, s, level, image_resolve(s->first_slice + s->face, level->size[2], IMAGE_CLAMP), weight, linear);
    return 1;
}

static void load_nearest(struct texel *out, const struct sampling *s, unsigned level_number)
{
    const struct image_level *level = image_level(s->access, level_number);
    int64_t at[3] = {0, 0, image_resolve(s->first_slice + s->face, level->size[2], IMAGE_CLAMP)};
    for (unsigned axis = 0; axis < (s->image->shape.axes == 3 ? 3U : 2U); axis++)
        at[axis] = image_resolve(position(s, level, axis, false) >> WEIGHT_BITS, level->size[axis],
                                 s->image->sampler.address_modes[axis]);
    load_texel(out, s->image, level, at[0], at[1], at[2]);
}

/* The unit's stand-in for a vector's length. */
static double rough_length(double x, double y, double z)
{
    x = fabs(x), y = fabs(y), z = fabs(z);
    double most = fmax(fmax(x, y), z), middle = fmax(fmin(x, y), fmin(fmax(x, y), z)), least = fmin(fmin(x, y), z);
    return most + middle * 11 / 32 + least / 4;
}

static int32_t fixed_level(double level, double limit)
{
    return isnan(level) ? 0 : (int32_t)(MAX(MIN(level, limit), -limit) * WEIGHT_ONE);
}

/* The unit looks the logarithm up by eight bits of the mantissa. This is within one step of its table. */
static int32_t rough_logarithm(double value)
{
    int exponent;
    double index = floor(frexp(MIN(MAX(value, 0x1p-100), 0x1p100), &exponent) * 2 * WEIGHT_ONE);
    long fraction = index == WEIGHT_ONE ? 0 : lround(log2((index + 0.5) / WEIGHT_ONE) * WEIGHT_ONE);
    return (exponent - 1) * WEIGHT_ONE + MIN(fraction, WEIGHT_ONE - 1);
}

static void gradient_in_texels(double out[3], const struct sampling *s, const float gradient[3])
{
    enum { DROPPED_BITS = 14 };
    const struct lanes_image *image = s->image;
    float direction[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        out[axis] = lanes_float(lanes_bits(usable(gradient[axis])) & ~low_bits(DROPPED_BITS));
        direction[axis] = usable(lanes_float(s->lookup->coordinates[axis]));
    }
    if (image->shape.cube)
        cube_project_gradient(out, direction);
    for (unsigned axis = 0; axis < 3; axis++)
        out[axis] *= image->size[image->shape.cube ? 0 : axis];
}

__attribute__((noinline)) static int32_t gradient_level(const struct sampling *s)
{
    double x[3], y[3];
    gradient_in_texels(x, s, s->lookup->gradients[0]);
    gradient_in_texels(y, s, s->lookup->gradients[1]);
    double sides = fmax(rough_length(x[0], x[1], x[2]), rough_length(y[0], y[1], y[2]));
    double diagonals =
        fmax(rough_length(x[0] + y[0], x[1] + y[1], x[2] + y[2]), rough_length(x[0] - y[0], x[1] - y[1], x[2] - y[2]));
    return rough_logarithm(fmax(sides, diagonals * 11 / 16));
}

static uint32_t choose_level(const struct sampling *s, enum image_lookup kind)
{
    const struct image_sampler *sampler = &s->image->sampler;
    if (s->image->level_count == 1)
        return 0;
    int32_t level = 0;
    if (kind == IMAGE_LEVEL || kind == IMAGE_GRADIENTS) {
        level = kind == IMAGE_LEVEL ? fixed_level(lanes_float(s->lookup->level), 128) : gradient_level(s);
        level += fixed_level(sampler->bias, 16);
    }
    level = MAX(MIN(level, fixed_level(sampler->max_level, 128)), fixed_level(sampler->min_level, 128));
    level = MIN(MAX(level, 0), (s->image->level_count - 1) * WEIGHT_ONE);
    return sampler->linear_levels ? level : (level + WEIGHT_ONE / 2) & -WEIGHT_ONE;
}

static void begin_sampling(struct sampling *s, struct image_access *access, const struct lookup *lookup)
{
    const struct lanes_image *image = &access->image;
    *s = (struct sampling){.access = access, .image = image, .lookup = lookup};

    float coordinates[3];
    for (unsigned axis = 0; axis < 3; axis++)
        s->at[axis] = coordinates[axis] = usable(lanes_float(lookup->coordinates[axis]));
    uint32_t faces = image->shape.cube ? IMAGE_CUBE_FACES : 1;
    if (lookup->layer)
        s->first_slice = MIN(lookup->layer, MAX(image->size[2] / faces, 1) - 1) * faces;
    if (image->shape.cube) {
        s->face = cube_project(s->at, coordinates);
        for (unsigned axis = 0; axis < 2; axis++)
            s->at[axis] = isnan(s->at[axis]) ? 0 : s->at[axis];
    }
}

static void gather(uint32_t *results, const struct sampling *s, unsigned channel)
{
    static const uint8_t order[] = {2, 3, 1, 0};
    struct quad quads[2];
    unsigned corner = NO_CORNER;
    if (s->image->shape.cube && s->image->sampler.seamless)
        corner = load_seamless_quad(quads, s, image_level(s->access, 0), 0);
    else
        load_quads(quads, s, 0, WEIGHT_ONE, true);
    if (corner != NO_CORNER) {
        quads[0].weights[corner] = WEIGHT_ONE;
        spread_corner(quads, corner);
    }
    for (unsigned i = 0; i < 4 && channel < s->image->format.channels; i++) {
        results[i] = order[i] == corner ? quads_blend(s->image, channel, quads, 1)
                                        : texel_decode(s->image, channel, quads[0].texels[order[i]].channels[channel]);
    }
}

static void sample(uint32_t *results, const struct sampling *s, enum image_lookup kind)
{
    const struct image_sampler *sampler = &s->image->sampler;
    uint32_t level = choose_level(s, kind), toward_next = level & (WEIGHT_ONE - 1);
    level >>= WEIGHT_BITS;
    if (!sampler->linear && !toward_next) {
        struct texel texel;
        load_nearest(&texel, s, level);
        decode(results, s->image, &texel);
        return;
    }
    struct quad quads[4];
    unsigned count = load_quads(quads, s, level, WEIGHT_ONE - toward_next, sampler->linear);
    if (toward_next)
        count += load_quads(quads + count, s, level + 1, toward_next, sampler->linear);
    for (unsigned i = 0; i < s->image->format.channels; i++)
        results[i] = quads_blend(s->image, i, quads, count);
}

static void look_up(uint32_t *results, struct image_access *access, union image_op op, const struct lookup *lookup)
{
    if (op.flags & IMAGE_INTEGER_COORDINATES) {
        fetch(results, access, op, lookup);
        return;
    }
    struct sampling sampling;
    begin_sampling(&sampling, access, lookup);
    if (op.kind == IMAGE_GATHER)
        gather(results, &sampling, op.count);
    else
        sample(results, &sampling, op.kind);
}

__attribute__((flatten)) void lanes_texture(struct simd_warp *warp, union lanes_slot *slots, uint32_t mask,
                                            uint64_t imm)
{
    const union image_op op = {imm};
    union lanes_slot handles = slots[0]; /* results are half as wide, and would overwrite other lanes' */
    struct image_access access;
    image_access_begin(&access, warp);
    if (mask && fits(op, image_select(&access, __builtin_ctz(mask), handles.u64[__builtin_ctz(mask)])))
        mask &= ~image_look_up_wide(&access, op, slots, mask);
    foreach_lane(lane, mask) {
        uint32_t results[TEXEL_CHANNELS] = {0};
        struct lookup lookup;
        read_lookup(&lookup, op, slots + 1, lane);
        if (fits(op, image_select(&access, lane, handles.u64[lane])))
            look_up(results, &access, op, &lookup);
        for (unsigned i = 0; i < TEXEL_CHANNELS; i++) {
            slots[i].u32[lane] = op.flags & IMAGE_HALF_RESULTS
                                     ? minifloat_encode(MINIFLOAT_F16, lanes_float(results[i]), MINIFLOAT_RN)
                                     : results[i];
        }
    }
}
