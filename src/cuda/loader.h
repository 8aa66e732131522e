/* Finds and starts the two drivers: NVIDIA's, and our own for the CPU. Each is loaded once, and never unloaded. */
#pragma once

#include "base/error.h"
#include "cuda/api.h"
#include "cuda/extension.h"

/* The calls that the runtime makes. Every driver for CUDA 12 has them. */
#define CUDA_DRIVER_CALLS(X)                       \
    X(cuCtxCreate_v2)                              \
    X(cuCtxDestroy_v2)                             \
    X(cuCtxGetApiVersion)                          \
    X(cuCtxGetCurrent)                             \
    X(cuCtxGetDevice)                              \
    X(cuCtxGetId)                                  \
    X(cuCtxPopCurrent_v2)                          \
    X(cuCtxPushCurrent_v2)                         \
    X(cuCtxSynchronize)                            \
    X(cuDeviceGet)                                 \
    X(cuDeviceGetAttribute)                        \
    X(cuDeviceGetCount)                            \
    X(cuDeviceGetName)                             \
    X(cuDevicePrimaryCtxGetState)                  \
    X(cuDevicePrimaryCtxRelease_v2)                \
    X(cuDevicePrimaryCtxReset_v2)                  \
    X(cuDevicePrimaryCtxRetain)                    \
    X(cuDeviceTotalMem_v2)                         \
    X(cuDriverGetVersion)                          \
    X(cuEventCreate)                               \
    X(cuEventDestroy_v2)                           \
    X(cuEventElapsedTime)                          \
    X(cuEventQuery)                                \
    X(cuEventRecord)                               \
    X(cuEventSynchronize)                          \
    X(cuFuncGetAttribute)                          \
    X(cuFuncSetAttribute)                          \
    X(cuGetErrorString)                            \
    X(cuGetProcAddress_v2)                         \
    X(cuGraphAddKernelNode_v2)                     \
    X(cuGraphAddMemcpyNode)                        \
    X(cuGraphAddMemsetNode)                        \
    X(cuGraphCreate)                               \
    X(cuGraphDestroy)                              \
    X(cuGraphExecDestroy)                          \
    X(cuGraphExecKernelNodeSetParams_v2)           \
    X(cuGraphExecMemcpyNodeSetParams)              \
    X(cuGraphExecMemsetNodeSetParams)              \
    X(cuGraphInstantiateWithFlags)                 \
    X(cuGraphKernelNodeSetAttribute)               \
    X(cuGraphLaunch)                               \
    X(cuInit)                                      \
    X(cuKernelGetFunction)                         \
    X(cuLaunchCooperativeKernel)                   \
    X(cuLaunchKernel)                              \
    X(cuLaunchKernelEx)                            \
    X(cuLibraryGetKernel)                          \
    X(cuLibraryLoadData)                           \
    X(cuLibraryUnload)                             \
    X(cuLinkAddData_v2)                            \
    X(cuLinkComplete)                              \
    X(cuLinkCreate_v2)                             \
    X(cuLinkDestroy)                               \
    X(cuMemAllocManaged)                           \
    X(cuMemAlloc_v2)                               \
    X(cuMemFreeHost)                               \
    X(cuMemFree_v2)                                \
    X(cuMemGetInfo_v2)                             \
    X(cuMemHostAlloc)                              \
    X(cuMemcpyAsync)                               \
    X(cuMemcpyDtoHAsync_v2)                        \
    X(cuMemcpyHtoDAsync_v2)                        \
    X(cuMemsetD8Async)                             \
    X(cuModuleGetFunction)                         \
    X(cuModuleGetGlobal_v2)                        \
    X(cuModuleLoadDataEx)                          \
    X(cuModuleUnload)                              \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    X(cuOccupancyMaxPotentialBlockSize)            \
    X(cuPointerGetAttribute)                       \
    X(cuPointerGetAttributes)                      \
    X(cuStreamCreate)                              \
    X(cuStreamDestroy_v2)                          \
    X(cuStreamGetCtx)                              \
    X(cuStreamIsCapturing)                         \
    X(cuStreamQuery)                               \
    X(cuStreamSynchronize)                         \
    X(cuStreamWaitEvent)

struct cuda_driver {
#define X(symbol) cuda_##symbol##_fn *(symbol);
    CUDA_DRIVER_CALLS(X)
#undef X
    cuda_cuCtxRecordEvent_fn *cuCtxRecordEvent; /* NULL before CUDA 12.5 */
    const struct cuda_extension *extension;     /* NULL where the driver offers none */
    const char *path;
    uint32_t version; /* 13000 for CUDA 13.0 */
    uint32_t device_count;
};

/* What the search for a driver found. It lasts as long as the process. */
struct cuda_search {
    const struct cuda_driver *driver; /* started, with at least one device; else NULL, and `problem` says why */
    const gantry_error *problem;
    bool broken; /* the device is there, and cannot be used */
};

const struct cuda_search *cuda_find_gpu_driver(void);
const struct cuda_search *cuda_find_cpu_driver(void);
/* The CPU driver if something has loaded it already, or else NULL. */
const struct cuda_driver *cuda_loaded_cpu_driver(void);

/* The error for a call's result: the driver's own account where it gives one, and else the result's meaning. */
RETURNS_ERROR gantry_error *cuda_error(const struct cuda_driver *driver, CUresult result);

/* Whether the result is a kernel's failure, after which its context refuses all work. */
bool cuda_is_fault(CUresult result);

/* The newest PTX that the driver or toolkit of a CUDA version (13000) compiles, as 10 * major + minor. */
uint32_t cuda_ptx_version(uint32_t cuda_version);
