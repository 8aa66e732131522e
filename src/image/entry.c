/* Choosing among a unit's entries, and unpacking the one chosen. */
#include "image/internal.h"

#include "ptx/tidy.h"

#include <fcntl.h>
#include <lz4.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

/* The most that each format can expand by, which lets a false size be refused before memory is set aside for it. */
enum { LZ4_RATIO = 256, ZSTD_RATIO = 1 << 15 };

bool image_entry_runs_on(const struct image_entry *entry, uint32_t sm)
{
    if (entry->variant == 'a')
        return entry->sm == sm;
    bool same_family = entry->sm / 10 == sm / 10;
    return entry->sm <= sm && (same_family || (entry->format != IMAGE_CUBIN && entry->variant != 'f'));
}

/* Higher is more particular to one device. */
static uint64_t specificity(const struct image_entry *entry)
{
    return (uint64_t)entry->sm * 3 + (entry->variant == 'a' ? 2 : entry->variant == 'f');
}

const struct image_entry *image_best_entry(const struct image_unit *unit, enum image_format format, uint32_t sm)
{
    const struct image_entry *best = NULL;
    for (uint32_t i = 0; i < unit->entry_count; i++) {
        const struct image_entry *entry = &unit->entries[i];
        if (entry->format != format || (sm && !image_entry_runs_on(entry, sm)))
            continue;
        if (!best || (sm ? specificity(entry) > specificity(best) : specificity(entry) < specificity(best)))
            best = entry;
    }
    return best;
}

void image_entry_describe(const struct image_entry *entry, struct text *text)
{
    const char *prefix = entry->format == IMAGE_CUBIN ? "sm" : entry->format == IMAGE_PTX ? "compute" : "lto";
    text_puts(text, prefix);
    if (entry->sm)
        text_printf(text, "_%u%.1s", entry->sm, &entry->variant);
}

static const char *decompress(char *out, size_t *size, struct arena *arena, const struct image_entry *entry)
{
    if (entry->packing == IMAGE_ZSTD) {
        *size = ZSTD_decompress(out, entry->size, entry->stored, entry->stored_size);
        if (ZSTD_getErrorCode(*size) == ZSTD_error_memory_allocation)
            longjmp(*arena->escape, 1);
        return ZSTD_isError(*size) ? "its zstd data is damaged" : NULL;
    }
    int count = LZ4_decompress_safe(entry->stored, out, (int)entry->stored_size, (int)entry->size);
    *size = (size_t)count;
    return count < 0 ? "its LZ4 data is damaged" : NULL;
}

static gantry_error *too_large(const char *name, size_t size)
{
    return error_at(GANTRY_ERROR_BAD_IMAGE, (struct place){.file = name},
                    "holds code of %zu bytes, and the limit is %zu GiB", size, IMAGE_ENTRY_LIMIT >> 30);
}

gantry_error *image_check_size(const char *path)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || (size_t)status.st_size <= IMAGE_ENTRY_LIMIT)
        return NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    char start[4096];
    ssize_t count = read(descriptor, start, sizeof start);
    close(descriptor);
    enum image_format format = count > 0 ? image_recognise(start, (size_t)count) : IMAGE_UNKNOWN;
    bool is_code = format == IMAGE_PTX || format == IMAGE_CUBIN || format == IMAGE_LTO_IR;
    return is_code ? too_large(path, (size_t)status.st_size) : NULL;
}

struct unpacking {
    const struct image_unit *unit;
    const struct image_entry *entry;
    char *bytes;
    size_t size;
};

static gantry_error *unpack(struct arena *arena, void *context)
{
    struct unpacking *job = context;
    const struct image_entry *entry = job->entry;
    if (MAX(entry->size, entry->stored_size) > IMAGE_ENTRY_LIMIT)
        return too_large(job->unit->name, MAX(entry->size, entry->stored_size));
    bool compressed = entry->packing == IMAGE_ZSTD || entry->packing == IMAGE_LZ4;
    if (compressed && entry->size > entry->stored_size * (entry->packing == IMAGE_ZSTD ? ZSTD_RATIO : LZ4_RATIO))
        return image_damaged(job->unit->name, "a compressed entry claims an impossible size");
    char *bytes = job->bytes = arena_alloc(arena, entry->size + 1, 1);
    job->size = entry->size;
    if (compressed) {
        const char *damage = decompress(bytes, &job->size, arena, entry);
        if (damage)
            return image_damaged(job->unit->name, damage);
        bytes[job->size] = '\0';
    } else {
        uint8_t *start = (uint8_t *)bytes;
        memcpy(entry->packing == IMAGE_FATBIN_ENTRY ? fatbin_start(start, entry->stored_size) : start, entry->stored,
               entry->stored_size);
    }
    for (size_t i = 0; entry->packing == IMAGE_DEBUG_TEXT && i < job->size; i++)
        bytes[i] = bytes[i] ? bytes[i] : '\n';
    /* In UTF-16, a last zero byte is half of a character. */
    bool narrow = entry->format == IMAGE_PTX && strnlen(bytes, 4) == 4 && (uint8_t)bytes[0] < 0xfe;
    while (narrow && !bytes[job->size - 1])
        job->size--;
    return NULL;
}

gantry_error *image_entry_read(const char **out, size_t *size, struct arena *arena, const struct image_unit *unit,
                               const struct image_entry *entry)
{
    struct unpacking job = {.unit = unit, .entry = entry};
    gantry_error *err = arena_guard(arena, unpack, &job);
    if (!err) {
        *out = job.bytes;
        *size = job.size;
    }
    return err;
}

struct debug_search {
    const struct image_unit *unit;
    uint32_t sm;
    const struct image_entry *found;
};

/* The text has a NUL after each line. A unit ends where another's .version begins. */
static struct image_entry *first_debug_unit(struct arena *arena, struct bytes text)
{
    static const char next_unit[] = "\0.version";
    char top[512];
    size_t start = 0, length = 0;
    while (start < text.size && !text.data[start])
        start++;
    const uint8_t *end = memmem(text.data + start, text.size - start, next_unit, sizeof next_unit - 1);
    size_t size = end ? (size_t)(end + 1 - text.data) : text.size;
    for (; length < MIN(sizeof top, size - start); length++)
        top[length] = text.data[start + length] ? (char)text.data[start + length] : '\n';
    struct ptx_heading heading = ptx_read_heading(top, length);
    struct image_entry *entry = ARENA_NEW(arena, struct image_entry, 1);
    *entry = (struct image_entry){.format = IMAGE_PTX,
                                  .sm = heading.sm,
                                  .variant = heading.variant,
                                  .version = heading.version,
                                  .packing = IMAGE_DEBUG_TEXT,
                                  .stored = text.data,
                                  .stored_size = size,
                                  .size = size};
    return entry;
}

/* The units that went into the cubin have a section each, but one that went in twice has both copies there. */
static gantry_error *list_debug_text(const struct image_entry **out, struct arena *arena, const struct image_unit *unit,
                                     const struct image_entry *cubin)
{
    struct unpacking job = {.unit = unit, .entry = cubin};
    gantry_error *err = unpack(arena, &job);
    if (err)
        return err;
    struct elf_file file;
    const char *damage = elf_read(&file, arena, (struct bytes){(const uint8_t *)job.bytes, job.size});
    if (damage)
        return image_damaged(unit->name, damage);
    for (size_t i = 0, budget = job.size; i < file.section_count; i++) {
        struct bytes text = file.sections[i].bytes;
        if (!starts_with(file.sections[i].name, ".nv_debug_ptx_txt"))
            continue;
        if (text.size > budget)
            return image_damaged(unit->name, "its sections overlap");
        for (budget -= text.size; text.size;) {
            struct image_entry *entry = first_debug_unit(arena, text);
            *out = entry;
            text = (struct bytes){text.data + entry->size, text.size - entry->size};
            out = &entry->next;
        }
    }
    return NULL;
}

static gantry_error *find_debug_text(struct arena *arena, void *context)
{
    struct debug_search *search = context;
    /* A unit's cubins are all built with the same options, so one tells: the one whose PTX would suit best. */
    const struct image_unit *unit = search->unit;
    struct image_entry *as_ptx = ARENA_NEW(arena, struct image_entry, unit->entry_count);
    for (uint32_t i = 0; i < unit->entry_count; i++) {
        as_ptx[i] = unit->entries[i];
        as_ptx[i].format = as_ptx[i].format == IMAGE_CUBIN ? IMAGE_PTX : IMAGE_UNKNOWN;
    }
    struct image_unit candidates = {.entries = as_ptx, .entry_count = unit->entry_count};
    const struct image_entry *best = image_best_entry(&candidates, IMAGE_PTX, search->sm);
    return best ? list_debug_text(&search->found, arena, unit, &unit->entries[best - as_ptx]) : NULL;
}

gantry_error *image_debug_ptx(const struct image_entry **out, struct arena *arena, const struct image_unit *unit,
                              uint32_t sm)
{
    struct debug_search search = {.unit = unit, .sm = sm};
    gantry_error *err = arena_guard(arena, find_debug_text, &search);
    if (!err)
        *out = search.found;
    return err;
}
