/* Fatbins, read and written: a header, then entries that each have a header and a payload. */
#include "image/internal.h"

#include "ptx/tidy.h"

#include <stdio.h>
#include <stdlib.h>

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;
};

/* Offsets count from the start of this header, whose size includes what they point at. */
struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t payload_size; /* with its padding */
    uint32_t compressed_size;
    uint32_t options_offset; /* of a struct entry_options */
    uint16_t minor, major;
    uint32_t sm;
    uint32_t name_offset, name_size;
    uint64_t flags;
    uint64_t reserved;
    uint64_t plain_size;
};

struct entry_options {
    uint32_t offset, size;
};

enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO_IR = 8, ENTRY_VERSION = 0x101, PADDING = 8 };
enum {
    FLAG_64_BIT = 0x1,
    FLAG_LINUX = 0x10,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_VARIANT_A = 0x100000,
    FLAG_VARIANT_F = 0x200000
};

/* Our entries are named this, and then the format's version. */
static const char link_mark[] = "gantry-link-";

struct fatbin_reader {
    struct image_builder *builder;
    LIST(struct image_entry) entries;
    const char *source; /* the file that the unit was compiled from, where an entry says */
    bool has_relocatable, has_finished;
};

static struct bytes part_of(struct bytes whole, uint64_t offset, uint64_t size)
{
    return offset <= whole.size && size <= whole.size - offset ? (struct bytes){whole.data + offset, size}
                                                               : (struct bytes){whole.data, 0};
}

static void read_name(struct fatbin_reader *reader, struct bytes name)
{
    if (!name.size)
        return;
    const char *text = image_printable(reader->builder->arena, (const char *)name.data, name.size);
    if (starts_with(text, link_mark))
        reader->builder->image->link_format = (uint32_t)strtoul(text + strlen(link_mark), NULL, 10);
    else
        reader->source = strrchr(text, '/') ? strrchr(text, '/') + 1 : text;
}

/* PTX carries the options that it is to be assembled with. */
static bool is_relocatable(const struct entry_header *header, struct bytes raw)
{
    struct bytes place = part_of(raw, header->options_offset, sizeof(struct entry_options));
    if (!header->options_offset || !place.size)
        return false;
    struct bytes options = part_of(raw, read_number(place.data, 4), read_number(place.data + 4, 4));
    return memmem(options.data, options.size, "--compile-only", strlen("--compile-only"));
}

static const char *add_entry(struct fatbin_reader *reader, const struct entry_header *header, const uint8_t *start)
{
    if (header->kind != KIND_PTX && header->kind != KIND_CUBIN && header->kind != KIND_LTO_IR)
        return NULL;
    struct image_entry entry = {
        .sm = header->sm,
        .variant = header->flags & FLAG_VARIANT_A   ? 'a'
                   : header->flags & FLAG_VARIANT_F ? 'f'
                                                    : '\0',
        .stored = start + header->header_size,
        .stored_size = header->payload_size,
        .size = header->payload_size,
    };
    struct bytes raw = {start, header->header_size};
    read_name(reader, part_of(raw, header->name_offset, header->name_size));
    if (header->kind == KIND_LTO_IR) {
        /* Only NVIDIA's linker reads the payload, so it gets the entry as it stands, in a fatbin of its own. */
        entry.format = IMAGE_LTO_IR;
        entry.packing = IMAGE_FATBIN_ENTRY;
        entry.stored = start;
        entry.stored_size = header->header_size + header->payload_size;
        entry.size = sizeof(struct fatbin_header) + entry.stored_size;
        reader->has_relocatable = true;
    } else if (header->flags & (FLAG_ZSTD | FLAG_LZ4)) {
        if (header->compressed_size > header->payload_size)
            return "a compressed entry of its fatbin is cut short";
        entry.packing = header->flags & FLAG_ZSTD ? IMAGE_ZSTD : IMAGE_LZ4;
        entry.stored_size = header->compressed_size;
        entry.size = header->plain_size;
    }
    if (header->kind == KIND_PTX) {
        entry.format = IMAGE_PTX;
        entry.version = 10U * header->major + header->minor;
        *(is_relocatable(header, raw) ? &reader->has_relocatable : &reader->has_finished) = true;
    } else if (header->kind == KIND_CUBIN) {
        entry.format = IMAGE_CUBIN;
    }
    LIST_PUSH(reader->builder->arena, reader->entries, entry);
    return NULL;
}

static const char *add_unit(struct image_builder *builder, struct image_unit unit, struct bytes rest, bool several)
{
    struct fatbin_reader reader = {.builder = builder};
    while (rest.size) {
        struct entry_header header = {0};
        memcpy(&header, rest.data, MIN(sizeof header, rest.size));
        if (header.header_size < offsetof(struct entry_header, reserved) || header.header_size > rest.size ||
            header.payload_size > rest.size - header.header_size)
            return "an entry of its fatbin is cut short";
        const char *damage = add_entry(&reader, &header, rest.data);
        if (damage)
            return damage;
        size_t size = header.header_size + header.payload_size;
        rest = (struct bytes){rest.data + size, rest.size - size};
    }
    if (!reader.entries.count)
        return NULL;
    unit.entries = reader.entries.items;
    unit.entry_count = reader.entries.count;
    if (!unit.host)
        unit.whole_program = reader.has_finished && !reader.has_relocatable && !builder->image->link_format;
    if (several && reader.source)
        unit.name = arena_printf(builder->arena, "%s(%s)", unit.name, reader.source);
    LIST_PUSH(builder->arena, builder->units, unit);
    return NULL;
}

const char *fatbin_add_units(struct image_builder *builder, const struct image_unit *model, struct bytes fatbins)
{
    for (size_t at = 0; at < fatbins.size;) {
        if (!fatbins.data[at]) { /* padding */
            at++;
            continue;
        }
        struct fatbin_header header = {0};
        size_t left = fatbins.size - at;
        memcpy(&header, fatbins.data + at, MIN(sizeof header, left));
        if (header.magic != FATBIN_MAGIC)
            return "something else stands where a fatbin should";
        if (header.header_size < sizeof header || header.header_size > left ||
            header.entries_size > left - header.header_size)
            return "its fatbin is cut short";
        struct bytes entries = {fatbins.data + at + header.header_size, header.entries_size};
        size_t size = header.header_size + header.entries_size;
        const char *damage = add_unit(builder, *model, entries, size + PADDING < fatbins.size);
        if (damage)
            return damage;
        at += size;
    }
    return NULL;
}

size_t fatbin_measure(const uint8_t *fatbin)
{
    struct fatbin_header header;
    memcpy(&header, fatbin, sizeof header);
    return header.header_size + header.entries_size;
}

uint8_t *fatbin_start(uint8_t *out, size_t entries_size)
{
    struct fatbin_header header = {FATBIN_MAGIC, 1, sizeof header, entries_size};
    memcpy(out, &header, sizeof header);
    return out + sizeof header;
}

/* An entry's header as we write it. Nothing is compressed, so that every driver reads it. */
struct written_header {
    struct entry_header entry;
    char name[24];
    struct entry_options options;
    char no_options[8];
};

struct fatbin_writer {
    const struct image_code *codes;
    size_t count;
    struct bytes result;
};

static const char *describe_code(struct written_header *out, struct arena *arena, struct bytes code)
{
    struct entry_header *header = &out->entry;
    *header = (struct entry_header){
        .version = ENTRY_VERSION, .header_size = sizeof *out, .name_offset = offsetof(struct written_header, name)};
    header->name_size = (uint32_t)snprintf(out->name, sizeof out->name, "%s%d", link_mark, IMAGE_LINK_FORMAT);
    struct image_entry entry = {0};
    if (ptx_recognise(code.data, code.size)) {
        struct ptx_heading heading = ptx_read_heading(code.data, code.size);
        entry = (struct image_entry){.sm = heading.sm, .variant = heading.variant};
        header->kind = KIND_PTX;
        header->major = heading.version / 10;
        header->minor = heading.version % 10;
        header->payload_size = align_up(code.size + 1, PADDING);
        header->options_offset = offsetof(struct written_header, options);
        out->options.offset = offsetof(struct written_header, no_options);
    } else {
        const char *damage = cubin_entry(&entry, arena, code);
        if (damage)
            return damage;
        header->kind = KIND_CUBIN;
        header->major = 1;
        header->minor = code.data[EI_ABIVERSION];
        header->payload_size = align_up(code.size, PADDING);
    }
    header->sm = entry.sm;
    header->flags = FLAG_64_BIT | FLAG_LINUX | (entry.variant == 'a' ? FLAG_VARIANT_A : 0) |
                    (entry.variant == 'f' ? FLAG_VARIANT_F : 0);
    return entry.sm ? NULL : "it names no architecture";
}

static gantry_error *write_fatbin(struct arena *arena, void *context)
{
    struct fatbin_writer *writer = context;
    struct written_header *headers = ARENA_NEW(arena, struct written_header, writer->count);
    size_t size = 0;
    for (size_t i = 0; i < writer->count; i++) {
        const char *damage =
            describe_code(&headers[i], arena, (struct bytes){writer->codes[i].bytes, writer->codes[i].size});
        if (damage)
            return image_damaged("the linked code", damage);
        size += sizeof *headers + headers[i].entry.payload_size;
    }
    uint8_t *fatbin = arena_alloc(arena, sizeof(struct fatbin_header) + size, 1), *next = fatbin_start(fatbin, size);
    for (size_t i = 0; i < writer->count; i++) {
        memcpy(next, &headers[i], sizeof *headers);
        memcpy(next + sizeof *headers, writer->codes[i].bytes, writer->codes[i].size);
        next += sizeof *headers + headers[i].entry.payload_size;
    }
    writer->result = (struct bytes){fatbin, (size_t)(next - fatbin)};
    return NULL;
}

gantry_error *image_write_fatbin(const void **out, size_t *size, struct arena *arena, const struct image_code *codes,
                                 size_t count)
{
    struct fatbin_writer writer = {.codes = codes, .count = count};
    gantry_error *err = arena_guard(arena, write_fatbin, &writer);
    if (!err) {
        *out = writer.result.data;
        *size = writer.result.size;
    }
    return err;
}
