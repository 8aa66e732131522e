#include "runtime/types/token.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool in_word(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' || (c & 0x80);
}

/* The length of a backslash and its newline, or 0. */
static size_t splice(const char *c)
{
    return c[0] != '\\' ? 0 : c[1] == '\n' ? 2 : c[1] == '\r' && c[2] == '\n' ? 3 : 0;
}

static const char *skip_comment(const char *c)
{
    if (c[0] == '/' && c[1] == '*') {
        const char *end = strstr(c + 2, "*/");
        return end ? end + 2 : c + strlen(c);
    }
    if (c[0] == '/' && c[1] == '/')
        while (*c && *c != '\n')
            c += MAX(splice(c), 1);
    return c;
}

/* A stray quote, as in text under #if 0, reaches only to the end of its line. */
static const char *skip_quoted(const char *c)
{
    char quote = *c++;
    while (*c && *c != quote && *c != '\n')
        c += splice(c) ? splice(c) : 1 + (size_t)(c[0] == '\\' && c[1]);
    return c + (*c == quote);
}

/* R"tag( ... )tag", from its first quote. */
static const char *skip_raw(const char *quote)
{
    enum { LONGEST_TAG = 16 };
    const char *tag = quote + 1, *open = memchr(tag, '(', strnlen(tag, LONGEST_TAG + 1));
    if (!open)
        return skip_quoted(quote);
    size_t length = (size_t)(open - tag);
    for (const char *c = open; (c = strchr(c + 1, ')'));)
        if (strncmp(c + 1, tag, length) == 0 && c[length + 1] == '"')
            return c + length + 2;
    return quote + strlen(quote);
}

static const char *skip_directive(const char *c)
{
    while (*c && *c != '\n') {
        const char *next = *c == '"' ? skip_quoted(c) : skip_comment(c);
        c = next != c ? next : c + MAX(splice(c), 1);
    }
    return c;
}

struct token token_first(const char *text)
{
    const char *before;
    do {
        before = text;
        while (*text && (unsigned char)*text <= ' ')
            text++;
        text = skip_comment(text + splice(text));
    } while (text != before);
    const char *end = text + 1;
    enum token_kind kind = TOKEN_MARK;
    if (!*text)
        return (struct token){text, 0, TOKEN_END};
    if (in_word(*text)) {
        kind = is_digit(*text) ? TOKEN_NUMBER : TOKEN_WORD;
        while (in_word(*end) || (kind == TOKEN_NUMBER && (*end == '.' || *end == '\'')))
            end++;
        if (*end == '"' && token_among((struct token){text, (size_t)(end - text), kind}, "R LR uR UR u8R ")) {
            kind = TOKEN_LITERAL;
            end = skip_raw(end);
        }
    } else if (*text == '"' || *text == '\'') {
        kind = TOKEN_LITERAL;
        end = skip_quoted(text);
    } else if (*text == '#') {
        kind = TOKEN_DIRECTIVE;
        end = skip_directive(text);
    } else if (text[0] == ':' && text[1] == ':') {
        end++;
    }
    return (struct token){text, (size_t)(end - text), kind};
}

bool token_among(struct token token, const char *list)
{
    for (const char *end; (end = strchr(list, ' ')); list = end + 1)
        if ((size_t)(end - list) == token.length && memcmp(list, token.text, token.length) == 0)
            return true;
    return false;
}

/* How a token changes the depth. Within round, square or curly brackets, < and > may be operators, and are ignored. */
static void follow(struct token token, size_t *brackets, size_t *angles)
{
    if (token.kind != TOKEN_MARK)
        return;
    if (strchr("([{", *token.text))
        ++*brackets;
    else if (*brackets && strchr(")]}", *token.text))
        --*brackets;
    else if (!*brackets && *token.text == '<')
        ++*angles;
    else if (!*brackets && *angles && *token.text == '>')
        --*angles;
}

struct token token_closing_before(struct token open, const char *end)
{
    size_t brackets = 0, angles = 0;
    for (;; open = token_after(open)) {
        follow(open, &brackets, &angles);
        if (open.kind == TOKEN_END || (!brackets && !angles) || (end && open.text >= end))
            return open;
    }
}

struct token token_closing(struct token open)
{
    return token_closing_before(open, NULL);
}

struct token token_item_end(struct token token)
{
    size_t brackets = 0, angles = 0;
    for (; token.kind != TOKEN_END; token = token_after(token)) {
        if (token.kind == TOKEN_MARK && !brackets && strchr(angles ? ")]};" : ")]};,>", *token.text))
            break;
        follow(token, &brackets, &angles);
    }
    return token;
}

char *strings_join(struct arena *arena, const string_list *strings, const char *separator)
{
    size_t length = 0;
    for (uint32_t i = 0; i < strings->count; i++)
        length += strlen(strings->items[i]) + strlen(separator);
    char *joined = arena_alloc(arena, length + 1, 1), *end = joined;
    for (uint32_t i = 0; i < strings->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), strings->items[i]);
    return joined;
}
