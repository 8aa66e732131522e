/* Runs the linker's steps, and puts their outcome into the form that callers get. */
#include "link/internal.h"

#include "base/demangle.h"
#include "base/escape.h"

/* Each name maps to whether it has come more than once. */
static void count_name(struct linker *linker, struct map *names, const char *name)
{
    void **slot = map_slot(names, linker->arena, name, strlen(name));
    if (*slot)
        *(bool *)*slot = true;
    else
        *slot = ARENA_NEW(linker->arena, bool, 1);
}

static const char *unused_name(struct linker *linker, const struct map *names, const char *stem, unsigned *serial)
{
    const char *name;
    do {
        name = arena_printf(linker->arena, "%s$%u", stem, ++*serial);
    } while (map_get(names, name, strlen(name)));
    return name;
}

/* A static keeps its name unless another unit has the same. Then none does, so that the bare name picks neither. */
static void name_statics(struct linker *linker)
{
    struct map names = {0};
    for (uint32_t u = 0; linker->members.count > 1 && u < linker->members.count; u++) {
        foreach_symbol(symbol, linker->members.items[u])
            count_name(linker, &names, symbol->name);
    }
    unsigned serial = 0;
    for (uint32_t u = 0; linker->members.count > 1 && u < linker->members.count; u++) {
        struct unit *unit = linker->members.items[u];
        foreach_symbol(symbol, unit) {
            if (!symbol->global && unit->format == IMAGE_PTX &&
                *(const bool *)map_get(&names, symbol->name, strlen(symbol->name)))
                symbol->name = unused_name(linker, &names, symbol->name, &serial);
        }
    }
    /* The output of an earlier link may hold a table already. */
    if (linker->options->function_count)
        linker->result->function_table = unused_name(linker, &linker->globals, "__gantry_functions", &serial);
}

static problem *why_left_out(struct linker *linker, struct symbol *symbol)
{
    struct unit *unit = symbol->unit;
    if (symbol->fault)
        return explain_fault(linker, symbol->fault);
    if (unit->excluded || unit->unusable)
        return unit->excluded ? unit->excluded : unit->unusable;
    return unit->excluded =
               problem_new(linker, GANTRY_ERROR_NOT_FOUND, place_in(unit, 0),
                           "holds that name, but was not linked, since nothing else needs it",
                           "name the symbol when loading, or give that object file as an input of its own");
}

static void list_symbols(struct linker *linker)
{
    LIST(struct link_symbol) linked = {0}, left_out = {0};
    for (uint32_t u = 0; u < linker->units.count; u++) {
        struct unit *unit = linker->units.items[u];
        foreach_symbol(symbol, unit) {
            struct link_symbol listed = {.name = symbol->name,
                                         .declaration = symbol->declaration,
                                         .unit = unit->source,
                                         .image = unit->image,
                                         .part = unit->part,
                                         .from_library = unit->library};
            const struct global *global = symbol->global;
            const struct symbol *holder = !global ? NULL : global->winner ? global->winner : global->finished;
            bool of_device_runtime = unit->standalone && strstr(symbol->name, "_cuda_device_runtime_cu_");
            if (!is_definition(symbol) || (holder && holder != symbol) || of_device_runtime)
                continue;
            if (is_linked(symbol)) {
                LIST_PUSH(linker->arena, linked, listed);
            } else {
                listed.why = why_left_out(linker, symbol);
                listed.reason = listed.why->message;
                LIST_PUSH(linker->arena, left_out, listed);
            }
        }
    }
    linker->result->symbols = linked.items;
    linker->result->symbol_count = linked.count;
    linker->result->left_out = left_out.items;
    linker->result->left_out_count = left_out.count;
}

static void list_needs(struct linker *linker)
{
    LIST(struct link_need) needs = {0};
    struct map listed = {0};
    for (uint32_t u = 0; u < linker->members.count; u++) {
        foreach_symbol(symbol, linker->members.items[u]) {
            if (!symbol->used || meaning(symbol) || ptx_is_dynamic_shared(symbol->declaration))
                continue;
            void **slot = map_slot(&listed, linker->arena, symbol->name, strlen(symbol->name));
            struct link_need need = {symbol->declaration, symbol->unit->source, link_provider(symbol->name)};
            if (!*slot)
                LIST_PUSH(linker->arena, needs, need);
            *slot = symbol;
            linker->result->needs_device_runtime |=
                need.provider == LINK_BY_DEVICE_RUNTIME && !linker->options->has_device_runtime;
        }
    }
    linker->result->needs = needs.items;
    linker->result->need_count = needs.count;
}

static struct symbol *symbol_behind(const struct linker *linker, const struct link_symbol *listed)
{
    for (uint32_t u = 0;; u++) {
        foreach_symbol(symbol, linker->members.items[u]) {
            if (symbol->declaration == listed->declaration)
                return symbol;
        }
    }
}

static problem *find_functions(struct linker *linker)
{
    const struct link_options *options = linker->options;
    const struct link_symbol **found = ARENA_NEW(linker->arena, const struct link_symbol *, options->function_count);
    linker->functions = ARENA_NEW(linker->arena, struct symbol *, options->function_count);
    linker->result->functions = found;
    for (uint32_t i = 0; i < options->function_count; i++) {
        const char *name = options->functions[i];
        problem *miss = problem_adopt(linker, link_find(&found[i], linker->result, PTX_SYMBOL_FUNCTION, name));
        if (miss)
            return explain_missing_function(linker, name, miss);
        struct symbol *function = linker->functions[i] = symbol_behind(linker, found[i]);
        bool reachable = function->unit->format == IMAGE_CUBIN && function->global && !function->unit->standalone &&
                         (function->declaration->has_prototype || function->global->external);
        if (function->unit->format != IMAGE_PTX && !reachable)
            return problem_new(linker, GANTRY_ERROR_LINK, place_in(function->unit, 0),
                               arena_printf(linker->arena, "the address of %s cannot be had from this form of code",
                                            demangle_in(linker->arena, function->name)),
                               "build it with `-rdc=true` and without `static`, or with PTX included");
    }
    return NULL;
}

/* Libraries that gave nothing to run have a reason, which is worth more than an empty program. */
static problem *check_not_empty(struct linker *linker)
{
    const struct link *result = linker->result;
    if (linker->options->partial || linker->opaque)
        return NULL;
    for (uint32_t i = 0; i < result->symbol_count; i++) {
        if (result->symbols[i].declaration->kind == PTX_SYMBOL_KERNEL)
            return NULL;
    }
    for (uint32_t i = 0; i < result->left_out_count; i++) {
        if (result->left_out[i].declaration->kind == PTX_SYMBOL_KERNEL || !linker->members.count)
            return result->left_out[i].why;
    }
    if (linker->members.count)
        return NULL;
    for (uint32_t u = 0; u < linker->units.count; u++) {
        const struct unit *unit = linker->units.items[u];
        if (unit->unusable && !unit->outline)
            return unit->unusable;
    }
    bool one = linker->image_count == 1;
    return problem_new(linker, GANTRY_ERROR_BAD_IMAGE, (struct place){.file = one ? linker->images[0]->name : NULL},
                       one ? "holds no device code" : "the inputs hold no device code",
                       "give a file that nvcc built from a .cu file with kernels in it");
}

/* A unit that is the whole program need not be compiled again if it carries a finished cubin for the device. */
static bool take_finished_cubin(struct linker *linker, struct link_part *part)
{
    const struct link_options *options = linker->options;
    if (linker->members.count != 1 || options->needs_ptx || options->function_count || !options->sm)
        return false;
    const struct unit *unit = linker->members.items[0];
    const struct image_entry *cubin = image_best_entry(unit->source, IMAGE_CUBIN, options->sm);
    *part = (struct link_part){.format = IMAGE_CUBIN, .name = unit->source->name, .standalone = true};
    return cubin && unit->format == IMAGE_PTX &&
           !problem_adopt(linker, image_entry_read(&part->bytes, &part->size, linker->arena, unit->source, cubin)) &&
           !image_cubin_is_relocatable(part->bytes, part->size);
}

/* Lists every part but the PTX, and keeps the first place for that. Returns whether there is any. */
static bool plan_parts(struct linker *linker, struct link_part *parts)
{
    struct link *result = linker->result;
    result->parts = parts;
    if (take_finished_cubin(linker, &parts[0])) {
        result->part_count = 1;
        result->needs_device_runtime = false;
        return false;
    }
    bool has_ptx = linker->options->function_count;
    for (uint32_t u = 0; u < linker->members.count; u++)
        has_ptx |= linker->members.items[u]->format == IMAGE_PTX;
    result->part_count = has_ptx;
    result->needs_linker = result->needs_device_runtime;
    for (uint32_t u = 0; u < linker->members.count; u++) {
        struct unit *unit = linker->members.items[u];
        if (unit->format == IMAGE_PTX)
            continue;
        unit->part = result->part_count++;
        parts[unit->part] =
            (struct link_part){unit->format, unit->source->name, unit->bytes, unit->size, unit->standalone};
        result->needs_linker |= !unit->standalone;
    }
    return has_ptx;
}

static problem *run(struct linker *linker)
{
    linker->result = ARENA_NEW(linker->arena, struct link, 1);
    problem *found;
    if ((found = link_read_units(linker)) || (found = link_select_units(linker)) ||
        (found = link_check_references(linker)))
        return found;
    linker->result->opaque = linker->opaque;
    name_statics(linker);
    list_needs(linker);
    struct link_part *parts = ARENA_NEW(linker->arena, struct link_part, linker->members.count + 1);
    bool has_ptx = !linker->options->partial && plan_parts(linker, parts);
    list_symbols(linker);
    if ((found = check_not_empty(linker)) || (found = find_functions(linker)))
        return found;
    return has_ptx ? link_merge(linker, &parts[0]) : NULL;
}

static gantry_error *run_guarded(struct arena *arena, void *linker)
{
    (void)arena;
    problem *found = run(linker);
    return found ? error_copy(found) : NULL;
}

gantry_error *link_images(const struct link **out, struct arena *arena, const struct image *const *images, size_t count,
                          const struct link_options *options)
{
    static const struct link_options defaults;
    struct linker linker = {
        .arena = arena, .images = images, .image_count = count, .options = options ? options : &defaults};
    gantry_error *err = arena_guard(arena, run_guarded, &linker);
    text_release(&linker.scratch);
    if (!err)
        *out = linker.result;
    return err;
}
