/* A module's heading and its directives. */
#include "ptx/outline.h"

#include "ptx/scanner.h"
#include "ptx/words.h"

/* file = ".file" NUMBER STRING {"," NUMBER} */
static void scan_file(struct scanner *s)
{
    struct ptx_outline_file file = {.number = (uint32_t)scanner_number(s, UINT32_MAX)};
    file.rest = span_start(s);
    if (s->token.kind != PTX_TOKEN_STRING)
        scanner_expected(s, "a quoted file name");
    while (s->token.kind == PTX_TOKEN_STRING)
        advance(s);
    while (take(s, ","))
        scanner_number(s, UINT64_MAX);
    span_finish(s, &file.rest);
    LIST_PUSH(s->arena, s->files, file);
}

static void scan_target(struct scanner *s)
{
    struct ptx_outline *outline = s->outline;
    outline->target_line = s->token.line;
    do {
        if (s->token.kind != PTX_TOKEN_NAME)
            scanner_expected(s, "an architecture such as sm_90");
        uint32_t sm = ptx_skim_architecture(&s->token, &outline->variant);
        outline->sm = MAX(outline->sm, sm);
        outline->debug |= at(s, "debug");
        outline->texmode_independent |= at(s, "texmode_independent");
        advance(s);
    } while (take(s, ","));
    if (!outline->sm) {
        s->token = (struct ptx_token){.line = outline->target_line};
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "the .target names no architecture such as sm_90");
    }
}

static bool at_declaration(const struct scanner *s)
{
    static const char *const starts[] = {".visible", ".weak",   ".common", ".extern", ".entry", ".func", ".global",
                                         ".const",   ".shared", ".local",  ".tex",    ".param", ".reg"};
    for (size_t i = 0; i < ARRAY_LEN(starts); i++) {
        if (at(s, starts[i]))
            return true;
    }
    return false;
}

/* In a version after the newest, a directive that we do not know is passed on, not refused. */
static void scan_directive(struct scanner *s)
{
    struct ptx_span span = span_start(s);
    if (take(s, ".target")) {
        scan_target(s);
    } else if (take(s, ".address_size")) {
        s->outline->address_size = (uint32_t)scanner_number(s, 64);
    } else if (take(s, ".file")) {
        scan_file(s);
    } else if (take(s, ".section")) {
        advance(s);
        scanner_skip_group(s, "{", "}", NULL);
    } else if (take(s, ".alias")) {
        scan_alias(s);
    } else if (at(s, ".loc") || at(s, "@")) { /* "@@DWARF ..." is the oldest form of debug data */
        scanner_skip_line(s);
    } else if (at(s, ".version")) {
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "a second .version: give each module as an input of its own");
    } else if (at(s, ".pragma") ||
               (s->outline->version > PTX_NEWEST_VERSION && s->token.kind == PTX_TOKEN_DOTTED && !at_declaration(s))) {
        (at(s, ".pragma") ? scanner_skip_statement : scanner_skip_line)(s);
        span_finish(s, &span);
        LIST_PUSH(s->arena, s->pragmas, span);
    } else if (!take(s, ";")) {
        enum ptx_linkage linkage = ptx_linkage_of(&s->token);
        if (linkage != PTX_STATIC)
            advance(s);
        (at(s, ".entry") || at(s, ".func") ? scan_function : scan_variables)(s, linkage);
    }
}

/* module = ".version" NUMBER ".target" ... {directive} */
static void scan_module(struct scanner *s, const char *text, size_t length)
{
    struct ptx_outline *outline = s->outline = ARENA_NEW(s->arena, struct ptx_outline, 1);
    *outline = (struct ptx_outline){.text = text, .length = length, .address_size = 32};
    if (length > INT32_MAX)
        scanner_fail(s, GANTRY_ERROR_BAD_IMAGE, "the PTX is larger than the limit of 2 GiB");
    s->lexer = ptx_lexer_start(text, length);
    advance(s);
    outline->version_line = s->token.line;
    if (!take(s, ".version"))
        scanner_fail(s, GANTRY_ERROR_BAD_IMAGE, "PTX must begin with .version");
    if (!(outline->version = ptx_skim_version(&s->token)))
        scanner_expected(s, "a version such as 8.0");
    advance(s);
    expect(s, ".target");
    scan_target(s);
    while (s->token.kind != PTX_TOKEN_END)
        scan_directive(s);
    outline->symbols = s->symbols.items;
    outline->symbol_count = s->symbols.count;
    outline->files = s->files.items;
    outline->file_count = s->files.count;
    outline->pragmas = s->pragmas.items;
    outline->pragma_count = s->pragmas.count;
}

static bool try_scan(struct scanner *s, const char *text, size_t length)
{
    if (setjmp(*s->arena->escape))
        return false;
    scan_module(s, text, length);
    return true;
}

gantry_error *ptx_outline(const struct ptx_outline **out, struct arena *arena, const char *name, const char *text,
                          size_t length)
{
    struct scanner scanner = {.arena = arena, .name = name};
    jmp_buf escape, *outer = arena->escape;
    arena->escape = &escape;
    bool scanned = try_scan(&scanner, text, length);
    arena->escape = outer;
    if (!scanned)
        return scanner.error ? scanner.error : error_no_memory();
    *out = scanner.outline;
    return NULL;
}
