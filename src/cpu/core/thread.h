/* What the driver keeps for each thread, and how threads wait. */
#pragma once

#include "base/clock.h"
#include "cpu/core/driver.h"
#include "cpu/core/handles.h"

#include <pthread.h>

struct thread {
    uint64_t id;
    struct handles contexts; /* a stack */
    struct handles streams;  /* its own default stream in each context */
    gantry_error *last_error;
    bool explained;         /* the call in progress has set `last_error` */
    bool per_thread_stream; /* the call in progress is a _ptds or _ptsz one */
    bool in_callback;       /* running a program's host function, which may not call the driver */
    CUstreamCaptureMode capture_mode;
};

/* Needs no lock. */
struct thread *this_thread(void);

/* Let go of the lock until `condition` is signalled. The second gives false if `deadline` came first. */
void driver_wait(pthread_cond_t *condition);
bool driver_wait_until(pthread_cond_t *condition, uint64_t deadline);
/* One pause of a polling loop, without the lock. `nap` starts at 0, and grows. */
void driver_nap(long *nap);
/* False if the lock stayed taken until `deadline`. */
bool driver_lock_until(uint64_t deadline);
/* Calls a program's function without the lock. */
void driver_call_back(CUhostFn function, void *data);

/* Deadlines are times of clock_nanoseconds(). Needs no lock. */
struct timespec driver_timespec(uint64_t time);
/* Whether cuInit has succeeded, and in this very process. Needs no lock. */
bool driver_ready(void);
