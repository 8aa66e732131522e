/* Launches, as operations. */
#pragma once

#include "cpu/modules/module.h"
#include "cpu/streams/task.h"

#include <stdalign.h>

struct kernel_op {
    struct op op;
    struct function *function;
    struct exec_launch shape;  /* as the program gave it */
    struct exec_launch launch; /* as function_check_launch() made it */
    alignas(16) char params[];
};

/* The product of three sizes, or a number above any limit if that overflows. */
static inline uint64_t shape_volume(const uint32_t sizes[3])
{
    uint64_t area = (uint64_t)sizes[0] * sizes[1], volume = 0;
    return __builtin_mul_overflow(area, sizes[2], &volume) ? UINT64_MAX : volume;
}

/* The `extra` of cuLaunchKernel for arguments that lie in one buffer. */
#define PACKED(buffer, size)                                                                                    \
    ((void *[]){CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)(buffer), CU_LAUNCH_PARAM_BUFFER_SIZE, &(size_t){size}, \
                CU_LAUNCH_PARAM_END})

/* Checks a block against the device alone. */
CUresult launch_check_block(const uint32_t block[3]);
/* Most attributes are hints that mean nothing to a CPU, and leave the shape as it is. */
CUresult launch_set_attribute(struct exec_launch *shape, CUlaunchAttributeID id, const CUlaunchAttributeValue *value);
CUresult launch_from_config(struct exec_launch *shape, const CUlaunchConfig *config);
/* Checks the launch, and copies its arguments from `args` or `extra`, which are as in cuLaunchKernel. */
CUresult kernel_op_new(struct op **out, struct function *function, const struct exec_launch *shape, void **args,
                       void **extra);
/* The same launch in another shape. */
CUresult kernel_op_reshape(struct op **out, const struct kernel_op *op, const struct exec_launch *shape);
/* What cuLaunchKernel does. May let go of the lock. */
CUresult launch_submit(CUfunction handle, const struct exec_launch *shape, CUstream stream_handle, void **args,
                       void **extra);
