#include "cpu/streams/stream.h"

#include "base/alloc.h"
#include "cpu/streams/capture.h"

#include <string.h>

static void close_stream(struct object *object)
{
    struct stream *stream = (struct stream *)object;
    capture_abandon(stream);
    handles_release(&stream->frontier);
    mem_free(stream->frontier_data);
}

static const struct object_type stream_type = {.name = "stream", .close = close_stream};

static int nearest_priority(int priority)
{
    return MIN(MAX(priority, STREAM_GREATEST_PRIORITY), STREAM_LEAST_PRIORITY);
}

struct stream *stream_new(struct context *context, unsigned flags, int priority)
{
    static uint64_t last_id;
    struct stream *stream = object_new(&stream_type, sizeof *stream, context);
    if (!stream)
        return NULL;
    stream->id = ++last_id;
    stream->flags = flags;
    stream->priority = nearest_priority(priority);
    memset(&stream->sync_policy, 0xff, sizeof stream->sync_policy); /* how NVIDIA's driver shows that it is unset */
    stream->domain_map.remote = 1;
    return stream;
}

static CUresult find_own_stream(struct stream **out, struct context *context)
{
    struct handles *own = &this_thread()->streams;
    for (size_t i = own->count; i-- > 0;) {
        struct stream *stream = object_peek(&stream_type, own->items[i]);
        if (!stream) {
            own->items[i] = own->items[--own->count];
        } else if (stream->object.context == context) {
            *out = stream;
            return CUDA_SUCCESS;
        }
    }
    struct stream *stream = stream_new(context, CU_STREAM_DEFAULT, 0);
    if (!stream || !handles_push(own, stream->object.handle)) {
        object_close(stream);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    stream->implicit = true;
    *out = stream;
    return CUDA_SUCCESS;
}

void streams_close_own(struct thread *thread)
{
    for (size_t i = 0; i < thread->streams.count; i++)
        object_close(object_peek(&stream_type, thread->streams.items[i]));
}

static CUresult find_even_failed(struct stream **out, CUstream handle)
{
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        *out = object_find(&stream_type, handle);
        return *out && !(*out)->implicit ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    }
    struct context *context = NULL;
    CUresult status = context_find(&context, NULL);
    if (status)
        return status;
    if (handle == CU_STREAM_PER_THREAD || (!handle && this_thread()->per_thread_stream))
        return find_own_stream(out, context);
    *out = context->legacy_stream;
    return CUDA_SUCCESS;
}

CUresult stream_find(struct stream **out, CUstream handle)
{
    CUresult status = find_even_failed(out, handle);
    return status ? status : context_status((*out)->object.context);
}

CUresult stream_for_work(struct stream **out, CUstream handle)
{
    CUresult status = stream_find(out, handle);
    if (status)
        return status;
    return (*out)->capture ? capture_status((*out)->capture) : capture_forbid_legacy(*out);
}

/* The legacy stream follows every blocking stream, and every blocking stream follows it. This gives the number of
 * unfinished tasks that new work on `stream` must follow; and makes `task` follow them, unless it is NULL. */
static size_t follow_stream(struct task *task, const struct stream *stream)
{
    const struct context *context = stream->object.context;
    struct task *direct[] = {stream->last, NULL, context->gate};
    size_t count = 0;
    if (stream == context->legacy_stream) {
        ring_foreach(link, &context->busy_streams) {
            count++;
            if (task)
                task_follow(task, CONTAINER_OF(link, struct stream, busy)->last);
        }
    } else if (!(stream->flags & CU_STREAM_NON_BLOCKING)) {
        direct[1] = context->legacy_stream->last;
    }
    for (size_t i = 0; i < ARRAY_LEN(direct); i++) {
        count += direct[i] && !direct[i]->done;
        if (task)
            task_follow(task, direct[i]);
    }
    return count;
}

bool stream_idle(const struct stream *stream)
{
    return follow_stream(NULL, stream) == 0;
}

void stream_push(struct stream *stream, struct task *task)
{
    struct context *context = stream->object.context;
    if (!stream->last && stream != context->legacy_stream && !(stream->flags & CU_STREAM_NON_BLOCKING))
        ring_append(&context->busy_streams, &stream->busy);
    stream->last = task;
    task->ends_stream = true;
    task_start(task);
}

void stream_task_done(struct stream *stream, const struct task *task)
{
    if (stream->last != task)
        return;
    stream->last = NULL;
    ring_remove(&stream->busy);
}

CUresult stream_append(struct task **out, struct stream *stream, struct op *op, struct task *also)
{
    struct task *task = task_new(stream, op, follow_stream(NULL, stream) + (also != NULL));
    if (!task)
        return CUDA_ERROR_OUT_OF_MEMORY;
    follow_stream(task, stream);
    task_follow(task, also);
    stream_push(stream, task);
    if (out)
        *out = task;
    else
        task_release(task);
    return CUDA_SUCCESS;
}

CUresult stream_submit(struct stream *stream, struct op *op)
{
    CUresult status = stream->capture ? capture_add(stream, op) : stream_append(NULL, stream, op, NULL);
    op_release(op);
    return status;
}

static bool waits_for_others(const struct stream *stream)
{
    const struct context *context = stream->object.context;
    return stream == context->legacy_stream && !ring_empty(&context->busy_streams);
}

CUresult stream_wait_for_last(struct stream *stream)
{
    struct context *context = object_retain(stream->object.context);
    task_wait(stream->last);
    CUresult status = context_status(context);
    object_release(context);
    return status;
}

CUresult context_wait(struct context *context)
{
    object_retain(context);
    context_drain(context);
    CUresult status = context_status(context);
    object_release(context);
    return status;
}

CUresult context_quiesce(struct context *context)
{
    CUresult status = capture_forbid_unsafe();
    return status ? status : context_wait(context);
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority)
{
    struct context *context = NULL;
    CUresult status = context_current(&context);
    if (status)
        return status;
    if (!handle || flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    struct stream *stream = stream_new(context, flags, priority);
    return stream ? ANSWER(handle, stream->object.handle) : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags)
{
    return cuStreamCreateWithPriority(handle, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream handle)
{
    struct stream *stream = object_find(&stream_type, handle);
    if (!stream || stream->implicit)
        return CUDA_ERROR_INVALID_HANDLE;
    CUresult status = context_status(stream->object.context);
    if (!status)
        object_close(stream);
    return status;
}

static CUresult find_to_observe(struct stream **out, CUstream handle)
{
    CUresult status = find_even_failed(out, handle);
    if (status)
        return status;
    if ((*out)->capture) {
        explain("a stream cannot be waited for or queried while it is being captured");
        return capture_spoil((*out)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    status = capture_forbid_legacy(*out);
    return status ? status : capture_forbid_unsafe();
}

CUresult cuStreamSynchronize(CUstream handle)
{
    struct stream *stream = NULL;
    CUresult status = find_to_observe(&stream, handle);
    if (status)
        return status;
    if (stream->object.context->ending)
        return context_status(stream->object.context);
    if (waits_for_others(stream) && (status = stream_append(NULL, stream, NULL, NULL)))
        return status;
    return stream_wait_for_last(stream);
}

CUresult cuStreamQuery(CUstream handle)
{
    struct stream *stream = NULL;
    CUresult status = find_to_observe(&stream, handle);
    if (status)
        return status;
    if (!stream->last && !waits_for_others(stream))
        return context_status(stream->object.context);
    tasks_hurry();
    return CUDA_ERROR_NOT_READY;
}

CUresult cuStreamGetFlags(CUstream handle, unsigned *flags)
{
    struct stream *stream = NULL;
    CUresult status = stream_find(&stream, handle);
    return status ? status : ANSWER(flags, stream->flags);
}

CUresult cuStreamGetPriority(CUstream handle, int *priority)
{
    struct stream *stream = NULL;
    CUresult status = stream_find(&stream, handle);
    return status ? status : ANSWER(priority, stream->priority);
}

CUresult cuStreamGetId(CUstream handle, unsigned long long *id)
{
    struct stream *stream = NULL;
    CUresult status = stream_find(&stream, handle);
    return status ? status : ANSWER(id, stream->id);
}

CUresult cuStreamGetDevice(CUstream handle, CUdevice *device)
{
    struct stream *stream = NULL;
    CUresult status = stream_find(&stream, handle);
    return status ? status : ANSWER(device, 0);
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    struct stream *stream = NULL;
    CUresult status = find_even_failed(&stream, handle);
    return status ? status : ANSWER(context, stream->object.context->object.handle);
}

CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext *context, CUgreenCtx *green)
{
    CUcontext owner = NULL;
    CUresult status = context || green ? cuStreamGetCtx(handle, context ? context : &owner) : CUDA_ERROR_INVALID_VALUE;
    if (!status && green)
        *green = NULL;
    return status;
}

/* Where a stream keeps an attribute, and how many bytes of a CUstreamAttrValue that is. */
static CUresult find_attribute(void **field, size_t *size, CUstream handle, CUstreamAttrID attribute)
{
#define FIELD(name) {offsetof(struct stream, name), sizeof((struct stream *)0)->name}
    static const struct {
        size_t offset, size;
    } fields[LAUNCH_ATTRIBUTE_COUNT] = {
        [CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW] = FIELD(window),
        [CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY] = FIELD(sync_policy),
        [CU_LAUNCH_ATTRIBUTE_PRIORITY] = FIELD(priority),
        [CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN] = FIELD(domain),
        [CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP] = FIELD(domain_map),
    };
    struct stream *stream = NULL;
    CUresult status = stream_find(&stream, handle);
    if (status)
        return status;
    if ((unsigned)attribute >= ARRAY_LEN(fields) || !fields[attribute].size)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%d is no attribute of a stream", attribute);
    *field = (char *)stream + fields[attribute].offset;
    *size = fields[attribute].size;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetAttribute(CUstream handle, CUstreamAttrID attribute, CUstreamAttrValue *value)
{
    void *field = NULL;
    size_t size = 0;
    CUresult status = value ? find_attribute(&field, &size, handle, attribute) : CUDA_ERROR_INVALID_VALUE;
    if (!status)
        memcpy(value, field, size);
    return status;
}

CUresult cuStreamSetAttribute(CUstream handle, CUstreamAttrID attribute, const CUstreamAttrValue *value)
{
    void *field = NULL;
    size_t size = 0;
    CUresult status = value ? find_attribute(&field, &size, handle, attribute) : CUDA_ERROR_INVALID_VALUE;
    if (!status && attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        *(int *)field = nearest_priority(value->priority);
    else if (!status)
        memcpy(field, value, size);
    return status;
}

CUresult cuStreamCopyAttributes(CUstream to_handle, CUstream from_handle)
{
    struct stream *to = NULL, *from = NULL;
    CUresult status;
    if ((status = stream_find(&to, to_handle)) || (status = stream_find(&from, from_handle)))
        return status;
    if (to->object.context != from->object.context)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the streams belong to different contexts");
    to->window = from->window;
    to->sync_policy = from->sync_policy;
    to->priority = from->priority;
    to->domain = from->domain;
    to->domain_map = from->domain_map;
    return CUDA_SUCCESS;
}
