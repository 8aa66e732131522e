/* Filling rows of memory with one element. */
#include "cpu/check/regions.h"
#include "cpu/memory/copy.h"
#include "cpu/memory/memory.h"

#include <string.h>
#include <wchar.h>

struct fill_op {
    struct op op;
    CUDA_MEMSET_NODE_PARAMS params;
};

static CUresult check_fill(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    size_t size = fill->elementSize, row = 0, span = 0;
    if ((size != 1 && size != 2 && size != 4) || fill->dst % size)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "elements have 1, 2 or 4 bytes, and are aligned to their size");
    if (!fill->width || !fill->height || __builtin_mul_overflow(fill->width, size, &row) ||
        __builtin_mul_overflow(fill->height - 1, fill->pitch, &span) || __builtin_add_overflow(span, row, &span))
        return CUDA_ERROR_INVALID_VALUE;
    if (fill->height > 1 && (fill->pitch < row || fill->pitch % size))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "rows of %zu bytes do not fit a pitch of %zu", row, fill->pitch);
    return memory_check(fill->dst, span, true);
}

static void fill_row(void *row, const CUDA_MEMSET_NODE_PARAMS *fill)
{
    _Static_assert(sizeof(wchar_t) == 4, "wmemset fills words");
    regions_note_copy((uintptr_t)row, 0, fill->width * fill->elementSize);
    if (fill->elementSize == 1 || !fill->value) {
        memset(row, (int)fill->value, fill->width * fill->elementSize);
    } else if (fill->elementSize == 4) {
        wmemset(row, (wchar_t)fill->value, fill->width);
    } else {
        for (size_t i = 0; i < fill->width; i++)
            ((uint16_t *)row)[i] = fill->value;
    }
}

static void run_fill(struct op *op, struct context *context)
{
    const CUDA_MEMSET_NODE_PARAMS *fill = fill_op_params(op);
    if (check_fill(fill)) {
        memory_report_lost(context, "a fill");
        return;
    }
    memory_begin_access();
    for (size_t y = 0; y < fill->height; y++)
        fill_row((void *)(fill->dst + y * fill->pitch), fill);
    memory_end_access();
}

CUresult fill_op_new(struct op **out, struct context *context, const CUDA_MEMSET_NODE_PARAMS *fill)
{
    static const struct op_type type = {.node_type = CU_GRAPH_NODE_TYPE_MEMSET, .run = run_fill};
    CUresult status = fill ? check_fill(fill) : CUDA_ERROR_INVALID_VALUE;
    if (status)
        return status;
    struct fill_op *op = op_new(&type, sizeof *op, context);
    if (!op)
        return CUDA_ERROR_OUT_OF_MEMORY;
    op->params = *fill;
    *out = &op->op;
    return CUDA_SUCCESS;
}

const CUDA_MEMSET_NODE_PARAMS *fill_op_params(const struct op *op)
{
    return &((const struct fill_op *)op)->params;
}

/* A synchronous fill of device memory does not wait behind other work, just as on a GPU. */
static CUresult submit_fill(CUDA_MEMSET_NODE_PARAMS fill, CUstream handle, enum copy_mode mode)
{
    struct stream *stream = NULL;
    struct op *op = NULL;
    CUresult status = stream_for_transfer(&stream, handle, mode);
    if (status || !fill.width || !fill.height || (status = fill_op_new(&op, stream->object.context, &fill)))
        return status;
    bool wait = mode == COPY_SYNC && (stream_idle(stream) || memory_find(fill.dst)->kind != MEMORY_DEVICE);
    status = stream_submit(stream, op);
    return status || !wait ? status : stream_wait_for_last(stream);
}

#define FILLS(bits, type)                                                                                              \
    CUresult cuMemsetD##bits##_v2(CUdeviceptr to, type value, size_t count)                                            \
    {                                                                                                                  \
        return cuMemsetD2D##bits##_v2(to, 0, value, count, 1);                                                         \
    }                                                                                                                  \
    CUresult cuMemsetD##bits##Async(CUdeviceptr to, type value, size_t count, CUstream stream)                         \
    {                                                                                                                  \
        return cuMemsetD2D##bits##Async(to, 0, value, count, 1, stream);                                               \
    }                                                                                                                  \
    CUresult cuMemsetD2D##bits##_v2(CUdeviceptr to, size_t pitch, type value, size_t width, size_t height)             \
    {                                                                                                                  \
        return submit_fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, NULL, COPY_SYNC); \
    }                                                                                                                  \
    CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, type value, size_t width, size_t height,           \
                                      CUstream stream)                                                                 \
    {                                                                                                                  \
        return submit_fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, stream,           \
                           COPY_ASYNC);                                                                                \
    }

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)
