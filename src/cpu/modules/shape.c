/* A launch's shape: reading it, and checking it against the device and the kernel. */
#include "cpu/modules/launch.h"
#include "cpu/streams/stream.h"

#include <inttypes.h>
#include <string.h>

#define SHAPE_FORMAT "%ux%ux%u"
#define SHAPE(sizes) (sizes)[0], (sizes)[1], (sizes)[2]

static CUresult check_axes(const char *what, const uint32_t sizes[3], CUdevice_attribute first_limit)
{
    for (int axis = 0; axis < 3; axis++) {
        uint32_t limit = device_attribute(first_limit + axis);
        if (!sizes[axis] || sizes[axis] > limit)
            return REFUSE(CUDA_ERROR_INVALID_VALUE, "the %s is " SHAPE_FORMAT ", and its %c must be from 1 to %u", what,
                          SHAPE(sizes), 'x' + axis, limit);
    }
    return CUDA_SUCCESS;
}

CUresult launch_check_block(const uint32_t block[3])
{
    return check_axes("block", block, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
}

static CUresult check_block(const struct function *function, const struct exec_launch *launch)
{
    const struct ptx_func *ptx = function->ptx;
    unsigned threads = function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    unsigned shared = function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    if (shape_volume(launch->block) > threads)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the block is " SHAPE_FORMAT ", and %s takes at most %u threads",
                      SHAPE(launch->block), ptx->name, threads);
    if (ptx->required_threads[0] && memcmp(ptx->required_threads, launch->block, sizeof launch->block) != 0)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the block is " SHAPE_FORMAT ", and %s requires " SHAPE_FORMAT,
                      SHAPE(launch->block), ptx->name, SHAPE(ptx->required_threads));
    if (launch->dynamic_shared > shared)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%s may have %u bytes of dynamic shared memory, not %u", ptx->name,
                      shared, launch->dynamic_shared);
    return CUDA_SUCCESS;
}

CUresult function_check_cluster(const struct function *function, struct exec_launch *launch)
{
    const char *name = function->ptx->name;
    uint32_t required[3];
    for (int axis = 0; axis < 3; axis++)
        required[axis] = function_attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis);
    bool given = launch->cluster[0] | launch->cluster[1] | launch->cluster[2];
    bool prescribed = required[0] | required[1] | required[2];
    if (given && prescribed && memcmp(required, launch->cluster, sizeof required) != 0)
        return REFUSE(CUDA_ERROR_INVALID_CLUSTER_SIZE, "%s requires clusters of " SHAPE_FORMAT, name, SHAPE(required));
    if (prescribed)
        memcpy(launch->cluster, required, sizeof required);
    if (!given && !prescribed)
        return function->ptx->explicit_cluster ? REFUSE(CUDA_ERROR_INVALID_CLUSTER_SIZE, "%s requires clusters", name)
                                               : CUDA_SUCCESS;
    uint64_t size = shape_volume(launch->cluster);
    if (!size || size > function_cluster_limit(function))
        return REFUSE(CUDA_ERROR_INVALID_CLUSTER_SIZE, "the cluster is " SHAPE_FORMAT ", and %s takes 1 to %u blocks",
                      SHAPE(launch->cluster), name, function_cluster_limit(function));
    return CUDA_SUCCESS;
}

CUresult function_check_launch(const struct function *function, struct exec_launch *launch)
{
    CUresult status;
    if ((status = launch_check_block(launch->block)) || (status = check_block(function, launch)) ||
        (status = function_check_cluster(function, launch)))
        return status;
    for (int axis = 0; launch->cluster[0] && axis < 3; axis++) {
        if (function->ptx->blocks_are_clusters)
            launch->grid[axis] = MIN((uint64_t)launch->grid[axis] * launch->cluster[axis], UINT32_MAX);
        else if (launch->grid[axis] % launch->cluster[axis])
            return REFUSE(CUDA_ERROR_INVALID_CLUSTER_SIZE,
                          "a grid of " SHAPE_FORMAT " does not divide into clusters of " SHAPE_FORMAT,
                          SHAPE(launch->grid), SHAPE(launch->cluster));
    }
    if ((status = check_axes("grid", launch->grid, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)))
        return status;
    if (launch->cooperative) {
        unsigned resident =
            function_occupancy(function, shape_volume(launch->block), launch->dynamic_shared) * exec_worker_count();
        if (shape_volume(launch->grid) > MAX(resident, shape_volume(launch->cluster)))
            return REFUSE(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
                          "a cooperative launch of %s takes at most %u blocks, not %" PRIu64, function->ptx->name,
                          resident, shape_volume(launch->grid));
    }
    launch->kernel = function->kernel;
    return CUDA_SUCCESS;
}

CUresult launch_set_attribute(struct exec_launch *shape, CUlaunchAttributeID id, const CUlaunchAttributeValue *value)
{
    if ((unsigned)id >= LAUNCH_ATTRIBUTE_COUNT || id == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%d is no attribute of a launch", id);
    if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE && value->deviceUpdatableKernelNode.deviceUpdatable)
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "kernels on the CPU device cannot update graphs");
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        shape->cooperative = value->cooperative;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(shape->cluster, &value->clusterDim, sizeof shape->cluster);
    return CUDA_SUCCESS;
}

CUresult launch_from_config(struct exec_launch *shape, const CUlaunchConfig *config)
{
    if (!config || (config->numAttrs && !config->attrs))
        return CUDA_ERROR_INVALID_VALUE;
    *shape = (struct exec_launch){.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                                  .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                                  .dynamic_shared = config->sharedMemBytes};
    CUresult status = CUDA_SUCCESS;
    for (unsigned i = 0; !status && i < config->numAttrs; i++)
        status = launch_set_attribute(shape, config->attrs[i].id, &config->attrs[i].value);
    return status;
}
