/* Finds the headers that a source may include, without a compiler, so that the cache can be asked first.
 * Conditions are not evaluated: every #include counts, in every folder that could answer it. */
#pragma once

#include "base/escape.h"
#include "cuda/compiler.h"
#include "runtime/types/token.h"

struct headers {
    string_list texts;         /* the source, and the user's headers; not the toolkit's */
    struct cache_key contents; /* of those texts, and of the toolkit's headers that they name */
    bool complete;             /* false where a macro that could not be followed names a header */
};

void headers_find(struct headers *out, struct arena *arena, const struct toolkit *toolkit,
                  const struct compile_job *job);
/* Whether any of the texts holds the word. */
bool headers_mention(const struct headers *headers, struct token word);
