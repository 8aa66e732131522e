/* What a cubin's ELF tables say: architecture, symbols, relocations and kernel attributes. Its code is never read. */
#include "image/internal.h"

#include <stdlib.h>

#define ADDRESS_TAKEN UINT32_C(0xfffffffe)

enum {
    ABI_WITH_SHIFTED_SM = 8, /* from this ABI version on, the architecture is the flags' second byte */
    OLD_FLAG_VARIANT_A = 0x800,
    STT_DEVICE_OBJECT = 13,
    /* A symbol's st_other. */
    OTHER_MANAGED = 0x04,
    OTHER_KERNEL = 0x10,
    OTHER_SPACE = 0xe0,
    OTHER_SHARED = 0x40,
    OTHER_CONSTANT = 0x80,
    /* Records in .nv.info and .nv.compat: a format, an attribute, then a 16-bit value or the size of one. */
    FORMAT_SIZED = 4,
    INFO_MAX_THREADS = 0x05,
    INFO_REQUIRED_THREADS = 0x10,
    INFO_PARAMETER = 0x17,
    INFO_LARGE_PARAMETER = 0x45,
    COMPAT_VARIANT_A = 0x09,
    INFO_TRIPLE = 12,
    LONGEST_PROTOTYPE = 256,
    NAME_SHARING = 4 /* names may share bytes, but not so often that reading them all takes long */
};

struct record {
    uint8_t attribute;
    struct bytes value;
};

static bool next_record(struct bytes *rest, struct record *out)
{
    if (rest->size < 4)
        return false;
    size_t extra = rest->data[0] == FORMAT_SIZED ? read_number(rest->data + 2, 2) : 0;
    if (extra > rest->size - 4)
        return false;
    *out = (struct record){rest->data[1],
                           extra ? (struct bytes){rest->data + 4, extra} : (struct bytes){rest->data + 2, 2}};
    *rest = (struct bytes){rest->data + 4 + extra, rest->size - 4 - extra};
    return true;
}

static const char *read_cubin(struct elf_file *file, struct image_entry *entry, struct arena *arena, struct bytes cubin)
{
    const char *damage = elf_read(file, arena, cubin);
    if (damage || file->header.e_machine != EM_CUDA)
        return damage ? damage : "it holds no device code";
    *entry = (struct image_entry){
        .format = IMAGE_CUBIN, .stored = cubin.data, .stored_size = cubin.size, .size = cubin.size};
    bool shifted = file->header.e_ident[EI_ABIVERSION] >= ABI_WITH_SHIFTED_SM;
    entry->sm = (file->header.e_flags >> (shifted ? 8 : 0)) & 0xff;
    if (!shifted && (file->header.e_flags & OLD_FLAG_VARIANT_A))
        entry->variant = 'a';
    const struct elf_section *compat = elf_section_named(file, ".nv.compat");
    struct bytes rest = compat ? compat->bytes : (struct bytes){0};
    for (struct record record; next_record(&rest, &record);) {
        if (record.attribute == COMPAT_VARIANT_A && record.value.data[0])
            entry->variant = 'a';
    }
    return NULL;
}

const char *cubin_entry(struct image_entry *out, struct arena *arena, struct bytes cubin)
{
    struct elf_file file;
    return read_cubin(&file, out, arena, cubin);
}

bool image_cubin_is_relocatable(const void *bytes, size_t size)
{
    return size >= sizeof(Elf64_Ehdr) &&
           read_number((const uint8_t *)bytes + offsetof(Elf64_Ehdr, e_type), 2) == ET_REL;
}

/* A defined symbol, where it lies. */
struct extent {
    uint32_t section, symbol;
    uint64_t offset;
};

struct outliner {
    const char *name;
    struct bytes cubin;
    const struct ptx_outline *result;

    struct arena *arena;
    struct elf_file file;
    struct elf_symbols table;
    uint32_t *indices; /* for each ELF symbol, ours + 1, or 0 */
    LIST(struct ptx_symbol) symbols;
    LIST(struct extent) extents; /* sorted */
};

/* The assembler's own: section symbols, copies of callees inside a kernel, and slots that the linker fills. */
static bool is_bookkeeping(const char *name, const Elf64_Sym *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (type != STT_FUNC && type != STT_OBJECT && type != STT_DEVICE_OBJECT)
        return true;
    if (symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL)
        return true;
    return !*name || *name == '.' || (*name == '$' && strchr(name + 1, '$')) || !strcmp(name, "_param") ||
           !strcmp(name, "_SREG");
}

static void describe_variable(struct ptx_symbol *variable, const Elf64_Sym *symbol, const struct elf_section *section)
{
    const char *place = section ? section->name : "";
    unsigned space = symbol->st_other & OTHER_SPACE;
    variable->kind = PTX_SYMBOL_VARIABLE;
    variable->space = space == OTHER_CONSTANT || starts_with(place, ".nv.constant") ? PTX_CONST
                      : space == OTHER_SHARED || starts_with(place, ".nv.shared")   ? PTX_SHARED
                                                                                    : PTX_GLOBAL;
    variable->managed = symbol->st_other & OTHER_MANAGED;
    variable->size = symbol->st_size;
    variable->initialised = !strcmp(place, ".nv.global.init");
}

static const char *list_symbols(struct outliner *o)
{
    size_t budget = o->cubin.size * NAME_SHARING;
    o->indices = ARENA_NEW(o->arena, uint32_t, o->table.count);
    for (size_t i = 0; i < o->table.count; i++) {
        Elf64_Sym raw;
        const char *name = elf_symbol(&o->table, i, &raw);
        size_t length = strlen(name);
        if (length > budget)
            return "its symbols' names overlap";
        budget -= length;
        if (is_bookkeeping(name, &raw))
            continue;
        unsigned bind = ELF64_ST_BIND(raw.st_info);
        struct ptx_symbol symbol = {.name = name,
                                    .kind = raw.st_other & OTHER_KERNEL ? PTX_SYMBOL_KERNEL : PTX_SYMBOL_FUNCTION};
        symbol.linkage = raw.st_shndx == SHN_UNDEF    ? PTX_EXTERN
                         : raw.st_shndx == SHN_COMMON ? PTX_COMMON
                         : bind == STB_LOCAL          ? PTX_STATIC
                         : bind == STB_WEAK           ? PTX_WEAK
                                                      : PTX_VISIBLE;
        bool placed = raw.st_shndx != SHN_UNDEF && raw.st_shndx < o->file.section_count;
        if (ELF64_ST_TYPE(raw.st_info) != STT_FUNC)
            describe_variable(&symbol, &raw, placed ? &o->file.sections[raw.st_shndx] : NULL);
        symbol.has_prototype = placed && symbol.kind == PTX_SYMBOL_KERNEL;
        if (placed)
            LIST_PUSH(o->arena, o->extents, (struct extent){raw.st_shndx, o->symbols.count, raw.st_value});
        LIST_PUSH(o->arena, o->symbols, symbol);
        o->indices[i] = o->symbols.count;
    }
    return NULL;
}

static int by_place(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The last symbol that starts at or before an offset in a section; NULL if there is none. */
static struct ptx_symbol *symbol_at(const struct outliner *o, uint32_t section, uint64_t offset)
{
    struct extent wanted = {.section = section, .offset = offset};
    size_t low = 0, high = o->extents.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_place(&o->extents.items[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct extent *found = low ? &o->extents.items[low - 1] : NULL;
    return found && found->section == section ? &o->symbols.items[found->symbol] : NULL;
}

static void read_references(struct outliner *o)
{
    typedef LIST(struct ptx_reference) reference_list;
    reference_list *lists = ARENA_NEW(o->arena, reference_list, o->symbols.count);
    size_t budget = o->cubin.size; /* in a damaged file many sections may cover the same bytes */
    for (size_t i = 0; i < o->file.section_count; i++) {
        const struct elf_section *section = &o->file.sections[i];
        if ((section->type != SHT_REL && section->type != SHT_RELA) || section->bytes.size > budget)
            continue;
        budget -= section->bytes.size;
        size_t stride = section->type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
        for (size_t at = 0; at + stride <= section->bytes.size; at += stride) {
            const uint8_t *relocation = section->bytes.data + at;
            struct ptx_symbol *user = symbol_at(o, section->info, read_number(relocation, 8));
            size_t target = ELF64_R_SYM(read_number(relocation + 8, 8));
            if (!user || target >= o->table.count || !o->indices[target])
                continue;
            reference_list *list = &lists[user - o->symbols.items];
            LIST_PUSH(o->arena, *list, (struct ptx_reference){.symbol = o->indices[target] - 1});
            user->references = list->items;
            user->reference_count = list->count;
        }
    }
}

static bool is_parameter(const struct record *record)
{
    return (record->attribute == INFO_PARAMETER || record->attribute == INFO_LARGE_PARAMETER) &&
           record->value.size >= INFO_TRIPLE;
}

/* A parameter's record: u32 unused, u16 position, u16 offset, then a u32 that holds the size among flags. */
static const char *read_attributes(struct arena *arena, struct ptx_symbol *kernel, struct bytes records)
{
    struct record record;
    for (struct bytes rest = records; next_record(&rest, &record);)
        kernel->param_count += is_parameter(&record);
    struct ptx_parameter *params = ARENA_NEW(arena, struct ptx_parameter, kernel->param_count);
    kernel->params = params;
    for (struct bytes rest = records; next_record(&rest, &record);) {
        const uint8_t *value = record.value.data;
        if (is_parameter(&record)) {
            size_t position = read_number(value + 4, 2);
            if (position >= kernel->param_count)
                return "a kernel's table of parameters has gaps";
            uint32_t offset = (uint32_t)read_number(value + 6, 2), packed = (uint32_t)read_number(value + 8, 4);
            uint32_t size = record.attribute == INFO_PARAMETER ? packed >> 18 : packed & 0xffff;
            uint32_t natural = size | offset | 16;
            params[position] = (struct ptx_parameter){
                .array = size > 8 || (size & (size - 1)), .offset = offset, .size = size, .align = natural & -natural};
            kernel->param_size = MAX(kernel->param_size, offset + size);
        } else if ((record.attribute == INFO_MAX_THREADS || record.attribute == INFO_REQUIRED_THREADS) &&
                   record.value.size >= INFO_TRIPLE) {
            uint32_t *shape = record.attribute == INFO_MAX_THREADS ? kernel->max_threads : kernel->required_threads;
            for (size_t axis = 0; axis < 3; axis++)
                shape[axis] = (uint32_t)read_number(value + 4 * axis, 4);
        }
    }
    return NULL;
}

static const char *read_kernels(struct outliner *o)
{
    size_t budget = o->cubin.size;
    for (size_t i = 0; i < o->file.section_count; i++) {
        const struct elf_section *section = &o->file.sections[i];
        struct ptx_symbol *kernel = starts_with(section->name, ".nv.info.") ? symbol_at(o, section->info, 0) : NULL;
        if (!kernel || kernel->kind != PTX_SYMBOL_KERNEL || kernel->params)
            continue;
        if (section->bytes.size > budget)
            return "its sections overlap";
        budget -= section->bytes.size;
        const char *damage = read_attributes(o->arena, kernel, section->bytes);
        if (damage)
            return damage;
    }
    return NULL;
}

/* One letter of a prototype; "b12" is an array of 12 bytes. False for a letter that we do not know. */
static bool read_prototype_item(struct ptx_parameter *out, const char **text)
{
    static const char letters[] = "bhilfd";
    static const uint8_t types[] = {PTX_B8, PTX_B16, PTX_B32, PTX_B64, PTX_F32, PTX_F64};
    const char *letter = **text ? strchr(letters, **text) : NULL;
    if (!letter)
        return false;
    *out = (struct ptx_parameter){.type = types[letter - letters]};
    out->size = out->align = ptx_type_bits(out->type) / 8;
    ++*text;
    if (*letter == 'b' && **text >= '0' && **text <= '9') {
        char *end;
        out->array = true;
        out->size = (uint32_t)strtoul(*text, &end, 10);
        *text = end;
    }
    return true;
}

/* "#", the result or "v", the parameters, and perhaps "|" and more. */
static void read_prototype(struct arena *arena, struct ptx_symbol *function, const char *text)
{
    if (*text != '#' || strnlen(text, LONGEST_PROTOTYPE) == LONGEST_PROTOTYPE)
        return;
    uint32_t results = text[1] != 'v';
    text += results ? 1 : 2;
    LIST(struct ptx_parameter) items = {0};
    for (struct ptx_parameter item; read_prototype_item(&item, &text);)
        LIST_PUSH(arena, items, item);
    if ((*text && *text != '|') || items.count < results)
        return;
    function->has_prototype = true;
    function->results = items.items;
    function->result_count = results;
    function->params = results ? items.items + 1 : items.items;
    function->param_count = items.count - results;
}

/* Pairs of a symbol and its prototype's place among the names. Those of functions whose addresses are taken stand in
 * the call graph instead, in a part that a pair (0, ADDRESS_TAKEN) opens. */
static void read_prototypes(struct outliner *o, const char *section_name, bool in_part)
{
    const struct elf_section *section = elf_section_named(&o->file, section_name);
    for (size_t at = 0; section && at + 8 <= section->bytes.size; at += 8) {
        size_t index = read_number(section->bytes.data + at, 4), place = read_number(section->bytes.data + at + 4, 4);
        if (!index)
            in_part = place == ADDRESS_TAKEN;
        if (!in_part || index >= o->table.count || !o->indices[index])
            continue;
        struct ptx_symbol *function = &o->symbols.items[o->indices[index] - 1];
        const char *text = elf_string(o->table.names, place);
        if (text && function->kind == PTX_SYMBOL_FUNCTION && !function->has_prototype)
            read_prototype(o->arena, function, text);
    }
}

static gantry_error *outline_cubin(struct arena *arena, void *context)
{
    struct outliner *o = context;
    o->arena = arena;
    struct image_entry entry;
    const char *damage = read_cubin(&o->file, &entry, arena, o->cubin);
    if (damage)
        return image_damaged(o->name, damage);
    o->table = elf_symbols(&o->file, SHT_SYMTAB);
    if ((damage = list_symbols(o)))
        return image_damaged(o->name, damage);
    if (o->extents.count)
        qsort(o->extents.items, o->extents.count, sizeof *o->extents.items, by_place);
    read_references(o);
    read_prototypes(o, ".nv.prototype", true);
    read_prototypes(o, ".nv.callgraph", false);
    if ((damage = read_kernels(o)))
        return image_damaged(o->name, damage);
    struct ptx_outline *outline = ARENA_NEW(arena, struct ptx_outline, 1);
    *outline = (struct ptx_outline){.sm = entry.sm,
                                    .variant = entry.variant,
                                    .address_size = 64,
                                    .symbols = o->symbols.items,
                                    .symbol_count = o->symbols.count};
    o->result = outline;
    return NULL;
}

gantry_error *image_cubin_outline(const struct ptx_outline **out, struct arena *arena, const char *name,
                                  const void *bytes, size_t size)
{
    struct outliner outliner = {.name = name, .cubin = {bytes, size}};
    gantry_error *err = arena_guard(arena, outline_cubin, &outliner);
    if (!err)
        *out = outliner.result;
    return err;
}
