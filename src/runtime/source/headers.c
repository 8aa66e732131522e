#include "runtime/source/headers.h"

#include "base/file.h"
#include "base/map.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The values that a macro is given anywhere. */
struct macro {
    string_list headers; /* each from its opening " or < */
    bool other;          /* some value is no header's name */
};

/* An #include that names a macro. */
struct computed {
    const char *includer;
    struct token macro;
    uint32_t followed; /* how many of its values */
};

struct walk {
    struct headers *out;
    struct arena *arena;
    const struct toolkit *toolkit;
    string_list dirs, paths; /* `paths` has one for each text */
    struct map seen, macros;
    LIST(struct computed) computed;
};

static void add_text(struct walk *walk, const char *path, const char *text, size_t size)
{
    cache_key_add(&walk->out->contents, text, size);
    LIST_PUSH(walk->arena, walk->out->texts, text);
    LIST_PUSH(walk->arena, walk->paths, path);
}

static void try_path(struct walk *walk, const char *dir, int dir_length, const char *name, int length, bool users)
{
    char path[PATH_MAX];
    struct stat status;
    if (snprintf(path, sizeof path, "%.*s%s%.*s", dir_length, dir, dir_length ? "/" : "", length, name) >= PATH_MAX ||
        stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        /* So that a header which moves to another folder of the search changes the key. */
        cache_key_add_string(&walk->out->contents, "absent");
        return;
    }
    if (!users) {
        cache_key_add_stamp(&walk->out->contents, path);
        return;
    }
    /* A file linked into two folders includes different neighbours in each, so the folder is part of who it is. */
    uint64_t *identity = ARENA_NEW(walk->arena, uint64_t, 3);
    const char *kept = arena_strndup(walk->arena, path, strlen(path));
    char *slash = strrchr(path, '/');
    identity[0] = status.st_dev;
    identity[1] = status.st_ino;
    *(slash ? slash + 1 : path) = '\0';
    identity[2] = stat(*path ? path : ".", &status) == 0 ? status.st_ino : 0;
    void **slot = map_slot(&walk->seen, walk->arena, identity, 3 * sizeof *identity);
    if (*slot)
        return;
    *slot = identity;
    char *text;
    size_t size;
    gantry_error *err = file_read(&text, &size, kept);
    if (err)
        walk->out->complete = false;
    else
        add_text(walk, kept, arena_adopt(walk->arena, text, size), size);
    error_free(err);
}

static void try_beside(struct walk *walk, const char *file, const char *name, int length)
{
    const char *slash = strrchr(file, '/');
    try_path(walk, file, slash ? MAX((int)(slash - file), 1) : 0, name, length, true);
}

/* `operand` begins with " or <. */
static void follow(struct walk *walk, const char *includer, const char *operand)
{
    const char *name = operand + 1;
    int length = 0;
    while (length < PATH_MAX && !strchr(*operand == '"' ? "\"\n" : ">\n", name[length]))
        length++;
    if (*name == '/') {
        try_path(walk, "", 0, name, length, true);
        return;
    }
    try_beside(walk, includer, name, length);
    try_beside(walk, walk->paths.items[0], name, length);
    for (uint32_t i = 0; i < walk->dirs.count; i++)
        try_path(walk, walk->dirs.items[i], (int)strlen(walk->dirs.items[i]), name, length, true);
    for (const char *const *dir = walk->toolkit->includes; *dir; dir++)
        try_path(walk, *dir, (int)strlen(*dir), name, length, false);
}

static bool names_header(const char *operand)
{
    return *operand == '"' || *operand == '<';
}

static void note_include(struct walk *walk, const char *includer, struct token operand)
{
    if (names_header(operand.text))
        follow(walk, includer, operand.text);
    else
        LIST_PUSH(walk->arena, walk->computed, (struct computed){includer, operand, 0});
}

static void note_macro(struct walk *walk, struct token name, const char *value)
{
    void **slot = map_slot(&walk->macros, walk->arena, name.text, name.length);
    struct macro *macro = *slot ? *slot : (*slot = ARENA_NEW(walk->arena, struct macro, 1));
    if (names_header(value))
        LIST_PUSH(walk->arena, macro->headers, value);
    else
        macro->other = true;
}

static void scan(struct walk *walk, const char *path, const char *text)
{
    for (struct token line = token_first(text); line.kind != TOKEN_END; line = token_after(line)) {
        if (line.kind != TOKEN_DIRECTIVE)
            continue;
        /* A copy, so that nothing which begins in it is followed beyond it. */
        struct token word = token_first(arena_strndup(walk->arena, line.text + 1, line.length - 1)),
                     operand = token_after(word);
        if (token_among(word, "include include_next import embed "))
            note_include(walk, path, operand);
        else if (token_is(word, "define"))
            note_macro(walk, operand, token_after(operand).text);
        for (; word.kind != TOKEN_END; word = token_after(word))
            if (token_among(word, "__has_include __has_include_next ") && token_is(token_after(word), "("))
                note_include(walk, path, token_after(token_after(word)));
    }
}

static void follow_computed(struct walk *walk)
{
    for (uint32_t i = 0; i < walk->computed.count; i++) {
        struct computed *include = &walk->computed.items[i];
        const struct macro *macro = map_get(&walk->macros, include->macro.text, include->macro.length);
        /* A macro that nobody defines stands under an #ifdef, or else the source does not compile. */
        if (macro ? macro->other : token_is(token_after(include->macro), "("))
            walk->out->complete = false;
        while (macro && include->followed < macro->headers.count)
            follow(walk, include->includer, macro->headers.items[include->followed++]);
    }
}

static void note_define(struct walk *walk, const char *define)
{
    const char *equals = strchr(define, '=');
    note_macro(walk, token_first(define), equals ? equals + 1 : "");
}

/* The value of an option that is written "-Ivalue", "-I value" or "--long=value"; else NULL. */
static const char *option_value(const char *const *option, const char *short_name, const char *long_name)
{
    const char *name = strncmp(*option, long_name, strlen(long_name)) == 0 ? long_name : short_name;
    if (strncmp(*option, name, strlen(name)) != 0)
        return NULL;
    const char *value = *option + strlen(name);
    return *value ? value + strspn(value, "= ") : option[1];
}

static void note_options(struct walk *walk, const struct compile_job *job)
{
    const char *value;
    for (const char *const *dir = job->include_dirs; dir && *dir; dir++)
        LIST_PUSH(walk->arena, walk->dirs, *dir);
    for (const char *const *define = job->defines; define && *define; define++)
        note_define(walk, *define);
    for (const char *const *option = job->options; option && *option; option++)
        if ((value = option_value(option, "-I", "--include-path")) ||
            (value = option_value(option, "-isystem", "--system-include")))
            LIST_PUSH(walk->arena, walk->dirs, value);
        else if ((value = option_value(option, "-D", "--define-macro")))
            note_define(walk, value);
    for (const char *const *option = job->options; option && *option; option++)
        if ((value = option_value(option, "-include", "--pre-include")))
            follow(walk, "", arena_printf(walk->arena, "\"%s\"", value));
}

void headers_find(struct headers *out, struct arena *arena, const struct toolkit *toolkit,
                  const struct compile_job *job)
{
    struct walk walk = {.out = out, .arena = arena, .toolkit = toolkit};
    *out = (struct headers){.complete = true};
    add_text(&walk, job->name, job->text, strlen(job->text));
    note_options(&walk, job);
    for (uint32_t done = 0; done < out->texts.count;) {
        for (; done < out->texts.count; done++)
            scan(&walk, walk.paths.items[done], out->texts.items[done]);
        follow_computed(&walk);
    }
}

bool headers_mention(const struct headers *headers, struct token word)
{
    for (uint32_t i = 0; i < headers->texts.count; i++)
        if (memmem(headers->texts.items[i], strlen(headers->texts.items[i]), word.text, word.length))
            return true;
    return false;
}
