/* Small kernels in PTX, and what they must give. */
#pragma once

#include "base/util.h"

struct ptx_text {
    char text[2048];
};

/* A module with scale(x), which gives `factor` * x. Another factor makes other code, which no cache holds. */
struct ptx_text scale_ptx(uint32_t factor);
/* A module that needs scale(). In its kernel mirror(uint32_t *out), each thread stores what the opposite thread of its
 * block got from scale(its index in the grid), plus the variable `bias`, which starts at MIRROR_BIAS. */
extern const char mirror_ptx[];
/* Both in one module. */
struct ptx_text whole_ptx(uint32_t factor);

enum { MIRROR_BIAS = 7, MIRROR_MOST_THREADS = 128 };

bool is_mirrored(const uint32_t *out, uint32_t factor, unsigned blocks, unsigned threads);

/* A module with these kernels, each of one pointer:
 *   count    each thread adds 1 to word 0, atomically
 *   contend  the same, under a spin lock in word 1, which splits warps
 *   say      each thread prints "hello\n"
 *   spin     never ends */
extern const char others_ptx[];
