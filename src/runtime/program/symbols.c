/* Handles to a program's kernels, functions and variables. */
#include "base/alloc.h"
#include "runtime/program/launch.h"

static gantry_error *make_kernel(void **out, gantry_program *program, uint32_t index)
{
    gantry_device *device = program->tenant.device;
    const struct cuda_driver *driver = device->driver;
    const struct link_symbol *symbol = &program->build.link->symbols[index];
    CUfunction function;
    uint32_t module = program_module(program, symbol);
    int threads, fixed, allowed, needs_cluster = 0, cluster[3] = {0};
    CUresult result;
    if ((result = driver->cuModuleGetFunction(&function, program->modules[module], symbol->name)) ||
        (result = driver->cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function)) ||
        (result = driver->cuFuncGetAttribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function)) ||
        (result = driver->cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function)))
        return program_error(program, result, "");
    /* A device without clusters may refuse these questions. */
    if (device->info.architecture >= FIRST_SM_WITH_CLUSTERS) {
        driver->cuFuncGetAttribute(&needs_cluster, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, function);
        for (int axis = 0; axis < 3; axis++)
            driver->cuFuncGetAttribute(&cluster[axis], CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis, function);
    }
    gantry_kernel *kernel = ARENA_NEW(&program->build.tools, gantry_kernel, 1);
    struct shortcut *shortcuts =
        ARENA_NEW(&program->build.tools, struct shortcut, program->build.symbols[index]->param_count + 1);
    if (!kernel || !shortcuts)
        return error_no_memory();
    kernel->program = program;
    kernel->tenant = program->tenant;
    kernel->linked_name = symbol->name;
    kernel->module = module;
    kernel->needs_cluster = needs_cluster || cluster[0];
    for (int axis = 0; axis < 3 && cluster[0]; axis++)
        kernel->own_cluster[axis] = (uint32_t)MAX(cluster[axis], 1);
    kernel->symbol = program->build.symbols[index];
    kernel->compiled = symbol->declaration;
    kernel->function = function;
    kernel->max_threads = (uint32_t)threads;
    kernel->static_shared = (size_t)fixed;
    kernel->shared_allowed = (size_t)allowed;
    kernel->suspect.name = kernel->symbol->name;
    kernel->shortcuts = shortcuts_prepare(shortcuts, kernel);
    suspect_add(device, &kernel->suspect);
    *out = kernel;
    return NULL;
}

static gantry_error *make_variable(void **out, gantry_program *program, uint32_t index)
{
    const struct link_symbol *symbol = &program->build.link->symbols[index];
    const gantry_symbol *described = program->build.symbols[index];
    if (symbol->declaration->space == PTX_SHARED)
        return error_new(GANTRY_ERROR_ARGUMENT, "%s is in shared memory, which the host cannot reach", described->name);
    CUdeviceptr address;
    size_t size;
    CUresult result = program->tenant.device->driver->cuModuleGetGlobal_v2(
        &address, &size, program->modules[program_module(program, symbol)], symbol->name);
    if (result)
        return error_with_context(program_error(program, result, ""), "the variable %s", described->name);
    gantry_variable *variable = ARENA_NEW(&program->build.tools, gantry_variable, 1);
    if (!variable)
        return error_no_memory();
    *variable = (gantry_variable){program, described, address};
    *out = variable;
    return NULL;
}

/* Needs the lock of the program's owner. */
static gantry_error *get_handle(void **out, gantry_program *program, uint32_t index)
{
    void **handle = &program->handles[index];
    struct visit visit;
    gantry_error *err = NULL;
    if (!*handle && !(err = device_enter(&visit, program->tenant.device))) {
        bool kernel = program->build.symbols[index]->kind == GANTRY_SYMBOL_KERNEL;
        err = (kernel ? make_kernel : make_variable)(handle, program, index);
        device_leave(&visit);
    }
    if (!err) {
        program_retain(program);
        *out = *handle;
    }
    return err;
}

static bool may_be_template(const gantry_program *program, const char *name)
{
    struct token token = token_first(name), base = token;
    for (; token.kind != TOKEN_END && !token_is(token, "<"); token = token_after(token))
        base = token;
    char word[256] = {0};
    memcpy(word, base.text, MIN(base.length, sizeof word - 1));
    for (size_t i = 0; i < program->build.input_count && token.kind != TOKEN_END; i++)
        if (program->build.inputs[i].notes && notes_get(program->build.inputs[i].notes, "template", word))
            return true;
    return false;
}

static gantry_error *instantiate(gantry_program **program, uint32_t *index, const char *name)
{
    const gantry_symbol *variable = program_state(*program);
    if (variable)
        return error_with_fix(
            error_new(GANTRY_ERROR_NOT_FOUND,
                      "%s was not instantiated at load, and a later instance could not share the variable %s", name,
                      variable->name),
            "name it among the kernels of the program's options");
    gantry_error *err = program_instantiate(program, *program, name);
    return err ? err : build_find(index, &(*program)->build, PTX_SYMBOL_KERNEL, name);
}

static gantry_error *find_handle(void **out, gantry_program *program, enum ptx_symbol_kind kind, const char *name)
{
    /* After a fork() the lock may be held by a thread that is not there. */
    gantry_error *err =
        device_was_forked() ? fork_refusal() : tenant_check(&program->tenant, program->tenant.device, "program");
    if (err)
        return err;
    gantry_program *holder = program;
    uint32_t index = 0;
    pthread_mutex_lock(&program->lock);
    err = build_find(&index, &program->build, kind, name);
    if (err && err->code == GANTRY_ERROR_NOT_FOUND && kind == PTX_SYMBOL_KERNEL && name &&
        may_be_template(program, name)) {
        error_free(err);
        err = instantiate(&holder, &index, name);
    }
    err = err ? err : get_handle(out, holder, index);
    pthread_mutex_unlock(&program->lock);
    return err;
}

gantry_error *gantry_program_kernel(gantry_kernel **out, gantry_program *program, const char *name)
{
    if (!out || !program)
        return api_missing(__func__, out ? "the program" : "its result");
    void *kernel = NULL;
    gantry_error *err = find_handle(&kernel, program, PTX_SYMBOL_KERNEL, name);
    if (!err)
        *out = kernel;
    return err;
}

void gantry_kernel_free(gantry_kernel *kernel)
{
    gantry_program_free(kernel ? kernel->program : NULL);
}

const gantry_symbol *gantry_kernel_symbol(const gantry_kernel *kernel)
{
    return kernel->symbol;
}

int gantry_kernel_prints(const gantry_kernel *kernel)
{
    return kernel->program->prints;
}

uint32_t gantry_kernel_max_threads(const gantry_kernel *kernel)
{
    return kernel->max_threads;
}

gantry_error *gantry_program_function(gantry_function **out, gantry_program *program, const char *name)
{
    if (!out || !program || !name)
        return api_missing(__func__, !out ? "its result" : !program ? "the program" : "the name");
    const struct build *build = &program->build;
    const struct link_symbol *symbol = NULL;
    gantry_error *miss = link_find(&symbol, program->first_link, PTX_SYMBOL_FUNCTION, build_meaning(build, name));
    for (size_t i = 0; build->options.functions[i]; i++) {
        if (strcmp(build->options.functions[i], name) != 0 &&
            (miss || symbol->declaration != program->first_link->functions[i]->declaration))
            continue;
        error_free(miss);
        program_retain(program);
        *out = &program->functions[i];
        return NULL;
    }
    return error_with_fix(miss ? miss
                               : error_new(GANTRY_ERROR_NOT_FOUND, "the address of %s was not asked for at load", name),
                          "name it among the functions of the program's options: linkers drop the others");
}

void gantry_function_free(gantry_function *function)
{
    gantry_program_free(function ? function->program : NULL);
}

uint64_t gantry_function_address(const gantry_function *function)
{
    return function->address;
}

gantry_error *gantry_program_variable(gantry_variable **out, gantry_program *program, const char *name)
{
    if (!out || !program || !name)
        return api_missing(__func__, !out ? "its result" : !program ? "the program" : "the name");
    void *variable = NULL;
    gantry_error *err = find_handle(&variable, program, PTX_SYMBOL_VARIABLE, name);
    if (!err)
        *out = variable;
    return err;
}

void gantry_variable_free(gantry_variable *variable)
{
    gantry_program_free(variable ? variable->program : NULL);
}

const gantry_symbol *gantry_variable_symbol(const gantry_variable *variable)
{
    return variable->symbol;
}

uint64_t gantry_variable_address(const gantry_variable *variable)
{
    return variable->address;
}

struct region variable_region(const gantry_variable *variable)
{
    return (struct region){&variable->program->tenant, "variable", variable->symbol->name, variable->address,
                           variable->symbol->type->size};
}

/* Compilers build such a value into the code, so a write would change nothing, or only some of its uses. */
gantry_error *variable_check_writable(const gantry_variable *variable)
{
    if (!variable->symbol->type->is_const)
        return NULL;
    return error_with_fix(
        error_new(GANTRY_ERROR_ARGUMENT, "%s cannot be written, since it is const", variable->symbol->declaration),
        "declare it __constant__ or __device__, without const");
}

gantry_error *gantry_variable_write(gantry_variable *variable, size_t offset, const void *data, size_t size)
{
    gantry_error *err = variable ? variable_check_writable(variable) : api_missing(__func__, "the variable");
    return err ? err : region_copy(variable_region(variable), offset, size, data, NULL, NULL);
}

gantry_error *gantry_variable_read(void *data, gantry_variable *variable, size_t offset, size_t size)
{
    return variable ? region_copy(variable_region(variable), offset, size, NULL, data, NULL)
                    : api_missing(__func__, "the variable");
}

gantry_error *gantry_variable_set(gantry_variable *variable, const gantry_arg *value)
{
    if (!variable || !value)
        return api_missing(__func__, variable ? "the value" : "the variable");
    const gantry_type *type = variable->symbol->type;
    gantry_device *device = variable->program->tenant.device;
    struct visit visit;
    gantry_error *err;
    if ((err = variable_check_writable(variable)) ||
        (err = tenant_check(&variable->program->tenant, device, "variable")) || (err = device_enter(&visit, device)))
        return err;
    struct packer packer = {.program = variable->program, .device = device};
    unsigned char *bytes = mem_alloc(type->size, 1);
    if (!bytes)
        err = error_no_memory();
    else if ((err = pack_value(&packer, bytes, type, value)))
        err = error_with_context(err, "the variable %s", variable->symbol->declaration);
    else if (packer.array_count)
        err = error_with_fix(
            error_new(GANTRY_ERROR_ARGUMENT, "the variable %s cannot point to a host array", variable->symbol->name),
            "use a buffer, which outlasts the call");
    else if (!(err = device_await_all(device, 0)))
        err = device_write(device, variable->address, bytes, type->size, NULL);
    device_leave(&visit);
    mem_free(packer.arrays);
    mem_free(bytes);
    return err;
}
