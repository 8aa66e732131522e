/* ELF files through libelf, whose handle lives only as long as it takes to list the sections. */
#include "image/internal.h"

#include <errno.h>
#include <libelf.h>
#include <pthread.h>

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static bool fits(struct bytes file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset;
}

const char *elf_string(struct bytes table, size_t offset)
{
    return offset < table.size && !table.data[table.size - 1] ? (const char *)table.data + offset : NULL;
}

static const char *list_sections(struct elf_section *sections, size_t count, Elf *elf, struct bytes file)
{
    size_t names_index;
    if (elf_getshdrstrndx(elf, &names_index) || names_index >= count)
        return "its section names are missing";
    const Elf64_Shdr *names = elf64_getshdr(elf_getscn(elf, names_index));
    if (!names || !fits(file, names->sh_offset, names->sh_size))
        return "its section names are cut short";
    struct bytes table = {file.data + names->sh_offset, names->sh_size};
    for (size_t i = 0; i < count; i++) {
        const Elf64_Shdr *header = elf64_getshdr(elf_getscn(elf, i));
        const char *name = header ? elf_string(table, header->sh_name) : NULL;
        if (!name)
            return "a section has no name";
        sections[i] = (struct elf_section){.name = name,
                                           .type = header->sh_type,
                                           .link = header->sh_link,
                                           .info = header->sh_info,
                                           .align = header->sh_addralign};
        /* A cubin has types of its own for zeroed memory, which SHF_ALLOC tells from its tables. */
        bool may_be_absent = header->sh_type >= SHT_LOPROC && (header->sh_flags & SHF_ALLOC);
        if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL || may_be_absent)
            continue;
        if (!fits(file, header->sh_offset, header->sh_size))
            return "a section is cut short";
        sections[i].bytes = (struct bytes){file.data + header->sh_offset, header->sh_size};
    }
    return NULL;
}

const char *elf_read(struct elf_file *out, struct arena *arena, struct bytes file)
{
    *out = (struct elf_file){0};
    if (file.size < sizeof out->header || memcmp(file.data, ELFMAG, SELFMAG) != 0)
        return "its ELF header is missing or cut short";
    memcpy(&out->header, file.data, sizeof out->header);
    if (file.data[EI_CLASS] != ELFCLASS64 || file.data[EI_DATA] != ELFDATA2LSB)
        return "it is not 64-bit little-endian ELF";
    if (!out->header.e_shoff)
        return NULL;
    if (out->header.e_shoff % 8 || !fits(file, out->header.e_shoff, sizeof(Elf64_Shdr)))
        return "its section table is cut short";
    size_t count = out->header.e_shnum;
    if (!count) /* there are too many for the header */
        count = read_number(file.data + out->header.e_shoff + offsetof(Elf64_Shdr, sh_size), 8);
    if (count > (file.size - out->header.e_shoff) / sizeof(Elf64_Shdr))
        return "its section table is cut short";
    struct elf_section *sections = ARENA_NEW(arena, struct elf_section, count);

    /* libelf reads tables in place, and an archive aligns its members to two bytes only. */
    char *aligned = (char *)file.data;
    if ((uintptr_t)aligned % 8)
        aligned = memcpy(arena_alloc(arena, file.size, 1), file.data, file.size);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    errno = 0;
    Elf *elf = elf_memory(aligned, file.size);
    const char *damage = elf ? list_sections(sections, count, elf, file) : "its ELF header is damaged";
    bool exhausted = damage && errno == ENOMEM;
    elf_end(elf);
    if (exhausted)
        longjmp(*arena->escape, 1);
    out->sections = sections;
    out->section_count = damage ? 0 : count;
    return damage;
}

size_t elf_measure(const uint8_t *file)
{
    if (file[EI_CLASS] != ELFCLASS64)
        return sizeof(Elf32_Ehdr);
    Elf64_Ehdr header;
    memcpy(&header, file, sizeof header);
    size_t size = MAX(sizeof header, header.e_phoff + (size_t)header.e_phnum * sizeof(Elf64_Phdr));
    size_t count = header.e_shnum;
    for (size_t i = 0; header.e_shoff && i < MAX(count, 1); i++) {
        Elf64_Shdr section;
        memcpy(&section, file + header.e_shoff + i * sizeof section, sizeof section);
        if (!count)
            count = section.sh_size;
        else if (section.sh_type != SHT_NOBITS && (section.sh_type < SHT_LOPROC || !(section.sh_flags & SHF_ALLOC)))
            size = MAX(size, section.sh_offset + section.sh_size);
    }
    return MAX(size, header.e_shoff + count * sizeof(Elf64_Shdr));
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++) {
        if (!strcmp(file->sections[i].name, name))
            return &file->sections[i];
    }
    return NULL;
}

struct elf_symbols elf_symbols(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct elf_section *table = &file->sections[i];
        if (table->type == type && table->link < file->section_count)
            return (struct elf_symbols){table->bytes, file->sections[table->link].bytes,
                                        table->bytes.size / sizeof(Elf64_Sym)};
    }
    return (struct elf_symbols){0};
}

const char *elf_symbol(const struct elf_symbols *symbols, size_t index, Elf64_Sym *out)
{
    memcpy(out, symbols->table.data + index * sizeof *out, sizeof *out);
    const char *name = elf_string(symbols->names, out->st_name);
    return name ? name : "";
}

struct host_search {
    const struct image_unit *unit;
    const char *symbol;
    bool found;
};

static gantry_error *search_host(struct arena *arena, void *context)
{
    struct host_search *search = context;
    struct elf_file file;
    if (elf_read(&file, arena, (struct bytes){search->unit->host, search->unit->host_size}))
        return NULL;
    /* A variable's shadow on the host is static, so its name is mangled where the device's is not. */
    const char *shadow = arena_printf(arena, "_ZL%zu%s", strlen(search->symbol), search->symbol);
    size_t compared = strcspn(search->symbol, "*") + !strchr(search->symbol, '*');
    static const uint32_t tables[] = {SHT_SYMTAB, SHT_DYNSYM};
    for (size_t t = 0; t < ARRAY_LEN(tables); t++) {
        struct elf_symbols symbols = elf_symbols(&file, tables[t]);
        for (size_t i = 0; i < symbols.count && !search->found; i++) {
            Elf64_Sym symbol;
            const char *name = elf_symbol(&symbols, i, &symbol);
            search->found =
                symbol.st_shndx != SHN_UNDEF && (!strncmp(name, search->symbol, compared) || !strcmp(name, shadow));
        }
    }
    return NULL;
}

bool image_host_defines(const struct image_unit *unit, const char *symbol)
{
    struct arena scratch = {0};
    struct host_search search = {.unit = unit, .symbol = symbol};
    error_free(arena_guard(&scratch, search_host, &search));
    arena_release(&scratch);
    return search.found;
}
