/* The open devices, the current one, and what their kernels print. */
#include "binding.h"
#include "bindings/printed.h"

#include <stdio.h>
#include <stdlib.h>

/* How long kernels may go on when the interpreter exits: only their printing can still be of use. */
static const double exit_seconds = 2;

static struct device *_Atomic devices;
static struct device *current;
static struct printed printed = PRINTED_INIT;

void printing_flush(void)
{
    size_t length;
    char *text = printed_take(&printed, &length);
    for (size_t at = 0; at < length; at += strlen(text + at) + 1)
        mexPrintf("%s", text + at);
    free(text);
}

static void at_exit(void)
{
    for (struct device *device = devices; device; device = device->next) {
        gantry_error *error = device->busy ? gantry_device_wait(device->handle, exit_seconds) : NULL;
        if (error && gantry_error_get_code(error) != GANTRY_ERROR_CANCELLED)
            (void)fprintf(stderr, "gantry: %s\n", gantry_error_text(error));
        gantry_error_free(error);
    }
    size_t length;
    char *text = printed_take(&printed, &length);
    if (text)
        (void)fwrite(text, 1, length, stdout);
    free(text);
}

struct device *devices_first(void)
{
    return devices;
}

static struct device *open_device(const char *name, const gantry_device_options *options)
{
    gantry_device *handle;
    must(gantry_device_open(&handle, name, options));
    for (struct device *device = devices; device; device = device->next) {
        if (device->handle == handle) {
            gantry_device_free(handle);
            return device;
        }
    }
    gantry_error *error = gantry_device_set_printer(handle, printed_collect, &printed);
    struct device *device = error ? NULL : calloc(1, sizeof *device);
    if (!device) {
        gantry_device_free(handle);
        must(error);
        fail("memory", "out of memory");
    }
    /* After the driver has started, so that this runs before the driver's own. */
    if (!devices)
        (void)atexit(at_exit);
    device->handle = handle;
    device->next = devices;
    devices = device;
    return device;
}

struct device *device_current(void)
{
    return current ? current : (current = open_device(NULL, NULL));
}

static void wait_for(struct device *device, double timeout)
{
    gantry_error *error = gantry_device_wait(device->handle, timeout);
    if (!error || gantry_error_get_code(error) != GANTRY_ERROR_ARGUMENT) {
        device->busy = false;
        objects_collect(device);
    }
    must(error);
}

void device_settle(struct device *device)
{
    if (device->busy)
        wait_for(device, 0);
}

/* A device's number is the count of those that were opened before it. */
static size_t number_of(const struct device *device)
{
    size_t number = 0;
    while ((device = device->next))
        number++;
    return number;
}

static struct device *device_of(const mxArray *value)
{
    size_t number = count_of(value, "a device's number");
    for (struct device *device = devices; device; device = device->next)
        if (number_of(device) == number)
            return device;
    fail("argument", "this device was never opened");
}

static mxArray *triple(const uint32_t *values)
{
    mxArray *row = mxCreateDoubleMatrix(1, 3, mxREAL);
    for (size_t i = 0; i < 3; i++)
        ((double *)mxGetData(row))[i] = values[i];
    return row;
}

/* ([name, check, seed]): the current device, which these select, with the properties of gantry.Device */
void command_device(const struct call *call)
{
    if (call->in_count == 3) {
        gantry_device_options options = GANTRY_DEVICE_OPTIONS_INIT;
        options.flags = mxIsLogicalScalarTrue(call->in[1]) ? GANTRY_CHECK : 0;
        options.seed = count_of(call->in[2], "the seed");
        current = open_device(mxIsEmpty(call->in[0]) ? NULL : text_of(call->in[0]), &options);
    }
    const gantry_device_info *info = gantry_device_get_info(device_current()->handle);
    const uint32_t major = info->driver_version / 1000, minor = info->driver_version % 1000 / 10;
    mxArray *record = call->out[0] = record_new();
    record_add(record, "Number", mxCreateDoubleScalar((double)number_of(current)));
    record_add(record, "Name", mxCreateString(info->model));
    record_add(record, "Id", mxCreateString(info->name));
    record_add(record, "Index", mxCreateDoubleScalar(info->kind == GANTRY_DEVICE_GPU ? info->ordinal + 1 : 1));
    record_add(record, "ComputeCapability",
               mxCreateString(text_printf("%u.%u", info->architecture / 10, info->architecture % 10)));
    record_add(record, "DriverVersion", mxCreateDoubleScalar(major + minor / 10.0));
    record_add(record, "MaxThreadsPerBlock", mxCreateDoubleScalar(info->max_threads));
    record_add(record, "MaxShmemPerBlock", mxCreateDoubleScalar((double)info->max_shared_bytes));
    record_add(record, "MaxThreadBlockSize", triple(info->max_block));
    record_add(record, "MaxGridSize", triple(info->max_grid));
    record_add(record, "TotalMemory", mxCreateDoubleScalar((double)info->memory_bytes));
    record_add(record, "MultiprocessorCount", mxCreateDoubleScalar(info->multiprocessors));
    record_add(record, "Check", mxCreateLogicalScalar(info->checks));
    record_add(record, "Seed", mxCreateDoubleScalar((double)info->seed));
}

void command_gpu_count(const struct call *call)
{
    uint32_t count;
    must(gantry_gpu_count(&count));
    call->out[0] = mxCreateDoubleScalar(count);
}

/* (device) */
void command_free_memory(const struct call *call)
{
    struct device *device = device_of(call->in[0]);
    size_t bytes;
    device_settle(device);
    must(gantry_device_available_memory(&bytes, device->handle));
    call->out[0] = mxCreateDoubleScalar((double)bytes);
}

/* (device, timeout) */
void command_wait(const struct call *call)
{
    wait_for(device_of(call->in[0]), mxGetScalar(call->in[1]));
}

/* (device) */
void command_reset(const struct call *call)
{
    struct device *device = device_of(call->in[0]);
    if (device->busy && gantry_device_get_info(device->handle)->can_cancel)
        gantry_device_cancel(device->handle);
    /* Whatever this reports is what the reset is there to clear. */
    gantry_error_free(gantry_device_wait(device->handle, 0));
    device->busy = false;
    objects_collect(device);
    must(gantry_device_reset(device->handle));
    device->life++;
}
