/* The many entry points for copies, each reduced to a CUDA_MEMCPY3D. Those for arrays alone are in images/. */
#include "cpu/memory/copy.h"

CUresult copy_bytes(CUmemorytype to_type, uint64_t to, CUmemorytype from_type, uint64_t from, size_t size,
                    CUstream stream, enum copy_mode mode)
{
    CUDA_MEMCPY3D copy = {
        .srcMemoryType = from_type, .dstMemoryType = to_type, .WidthInBytes = size, .Height = 1, .Depth = 1};
    if (from_type == CU_MEMORYTYPE_HOST)
        copy.srcHost = (const void *)from;
    else
        copy.srcDevice = from;
    if (to_type == CU_MEMORYTYPE_HOST)
        copy.dstHost = (void *)to;
    else
        copy.dstDevice = to;
    return copy_submit(&copy, stream, mode);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return copy_bytes(CU_MEMORYTYPE_UNIFIED, to, CU_MEMORYTYPE_UNIFIED, from, size, NULL, COPY_SYNC);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return copy_bytes(CU_MEMORYTYPE_UNIFIED, to, CU_MEMORYTYPE_UNIFIED, from, size, stream, COPY_ASYNC);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size)
{
    return copy_bytes(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_HOST, (uintptr_t)from, size, NULL, COPY_SYNC);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    return copy_bytes(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_HOST, (uintptr_t)from, size, stream, COPY_ASYNC);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size)
{
    return copy_bytes(CU_MEMORYTYPE_HOST, (uintptr_t)to, CU_MEMORYTYPE_DEVICE, from, size, NULL, COPY_SYNC);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    return copy_bytes(CU_MEMORYTYPE_HOST, (uintptr_t)to, CU_MEMORYTYPE_DEVICE, from, size, stream, COPY_ASYNC);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return copy_bytes(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_DEVICE, from, size, NULL, COPY_SYNC);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return copy_bytes(CU_MEMORYTYPE_DEVICE, to, CU_MEMORYTYPE_DEVICE, from, size, stream, COPY_ASYNC);
}

static CUresult check_peers(CUcontext to, CUcontext from)
{
    struct context *context = NULL;
    CUresult status = context_find(&context, to);
    return status ? status : context_find(&context, from);
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size)
{
    CUresult status = check_peers(to_context, from_context);
    return status ? status : cuMemcpyDtoD_v2(to, from, size);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size,
                           CUstream stream)
{
    CUresult status = check_peers(to_context, from_context);
    return status ? status : cuMemcpyDtoDAsync_v2(to, from, size, stream);
}

/* The fields that all the descriptions of a copy have. */
#define SIDE_2D(copy, side)                                                         \
    .side##XInBytes = (copy)->side##XInBytes, .side##Y = (copy)->side##Y,           \
    .side##MemoryType = (copy)->side##MemoryType, .side##Host = (copy)->side##Host, \
    .side##Device = (copy)->side##Device, .side##Array = (copy)->side##Array, .side##Pitch = (copy)->side##Pitch
#define FIELDS_2D(copy) \
    SIDE_2D(copy, src), SIDE_2D(copy, dst), .WidthInBytes = (copy)->WidthInBytes, .Height = (copy)->Height

static CUresult copy_2d(const CUDA_MEMCPY2D *copy, CUstream stream, enum copy_mode mode)
{
    return copy ? copy_submit(&(CUDA_MEMCPY3D){FIELDS_2D(copy), .Depth = 1}, stream, mode) : CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy_3d_peer(const CUDA_MEMCPY3D_PEER *peer, CUstream stream, enum copy_mode mode)
{
    CUresult status = peer ? check_peers(peer->dstContext, peer->srcContext) : CUDA_ERROR_INVALID_VALUE;
    if (status)
        return status;
    CUDA_MEMCPY3D copy = {
        FIELDS_2D(peer),    .srcZ = peer->srcZ,     .srcLOD = peer->srcLOD,       .srcHeight = peer->srcHeight,
        .dstZ = peer->dstZ, .dstLOD = peer->dstLOD, .dstHeight = peer->dstHeight, .Depth = peer->Depth};
    return copy_submit(&copy, stream, mode);
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy)
{
    return copy_2d(copy, NULL, COPY_SYNC);
}

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D *copy)
{
    return copy_2d(copy, NULL, COPY_SYNC);
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    return copy_2d(copy, stream, COPY_ASYNC);
}

CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D *copy)
{
    return copy_submit(copy, NULL, COPY_SYNC);
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    return copy_submit(copy, stream, COPY_ASYNC);
}

CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER *copy)
{
    return copy_3d_peer(copy, NULL, COPY_SYNC);
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *copy, CUstream stream)
{
    return copy_3d_peer(copy, stream, COPY_ASYNC);
}

CUresult cuMemcpyBatchAsync(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                            CUmemcpyAttributes *attributes, size_t *first_copies, size_t attribute_count,
                            size_t *failed, CUstream handle)
{
    struct stream *stream = NULL;
    if (failed)
        *failed = SIZE_MAX;
    CUresult status = stream_for_transfer(&stream, handle, COPY_SYNC);
    if (status)
        return status;
    if (!to || !from || !sizes || !count || !attributes || !first_copies || !attribute_count ||
        stream == stream->object.context->legacy_stream)
        return CUDA_ERROR_INVALID_VALUE;
    bool read_now = false;
    for (size_t i = 0; i < attribute_count; i++)
        read_now |= attributes[i].srcAccessOrder == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
    for (size_t i = 0; !status && i < count; i++) {
        if ((status = cuMemcpyAsync(to[i], from[i], sizes[i], handle)) && failed)
            *failed = i;
    }
    /* The copies before one that was refused are queued all the same. */
    CUresult waited = read_now ? cuStreamSynchronize(handle) : CUDA_SUCCESS;
    return status ? status : waited;
}

CUresult cuMemcpyBatchAsync_v2(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                               CUmemcpyAttributes *attributes, size_t *first_copies, size_t attribute_count,
                               CUstream stream)
{
    return cuMemcpyBatchAsync(to, from, sizes, count, attributes, first_copies, attribute_count, NULL, stream);
}
