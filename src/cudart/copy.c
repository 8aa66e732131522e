#include "cudart/copy.h"

#include "cudart/format.h"

static const struct {
    CUmemorytype from, to;
} directions[] = {
    [RT_HOST_TO_HOST] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
    [RT_HOST_TO_DEVICE] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    [RT_DEVICE_TO_HOST] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
    [RT_DEVICE_TO_DEVICE] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    [RT_ANY_TO_ANY] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

static bool is_empty(struct rt_extent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}

static bool rows_fit(const struct rt_side *side, struct rt_extent extent)
{
    bool one_row = extent.height == 1 && extent.depth == 1;
    return side->array || one_row ||
           (extent.width <= side->memory.pitch && (extent.depth == 1 || extent.height <= side->memory.ysize));
}

#define SET_SIDE(box, end, side, type)                                              \
    do {                                                                            \
        (box)->end##XInBytes = (side).position.x;                                   \
        (box)->end##Y = (side).position.y;                                          \
        (box)->end##Z = (side).position.z;                                          \
        (box)->end##MemoryType = (side).array ? CU_MEMORYTYPE_ARRAY : (type);       \
        (box)->end##Array = (side).array;                                           \
        (box)->end##Host = (type) == CU_MEMORYTYPE_HOST ? (side).memory.ptr : NULL; \
        (box)->end##Device = (box)->end##Host ? 0 : (uintptr_t)(side).memory.ptr;   \
        (box)->end##Pitch = (side).memory.pitch;                                    \
        (box)->end##Height = (side).memory.ysize;                                   \
    } while (0)

/* Here positions and the width are in bytes, for arrays too. */
static rt_status make_box(CUDA_MEMCPY3D *box, struct rt_copy copy)
{
    if ((unsigned)copy.kind >= ARRAY_LEN(directions))
        return rtErrorInvalidMemcpyDirection;
    CUmemorytype from = directions[copy.kind].from, to = directions[copy.kind].to;
    if ((copy.from.array && from == CU_MEMORYTYPE_HOST) || (copy.to.array && to == CU_MEMORYTYPE_HOST))
        return rtErrorInvalidMemcpyDirection;
    if (!is_empty(copy.extent) && (!rows_fit(&copy.from, copy.extent) || !rows_fit(&copy.to, copy.extent)))
        return rtErrorInvalidPitchValue;
    *box = (CUDA_MEMCPY3D){.WidthInBytes = copy.extent.width, .Height = copy.extent.height, .Depth = copy.extent.depth};
    SET_SIDE(box, src, copy.from, from);
    SET_SIDE(box, dst, copy.to, to);
    return 0;
}

/* Where an array takes part, the width and both positions count its elements. */
static rt_status find_unit(size_t *unit, const struct rt_copy *copy)
{
    size_t from = 0, to = 0;
    rt_status status = 0;
    if ((copy->from.array && (status = rt_array_sizes(&from, NULL, copy->from.array))) ||
        (copy->to.array && (status = rt_array_sizes(&to, NULL, copy->to.array))))
        return status;
    *unit = MAX(MAX(from, to), 1);
    return from && to && from != to ? rtErrorInvalidValue : 0;
}

rt_status rt_box_from_copy(CUDA_MEMCPY3D *box, const struct rt_copy *copy)
{
    if (!copy || !copy->from.array == !copy->from.memory.ptr || !copy->to.array == !copy->to.memory.ptr)
        return rtErrorInvalidValue;
    struct rt_copy bytes = *copy;
    size_t unit = 1;
    rt_status status = find_unit(&unit, copy);
    if (status)
        return status;
    if (__builtin_mul_overflow(copy->from.position.x, unit, &bytes.from.position.x) ||
        __builtin_mul_overflow(copy->to.position.x, unit, &bytes.to.position.x) ||
        __builtin_mul_overflow(copy->extent.width, unit, &bytes.extent.width))
        return rtErrorInvalidValue;
    return make_box(box, bytes);
}

#define GET_SIDE(box, end)                                                                                     \
    ((struct rt_side){                                                                                         \
        (box)->end##MemoryType == CU_MEMORYTYPE_ARRAY ? (box)->end##Array : NULL,                              \
        {(box)->end##XInBytes, (box)->end##Y, (box)->end##Z},                                                  \
        {(box)->end##MemoryType == CU_MEMORYTYPE_HOST ? (void *)(box)->end##Host : (void *)(box)->end##Device, \
         (box)->end##Pitch, 0, (box)->end##Height}})

rt_status rt_box_to_copy(struct rt_copy *copy, const CUDA_MEMCPY3D *box)
{
    bool from_host = box->srcMemoryType == CU_MEMORYTYPE_HOST, to_host = box->dstMemoryType == CU_MEMORYTYPE_HOST;
    enum rt_copy_kind kind = from_host ? (to_host ? RT_HOST_TO_HOST : RT_HOST_TO_DEVICE)
                                       : (to_host ? RT_DEVICE_TO_HOST : RT_DEVICE_TO_DEVICE);
    if (box->srcMemoryType == CU_MEMORYTYPE_UNIFIED || box->dstMemoryType == CU_MEMORYTYPE_UNIFIED)
        kind = RT_ANY_TO_ANY;
    *copy =
        (struct rt_copy){GET_SIDE(box, src), GET_SIDE(box, dst), {box->WidthInBytes, box->Height, box->Depth}, kind};
    size_t unit = 1;
    rt_status status = find_unit(&unit, copy);
    if (status)
        return status;
    copy->from.position.x /= unit;
    copy->to.position.x /= unit;
    copy->extent.width /= unit;
    return 0;
}

static struct rt_side in_memory(const void *address, size_t pitch)
{
    return (struct rt_side){.memory = {.ptr = (void *)address, .pitch = pitch}};
}

static struct rt_side in_array(CUarray array, size_t x, size_t y)
{
    return (struct rt_side){.array = array, .position = {.x = x, .y = y}};
}

rt_status rt_box_of_bytes(CUDA_MEMCPY3D *box, void *to, const void *from, size_t size, enum rt_copy_kind kind)
{
    return make_box(box, (struct rt_copy){in_memory(from, 0), in_memory(to, 0), {size, 1, 1}, kind});
}

/* `other_kind` is the direction in which the host may take part. */
static rt_status part_of_symbol(void **part, const void *symbol, size_t size, size_t offset, enum rt_copy_kind kind,
                                enum rt_copy_kind other_kind)
{
    CUdeviceptr address = 0;
    size_t whole = 0;
    rt_status status = rt_find_variable(&address, &whole, symbol);
    if (status || offset > whole || size > whole - offset)
        return status ? status : rtErrorInvalidValue;
    *part = (void *)(address + offset);
    return kind == other_kind || kind == RT_DEVICE_TO_DEVICE || kind == RT_ANY_TO_ANY ? 0
                                                                                      : rtErrorInvalidMemcpyDirection;
}

rt_status rt_box_to_symbol(CUDA_MEMCPY3D *box, const void *symbol, const void *from, size_t size, size_t offset,
                           enum rt_copy_kind kind)
{
    void *to = NULL;
    rt_status status = part_of_symbol(&to, symbol, size, offset, kind, RT_HOST_TO_DEVICE);
    return status ? status : rt_box_of_bytes(box, to, from, size, kind);
}

rt_status rt_box_from_symbol(CUDA_MEMCPY3D *box, void *to, const void *symbol, size_t size, size_t offset,
                             enum rt_copy_kind kind)
{
    void *from = NULL;
    rt_status status = part_of_symbol(&from, symbol, size, offset, kind, RT_DEVICE_TO_HOST);
    return status ? status : rt_box_of_bytes(box, to, from, size, kind);
}

/* From here on, `stream` is NULL for a synchronous copy. */
static rt_status submit(const CUDA_MEMCPY3D *box, const CUstream *stream)
{
    if (is_empty((struct rt_extent){box->WidthInBytes, box->Height, box->Depth}))
        return 0;
    return stream ? driver()->cuMemcpy3DAsync_v2(box, *stream) : driver()->cuMemcpy3D_v2(box);
}

static rt_status copy_bytes(void *to, const void *from, size_t size, enum rt_copy_kind kind, const CUstream *stream)
{
    const struct rt_calls *calls = driver();
    CUdeviceptr target = (uintptr_t)to, source = (uintptr_t)from;
    if ((unsigned)kind >= ARRAY_LEN(directions))
        return rtErrorInvalidMemcpyDirection;
    if (!size)
        return 0;
    if (kind == RT_HOST_TO_DEVICE)
        return stream ? calls->cuMemcpyHtoDAsync_v2(target, from, size, *stream)
                      : calls->cuMemcpyHtoD_v2(target, from, size);
    if (kind == RT_DEVICE_TO_HOST)
        return stream ? calls->cuMemcpyDtoHAsync_v2(to, source, size, *stream)
                      : calls->cuMemcpyDtoH_v2(to, source, size);
    if (kind == RT_DEVICE_TO_DEVICE)
        return stream ? calls->cuMemcpyDtoDAsync_v2(target, source, size, *stream)
                      : calls->cuMemcpyDtoD_v2(target, source, size);
    return stream ? calls->cuMemcpyAsync(target, source, size, *stream) : calls->cuMemcpy(target, source, size);
}

static rt_status copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                                enum rt_copy_kind kind, const CUstream *stream)
{
    void *to = NULL;
    rt_status status = part_of_symbol(&to, symbol, size, offset, kind, RT_HOST_TO_DEVICE);
    return status ? status : copy_bytes(to, from, size, kind, stream);
}

static rt_status copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset, enum rt_copy_kind kind,
                                  const CUstream *stream)
{
    void *from = NULL;
    rt_status status = part_of_symbol(&from, symbol, size, offset, kind, RT_DEVICE_TO_HOST);
    return status ? status : copy_bytes(to, from, size, kind, stream);
}

static rt_status copy_rows(struct rt_side to, struct rt_side from, size_t width, size_t height, enum rt_copy_kind kind,
                           const CUstream *stream)
{
    CUDA_MEMCPY3D box;
    rt_status status = make_box(&box, (struct rt_copy){from, to, {width, height, 1}, kind});
    return status ? status : submit(&box, stream);
}

static void advance(struct rt_side *side, size_t row, size_t width, size_t height)
{
    if (!side->array) {
        side->memory.ptr = (char *)side->memory.ptr + width * height;
        return;
    }
    side->position.x += width;
    if (side->position.x == row) {
        side->position.x = 0;
        side->position.y += height;
    }
}

/* So many bytes, which run on from the end of an array's row into the next. */
static rt_status copy_run(struct rt_side to, struct rt_side from, size_t size, enum rt_copy_kind kind,
                          const CUstream *stream)
{
    size_t element = 0, to_row = SIZE_MAX, from_row = SIZE_MAX;
    rt_status status = to.array || from.array ? 0 : rtErrorInvalidResourceHandle;
    if (status || (to.array && (status = rt_array_sizes(&element, &to_row, to.array))) ||
        (from.array && (status = rt_array_sizes(&element, &from_row, from.array))))
        return status;
    if (to.position.x >= to_row || from.position.x >= from_row)
        return rtErrorInvalidValue;
    while (size) {
        size_t width = MIN(size, MIN(to_row - to.position.x, from_row - from.position.x));
        bool whole_rows = (!to.array || width == to_row) && (!from.array || width == from_row);
        size_t height = whole_rows ? size / width : 1;
        to.memory.pitch = from.memory.pitch = width;
        if ((status = copy_rows(to, from, width, height, kind, stream)))
            return status;
        advance(&to, to_row, width, height);
        advance(&from, from_row, width, height);
        size -= width * height;
    }
    return 0;
}

static rt_status copy_box(const struct rt_copy *copy, const CUstream *stream)
{
    CUDA_MEMCPY3D box;
    rt_status status = rt_box_from_copy(&box, copy);
    return status ? status : submit(&box, stream);
}

/* Addresses are unified, so a copy between devices is an ordinary one. */
static rt_status copy_peer_box(const struct rt_peer_copy *copy, const CUstream *stream)
{
    rt_status status = copy ? rt_check_device(copy->srcDevice) : rtErrorInvalidValue;
    if (status || (status = rt_check_device(copy->dstDevice)))
        return status;
    return copy_box(&(struct rt_copy){copy->from, copy->to, copy->extent, RT_DEVICE_TO_DEVICE}, stream);
}

static rt_status copy_peer(void *to, int to_device, const void *from, int from_device, size_t size,
                           const CUstream *stream)
{
    rt_status status;
    if ((status = rt_check_device(to_device)) || (status = rt_check_device(from_device)))
        return status;
    return copy_bytes(to, from, size, RT_DEVICE_TO_DEVICE, stream);
}

/* An entry point, and its twin that takes a stream as well. */
#define WITH_ASYNC(name, parameters, function, ...)            \
    rt_status name(UNPACK parameters)                          \
    {                                                          \
        return function(__VA_ARGS__, NULL);                    \
    }                                                          \
    rt_status name##_async(UNPACK parameters, CUstream stream) \
    {                                                          \
        return function(__VA_ARGS__, &stream);                 \
    }

WITH_ASYNC(rt_copy, (void *to, const void *from, size_t size, enum rt_copy_kind kind), copy_bytes, to, from, size, kind)
WITH_ASYNC(rt_copy_to_symbol,
           (const void *symbol, const void *from, size_t size, size_t offset, enum rt_copy_kind kind), copy_to_symbol,
           symbol, from, size, offset, kind)
WITH_ASYNC(rt_copy_from_symbol, (void *to, const void *symbol, size_t size, size_t offset, enum rt_copy_kind kind),
           copy_from_symbol, to, symbol, size, offset, kind)
WITH_ASYNC(rt_copy_2d,
           (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
            enum rt_copy_kind kind),
           copy_rows, in_memory(to, to_pitch), in_memory(from, from_pitch), width, height, kind)
WITH_ASYNC(rt_copy_2d_to_array,
           (CUarray to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
            enum rt_copy_kind kind),
           copy_rows, in_array(to, x, y), in_memory(from, pitch), width, height, kind)
WITH_ASYNC(rt_copy_2d_from_array,
           (void *to, size_t pitch, CUarray from, size_t x, size_t y, size_t width, size_t height,
            enum rt_copy_kind kind),
           copy_rows, in_memory(to, pitch), in_array(from, x, y), width, height, kind)
WITH_ASYNC(rt_copy_to_array, (CUarray to, size_t x, size_t y, const void *from, size_t size, enum rt_copy_kind kind),
           copy_run, in_array(to, x, y), in_memory(from, 0), size, kind)
WITH_ASYNC(rt_copy_from_array, (void *to, CUarray from, size_t x, size_t y, size_t size, enum rt_copy_kind kind),
           copy_run, in_memory(to, 0), in_array(from, x, y), size, kind)
WITH_ASYNC(rt_copy_3d, (const struct rt_copy *copy), copy_box, copy)
WITH_ASYNC(rt_copy_3d_peer, (const struct rt_peer_copy *copy), copy_peer_box, copy)
WITH_ASYNC(rt_copy_peer, (void *to, int to_device, const void *from, int from_device, size_t size), copy_peer, to,
           to_device, from, from_device, size)

rt_status rt_copy_2d_arrays(CUarray to, size_t to_x, size_t to_y, CUarray from, size_t from_x, size_t from_y,
                            size_t width, size_t height, enum rt_copy_kind kind)
{
    return copy_rows(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height, kind, NULL);
}

rt_status rt_copy_arrays(CUarray to, size_t to_x, size_t to_y, CUarray from, size_t from_x, size_t from_y, size_t size,
                         enum rt_copy_kind kind)
{
    return copy_run(in_array(to, to_x, to_y), in_array(from, from_x, from_y), size, kind, NULL);
}
