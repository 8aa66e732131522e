#include "cpu/modules/module.h"

#include "base/alloc.h"
#include "cpu/images/images.h"
#include "cpu/memory/memory.h"
#include "cpu/services/services.h"
#include "cpu/streams/task.h"

#include <string.h>

enum { NATURAL_ALIGNMENT = 256 }; /* of any allocation */

static void close_module(struct object *object)
{
    struct module *module = (struct module *)object;
    const struct ptx_module *ptx = module->program->ptx;
    ring_remove(&module->link);
    for (uint32_t i = 0; module->functions && i < ptx->func_count; i++) {
        object_close(module->functions[i]);
        module->functions[i] = NULL;
    }
    if (object->context)
        images_forget_module(object->context->images, module->handle);
    for (uint32_t i = 0; module->storage && i <= ptx->var_count; i++)
        memory_free(module->storage[i]);
}

static void free_module(struct object *object)
{
    struct module *module = (struct module *)object;
    mem_free(module->functions);
    mem_free(module->storage);
    mem_free(module->addresses);
    program_release(module->program);
}

const struct object_type module_type = {"module", close_module, free_module};

static uint64_t relocated(const struct module *module, const struct ptx_reloc *reloc)
{
    uint64_t address =
        reloc->func ? exec_function_address(&module->exec, reloc->func) : module->addresses[reloc->var->index];
    if (reloc->var && reloc->var->space == PTX_CONST && !reloc->generic)
        address -= module->exec.const_bank;
    return address + reloc->addend;
}

static void initialise(const struct module *module, const struct ptx_var *var)
{
    char *bytes = (char *)module->addresses[var->index];
    if (var->init_size)
        memcpy(bytes, var->init, var->init_size);
    for (uint32_t i = 0; i < var->reloc_count; i++) {
        const struct ptx_reloc *reloc = &var->relocs[i];
        uint64_t value = relocated(module, reloc) >> 8 * reloc->first_byte;
        memcpy(bytes + reloc->offset, &value, reloc->size);
    }
}

static CUresult allocate_zeros(struct allocation **out, struct context *context, enum memory_kind kind, size_t size)
{
    CUresult status = memory_alloc(out, context, kind, size);
    if (!status)
        heap_clear((*out)->range);
    return status;
}

static CUresult place_variable(struct module *module, const struct ptx_var *var, struct allocation *const *managed)
{
    struct context *context = module->object.context;
    uint64_t *address = &module->addresses[var->index];
    if (is_image_reference(var))
        return refuse_error(images_add_reference(address, context->images, module->handle, var));
    if (!has_storage(var))
        return CUDA_SUCCESS;
    if (var->space == PTX_CONST) {
        *address = module->exec.const_bank + module->program->const_offsets[var->index];
        return CUDA_SUCCESS;
    }
    bool shared = managed && var->managed;
    struct allocation *allocation = shared ? managed[var->index] : NULL;
    if (!allocation) {
        size_t padding = var->align > NATURAL_ALIGNMENT ? var->align : 0;
        CUresult status = allocate_zeros(&allocation, shared ? NULL : context,
                                         var->managed ? MEMORY_MANAGED : MEMORY_DEVICE, var->size + padding);
        if (status)
            return status;
        module->storage[var->index] = allocation;
    }
    *address = align_up(allocation->range.start, MAX(var->align, 1));
    return CUDA_SUCCESS;
}

static CUresult place_variables(struct module *module, struct allocation **managed)
{
    const struct program *program = module->program;
    const struct ptx_module *ptx = program->ptx;
    CUresult status = CUDA_SUCCESS;
    if (program->const_size) {
        struct allocation **bank = &module->storage[ptx->var_count];
        if ((status = allocate_zeros(bank, module->object.context, MEMORY_DEVICE, program->const_size)))
            return status;
        module->exec.const_bank = (*bank)->range.start;
    }
    for (uint32_t i = 0; !status && i < ptx->var_count; i++)
        status = place_variable(module, ptx->vars[i], managed);
    for (uint32_t i = 0; !status && i < ptx->var_count; i++) {
        const struct ptx_var *var = ptx->vars[i];
        if (!module->storage[i] && !(var->space == PTX_CONST && has_storage(var)))
            continue;
        initialise(module, var);
        if (managed && var->managed) {
            managed[i] = module->storage[i];
            module->storage[i] = NULL;
        }
    }
    return status;
}

CUresult module_new(struct module **out, struct context *context, struct program *program, struct allocation **managed)
{
    static uint32_t last_id;
    const struct ptx_module *ptx = program->ptx;
    struct module *module = last_id < UINT32_MAX ? object_new(&module_type, sizeof *module, context) : NULL;
    if (!module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    module->handle = module->object.handle;
    module->program = program;
    program->references++;
    module->in_library = managed != NULL;
    module->addresses = mem_alloc(ptx->var_count, sizeof *module->addresses);
    module->storage = mem_alloc(ptx->var_count + 1, sizeof *module->storage);
    module->functions = mem_alloc(ptx->func_count, sizeof *module->functions);
    module->exec = (struct exec_module){.ptx = ptx,
                                        .digest = program->digest,
                                        .id = ++last_id,
                                        .addresses = module->addresses,
                                        .const_size = program->const_size};
    module->exec.checker = context ? context->checker : NULL;
    module->exec.seed = context ? context->seed : 0;
    module->exec.services = services_table(&module->exec.service_count);

    CUresult status =
        module->addresses && module->storage && module->functions ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
    if (status || (context && (status = place_variables(module, managed)))) {
        object_close(module);
        return status;
    }
    if (context)
        ring_append(&context->modules, &module->link);
    *out = module;
    return CUDA_SUCCESS;
}

void module_unload(struct module *module)
{
    object_retain(module);
    if (module->object.context)
        context_drain(module->object.context);
    object_close(module);
    object_release(module);
}

CUresult module_find(struct module **out, CUmodule handle)
{
    *out = object_find(&module_type, handle);
    return *out && (*out)->object.context ? context_status((*out)->object.context) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult module_variable(CUdeviceptr *address, size_t *size, const struct module *module, const char *name)
{
    if (!name || (!address && !size))
        return CUDA_ERROR_INVALID_VALUE;
    const struct ptx_var *var = map_get(&module->program->variables, name, strlen(name));
    if (!var && map_get(&module->program->kernels, name, strlen(name)))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%s is a kernel, not a variable", name);
    if (!var)
        return refuse_error(error_new(GANTRY_ERROR_NOT_FOUND, "%s has no variable %s", module->exec.ptx->name, name));
    if (address)
        *address = module->addresses[var->index];
    if (size)
        *size = var->size;
    return CUDA_SUCCESS;
}

static CUresult load(CUmodule *handle, const void *image, const char *path, unsigned count, CUjit_option *options,
                     void **values)
{
    struct context *context = NULL;
    struct program *program = NULL;
    struct module *module = NULL;
    CUresult status = handle ? context_current(&context) : CUDA_ERROR_INVALID_VALUE;
    if (status || (status = program_load(&program, image, path, count, options, values)))
        return status;
    /* The context may have ended meanwhile. */
    if (!(status = context_current(&context)) && !(status = module_new(&module, context, program, NULL)))
        *handle = module->handle;
    program_release(program);
    return status;
}

CUresult cuModuleLoad(CUmodule *handle, const char *path)
{
    return load(handle, NULL, path, 0, NULL, NULL);
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count, CUjit_option *options, void **values)
{
    return load(handle, image, NULL, count, options, values);
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image)
{
    return load(handle, image, NULL, 0, NULL, NULL);
}

CUresult cuModuleLoadFatBinary(CUmodule *handle, const void *image)
{
    return cuModuleLoadData(handle, image);
}

CUresult cuModuleUnload(CUmodule handle)
{
    struct module *module = NULL;
    CUresult status = module_find(&module, handle);
    if (status)
        return status;
    if (module->in_library)
        return REFUSE(CUDA_ERROR_NOT_PERMITTED, "a library's module goes with its library");
    module_unload(module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    return ANSWER(mode, CU_MODULE_LAZY_LOADING);
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name)
{
    struct module *module = NULL;
    CUresult status = module_find(&module, handle);
    return status ? status : module_variable(address, size, module, name);
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule handle, const char *name)
{
    struct module *module = NULL;
    const struct ptx_func *kernel = NULL;
    struct function *function = NULL;
    CUresult status;
    if ((status = module_find(&module, handle)) || (status = program_kernel(&kernel, module->program, name)) ||
        (status = module_function(&function, module, kernel)) || (status = function_load(function)))
        return status;
    return ANSWER(out, function->object.handle);
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule handle)
{
    struct module *module = NULL;
    CUresult status = module_find(&module, handle);
    return status ? status : ANSWER(count, module->program->kernel_list.count);
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule handle)
{
    struct module *module = NULL;
    CUresult status = functions ? module_find(&module, handle) : CUDA_ERROR_INVALID_VALUE;
    for (uint32_t i = 0; !status && i < MIN(count, module->program->kernel_list.count); i++) {
        struct function *function = NULL;
        if (!(status = module_function(&function, module, module->program->kernel_list.items[i])))
            functions[i] = function->object.handle;
    }
    return status;
}
