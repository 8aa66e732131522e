/* Work on a device: entering its context, waiting, cancelling, and telling which kernel failed. */
#include "base/clock.h"
#include "runtime/device/device.h"

enum { SUSPECTS_SHOWN = 4 };

/* A short kernel is waited for by spinning, as the drivers do. A longer one is overslept by a sixteenth at most. */
static const double spin_seconds = 0.002, longest_nap = 0.002;

static gantry_error *stop_reason(gantry_device *device)
{
    pthread_mutex_lock(&device->lock);
    gantry_error *err =
        device->stop ? error_copy(device->stop) : error_new(GANTRY_ERROR_DEVICE, "%s is lost", device->name);
    pthread_mutex_unlock(&device->lock);
    return err;
}

static bool owner_destroyed(const gantry_device *device)
{
    unsigned long long id;
    if (!device->info.is_adopted)
        return false;
    CUresult result = device->driver->cuCtxGetId(device->context, &id);
    return result ? !cuda_is_fault(result) : id != device->context_id;
}

static CUresult make_current(struct visit *visit, gantry_device *device)
{
    CUcontext current = NULL;
    CUresult result = device->driver->cuCtxGetCurrent(&current);
    *visit = (struct visit){.device = device};
    if (!result && owner_destroyed(device))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (!result && current != device->context) {
        result = device->driver->cuCtxPushCurrent_v2(device->context);
        visit->pushed = !result;
    }
    return result;
}

gantry_error *device_enter(struct visit *visit, gantry_device *device)
{
    if (UNLIKELY(!device_is_usable(device)))
        return device_was_forked() ? fork_refusal() : stop_reason(device);
    CUresult result = make_current(visit, device);
    if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED && device->info.is_adopted)
        return error_with_fix(
            error_new(GANTRY_ERROR_DEVICE, "the context that was adopted on %s has been destroyed", device->name),
            "keep it alive while it is used, or open the device with another context current");
    return device_check(device, result);
}

void device_leave(struct visit *visit)
{
    CUcontext popped;
    if (visit->pushed)
        visit->device->driver->cuCtxPopCurrent_v2(&popped);
}

bool device_is_stuck(gantry_device *device)
{
    struct visit visit;
    if (!device->cancelled || device->info.can_cancel || !device->context || make_current(&visit, device))
        return false;
    bool running = device->driver->cuStreamQuery(NULL) == CUDA_ERROR_NOT_READY;
    device_leave(&visit);
    return running;
}

bool device_enter_to_free(struct visit *visit, const struct tenant *tenant)
{
    gantry_device *device = tenant->device;
    if (device_was_forked() || tenant->life != device->life || make_current(visit, device))
        return false;
    /* A fault is not lost here: the device keeps it, and reports it to the next call. */
    error_free(device_await_all(device, 0));
    if (!device_is_stuck(device))
        return true;
    device_leave(visit);
    return false;
}

void device_destroy_aside(gantry_device *device)
{
    struct visit visit;
    if (device->aside && !make_current(&visit, device)) {
        device->driver->cuStreamDestroy_v2(device->aside);
        device_leave(&visit);
    }
}

void suspect_add(gantry_device *device, struct suspect *suspect)
{
    pthread_mutex_lock(&device->lock);
    if ((suspect->next = device->suspects))
        suspect->next->previous = &suspect->next;
    suspect->previous = &device->suspects;
    device->suspects = suspect;
    pthread_mutex_unlock(&device->lock);
}

void suspect_remove(gantry_device *device, struct suspect *suspect)
{
    pthread_mutex_lock(&device->lock);
    if ((*suspect->previous = suspect->next))
        suspect->next->previous = suspect->previous;
    pthread_mutex_unlock(&device->lock);
}

/* "the kernel a", "one of the kernels a, b", or "a kernel". Needs the device's lock. */
static const char *name_suspects(struct text *text, const gantry_device *device)
{
    const char *names[SUSPECTS_SHOWN];
    size_t count = 0;
    for (const struct suspect *suspect = device->suspects; suspect; suspect = suspect->next) {
        if (suspect->launched < device->settled)
            continue;
        if (count < SUSPECTS_SHOWN)
            names[count] = suspect->name;
        count++;
    }
    text_puts(text, count == 1 ? "the kernel" : "one of the kernels");
    for (size_t i = 0; i < MIN(count, SUSPECTS_SHOWN); i++)
        text_printf(text, "%s %s", i ? "," : "", names[i]);
    if (count > SUSPECTS_SHOWN)
        text_printf(text, " and %zu more", count - SUSPECTS_SHOWN);
    return count && !text->failed ? text->data : "a kernel";
}

gantry_error *device_error(gantry_device *device, CUresult result)
{
    if (!cuda_is_fault(result))
        return cuda_error(device->driver, result);
    pthread_mutex_lock(&device->lock);
    if (!device->stop) {
        gantry_error *fault = cuda_error(device->driver, result);
        struct text who = {0};
        if (!device->driver->extension)
            fault = error_with_context(fault, "%s failed", name_suspects(&who, device));
        text_release(&who);
        if (!fault->fix && result == CUDA_ERROR_ILLEGAL_ADDRESS)
            fault = error_with_fix(fault, "check the kernel's indices against the sizes of its arrays");
        device->stop = fault;
    }
    pthread_mutex_unlock(&device->lock);
    return stop_reason(device);
}

void device_cancel(gantry_device *device, double timeout)
{
    pthread_mutex_lock(&device->lock);
    if (!device->stop) {
        struct text who = {0};
        const char *name = name_suspects(&who, device);
        device->stop = timeout > 0 ? error_new(GANTRY_ERROR_CANCELLED, "%s timed out after %g s", name, timeout)
                                   : error_new(GANTRY_ERROR_CANCELLED, "%s was cancelled", name);
        text_release(&who);
    }
    device->cancelled = true;
    if (device->info.can_cancel && device->context)
        device->driver->extension->cancel(device->context);
    pthread_mutex_unlock(&device->lock);
}

void gantry_device_cancel(gantry_device *device)
{
    if (!device || device_was_forked())
        return;
    device_cancel(device, 0);
    device_cancel_siblings(device);
}

/* The default stream is what tells that a kernel is stuck, and a non-blocking stream would hide one from it. */
static void show_to_default_stream(const struct cuda_driver *driver, CUstream stream, CUevent event)
{
    CUevent own = NULL;
    if (stream && !driver->cuEventCreate(&own, CU_EVENT_DISABLE_TIMING))
        driver->cuEventRecord(event = own, stream);
    if (event)
        driver->cuStreamWaitEvent(NULL, event, 0);
    if (own)
        driver->cuEventDestroy_v2(own);
}

/* Nothing wakes a thread that waits inside a driver which cannot cancel, so this wait comes before that one. It ends
 * when the event, or else the stream's work, is over in any way, or the device is cancelled. */
static gantry_error *poll_work(gantry_device *device, CUstream stream, CUevent event, double timeout)
{
    const struct cuda_driver *driver = device->driver;
    if (timeout == 0 && device->info.can_cancel)
        return NULL;
    uint64_t start = clock_nanoseconds();
    while (!device->cancelled &&
           (event ? driver->cuEventQuery(event) : driver->cuStreamQuery(stream)) == CUDA_ERROR_NOT_READY) {
        double waited = 1e-9 * (double)(clock_nanoseconds() - start);
        if (timeout > 0 && waited >= timeout)
            device_cancel(device, timeout);
        else if (waited > spin_seconds)
            nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * MIN(waited / 16, longest_nap))}, NULL);
    }
    if (!device->cancelled || device->info.can_cancel)
        return NULL;
    if (device->has_foreign_streams)
        show_to_default_stream(driver, stream, event);
    return stop_reason(device);
}

gantry_error *device_await(gantry_device *device, CUstream stream, double timeout)
{
    uint64_t period = stream ? 0 : ++device->period;
    gantry_error *err = poll_work(device, stream, NULL, timeout);
    if (err)
        return err;
    CUresult result = device->driver->cuStreamSynchronize(stream);
    if (result)
        return device_error(device, result);
    if (period > device->settled)
        device->settled = period;
    return NULL;
}

gantry_error *device_await_all(gantry_device *device, double timeout)
{
    const struct cuda_driver *driver = device->driver;
    if (!device->has_foreign_streams)
        return device_await(device, NULL, timeout);
    /* An event for the whole context can be polled, which a cancel and a timeout need. */
    CUevent event = NULL;
    gantry_error *err = NULL;
    if (driver->cuCtxRecordEvent && !driver->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) &&
        !driver->cuCtxRecordEvent(device->context, event))
        err = poll_work(device, NULL, event, timeout);
    if (event)
        driver->cuEventDestroy_v2(event);
    return err || (err = device_await(device, NULL, timeout)) ? err : device_check(device, driver->cuCtxSynchronize());
}

static gantry_error *take_findings(const gantry_device *device)
{
    const gantry_error *findings =
        device->info.checks ? device->driver->extension->take_findings(device->context) : NULL;
    return findings ? error_copy(findings) : NULL;
}

gantry_error *device_wait(gantry_device *device, CUstream stream, double timeout)
{
    gantry_error *err = device_await(device, stream, timeout);
    return err ? err : take_findings(device);
}

gantry_error *device_wait_for_event(gantry_device *device, CUevent event, double timeout)
{
    gantry_error *err;
    if ((err = poll_work(device, NULL, event, timeout)) ||
        (err = device_check(device, device->driver->cuEventSynchronize(event))))
        return err;
    return take_findings(device);
}

gantry_error *check_timeout(double timeout)
{
    return timeout >= 0 ? NULL : error_new(GANTRY_ERROR_ARGUMENT, "a timeout is 0 or more seconds, not %g", timeout);
}

static gantry_error *wait_for(gantry_device *device, const gantry_stream *stream, double timeout)
{
    struct visit visit;
    struct lane lane;
    gantry_error *err;
    if ((err = check_timeout(timeout)) || (err = lane_of(&lane, device, stream)) ||
        (err = device_enter(&visit, device)))
        return err;
    /* The default stream covers all of ours, but not every stream of other libraries. */
    if (!(err = stream ? device_await(device, lane.handle, timeout) : device_await_all(device, timeout)) && !stream)
        err = device_check(device, device->driver->cuCtxSynchronize());
    err = err ? err : take_findings(device);
    device_leave(&visit);
    return err;
}

gantry_error *gantry_device_wait(gantry_device *device, double timeout)
{
    return device ? wait_for(device, NULL, timeout) : api_missing(__func__, "the device");
}

gantry_error *gantry_device_find_leaks(gantry_device *device)
{
    gantry_error *err = device ? wait_for(device, NULL, 0) : api_missing(__func__, "the device");
    if (err || !device->info.checks)
        return err;
    const gantry_error *leaks = device->driver->extension->find_leaks(device->context);
    return leaks ? error_copy(leaks) : NULL;
}

gantry_error *gantry_stream_wait(gantry_stream *stream, double timeout)
{
    return stream ? wait_for(stream->tenant.device, stream, timeout) : api_missing(__func__, "the stream");
}
