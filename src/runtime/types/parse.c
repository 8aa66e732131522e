#include "runtime/types/parse.h"

#include <stdlib.h>

#define IGNORED_WORDS                                                                                    \
    "volatile restrict __restrict __restrict__ extern static inline __global__ __device__ __constant__ " \
    "__managed__ __grid_constant__ typename "
#define NUMBER_WORDS "signed unsigned char short int long float double __int128 "

/* In a prototype, where each of any number of declarators spells their type's name again. */
enum { NAME_LIMIT = 4096 };

struct parser {
    struct scope *scope;
    struct arena *arena;
    struct token token;
    unsigned depth;
    const char *problem; /* the first; once it is set, the token stays at the end */
    const char *place;
};

struct declarator {
    const struct type *type;
    const char *name;
    field_list params; /* of the name itself, where it is a function */
};

static void fail(struct parser *parser, const char *problem)
{
    if (!parser->problem) {
        parser->problem = problem;
        parser->place = parser->token.text;
    }
    parser->token = token_first("");
}

static void move_to(struct parser *parser, struct token token)
{
    if (!parser->problem)
        parser->token = token;
}

static bool accept(struct parser *parser, const char *text)
{
    if (!token_is(parser->token, text))
        return false;
    parser->token = token_after(parser->token);
    return true;
}

static void expect(struct parser *parser, const char *text)
{
    if (!accept(parser, text))
        fail(parser, arena_printf(parser->arena, "expected '%s'", text));
}

static void fail_depth(struct parser *parser)
{
    fail(parser, arena_printf(parser->arena, "the type is nested too deeply for the limit of %d", TYPE_DEPTH_LIMIT));
}

/* Whether `count` of the type may follow `offset` bytes in a struct or an array. */
static bool may_hold(struct parser *parser, size_t offset, const struct type *inner, size_t count)
{
    if (inner->nesting >= TYPE_DEPTH_LIMIT)
        fail_depth(parser);
    else if (count > (TYPE_SIZE_LIMIT - offset) / MAX(inner->api.size, 1))
        fail(parser,
             arena_printf(parser->arena, "the type is too large for the limit of %zu TiB", TYPE_SIZE_LIMIT >> 40));
    return !parser->problem;
}

/* Counts one more level of nesting, which the caller takes back by restoring `depth`. */
static bool deepen(struct parser *parser)
{
    if (++parser->depth > TYPE_DEPTH_LIMIT)
        fail_depth(parser);
    return !parser->problem;
}

static const struct type *void_type(struct parser *parser)
{
    return type_builtin(parser->arena, "void");
}

/* name: ["::"] word ["<" ... ">"] {"::" word ["<" ... ">"]} */
static const char *parse_name(struct parser *parser)
{
    accept(parser, "::");
    const char *start = parser->token.text, *end = start;
    do {
        struct token last = parser->token;
        if (last.kind != TOKEN_WORD) {
            fail(parser, "expected a name");
            break;
        }
        if (token_is(token_after(last), "<"))
            last = token_closing(token_after(last));
        end = last.text + last.length;
        parser->token = token_after(last);
    } while (accept(parser, "::"));
    if (!parser->scope->resolve && end - start > NAME_LIMIT)
        fail(parser, arena_printf(parser->arena, "a name is longer than the limit of %d bytes", NAME_LIMIT));
    return arena_strndup(parser->arena, start, (size_t)(end - start));
}

static void define(struct parser *parser, const char *name, const struct type *type)
{
    *map_slot(&parser->scope->types, parser->arena, name, strlen(name)) = (void *)type;
}

static const struct type *look_up(struct parser *parser, const char *name, bool tagged)
{
    struct scope *scope = parser->scope;
    const struct type *type = map_get(&scope->types, name, strlen(name));
    if (type || (type = type_builtin(parser->arena, name)))
        return type;
    if (scope->resolve)
        return scope->resolve(scope, name);
    if (!tagged)
        fail(parser, arena_printf(parser->arena, "the type '%s' is not declared", name));
    return type_new(parser->arena, GANTRY_TYPE_OPAQUE, name, 0, 0);
}

static size_t parse_count(struct parser *parser)
{
    char *end;
    unsigned long long count = strtoull(parser->token.text, &end, 0);
    if (parser->token.kind != TOKEN_NUMBER || end + strspn(end, "uUlL") != parser->token.text + parser->token.length)
        fail(parser, "expected a number");
    parser->token = token_after(parser->token);
    return count;
}

/* [("alignas" | "__align__") "(" number ")"] */
static size_t parse_alignment(struct parser *parser)
{
    if (!accept(parser, "alignas") && !accept(parser, "__align__"))
        return 1;
    expect(parser, "(");
    size_t alignment = parse_count(parser);
    if (!alignment || alignment > TYPE_ALIGNMENT_LIMIT || (alignment & (alignment - 1)))
        fail(parser, "an alignment must be a power of two");
    expect(parser, ")");
    return parser->problem ? 1 : alignment;
}

static const struct type *parse_specifiers(struct parser *parser);
static void parse_declarator(struct parser *parser, struct declarator *declarator);

/* members: {specifiers declarator {"," declarator} ";"} "}" */
static void parse_members(struct parser *parser, struct type *type)
{
    field_list fields = {0};
    gantry_type *api = &type->api;
    while (!parser->problem && !accept(parser, "}")) {
        size_t asked = parse_alignment(parser);
        const struct type *base = parse_specifiers(parser);
        do {
            struct declarator member = {.type = base};
            parse_declarator(parser, &member);
            if (!member.type->api.size)
                fail(parser, "a member has no known size");
            size_t alignment = MAX(asked, member.type->api.alignment), offset = align_up(api->size, alignment);
            if (!may_hold(parser, offset, member.type, 1))
                return;
            field_add(parser->arena, &fields, member.name, member.type, offset);
            api->size = offset + member.type->api.size;
            api->alignment = MAX(api->alignment, alignment);
        } while (accept(parser, ","));
        expect(parser, ";");
    }
    api->size = align_up(MAX(api->size, 1), api->alignment);
    type_set_fields(type, &fields);
}

/* struct: [alignment] [name] ["{" members] */
static const struct type *parse_struct(struct parser *parser)
{
    size_t alignment = parse_alignment(parser);
    const char *name = token_is(parser->token, "{") ? "struct" : parse_name(parser);
    if (!accept(parser, "{"))
        return look_up(parser, name, true);
    define(parser, name, type_new(parser->arena, GANTRY_TYPE_OPAQUE, name, 0, 0));
    struct type *type = type_new(parser->arena, GANTRY_TYPE_OPAQUE, name, 0, alignment);
    parse_members(parser, type);
    define(parser, name, type);
    return type;
}

/* enum: ["class"] [name] [":" specifiers] ["{" ... "}"] */
static const struct type *parse_enum(struct parser *parser)
{
    accept(parser, "class");
    const char *name = parser->token.kind == TOKEN_WORD ? parse_name(parser) : "enum";
    const struct type *base = accept(parser, ":") ? parse_specifiers(parser) : type_builtin(parser->arena, "int");
    if (!token_is(parser->token, "{"))
        return look_up(parser, name, true);
    parser->token = token_closing(parser->token);
    expect(parser, "}");
    const struct type *type = type_renamed(parser->arena, base, name);
    define(parser, name, type);
    return type;
}

/* The words of "long unsigned int" come in any order. */
struct number_words {
    bool any, is_signed, is_unsigned;
    unsigned longs;
    const char *core;
};

static void add_number_word(struct parser *parser, struct number_words *words)
{
    words->any = true;
    if (accept(parser, "signed")) {
        words->is_signed = true;
    } else if (accept(parser, "unsigned")) {
        words->is_unsigned = true;
    } else if (accept(parser, "long")) {
        words->longs++;
    } else if (!accept(parser, "int")) {
        if (words->core)
            fail(parser, "expected a name");
        words->core = arena_strndup(parser->arena, parser->token.text, parser->token.length);
        parser->token = token_after(parser->token);
    }
}

static const struct type *number_type(struct parser *parser, const struct number_words *words)
{
    const char *longs = words->longs > 1 ? "long long" : "long", *core = words->core;
    if (words->longs)
        core = core ? arena_printf(parser->arena, "%s %s", longs, core) : longs;
    core = core ? core : "int";
    const char *sign = words->is_unsigned ? "unsigned " : words->is_signed && *core == 'c' ? "signed " : "";
    return look_up(parser, arena_printf(parser->arena, "%s%s", sign, core), strcmp(core, "__int128") == 0);
}

static bool skip_ignored(struct parser *parser)
{
    struct token next = token_after(parser->token);
    if (token_among(parser->token, "__launch_bounds__ __attribute__ __cluster_dims__ ") && token_is(next, "("))
        parser->token = token_after(token_closing(next));
    else if (token_among(parser->token, IGNORED_WORDS "\"C\" "))
        parser->token = next;
    else
        return false;
    return true;
}

/* specifiers: qualifiers, in any order with one of: number words | "struct" struct | "enum" enum | name */
static const struct type *parse_specifiers(struct parser *parser)
{
    const struct type *type = NULL;
    struct number_words words = {0};
    bool is_const = false;
    unsigned depth = parser->depth;
    for (bool more = deepen(parser); more;) {
        bool open = !type && !words.any;
        if (accept(parser, "const"))
            is_const = true;
        else if (skip_ignored(parser))
            continue;
        else if (!type && token_among(parser->token, NUMBER_WORDS))
            add_number_word(parser, &words);
        else if (open && (accept(parser, "struct") || accept(parser, "class")))
            type = parse_struct(parser);
        else if (open && accept(parser, "enum"))
            type = parse_enum(parser);
        else if (open && (parser->token.kind == TOKEN_WORD || token_is(parser->token, "::")))
            type = look_up(parser, parse_name(parser), false);
        else
            more = false;
    }
    parser->depth = depth;
    if (words.any)
        type = number_type(parser, &words);
    if (!type) {
        fail(parser, "expected a type");
        return void_type(parser);
    }
    return is_const ? type_const(parser->arena, type) : type;
}

/* parameters: ["void" | specifiers declarator ["=" ...] {"," ...}] */
static field_list parse_parameters(struct parser *parser)
{
    field_list params = {0};
    struct token next = token_after(parser->token);
    if (next.kind == TOKEN_END || token_is(next, ")"))
        accept(parser, "void");
    if (parser->token.kind == TOKEN_END || token_is(parser->token, ")"))
        return params;
    do {
        struct declarator param = {.type = parse_specifiers(parser)};
        parse_declarator(parser, &param);
        if (param.type->api.kind == GANTRY_TYPE_ARRAY)
            param.type = type_pointer(parser->arena, type_of(param.type->api.target), '*');
        else if (param.type->api.kind == GANTRY_TYPE_FUNCTION)
            param.type = type_pointer(parser->arena, param.type, '*');
        if (accept(parser, "="))
            parser->token = token_item_end(parser->token);
        field_add(parser->arena, &params, param.name, param.type, 0);
    } while (accept(parser, ","));
    return params;
}

/* suffixes: {"[" [number] "]"} | "(" parameters ")" */
static void parse_suffixes(struct parser *parser, struct declarator *declarator)
{
    const char *start = parser->token.text;
    if (accept(parser, "(") && deepen(parser)) {
        declarator->params = parse_parameters(parser);
        size_t length = parser->problem ? 0 : (size_t)(parser->token.text - start) + parser->token.length;
        expect(parser, ")");
        accept(parser, "noexcept");
        declarator->type = type_function(parser->arena, declarator->type, arena_strndup(parser->arena, start, length));
    } else if (accept(parser, "[") && deepen(parser)) {
        size_t count = token_is(parser->token, "]") ? 0 : parse_count(parser);
        expect(parser, "]");
        parse_suffixes(parser, declarator);
        if (may_hold(parser, 0, declarator->type, count))
            declarator->type = type_array(parser->arena, declarator->type, count);
    }
}

/* declarator: {("*" | "&") qualifiers} ("(" declarator ")" | [name]) suffixes */
static void parse_declarator(struct parser *parser, struct declarator *declarator)
{
    unsigned depth = parser->depth;
    while (token_among(parser->token, "* & ") && deepen(parser)) {
        declarator->type = type_pointer(parser->arena, declarator->type, *parser->token.text);
        parser->token = token_after(parser->token);
        for (bool more = true; more;)
            if (accept(parser, "const"))
                declarator->type = type_const(parser->arena, declarator->type);
            else
                more = skip_ignored(parser);
    }
    if (token_is(parser->token, "(") && token_among(token_after(parser->token), "* & ") && deepen(parser)) {
        /* What follows the brackets applies first: read that, and then come back. */
        struct token inner = token_after(parser->token);
        parser->token = token_after(token_closing(parser->token));
        parse_suffixes(parser, declarator);
        struct token end = parser->token;
        move_to(parser, inner);
        parse_declarator(parser, declarator);
        expect(parser, ")");
        move_to(parser, end);
    } else {
        if (parser->token.kind == TOKEN_WORD)
            declarator->name = parse_name(parser);
        parse_suffixes(parser, declarator);
    }
    parser->depth = depth;
}

static struct parser parser_for(struct scope *scope, const char *text)
{
    return (struct parser){.scope = scope, .arena = scope->arena, .token = token_first(text)};
}

const struct type *parse_type(struct scope *scope, const char *text)
{
    /* C++ cannot spell this namespace, and reaches what is in it without. */
    static const char anonymous[] = "(anonymous namespace)::";
    char *plain = arena_strndup(scope->arena, text, strlen(text)), *end = plain;
    for (const char *c = text; *c;)
        if (strncmp(c, anonymous, strlen(anonymous)) == 0)
            c += strlen(anonymous);
        else
            *end++ = *c++;
    *end = '\0';
    struct parser parser = parser_for(scope, plain);
    struct declarator declarator = {.type = parse_specifiers(&parser)};
    parse_declarator(&parser, &declarator);
    return parser.problem || parser.token.kind != TOKEN_END ? NULL : declarator.type;
}

string_list split_parameters(struct arena *arena, const char *text)
{
    string_list list = {0};
    for (struct token mark = token_first(text); token_among(mark, "( , ");) {
        struct token first = token_after(mark);
        mark = token_item_end(first);
        if (mark.text > first.text)
            LIST_PUSH(arena, list, arena_strndup(arena, first.text, (size_t)(mark.text - first.text)));
    }
    return list;
}

/* declaration: ["typedef"] specifiers [declarator {"," declarator}] */
static void parse_declaration(struct parser *parser, declared_list *list)
{
    bool is_typedef = accept(parser, "typedef");
    const struct type *base = parse_specifiers(parser);
    if (token_is(parser->token, ";"))
        return;
    do {
        struct declarator declarator = {.type = base};
        parse_declarator(parser, &declarator);
        bool function = declarator.type->api.kind == GANTRY_TYPE_FUNCTION;
        if (!declarator.name)
            fail(parser, "expected a name");
        else if (is_typedef)
            define(parser, declarator.name, type_renamed(parser->arena, declarator.type, declarator.name));
        else
            LIST_PUSH(parser->arena, *list,
                      (struct declared){declarator.name, function ? NULL : declarator.type, declarator.params});
    } while (accept(parser, ","));
}

enum statement { DECLARATION, SHORT_PROTOTYPE, BARE_LIST };

/* "void k(int n)" and anything before a semicolon are declarations; "k(int n)" and "(int n)" are short prototypes. */
static enum statement classify(struct token token)
{
    struct token before = {.text = ""};
    bool has_type = false;
    for (; token.kind != TOKEN_END; before = token, token = token_after(token)) {
        if (token_is(token, "="))
            token = token_item_end(token);
        if (token_is(token, ";"))
            return DECLARATION;
        if (token_is(token, "(") && !token_among(token_after(token), "* & ") &&
            !token_among(before, ") alignas __align__ __launch_bounds__ __attribute__ "))
            return has_type ? DECLARATION : SHORT_PROTOTYPE;
        has_type |= token_is(token, "void");
        if (token_among(token, "( { < "))
            token = token_closing(token);
    }
    return BARE_LIST;
}

gantry_error *parse_prototypes(declared_list *list, struct scope *scope, const char *text)
{
    struct parser parser = parser_for(scope, text);
    while (parser.token.kind != TOKEN_END) {
        enum statement statement = classify(parser.token);
        if (statement == DECLARATION) {
            parse_declaration(&parser, list);
        } else {
            struct declared kernel = {0};
            if (statement == SHORT_PROTOTYPE && !token_is(parser.token, "("))
                kernel.name = parse_name(&parser);
            if (statement == SHORT_PROTOTYPE)
                expect(&parser, "(");
            kernel.params = parse_parameters(&parser);
            if (statement == SHORT_PROTOTYPE)
                expect(&parser, ")");
            LIST_PUSH(parser.arena, *list, kernel);
        }
        if (parser.token.kind != TOKEN_END)
            expect(&parser, ";");
    }
    if (!parser.problem)
        return NULL;
    gantry_error *err = *parser.place
                            ? error_new(GANTRY_ERROR_ARGUMENT, "%s before '%.24s'", parser.problem, parser.place)
                            : error_new(GANTRY_ERROR_ARGUMENT, "%s at the end", parser.problem);
    return error_with_fix(error_with_context(err, "the prototype '%.200s' cannot be read", text),
                          "write it as in C: 'typedef float real; void scale(real *x, int n)'");
}
