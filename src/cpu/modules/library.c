/* Libraries: programs that become a module in each context where they are used. */
#include "base/alloc.h"
#include "cpu/core/thread.h"
#include "cpu/memory/memory.h"
#include "cpu/modules/module.h"

#include <string.h>

struct library {
    struct object object;
    struct program *program; /* NULL for code that was refused */
    CUresult refusal;
    gantry_error *reason;
    struct handles modules;
    struct allocation **managed; /* by ptx_var.index */
    struct kernel **kernels;     /* by ptx_func.index, once asked for */
};

struct kernel {
    struct object object;
    struct library *library; /* it closes its kernels */
    const struct ptx_func *ptx;
    struct function_settings settings;
};

static void free_library(struct object *object)
{
    struct library *library = (struct library *)object;
    error_free(library->reason);
    if (!library->program)
        return;
    const struct ptx_module *ptx = library->program->ptx;
    for (uint32_t i = 0; library->managed && i < ptx->var_count; i++)
        memory_free(library->managed[i]);
    for (uint32_t i = 0; library->kernels && i < ptx->func_count; i++)
        object_close(library->kernels[i]);
    mem_free(library->managed);
    mem_free(library->kernels);
    handles_release(&library->modules);
    program_release(library->program);
}

static const struct object_type library_type = {.name = "library", .free = free_library};
static const struct object_type kernel_type = {.name = "kernel"};

/* NVIDIA's driver compiles a library when it is first used, so that is when bad code shows. */
static CUresult find_library(struct library **out, CUlibrary handle)
{
    if (!(*out = object_find(&library_type, handle)))
        return CUDA_ERROR_INVALID_HANDLE;
    if ((*out)->reason)
        explain_with(error_copy((*out)->reason));
    return (*out)->refusal;
}

static CUresult find_kernel(struct kernel **out, CUkernel handle)
{
    *out = object_find(&kernel_type, handle);
    return *out && (*out)->library->object.handle ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult module_in(struct module **out, struct library *library, struct context *context)
{
    struct handles *modules = &library->modules;
    for (size_t i = modules->count; i-- > 0;) {
        if (!(*out = object_peek(&module_type, modules->items[i])))
            modules->items[i] = modules->items[--modules->count];
        else if ((*out)->object.context == context)
            return CUDA_SUCCESS;
    }
    CUresult status = module_new(out, context, library->program, library->managed);
    if (status || handles_push(modules, (*out)->handle))
        return status;
    object_close(*out);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult current_module(struct module **out, CUlibrary handle)
{
    struct library *library = NULL;
    struct context *context = NULL;
    CUresult status;
    if ((status = find_library(&library, handle)) || (status = context_current(&context)))
        return status;
    return module_in(out, library, context);
}

static CUresult kernel_at(struct kernel **out, struct library *library, const struct ptx_func *func)
{
    struct kernel **slot = &library->kernels[func->index];
    if (!*slot) {
        if (!(*slot = object_new(&kernel_type, sizeof **slot, NULL)))
            return CUDA_ERROR_OUT_OF_MEMORY;
        (*slot)->library = library;
        (*slot)->ptx = func;
    }
    *out = *slot;
    return CUDA_SUCCESS;
}

/* May let go of the lock. */
static CUresult function_in(struct function **out, const struct kernel *kernel, struct context *context)
{
    struct module *module = NULL;
    CUresult status;
    if ((status = module_in(&module, kernel->library, context)) || (status = module_function(out, module, kernel->ptx)))
        return status;
    (*out)->inherited = &kernel->settings;
    return function_load(*out);
}

CUresult library_function(struct function **out, CUkernel handle, struct context *context)
{
    struct kernel *kernel = NULL;
    CUresult status = find_kernel(&kernel, handle);
    if (status || (!context && (status = context_current(&context))))
        return status;
    return function_in(out, kernel, context);
}

/* A kernel's function in the current context, or in none if there is no such thing. May let go of the lock. */
static CUresult any_function(struct function **out, CUkernel handle, CUdevice device)
{
    struct kernel *kernel = NULL;
    struct context *context = NULL;
    CUresult status;
    if ((status = find_kernel(&kernel, handle)) || (status = device_check(device)))
        return status;
    return function_in(out, kernel, context_current(&context) ? NULL : context);
}

static CUresult load(CUlibrary *handle, const void *image, const char *path, CUjit_option *jit_options,
                     void **jit_values, unsigned jit_count, const CUlibraryOption *options, unsigned count)
{
    if (!handle || (count && !options))
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        if ((unsigned)options[i] >= CU_LIBRARY_NUM_OPTIONS)
            return REFUSE(CUDA_ERROR_INVALID_VALUE, "%d is no option of a library", options[i]);
    }
    struct program *program = NULL;
    CUresult status = program_load(&program, image, path, jit_count, jit_options, jit_values);
    if (status && (status < CUDA_ERROR_INVALID_IMAGE || status >= CUDA_ERROR_INVALID_SOURCE))
        return status;
    struct library *library = object_new(&library_type, sizeof *library, NULL);
    if (!library) {
        program_release(program);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    if (status) {
        library->refusal = status;
        library->reason = error_copy(this_thread()->last_error);
        return ANSWER(handle, library->object.handle);
    }
    library->program = program;
    library->managed = mem_alloc(program->ptx->var_count, sizeof *library->managed);
    library->kernels = mem_alloc(program->ptx->func_count, sizeof *library->kernels);
    if (library->managed && library->kernels)
        return ANSWER(handle, library->object.handle);
    object_close(library);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuLibraryLoadData(CUlibrary *handle, const void *image, CUjit_option *jit_options, void **jit_values,
                           unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
{
    (void)values;
    return load(handle, image, NULL, jit_options, jit_values, jit_count, options, count);
}

CUresult cuLibraryLoadFromFile(CUlibrary *handle, const char *path, CUjit_option *jit_options, void **jit_values,
                               unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
{
    (void)values;
    return load(handle, NULL, path, jit_options, jit_values, jit_count, options, count);
}

CUresult cuLibraryUnload(CUlibrary handle)
{
    struct library *library = object_find(&library_type, handle);
    if (!library)
        return CUDA_ERROR_INVALID_HANDLE;
    object_close(object_retain(library));
    for (size_t i = 0; i < library->modules.count; i++) {
        struct module *module = object_peek(&module_type, library->modules.items[i]);
        if (module)
            module_unload(module);
    }
    object_release(library);
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *out, CUlibrary handle, const char *name)
{
    struct library *library = NULL;
    const struct ptx_func *func = NULL;
    struct kernel *kernel = NULL;
    struct function *function = NULL;
    CUresult status;
    if ((status = find_library(&library, handle)) || (status = program_kernel(&func, library->program, name)) ||
        (status = kernel_at(&kernel, library, func)) || (status = any_function(&function, kernel->object.handle, 0)))
        return status;
    return ANSWER(out, kernel->object.handle);
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary handle)
{
    struct library *library = NULL;
    CUresult status = find_library(&library, handle);
    return status ? status : ANSWER(count, library->program->kernel_list.count);
}

CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned count, CUlibrary handle)
{
    struct library *library = NULL;
    CUresult status = kernels ? find_library(&library, handle) : CUDA_ERROR_INVALID_VALUE;
    for (uint32_t i = 0; !status && i < MIN(count, library->program->kernel_list.count); i++) {
        struct kernel *kernel = NULL;
        if (!(status = kernel_at(&kernel, library, library->program->kernel_list.items[i])))
            kernels[i] = kernel->object.handle;
    }
    return status;
}

CUresult cuLibraryGetModule(CUmodule *out, CUlibrary handle)
{
    struct module *module = NULL;
    CUresult status = current_module(&module, handle);
    return status ? status : ANSWER(out, module->handle);
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary handle, const char *name)
{
    struct module *module = NULL;
    CUresult status = current_module(&module, handle);
    return status ? status : module_variable(address, size, module, name);
}

CUresult cuLibraryGetManaged(CUdeviceptr *address, size_t *size, CUlibrary handle, const char *name)
{
    struct module *module = NULL;
    CUresult status = current_module(&module, handle);
    if (status)
        return status;
    const struct ptx_var *var = name ? map_get(&module->program->variables, name, strlen(name)) : NULL;
    if (var && !var->managed)
        return REFUSE(CUDA_ERROR_NOT_FOUND, "%s is no managed variable", name);
    return module_variable(address, size, module, name);
}

CUresult cuKernelGetFunction(CUfunction *out, CUkernel handle)
{
    struct function *function = NULL;
    CUresult status = library_function(&function, handle, NULL);
    return status ? status : ANSWER(out, function->object.handle);
}

CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel handle)
{
    struct kernel *kernel = NULL;
    CUresult status = find_kernel(&kernel, handle);
    return status ? status : ANSWER(library, kernel->library->object.handle);
}

CUresult cuKernelGetName(const char **name, CUkernel handle)
{
    struct kernel *kernel = NULL;
    CUresult status = find_kernel(&kernel, handle);
    return status ? status : ANSWER(name, kernel->ptx->name);
}

CUresult cuKernelGetParamInfo(CUkernel handle, size_t index, size_t *offset, size_t *size)
{
    struct kernel *kernel = NULL;
    CUresult status = find_kernel(&kernel, handle);
    return status ? status : function_param_info(kernel->ptx, index, offset, size);
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle, CUdevice device)
{
    struct function *function = NULL;
    CUresult status = (unsigned)attribute < CU_FUNC_ATTRIBUTE_MAX ? any_function(&function, handle, device)
                                                                  : CUDA_ERROR_INVALID_VALUE;
    if (status)
        return status;
    struct function plain = *function;
    plain.settings.given = 0;
    return ANSWER(value, function_attribute(&plain, attribute));
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle, CUdevice device)
{
    struct function *function = NULL;
    struct kernel *kernel = NULL;
    CUresult status;
    if ((status = any_function(&function, handle, device)) || (status = find_kernel(&kernel, handle)))
        return status;
    return function_set_attribute(function, &kernel->settings, attribute, value);
}

CUresult cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache config, CUdevice device)
{
    struct function *function = NULL;
    return (unsigned)config <= CU_FUNC_CACHE_PREFER_EQUAL ? any_function(&function, handle, device)
                                                          : CUDA_ERROR_INVALID_VALUE;
}
