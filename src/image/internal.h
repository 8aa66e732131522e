/* What the readers of containers share. They run with an escape set on the arena, so they check no allocation, and
 * they report damage as a static phrase ("its section table is cut short"), NULL meaning none. */
#pragma once

#include "base/escape.h"
#include "image/image.h"

#include <elf.h>
#include <string.h>

#define FATBIN_MAGIC UINT32_C(0xba55ed50)
#define LTO_IR_MAGIC UINT32_C(0x7f4e43ed)

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* A little-endian number of up to 8 bytes, at any alignment. */
static inline uint64_t read_number(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)at[i] << 8 * i;
    return value;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

RETURNS_ERROR gantry_error *image_damaged(const char *name, const char *damage);
/* A copy that is safe to print: control characters become question marks. */
const char *image_printable(struct arena *arena, const char *text, size_t length);

/* elf.c */

struct elf_section {
    const char *name;
    uint32_t type, link, info;
    struct bytes bytes; /* empty where the file holds none */
    uint64_t align;
};

struct elf_file {
    Elf64_Ehdr header;
    const struct elf_section *sections;
    size_t section_count;
};

struct elf_symbols {
    struct bytes table, names;
    size_t count;
};

const char *elf_read(struct elf_file *out, struct arena *arena, struct bytes file);
/* The length of an ELF file in memory, from its own tables. */
size_t elf_measure(const uint8_t *file);
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
/* NULL unless it lies in the table with its NUL. */
const char *elf_string(struct bytes table, size_t offset);
/* The table of a type (SHT_SYMTAB or SHT_DYNSYM); empty if there is none. */
struct elf_symbols elf_symbols(const struct elf_file *file, uint32_t type);
/* Returns its name; "" for a damaged one. */
const char *elf_symbol(const struct elf_symbols *symbols, size_t index, Elf64_Sym *out);

/* cubin.c */

const char *cubin_entry(struct image_entry *out, struct arena *arena, struct bytes cubin);

/* fatbin.c and archive.c, which add units to an image in the making */

struct image_builder {
    struct arena *arena;
    struct image *image;
    LIST(struct image_unit) units;
    size_t borrowed; /* the bytes of a thin archive's members */
};

/* Adds a unit like `model` for each of the fatbins that lie back to back. */
const char *fatbin_add_units(struct image_builder *builder, const struct image_unit *model, struct bytes fatbins);
size_t fatbin_measure(const uint8_t *fatbin);
/* Writes a fatbin's header, and returns where its entries go. */
uint8_t *fatbin_start(uint8_t *out, size_t entries_size);
const char *archive_add_units(struct image_builder *builder, struct bytes archive);
/* Adds the units of anything but an archive. */
const char *image_add_units(struct image_builder *builder, const struct image_unit *model, struct bytes file);
