/* A program as bytes that need no other file. Numbers are 64 bits, little-endian; a string is its length, its bytes and
 * a NUL; a list is its count and its items.
 *
 *   saved     MAGIC, format, XXH64 of the rest, flags, a list of strings for each option, list of input
 *   input     name, bytes, a digest of a source with its headers (two numbers), list of compiled
 *   compiled  architecture, PTX, notes
 *
 * A source comes with the PTX that it was loaded as, and with that for the oldest architecture, so that neither its
 * headers nor a compiler are needed again. */
#include "base/alloc.h"
#include "runtime/build/build.h"

#include <xxhash.h>

#define MAGIC "\x89gantry\n"

enum { FORMAT = 1, MAGIC_SIZE = sizeof MAGIC - 1, HEADER_SIZE = MAGIC_SIZE + 2 * sizeof(uint64_t) };

static void put_number(struct text *text, uint64_t number)
{
    text_append(text, &number, sizeof number);
}

static void put_bytes(struct text *text, const char *bytes, size_t size)
{
    put_number(text, size);
    text_append(text, bytes, size);
    text_append(text, "", 1);
}

static void put_string(struct text *text, const char *string)
{
    put_bytes(text, string ? string : "", string ? strlen(string) : 0);
}

static uint64_t digest_of(const char *bytes, size_t size)
{
    return XXH64(bytes + HEADER_SIZE, size - HEADER_SIZE, 0);
}

static struct compiled compiled_of(const struct input *input)
{
    return (struct compiled){input->image->units[0].entries[0].sm, input->ptx, input->notes_text};
}

static void put_input(struct text *text, const struct input *input, const struct input *portable)
{
    put_string(text, input->name);
    put_bytes(text, input->bytes, input->size);
    put_number(text, input->contents.low);
    put_number(text, input->contents.high);
    struct compiled fresh[2];
    uint32_t count = 0;
    if (input->ptx && !input->saved.count)
        fresh[count++] = compiled_of(input);
    if (count && portable && portable->ptx && compiled_of(portable).sm < fresh[0].sm)
        fresh[count++] = compiled_of(portable);
    const struct compiled *all = input->saved.count ? input->saved.items : fresh;
    count = input->saved.count ? input->saved.count : count;
    put_number(text, count);
    for (uint32_t i = 0; i < count; i++) {
        put_number(text, all[i].sm);
        put_string(text, all[i].ptx);
        put_string(text, all[i].notes);
    }
}

static bool same_files(const struct build *one, const struct build *other)
{
    for (size_t i = 0; i < one->input_count; i++)
        if (one->inputs[i].ptx && (one->inputs[i].contents.low != other->inputs[i].contents.low ||
                                   one->inputs[i].contents.high != other->inputs[i].contents.high))
            return false;
    return true;
}

static gantry_error *compile_portable(struct build *build, void *model)
{
    gantry_error *err = build_open_like(build, model, &((const struct build *)model)->options);
    return err ? err : build_compile(build, (struct target){0});
}

gantry_error *saved_write(void **data, size_t *size, const struct build *build)
{
    bool compiled_here = false;
    size_t count = 0;
    for (const struct input *input = build->inputs; input < build->inputs + build->input_count; input++) {
        compiled_here |= input->ptx && !input->saved.count;
        count += input->image != NULL;
        if (!input->is_source && input->size >= 8 && memcmp(input->bytes, "!<thin>\n", 8) == 0)
            return error_with_fix(error_at(GANTRY_ERROR_UNSUPPORTED, (struct place){.file = input->name},
                                           "a thin archive only names its members, and so cannot be saved"),
                                  "load a whole archive, or the objects");
    }
    /* Sources may need a newer architecture, and their headers may have changed or gone since the load. */
    struct build portable = {0};
    gantry_error *err = compiled_here ? build_guarded(&portable, compile_portable, (void *)build) : NULL;
    bool has_portable = compiled_here && !err && same_files(build, &portable);
    struct text text = {.failed = err && err->code == GANTRY_ERROR_MEMORY};
    error_free(err);

    text_append(&text, MAGIC, MAGIC_SIZE);
    text_append(&text, (const uint64_t[]){FORMAT, 0}, HEADER_SIZE - MAGIC_SIZE);
    gantry_program_options options = build->options;
    put_number(&text, options.flags);
    for (size_t i = 0; i < OPTION_LISTS; i++) {
        const char *const *list = *option_list(&options, i);
        size_t length = 0;
        while (list[length])
            length++;
        put_number(&text, length);
        while (*list)
            put_string(&text, *list++);
    }
    put_number(&text, count);
    for (size_t i = 0; i < build->input_count; i++)
        if (build->inputs[i].image)
            put_input(&text, &build->inputs[i], has_portable ? &portable.inputs[i] : NULL);
    build_release(&portable);

    size_t length = text.length;
    char *bytes = text_take(&text);
    if (!bytes)
        return error_no_memory();
    uint64_t digest = digest_of(bytes, length);
    memcpy(bytes + HEADER_SIZE - sizeof digest, &digest, sizeof digest);
    *data = bytes;
    *size = length;
    return NULL;
}

bool saved_recognise(const void *bytes, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(bytes, MAGIC, MAGIC_SIZE) == 0;
}

/* Once it has failed, it gives zeros and empty strings. */
struct reader {
    const char *at;
    size_t left;
    bool failed;
};

static uint64_t take_number(struct reader *reader)
{
    uint64_t number = 0;
    if (reader->failed || (reader->failed = reader->left < sizeof number))
        return 0;
    memcpy(&number, reader->at, sizeof number);
    reader->at += sizeof number;
    reader->left -= sizeof number;
    return number;
}

/* Every item has at least a number in it. */
static size_t take_count(struct reader *reader)
{
    uint64_t count = take_number(reader);
    reader->failed |= count > reader->left / sizeof count;
    return reader->failed ? 0 : count;
}

static const char *take_bytes(size_t *size, struct reader *reader)
{
    *size = take_number(reader);
    const char *bytes = reader->at;
    if (reader->failed || (reader->failed = *size >= reader->left || bytes[*size])) {
        *size = 0;
        return "";
    }
    reader->at += *size + 1;
    reader->left -= *size + 1;
    return bytes;
}

static const char *take_string(struct reader *reader)
{
    size_t size;
    return take_bytes(&size, reader);
}

/* The saved strings, and then those of `own` that are new. */
static const char *const *take_list(struct reader *reader, struct arena *arena, const char *const *own)
{
    string_list list = {0};
    for (size_t count = take_count(reader); count; count--)
        LIST_PUSH(arena, list, take_string(reader));
    for (uint32_t saved = list.count, i; *own; own++) {
        for (i = 0; i < saved && strcmp(list.items[i], *own) != 0;)
            i++;
        if (i == saved)
            LIST_PUSH(arena, list, *own);
    }
    LIST_PUSH(arena, list, NULL);
    return list.items;
}

static gantry_error *take_input(struct input *input, struct build *build, struct reader *reader)
{
    size_t size;
    input->name = take_string(reader);
    const char *bytes = take_bytes(&size, reader);
    input->contents.low = take_number(reader);
    input->contents.high = take_number(reader);
    for (size_t count = take_count(reader); count; count--) {
        struct compiled compiled = {.sm = (uint32_t)take_number(reader)};
        compiled.ptx = take_string(reader);
        compiled.notes = take_string(reader);
        LIST_PUSH(&build->arena, input->saved, compiled);
    }
    if (reader->failed)
        return NULL;
    char *copy = mem_strndup(bytes, size);
    return copy ? build_take_input(build, input, copy, size) : error_no_memory();
}

gantry_error *saved_read(struct build *build)
{
    const struct place place = {.file = build->inputs->name};
    size_t size = build->inputs->size;
    const char *bytes = arena_strndup(&build->arena, build->inputs->bytes, size);
    struct reader reader = {bytes + MAGIC_SIZE, size - MAGIC_SIZE, false};
    uint64_t format = take_number(&reader), digest = take_number(&reader);
    if (format > FORMAT)
        return error_with_fix(error_at(GANTRY_ERROR_VERSION, place,
                                       "the program was saved in format %llu, and this library reads format %d",
                                       (unsigned long long)format, FORMAT),
                              "use a newer gantry than " GANTRY_VERSION);
    reader.failed = reader.failed || !format || digest != digest_of(bytes, size);

    gantry_program_options *options = &build->options;
    if (*options->defines || *options->compiler_options)
        return error_with_fix(error_at(GANTRY_ERROR_ARGUMENT, place,
                                       "a saved program is compiled already, and takes no macros or compiler options"),
                              "give them with its sources");
    options->flags |= (uint32_t)take_number(&reader) & PROGRAM_FLAGS;
    for (size_t i = 0; i < OPTION_LISTS; i++)
        *option_list(options, i) = take_list(&reader, &build->arena, *option_list(options, i));
    size_t count = take_count(&reader);
    struct input *inputs = ARENA_NEW(&build->arena, struct input, count + 1);
    mem_free(build->inputs->bytes);
    build->inputs = inputs;
    build->input_count = count;
    gantry_error *err = NULL;
    for (size_t i = 0; i < count && !err; i++)
        err = take_input(&inputs[i], build, &reader);
    if (err || (count && !reader.failed && !reader.left))
        return err;
    return error_with_fix(error_at(GANTRY_ERROR_BAD_IMAGE, place, "the saved program is damaged, or cut short"),
                          "save it again");
}
