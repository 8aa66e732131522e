/* Executable graphs. An instance has a private clone of its graph, flattened into steps; a launch makes a task of each.
 */
#include "base/alloc.h"
#include "cpu/graphs/conditional.h"
#include "cpu/memory/mempool.h"
#include "cpu/modules/launch.h"
#include "cpu/streams/capture.h"
#include "cpu/streams/event.h"

#include <stdio.h>

struct step {
    const struct node *node; /* NULL where a graph begins or ends */
    uint32_t first_input, input_count;
    struct task *task; /* during a launch */
};

struct instance {
    struct object object;
    struct graph *graph;
    uint64_t flags;
    struct arena arena;
    LIST(struct step) steps; /* each after its inputs; the first and the last bracket the launch */
    LIST(uint32_t) inputs;   /* indices of steps */
    struct op *hold;         /* the last step's */
    bool has_conditions;
    struct task *last_launch;
};

/* Keeps user objects alive, for an instance and for each launch, which may outlast the instance or an update. */
struct hold_op {
    struct op op;
    struct graph *graph; /* it has holds and no nodes */
};

static void free_instance(struct object *object)
{
    struct instance *instance = (struct instance *)object;
    object_close(instance->graph);
    op_release(instance->hold);
    task_release(instance->last_launch);
    arena_release(&instance->arena);
}

static const struct object_type instance_type = {.name = "executable graph", .free = free_instance};

static void free_hold(struct op *op)
{
    object_close(((struct hold_op *)op)->graph);
}

static CUresult hold_op_new(struct op **out, const struct graph *model)
{
    static const struct op_type type = {.node_type = CU_GRAPH_NODE_TYPE_EMPTY, .free = free_hold};
    struct hold_op *hold = op_new(&type, sizeof *hold, NULL);
    CUresult status = hold && (hold->graph = graph_new()) ? holds_gather(hold->graph, model) : CUDA_ERROR_OUT_OF_MEMORY;
    if (status)
        op_release((struct op *)hold);
    else
        *out = &hold->op;
    return status;
}

static CUresult find_instance(struct instance **out, CUgraphExec handle)
{
    return (*out = object_find(&instance_type, handle)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Adds a step that follows the inputs pushed since the last one, or else `otherwise`. */
static uint32_t add_step(struct instance *instance, const struct node *node, uint32_t otherwise)
{
    const struct step *last = &instance->steps.items[instance->steps.count - 1];
    uint32_t first = last->first_input + last->input_count;
    if (first == instance->inputs.count)
        LIST_PUSH(&instance->arena, instance->inputs, otherwise);
    LIST_PUSH(&instance->arena, instance->steps, (struct step){node, first, instance->inputs.count - first, NULL});
    return instance->steps.count - 1;
}

/* Adds the graph's steps after the latest one, ending with one that follows them all.
 * A node's `mark` becomes the step with which it ends. */
static CUresult plan(struct instance *instance, const struct graph *graph)
{
    uint32_t entry = instance->steps.count - 1;
    struct node *first = NULL;
    CUresult status = graph_sort(&first, graph);
    for (struct node *node = first; !status && node; node = node->twin) {
        ring_foreach(link, &node->inputs)
            LIST_PUSH(&instance->arena, instance->inputs, INPUT_AT(link)->from->mark);
        add_step(instance, node, entry);
        if (node_type(node) == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
            struct op *trial = NULL;
            status = conditional_prepare(&trial, node);
            op_release(trial);
            instance->has_conditions = true;
        } else if (node->child) {
            status = plan(instance, node->child);
        }
        node->mark = instance->steps.count - 1;
    }
    if (status)
        return status;
    ring_foreach(link, &graph->nodes) {
        if (ring_empty(&NODE_AT(link)->outputs))
            LIST_PUSH(&instance->arena, instance->inputs, NODE_AT(link)->mark);
    }
    add_step(instance, NULL, entry);
    return CUDA_SUCCESS;
}

static CUresult make_steps(struct instance *instance)
{
    jmp_buf escape;
    instance->arena.escape = &escape;
    if (setjmp(escape))
        return CUDA_ERROR_OUT_OF_MEMORY;
    LIST_PUSH(&instance->arena, instance->steps, (struct step){0});
    CUresult status = plan(instance, instance->graph);
    instance->arena.escape = NULL;
    return status;
}

static CUresult instantiate(CUgraphExec *out, CUgraph handle, uint64_t flags, CUgraphInstantiateResult *result)
{
    struct graph *graph = NULL;
    struct context *context = NULL;
    *result = CUDA_GRAPH_INSTANTIATE_ERROR;
    if (!out || flags >= 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY || graph_find(&graph, handle))
        return CUDA_ERROR_INVALID_VALUE;
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "kernels on the CPU device cannot launch graphs");
    if (graph->memory_nodes && object_peek(&instance_type, graph->exec))
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "a graph that allocates or frees has one instance at a time");
    if (graph->conditional_nodes && object_peek(&instance_type, graph->exec))
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "a graph with a conditional node has one instance at a time");
    if (conditions_unused(graph)) {
        *result = CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED;
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the graph has a conditional handle that no node uses");
    }
    CUresult status = context_current(&context);
    if (status)
        return status;

    struct instance *instance = object_new(&instance_type, sizeof *instance, NULL);
    if (!instance)
        return CUDA_ERROR_OUT_OF_MEMORY;
    instance->flags = flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    if (!(status = hold_op_new(&instance->hold, graph)) && !(status = graph_clone(&instance->graph, graph, 0)) &&
        (status = make_steps(instance)) == CUDA_ERROR_INVALID_VALUE)
        *result = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
    if (status) {
        object_close(instance);
        return status;
    }
    holds_release(instance->graph);
    *result = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return ANSWER(out, graph->exec = instance->object.handle);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags)
{
    CUgraphInstantiateResult result;
    return flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD ? CUDA_ERROR_INVALID_VALUE
                                                      : instantiate(out, graph, flags, &result);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *params)
{
    if (!params)
        return CUDA_ERROR_INVALID_VALUE;
    params->hErrNode_out = NULL;
    return instantiate(out, graph, params->flags, &params->result_out);
}

CUresult cuGraphInstantiate_v2(CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_size)
{
    CUresult status = cuGraphInstantiateWithFlags(out, graph, 0);
    if (culprit)
        *culprit = NULL;
    if (log)
        snprintf(log, log_size, "%s", status && this_thread()->explained ? this_thread()->last_error->message : "");
    return status;
}

CUresult cuGraphExecDestroy(CUgraphExec handle)
{
    struct instance *instance = NULL;
    CUresult status = find_instance(&instance, handle);
    object_close(instance);
    return status;
}

CUresult cuGraphExecGetFlags(CUgraphExec handle, uint64_t *flags)
{
    struct instance *instance = NULL;
    CUresult status = find_instance(&instance, handle);
    return status ? status : ANSWER(flags, instance->flags);
}

static struct op *op_of(const struct step *step)
{
    return step->node && !step->node->disabled ? step->node->op : NULL;
}

static CUgraphNodeType type_of(const struct step *step)
{
    return op_of(step) ? op_of(step)->type->node_type : CU_GRAPH_NODE_TYPE_EMPTY;
}

CUresult graph_check_op(const struct op *op)
{
    if (!op)
        return CUDA_SUCCESS;
    if (op->type->node_type == CU_GRAPH_NODE_TYPE_KERNEL && !((const struct kernel_op *)op)->function->object.handle)
        return REFUSE(CUDA_ERROR_INVALID_HANDLE, "the module of a kernel in the graph has been unloaded");
    return op->context ? context_status(op->context) : CUDA_SUCCESS;
}

static CUresult make_task(struct step *step, struct stream *stream, struct op *op)
{
    struct op *prepared = NULL;
    CUresult status = graph_check_op(op);
    if (!status && type_of(step) == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        status = conditional_prepare(&prepared, step->node);
    if (!status && !(step->task = task_new(stream, prepared ? prepared : op, step->input_count + 1)))
        status = CUDA_ERROR_OUT_OF_MEMORY;
    op_release(prepared);
    return status;
}

static bool touches_memory(const struct step *step)
{
    return type_of(step) == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type_of(step) == CU_GRAPH_NODE_TYPE_MEM_FREE;
}

/* Plays the launch's allocations and frees through, or leaves things as they were. */
static CUresult book_memory(const struct instance *instance)
{
    const struct step *steps = instance->steps.items;
    bool auto_free = instance->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    for (uint32_t i = 0; instance->graph->memory_nodes && i < instance->steps.count; i++) {
        if (!touches_memory(&steps[i]))
            continue;
        struct allocation *allocation = memory_op_allocation(op_of(&steps[i]));
        bool allocates = type_of(&steps[i]) == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
        if (allocation->graph_live != allocates || (allocates && auto_free)) {
            graph_memory_set_live(allocation, allocates);
            continue;
        }
        while (i-- > 0) {
            if (touches_memory(&steps[i]))
                graph_memory_set_live(memory_op_allocation(op_of(&steps[i])),
                                      type_of(&steps[i]) == CU_GRAPH_NODE_TYPE_MEM_FREE);
        }
        return REFUSE(CUDA_ERROR_INVALID_VALUE, allocates ? "the graph's memory from its last launch has not been freed"
                                                          : "the graph frees memory that is not allocated");
    }
    return CUDA_SUCCESS;
}

static void start_steps(struct instance *instance, struct stream *stream)
{
    struct step *steps = instance->steps.items;
    uint32_t last = instance->steps.count - 1;
    for (uint32_t i = 1; i <= last; i++) {
        struct step *step = &steps[i];
        for (uint32_t input = 0; input < step->input_count; input++)
            task_follow(step->task, steps[instance->inputs.items[step->first_input + input]].task);
        if (type_of(step) == CU_GRAPH_NODE_TYPE_EVENT_RECORD || type_of(step) == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
            event_op_bind(op_of(step), step->task);
        if (i < last)
            task_start(step->task);
    }
    stream_push(stream, steps[last].task);
    task_release(instance->last_launch);
    instance->last_launch = task_retain(steps[last].task);
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle)
{
    struct instance *instance = NULL;
    struct stream *stream = NULL;
    CUresult status;
    if ((status = find_instance(&instance, handle)) || (status = stream_for_work(&stream, stream_handle)))
        return status;
    if (stream->capture) {
        explain("a graph's launch cannot be captured; add it as a child graph");
        return capture_spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    /* All that can fail comes first, so that a launch happens whole or not at all. */
    struct step *steps = instance->steps.items;
    uint32_t count = instance->steps.count;
    struct op *reset = NULL;
    if (instance->has_conditions)
        status = conditions_reset_op(&reset, instance->graph);
    for (uint32_t i = 1; !status && i < count; i++)
        status = make_task(&steps[i], stream, i == count - 1 ? instance->hold : op_of(&steps[i]));
    if (!status && !(status = stream_append(&steps[0].task, stream, reset, instance->last_launch)) &&
        !(status = book_memory(instance)))
        start_steps(instance, stream);
    op_release(reset);
    for (uint32_t i = 0; i < count; i++) {
        task_release(steps[i].task);
        steps[i].task = NULL;
    }
    return status;
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream stream_handle)
{
    struct instance *instance = NULL;
    struct stream *stream = NULL;
    CUresult status = find_instance(&instance, handle);
    return status ? status : stream_for_work(&stream, stream_handle);
}

static struct node *twin_within(const struct graph *clone, const struct node *origin)
{
    struct node *twin = graph_twin(clone, origin->object.handle);
    if (twin || !origin->graph->parent)
        return twin;
    const struct node *holder = twin_within(clone, origin->graph->parent);
    return holder && holder->child ? graph_twin(holder->child, origin->object.handle) : NULL;
}

CUresult instance_find_node(struct node **out, CUgraphExec handle, CUgraphNode origin)
{
    struct instance *instance = NULL;
    struct node *node = NULL;
    CUresult status;
    if ((status = find_instance(&instance, handle)) || (status = node_find(&node, origin)))
        return status;
    if (!(*out = twin_within(instance->graph, node)))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the node was not in the graph when that was instantiated");
    return CUDA_SUCCESS;
}

static CUresult find_switchable(struct node **out, CUgraphExec handle, CUgraphNode origin)
{
    CUresult status = instance_find_node(out, handle, origin);
    if (!status && node_type(*out) > CU_GRAPH_NODE_TYPE_MEMSET)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "only kernels, copies and fills can be disabled");
    return status;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode origin, unsigned enabled)
{
    struct node *node = NULL;
    CUresult status = find_switchable(&node, handle, origin);
    if (!status)
        node->disabled = !enabled;
    return status;
}

CUresult cuGraphNodeGetEnabled(CUgraphExec handle, CUgraphNode origin, unsigned *enabled)
{
    struct node *node = NULL;
    CUresult status = find_switchable(&node, handle, origin);
    return status ? status : ANSWER(enabled, !node->disabled);
}

CUresult cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph model_handle, CUgraphExecUpdateResultInfo *info)
{
    struct instance *instance = NULL;
    struct graph *model = NULL;
    if (!info)
        return CUDA_ERROR_INVALID_VALUE;
    *info = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    if (find_instance(&instance, handle) || graph_find(&model, model_handle))
        return CUDA_ERROR_INVALID_VALUE;
    struct op *hold = NULL;
    CUresult status;
    if ((status = hold_op_new(&hold, model)) || (status = graph_update(instance->graph, model, info))) {
        op_release(hold);
        return status;
    }
    op_release(instance->hold);
    instance->hold = hold;
    return CUDA_SUCCESS;
}

CUresult instance_update_child(CUgraphExec handle, const struct node *node, const struct graph *model)
{
    struct instance *instance = NULL;
    CUresult status;
    if ((status = find_instance(&instance, handle)) ||
        (status = holds_gather(((struct hold_op *)instance->hold)->graph, model)))
        return status;
    return graph_update(node->child, model, &(CUgraphExecUpdateResultInfo){0});
}

CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph model, CUgraphNode *culprit, CUgraphExecUpdateResult *result)
{
    CUgraphExecUpdateResultInfo info;
    CUresult status = cuGraphExecUpdate_v2(handle, model, &info);
    if (culprit)
        *culprit = info.errorNode;
    if (result)
        *result = info.result;
    return status;
}
