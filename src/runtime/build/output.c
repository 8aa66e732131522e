/* gantry_link(): one fatbin, made without a device. */
#include "base/file.h"
#include "base/hints.h"
#include "runtime/build/build.h"

#include <stdlib.h>

struct output {
    struct request request;
    const char *path;
    const char *const *architectures;
    LIST(struct target) targets;
    LIST(struct image_code) codes;
};

static gantry_error *read_architecture(struct output *output, struct build *build, const char *name)
{
    char *end = NULL;
    unsigned long sm =
        strncmp(name, "sm_", 3) == 0 && name[3] >= '1' && name[3] <= '9' ? strtoul(name + 3, &end, 10) : 0;
    if (!sm || sm > 999 || (*end && strcmp(end, "a") != 0 && strcmp(end, "f") != 0))
        return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "'%s' is no architecture", name), "write it as sm_90");
    const struct toolkit *toolkit = toolkit_for((uint32_t)sm, 0);
    if (!toolkit)
        return error_no_memory();
    if (toolkit->version && toolkit_architecture(toolkit, (uint32_t)sm) != sm)
        return error_with_fix(error_new(GANTRY_ERROR_VERSION, "CUDA %u.%u does not compile for %s",
                                        toolkit->version / 1000, toolkit->version % 1000 / 10, name),
                              "check the name, or install a toolkit that knows it");
    for (uint32_t i = 0; i < output->targets.count; i++)
        if (output->targets.items[i].sm == sm && output->targets.items[i].variant == *end)
            return NULL;
    LIST_PUSH(&build->arena, output->targets,
              (struct target){.sm = (uint32_t)sm, .source_sm = (uint32_t)sm, .variant = *end});
    return NULL;
}

/* No driver finds the device runtime for PTX by itself, so such code needs a cubin for each family of GPUs. */
static void add_every_family(struct output *output, struct build *build)
{
    static const uint32_t families[] = {75, 80, 90, 100, 110, 120};
    const struct toolkit *toolkit = build->toolkit;
    for (size_t i = 0; i < ARRAY_LEN(families) && toolkit->nvjitlink && toolkit->device_runtime; i++)
        if (families[i] >= build->link->ptx_sm && toolkit_architecture(toolkit, families[i]) == families[i])
            LIST_PUSH(&build->arena, output->targets, (struct target){.sm = families[i], .source_sm = families[i]});
}

static gantry_error *add_ptx(struct output *output, struct build *build)
{
    uint32_t oldest = UINT32_MAX;
    for (uint32_t i = 0; i < output->targets.count; i++)
        oldest = MIN(oldest, output->targets.items[i].sm);
    bool any = output->targets.count;
    struct target target = {
        .source_sm = any ? MIN(oldest, COMMON_SM) : 0, .needs_ptx = true, .has_device_runtime = true};
    gantry_error *err = build_link_portable(build, target, any ? oldest : COMMON_SM);
    /* Whatever is wrong with the inputs themselves will stop the cubins too. */
    if (err && any && err->code != GANTRY_ERROR_MEMORY) {
        error_free(err);
        return NULL;
    }
    if (err && err->code == GANTRY_ERROR_VERSION)
        return error_with_fix(err, HINT_ARCHITECTURES ", or rebuild the input with PTX");
    if (err || (err = build_describe(build)))
        return err;
    LIST_PUSH(&build->arena, output->codes,
              (struct image_code){build->link->parts[0].bytes, build->link->parts[0].size});
    for (uint32_t i = 0; i < build->link->need_count && !output->targets.count; i++)
        if (build->link->needs[i].provider == LINK_BY_DEVICE_RUNTIME)
            add_every_family(output, build);
    return NULL;
}

static gantry_error *add_cubin(struct output *output, struct build *build, struct target target)
{
    gantry_error *err = build_link(build, target);
    if (err)
        return err;
    const struct link *link = build->link;
    struct image_code code = {0};
    for (const struct link_part *part = link->parts; part < link->parts + link->part_count; part++) {
        if (part->standalone && link->part_count > 1)
            return error_with_fix(error_at(GANTRY_ERROR_LINK, (struct place){.file = part->name},
                                           "finished machine code cannot be linked with anything else"),
                                  "rebuild it with -rdc=true, or with PTX");
        if (part->standalone)
            code = (struct image_code){part->bytes, part->size};
    }
    const char *architecture = arena_printf(&build->arena, "sm_%u%.1s", target.sm, &target.variant);
    if ((!code.bytes && build_can_optimise(build) &&
         ((err = build_describe(build)) || (err = build_optimised_code(&code, build, architecture)))) ||
        (!code.bytes && (err = build_machine_code(&code, build, NULL, architecture))))
        return err;
    LIST_PUSH(&build->arena, output->codes, code);
    return NULL;
}

static gantry_error *write_output(struct build *build, void *context)
{
    struct output *output = context;
    gantry_error *err = NULL;
    for (const char *const *name = output->architectures; name && *name && !err; name++)
        err = read_architecture(output, build, *name);
    if (err || (err = build_open(build, &output->request)) || (err = add_ptx(output, build)))
        return err;
    for (uint32_t i = 0; i < output->targets.count && !err; i++)
        err = add_cubin(output, build, output->targets.items[i]);
    const void *fatbin;
    size_t size;
    if (err || (err = image_write_fatbin(&fatbin, &size, &build->tools, output->codes.items, output->codes.count)))
        return err;
    return file_write(output->path, fatbin, size);
}

gantry_error *gantry_link(const char *path, const gantry_input *inputs, size_t count, const char *const *architectures,
                          const gantry_program_options *options)
{
    if (!path)
        return api_missing(__func__, "the path");
    struct build build = {0};
    struct output output = {.request = {inputs, count, options}, .path = path, .architectures = architectures};
    gantry_error *err = build_guarded(&build, write_output, &output);
    build_release(&build);
    return err;
}
