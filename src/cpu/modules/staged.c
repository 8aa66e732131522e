/* The oldest way to launch: shape and arguments are set on the function, call by call. */
#include "base/alloc.h"
#include "cpu/memory/heap.h"
#include "cpu/modules/launch.h"

#include <string.h>

struct staged_launch {
    struct exec_launch shape;
    unsigned size;
    char params[EXEC_MAX_PARAMS];
};

static CUresult find_staged(struct staged_launch **out, CUfunction handle)
{
    struct function *function = NULL;
    CUresult status = function_find_own(&function, handle);
    if (status)
        return status;
    if (!function->staged && (function->staged = mem_alloc(1, sizeof *function->staged)))
        function->staged->shape = (struct exec_launch){.block = {1, 1, 1}};
    return (*out = function->staged) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuFuncSetBlockShape(CUfunction handle, int x, int y, int z)
{
    struct staged_launch *staged = NULL;
    const uint32_t block[3] = {x, y, z};
    CUresult status;
    if (!(status = find_staged(&staged, handle)) && !(status = launch_check_block(block)))
        memcpy(staged->shape.block, block, sizeof block);
    return status;
}

CUresult cuFuncSetSharedSize(CUfunction handle, unsigned size)
{
    struct staged_launch *staged = NULL;
    CUresult status = find_staged(&staged, handle);
    if (!status)
        staged->shape.dynamic_shared = size;
    return status;
}

CUresult cuParamSetSize(CUfunction handle, unsigned size)
{
    struct staged_launch *staged = NULL;
    CUresult status = size <= EXEC_MAX_PARAMS ? find_staged(&staged, handle) : CUDA_ERROR_INVALID_VALUE;
    if (!status)
        staged->size = size;
    return status;
}

CUresult cuParamSetv(CUfunction handle, int offset, void *bytes, unsigned size)
{
    struct staged_launch *staged = NULL;
    if (!bytes || !range_holds((struct range){0, EXEC_MAX_PARAMS}, offset, size))
        return CUDA_ERROR_INVALID_VALUE;
    CUresult status = find_staged(&staged, handle);
    if (!status)
        memcpy(staged->params + offset, bytes, size);
    return status;
}

CUresult cuParamSeti(CUfunction handle, int offset, unsigned value)
{
    return cuParamSetv(handle, offset, &value, sizeof value);
}

CUresult cuParamSetf(CUfunction handle, int offset, float value)
{
    return cuParamSetv(handle, offset, &value, sizeof value);
}

CUresult cuLaunchGridAsync(CUfunction handle, int width, int height, CUstream stream)
{
    struct staged_launch *staged = NULL;
    CUresult status = find_staged(&staged, handle);
    if (status)
        return status;
    memcpy(staged->shape.grid, (uint32_t[]){width, height, 1}, sizeof staged->shape.grid);
    return launch_submit(handle, &staged->shape, stream, NULL, PACKED(staged->params, staged->size));
}

CUresult cuLaunchGrid(CUfunction handle, int width, int height)
{
    return cuLaunchGridAsync(handle, width, height, NULL);
}

CUresult cuLaunch(CUfunction handle)
{
    return cuLaunchGridAsync(handle, 1, 1, NULL);
}
