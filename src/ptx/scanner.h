/* What the parts of the outline's scanner share. Private to this folder.
 * An error, or running out of memory, jumps back to ptx_outline(). */
#pragma once

#include "base/map.h"
#include "ptx/outline.h"
#include "ptx/skim.h"

struct scanner {
    struct arena *arena;
    const char *name;
    struct ptx_lexer lexer;
    struct ptx_token token; /* the current one, which the lexer has passed */
    uint32_t consumed;      /* where the one before it ends */
    gantry_error *error;
    struct ptx_outline *outline;
    struct map indices; /* a symbol's name to its index + 1 */
    LIST(struct ptx_symbol) symbols;
    LIST(uint8_t) written_linkages; /* of each symbol's first declaration */
    LIST(struct ptx_outline_file) files;
    LIST(struct ptx_span) pragmas;

    /* Of the body or the initialiser being scanned. */
    LIST(struct ptx_reference) references;
    LIST(uint32_t) hidden_at; /* for each symbol, the depth of a local name that hides it, or 0 */
    LIST(uint32_t) hidden;    /* those symbols, the innermost last */
};

/* scanner.c: tokens and errors. */

_Noreturn void scanner_fail(struct scanner *s, gantry_error_code code, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void scanner_expected(struct scanner *s, const char *what);
uint64_t scanner_number(struct scanner *s, uint64_t limit);
const char *scanner_name(struct scanner *s);
bool scanner_take_space(struct scanner *s, uint8_t *space);
/* Moves past a bracketed group. Returns whether `word` stands in it. */
bool scanner_skip_group(struct scanner *s, const char *open, const char *close, const char *word);
void scanner_skip_line(struct scanner *s);
void scanner_skip_statement(struct scanner *s);

static inline uint32_t here(const struct scanner *s)
{
    return (uint32_t)(s->token.text - s->outline->text);
}

static inline void advance(struct scanner *s)
{
    s->consumed = (uint32_t)(s->lexer.next - s->outline->text);
    s->token = ptx_lex(&s->lexer);
}

static inline bool at(const struct scanner *s, const char *text)
{
    return ptx_token_is(&s->token, text);
}

static inline bool take(struct scanner *s, const char *text)
{
    if (!at(s, text))
        return false;
    advance(s);
    return true;
}

static inline void expect(struct scanner *s, const char *text)
{
    if (!take(s, text))
        scanner_expected(s, arena_printf(s->arena, "'%s'", text));
}

static inline struct ptx_span span_start(const struct scanner *s)
{
    return (struct ptx_span){here(s), here(s), s->token.line};
}

static inline void span_finish(const struct scanner *s, struct ptx_span *span)
{
    span->end = MAX(span->begin, s->consumed);
}

/* scan_symbols.c */

/* The index of the symbol, which is added as undefined if it is new. */
uint32_t scanner_declare(struct scanner *s, const struct ptx_symbol *symbol);
/* The symbol gets the references that were noted since the last definition. */
void scanner_define(struct scanner *s, uint32_t index, struct ptx_symbol symbol);
/* Notes the current token, if it names a symbol. */
void scanner_note_reference(struct scanner *s);
void scan_body(struct scanner *s, const struct ptx_symbol *function);
void scan_alias(struct scanner *s);

/* scan_declarations.c */

void scan_function(struct scanner *s, enum ptx_linkage linkage);
void scan_variables(struct scanner *s, enum ptx_linkage linkage);
