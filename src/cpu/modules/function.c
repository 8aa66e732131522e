/* Functions: loading them, and their attributes. */
#include "base/alloc.h"
#include "cpu/modules/module.h"

/* Registers limit nothing here. This many let a GPU hold all its threads, which keeps occupancy consistent. */
enum { NOMINAL_REGISTERS = 32, PORTABLE_CLUSTER = 8 };

static void free_function(struct object *object)
{
    struct function *function = (struct function *)object;
    exec_kernel_free(function->kernel);
    mem_free(function->staged);
    object_release(function->module);
}

const struct object_type function_type = {.name = "function", .free = free_function};

CUresult module_function(struct function **out, struct module *module, const struct ptx_func *kernel)
{
    struct function **slot = &module->functions[kernel->index];
    if (!*slot) {
        if (!(*slot = object_new(&function_type, sizeof **slot, NULL)))
            return CUDA_ERROR_OUT_OF_MEMORY;
        (*slot)->module = object_retain(module);
        (*slot)->ptx = kernel;
    }
    *out = *slot;
    return CUDA_SUCCESS;
}

CUresult function_load(struct function *function)
{
    if (LIKELY(function->kernel))
        return CUDA_SUCCESS;
    struct exec_kernel *kernel = NULL;
    struct exec_kernel_info info = {0};
    object_retain(function);
    driver_unlock();
    gantry_error *error = exec_kernel_new(&kernel, &info, &function->module->exec, function->ptx);
    if (error && error->code != GANTRY_ERROR_MEMORY)
        announce(error);
    driver_lock();

    if (!error && !function->kernel) {
        function->kernel = kernel;
        function->info = info;
    } else {
        exec_kernel_free(kernel);
    }
    CUresult status = refuse_error(error);
    if (!status && !function->object.handle)
        status = REFUSE(CUDA_ERROR_INVALID_HANDLE, "the kernel's module has been unloaded");
    object_release(function);
    return status;
}

CUresult function_find(struct function **out, CUfunction handle, struct context *context)
{
    if ((*out = object_peek(&function_type, handle)))
        return function_load(*out);
    return library_function(out, (CUkernel)handle, context);
}

CUresult function_at(struct function **out, struct context *context, uint64_t address)
{
    uint32_t index = ((uint32_t)address >> 3) - 1;
    ring_foreach(link, &context->modules) {
        struct module *module = CONTAINER_OF(link, struct module, link);
        const struct ptx_func *func = index < module->exec.ptx->func_count ? module->exec.ptx->funcs[index] : NULL;
        if (!func || exec_function_address(&module->exec, func) != address || !func->kernel || !func->defined)
            continue;
        CUresult status = module_function(out, module, func);
        return status ? status : function_load(*out);
    }
    return REFUSE(CUDA_ERROR_INVALID_HANDLE, "%p is the address of no kernel", (void *)address);
}

static int setting(const struct function *function, CUfunction_attribute attribute, int otherwise)
{
    if (function->settings.given >> attribute & 1)
        return function->settings.values[attribute];
    if (function->inherited && function->inherited->given >> attribute & 1)
        return function->inherited->values[attribute];
    return otherwise;
}

static int max_threads(const struct ptx_func *ptx)
{
    const uint32_t *bound = ptx->required_threads[0] ? ptx->required_threads : ptx->max_threads;
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++)
        threads = MIN(threads * bound[axis], EXEC_MAX_THREADS);
    return threads ? threads : EXEC_MAX_THREADS;
}

/* A kernel whose static part is beyond the usual limit has opted in to the greater one. */
static int default_dynamic_shared(int static_shared)
{
    int usual = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    return (static_shared > usual ? EXEC_MAX_SHARED : usual) - static_shared;
}

int function_attribute(const struct function *function, CUfunction_attribute attribute)
{
    const struct ptx_func *ptx = function->ptx;
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return max_threads(ptx);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        return function->info.static_shared;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
        return function->module->exec.const_size;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
        return function->info.local;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
        return ptx->max_regs ? MIN(ptx->max_regs, NOMINAL_REGISTERS) : NOMINAL_REGISTERS;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
        return function->module->exec.ptx->sm;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return DEVICE_SM;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return setting(function, attribute, default_dynamic_shared(function->info.static_shared));
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return setting(function, attribute, CU_SHAREDMEM_CARVEOUT_DEFAULT);
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
        return ptx->explicit_cluster;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        return setting(function, attribute,
                       ptx->required_cluster[attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH]);
    default:
        return setting(function, attribute, 0);
    }
}

unsigned function_cluster_limit(const struct function *function)
{
    unsigned limit =
        setting(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 0) ? EXEC_MAX_CLUSTER : PORTABLE_CLUSTER;
    return function->ptx->max_cluster_rank ? MIN(limit, function->ptx->max_cluster_rank) : limit;
}

CUresult function_set_attribute(const struct function *function, struct function_settings *settings,
                                CUfunction_attribute attribute, int value)
{
    int least = 0, most = INT32_MAX;
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        most = EXEC_MAX_SHARED - (int)function->info.static_shared;
        break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        least = CU_SHAREDMEM_CARVEOUT_DEFAULT;
        most = CU_SHAREDMEM_CARVEOUT_MAX_SHARED;
        break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        if (function->ptx->required_cluster[0])
            return REFUSE(CUDA_ERROR_INVALID_VALUE, "%s was compiled with its cluster's shape", function->ptx->name);
        break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
        value = value != 0;
        break;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        most = CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING;
        break;
    default:
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "attribute %d of a function cannot be set", attribute);
    }
    if (value < least || value > most)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "attribute %d of %s must be from %d to %d, not %d", attribute,
                      function->ptx->name, least, most, value);
    settings->values[attribute] = value;
    settings->given |= 1U << attribute;
    return CUDA_SUCCESS;
}

CUresult function_param_info(const struct ptx_func *kernel, size_t index, size_t *offset, size_t *size)
{
    if (index >= kernel->param_count)
        return CUDA_ERROR_INVALID_VALUE;
    if (size)
        *size = kernel->params[index]->size;
    return ANSWER(offset, kernel->params[index]->offset);
}

static CUresult find_unloaded(struct function **out, CUfunction handle)
{
    return (*out = object_find(&function_type, handle)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult function_find_own(struct function **out, CUfunction handle)
{
    CUresult status = find_unloaded(out, handle);
    return status ? status : function_load(*out);
}

CUresult cuFuncLoad(CUfunction handle)
{
    struct function *function = NULL;
    return function_find_own(&function, handle);
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction handle)
{
    struct function *function = NULL;
    CUresult status = find_unloaded(&function, handle);
    return status ? status
                  : ANSWER(state,
                           function->kernel ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle)
{
    struct function *function = NULL;
    CUresult status =
        (unsigned)attribute < CU_FUNC_ATTRIBUTE_MAX ? function_find_own(&function, handle) : CUDA_ERROR_INVALID_VALUE;
    return status ? status : ANSWER(value, function_attribute(function, attribute));
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value)
{
    struct function *function = NULL;
    CUresult status = function_find_own(&function, handle);
    return status ? status : function_set_attribute(function, &function->settings, attribute, value);
}

CUresult cuFuncSetCacheConfig(CUfunction handle, CUfunc_cache config)
{
    return (unsigned)config <= CU_FUNC_CACHE_PREFER_EQUAL ? cuFuncLoad(handle) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncSetSharedMemConfig(CUfunction handle, CUsharedconfig config)
{
    return (unsigned)config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE ? cuFuncLoad(handle)
                                                                         : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction handle)
{
    struct function *function = NULL;
    CUresult status = find_unloaded(&function, handle);
    return status ? status : ANSWER(module, function->module->handle);
}

CUresult cuFuncGetName(const char **name, CUfunction handle)
{
    struct function *function = NULL;
    CUresult status = find_unloaded(&function, handle);
    return status ? status : ANSWER(name, function->ptx->name);
}

CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *size)
{
    struct function *function = NULL;
    CUresult status = find_unloaded(&function, handle);
    return status ? status : function_param_info(function->ptx, index, offset, size);
}
