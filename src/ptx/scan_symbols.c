/* The outline's symbols, and the names in bodies that refer to them. */
#include "ptx/scanner.h"

static bool find_symbol(const struct scanner *s, const char *name, size_t length, uint32_t *index)
{
    uintptr_t found = (uintptr_t)map_get(&s->indices, name, length);
    *index = (uint32_t)found - 1;
    return found;
}

uint32_t scanner_declare(struct scanner *s, const struct ptx_symbol *symbol)
{
    void **slot = map_slot(&s->indices, s->arena, symbol->name, strlen(symbol->name));
    if (!*slot) {
        LIST_PUSH(s->arena, s->symbols, *symbol);
        LIST_PUSH(s->arena, s->hidden_at, 0);
        LIST_PUSH(s->arena, s->written_linkages, symbol->linkage);
        s->symbols.items[s->symbols.count - 1].linkage = PTX_EXTERN;
        *slot = (void *)(uintptr_t)s->symbols.count;
    }
    uint32_t index = (uint32_t)(uintptr_t)*slot - 1;
    const struct ptx_symbol *known = &s->symbols.items[index];
    if (known->kind != symbol->kind) {
        s->token = (struct ptx_token){.line = symbol->line};
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "%s is declared as something else on line %u", symbol->name,
                     known->line);
    }
    return index;
}

void scanner_define(struct scanner *s, uint32_t index, struct ptx_symbol symbol)
{
    struct ptx_symbol *known = &s->symbols.items[index];
    if (known->linkage != PTX_EXTERN) {
        s->token = (struct ptx_token){.line = symbol.line};
        scanner_fail(s, GANTRY_ERROR_INVALID_PTX, "%s is already defined, on line %u", symbol.name, known->line);
    }
    symbol.references = s->references.items;
    symbol.reference_count = s->references.count;
    *known = symbol;
    s->references.items = NULL;
    s->references.count = s->references.capacity = 0;
}

void scanner_note_reference(struct scanner *s)
{
    uint32_t index;
    if (s->token.kind == PTX_TOKEN_NAME && find_symbol(s, s->token.text, s->token.length, &index) &&
        !s->hidden_at.items[index])
        LIST_PUSH(s->arena, s->references, (struct ptx_reference){index, here(s), s->token.line});
}

static void hide(struct scanner *s, const char *name, size_t length, uint32_t depth)
{
    uint32_t index;
    if (find_symbol(s, name, length, &index) && !s->hidden_at.items[index]) {
        s->hidden_at.items[index] = depth;
        LIST_PUSH(s->arena, s->hidden, index);
    }
}

static void leave_scope(struct scanner *s, uint32_t depth)
{
    while (s->hidden.count && s->hidden_at.items[s->hidden.items[s->hidden.count - 1]] >= depth)
        s->hidden_at.items[s->hidden.items[--s->hidden.count]] = 0;
}

/* Up to its semicolon. An opcode, a label and a name being declared are no references, whatever they spell. */
static void scan_statement(struct scanner *s, uint32_t depth)
{
    if (take(s, "@")) {
        take(s, "!");
        advance(s);
    }
    if (s->token.kind == PTX_TOKEN_NAME && ptx_skim_take(&s->lexer, ":")) {
        hide(s, s->token.text, s->token.length, depth);
        advance(s);
        return;
    }
    uint8_t space;
    while (take(s, ".extern") || take(s, ".visible") || take(s, ".weak"))
        continue;
    bool declares = scanner_take_space(s, &space);
    bool names_labels = at(s, "bra") || at(s, ".branchtargets") || at(s, ".callprototype");
    if (s->token.kind == PTX_TOKEN_NAME)
        advance(s);
    for (uint32_t braces = 0; !take(s, ";"); advance(s)) {
        if (s->token.kind == PTX_TOKEN_NAME && declares) {
            hide(s, s->token.text, s->token.length, depth);
        } else if (s->token.kind == PTX_TOKEN_NAME && !names_labels) {
            scanner_note_reference(s);
        } else if (s->token.kind == PTX_TOKEN_END || (at(s, "}") && !braces--)) {
            scanner_expected(s, "';'");
        } else {
            braces += at(s, "{");
            declares &= !at(s, "=");
        }
    }
}

void scan_body(struct scanner *s, const struct ptx_symbol *function)
{
    for (uint32_t i = 0; i < function->param_count + function->result_count; i++) {
        const char *name =
            i < function->param_count ? function->params[i].name : function->results[i - function->param_count].name;
        hide(s, name, strlen(name), 1);
    }
    expect(s, "{");
    for (uint32_t depth = 1; depth;) {
        if (take(s, "{")) {
            depth++;
        } else if (take(s, "}")) {
            leave_scope(s, depth--);
        } else if (at(s, ".loc")) {
            ptx_skim_location(&s->lexer);
            advance(s);
        } else if (at(s, ".file") || at(s, ".target")) {
            scanner_skip_line(s);
        } else if (s->token.kind == PTX_TOKEN_END) {
            scanner_expected(s, arena_printf(s->arena, "the '}' that ends %s", function->name));
        } else {
            scan_statement(s, depth);
        }
    }
}

static uint32_t declared_function(struct scanner *s)
{
    uint32_t index;
    if (!find_symbol(s, s->token.text, s->token.length, &index) || s->symbols.items[index].kind != PTX_SYMBOL_FUNCTION)
        scanner_expected(s, "the name of a declared function");
    return index;
}

/* alias = ".alias" NAME "," NAME ";". The alias has the linkage that its declaration was written with. */
void scan_alias(struct scanner *s)
{
    uint32_t index = declared_function(s);
    struct ptx_symbol alias = s->symbols.items[index];
    advance(s);
    expect(s, ",");
    declared_function(s);
    scanner_note_reference(s);
    advance(s);
    expect(s, ";");
    alias.alias = true;
    alias.linkage = s->written_linkages.items[index] == PTX_EXTERN ? PTX_VISIBLE : s->written_linkages.items[index];
    scanner_define(s, index, alias);
}
