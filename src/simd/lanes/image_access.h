/* How the helpers for textures and surfaces find an image and its memory. */
#pragma once

#include "simd/lanes/image.h"

/* One level, whose bytes the kernel may touch. */
struct image_level {
    uint8_t *memory;
    uint32_t size[3];
    uint64_t pitch;
};

/* Remembers the last handle's image, since a warp's lanes seldom differ. */
struct image_access {
    struct simd_warp *warp;
    unsigned lane;
    bool selected;
    uint64_t handle;
    struct lanes_image image;
    uint32_t checked; /* a bit for each level that is filled in */
    struct image_level levels[IMAGE_MAX_LEVELS];
};

static inline void image_access_begin(struct image_access *access, struct simd_warp *warp)
{
    access->warp = warp;
    access->selected = false;
}

/* A handle that is none gives an image without levels: a GPU reads zeros through one, and does not fault. */
void image_access_switch(struct image_access *access, uint64_t handle);
void image_access_check(struct image_access *access, unsigned level);

static inline const struct lanes_image *image_select(struct image_access *access, unsigned lane, uint64_t handle)
{
    access->lane = lane;
    if (!access->selected || access->handle != handle)
        image_access_switch(access, handle);
    return &access->image;
}

/* `level` must be below the image's count. */
static inline const struct image_level *image_level(struct image_access *access, unsigned level)
{
    if (!(access->checked >> level & 1))
        image_access_check(access, level);
    return &access->levels[level];
}

static inline uint8_t *image_row(const struct image_level *level, uint32_t y, uint32_t slice)
{
    return level->memory + ((uint64_t)slice * level->size[1] + y) * level->pitch;
}

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t image_load(const uint8_t *from, unsigned size)
{
    uint64_t value = 0;
    if (size == 4)
        memcpy(&value, from, 4);
    else if (size == 1)
        value = *from;
    else if (size == 2)
        memcpy(&value, from, 2);
    else
        memcpy(&value, from, 8);
    return value;
}
