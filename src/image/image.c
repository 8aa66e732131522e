/* Tells the formats apart, and lists the units in each. */
#include "image/internal.h"

#include "ptx/tidy.h"

#include <ar.h>

#define WRAPPER_MAGIC UINT32_C(0x466243b1)
#define THIN_ARCHIVE_MAGIC "!<thin>\n"

/* What nvcc's host code registers. */
struct wrapper {
    uint32_t magic, version;
    const uint8_t *fatbin;
    const uint8_t *const *unlinked; /* in version 2: fatbins, and then NULL */
};

gantry_error *image_damaged(const char *name, const char *damage)
{
    return error_with_fix(error_at(GANTRY_ERROR_BAD_IMAGE, (struct place){.file = name}, "cannot be read: %s", damage),
                          "build it or copy it again");
}

const char *image_printable(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_strndup(arena, text, length);
    for (char *c = copy; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    }
    return copy;
}

static bool has_magic(struct bytes file, uint32_t magic)
{
    return file.size >= 4 && read_number(file.data, 4) == magic;
}

/* A position-independent executable differs from a library in naming an interpreter. */
static bool has_interpreter(struct bytes file, const Elf64_Ehdr *header)
{
    for (size_t i = 0; i < header->e_phnum && header->e_phoff <= file.size; i++) {
        size_t at = header->e_phoff + i * sizeof(Elf64_Phdr);
        if (at + 4 <= file.size && read_number(file.data + at, 4) == PT_INTERP)
            return true;
    }
    return false;
}

static enum image_format elf_format(struct bytes file)
{
    Elf64_Ehdr header = {0};
    memcpy(&header, file.data, MIN(sizeof header, file.size));
    if (header.e_machine == EM_CUDA)
        return IMAGE_CUBIN;
    if (header.e_type == ET_DYN)
        return has_interpreter(file, &header) ? IMAGE_EXECUTABLE : IMAGE_SHARED_LIBRARY;
    return header.e_type == ET_EXEC ? IMAGE_EXECUTABLE : IMAGE_OBJECT;
}

static bool is_text(struct bytes file)
{
    while (file.size && !file.data[file.size - 1])
        file.size--;
    for (size_t i = 0; i < file.size; i++) {
        if (file.data[i] < '\t')
            return false;
    }
    return file.size > 0;
}

enum image_format image_recognise(const void *bytes, size_t size)
{
    struct bytes file = {bytes, size};
    if (size >= SELFMAG && !memcmp(bytes, ELFMAG, SELFMAG))
        return elf_format(file);
    if (has_magic(file, FATBIN_MAGIC))
        return IMAGE_FATBIN;
    if (has_magic(file, LTO_IR_MAGIC))
        return IMAGE_LTO_IR;
    if (size >= SARMAG && (!memcmp(bytes, ARMAG, SARMAG) || !memcmp(bytes, THIN_ARCHIVE_MAGIC, SARMAG)))
        return IMAGE_ARCHIVE;
    if (ptx_recognise(bytes, size))
        return IMAGE_PTX;
    return is_text(file) ? IMAGE_SOURCE : IMAGE_UNKNOWN;
}

const char *image_format_name(enum image_format format)
{
    static const char *const names[] = {
        [IMAGE_UNKNOWN] = "unknown",
        [IMAGE_SOURCE] = "CUDA source",
        [IMAGE_PTX] = "PTX",
        [IMAGE_CUBIN] = "cubin",
        [IMAGE_LTO_IR] = "LTO-IR",
        [IMAGE_FATBIN] = "fatbin",
        [IMAGE_OBJECT] = "object file",
        [IMAGE_ARCHIVE] = "static library",
        [IMAGE_EXECUTABLE] = "executable",
        [IMAGE_SHARED_LIBRARY] = "shared library",
    };
    return names[format];
}

static const char *add_bare_unit(struct image_builder *builder, struct image_unit unit, struct bytes file,
                                 enum image_format format)
{
    struct image_entry *entry = ARENA_NEW(builder->arena, struct image_entry, 1);
    *entry = (struct image_entry){.format = format, .stored = file.data, .stored_size = file.size, .size = file.size};
    if (format == IMAGE_PTX) {
        struct ptx_heading heading = ptx_read_heading(file.data, file.size);
        entry->version = heading.version;
        entry->sm = heading.sm;
        entry->variant = heading.variant;
    } else if (format == IMAGE_CUBIN) {
        const char *damage = cubin_entry(entry, builder->arena, file);
        if (damage)
            return damage;
        unit.whole_program = !image_cubin_is_relocatable(file.data, file.size);
    }
    unit.entries = entry;
    unit.entry_count = 1;
    LIST_PUSH(builder->arena, builder->units, unit);
    return NULL;
}

/* An object's module ID holds the name of the file that it was compiled from. */
static bool is_device_runtime(const struct elf_file *file)
{
    static const char source[] = "_cuda_device_runtime_cu_";
    const struct elf_section *id = elf_section_named(file, "__nv_module_id");
    if (file->header.e_type != ET_REL || !id || !id->bytes.size)
        return false;
    size_t length = strnlen((const char *)id->bytes.data, id->bytes.size);
    return length + 1 >= id->bytes.size && memmem(id->bytes.data, length, source, sizeof source - 1);
}

/* Relocatable units come first: a linked program holds their code a second time, as one finished cubin. */
static const char *add_host_units(struct image_builder *builder, struct image_unit model, struct bytes bytes)
{
    struct elf_file file;
    const char *damage = elf_read(&file, builder->arena, bytes);
    model.host = bytes.data;
    model.host_size = bytes.size;
    model.device_runtime = !damage && is_device_runtime(&file);
    static const char *const sections[] = {"__nv_relfatbin", ".nv_fatbin"};
    for (size_t i = 0; i < ARRAY_LEN(sections) && !damage; i++) {
        const struct elf_section *section = elf_section_named(&file, sections[i]);
        model.whole_program = i == 1;
        if (section)
            damage = fatbin_add_units(builder, &model, section->bytes);
    }
    return damage;
}

const char *image_add_units(struct image_builder *builder, const struct image_unit *model, struct bytes file)
{
    enum image_format format = image_recognise(file.data, file.size);
    switch (format) {
    case IMAGE_PTX:
    case IMAGE_CUBIN:
    case IMAGE_LTO_IR:
        return add_bare_unit(builder, *model, file, format);
    case IMAGE_FATBIN:
        return fatbin_add_units(builder, model, file);
    case IMAGE_OBJECT:
    case IMAGE_SHARED_LIBRARY:
    case IMAGE_EXECUTABLE:
        return add_host_units(builder, *model, file);
    default:
        return NULL;
    }
}

static gantry_error *unrecognised(const char *name, struct bytes file)
{
    static const struct {
        const char *magic, *what, *fix;
    } known[] = {
        {"\xff\xfe", "is UTF-16 text, and not PTX", "save CUDA source as UTF-8"},
        {"\xfe\xff", "is UTF-16 text, and not PTX", "save CUDA source as UTF-8"},
        {"MZ", "is a Windows program or library", "take its PTX out with `cuobjdump -xptx all`, or build it on Linux"},
        {"\x64\x86", "is a Windows object file", "take its PTX out with `cuobjdump -xptx all`, or build it on Linux"},
        {"BC\xc0\xde", "is LLVM bitcode", "compile it to PTX, or build with nvcc's -dlto for LTO-IR"},
        {"\x1f\x8b", "is compressed with gzip", "unpack it first"},
        {"PK\3\4", "is a zip file", "unpack it first"},
        {"\x93NUMPY", "is a NumPy array, and holds no code", "give arrays after `--`, as in:FILE"},
    };
    struct place place = {.file = name};
    if (!file.size)
        return error_at(GANTRY_ERROR_BAD_IMAGE, place, "is empty");
    for (size_t i = 0; i < ARRAY_LEN(known); i++) {
        size_t length = strlen(known[i].magic);
        if (file.size >= length && !memcmp(file.data, known[i].magic, length))
            return error_with_fix(error_at(GANTRY_ERROR_BAD_IMAGE, place, "%s", known[i].what), "%s", known[i].fix);
    }
    return error_with_fix(error_at(GANTRY_ERROR_BAD_IMAGE, place, "is in no format that holds device code"),
                          "give CUDA source, PTX, a cubin, a fatbin, LTO-IR, an object file, a library or a program");
}

struct opening {
    const char *name;
    struct bytes file;
    const uint8_t *const *unlinked; /* stands in for the file where it lists anything */
    const struct image *result;
};

static const uint8_t *unwrap(const uint8_t *pointer, const uint8_t *const **unlinked)
{
    /* strncmp, because the pointer may be to a string shorter than the magic. */
    if (strncmp((const char *)pointer, (const char *)&(uint32_t){WRAPPER_MAGIC}, 4) != 0)
        return pointer;
    struct wrapper wrapper;
    memcpy(&wrapper, pointer, sizeof wrapper);
    if (unlinked && wrapper.version == 2 && wrapper.unlinked && *wrapper.unlinked)
        *unlinked = wrapper.unlinked;
    return wrapper.fatbin;
}

static struct bytes measure(const uint8_t *pointer)
{
    const char *text = (const char *)pointer;
    if (!pointer)
        return (struct bytes){0};
    if (!strncmp(text, (const char *)&(uint32_t){FATBIN_MAGIC}, 4))
        return (struct bytes){pointer, fatbin_measure(pointer)};
    return (struct bytes){pointer, strncmp(text, ELFMAG, SELFMAG) ? strlen(text) : elf_measure(pointer)};
}

static gantry_error *open_image(struct arena *arena, void *context)
{
    struct opening *opening = context;
    struct image *image = ARENA_NEW(arena, struct image, 1);
    image->name = arena_strndup(arena, opening->name, strlen(opening->name));
    image->format = opening->unlinked ? IMAGE_FATBIN : image_recognise(opening->file.data, opening->file.size);
    if (image->format == IMAGE_UNKNOWN)
        return unrecognised(image->name, opening->file);

    struct image_builder builder = {.arena = arena, .image = image};
    struct image_unit model = {.name = image->name};
    const char *damage = NULL;
    if (opening->unlinked) {
        for (const uint8_t *const *next = opening->unlinked; *next && !damage; next++)
            damage = image_add_units(&builder, &model, measure(unwrap(*next, NULL)));
    } else {
        damage = image->format == IMAGE_ARCHIVE ? archive_add_units(&builder, opening->file)
                                                : image_add_units(&builder, &model, opening->file);
    }
    if (damage)
        return image_damaged(image->name, damage);
    if (image->link_format > IMAGE_LINK_FORMAT)
        return error_with_fix(error_at(GANTRY_ERROR_VERSION, (struct place){.file = image->name},
                                       "was linked in format %u, and this gantry reads formats up to %d",
                                       image->link_format, IMAGE_LINK_FORMAT),
                              "update gantry, or link it again with this version");
    image->units = builder.units.items;
    image->unit_count = builder.units.count;
    opening->result = image;
    return NULL;
}

static gantry_error *finish_opening(const struct image **out, struct arena *arena, struct opening *opening)
{
    gantry_error *err = arena_guard(arena, open_image, opening);
    if (!err)
        *out = opening->result;
    return err;
}

gantry_error *image_open(const struct image **out, struct arena *arena, const char *name, const void *bytes,
                         size_t size)
{
    return finish_opening(out, arena, &(struct opening){.name = name, .file = {bytes, size}});
}

gantry_error *image_open_pointer(const struct image **out, struct arena *arena, const char *name, const void *pointer)
{
    struct opening opening = {.name = name};
    opening.file = measure(unwrap(pointer, &opening.unlinked));
    return finish_opening(out, arena, &opening);
}
