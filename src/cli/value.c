#include "cli/value.h"

#include "cli/number.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NESTING = 32 };
#define TYPE_NAMES "bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64 and c128"

static bool take(const char **at, const char *prefix)
{
    while (**at == ' ')
        ++*at;
    size_t length = strlen(prefix);
    if (strncmp(*at, prefix, length) != 0)
        return false;
    *at += length;
    return true;
}

/* Copies `length` bytes without the spaces around them. */
static char *trimmed(struct value_parser *parser, const char *text, size_t length)
{
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_strndup(&parser->arena, text, length);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* type: (NAME ':')? */
static gantry_error *take_type(struct element *out, const char **at)
{
    char name[16];
    size_t length = strspn(*at, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (!length || length >= sizeof name || (*at)[length] != ':')
        return NULL;
    snprintf(name, sizeof name, "%.*s", (int)length, *at);
    if (element_from_name(out, name))
        *at += length + 1;
    else if (!exists(*at))
        return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "'%s' is not a type", name),
                              "the types are " TYPE_NAMES);
    return NULL;
}

/* A name may hold commas inside brackets: blend(float, float), scale<float, 4>. */
static gantry_error *take_symbol(struct value *out, struct value_parser *parser, const char **at, bool in_struct)
{
    const char *end = *at;
    for (int depth = 0; *end && !(in_struct && depth == 0 && (*end == ',' || *end == '}')); end++)
        depth += (*end == '(' || *end == '<') - (*end == ')' || *end == '>');
    out->text = trimmed(parser, *at, (size_t)(end - *at));
    *at = end;
    if (out->text && !*out->text)
        return error_new(GANTRY_ERROR_ARGUMENT, "a name must follow fn: and var:");
    bool added =
        out->text && strings_add(out->kind == VALUE_FUNCTION ? &parser->functions : &parser->variables, out->text);
    return added ? NULL : error_no_memory();
}

static gantry_error *take_number(struct value *out, struct value_parser *parser, const char **at, const char *stops)
{
    size_t length = strcspn(*at, stops);
    out->kind = VALUE_NUMBER;
    out->text = trimmed(parser, *at, length);
    *at += length;
    if (!out->text)
        return error_no_memory();
    if (!*out->text)
        return error_new(GANTRY_ERROR_ARGUMENT, "a number is missing");
    return is_number(out->text) ? NULL : error_new(GANTRY_ERROR_ARGUMENT, "'%s' is not a number", out->text);
}

/* value: '{' value (',' value)* '}' | 'fn:' NAME | 'var:' NAME | type NUMBER */
static gantry_error *take_value(struct value *out, struct value_parser *parser, const char **at, int depth)
{
    gantry_error *err;
    if (take(at, "fn:") || take(at, "var:")) {
        out->kind = (*at)[-2] == 'n' ? VALUE_FUNCTION : VALUE_VARIABLE;
        return take_symbol(out, parser, at, depth > 0);
    }
    if (depth && (take(at, "in:") || take(at, "inout:") || take(at, "out:")))
        return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "an array cannot be a member of a struct here"),
                              "make it a parameter of the kernel, or launch through the C API");
    if (!take(at, "{")) {
        if ((err = take_type(&out->stated, at)))
            return err;
        if (out->stated.is_complex)
            return error_new(GANTRY_ERROR_ARGUMENT, "write one complex number as its two parts: '{1.5,2}'");
        return take_number(out, parser, at, depth ? ",}" : "");
    }
    if (depth == MAX_NESTING)
        return error_new(GANTRY_ERROR_ARGUMENT, "braces nest more than %d deep", MAX_NESTING);
    out->kind = VALUE_STRUCT;
    if (take(at, "}"))
        return NULL;
    do {
        struct value member = {0};
        if ((err = take_value(&member, parser, at, depth + 1)))
            return err;
        if (!LIST_PUSH(&parser->arena, out->members, member))
            return error_no_memory();
    } while (take(at, ","));
    return take(at, "}") ? NULL : error_new(GANTRY_ERROR_ARGUMENT, "a closing brace is missing");
}

static gantry_error *parse_value(struct value *out, struct value_parser *parser, const char *text)
{
    gantry_error *err = take_value(out, parser, &text, 0);
    return err || !*text ? err : error_new(GANTRY_ERROR_ARGUMENT, "'%s' follows the closing brace", text);
}

/* list: NUMBER (',' NUMBER)* */
static gantry_error *parse_list(struct value *out, struct value_parser *parser, const char *text)
{
    out->kind = VALUE_LIST;
    do {
        struct value member = {0};
        gantry_error *err = take_number(&member, parser, &text, ",");
        if (err)
            return err;
        if (!LIST_PUSH(&parser->arena, out->members, member))
            return error_no_memory();
    } while (take(&text, ","));
    return NULL;
}

/* source: list | PATH. Numbers are never a file's name; ./7 is one. */
static gantry_error *parse_source(struct value *out, struct value_parser *parser, const char *text)
{
    gantry_error *err = parse_list(out, parser, text);
    bool meant_as_list = !*text || *text == ',' || out->members.count;
    if (!err || err->code == GANTRY_ERROR_MEMORY || (meant_as_list && !exists(text)))
        return err;
    if (strchr("{[(", *text) && !exists(text))
        return error_with_fix(err, "list the numbers with only commas between them, also those of structs: 1,2,3");
    const char *comma = strchr(text, ',');
    if (comma && isdigit((unsigned char)*text) && is_number(strrchr(comma, ',') + 1) && !exists(text))
        return err;
    error_free(err);
    out->kind = VALUE_FILE;
    out->text = text;
    return NULL;
}

/* shape: INTEGER ('x' INTEGER)* */
static gantry_error *parse_shape(struct value *out, struct value_parser *parser, const char *text)
{
    out->kind = VALUE_ZEROS;
    size_t capacity = strlen(text) / 2 + 1;
    if (!(out->shape = ARENA_NEW(&parser->arena, size_t, capacity)))
        return error_no_memory();
    size_t rank = parse_sizes(out->shape, capacity, text, "x");
    if (rank > ARRAY_DIMENSION_LIMIT)
        return error_new(GANTRY_ERROR_ARGUMENT, "the shape has more than the limit of %d dimensions",
                         ARRAY_DIMENSION_LIMIT);
    if ((out->rank = (unsigned)rank))
        return NULL;
    return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "'%s' is not a length or a shape", text),
                          "write out:5, out:4x4, or out:5=y.npy; inout: returns an array that starts with values");
}

/* Cuts "=OUTPUT" off. A path may hold '=' itself, so the cut comes after the first part that names a file. */
static gantry_error *split_output(struct value *out, char *text)
{
    char *cut = strchr(text, '=');
    if (!cut || (out->direction != GANTRY_OUT && exists(text)))
        return NULL;
    for (char *equals = cut; equals && out->direction != GANTRY_OUT; equals = strchr(equals + 1, '=')) {
        *equals = '\0';
        bool found = exists(text);
        *equals = '=';
        if (found) {
            cut = equals;
            break;
        }
    }
    *cut = '\0';
    out->output = cut + 1;
    if (out->direction == GANTRY_IN)
        return error_with_fix(
            error_new(GANTRY_ERROR_ARGUMENT, "an in: array is not returned, so it cannot go to a file"),
            "write inout: in place of in:");
    return *out->output ? NULL : error_new(GANTRY_ERROR_ARGUMENT, "a file's name must follow '='");
}

/* argument: 'in:' type source | 'inout:' type source output | 'out:' type shape output | value
 * output:   ('=' PATH)? */
gantry_error *value_parse_argument(struct value *out, struct value_parser *parser, const char *text)
{
    out->direction = take(&text, "in:")      ? GANTRY_IN
                     : take(&text, "inout:") ? GANTRY_INOUT
                     : take(&text, "out:")   ? GANTRY_OUT
                                             : GANTRY_AUTO;
    gantry_error *err;
    if (out->direction == GANTRY_AUTO) {
        err = parse_value(out, parser, text);
        if (err && out->kind == VALUE_NUMBER && !err->fix && (strchr(text, ',') || exists(text)))
            return error_with_fix(err, "an array starts with in:, inout: or out:, as in in:%s", text);
        return err;
    }
    if ((err = take_type(&out->stated, &text)))
        return err;
    char *rest = arena_strndup(&parser->arena, text, strlen(text));
    if (!rest)
        return error_no_memory();
    if ((err = split_output(out, rest)))
        return err;
    return out->direction == GANTRY_OUT ? parse_shape(out, parser, rest) : parse_source(out, parser, rest);
}

/* setting: SYMBOL '=' ('{' ... '}' | 'fn:' NAME | 'var:' NAME | type source) */
gantry_error *value_parse_setting(struct value *out, const char **symbol, struct value_parser *parser, const char *text)
{
    const char *values = strchr(text, '=');
    if (!values || values == text)
        return error_new(GANTRY_ERROR_ARGUMENT, "expected SYMBOL=VALUES, as in weight=0.5");
    *symbol = trimmed(parser, text, (size_t)(values++ - text));
    if (!*symbol || !strings_add(&parser->variables, *symbol))
        return error_no_memory();
    const char *ahead = values;
    if (take(&ahead, "{") || take(&ahead, "fn:") || take(&ahead, "var:"))
        return parse_value(out, parser, values);
    gantry_error *err = take_type(&out->stated, &values);
    return err ? err : parse_source(out, parser, values);
}

void value_parser_release(struct value_parser *parser)
{
    arena_release(&parser->arena);
    strings_release(&parser->functions);
    strings_release(&parser->variables);
}
