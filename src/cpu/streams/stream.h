/* Streams: they put tasks in order or, while they capture, add nodes to a graph. */
#pragma once

#include "cpu/core/thread.h"
#include "cpu/streams/task.h"

enum { STREAM_LEAST_PRIORITY = 0, STREAM_GREATEST_PRIORITY = -5 };
enum { LAUNCH_ATTRIBUTE_COUNT = CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING + 1 };

struct stream {
    struct object object;
    uint64_t id;
    unsigned flags;
    int priority;
    bool implicit;     /* a default stream */
    struct task *last; /* NULL when all its tasks are done */
    struct ring busy;  /* in the context's busy_streams */

    /* Hints that mean nothing to a CPU, kept to be read back. */
    CUaccessPolicyWindow window;
    CUsynchronizationPolicy sync_policy;
    CUlaunchMemSyncDomain domain;
    CUlaunchMemSyncDomainMap domain_map;

    struct capture *capture;
    struct ring in_capture;
    struct handles frontier;        /* the nodes that the next captured one follows */
    CUgraphEdgeData *frontier_data; /* for cuStreamGetCaptureInfo */
};

struct stream *stream_new(struct context *context, unsigned flags, int priority);
/* The stream that a handle means in this call. Fails if its context takes no work. */
CUresult stream_find(struct stream **out, CUstream handle);
/* Likewise, for a call that gives it work: also fails where that is at odds with a capture. */
CUresult stream_for_work(struct stream **out, CUstream handle);
/* Closes the default streams of a thread that ends. */
void streams_close_own(struct thread *thread);

/* Queues or captures the operation, and takes the caller's reference over, also when it fails. */
CUresult stream_submit(struct stream *stream, struct op *op);
/* Queues a task after the stream's work and after `also`. Either of `op` and `also` may be NULL, and so may `out`,
 * which receives a reference. */
CUresult stream_append(struct task **out, struct stream *stream, struct op *op, struct task *also);
/* Makes a task that follows all the stream's work its last, and starts it. */
void stream_push(struct stream *stream, struct task *task);
/* For the scheduler. */
void stream_task_done(struct stream *stream, const struct task *task);

/* Whether new work could begin at once. */
bool stream_idle(const struct stream *stream);
/* Waits for the stream's newest task, and gives the context's status. It needs no memory, so a call that has just
 * queued work is sure to outlast it. Lets go of the lock. */
CUresult stream_wait_for_last(struct stream *stream);
/* Likewise, for all the context's work. */
CUresult context_wait(struct context *context);
/* What freeing memory does first: the same, but it refuses during a capture. */
CUresult context_quiesce(struct context *context);
