/* The nodes that the runtime describes differently from the driver: it names kernels and variables by host addresses,
 * and leaves out the context. Each can be added to a graph, set there, or updated in an instance. */
#include "cudart/copy.h"

#include <string.h>

static rt_status kernel_to_driver(CUDA_KERNEL_NODE_PARAMS *out, const struct rt_kernel_node *in)
{
    if (!in)
        return rtErrorInvalidValue;
    struct rt_dim3 grid = in->gridDim, block = in->blockDim;
    *out = (CUDA_KERNEL_NODE_PARAMS){NULL,
                                     grid.x,
                                     grid.y,
                                     grid.z,
                                     block.x,
                                     block.y,
                                     block.z,
                                     in->sharedMemBytes,
                                     in->kernelParams,
                                     .extra = in->extra};
    rt_status status = rt_find_function(&out->func, in->func);
    /* rt_get_kernel() gives the driver's own handle for a kernel that the program did not register. */
    if (status == rtErrorInvalidResourceHandle) {
        out->func = (CUfunction)in->func;
        return 0;
    }
    return status;
}

rt_status rt_add_kernel(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                        const struct rt_kernel_node *kernel)
{
    CUDA_KERNEL_NODE_PARAMS params;
    rt_status status = kernel_to_driver(&params, kernel);
    return status ? status : (rt_status)driver()->cuGraphAddKernelNode_v2(node, graph, after, count, &params);
}

rt_status rt_set_kernel(CUgraphNode node, const struct rt_kernel_node *kernel)
{
    CUDA_KERNEL_NODE_PARAMS params;
    rt_status status = kernel_to_driver(&params, kernel);
    return status ? status : (rt_status)driver()->cuGraphKernelNodeSetParams_v2(node, &params);
}

rt_status rt_update_kernel(CUgraphExec instance, CUgraphNode node, const struct rt_kernel_node *kernel)
{
    CUDA_KERNEL_NODE_PARAMS params;
    rt_status status = kernel_to_driver(&params, kernel);
    return status ? status : (rt_status)driver()->cuGraphExecKernelNodeSetParams_v2(instance, node, &params);
}

rt_status rt_get_kernel(CUgraphNode node, struct rt_kernel_node *out)
{
    CUDA_KERNEL_NODE_PARAMS in = {0};
    rt_status status = out ? (rt_status)driver()->cuGraphKernelNodeGetParams_v2(node, &in) : rtErrorInvalidValue;
    if (status)
        return status;
    *out = (struct rt_kernel_node){.func = rt_host_function(in.func),
                                   .gridDim = {in.gridDimX, in.gridDimY, in.gridDimZ},
                                   .blockDim = {in.blockDimX, in.blockDimY, in.blockDimZ},
                                   .sharedMemBytes = in.sharedMemBytes,
                                   .kernelParams = in.kernelParams,
                                   .extra = in.extra};
    return 0;
}

/* rt_add_NAME, rt_set_NAME and rt_update_NAME, for a copy that `make_box` describes. */
#define COPY_NODE(name, parameters, make_box, ...)                                                    \
    rt_status rt_add_##name(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, \
                            UNPACK parameters)                                                        \
    {                                                                                                 \
        CUDA_MEMCPY3D box;                                                                            \
        rt_status status = make_box(&box, __VA_ARGS__);                                               \
        if (status)                                                                                   \
            return status;                                                                            \
        return driver()->cuGraphAddMemcpyNode(node, graph, after, count, &box, rt_current_context()); \
    }                                                                                                 \
    rt_status rt_set_##name(CUgraphNode node, UNPACK parameters)                                      \
    {                                                                                                 \
        CUDA_MEMCPY3D box;                                                                            \
        rt_status status = make_box(&box, __VA_ARGS__);                                               \
        return status ? status : (rt_status)driver()->cuGraphMemcpyNodeSetParams(node, &box);         \
    }                                                                                                 \
    rt_status rt_update_##name(CUgraphExec instance, CUgraphNode node, UNPACK parameters)             \
    {                                                                                                 \
        CUDA_MEMCPY3D box;                                                                            \
        rt_status status = make_box(&box, __VA_ARGS__);                                               \
        if (status)                                                                                   \
            return status;                                                                            \
        return driver()->cuGraphExecMemcpyNodeSetParams(instance, node, &box, rt_current_context());  \
    }

COPY_NODE(copy, (const struct rt_copy *copy), rt_box_from_copy, copy)
COPY_NODE(copy_1d, (void *to, const void *from, size_t size, enum rt_copy_kind kind), rt_box_of_bytes, to, from, size,
          kind)
COPY_NODE(copy_to_symbol, (const void *symbol, const void *from, size_t size, size_t offset, enum rt_copy_kind kind),
          rt_box_to_symbol, symbol, from, size, offset, kind)
COPY_NODE(copy_from_symbol, (void *to, const void *symbol, size_t size, size_t offset, enum rt_copy_kind kind),
          rt_box_from_symbol, to, symbol, size, offset, kind)

rt_status rt_get_copy(CUgraphNode node, struct rt_copy *copy)
{
    CUDA_MEMCPY3D box;
    rt_status status = copy ? (rt_status)driver()->cuGraphMemcpyNodeGetParams(node, &box) : rtErrorInvalidValue;
    return status ? status : rt_box_to_copy(copy, &box);
}

rt_status rt_add_fill(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                      const CUDA_MEMSET_NODE_PARAMS *fill)
{
    return driver()->cuGraphAddMemsetNode(node, graph, after, count, fill, rt_current_context());
}

rt_status rt_update_fill(CUgraphExec instance, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *fill)
{
    return driver()->cuGraphExecMemsetNodeSetParams(instance, node, fill, rt_current_context());
}

rt_status rt_create_condition(CUgraphConditionalHandle *handle, CUgraph graph, unsigned initial, unsigned flags)
{
    return driver()->cuGraphConditionalHandleCreate(handle, graph, rt_current_context(), initial, flags);
}

static rt_status node_to_driver(CUgraphNodeParams *out, const struct rt_node *in)
{
    if (!in)
        return rtErrorInvalidValue;
    memcpy(out, in, sizeof *out);
    if (in->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        CUDA_KERNEL_NODE_PARAMS kernel = {0};
        rt_status status = kernel_to_driver(&kernel, &in->kernel);
        memcpy(&out->kernel, &kernel, sizeof out->kernel);
        return status;
    }
    if (in->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        out->memcpy.copyCtx = rt_current_context();
        return rt_box_from_copy(&out->memcpy.copyParams, &in->memcpy.copyParams);
    }
    if (in->type == CU_GRAPH_NODE_TYPE_MEMSET)
        out->memset.ctx = rt_current_context();
    else if (in->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        out->conditional.ctx = rt_current_context();
    return 0;
}

rt_status rt_add_node(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *edges,
                      size_t count, struct rt_node *described)
{
    CUgraphNodeParams params;
    rt_status status = node_to_driver(&params, described);
    if (status || (status = driver()->cuGraphAddNode_v2(node, graph, after, edges, count, &params)))
        return status;
    /* These two get an answer: an address, and the graphs of the bodies. */
    if (params.type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        params.conditional.ctx = NULL;
    if (params.type == CU_GRAPH_NODE_TYPE_CONDITIONAL || params.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        memcpy(described, &params, sizeof *described);
    return 0;
}

#if CUDART_MAJOR == 12
rt_status rt_add_node_plainly(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                              struct rt_node *described)
{
    return rt_add_node(node, graph, after, NULL, count, described);
}
#endif

rt_status rt_set_node(CUgraphNode node, struct rt_node *described)
{
    CUgraphNodeParams params;
    rt_status status = node_to_driver(&params, described);
    return status ? status : (rt_status)driver()->cuGraphNodeSetParams(node, &params);
}

rt_status rt_update_node(CUgraphExec instance, CUgraphNode node, struct rt_node *described)
{
    CUgraphNodeParams params;
    rt_status status = node_to_driver(&params, described);
    return status ? status : (rt_status)driver()->cuGraphExecNodeSetParams(instance, node, &params);
}
