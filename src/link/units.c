/* Reads each unit of each image in the form that suits the device, and enters its symbols. */
#include "link/internal.h"

#include "base/demangle.h"
#include "ptx/tidy.h"

#define UNPACKED_LIMIT ((uint64_t)8 << 30)

enum { NUMBERED_LIMIT = 1 << 18 };

struct reader {
    struct linker *linker;
    struct map seen;      /* a unit's bytes to the unit */
    struct map kernels;   /* the names of those that only one unit can define, in usable relocatable units */
    uint32_t numbered;    /* variables from ranges, of which a few bytes declare thousands */
    bool has_relocatable; /* host files were built with -rdc */
    bool has_bare_lto;    /* some unit is LTO-IR and nothing else */
};

static problem *read_entry(struct reader *reader, struct unit *unit, const struct image_entry *entry)
{
    struct linker *linker = reader->linker;
    const char *name = unit->source->name;
    unit->format = entry->format;
    unit->outline = NULL;
    gantry_error *err = image_entry_read(&unit->bytes, &unit->size, linker->arena, unit->source, entry);
    if (!err && entry->format == IMAGE_CUBIN) {
        err = image_cubin_outline(&unit->outline, linker->arena, name, unit->bytes, unit->size);
    } else if (!err && entry->format == IMAGE_PTX) {
        if (!linker->options->strict || entry->packing == IMAGE_DEBUG_TEXT)
            err = ptx_tidy(&unit->bytes, &unit->size, linker->arena, name, unit->bytes, unit->size);
        if (!err)
            err = ptx_outline(&unit->outline, linker->arena, name, unit->bytes, unit->size);
        reader->numbered += err ? 0 : unit->outline->numbered_count;
    }
    unit->standalone = !err && entry->format == IMAGE_CUBIN && !image_cubin_is_relocatable(unit->bytes, unit->size);
    return problem_adopt(linker, err);
}

/* Without -rdc each unit gets its own copy of a template's kernels, and nothing marks them weak. */
static bool is_template_kernel(struct arena *arena, const struct ptx_symbol *symbol)
{
    if (symbol->kind != PTX_SYMBOL_KERNEL || strncmp(symbol->name, "_Z", 2) != 0 || !strchr(symbol->name, 'I'))
        return false;
    const char *plain = demangle_in(arena, symbol->name);
    struct demangled_parts parts = demangled_parts(plain);
    return parts.arguments < parts.parameters || !strcmp(plain, symbol->name); /* only templates get too long to read */
}

static void enter_symbols(struct linker *linker, struct unit *unit)
{
    unit->symbol_count = unit->outline ? unit->outline->symbol_count : 0;
    unit->symbols = ARENA_NEW(linker->arena, struct symbol, unit->symbol_count);
    foreach_symbol(symbol, unit) {
        const struct ptx_symbol *declaration = &unit->outline->symbols[symbol - unit->symbols];
        *symbol = (struct symbol){.declaration = declaration, .unit = unit, .name = declaration->name};
        if (declaration->linkage == PTX_STATIC)
            continue;
        void **slot = map_slot(&linker->globals, linker->arena, symbol->name, strlen(symbol->name));
        symbol->global = *slot = *slot ? *slot : ARENA_NEW(linker->arena, struct global, 1);
        if (!is_definition(symbol))
            continue;
        symbol->weak = declaration->linkage == PTX_WEAK ||
                       (!linker->options->strict && is_template_kernel(linker->arena, declaration));
        symbol->next_offer = symbol->global->offers;
        symbol->global->offers = symbol;
    }
}

/* A program built with -rdc carries the device runtime's unit without the object file that would say so. */
static bool is_device_runtime(const struct unit *unit)
{
    for (uint32_t i = 0; unit->outline && i < unit->outline->symbol_count; i++) {
        const struct ptx_symbol *symbol = &unit->outline->symbols[i];
        if (!strcmp(symbol->name, "__CNPRT_VERSION_NUMBER__") && symbol->linkage != PTX_EXTERN)
            return !unit->standalone;
    }
    return false;
}

/* The kernels that tell a unit from all others: every unit may have a copy of a template's. */
static bool is_distinctive(struct arena *arena, const struct ptx_symbol *symbol)
{
    return symbol->kind == PTX_SYMBOL_KERNEL && symbol->linkage != PTX_EXTERN && !is_template_kernel(arena, symbol);
}

/* Notes the kernels of relocatable units, and knows by them the finished cubin that nvcc linked from those units. */
static bool repeats_relocatable_units(struct reader *reader, const struct unit *unit)
{
    struct arena *arena = reader->linker->arena;
    bool relocatable = unit->source->host && !unit->source->whole_program && !unit->unusable;
    for (uint32_t i = 0; (relocatable || unit->may_be_linked_copy) && unit->outline && i < unit->outline->symbol_count;
         i++) {
        const struct ptx_symbol *symbol = &unit->outline->symbols[i];
        if (!is_distinctive(arena, symbol))
            continue;
        if (relocatable)
            *map_slot(&reader->kernels, arena, symbol->name, strlen(symbol->name)) = reader;
        else if (map_get(&reader->kernels, symbol->name, strlen(symbol->name)))
            return true;
    }
    return false;
}

static void add_unit(struct reader *reader, const struct unit *read)
{
    struct linker *linker = reader->linker;
    if (is_device_runtime(read) || repeats_relocatable_units(reader, read))
        return;
    struct unit *unit = ARENA_NEW(linker->arena, struct unit, 1);
    *unit = *read;
    if (unit->bytes && !linker->options->strict) {
        void **slot = map_slot(&reader->seen, linker->arena, unit->bytes, unit->size);
        struct unit *same = *slot;
        if (same) {
            if (same->library && !unit->library) {
                same->library = same->archived = false;
                same->source = unit->source;
                same->image = unit->image;
            }
            return;
        }
        *slot = unit;
    }
    enter_symbols(linker, unit);
    LIST_PUSH(linker->arena, linker->units, unit);
}

static const struct image_entry *usable_ptx(const struct link_options *options, const struct image_entry *ptx)
{
    return ptx && (!options->ptx_version || ptx->version <= options->ptx_version) ? ptx : NULL;
}

/* PTX is the form that can be merged and checked best, so machine code is taken only where it has more to offer. */
static bool read_machine_code(struct reader *reader, struct unit *unit, const struct image_entry *ptx)
{
    const struct link_options *options = reader->linker->options;
    const struct image_entry *cubin = image_best_entry(unit->source, IMAGE_CUBIN, options->sm);
    if (options->needs_ptx || !cubin)
        return false;
    if (ptx && (cubin->sm <= ptx->sm || options->function_count || unit->source->whole_program))
        return false;
    unit->unusable = read_entry(reader, unit, cubin);
    /* A function's address means nothing to a kernel in another module. */
    bool shut_off = unit->standalone && (ptx || options->function_count);
    return !shut_off && (!ptx || !unit->unusable);
}

/* The symbols of code that the device cannot have still tell whether anyone wants it. */
static void read_unusable(struct reader *reader, struct unit *unit)
{
    const struct image_entry *other = image_best_entry(unit->source, IMAGE_PTX, 0);
    if (other || (other = image_best_entry(unit->source, IMAGE_CUBIN, 0)))
        read_entry(reader, unit, other);
    unit->unusable = explain_no_code(reader->linker, unit->source);
}

/* Only LTO-IR can call LTO-IR, so a unit that has it too goes that way. Its PTX still tells what it holds. */
static void read_as_lto(struct reader *reader, struct unit *unit, const struct image_entry *ptx,
                        const struct image_entry *lto)
{
    const struct ptx_outline *outline = ptx && !read_entry(reader, unit, ptx) ? unit->outline : NULL;
    unit->unusable = read_entry(reader, unit, lto);
    unit->outline = outline;
}

static void read_unit(struct reader *reader, struct unit unit)
{
    struct linker *linker = reader->linker;
    const struct link_options *options = linker->options;
    const struct image_unit *source = unit.source;
    const struct image_entry *ptx = usable_ptx(options, image_best_entry(source, IMAGE_PTX, options->sm));
    const struct image_entry *lto = options->needs_ptx ? NULL : image_best_entry(source, IMAGE_LTO_IR, options->sm);
    if (source->damage) {
        unit.unusable = problem_new(linker, GANTRY_ERROR_BAD_IMAGE, (struct place){.file = source->name},
                                    arena_printf(linker->arena, "cannot be read: %s", source->damage), NULL);
    } else if (lto && reader->has_bare_lto) {
        read_as_lto(reader, &unit, ptx, lto);
    } else if (read_machine_code(reader, &unit, ptx)) {
        /* That is its form. */
    } else if (ptx || lto) {
        unit.unusable = read_entry(reader, &unit, ptx ? ptx : lto);
    } else {
        const struct image_entry *text = NULL;
        if (!unit.may_be_linked_copy)
            unit.unusable = problem_adopt(linker, image_debug_ptx(&text, linker->arena, source, options->sm));
        if (usable_ptx(options, text)) {
            for (; text && reader->numbered <= NUMBERED_LIMIT; text = text->next) {
                unit.unusable = read_entry(reader, &unit, text);
                add_unit(reader, &unit);
            }
            return;
        }
        if (!unit.unusable)
            read_unusable(reader, &unit);
    }
    add_unit(reader, &unit);
}

static void read_image(struct reader *reader, uint32_t index)
{
    const struct image *image = reader->linker->images[index];
    bool library =
        image->format == IMAGE_ARCHIVE || image->format == IMAGE_SHARED_LIBRARY || image->format == IMAGE_EXECUTABLE;
    for (uint32_t i = 0; i < image->unit_count && reader->numbered <= NUMBERED_LIMIT; i++) {
        const struct image_unit *source = &image->units[i];
        if (source->device_runtime)
            continue;
        /* What nvcc's device link leaves beside the relocatable units repeats them, and has no PTX. */
        bool may_be_linked_copy =
            reader->has_relocatable && source->host && source->whole_program && !image_best_entry(source, IMAGE_PTX, 0);
        struct unit unit = {.source = source,
                            .image = index,
                            .library = library || may_be_linked_copy,
                            .may_be_linked_copy = may_be_linked_copy,
                            .archived = image->format == IMAGE_ARCHIVE,
                            .has_lines = image->format == IMAGE_PTX};
        read_unit(reader, unit);
    }
}

/* Whether a unit can only be linked as LTO-IR. Code that calls into one must have an LTO-IR entry too. */
static bool is_bare_lto(const struct image_unit *unit, uint32_t sm)
{
    return image_best_entry(unit, IMAGE_LTO_IR, sm) && !image_best_entry(unit, IMAGE_PTX, sm) &&
           !image_best_entry(unit, IMAGE_CUBIN, sm);
}

/* An entry beyond its own limit is never unpacked. */
static size_t largest_entry(const struct image_unit *unit)
{
    size_t largest = 0;
    for (uint32_t i = 0; i < unit->entry_count; i++)
        if (unit->entries[i].size <= IMAGE_ENTRY_LIMIT)
            largest = MAX(largest, unit->entries[i].size);
    return largest;
}

static problem *past_limit(struct linker *linker, const struct image *image, const char *message)
{
    return problem_new(linker, GANTRY_ERROR_BAD_IMAGE, (struct place){.file = image->name}, message,
                       "give fewer libraries");
}

problem *link_read_units(struct linker *linker)
{
    struct reader reader = {.linker = linker};
    uint64_t unpacked = 0;
    for (size_t i = 0; i < linker->image_count; i++) {
        const struct image *image = linker->images[i];
        if (image->format == IMAGE_SOURCE)
            return problem_new(linker, GANTRY_ERROR_BAD_IMAGE, (struct place){.file = image->name},
                               "is text, but not PTX, which begins with .version", "compile CUDA source first");
        for (uint32_t u = 0; u < image->unit_count; u++) {
            const struct image_unit *unit = &image->units[u];
            reader.has_relocatable |= unit->host && !unit->whole_program;
            reader.has_bare_lto |= is_bare_lto(unit, linker->options->sm);
            unpacked += largest_entry(unit);
        }
        if (unpacked > UNPACKED_LIMIT)
            return past_limit(linker, image, "the inputs unpack to more than the limit of 8 GiB");
    }
    for (uint32_t i = 0; i < linker->image_count; i++) {
        read_image(&reader, i);
        if (reader.numbered > NUMBERED_LIMIT)
            return past_limit(linker, linker->images[i],
                              arena_printf(linker->arena,
                                           "the inputs' ranges declare more than the limit of %d variables",
                                           NUMBERED_LIMIT));
    }
    return NULL;
}
