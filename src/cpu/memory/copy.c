/* Every copy is one of a box of bytes between two pitched layouts. */
#include "cpu/memory/copy.h"

#include "base/alloc.h"
#include "cpu/check/regions.h"
#include "cpu/images/images.h"
#include "cpu/memory/memory.h"
#include "cpu/streams/capture.h"

#include <string.h>

/* One side of a copy, as the program gives it. */
struct operand {
    size_t x, y, z, level;
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t pitch, height;
};

#define OPERAND(copy, side)                                                                                    \
    ((struct operand){(copy)->side##XInBytes, (copy)->side##Y, (copy)->side##Z, (copy)->side##LOD,             \
                      (copy)->side##MemoryType, (copy)->side##Host, (copy)->side##Device, (copy)->side##Array, \
                      (copy)->side##Pitch, (copy)->side##Height})

struct side {
    uint64_t address; /* of the first byte copied */
    size_t row_pitch, slice_pitch;
    size_t span;   /* from there to the last */
    bool pageable; /* the program's own memory, of which the driver knows nothing */
    bool on_host;  /* that, or any other that the program reads directly */
};

struct copy_op {
    struct op op;
    CUDA_MEMCPY3D params;
    struct side from, to;
    void *staging; /* what pageable memory held when the call was made */
};

static bool is_empty(const CUDA_MEMCPY3D *copy)
{
    return !copy->WidthInBytes || !copy->Height || !copy->Depth;
}

static bool fits(size_t offset, size_t length, size_t limit)
{
    return range_holds((struct range){0, limit}, offset, length);
}

static CUresult lay_array_out(struct operand *operand, const CUDA_MEMCPY3D *copy)
{
    struct array_storage storage;
    if (!images_array_storage(&storage, operand->array))
        return operand->array ? CUDA_ERROR_INVALID_HANDLE : CUDA_ERROR_INVALID_VALUE;
    if (operand->x % storage.element_size || copy->WidthInBytes % storage.element_size ||
        !fits(operand->x, copy->WidthInBytes, storage.row_size) || !fits(operand->y, copy->Height, storage.rows) ||
        !fits(operand->z, copy->Depth, storage.slices))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the copy does not cover whole elements within the array");
    operand->device = storage.address;
    operand->pitch = storage.row_size;
    operand->height = storage.rows;
    return CUDA_SUCCESS;
}

/* The distance of a byte from the start of a layout; false if it is beyond any memory. */
static bool offset_in(size_t *offset, const struct side *side, size_t x, size_t y, size_t z)
{
    size_t rows = 0, slices = 0;
    return !__builtin_mul_overflow(y, side->row_pitch, &rows) &&
           !__builtin_mul_overflow(z, side->slice_pitch, &slices) && !__builtin_add_overflow(rows, slices, offset) &&
           !__builtin_add_overflow(*offset, x, offset) && *offset <= PTRDIFF_MAX;
}

static CUresult locate(struct side *side, struct operand operand, const CUDA_MEMCPY3D *copy, bool write)
{
    CUresult status = operand.type == CU_MEMORYTYPE_ARRAY ? lay_array_out(&operand, copy) : CUDA_SUCCESS;
    if (status)
        return status;
    if (operand.type < CU_MEMORYTYPE_HOST || operand.type > CU_MEMORYTYPE_UNIFIED || operand.level)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "a side of the copy has no memory type, or has a level of detail");
    bool slices = copy->Depth > 1 || operand.z;
    if (!operand.pitch)
        operand.pitch = operand.x + copy->WidthInBytes;
    if (!operand.height)
        operand.height = operand.y + copy->Height;
    if (!fits(operand.x, copy->WidthInBytes, operand.pitch))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "rows of %zu bytes from byte %zu do not fit a pitch of %zu",
                      copy->WidthInBytes, operand.x, operand.pitch);
    if (slices && !fits(operand.y, copy->Height, operand.height))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%zu rows from row %zu do not fit a height of %zu", copy->Height,
                      operand.y, operand.height);

    uint64_t base = operand.type == CU_MEMORYTYPE_HOST ? (uintptr_t)operand.host : operand.device;
    size_t first = 0;
    side->row_pitch = operand.pitch;
    if (!base || __builtin_mul_overflow(operand.pitch, slices ? operand.height : 0, &side->slice_pitch) ||
        !offset_in(&first, side, operand.x, operand.y, operand.z) ||
        !offset_in(&side->span, side, copy->WidthInBytes, copy->Height - 1, copy->Depth - 1))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "a side of the copy is null, or larger than any memory");
    side->address = base + first;

    const struct allocation *allocation = memory_find(side->address);
    side->pageable = !allocation && !range_holds(heap_range(), side->address, 0) &&
                     (operand.type == CU_MEMORYTYPE_HOST || operand.type == CU_MEMORYTYPE_UNIFIED);
    side->on_host = !allocation || (allocation->kind != MEMORY_DEVICE && allocation->kind != MEMORY_MAPPED);
    return side->pageable ? CUDA_SUCCESS : memory_check(side->address, side->span, write);
}

static void move_box(const struct side *to, const struct side *from, const CUDA_MEMCPY3D *copy)
{
    size_t width = copy->WidthInBytes, rows = copy->Height;
    if (to->row_pitch == width && from->row_pitch == width) {
        width *= rows;
        rows = 1;
    }
    for (size_t z = 0; z < copy->Depth; z++) {
        for (size_t y = 0; y < rows; y++) {
            uint64_t target = to->address + z * to->slice_pitch + y * to->row_pitch;
            uint64_t source = from->address + z * from->slice_pitch + y * from->row_pitch;
            regions_note_copy(target, source, width);
            memmove((void *)target, (const void *)source, width);
        }
    }
}

static bool still_there(const struct side *side, bool write)
{
    return side->pageable || !memory_check(side->address, side->span, write);
}

static void run_copy(struct op *op, struct context *context)
{
    const struct copy_op *copy = (struct copy_op *)op;
    if (is_empty(&copy->params))
        return;
    if (!still_there(&copy->from, false) || !still_there(&copy->to, true)) {
        memory_report_lost(context, "a copy");
        return;
    }
    memory_begin_access();
    move_box(&copy->to, &copy->from, &copy->params);
    memory_end_access();
}

static void free_copy(struct op *op)
{
    mem_free(((struct copy_op *)op)->staging);
}

CUresult copy_op_new(struct op **out, struct context *context, const CUDA_MEMCPY3D *copy)
{
    static const struct op_type type = {.node_type = CU_GRAPH_NODE_TYPE_MEMCPY, .run = run_copy, .free = free_copy};
    struct side from = {0}, to = {0};
    CUresult status = copy ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    if (status || (!is_empty(copy) && ((status = locate(&from, OPERAND(copy, src), copy, false)) ||
                                       (status = locate(&to, OPERAND(copy, dst), copy, true)))))
        return status;
    struct copy_op *op = op_new(&type, sizeof *op, context);
    if (!op)
        return CUDA_ERROR_OUT_OF_MEMORY;
    op->params = *copy;
    op->from = from;
    op->to = to;
    *out = &op->op;
    return CUDA_SUCCESS;
}

const CUDA_MEMCPY3D *copy_op_params(const struct op *op)
{
    return &((const struct copy_op *)op)->params;
}

/* Copies the source aside, so that the program may reuse it when the call returns. False if memory ran out. */
static bool stage(struct copy_op *copy)
{
    const CUDA_MEMCPY3D *params = &copy->params;
    size_t slice = params->WidthInBytes * params->Height;
    if (!(copy->staging = mem_resize(NULL, params->Depth, slice)))
        return false;
    struct side packed = {(uintptr_t)copy->staging, params->WidthInBytes, slice, .pageable = true};
    move_box(&packed, &copy->from, params);
    copy->from = packed;
    return true;
}

/* Whether the call must not return before the copy is done. Where a GPU's need not, it still may if nothing is queued
 * before it; that saves staging, and spares programs that forget to wait a race that they win on a GPU. */
static bool must_finish(struct copy_op *copy, const struct stream *stream, enum copy_mode mode)
{
    if (copy->to.pageable)
        return true;
    if (copy->from.pageable)
        return mode == COPY_SYNC || stream_idle(stream) || !stage(copy);
    return mode == COPY_SYNC && (copy->from.on_host || copy->to.on_host || stream_idle(stream));
}

CUresult stream_for_transfer(struct stream **out, CUstream handle, enum copy_mode mode)
{
    CUresult status = stream_for_work(out, handle);
    if (status || mode == COPY_ASYNC || !(*out)->capture)
        return status;
    explain("a synchronous copy or fill cannot be captured");
    return capture_spoil((*out)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

CUresult copy_submit(const CUDA_MEMCPY3D *copy, CUstream handle, enum copy_mode mode)
{
    struct stream *stream = NULL;
    struct op *op = NULL;
    CUresult status = copy ? stream_for_transfer(&stream, handle, mode) : CUDA_ERROR_INVALID_VALUE;
    if (status || is_empty(copy) || (status = copy_op_new(&op, stream->object.context, copy)))
        return status;
    bool wait = !stream->capture && must_finish((struct copy_op *)op, stream, mode);
    status = stream_submit(stream, op);
    return status || !wait ? status : stream_wait_for_last(stream);
}
