/* Symbols by the names that their source gives them. */
#include "link/internal.h"

#include "base/demangle.h"
#include "base/escape.h"
#include "base/nearest.h"

enum { MAX_CANDIDATES_LISTED = 12 };
enum { RANK_UNQUALIFIED = 1, RANK_WITHOUT_ARGUMENTS, RANK_QUALIFIED, RANK_SYMBOL, RANK_RENAMED };

const char *kind_name(enum ptx_symbol_kind kind)
{
    return kind == PTX_SYMBOL_KERNEL ? "kernel" : kind == PTX_SYMBOL_FUNCTION ? "device function" : "variable";
}

static size_t word_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$");
}

/* Without spaces. The loose form also drops what people write otherwise than the demangler does: the place of
 * `const`, the `int` of `unsigned int`, and the suffix of 4u. */
static const char *normalise(struct arena *arena, const char *text, size_t length, bool loose)
{
    char *copy = arena_strndup(arena, text, length), *out = copy;
    bool after_unsigned = false;
    for (const char *in = copy; *in;) {
        size_t word = word_length(in), kept = word ? word : *in != ' ';
        if (loose && word) {
            if (*in >= '0' && *in <= '9')
                kept = strspn(in, "0123456789");
            if ((word == 5 && !memcmp(in, "const", 5)) || (after_unsigned && word == 3 && !memcmp(in, "int", 3)))
                kept = 0;
            after_unsigned = word == 8 && !memcmp(in, "unsigned", 8);
        } else if (*in != ' ') {
            after_unsigned = false;
        }
        memmove(out, in, kept);
        out += kept;
        in += MAX(word, 1);
    }
    *out = '\0';
    return copy;
}

struct name_query name_query(struct arena *arena, const char *text)
{
    struct name_query query = {.text = text};
    text += strncmp(text, "::", 2) ? 0 : 2;
    struct demangled_parts parts = demangled_parts(text);
    query.stem = arena_strndup(arena, text + parts.name, word_length(text + parts.name));
    query.exact = normalise(arena, text, strlen(text), false);
    query.loose = normalise(arena, text, strlen(text), true);
    return query;
}

static unsigned rank_spelling(struct arena *arena, const char *wanted, const char *plain, bool loose)
{
    struct demangled_parts parts = demangled_parts(plain);
    const size_t ends[] = {strlen(plain), parts.parameters, parts.arguments};
    if (!strcmp(wanted, normalise(arena, plain, ends[0], loose)))
        return RANK_QUALIFIED;
    unsigned rank = 0;
    for (size_t i = 0; i < ARRAY_LEN(ends); i++) {
        const char *form = normalise(arena, plain + parts.scope, ends[i] - parts.scope, loose);
        size_t length = strlen(form), wanted_length = strlen(wanted);
        if (length < wanted_length || strcmp(form + length - wanted_length, wanted) != 0)
            continue;
        if (length == wanted_length)
            return i < 2 ? RANK_QUALIFIED : RANK_WITHOUT_ARGUMENTS;
        if (form[length - wanted_length - 1] == ':')
            rank = RANK_UNQUALIFIED;
    }
    return rank;
}

unsigned name_rank(struct arena *arena, const struct name_query *query, const struct ptx_symbol *symbol)
{
    unsigned rank = RANK_SYMBOL;
    bool exact = true;
    if (strcmp(query->text, symbol->name) != 0) {
        if (!*query->stem || (!strstr(symbol->name, query->stem) && strcmp(query->stem, "operator") != 0))
            return 0;
        const char *plain = demangle_in(arena, symbol->name);
        exact = (rank = rank_spelling(arena, query->exact, plain, false));
        if (!exact)
            rank = rank_spelling(arena, query->loose, plain, true);
    }
    /* Of two with one and the same name, the one that all files see is meant. */
    bool shadowed = rank == RANK_SYMBOL && symbol->linkage == PTX_STATIC;
    return rank ? 4 * rank + 2 * exact + !shadowed : 0;
}

struct search {
    struct arena arena;
    struct text text;
    const struct link *link;
    enum ptx_symbol_kind kind;
    struct name_query query;
    LIST(const struct link_symbol *) matches;
};

static void match(struct search *search, const struct link_symbol *symbols, uint32_t count, enum ptx_symbol_kind kind)
{
    unsigned best = 1;
    search->matches.count = 0;
    for (const struct link_symbol *symbol = symbols; count && symbol < symbols + count; symbol++) {
        if (symbol->declaration->kind != kind)
            continue;
        bool renamed = symbol->name != symbol->declaration->name && !strcmp(symbol->name, search->query.text);
        unsigned rank = renamed ? 4 * RANK_RENAMED : name_rank(&search->arena, &search->query, symbol->declaration);
        rank = rank ? 2 * rank + !symbol->from_library : 0;
        if (rank > best)
            search->matches.count = 0;
        if (rank >= best)
            LIST_PUSH(&search->arena, search->matches, symbol);
        best = MAX(best, rank);
    }
}

static gantry_error *not_found(struct search *search, const char *message)
{
    if (search->text.failed)
        return error_no_memory();
    gantry_error *err = error_new(GANTRY_ERROR_NOT_FOUND, "%s", message);
    return search->text.length ? error_with_fix(err, "%s", search->text.data) : err;
}

static gantry_error *ambiguous(struct search *search)
{
    text_puts(&search->text, "name one of these, by the name on its left or its right:");
    for (uint32_t i = 0; i < MIN(search->matches.count, MAX_CANDIDATES_LISTED); i++) {
        const struct link_symbol *symbol = search->matches.items[i];
        text_printf(&search->text, "\n    %s  in %s  %s", demangle_in(&search->arena, symbol->declaration->name),
                    symbol->unit->name, symbol->name);
    }
    if (search->matches.count > MAX_CANDIDATES_LISTED)
        text_printf(&search->text, "\n    and %u more", search->matches.count - MAX_CANDIDATES_LISTED);
    return not_found(search, arena_printf(&search->arena, "%s is ambiguous: %u %ss have that name", search->query.text,
                                          search->matches.count, kind_name(search->kind)));
}

static void offer_all(struct search *search, struct nearest *nearest, const struct link_symbol *symbols, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (symbols[i].declaration->kind != search->kind || symbols[i].declaration->name[0] == '$')
            continue;
        const char *plain = demangle_in(&search->arena, symbols[i].declaration->name);
        struct demangled_parts parts = demangled_parts(plain);
        nearest_offer_as(nearest, plain + parts.name, parts.arguments - parts.name, plain + parts.scope);
    }
}

static gantry_error *miss(struct search *search)
{
    const struct link *link = search->link;
    const char *name = search->query.text, *kind = kind_name(search->kind);
    match(search, link->left_out, link->left_out_count, search->kind);
    if (search->matches.count)
        return error_copy(search->matches.items[0]->why);

    const char *message = arena_printf(&search->arena, "no %s is named %s", kind, name);
    for (enum ptx_symbol_kind other = PTX_SYMBOL_KERNEL; other <= PTX_SYMBOL_VARIABLE; other++) {
        match(search, link->symbols, link->symbol_count, other);
        if (search->matches.count)
            message = arena_printf(&search->arena, "%s is a %s, not a %s", demangle_in(&search->arena, name),
                                   kind_name(other), kind);
    }
    struct nearest nearest = {.wanted = name_query(&search->arena, demangle_in(&search->arena, name)).stem};
    offer_all(search, &nearest, link->symbols, link->symbol_count);
    offer_all(search, &nearest, link->left_out, link->left_out_count);
    if (nearest.count) {
        text_puts(&search->text, "did you mean ");
        nearest_list(&nearest, &search->text);
        text_puts(&search->text, "?");
    } else {
        text_printf(&search->text, "add the file that defines it: the inputs hold no %s at all", kind);
    }
    return not_found(search, message);
}

static gantry_error *find(struct arena *arena, void *context)
{
    struct search *search = context;
    search->query = name_query(arena, search->query.text);
    match(search, search->link->symbols, search->link->symbol_count, search->kind);
    return search->matches.count == 1 ? NULL : search->matches.count ? ambiguous(search) : miss(search);
}

gantry_error *link_find(const struct link_symbol **out, const struct link *link, enum ptx_symbol_kind kind,
                        const char *name)
{
    struct search search = {.link = link, .kind = kind, .query.text = name};
    gantry_error *err = arena_guard(&search.arena, find, &search);
    if (!err)
        *out = search.matches.items[0];
    arena_release(&search.arena);
    text_release(&search.text);
    return err;
}
