/* A whole module: its header, its statements, and the entry point of the parser. */
#include "base/alloc.h"
#include "ptx/parser.h"

#include <fenv.h>

/* The highest minor version of each major one. */
static const uint8_t last_minor[] = {[1] = 5, [2] = 3, [3] = 2, [4] = 3, [5] = 1, [6] = 5, [7] = 8, [8] = 8, [9] = 0};

static const struct {
    uint8_t sm, version;
} targets[] = {
    {10, 10}, {11, 10}, {12, 12}, {13, 12},  {20, 20},  {21, 20},  {30, 30},  {32, 40},  {35, 31},  {37, 41}, {50, 40},
    {52, 41}, {53, 42}, {60, 50}, {61, 50},  {62, 50},  {70, 51},  {72, 61},  {75, 63},  {80, 70},  {86, 71}, {87, 74},
    {88, 73}, {89, 78}, {90, 78}, {100, 86}, {101, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88},
};

static _Noreturn void fail_as(struct parser *p, gantry_error *error)
{
    p->error = error;
    longjmp(p->escape, 1);
}

/* Reads decimal digits at `*at`, stopping once the value is beyond any use. */
static unsigned read_number(const struct ptx_token *token, size_t *at)
{
    unsigned value = 0;
    for (; *at < token->length && ptx_is_digit(token->text[*at]) && value < 100000; ++*at)
        value = value * 10 + (token->text[*at] - '0');
    return value;
}

static void parse_version(struct parser *p)
{
    struct ptx_token token = parser_expect_kind(p, PTX_TOKEN_NUMBER, "a version such as 8.0");
    size_t at = 0;
    unsigned major = read_number(&token, &at);
    bool has_dot = at + 1 < token.length && token.text[at] == '.';
    at += has_dot;
    unsigned minor = read_number(&token, &at);
    if (!has_dot || at != token.length)
        parser_fail(p, &token, "expected a version such as 8.0, not '%.*s'", TOKEN_TEXT(token));
    if (major >= ARRAY_LEN(last_minor) || (major == PTX_NEWEST_VERSION / 10 && minor > PTX_NEWEST_VERSION % 10)) {
        gantry_error *error = error_at(GANTRY_ERROR_VERSION, (struct place){p->module->name, token.line, token.column},
                                       "PTX ISA %u.%u is newer than %u.%u, the newest known here", major, minor,
                                       PTX_NEWEST_VERSION / 10, PTX_NEWEST_VERSION % 10);
        fail_as(p, error_with_fix(error, "compile with CUDA 13.0 or older, or lower the .version line"));
    }
    if (!major || minor > last_minor[major])
        parser_fail(p, &token, "there is no PTX ISA %u.%u", major, minor);
    p->module->version = 10 * major + minor;
}

/* architecture: ("sm_" | "compute_") number ["a" | "f"] */
static bool parse_architecture(struct parser *p, const struct ptx_token *token)
{
    const char *underscore = memchr(token->text, '_', token->length);
    struct ptx_token prefix = {.text = token->text, .length = underscore ? underscore - token->text : 0};
    if (!ptx_token_is(&prefix, "sm") && !ptx_token_is(&prefix, "compute"))
        return false;
    size_t at = prefix.length + 1;
    unsigned sm = read_number(token, &at);
    char suffix = at + 1 == token->length ? token->text[at] : '\0';
    if (at != token->length && !(suffix == 'a' && sm >= 90) && !(suffix == 'f' && sm >= 100))
        return false;
    for (size_t i = 0; i < ARRAY_LEN(targets); i++) {
        if (targets[i].sm != sm)
            continue;
        unsigned needed = MAX(targets[i].version, suffix == 'f' ? 88 : suffix == 'a' ? 80 : 0);
        if (p->module->version < needed)
            parser_fail_with_fix(p, token, "raise the .version line", "%.*s needs PTX ISA %u.%u or later",
                                 TOKEN_TEXT(*token), needed / 10, needed % 10);
        p->module->sm = sm;
        p->module->arch_specific = suffix == 'a';
        return true;
    }
    return false;
}

/* target: (architecture | option), ... */
static void parse_target(struct parser *p)
{
    struct ptx_token first = p->token;
    do {
        struct ptx_token name = parser_expect_kind(p, PTX_TOKEN_NAME, "a target such as sm_90");
        if (ptx_token_is(&name, "debug"))
            p->module->debug = true;
        else if (ptx_token_is(&name, "texmode_independent"))
            p->independent_samplers = true;
        else if (!ptx_token_is(&name, "texmode_unified") && !ptx_token_is(&name, "map_f64_to_f32") &&
                 !parse_architecture(p, &name))
            parser_fail(p, &name, "unknown target '%.*s'", TOKEN_TEXT(name));
    } while (parser_accept(p, ","));
    if (!p->module->sm)
        parser_fail(p, &first, ".target names no architecture");
}

static void parse_address_size(struct parser *p)
{
    if (parser_at(p, "32"))
        parser_fail_with_fix(p, &p->token, "compile the code again with -m64", "32-bit addressing is not supported");
    parser_expect(p, "64");
}

static struct symbol *parse_function_name(struct parser *p)
{
    struct ptx_token name = parser_expect_kind(p, PTX_TOKEN_NAME, "a function");
    struct symbol *symbol = scope_require(p, &name);
    if (symbol->kind != SYMBOL_FUNC || symbol->func->kernel)
        parser_fail(p, &name, "'%.*s' is not a function", TOKEN_TEXT(name));
    return symbol;
}

/* alias: function "," function ";" */
static void parse_alias(struct parser *p)
{
    struct ptx_token at = p->token;
    const struct symbol *alias = parse_function_name(p);
    parser_expect(p, ",");
    struct ptx_func *target = parse_function_name(p)->func;
    parser_expect(p, ";");
    void **slot = map_slot(&p->aliases, &p->module_arena, alias->name.text, alias->name.length);
    if (alias->func->defined || *slot)
        parser_fail(p, &at, "'%s' is already defined, so it cannot be an alias", alias->func->name);
    if (!same_signature(alias->func, target))
        parser_fail(p, &at, "'%s' has other parameters than '%s'", alias->func->name, target->name);
    *slot = target;
}

static void parse_top_level(struct parser *p)
{
    if (parser_accept(p, ".alias")) {
        parse_alias(p);
    } else if (parser_accept(p, ".target")) {
        parse_target(p);
    } else if (!parse_annotation(p)) {
        enum ptx_linkage linkage = ptx_linkage_of(&p->token);
        if (linkage != PTX_STATIC)
            parser_advance(p);
        if (parser_at(p, ".entry") || parser_at(p, ".func"))
            parse_function(p, linkage);
        else if (parser_at_variables(p))
            parse_variables(p, linkage);
        else
            parser_expected(p, "a kernel, a function or a variable");
    }
    arena_release(&p->body_arena);
    p->body_arena.escape = &p->escape;
    p->body = (struct body){0};
}

/* The function that `func` is an alias of, or `func`. */
static const struct ptx_func *unalias(const struct parser *p, const struct ptx_func *func)
{
    const struct ptx_func *target = map_get(&p->aliases, func->name, strlen(func->name));
    return target ? target : func;
}

/* An .alias may come after its uses, so they are redirected last. The tree is still the parser's to change. */
static void redirect_alias_uses(const struct parser *p)
{
    for (uint32_t f = 0; f < p->funcs.count; f++) {
        const struct ptx_func *func = p->funcs.items[f];
        for (const struct ptx_instr *instr = func->instrs; instr && instr < func->instrs + func->instr_count; instr++) {
            for (uint32_t i = 0; i < instr->operand_count; i++) {
                struct ptx_operand *operand = (struct ptx_operand *)&instr->operands[i];
                if (operand->kind == PTX_OPERAND_FUNC)
                    operand->func = unalias(p, operand->func);
            }
        }
    }
    for (uint32_t v = 0; v < p->vars.count; v++) {
        for (uint32_t i = 0; i < p->vars.items[v]->reloc_count; i++) {
            struct ptx_reloc *reloc = (struct ptx_reloc *)&p->vars.items[v]->relocs[i];
            if (reloc->func)
                reloc->func = unalias(p, reloc->func);
        }
    }
}

static void remove_aliases(struct parser *p)
{
    redirect_alias_uses(p);
    uint32_t func_count = 0, var_count = 0;
    for (uint32_t i = 0; i < p->funcs.count; i++) {
        struct ptx_func *func = p->funcs.items[i];
        struct ptx_func *target = map_get(&p->aliases, func->name, strlen(func->name));
        if (!target) {
            func->index = func_count;
            p->funcs.items[func_count++] = func;
        } else if (target->defined) {
            target->address_taken |= func->address_taken;
        } else {
            parser_fail(p, &(struct ptx_token){.line = func->line}, "'%s' is an alias of '%s', which has no body here",
                        func->name, target->name);
        }
    }
    for (uint32_t i = 0; i < p->vars.count; i++) {
        struct ptx_var *var = p->vars.items[i];
        if (!var->owner || unalias(p, var->owner) == var->owner) {
            var->index = var_count;
            p->vars.items[var_count++] = var;
        }
    }
    p->funcs.count = func_count;
    p->vars.count = var_count;
}

/* NVIDIA's driver tells PTX from other images by its first directive. */
static void check_start(struct parser *p)
{
    p->token = ptx_lex(&p->lexer);
    if (parser_at(p, ".version"))
        return;
    struct place place = {p->module->name, p->token.line, p->token.column};
    if (p->lexer.end - p->token.text >= 3 && !memcmp(p->token.text, "\xef\xbb\xbf", 3)) {
        gantry_error *error = error_at(GANTRY_ERROR_BAD_IMAGE, place, "PTX cannot start with a byte-order mark");
        fail_as(p, error_with_fix(error, "save the file as plain ASCII"));
    }
    fail_as(p, error_at(GANTRY_ERROR_BAD_IMAGE, place, "this is not PTX: it does not start with .version"));
}

static void check_ascii(struct parser *p, const char *text, size_t length)
{
    size_t at = 0;
    while (at < length && !(text[at] & 0x80))
        at++;
    if (at == length)
        return;
    struct ptx_token place = {.line = 1, .column = 1};
    for (size_t i = 0; i < at; i++) {
        place.line += text[i] == '\n';
        place.column = text[i] == '\n' ? 1 : place.column + 1;
    }
    parser_fail_with_fix(p, &place, "remove the character, even if it is in a comment", "PTX must be ASCII");
}

/* module: ".version" version ".target" target [".address_size" 64] statement* */
static void parse_module(struct parser *p, const char *name, const char *text, size_t length)
{
    struct ptx_module *module = p->module = ARENA_NEW(p->tree, struct ptx_module, 1);
    module->name = arena_strndup(p->tree, name, strlen(name));
    p->lexer = ptx_lexer_start(text, length);
    check_start(p);
    if (length > INT32_MAX)
        parser_fail(p, &p->token, "a module cannot be larger than 2 GiB");
    check_ascii(p, text, length);
    parser_advance(p);
    parse_version(p);
    struct ptx_token target = parser_expect(p, ".target");
    do {
        parse_target(p);
    } while (parser_accept(p, ".target"));
    if (parser_accept(p, ".address_size"))
        parse_address_size(p);
    while (p->token.kind != PTX_TOKEN_END)
        parse_top_level(p);

    if (module->debug && !p->has_debug_info)
        parser_fail_with_fix(p, &target, "remove ', debug' from the .target line",
                             "the target asks for debugging, but the module has no debug sections");
    if (p->aliases.count)
        remove_aliases(p);
    module->funcs = parser_keep(p, p->funcs.items, p->funcs.count, sizeof *p->funcs.items);
    module->func_count = p->funcs.count;
    module->vars = parser_keep(p, p->vars.items, p->vars.count, sizeof *p->vars.items);
    module->var_count = p->vars.count;
    module->files = parser_keep(p, p->files.items, p->files.count, sizeof *p->files.items);
    module->file_count = p->files.count;
}

static gantry_error *try_parse(struct parser *p, const char *name, const char *text, size_t length)
{
    if (setjmp(p->escape))
        return p->error ? p->error : error_no_memory();
    parse_module(p, name, text, length);
    return NULL;
}

gantry_error *ptx_parse(const struct ptx_module **out, struct arena *arena, const char *name, const char *text,
                        size_t length)
{
    struct parser *p = mem_alloc(1, sizeof *p);
    if (!p)
        return error_no_memory();
    jmp_buf *outer_escape = arena->escape;
    p->tree = arena;
    arena->escape = p->module_arena.escape = p->body_arena.escape = &p->escape;
    /* Constants round to nearest and never trap, whatever mode the host program is in. */
    fenv_t host_mode;
    fegetenv(&host_mode);
    fesetenv(FE_DFL_ENV);

    gantry_error *err = try_parse(p, name, length ? text : "", length);
    if (!err)
        *out = p->module;

    fesetenv(&host_mode);
    arena->escape = outer_escape;
    arena_release(&p->module_arena);
    arena_release(&p->body_arena);
    mem_free(p->instrs);
    mem_free(p->bytes);
    mem_free(p);
    return err;
}
