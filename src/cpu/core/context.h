/* Contexts, and the one device that they are on. */
#pragma once

#include "cpu/core/object.h"

#include <stdatomic.h>

struct context {
    struct object object;
    uint64_t id;
    bool active;    /* false for a primary context before it is retained and after a reset */
    bool ending;    /* its work is being drained, and it takes no more */
    unsigned users; /* retains of the primary context; attachments of another */
    unsigned flags;
    size_t limits[CU_LIMIT_MAX];
    CUfunc_cache cache_config;
    struct checker *checker; /* NULL unless its kernels are checked */
    uint64_t seed;           /* of their schedule, or 0 */

    CUresult failure;     /* what every call answers from a fault until the context's end */
    gantry_error *reason; /* for `failure` */
    atomic_bool cancel;   /* set with `failure`, to stop the kernels that still run */

    struct ring link; /* among the active contexts */
    struct ring objects, allocations, modules;
    struct ring tasks;        /* unfinished, oldest first */
    struct ring busy_streams; /* blocking streams with unfinished tasks */
    struct stream *legacy_stream;
    struct task *gate; /* what cuCtxWaitEvent has made all later work follow */
    struct images *images;
    struct services *services;
};

extern const struct object_type context_type;

/* The thread's context. Fails without one, and with the status of a fault that it has had. */
CUresult context_current(struct context **out);
/* The context of a handle, or the thread's for NULL. A fault does not matter. */
CUresult context_find(struct context **out, CUcontext handle);
/* Success, or why the context takes no work. */
CUresult context_status(const struct context *context);
/* Makes the context fail from now on, unless it already does, and stops its work. Takes `reason` over; the
 * first that is not NULL is kept. */
void context_fail(struct context *context, CUresult failure, gantry_error *reason);
/* For a context that has no modules yet. Checking cannot be turned off again. */
CUresult context_set_checking(struct context *context, bool on, uint64_t seed);
/* Makes every context that has unfinished work fail. */
void contexts_abandon_work(void);

/* Fails for any device but 0. Neither needs the lock. */
CUresult device_check(CUdevice device);
/* 0 for an attribute that is none. */
int device_attribute(CUdevice_attribute attribute);
