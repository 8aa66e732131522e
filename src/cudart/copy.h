/* Copies in the driver's terms, for streams and for graphs. Each is a box of bytes. */
#pragma once

#include "cudart/cudart.h"

/* Takes the brackets off a macro's list of parameters. */
#define UNPACK(...) __VA_ARGS__

/* From a cudaMemcpy3DParms, which counts an array's elements, and back. */
rt_status rt_box_from_copy(CUDA_MEMCPY3D *box, const struct rt_copy *copy);
rt_status rt_box_to_copy(struct rt_copy *copy, const CUDA_MEMCPY3D *box);

rt_status rt_box_of_bytes(CUDA_MEMCPY3D *box, void *to, const void *from, size_t size, enum rt_copy_kind kind);
rt_status rt_box_to_symbol(CUDA_MEMCPY3D *box, const void *symbol, const void *from, size_t size, size_t offset,
                           enum rt_copy_kind kind);
rt_status rt_box_from_symbol(CUDA_MEMCPY3D *box, void *to, const void *symbol, size_t size, size_t offset,
                             enum rt_copy_kind kind);
