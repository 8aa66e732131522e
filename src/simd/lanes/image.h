/* Textures and surfaces as kernels use them: what the driver keeps for a handle, and how instructions reach helpers. */
#pragma once

#include "simd/lanes/lanes.h"

#include <string.h>

enum { IMAGE_MAX_LEVELS = 18, IMAGE_CUBE_FACES = 6 };

/* What a channel's bits mean. */
enum image_number { IMAGE_UNSIGNED, IMAGE_SIGNED, IMAGE_UNORM, IMAGE_SNORM, IMAGE_FLOAT };

struct image_format {
    uint8_t number;       /* enum image_number */
    uint8_t channel_size; /* 1, 2 or 4 bytes */
    uint8_t channels;     /* 1, 2 or 4 */
};

/* In the order of CUaddress_mode. */
enum image_address_mode { IMAGE_WRAP, IMAGE_CLAMP, IMAGE_MIRROR, IMAGE_BORDER };

struct image_shape {
    uint8_t axes; /* 1 to 3; a cube's faces have 2 */
    bool layered, cube;
};

struct image_sampler {
    uint8_t address_modes[3]; /* enum image_address_mode */
    bool normalized, linear, srgb, seamless;
    bool linear_levels;
    float bias, min_level, max_level;
    uint32_t border[4]; /* floats, or integers for a format that is read as such */
};

/* Elements lie row after row and slice after slice. A slice is a step in depth, a layer, or a face of a cube.
 *
 * A program may replace this under a running kernel, or free the memory. So a helper works on a copy, assumes no
 * relation between its members, and has each level's addresses checked like any others of the kernel's. */
struct lanes_image {
    bool surface, reference;
    bool buffer; /* plain linear memory */
    struct image_shape shape;
    struct image_format format;
    struct image_sampler sampler;
    uint8_t level_count; /* 0 for a reference that is not bound */
    uint32_t size[3];    /* of the first level, in elements; the third counts slices */
    uint32_t pitch;      /* between rows, in bytes; 0 where nothing lies between them */
    uint64_t levels[IMAGE_MAX_LEVELS];
};

static inline uint32_t image_element_size(struct image_format format)
{
    return (uint32_t)format.channel_size * format.channels;
}

static inline uint32_t image_level_size(struct image_shape shape, const uint32_t size[3], unsigned axis, unsigned level)
{
    return MAX(axis < shape.axes ? size[axis] >> level : size[axis], 1);
}

/* A helper's `imm`. Its slots hold the handle; the layer, if `shape` is layered; a coordinate for each axis, or three
 * for a cube; and then what each helper's comment says. */
union image_op {
    uint64_t imm;
    struct {
        struct image_shape shape;
        uint8_t kind;  /* each helper's own enum */
        uint8_t flags; /* enum image_flag */
        uint8_t count; /* tld4: the channel. Surfaces: how many values */
        uint8_t size;  /* surfaces: bytes in each */
        uint8_t unused;
    };
};

enum image_flag {
    IMAGE_INTEGER_COORDINATES = 1,
    IMAGE_OFFSETS = 2,
    IMAGE_COMPARE = 4,
    IMAGE_HALF_RESULTS = 8,
    IMAGE_FORMATTED = 16,     /* .p: x counts elements, not bytes */
    IMAGE_OUTSIDE_CLAMP = 32, /* without this or the next, an access outside a surface faults */
    IMAGE_OUTSIDE_ZERO = 64,
    IMAGE_SIGNED_VALUES = 128
};

/* LANES_TEXTURE: then a level or two gradients, the offsets, and the depth to compare with. Gives four channels. */
enum image_lookup { IMAGE_BASE, IMAGE_LEVEL, IMAGE_GRADIENTS, IMAGE_GATHER };

/* LANES_SURFACE_LOAD gives the values; LANES_SURFACE_STORE and LANES_SURFACE_REDUCE take them. */
enum image_reduction { IMAGE_ADD, IMAGE_AND, IMAGE_OR, IMAGE_MIN, IMAGE_MAX, IMAGE_STORE };

/* LANES_IMAGE_QUERY takes a handle and a level. */
enum image_query { IMAGE_WIDTH, IMAGE_HEIGHT, IMAGE_DEPTH, IMAGE_IS_TEXTURE, IMAGE_IS_SURFACE };

static inline unsigned image_coordinate_count(struct image_shape shape)
{
    return shape.cube ? 3 : shape.axes;
}
