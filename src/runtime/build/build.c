/* Reads the inputs, compiles those that are source, and hands all to the linker. */
#include "runtime/build/build.h"

#include "base/alloc.h"
#include "base/file.h"

#include <stdio.h>

struct call {
    build_step *step;
    struct build *build;
    void *context;
};

static gantry_error *take_step(struct arena *arena, void *context)
{
    (void)arena;
    const struct call *call = context;
    return call->step(call->build, call->context);
}

gantry_error *build_guarded(struct build *build, build_step *step, void *context)
{
    return arena_guard(&build->arena, take_step, &(struct call){step, build, context});
}

void build_release(struct build *build)
{
    for (size_t i = 0; i < build->input_count; i++)
        mem_free(build->inputs[i].bytes);
    arena_release(&build->arena);
    arena_release(&build->tools);
}

static const char *const *copy_list(struct arena *arena, const char *const *list)
{
    string_list copy = {0};
    for (; list && *list; list++)
        LIST_PUSH(arena, copy, arena_strndup(arena, *list, strlen(*list)));
    LIST_PUSH(arena, copy, NULL);
    return copy.items;
}

const char *const **option_list(gantry_program_options *options, size_t index)
{
    const char *const **lists[OPTION_LISTS] = {&options->include_dirs, &options->defines,   &options->compiler_options,
                                               &options->kernels,      &options->functions, &options->variables,
                                               &options->prototypes};
    return lists[index];
}

static gantry_error *copy_options(struct build *build, const gantry_program_options *given)
{
    gantry_program_options *options = &build->options;
    gantry_error *err = given ? api_check_version("gantry_program_options", given->version, 1) : NULL;
    if (err)
        return err;
    *options = given ? *given : (gantry_program_options)GANTRY_PROGRAM_OPTIONS_INIT;
    if (options->flags & ~(uint32_t)PROGRAM_FLAGS)
        return api_bad_flags("program", options->flags);
    for (size_t i = 0; i < OPTION_LISTS; i++)
        *option_list(options, i) = copy_list(&build->arena, *option_list(options, i));
    for (const char *const *define = options->defines; *define; define++)
        if (token_first(*define).kind != TOKEN_WORD || strpbrk(*define, "\r\n"))
            return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "'%s' defines no macro", *define),
                                  "write NAME or NAME=VALUE, on one line");
    return NULL;
}

gantry_error *build_take_input(struct build *build, struct input *input, char *bytes, size_t size)
{
    input->bytes = bytes;
    input->size = size;
    if (saved_recognise(bytes, size) || (input->is_source = image_recognise(bytes, size) == IMAGE_SOURCE))
        return NULL;
    input->notes = notes_read(&build->arena, NULL);
    return image_open(&input->image, &build->tools, input->name, input->bytes, input->size);
}

static gantry_error *read_input(struct input *input, struct build *build, const gantry_input *given, size_t index)
{
    if (!given->name && !given->data)
        return error_new(GANTRY_ERROR_ARGUMENT, "input %zu has neither a path nor data", index + 1);
    input->name = given->name ? arena_strndup(&build->arena, given->name, strlen(given->name))
                              : arena_printf(&build->arena, "<input %zu>", index + 1);
    char *bytes = NULL;
    size_t size = given->size;
    gantry_error *err = given->data ? NULL : image_check_size(given->name);
    if (err)
        return err;
    if (!given->data)
        err = file_read(&bytes, &size, given->name);
    else if (size > FILE_SIZE_LIMIT)
        err = error_at(GANTRY_ERROR_ARGUMENT, (struct place){.file = input->name},
                       "is larger than the limit of %zu GiB", FILE_SIZE_LIMIT >> 30);
    else if (!(bytes = mem_strndup(given->data, given->size)))
        err = error_no_memory();
    return err ? err : build_take_input(build, input, bytes, size);
}

gantry_error *build_open(struct build *build, const struct request *request)
{
    if (!request->inputs || !request->count)
        return error_new(GANTRY_ERROR_ARGUMENT, "there are no inputs");
    gantry_error *err = copy_options(build, request->options);
    if (err)
        return err;
    build->inputs = ARENA_NEW(&build->arena, struct input, request->count);
    build->input_count = request->count;
    for (size_t i = 0; i < request->count && !err; i++)
        err = read_input(&build->inputs[i], build, &request->inputs[i], i);
    if (!err && request->count == 1 && saved_recognise(build->inputs->bytes, build->inputs->size))
        err = saved_read(build);
    for (const struct input *input = build->inputs; input < build->inputs + build->input_count && !err; input++)
        if (!input->is_source && !input->image)
            err = error_with_fix(error_at(GANTRY_ERROR_ARGUMENT, (struct place){.file = input->name},
                                          "a saved program cannot be linked with other inputs"),
                                 "load it alone, or give the inputs that it was made from");
    return err;
}

gantry_error *build_open_like(struct build *build, const struct build *model, const gantry_program_options *options)
{
    gantry_input *inputs = ARENA_NEW(&build->arena, gantry_input, model->input_count);
    for (size_t i = 0; i < model->input_count; i++)
        inputs[i] = (gantry_input){model->inputs[i].name, model->inputs[i].bytes, model->inputs[i].size};
    return build_open(build, &(struct request){inputs, model->input_count, options});
}

/* Every function that is wanted, and the templates among the other names. */
static string_list names_to_keep(struct build *build)
{
    const char *const *const lists[] = {build->options.functions, build->options.kernels, build->options.variables};
    string_list keep = {0};
    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        for (const char *const *name = lists[i]; *name; name++)
            if (lists[i] == build->options.functions || strchr(*name, '<'))
                LIST_PUSH(&build->arena, keep, *name);
    return keep;
}

/* A compiler stamps its own version on all its PTX. A device that takes only PTX has no other way to run it, and will
 * refuse by name any instruction that is really too new. */
static void limit_version(char *ptx, uint32_t newest)
{
    char *version = strstr(ptx, "\n.version "), text[16];
    if (!version || newest >= 100)
        return;
    version += strlen("\n.version ");
    snprintf(text, sizeof text, "%u.%u", newest / 10, newest % 10);
    if (version[0] && version[1] == '.' && version[2] && strncmp(version, text, 3) > 0)
        memcpy(version, text, 3);
}

/* Whether a template that is wanted now was unknown when the source was compiled. */
static bool lacks_template(struct build *build, const struct compiled *compiled)
{
    struct notes *notes = notes_read(&build->arena, compiled->notes);
    for (const char *const *name = build->options.kernels; *name; name++) {
        const char *base = arena_strndup(&build->arena, *name, strcspn(*name, "<")), *scope = strrchr(base, ':');
        if (strchr(*name, '<') && notes_get(notes, "template", scope ? scope + 1 : base) &&
            !notes_get(notes, "means", *name) && !notes_get(notes, "refused", *name))
            return true;
    }
    return false;
}

/* The newest that the target can run. With none, the source is compiled again. */
static const struct compiled *best_saved(struct build *build, const struct input *input)
{
    const struct compiled *best = NULL;
    uint32_t sm = build->target.source_sm;
    for (uint32_t i = 0; i < input->saved.count; i++) {
        const struct compiled *one = &input->saved.items[i];
        if (sm ? one->sm <= sm && (!best || one->sm > best->sm) : !best || one->sm < best->sm)
            best = one;
    }
    return best && !lacks_template(build, best) ? best : NULL;
}

struct source_request build_source_request(struct headers *headers, struct build *build, const struct input *input)
{
    const gantry_program_options *options = &build->options;
    const struct source_request request = {
        .toolkit = build->toolkit,
        .job = {.name = input->name,
                .text = input->bytes + (strncmp(input->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0),
                .sm = toolkit_architecture(build->toolkit, build->target.source_sm),
                .variant = build->target.variant,
                .relocatable = build->input_count > 1 || *options->functions || build->target.partial,
                .line_info = options->flags & GANTRY_LINE_INFO,
                .include_dirs = options->include_dirs,
                .defines = options->defines,
                .options = options->compiler_options},
        .keep = names_to_keep(build),
        .use_cache = !(options->flags & GANTRY_NO_CACHE),
    };
    headers_find(headers, &build->arena, build->toolkit, &request.job);
    return request;
}

/* Leaves `out` as it is for a source that repeats one of those `seen`. */
static gantry_error *compile_source(struct source *out, struct build *build, struct input *input, bool line_info,
                                    struct map *seen)
{
    struct headers *headers = ARENA_NEW(&build->arena, struct headers, 1);
    struct source_request request = build_source_request(headers, build, input);
    request.job.line_info = line_info;
    if (!request.job.sm)
        return error_with_fix(error_at(GANTRY_ERROR_VERSION, (struct place){.file = input->name},
                                       "CUDA %u no longer compiles for sm_%u", build->toolkit->version / 1000,
                                       build->target.source_sm),
                              "install CUDA 12 beside it");
    void **earlier = map_slot(seen, &build->arena, &headers->contents, sizeof headers->contents);
    if (*earlier)
        return NULL;
    *earlier = input;
    input->contents = headers->contents;
    input->saved.count = 0;
    return source_compile(out, &build->arena, &build->tools, &request, headers);
}

static gantry_error *compile_sources(struct build *build, struct target target, bool line_info)
{
    struct map seen = {0};
    string_list logs = {0};
    for (struct input *input = build->inputs; input < build->inputs + build->input_count; input++) {
        if (!input->is_source)
            continue;
        struct source source = {.log = ""};
        const struct compiled *saved = best_saved(build, input);
        gantry_error *err = NULL;
        if (saved) {
            source.ptx = arena_strndup(&build->arena, saved->ptx, strlen(saved->ptx));
            source.notes = saved->notes;
        } else if ((err = compile_source(&source, build, input, line_info, &seen))) {
            return err;
        }
        if (!source.ptx)
            continue;
        if (target.needs_ptx && target.driver_version)
            limit_version(source.ptx, cuda_ptx_version(target.driver_version));
        input->ptx = source.ptx;
        input->notes_text = source.notes;
        input->notes = notes_read(&build->arena, source.notes);
        LIST_PUSH(&build->arena, logs, source.log);
        if ((err = image_open(&input->image, &build->tools, input->name, source.ptx, strlen(source.ptx))))
            return err;
    }
    build->log = strings_join(&build->arena, &logs, "");
    return NULL;
}

const char *build_meaning(const struct build *build, const char *name)
{
    const char *meaning = NULL;
    for (size_t i = 0; i < build->input_count && !meaning; i++)
        meaning = build->inputs[i].notes ? notes_get(build->inputs[i].notes, "means", name) : NULL;
    return meaning ? meaning : name;
}

static gantry_error *resolve(struct build *build, struct target target)
{
    struct arena *arena = &build->arena;
    const struct image **images = ARENA_NEW(arena, const struct image *, build->input_count);
    size_t count = 0;
    build->linked = ARENA_NEW(arena, const struct input *, build->input_count);
    for (size_t i = 0; i < build->input_count; i++)
        if ((images[count] = build->inputs[i].image))
            build->linked[count++] = &build->inputs[i];

    LIST(struct link_name) wanted = {0};
    string_list functions = {0};
    for (const char *const *name = build->options.kernels; *name; name++)
        LIST_PUSH(arena, wanted, (struct link_name){PTX_SYMBOL_KERNEL, build_meaning(build, *name)});
    for (const char *const *name = build->options.variables; *name; name++)
        LIST_PUSH(arena, wanted, (struct link_name){PTX_SYMBOL_VARIABLE, build_meaning(build, *name)});
    for (const char *const *name = build->options.functions; *name; name++)
        LIST_PUSH(arena, functions, build_meaning(build, *name));

    /* PTX that is newer than the driver can still become machine code in the toolkit's linker. */
    uint32_t newest = target.driver_version;
    if (!target.needs_ptx && !target.partial && build->toolkit->nvjitlink &&
        (!newest || build->toolkit->version / 1000 <= newest / 1000))
        newest = MAX(newest, build->toolkit->version);
    const struct link_options options = {
        .sm = target.sm,
        .ptx_version = newest ? cuda_ptx_version(newest) : 0,
        .needs_ptx = target.needs_ptx,
        .has_device_runtime = target.has_device_runtime,
        .partial = target.partial,
        .wanted = wanted.items,
        .wanted_count = wanted.count,
        .functions = functions.items,
        .function_count = functions.count,
    };
    return link_images(&build->link, &build->tools, images, count, &options);
}

static bool is_in_source(const struct build *build, const gantry_error *error)
{
    for (size_t i = 0; i < build->input_count && error->file && error->line; i++)
        if (build->inputs[i].is_source && strcmp(build->inputs[i].name, error->file) == 0)
            return true;
    return false;
}

gantry_error *build_compile(struct build *build, struct target target)
{
    build->target = target;
    if (!(build->toolkit = toolkit_for(target.source_sm, target.driver_version)))
        return error_no_memory();
    return compile_sources(build, target, build->options.flags & GANTRY_LINE_INFO);
}

gantry_error *build_link(struct build *build, struct target target)
{
    bool line_info = build->options.flags & GANTRY_LINE_INFO;
    gantry_error *err = build_compile(build, target);
    if (err || !(err = resolve(build, target)))
        return err;
    /* Only line information can say where in a source the trouble is, so fail once more with it. */
    if (!line_info && is_in_source(build, err)) {
        error_free(err);
        if ((err = compile_sources(build, target, true)) || !(err = resolve(build, target)))
            return err;
    }
    return build_place_error(build, err);
}

gantry_error *build_link_portable(struct build *build, struct target target, uint32_t newest)
{
    gantry_error *err = build_link(build, target);
    if (!err || err->code != GANTRY_ERROR_COMPILE || newest <= toolkit_architecture(build->toolkit, target.source_sm))
        return err;
    error_free(err);
    target.source_sm = newest;
    return build_link(build, target);
}
