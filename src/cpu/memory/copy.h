/* Copies and fills of up to three dimensions, as operations. */
#pragma once

#include "cpu/streams/stream.h"

enum copy_mode {
    COPY_SYNC, /* as cuMemcpy3D: pass NULL for the stream */
    COPY_ASYNC /* as cuMemcpy3DAsync */
};

/* As stream_for_work(), but a synchronous call cannot be captured. */
CUresult stream_for_transfer(struct stream **out, CUstream handle, enum copy_mode mode);

/* Checks the copy and queues or captures it. Arrays are found through images_array_storage(). A pitch or a height of
 * 0 means the least that fits. May let go of the lock. */
CUresult copy_submit(const CUDA_MEMCPY3D *copy, CUstream stream, enum copy_mode mode);
/* The same for one row. */
CUresult copy_bytes(CUmemorytype to_type, uint64_t to, CUmemorytype from_type, uint64_t from, size_t size,
                    CUstream stream, enum copy_mode mode);

CUresult copy_op_new(struct op **out, struct context *context, const CUDA_MEMCPY3D *copy);
const CUDA_MEMCPY3D *copy_op_params(const struct op *op);

CUresult fill_op_new(struct op **out, struct context *context, const CUDA_MEMSET_NODE_PARAMS *fill);
const CUDA_MEMSET_NODE_PARAMS *fill_op_params(const struct op *op);
