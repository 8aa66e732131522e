/* The structure of graphs. */
#include "cpu/graphs/graph.h"

#include "base/alloc.h"
#include "cpu/graphs/conditional.h"

#include <search.h>
#include <string.h>

static void edge_free(struct edge *edge)
{
    ring_remove(&edge->link);
    ring_remove(&edge->in_outputs);
    ring_remove(&edge->in_inputs);
    mem_free(edge);
}

static CUresult edge_new(struct node *from, struct node *to, const CUgraphEdgeData *data)
{
    struct edge *edge = mem_alloc(1, sizeof *edge);
    if (!edge)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *edge = (struct edge){.from = from, .to = to, .data = data ? *data : (CUgraphEdgeData){0}};
    ring_append(&from->graph->edges, &edge->link);
    ring_append(&from->outputs, &edge->in_outputs);
    ring_append(&to->inputs, &edge->in_inputs);
    return CUDA_SUCCESS;
}

/* It walks both lists at once, so that a node with very many edges costs no more than its neighbour. */
static struct edge *edge_between(const struct node *from, const struct node *to)
{
    struct ring *out = ring_after(&from->outputs, &from->outputs), *in = ring_after(&to->inputs, &to->inputs);
    for (; out && in; out = ring_after(&from->outputs, out), in = ring_after(&to->inputs, in)) {
        if (OUTPUT_AT(out)->to == to)
            return OUTPUT_AT(out);
        if (INPUT_AT(in)->from == from)
            return INPUT_AT(in);
    }
    return NULL;
}

static int compare_origins(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct node *)left)->origin, b = (uintptr_t)((const struct node *)right)->origin;
    return (a > b) - (a < b);
}

static bool is_memory_node(const struct node *node)
{
    return node_type(node) == CU_GRAPH_NODE_TYPE_MEM_ALLOC || node_type(node) == CU_GRAPH_NODE_TYPE_MEM_FREE;
}

void node_drop_child(struct node *node)
{
    if (node->child && node->child->captured) {
        node->child->parent = NULL;
        node->child->orphaned = true;
    } else {
        object_close(node->child);
    }
    node->child = NULL;
}

static void close_node(struct object *object)
{
    struct node *node = (struct node *)object;
    ring_foreach(link, &node->inputs)
        edge_free(INPUT_AT(link));
    ring_foreach(link, &node->outputs)
        edge_free(OUTPUT_AT(link));
    if (node->origin)
        tdelete(node, &node->graph->by_origin, compare_origins);
    ring_remove(&node->link);
    node->graph->node_count--;
    node->graph->memory_nodes -= is_memory_node(node);
    node->graph->conditional_nodes -= node_type(node) == CU_GRAPH_NODE_TYPE_CONDITIONAL;
    op_release(node->op);
    node_drop_child(node);
    mem_free(node->bodies);
    mem_free(node->arguments);
    mem_free(node->attributes);
}

static void close_graph(struct object *object)
{
    ring_foreach(link, &((struct graph *)object)->nodes)
        object_close(NODE_AT(link));
}

static void free_graph(struct object *object)
{
    holds_release((struct graph *)object);
    conditions_release((struct graph *)object);
}

static const struct object_type node_object = {.name = "node of a graph", .close = close_node};
static const struct object_type graph_object = {"graph", close_graph, free_graph};

struct graph *graph_new(void)
{
    return object_new(&graph_object, sizeof(struct graph), NULL);
}

CUresult graph_find(struct graph **out, CUgraph handle)
{
    return (*out = object_find(&graph_object, handle)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult node_find(struct node **out, CUgraphNode handle)
{
    return (*out = object_find(&node_object, handle)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

struct node *node_in(const struct graph *graph, CUgraphNode handle)
{
    struct node *node = object_peek(&node_object, handle);
    return node && node->graph == graph ? node : NULL;
}

CUgraphNodeType node_type(const struct node *node)
{
    return node->op ? node->op->type->node_type : node->child ? CU_GRAPH_NODE_TYPE_GRAPH : CU_GRAPH_NODE_TYPE_EMPTY;
}

void node_set_op(struct node *node, struct op *op)
{
    op_release(node->op);
    node->op = op;
    mem_free(node->arguments);
    node->arguments = NULL;
}

CUresult node_copy_attributes(struct node *to, const struct node *from)
{
    CUlaunchAttributeValue *copy = NULL;
    if (from->attributes) {
        if (!(copy = mem_alloc(LAUNCH_ATTRIBUTE_COUNT, sizeof *copy)))
            return CUDA_ERROR_OUT_OF_MEMORY;
        memcpy(copy, from->attributes, LAUNCH_ATTRIBUTE_COUNT * sizeof *copy);
    }
    mem_free(to->attributes);
    to->attributes = copy;
    return CUDA_SUCCESS;
}

static bool is_plain(const CUgraphEdgeData *data)
{
    return !data || memcmp(data, &(CUgraphEdgeData){0}, sizeof *data) == 0;
}

/* An edge that lets a kernel start early on a GPU is kept as given, and run as a full dependency. */
static CUresult join_nodes(struct node *from, struct node *to, const CUgraphEdgeData *data)
{
    if (!from || !to || from == to || edge_between(from, to))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "an edge joins two nodes of its graph, and only once");
    if (!is_plain(data) && (node_type(from) != CU_GRAPH_NODE_TYPE_KERNEL || data->to_port ||
                            data->type > CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the edge's data does not suit its nodes");
    return edge_new(from, to, data);
}

CUresult node_new(struct node **out, struct graph *graph, const CUgraphNode *after, const CUgraphEdgeData *data,
                  size_t count, struct op *op, struct graph *child)
{
    struct node *node = object_new(&node_object, sizeof *node, NULL);
    if (!node) {
        object_close(child);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    node->graph = graph;
    node->op = op_retain(op);
    node->child = child;
    if (child)
        child->parent = node;
    ring_append(&graph->nodes, &node->link);
    graph->node_count++;
    graph->memory_nodes += is_memory_node(node);
    graph->conditional_nodes += node_type(node) == CU_GRAPH_NODE_TYPE_CONDITIONAL;

    CUresult status = after || !count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    if (is_memory_node(node) && graph->parent)
        status = REFUSE(CUDA_ERROR_NOT_SUPPORTED, "a child graph neither allocates nor frees");
    for (size_t i = 0; !status && i < count; i++)
        status = join_nodes(node_in(graph, after[i]), node, data ? &data[i] : NULL);
    if (status)
        object_close(node);
    else
        *out = node;
    return status;
}

static CUresult clone_node(struct graph *clone, struct node *node, unsigned depth)
{
    struct graph *child = NULL;
    CUresult status = node->child ? graph_clone(&child, node->child, depth + 1) : CUDA_SUCCESS;
    if (status || (status = node_new(&node->twin, clone, NULL, NULL, 0, node->op, child)))
        return status;
    node->twin->origin = node->object.handle;
    if (!tsearch(node->twin, &clone->by_origin, compare_origins))
        return CUDA_ERROR_OUT_OF_MEMORY;
    return node_copy_attributes(node->twin, node);
}

CUresult graph_clone(struct graph **out, const struct graph *original, unsigned depth)
{
    if (depth > GRAPH_MAX_DEPTH)
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "graphs nest at most %d deep", GRAPH_MAX_DEPTH);
    struct graph *clone = graph_new();
    CUresult status = clone ? holds_copy(clone, original) : CUDA_ERROR_OUT_OF_MEMORY;
    ring_foreach(link, &original->nodes) {
        if (!status)
            status = clone_node(clone, NODE_AT(link), depth);
    }
    ring_foreach(link, &original->edges) {
        const struct edge *edge = CONTAINER_OF(link, struct edge, link);
        if (!status)
            status = edge_new(edge->from->twin, edge->to->twin, &edge->data);
    }
    if (status)
        object_close(clone);
    else
        *out = clone;
    return status;
}

static CUresult check_copyable(const struct graph *graph, const char *what)
{
    if (graph->conditional_nodes)
        return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "a graph with a conditional node cannot %s", what);
    return graph->memory_nodes ? REFUSE(CUDA_ERROR_NOT_SUPPORTED, "a graph that allocates or frees cannot %s", what)
                               : CUDA_SUCCESS;
}

CUresult graph_clone_child(struct graph **out, const struct graph *original, const struct graph *parent)
{
    unsigned depth = 1;
    for (; parent->parent; parent = parent->parent->graph)
        depth++;
    CUresult status = check_copyable(original, "be a child");
    return status ? status : graph_clone(out, original, depth);
}

struct node *graph_twin(const struct graph *clone, CUgraphNode origin)
{
    struct node **found = tfind(&(struct node){.origin = origin}, &clone->by_origin, compare_origins);
    return found ? *found : NULL;
}

CUresult graph_sort(struct node **first, const struct graph *graph)
{
    struct node **tail = first;
    *first = NULL;
    ring_foreach(link, &graph->nodes) {
        struct node *node = NODE_AT(link);
        node->twin = NULL;
        node->unmet = 0;
        ring_foreach(input, &node->inputs)
            node->unmet++;
        if (!node->unmet) {
            *tail = node;
            tail = &node->twin;
        }
    }
    size_t sorted = 0;
    for (struct node *node = *first; node; node = node->twin, sorted++) {
        ring_foreach(link, &node->outputs) {
            struct node *next = OUTPUT_AT(link)->to;
            if (--next->unmet == 0) {
                *tail = next;
                tail = &next->twin;
            }
        }
    }
    return sorted == graph->node_count ? CUDA_SUCCESS : REFUSE(CUDA_ERROR_INVALID_VALUE, "the graph has a cycle");
}

CUresult cuGraphCreate(CUgraph *handle, unsigned flags)
{
    if (!handle || flags)
        return CUDA_ERROR_INVALID_VALUE;
    struct graph *graph = graph_new();
    return graph ? ANSWER(handle, graph->object.handle) : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuGraphDestroy(CUgraph handle)
{
    struct graph *graph = NULL;
    CUresult status = graph_find(&graph, handle);
    if (status)
        return status;
    if (graph->parent)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "a child graph goes with its node");
    if (graph->captured)
        return REFUSE(CUDA_ERROR_ILLEGAL_STATE, "the graph is being captured");
    object_close(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *out, CUgraph handle)
{
    struct graph *graph = NULL, *clone = NULL;
    CUresult status = out ? graph_find(&graph, handle) : CUDA_ERROR_INVALID_VALUE;
    if (status || (status = check_copyable(graph, "be cloned")) || (status = graph_clone(&clone, graph, 0)))
        return status;
    return ANSWER(out, clone->object.handle);
}

CUresult cuGraphNodeFindInClone(CUgraphNode *out, CUgraphNode origin, CUgraph handle)
{
    struct graph *clone = NULL;
    const struct node *twin = graph_find(&clone, handle) ? NULL : graph_twin(clone, origin);
    return twin ? ANSWER(out, twin->object.handle) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphDestroyNode(CUgraphNode handle)
{
    struct node *node = NULL;
    CUresult status;
    if (!(status = node_find(&node, handle)) && !(status = check_copyable(node->graph, "lose a node")))
        object_close(node);
    return status;
}

CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *type)
{
    struct node *node = NULL;
    CUresult status = node_find(&node, handle);
    return status ? status : ANSWER(type, node_type(node));
}

CUresult cuGraphAddDependencies_v2(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *data, size_t count)
{
    struct graph *graph = NULL;
    CUresult status = (from && to) || !count ? graph_find(&graph, handle) : CUDA_ERROR_INVALID_VALUE;
    size_t added = 0;
    while (!status && added < count &&
           !(status = join_nodes(node_in(graph, from[added]), node_in(graph, to[added]), data ? &data[added] : NULL)))
        added++;
    while (status && added--)
        edge_free(edge_between(node_in(graph, from[added]), node_in(graph, to[added])));
    return status;
}

CUresult cuGraphRemoveDependencies_v2(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                                      const CUgraphEdgeData *data, size_t count)
{
    struct graph *graph = NULL;
    CUresult status = (from && to) || !count ? graph_find(&graph, handle) : CUDA_ERROR_INVALID_VALUE;
    if (status || (count && (status = check_copyable(graph, "lose an edge"))))
        return status;
    for (size_t i = 0; i < count; i++) {
        const struct node *first = node_in(graph, from[i]), *second = node_in(graph, to[i]);
        struct edge *edge = first && second ? edge_between(first, second) : NULL;
        if (!edge || memcmp(&edge->data, data ? &data[i] : &(CUgraphEdgeData){0}, sizeof edge->data) != 0)
            return REFUSE(CUDA_ERROR_INVALID_VALUE, "the graph has no such edge");
        edge_free(edge);
    }
    return CUDA_SUCCESS;
}

/* The answer to a call that lists nodes or edges. Without arrays it only counts; spare room is filled with zeros. */
struct listing {
    CUgraphNode *from, *to;
    CUgraphEdgeData *data;
    size_t *count;
    size_t found;
    bool lossy;
};

static void list(struct listing *listing, const struct node *from, const struct node *to, const CUgraphEdgeData *data)
{
    size_t at = listing->found++;
    if (at >= *listing->count)
        return;
    if (listing->from)
        listing->from[at] = from ? from->object.handle : NULL;
    if (listing->to)
        listing->to[at] = to ? to->object.handle : NULL;
    if (listing->data)
        listing->data[at] = data ? *data : (CUgraphEdgeData){0};
    else
        listing->lossy |= (listing->from || listing->to) && !is_plain(data);
}

static CUresult finish_listing(struct listing *listing)
{
    size_t found = listing->found;
    if (listing->from || listing->to) {
        while (listing->found < *listing->count)
            list(listing, NULL, NULL, NULL);
        found = MIN(found, *listing->count);
    } else if (listing->data) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *listing->count = found;
    return listing->lossy ? CUDA_ERROR_LOSSY_QUERY : CUDA_SUCCESS;
}

static CUresult list_nodes(CUgraph handle, struct listing listing, bool roots_only)
{
    struct graph *graph = NULL;
    if (!listing.count || graph_find(&graph, handle))
        return CUDA_ERROR_INVALID_VALUE;
    ring_foreach(link, &graph->nodes) {
        if (!roots_only || ring_empty(&NODE_AT(link)->inputs))
            list(&listing, NODE_AT(link), NULL, NULL);
    }
    return finish_listing(&listing);
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count)
{
    return list_nodes(handle, (struct listing){.from = nodes, .count = count}, false);
}

CUresult cuGraphGetRootNodes(CUgraph handle, CUgraphNode *nodes, size_t *count)
{
    return list_nodes(handle, (struct listing){.from = nodes, .count = count}, true);
}

CUresult cuGraphGetEdges_v2(CUgraph handle, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count)
{
    struct graph *graph = NULL;
    struct listing listing = {from, to, data, .count = count};
    if (!count || !from != !to || graph_find(&graph, handle))
        return CUDA_ERROR_INVALID_VALUE;
    ring_foreach(link, &graph->edges) {
        const struct edge *edge = CONTAINER_OF(link, struct edge, link);
        list(&listing, edge->from, edge->to, &edge->data);
    }
    return finish_listing(&listing);
}

static CUresult list_neighbours(CUgraphNode handle, struct listing listing, bool inputs)
{
    struct node *node = NULL;
    if (!listing.count || node_find(&node, handle))
        return CUDA_ERROR_INVALID_VALUE;
    const struct ring *edges = inputs ? &node->inputs : &node->outputs;
    ring_foreach(link, edges) {
        const struct edge *edge = inputs ? INPUT_AT(link) : OUTPUT_AT(link);
        list(&listing, edge->from, edge->to, &edge->data);
    }
    return finish_listing(&listing);
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *data, size_t *count)
{
    return list_neighbours(handle, (struct listing){.from = nodes, .data = data, .count = count}, true);
}

CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode handle, CUgraphNode *nodes, CUgraphEdgeData *data, size_t *count)
{
    return list_neighbours(handle, (struct listing){.to = nodes, .data = data, .count = count}, false);
}
