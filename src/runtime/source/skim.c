#include "runtime/source/skim.h"

#include "runtime/types/parse.h"

#define QUALIFIERS \
    "const volatile restrict __restrict __restrict__ __grid_constant__ struct class enum union typename mutable "
#define TYPE_WORDS "void bool char short int long float double signed unsigned "
#define ATTRIBUTES "__launch_bounds__ __attribute__ __cluster_dims__ __maxnreg__ __align__ alignas __declspec "

enum { SCOPE_LIMIT = 32 };

/* A struct is read once more for each that it lies in, and a bracket that never closes, as under #if 0, is followed to
 * the end of the text. So looking ahead has a budget in proportion to the text. Past it, types stay opaque. */
enum { LOOKAHEAD_PER_BYTE = 16, LOOKAHEAD_AT_LEAST = 1 << 16 };

static void charge(struct skim *skim, struct token from, struct token to)
{
    skim->lookahead -= MIN((size_t)(to.text - from.text), skim->lookahead);
}

static const char *spelling(struct skim *skim, struct token token)
{
    return arena_strndup(skim->arena, token.text, token.length);
}

static struct token skip_attributes(struct token token)
{
    for (;;) {
        struct token next = token_after(token);
        if (token_among(token, ATTRIBUTES) && token_is(next, "("))
            token = token_after(token_closing(next));
        else if (token_is(token, "[") && token_is(next, "["))
            token = token_after(token_closing(token));
        else
            return token;
    }
}

/* The name that one declarator declares, from `token` up to `end`; of the kind TOKEN_END if it has none.
 * It is the last word, unless that is all the type there is. */
static struct token declared_name(struct token token, const char *end, bool has_type)
{
    const struct token none = token_first("");
    struct token name = none;
    bool qualified = false;
    for (; (token = skip_attributes(token)).text < end && !token_among(token, "= [ { ) : ");
         token = token_after(token)) {
        if (token_is(token, "<") || (token_is(token, "(") && !token_among(token_after(token), "* & "))) {
            token = token_closing_before(token, end);
            name = none;
        } else if (token.kind == TOKEN_WORD && !token_among(token, QUALIFIERS)) {
            name = has_type && !qualified && !token_among(token, TYPE_WORDS) ? token : none;
            has_type = true;
        } else if (token_among(token, "* & :: ")) {
            name = none;
        }
        qualified = token_is(token, "::");
    }
    return name;
}

/* NULL where no parameter has a name. */
static const char *names_of(struct skim *skim, const string_list *params)
{
    string_list names = {0};
    bool any = false;
    for (uint32_t i = 0; i < params->count; i++) {
        const char *param = params->items[i];
        struct token name = declared_name(token_first(param), param + strlen(param), false);
        any |= name.kind == TOKEN_WORD;
        LIST_PUSH(skim->arena, names, name.kind == TOKEN_WORD ? spelling(skim, name) : "_");
    }
    return any ? arena_printf(skim->arena, "(%s)", strings_join(skim->arena, &names, ",")) : NULL;
}

/* From __global__ to the parameters: the last word before a bracket, since a macro may come between. */
static struct token skim_kernel(struct skim *skim, struct token token, const char *scope, bool is_template)
{
    struct token name = token_first(""), open = name;
    for (; token.kind != TOKEN_END && !token_among(token, "{ ; } "); token = skip_attributes(token_after(token))) {
        struct token next = token_after(token);
        if (token_is(next, "<") && skim->lookahead) {
            next = token_after(token_closing(next));
            charge(skim, token, next);
        }
        if (token.kind == TOKEN_WORD && token_is(next, "(") && !token_among(token, "noexcept requires throw ")) {
            name = token;
            open = next;
            token = token_closing(open);
        }
    }
    if (name.kind == TOKEN_WORD) {
        struct skimmed_kernel *kernel = ARENA_NEW(skim->arena, struct skimmed_kernel, 1);
        void **slot = map_slot(&skim->kernels, skim->arena, name.text, name.length);
        string_list params = split_parameters(skim->arena, open.text);
        *kernel = (struct skimmed_kernel){scope, is_template, params, names_of(skim, &params), *slot};
        *slot = kernel;
    }
    return token;
}

static void add_member(struct skim *skim, struct skimmed_type *type, struct token name)
{
    if (name.kind != TOKEN_WORD)
        return;
    void **named = map_slot(&type->named, skim->arena, name.text, name.length);
    if (!*named)
        LIST_PUSH(skim->arena, type->members, spelling(skim, name));
    *named = type;
}

/* The last token of the member that begins here: a semicolon, or the end of a function's body. */
static struct token member_end(struct token token, bool *is_data, struct skimmed_type *type)
{
    bool function = false, initialised = false, is_type = token_among(token, "struct class enum union ");
    *is_data = true;
    for (struct token before = token; token.kind != TOKEN_END && !token_among(token, "; } ");
         before = token, token = skip_attributes(token_after(token))) {
        if (token_among(token, "static typedef using friend template operator static_assert "))
            *is_data = false;
        function |= token_is(token, "operator") ||
                    (token_is(token, "(") && !initialised && !token_is(before, ")") &&
                     !token_among(before, "decltype ") && !token_among(token_after(token), "* & "));
        initialised |= token_is(token, "=");
        type->irregular |=
            token_is(token, "virtual") || (token_is(token, ":") && !function && !initialised && !is_type);
        /* A type that is defined here is a member only if a name follows, and such a member is beyond us. */
        if (is_type && token_is(token, "{")) {
            bool unnamed = token_among(before, "struct class union ");
            type->irregular |= unnamed || !token_is(token_after(token_closing(token)), ";");
            *is_data = false;
        }
        if (!token_among(token, "( [ { "))
            continue;
        bool body = function && token_is(token, "{");
        token = token_closing(token);
        if (body && !token_among(token_after(token), ", { "))
            break;
    }
    *is_data &= !function;
    return token;
}

/* Returns the end of the body. */
static struct token skim_members(struct skim *skim, struct skimmed_type *type, struct token token)
{
    while ((token = skip_attributes(token_after(token))).kind != TOKEN_END && !token_is(token, "}")) {
        if (token.kind == TOKEN_DIRECTIVE) {
            type->conditional = true;
            continue;
        }
        if (token_among(token, "public private protected : "))
            continue;
        bool is_data;
        struct token last = member_end(token, &is_data, type);
        for (bool first = true; is_data && token.text < last.text; first = false) {
            struct token end = token_item_end(token);
            add_member(skim, type, declared_name(token, end.text, !first));
            token = token_after(end);
        }
        token = last;
    }
    return token;
}

/* After struct, class, union or enum. An unnamed type takes the name that a typedef gives it.
 * Returns how far it read. */
static struct token skim_type(struct skim *skim, struct token keyword)
{
    struct token name = skip_attributes(token_after(keyword)), open = name;
    if (name.kind == TOKEN_WORD)
        open = token_after(name);
    if (token_among(name, "class struct ")) {
        name = open;
        open = token_after(name);
    }
    if (token_is(open, "<"))
        open = token_after(token_closing(open));
    if (token_is(open, "final"))
        open = token_after(open);
    bool derived = token_is(open, ":");
    if (!derived && !token_is(open, "{"))
        return open;
    if (name.kind != TOKEN_WORD && !derived)
        name = skip_attributes(token_after(token_closing(open)));
    struct token furthest = name.text > open.text ? name : open;
    if (name.kind != TOKEN_WORD)
        return furthest;
    void **slot = map_slot(&skim->types, skim->arena, name.text, name.length);
    bool again = *slot;
    struct skimmed_type *type = again ? *slot : (*slot = ARENA_NEW(skim->arena, struct skimmed_type, 1));
    type->conditional |= again;
    type->is_enum |= token_is(keyword, "enum");
    type->irregular |= derived || token_is(keyword, "union");
    struct token end = type->is_enum || type->irregular ? open : skim_members(skim, type, open);
    return end.text > furthest.text ? end : furthest;
}

/* Where the walk through a text stands. */
struct nest {
    size_t depth;
    const char *scopes[SCOPE_LIMIT]; /* for each depth of braces */
};

static const char *scope_of(const struct nest *nest)
{
    return nest->scopes[MIN(nest->depth, SCOPE_LIMIT - 1)];
}

static void enter(struct nest *nest, const char *scope)
{
    if (++nest->depth < SCOPE_LIMIT)
        nest->scopes[nest->depth] = scope;
}

static struct token skim_namespace(struct skim *skim, struct nest *nest, struct token token)
{
    const char *scope = scope_of(nest);
    for (size_t parts = 0; (token = token_after(token)).kind == TOKEN_WORD || token_is(token, "::"); parts++)
        if (token.kind == TOKEN_WORD && parts < SCOPE_LIMIT)
            scope = arena_printf(skim->arena, "%s%s::", scope, spelling(skim, token));
    if (token_is(token, "{"))
        enter(nest, scope);
    return token;
}

void skim_text(struct skim *skim, const char *text)
{
    struct nest nest = {.scopes = {""}};
    bool is_template = false;
    skim->lookahead = LOOKAHEAD_AT_LEAST + LOOKAHEAD_PER_BYTE * strlen(text);
    struct token before = token_first("");
    for (struct token token = token_first(text); token.kind != TOKEN_END; before = token, token = token_after(token)) {
        if (token_is(token, "__global__"))
            token = skim_kernel(skim, token, scope_of(&nest), is_template);
        if (token_is(token, "namespace"))
            token = skim_namespace(skim, &nest, token);
        else if (token_among(token, "struct class union enum ") && !token_is(before, "enum"))
            charge(skim, token, skim->lookahead ? skim_type(skim, token) : token);
        else if (token_is(token, "{"))
            enter(&nest, scope_of(&nest));
        else if (token_is(token, "}") && nest.depth)
            nest.depth--;
        else if (token.kind == TOKEN_WORD)
            *map_slot(&skim->words, skim->arena, token.text, token.length) = skim;
        is_template = token_is(token, "template") || (is_template && !token_among(token, "; { } "));
    }
}

/* How many of a demangled type's tokens a parameter's text has too, less those of its marks that the type lacks. */
static int likeness(const char *type, const char *param)
{
    int score = 0;
    for (struct token wanted = token_first(type); wanted.kind != TOKEN_END; wanted = token_after(wanted))
        for (struct token token = token_first(param); token.kind != TOKEN_END; token = token_after(token))
            if (token.length == wanted.length && memcmp(token.text, wanted.text, token.length) == 0) {
                score++;
                break;
            }
    return score - (strchr(param, '*') && !strchr(type, '*'));
}

const char *skim_names(struct skim *skim, const char *scope, const char *name, const string_list *types)
{
    enum { SAME_SCOPE = 1000 };
    const char *best = NULL;
    int best_score = 0;
    bool tied = false;
    for (const struct skimmed_kernel *kernel = map_get(&skim->kernels, name, strlen(name)); kernel;
         kernel = kernel->next) {
        const char *names = kernel->params.count == types->count ? kernel->names : NULL;
        if (!names)
            continue;
        int score = strcmp(kernel->scope, scope) == 0 ? SAME_SCOPE : 0;
        for (uint32_t i = 0; i < types->count; i++)
            score += likeness(types->items[i], kernel->params.items[i]);
        if (best && score == best_score) {
            tied |= strcmp(names, best) != 0;
        } else if (!best || score > best_score) {
            best = names;
            best_score = score;
            tied = false;
        }
    }
    return tied ? NULL : best;
}
