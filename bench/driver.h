/* The bare driver of a device, as a baseline. */
#pragma once

#include "bench.h"
#include "cuda/api.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

static void *driver;

#define DRIVER(symbol) ((cuda_##symbol##_fn *)dlsym(driver, #symbol))

static inline void check_driver(CUresult result)
{
    if (result) {
        fprintf(stderr, "the driver returned %d\n", (int)result);
        exit(1);
    }
}

/* Also makes the device's context current. */
static inline void open_driver(const gantry_device *device)
{
    Dl_info library;
    char path[4096] = "libcuda.so.1";
    if (gantry_device_get_info(device)->kind == GANTRY_DEVICE_CPU && dladdr((void *)gantry_launch, &library))
        snprintf(path, sizeof path, "%.*s/gantry/cpu/libcuda.so.1",
                 (int)(strrchr(library.dli_fname, '/') - library.dli_fname), library.dli_fname);
    driver = dlopen(path, RTLD_NOW);
    check_driver(DRIVER(cuCtxSetCurrent)(gantry_device_context(device)));
}
