/* Loading and unloading programs. */
#include "runtime/program/program.h"

#include "base/alloc.h"
#include "base/debug.h"
#include "base/demangle.h"

struct load {
    gantry_program *program;
    struct request request;
};

static gantry_error *compile(struct build *build, void *context)
{
    struct load *load = context;
    const gantry_device *device = load->program->tenant.device;
    uint32_t abilities = device->driver->extension ? device->driver->extension->flags : 0;
    const struct target target = {
        .sm = device->info.architecture,
        .source_sm = device->info.architecture,
        .driver_version = device->info.driver_version,
        .needs_ptx = abilities & CUDA_NEEDS_PTX,
        .has_device_runtime = abilities & CUDA_HAS_DEVICE_RUNTIME,
    };
    gantry_error *err;
    if ((err = build_open(build, &load->request)))
        return err;
    if (device->info.checks || debug_enabled(DEBUG_GDB))
        build->options.flags |= GANTRY_LINE_INFO;
    return (err = build_link(build, target)) ? err : build_describe(build);
}

gantry_error *program_error(gantry_program *program, CUresult result, const char *log)
{
    gantry_device *device = program->tenant.device;
    return cuda_is_fault(result) ? device_error(device, result)
                                 : build_driver_error(&program->build, device->driver, result, log);
}

static gantry_error *load_module(gantry_program *program, uint32_t index, const void *code)
{
    struct jit_log log;
    jit_log_prepare(&log);
    CUmodule module = NULL;
    CUresult result = program->tenant.device->driver->cuModuleLoadDataEx(&module, code, ARRAY_LEN(log.options),
                                                                         log.options, log.values);
    if (result)
        return program_error(program, result, log.text);
    program->modules[index] = module;
    program->codes[index] = code;
    return NULL;
}

uint32_t program_module(const gantry_program *program, const struct link_symbol *symbol)
{
    const struct link *link = program->build.link;
    if (link == program->first_link)
        return link->parts[symbol->part].standalone ? symbol->part + 1 : 0;
    /* After LTO the images are the linked code and then each standalone part, as are the modules that are loaded. */
    uint32_t index = 0;
    for (uint32_t image = 0; image < symbol->image; image += program->modules[index] != NULL)
        index++;
    return index;
}

/* LTO-IR hides its symbols, so they are read from the finished code instead. */
static gantry_error *describe_finished(struct build *build, struct image_code linked)
{
    const struct link *link = build->link;
    const struct image **images = ARENA_NEW(&build->arena, const struct image *, link->part_count + 1);
    size_t count = 0;
    gantry_error *err = image_open(&images[count++], &build->tools, "<linked code>", linked.bytes, linked.size);
    for (const struct link_part *part = link->parts; part < link->parts + link->part_count && !err; part++)
        if (part->standalone)
            err = image_open(&images[count++], &build->tools, part->name, part->bytes, part->size);
    if (err || (err = link_images(&build->link, &build->tools, images, count, &(struct link_options){.partial = true})))
        return err;
    build->linked = NULL;
    return build_describe(build);
}

static gantry_error *read_function_table(gantry_program *program)
{
    struct build *build = &program->build;
    gantry_device *device = program->tenant.device;
    size_t count = 0, size;
    while (build->options.functions[count])
        count++;
    uint64_t *addresses = ARENA_NEW(&build->arena, uint64_t, count);
    program->functions = ARENA_NEW(&build->arena, gantry_function, count);
    CUdeviceptr table;
    gantry_error *err = NULL;
    if (count &&
        !(err = device_check(device, device->driver->cuModuleGetGlobal_v2(&table, &size, program->modules[0],
                                                                          program->first_link->function_table))))
        err = device_read(addresses, device, table, count * sizeof *addresses, NULL);
    for (size_t i = 0; i < count && !err; i++) {
        const struct ptx_symbol *compiled = program->first_link->functions[i]->declaration;
        const char *full = demangle_in(&build->arena, compiled->name);
        const char *passing = passing_of(&build->arena, full + demangled_parts(full).parameters);
        program->functions[i] =
            (gantry_function){program, build->options.functions[i], addresses[i], compiled, full, passing};
    }
    return err;
}

/* Leaves the first module empty where the ordinary link has to serve. */
static gantry_error *load_optimised(gantry_program *program, const char *architecture)
{
    struct build *build = &program->build;
    struct image_code code;
    gantry_error *err = build_optimised_code(&code, build, architecture);
    if (err || !code.bytes || !(err = load_module(program, 0, code.bytes)) || err->code == GANTRY_ERROR_MEMORY)
        return err;
    const char *log = arena_printf(&build->tools, "%s" WITHOUT_LTO "%s\n", build->log, err->message);
    error_free(err);
    build->log = log ? log : build->log;
    return NULL;
}

const gantry_symbol *program_state(const gantry_program *program)
{
    const gantry_contents *contents = &program->build.contents;
    for (size_t i = 0; i < contents->variable_count; i++)
        if (!contents->variables[i]->type->is_const && strcmp(contents->variables[i]->space, "shared") != 0)
            return contents->variables[i];
    return NULL;
}

/* A line of the PTX that a source was compiled to is none of the source's. */
static struct place place_of_line(const void *loaded, uint32_t line)
{
    const gantry_program *program = loaded;
    struct place place = link_place(program->first_link, line);
    for (size_t i = 0; i < program->build.input_count && place.file; i++)
        if (program->build.inputs[i].is_source && strcmp(program->build.inputs[i].name, place.file) == 0)
            return (struct place){0};
    return place;
}

static gantry_error *load_code(struct build *build, void *context)
{
    gantry_program *program = context;
    gantry_device *device = program->tenant.device;
    const struct link *link = program->first_link = build->link;
    program->modules = ARENA_NEW(&build->arena, CUmodule, link->part_count + 1);
    program->codes = ARENA_NEW(&build->arena, const void *, link->part_count + 1);
    program->libraries = ARENA_NEW(&build->arena, CUlibrary, link->part_count + 1);
    program->module_count = link->part_count + 1;
    struct image_code linked = {0};
    gantry_error *err = NULL;
    const char *architecture = arena_printf(&build->arena, "sm_%u", device->info.architecture);
    if (build_can_optimise(build))
        err = load_optimised(program, architecture);
    if (!err && !program->modules[0] && build_needs_machine_code(build, device->driver))
        err = build_machine_code(&linked, build, device->driver, architecture);
    for (uint32_t i = 0; i < link->part_count && !err; i++)
        if (link->parts[i].standalone)
            err = load_module(program, i + 1, link->parts[i].bytes);
        else if (!program->modules[0])
            err = load_module(program, 0, linked.bytes ? linked.bytes : link->parts[i].bytes);
    if (err || (link->opaque && (err = describe_finished(build, linked))))
        return err;
    if (device->driver->extension && program->modules[0] && !linked.bytes)
        device->driver->extension->place_lines(program->modules[0], place_of_line, program);
    program->handles = ARENA_NEW(&build->arena, void *, build->link->symbol_count);
    for (uint32_t i = 0; i < link->need_count; i++)
        program->prints |= strcmp(link->needs[i].declaration->name, "vprintf") == 0;
    program->prints |= link->opaque && linked.bytes && memmem(linked.bytes, linked.size, "vprintf", sizeof "vprintf");
    program->rooted = program->prints || *build->options.functions || program_state(program) || device->info.checks ||
                      device->info.seed;
    return read_function_table(program);
}

static void unload(gantry_program *program)
{
    gantry_device *device = program->tenant.device;
    struct visit visit;
    if (program->module_count && device_enter_to_free(&visit, &program->tenant)) {
        for (uint32_t i = 0; i < program->module_count; i++) {
            if (program->modules[i])
                device->driver->cuModuleUnload(program->modules[i]);
            if (program->libraries[i])
                device->driver->cuLibraryUnload(program->libraries[i]);
        }
        device_leave(&visit);
    }
    for (uint32_t i = 0; program->handles && i < program->build.link->symbol_count; i++)
        if (program->handles[i] && program->build.symbols[i]->kind == GANTRY_SYMBOL_KERNEL && !device_was_forked())
            suspect_remove(device, &((gantry_kernel *)program->handles[i])->suspect);
    build_release(&program->build);
    pthread_mutex_destroy(&program->lock);
    gantry_device_free(device);
    mem_free(program);
}

static gantry_error *load(gantry_program **out, gantry_device *device, struct request request)
{
    if (device_was_forked())
        return fork_refusal();
    gantry_program *program = mem_alloc(1, sizeof *program);
    if (!program)
        return error_no_memory();
    program->tenant = tenant_of(device);
    program->references = 1;
    program->owner = program;
    pthread_mutex_init(&program->lock, NULL);
    struct visit visit;
    gantry_error *err;
    if (!(err = build_guarded(&program->build, compile, &(struct load){program, request})) &&
        !(err = device_enter(&visit, device))) {
        err = build_guarded(&program->build, load_code, program);
        device_leave(&visit);
    }
    if (err)
        unload(program);
    else
        *out = program;
    return err;
}

gantry_error *gantry_program_load(gantry_program **out, gantry_device *device, const gantry_input *inputs, size_t count,
                                  const gantry_program_options *options)
{
    if (!out)
        return api_missing(__func__, "its result");
    gantry_device *fallback = NULL;
    gantry_error *err = device ? NULL : gantry_device_open(&fallback, NULL, NULL);
    if (!err)
        err = load(out, device ? device : fallback, (struct request){inputs, count, options});
    gantry_device_free(fallback);
    return err;
}

gantry_error *program_instantiate(gantry_program **out, gantry_program *program, const char *kernel)
{
    const struct build *build = &program->build;
    for (*out = program->instances; *out; *out = (*out)->next_instance)
        if (strcmp((*out)->build.options.kernels[0], kernel) == 0)
            return NULL;
    gantry_input *inputs = mem_alloc(build->input_count, sizeof *inputs);
    if (!inputs)
        return error_no_memory();
    for (size_t i = 0; i < build->input_count; i++)
        inputs[i] = (gantry_input){build->inputs[i].name, build->inputs[i].bytes, build->inputs[i].size};
    gantry_program_options options = build->options;
    options.kernels = (const char *const[]){kernel, NULL};
    options.functions = options.variables = options.prototypes = NULL;
    gantry_error *err = load(out, program->tenant.device, (struct request){inputs, build->input_count, &options});
    mem_free(inputs);
    if (err)
        return err;
    (*out)->owner = program;
    (*out)->next_instance = program->instances;
    program->instances = *out;
    return NULL;
}

void program_retain(gantry_program *program)
{
    program->owner->references++;
}

void gantry_program_free(gantry_program *program)
{
    if (!program || --program->owner->references)
        return;
    program = program->owner;
    for (gantry_program *instance = program->instances, *next; instance; instance = next) {
        next = instance->next_instance;
        unload(instance);
    }
    unload(program);
}

gantry_device *gantry_program_device(const gantry_program *program)
{
    return program->tenant.device;
}

const gantry_contents *gantry_program_contents(const gantry_program *program)
{
    return &program->build.contents;
}

const char *gantry_program_log(const gantry_program *program)
{
    return program->build.log;
}

gantry_error *gantry_program_save(void **data, size_t *size, gantry_program *program)
{
    if (!data || !size || !program)
        return api_missing(__func__, program ? "its result" : "the program");
    return saved_write(data, size, &program->build);
}

gantry_error *gantry_kernel_save(void **data, size_t *size, gantry_kernel *kernel)
{
    return kernel ? gantry_program_save(data, size, kernel->program) : api_missing(__func__, "the kernel");
}

void gantry_saved_free(void *data)
{
    mem_free(data);
}
