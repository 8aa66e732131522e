/* Queued copies between any two places. */
#include "runtime/program/copy.h"

#include "base/alloc.h"

/* A copy between two drivers goes through the host in pieces of this size. */
enum { PIECE = 16 << 20 };

static gantry_error *read_array(struct end *end, gantry_device *device, const gantry_arg *arg, size_t size)
{
    end->on_host = arg->kind == GANTRY_ARG_HOST;
    end->address = end->on_host ? (uintptr_t)arg->value.data : arg->value.u;
    struct region region = {.kind = end->on_host ? "host array" : "device array", .size = size};
    gantry_error *err;
    if ((arg->kind != GANTRY_ARG_POINTER && (err = array_size(&region.size, arg->dtype, arg->count))) ||
        (err = region_check(region, 0, size)))
        return err;
    if (size && !end->address)
        return REFUSE("the %s is NULL", region.kind);
    return size && !end->on_host ? pointer_check(device, end->address, size) : NULL;
}

static gantry_error *read_end(struct end *end, gantry_device *device, const gantry_arg *arg, size_t size, bool written)
{
    gantry_error *err;
    struct region region;
    size_t offset = 0;
    *end = (struct end){.dtype = arg->dtype};
    if (!gantry_dtype_size(arg->dtype))
        return REFUSE("%d is no gantry_dtype", (int)arg->dtype);
    if (arg->kind == GANTRY_ARG_HOST && written && arg->direction == GANTRY_IN)
        return REFUSE("the host array is only an input");
    if (arg->kind == GANTRY_ARG_HOST || arg->kind == GANTRY_ARG_DEVICE || arg->kind == GANTRY_ARG_POINTER)
        return read_array(end, device, arg, size);
    if (arg->kind == GANTRY_ARG_BUFFER) {
        if ((err = buffer_check(arg->value.buffer)))
            return err;
        region = buffer_region(arg->value.buffer);
        offset = arg->count;
        end->dtype = arg->dtype ? arg->dtype : arg->value.buffer->dtype;
    } else if (arg->kind == GANTRY_ARG_VARIABLE && arg->value.variable) {
        if (written && (err = variable_check_writable(arg->value.variable)))
            return err;
        region = variable_region(arg->value.variable);
        const gantry_type *type = arg->value.variable->symbol->type;
        end->dtype = arg->dtype || type_of(type)->any_sign ? arg->dtype : type->dtype;
    } else {
        return error_with_fix(REFUSE("it names no memory"), "pass a buffer, an array or a variable");
    }
    end->address = region.address + offset;
    end->owner = region.tenant->device;
    return region_check(region, offset, size);
}

gantry_error *copy_check(struct end ends[2], gantry_device *device, const gantry_arg *to, const gantry_arg *from,
                         size_t size)
{
    ends[1] = (struct end){0};
    gantry_error *err = read_end(&ends[0], device, to, size, true);
    if (err)
        return error_with_context(err, "the target of the %s", from ? "copy" : "clear");
    if (!from)
        return ends[0].on_host ? REFUSE("a host array cannot be cleared by a device") : NULL;
    if ((err = read_end(&ends[1], device, from, size, false)))
        return error_with_context(err, "the source of the copy");
    if (ends[0].on_host && ends[1].on_host)
        return REFUSE("both ends of the copy are host arrays");
    if (ends[0].dtype && ends[1].dtype && ends[0].dtype != ends[1].dtype)
        return error_with_fix(
            REFUSE("%s cannot be copied into %s", gantry_dtype_name(ends[1].dtype), gantry_dtype_name(ends[0].dtype)),
            "a copy converts nothing; to copy the bytes all the same, state one type for both");
    if (ends[0].address < ends[1].address + size && ends[1].address < ends[0].address + size)
        return REFUSE("the two ends of the copy overlap");
    return NULL;
}

/* Reads or writes one end, which is on `lane` unless it has an owner elsewhere. */
static gantry_error *move_piece(struct lane lane, struct end end, size_t size, const void *source, void *target)
{
    if (end.owner && end.owner != lane.device)
        lane = (struct lane){end.owner, NULL};
    struct visit visit;
    gantry_error *err = device_enter(&visit, lane.device);
    if (err)
        return err;
    err = source ? device_write(lane.device, end.address, source, size, lane.handle)
                 : device_read(target, lane.device, end.address, size, lane.handle);
    device_leave(&visit);
    return err;
}

static gantry_error *copy_through_host(struct lane lane, struct end to, struct end from, size_t size)
{
    gantry_error *err = device_wait(lane.device, lane.handle, 0);
    if (err || from.on_host)
        return err ? err : move_piece(lane, to, size, (const void *)(uintptr_t)from.address, NULL);
    if (to.on_host)
        return move_piece(lane, from, size, NULL, (void *)(uintptr_t)to.address);
    void *piece = mem_resize(NULL, MIN(size, PIECE), 1);
    if (!piece)
        return error_no_memory();
    for (size_t left = size; left && !err; left -= MIN(left, PIECE), from.address += PIECE, to.address += PIECE)
        if (!(err = move_piece(lane, from, MIN(left, PIECE), NULL, piece)))
            err = move_piece(lane, to, MIN(left, PIECE), piece, NULL);
    mem_free(piece);
    return err;
}

/* A copy takes its place in the default stream of each other context that it touches. */
static gantry_error *order_owners(struct lane lane, const struct end ends[2], bool before)
{
    gantry_error *err = NULL;
    for (int i = 0; i < 2 && !err; i++) {
        const struct lane other = {ends[i].owner, NULL};
        if (other.device && other.device != lane.device)
            err = before ? lane_order(lane, other) : lane_order(other, lane);
    }
    return err;
}

static CUresult queue_copy(struct lane lane, struct end to, struct end from, size_t size)
{
    const struct cuda_driver *driver = lane.device->driver;
    if (from.on_host)
        return driver->cuMemcpyHtoDAsync_v2(to.address, (const void *)(uintptr_t)from.address, size, lane.handle);
    if (to.on_host)
        return driver->cuMemcpyDtoHAsync_v2((void *)(uintptr_t)to.address, from.address, size, lane.handle);
    return driver->cuMemcpyAsync(to.address, from.address, size, lane.handle);
}

static gantry_error *transfer(struct lane lane, const gantry_arg *to, const gantry_arg *from, size_t size)
{
    const struct cuda_driver *driver = lane.device->driver;
    struct end ends[2];
    gantry_error *err = copy_check(ends, lane.device, to, from, size);
    if (err || !size)
        return err;
    if (!from && ends[0].owner && !devices_are_siblings(ends[0].owner, lane.device))
        return tenant_refusal(&(struct tenant){.device = ends[0].owner}, lane.device, "target of the clear");
    if ((ends[0].owner && ends[0].owner->driver != driver) || (ends[1].owner && ends[1].owner->driver != driver))
        return copy_through_host(lane, ends[0], ends[1], size);
    if ((err = order_owners(lane, ends, true)) ||
        (err = device_check(lane.device, from ? queue_copy(lane, ends[0], ends[1], size)
                                              : driver->cuMemsetD8Async(ends[0].address, 0, size, lane.handle))))
        return err;
    return order_owners(lane, ends, false);
}

/* A copy needs no code, so it runs in its stream's own context. */
static gantry_error *transfer_on(gantry_device *device, gantry_stream *stream, const gantry_arg *to,
                                 const gantry_arg *from, size_t size)
{
    struct lane lane;
    struct visit visit;
    gantry_error *err;
    if ((err = lane_of(&lane, device, stream)) || (err = device_enter(&visit, lane.device)))
        return err;
    err = transfer(lane, to, from, size);
    device_leave(&visit);
    return err;
}

gantry_error *gantry_copy(gantry_device *device, const gantry_arg *to, const gantry_arg *from, size_t size,
                          gantry_stream *stream)
{
    if (!to || !from || (!device && !stream))
        return api_missing(__func__, to && from ? "the device" : "a place");
    return transfer_on(device, stream, to, from, size);
}

gantry_error *gantry_clear(gantry_device *device, const gantry_arg *to, size_t size, gantry_stream *stream)
{
    if (!to || (!device && !stream))
        return api_missing(__func__, to ? "the device" : "the place");
    return transfer_on(device, stream, to, NULL, size);
}
