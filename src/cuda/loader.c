#include "cuda/loader.h"

#include "base/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WSL_DRIVER "/usr/lib/wsl/lib/libcuda.so.1"

enum { OLDEST_DRIVER = 12000 };

static struct cuda_driver gpu_driver, cpu_driver;
static struct cuda_search gpu_search, cpu_search;

static gantry_error *bind_calls(struct cuda_driver *driver, void *library)
{
    static const struct {
        const char *symbol;
        size_t offset;
    } calls[] = {
#define X(symbol) {#symbol, offsetof(struct cuda_driver, symbol)},
        CUDA_DRIVER_CALLS(X)
#undef X
    };
    struct link_map *map;
    driver->path = dlinfo(library, RTLD_DI_LINKMAP, &map) ? "libcuda.so.1" : map->l_name;
    for (size_t i = 0; i < ARRAY_LEN(calls); i++) {
        void *address = dlsym(library, calls[i].symbol);
        if (!address)
            return error_with_fix(error_new(GANTRY_ERROR_DEVICE, "%s lacks %s", driver->path, calls[i].symbol),
                                  "install a driver for CUDA 12 or later");
        memcpy((char *)driver + calls[i].offset, (void *)&address, sizeof address);
    }
    driver->cuCtxRecordEvent = (cuda_cuCtxRecordEvent_fn *)dlsym(library, "cuCtxRecordEvent");
    cuda_extension_getter *getter = NULL;
    if (driver->cuGetProcAddress_v2(CUDA_EXTENSION_NAME, (void **)&getter, OLDEST_DRIVER, 0, NULL) == CUDA_SUCCESS &&
        getter)
        driver->extension = getter();
    return NULL;
}

static CUresult start(struct cuda_driver *driver)
{
    int version = 0, count = 0;
    CUresult result;
    if ((result = driver->cuInit(0)) || (result = driver->cuDriverGetVersion(&version)) ||
        (result = driver->cuDeviceGetCount(&count)))
        return result;
    driver->version = (uint32_t)version;
    driver->device_count = (uint32_t)count;
    return count > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

/* Whether this process has been given a GPU. The PCI bus is no guide: a container sees its host's. */
static bool gpu_is_offered(void)
{
    glob_t nodes;
    if (getenv("CUDA_VISIBLE_DEVICES") || glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &nodes))
        return false;
    globfree(&nodes);
    return true;
}

static void report_no_gpu(gantry_error *cause, bool broken)
{
    gpu_search.broken = broken;
    if (!broken) {
        gpu_search.problem = error_with_fix(error_with_context(cause, "there is no GPU"),
                                            "use the device cpu or auto, or a machine with an NVIDIA GPU and driver");
        return;
    }
    cause = error_with_context(cause, "the GPU cannot be used");
    gpu_search.problem = cause->fix ? cause
                                    : error_with_fix(cause, "see what nvidia-smi says (after a driver update, reboot), "
                                                            "or ask for the device cpu");
}

static void search_gpu(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library && access(WSL_DRIVER, F_OK) == 0)
        library = dlopen(WSL_DRIVER, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        /* Only a file that was found is named by its path. */
        const char *why = dlerror();
        if (why && strncmp(why, "libcuda.so.1: ", strlen("libcuda.so.1: ")) != 0)
            report_no_gpu(error_new(GANTRY_ERROR_DEVICE, "its driver does not load: %s", why), true);
        else
            report_no_gpu(error_new(GANTRY_ERROR_DEVICE, "NVIDIA's driver, libcuda.so.1, is not installed"),
                          gpu_is_offered());
        return;
    }
    gantry_error *err = bind_calls(&gpu_driver, library);
    if (err) {
        report_no_gpu(err, true);
        return;
    }
    if (gpu_driver.extension) {
        report_no_gpu(error_new(GANTRY_ERROR_DEVICE, "libcuda.so.1 is gantry's CPU driver in this process"), false);
        return;
    }
    CUresult result = start(&gpu_driver);
    if (result == CUDA_SUCCESS)
        gpu_search.driver = &gpu_driver;
    else if (result == CUDA_ERROR_STUB_LIBRARY)
        report_no_gpu(error_new(GANTRY_ERROR_DEVICE, "%s is the toolkit's stub, not a driver", gpu_driver.path),
                      gpu_is_offered());
    else
        report_no_gpu(cuda_error(&gpu_driver, result), result != CUDA_ERROR_NO_DEVICE || gpu_is_offered());
}

static bool cpu_driver_path(char path[PATH_MAX])
{
    static const char below[] = "/gantry/cpu/libcuda.so.1";
    if (!library_folder(path, &cpu_driver) || strlen(path) > PATH_MAX - sizeof below)
        return false;
    memcpy(path + strlen(path), below, sizeof below);
    return true;
}

static gantry_error *open_cpu_driver(void)
{
    char path[PATH_MAX];
    if (!cpu_driver_path(path))
        return error_new(GANTRY_ERROR_DEVICE, "libgantry cannot tell where it was loaded from");
    if (access(path, F_OK) != 0)
        return error_with_fix(error_new(GANTRY_ERROR_DEVICE, "the CPU driver is not at %s", path),
                              "build gantry with LLVM, and keep the folder gantry/ beside libgantry.so");
    cpu_search.broken = true;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return error_new(GANTRY_ERROR_DEVICE, "the CPU driver does not load: %s", dlerror());
    gantry_error *err = bind_calls(&cpu_driver, library);
    if (err)
        return err;
    CUresult result = start(&cpu_driver);
    if (result)
        return error_with_context(cuda_error(&cpu_driver, result), "the CPU driver does not start");
    cpu_search.driver = &cpu_driver;
    cpu_search.broken = false;
    return NULL;
}

static void search_cpu(void)
{
    cpu_search.problem = open_cpu_driver();
}

const struct cuda_search *cuda_find_gpu_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search_gpu);
    return &gpu_search;
}

const struct cuda_search *cuda_find_cpu_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search_cpu);
    return &cpu_search;
}

const struct cuda_driver *cuda_loaded_cpu_driver(void)
{
    static atomic_bool seen;
    char path[PATH_MAX];
    if (!seen && cpu_driver_path(path) && dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD))
        seen = true;
    return seen ? cuda_find_cpu_driver()->driver : NULL;
}
