/* The outline's reading of tokens, and its errors. */
#include "ptx/scanner.h"

void scanner_fail(struct scanner *s, gantry_error_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    s->error = error_at_v(code, (struct place){s->name, s->token.line, s->token.column}, format, args);
    va_end(args);
    longjmp(*s->arena->escape, 1);
}

void scanner_expected(struct scanner *s, const char *what)
{
    if (s->token.kind == PTX_TOKEN_END)
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "expected %s, but the text ends: it may have been cut short", what);
    if (s->token.kind == PTX_TOKEN_BAD && s->token.text[0] == '/')
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "a comment never ends");
    unsigned char first = (unsigned char)s->token.text[0];
    if (first < ' ' || first > '~')
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "expected %s, found the byte 0x%02x", what, first);
    scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "expected %s, found '%.*s'", what, (int)MIN(s->token.length, 60),
                 s->token.text);
}

uint64_t scanner_number(struct scanner *s, uint64_t limit)
{
    uint64_t value;
    if (!ptx_skim_number(&s->token, &value))
        scanner_expected(s, "a whole number");
    if (value > limit)
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "%.*s is too large here", (int)s->token.length, s->token.text);
    advance(s);
    return value;
}

const char *scanner_name(struct scanner *s)
{
    if (s->token.kind != PTX_TOKEN_NAME)
        scanner_expected(s, "a name");
    const char *name = arena_strndup(s->arena, s->token.text, s->token.length);
    advance(s);
    return name;
}

bool scanner_skip_group(struct scanner *s, const char *open, const char *close, const char *word)
{
    bool found = false;
    expect(s, open);
    for (size_t depth = 1; depth; advance(s)) {
        if (s->token.kind == PTX_TOKEN_END)
            expect(s, close);
        depth = depth + at(s, open) - at(s, close);
        found |= word && at(s, word);
    }
    return found;
}

void scanner_skip_line(struct scanner *s)
{
    for (uint32_t line = s->token.line; s->token.kind != PTX_TOKEN_END && s->token.line == line;)
        advance(s);
}

void scanner_skip_statement(struct scanner *s)
{
    while (s->token.kind != PTX_TOKEN_END && !at(s, ";"))
        advance(s);
    expect(s, ";");
}

bool scanner_take_space(struct scanner *s, uint8_t *space)
{
    static const struct {
        const char *spelling;
        enum ptx_space space;
    } spaces[] = {{".global", PTX_GLOBAL}, {".const", PTX_CONST}, {".shared", PTX_SHARED}, {".local", PTX_LOCAL},
                  {".param", PTX_PARAM},   {".reg", PTX_REG},     {".tex", PTX_GLOBAL}};
    for (size_t i = 0; s->token.kind == PTX_TOKEN_DOTTED && i < ARRAY_LEN(spaces); i++) {
        if (take(s, spaces[i].spelling)) {
            *space = spaces[i].space;
            return true;
        }
    }
    return false;
}
