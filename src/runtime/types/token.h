/* C++ text as tokens, without preprocessing. Any text has tokens, and comments are dropped.
 * Everything in types/ and source/ allocates from an arena that has an escape. */
#pragma once

#include "base/arena.h"

#include <string.h>

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_LITERAL,   /* a string or a character */
    TOKEN_DIRECTIVE, /* from # to the end of its logical line */
    TOKEN_MARK       /* "::", or any other single byte */
};

struct token {
    const char *text;
    size_t length;
    enum token_kind kind;
};

/* The first token at or after `text`. The next one is at `text + length` of the result. */
struct token token_first(const char *text);

static inline struct token token_after(struct token token)
{
    return token_first(token.text + token.length);
}

static inline bool token_is(struct token token, const char *text)
{
    return strncmp(token.text, text, token.length) == 0 && !text[token.length];
}

/* Whether the token is one of the words in `list`, which has a space after each. */
bool token_among(struct token token, const char *list);
/* The bracket that closes `open`, which is one of ( [ { <; or the end of the text. */
struct token token_closing(struct token open);
/* The same, or else the first token from `end` on. */
struct token token_closing_before(struct token open, const char *end);
/* The next comma or closing bracket outside all brackets, from `token` on; or the end of the text. */
struct token token_item_end(struct token token);

typedef LIST(const char *) string_list;

char *strings_join(struct arena *arena, const string_list *strings, const char *separator);
