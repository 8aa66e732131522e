/* Reads names from a source that no compiler tells: those of kernels' parameters, and of structs' members.
 * It knows no macros and no types, so it only proposes: every type and offset is then asked of the compiler. */
#pragma once

#include "base/map.h"
#include "runtime/types/token.h"

struct skimmed_kernel {
    const char *scope; /* "ns::", or "" */
    bool is_template;
    string_list params;          /* the text of each */
    const char *names;           /* as skim_names() gives them; NULL where no parameter has one */
    struct skimmed_kernel *next; /* another of the same name */
};

struct skimmed_type {
    bool is_enum;
    bool irregular;   /* it has a base, a union or a bit-field, so its members do not describe it */
    bool conditional; /* some members may not exist */
    string_list members;
    struct map named; /* the same, as a set */
};

/* Each map is by the name without its scope. A zeroed struct with an arena is empty. */
struct skim {
    struct arena *arena;
    struct map kernels, types, words;
    size_t lookahead; /* the bytes that may still be read ahead of the walk through a text */
};

void skim_text(struct skim *skim, const char *text);
/* A note of the kind "names" for a kernel with these demangled parameter types, or NULL where the source is not clear.
 */
const char *skim_names(struct skim *skim, const char *scope, const char *name, const string_list *types);
