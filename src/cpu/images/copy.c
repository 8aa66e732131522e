/* Copies to and from an array's first row. That is plain device memory, so each is an ordinary copy once its bounds are
 * checked. */
#include "cpu/memory/copy.h"

#include "cpu/images/images.h"

static CUresult locate(CUdeviceptr *out, CUarray array, size_t offset, size_t size)
{
    struct array_storage storage;
    if (!images_array_storage(&storage, array))
        return CUDA_ERROR_INVALID_VALUE;
    size_t room = storage.row_size;
    if (size && (offset > room || size > room - offset))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%zu bytes at %zu do not fit a row of %zu", size, offset, room);
    *out = storage.address + offset;
    return CUDA_SUCCESS;
}

static CUresult upload(CUarray to, size_t offset, const void *from, size_t size, CUstream stream, enum copy_mode mode)
{
    CUdeviceptr target = 0;
    CUresult status = locate(&target, to, offset, size);
    return status ? status
                  : copy_bytes(CU_MEMORYTYPE_DEVICE, target, CU_MEMORYTYPE_HOST, (uintptr_t)from, size, stream, mode);
}

static CUresult download(void *to, CUarray from, size_t offset, size_t size, CUstream stream, enum copy_mode mode)
{
    CUdeviceptr source = 0;
    CUresult status = locate(&source, from, offset, size);
    return status ? status
                  : copy_bytes(CU_MEMORYTYPE_HOST, (uintptr_t)to, CU_MEMORYTYPE_DEVICE, source, size, stream, mode);
}

CUresult cuMemcpyHtoA_v2(CUarray to, size_t offset, const void *from, size_t size)
{
    return upload(to, offset, from, size, NULL, COPY_SYNC);
}

CUresult cuMemcpyHtoAAsync_v2(CUarray to, size_t offset, const void *from, size_t size, CUstream stream)
{
    return upload(to, offset, from, size, stream, COPY_ASYNC);
}

CUresult cuMemcpyAtoH_v2(void *to, CUarray from, size_t offset, size_t size)
{
    return download(to, from, offset, size, NULL, COPY_SYNC);
}

CUresult cuMemcpyAtoHAsync_v2(void *to, CUarray from, size_t offset, size_t size, CUstream stream)
{
    return download(to, from, offset, size, stream, COPY_ASYNC);
}

CUresult cuMemcpyDtoA_v2(CUarray to, size_t offset, CUdeviceptr from, size_t size)
{
    CUdeviceptr target = 0;
    CUresult status = locate(&target, to, offset, size);
    return status ? status : cuMemcpyDtoD_v2(target, from, size);
}

CUresult cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t offset, size_t size)
{
    CUdeviceptr source = 0;
    CUresult status = locate(&source, from, offset, size);
    return status ? status : cuMemcpyDtoD_v2(to, source, size);
}

CUresult cuMemcpyAtoA_v2(CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t size)
{
    CUdeviceptr source = 0;
    CUresult status = locate(&source, from, from_offset, size);
    return status ? status : cuMemcpyDtoA_v2(to, to_offset, source, size);
}
