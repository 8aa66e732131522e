#include "service/interface/dimension.h"

#include "base/alloc.h"
#include "base/dtype.h"
#include "base/nearest.h"
#include "service/interface/rules.h"
#include "service/stubs/c/gantry_arithmetic.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(...) error_new(GANTRY_ERROR_ARGUMENT, __VA_ARGS__)

struct parser {
    const char *at, *end;
    const struct dimension_scope *scope;
    struct text text;
    unsigned depth, count;
    struct dimension_step steps[DIMENSION_MAX_STEPS];
};

/* From the loosest to the tightest, as in C. */
static const char *const levels[][4] = {{"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};

static bool take(struct parser *parser, const char *token)
{
    while (parser->at < parser->end && *parser->at && strchr(" \t\r\n", *parser->at))
        parser->at++;
    size_t length = strlen(token);
    if ((size_t)(parser->end - parser->at) < length || memcmp(parser->at, token, length) != 0)
        return false;
    parser->at += length;
    return true;
}

static gantry_error *push(struct parser *parser, char operation, int64_t value)
{
    if (parser->count == DIMENSION_MAX_STEPS)
        return REFUSE("it has more than %d operands and operators", DIMENSION_MAX_STEPS);
    parser->steps[parser->count++] = (struct dimension_step){operation, value};
    return NULL;
}

static gantry_error *unexpected(const struct parser *parser, const char *wanted)
{
    if (parser->at == parser->end)
        return REFUSE("%s is missing at its end", wanted);
    char found = *parser->at;
    return REFUSE("%s should stand where '%c' is", wanted, found > ' ' && found < 0x7f ? found : '?');
}

static gantry_error *push_number(struct parser *parser, const char *word)
{
    char *suffix;
    errno = 0;
    int64_t value = strtoll(word, &suffix, 0);
    if (suffix[strspn(suffix, "uUlL")])
        return REFUSE("%s is not an integer", word);
    if (errno)
        return REFUSE("%s overflows 64 bits", word);
    text_printf(&parser->text, "%" PRId64, value);
    return push(parser, 'c', value);
}

static gantry_error *push_parameter(struct parser *parser, uint32_t index, bool has_star)
{
    const struct interface_parameter *parameter = &parser->scope->function->parameters[index];
    const struct interface_type *type = parameter->type;
    if (type->kind != INTERFACE_NUMBER || dtype_is_float(type->dtype) || parameter->dimension_count)
        return REFUSE("%s is not one integer", parameter->name);
    if (!(parameter->direction & INTERFACE_IN))
        return error_with_fix(REFUSE("%s is an output, so it is not known before the call", parameter->name),
                              "give the array's capacity, as an input");
    if (has_star && !parameter->is_pointer)
        return REFUSE("%s is not a pointer", parameter->name);
    text_printf(&parser->text, parameter->is_pointer ? "*%s" : "%s", parameter->name);
    return push(parser, 'p', index);
}

static gantry_error *push_name(struct parser *parser, const char *name, bool has_star)
{
    const struct dimension_scope *scope = parser->scope;
    struct nearest nearest = {.wanted = name};
    for (uint32_t i = 0; scope->function && i < scope->function->parameter_count; i++) {
        if (!strcmp(scope->function->parameters[i].name, name))
            return push_parameter(parser, i, has_star);
        nearest_offer(&nearest, scope->function->parameters[i].name);
    }
    int64_t value;
    if (!has_star && scope->constant && scope->constant(scope->context, name, &value) && value != INT64_MIN) {
        text_printf(&parser->text, "%" PRId64, value);
        if (value >= 0)
            return push(parser, 'c', value);
        gantry_error *err; /* as the text will be read back */
        if ((err = push(parser, 'c', 0)) || (err = push(parser, 'c', -value)))
            return err;
        return push(parser, '-', 0);
    }
    gantry_error *err = REFUSE("%s is neither a parameter nor an integer constant", name);
    nearest_keep_close(&nearest);
    return nearest.count ? error_with_fix(err, "did you mean %s?", nearest.names[0]) : err;
}

/* word: NUMBER | NAME | '*' NAME */
static gantry_error *parse_word(struct parser *parser)
{
    bool has_star = take(parser, "*");
    take(parser, "");
    size_t length = word_length(parser->at, parser->end);
    if (!length)
        return unexpected(parser, "a name or a number");
    char *word = mem_strndup(parser->at, length);
    if (!word)
        return error_no_memory();
    parser->at += length;
    gantry_error *err = *word <= '9' && !has_star ? push_number(parser, word) : push_name(parser, word, has_star);
    mem_free(word);
    return err;
}

static gantry_error *parse_level(struct parser *parser, size_t level);

/* operand: '-' operand | '(' expression ')' | word */
static gantry_error *parse_operand(struct parser *parser)
{
    if (++parser->depth > DIMENSION_MAX_STEPS / 2)
        return REFUSE("it is nested too deeply");
    gantry_error *err;
    if (take(parser, "-")) {
        text_puts(&parser->text, "-");
        if (!(err = push(parser, 'c', 0)) && !(err = parse_operand(parser)))
            err = push(parser, '-', 0);
    } else if (take(parser, "(")) {
        text_puts(&parser->text, "(");
        if (!(err = parse_level(parser, 0)) && !take(parser, ")"))
            err = unexpected(parser, "an operator or ')'");
        text_puts(&parser->text, ")");
    } else {
        err = parse_word(parser);
    }
    parser->depth--;
    return err;
}

/* level: tighter (OPERATOR tighter)... */
static gantry_error *parse_level(struct parser *parser, size_t level)
{
    if (level == ARRAY_LEN(levels))
        return parse_operand(parser);
    gantry_error *err = parse_level(parser, level + 1);
    while (!err) {
        const char *const *token = levels[level];
        while (*token && !take(parser, *token))
            token++;
        if (!*token)
            break;
        text_printf(&parser->text, " %s ", *token);
        if (!(err = parse_level(parser, level + 1)))
            err = push(parser, **token, 0);
    }
    return err;
}

static gantry_error *check_constant(const struct dimension *dimension)
{
    int64_t value = 0;
    const char *wrong = dimension_evaluate(&value, dimension, NULL, NULL);
    if (!wrong && value < 0)
        wrong = "is negative";
    return wrong ? REFUSE("it %s", wrong) : NULL;
}

gantry_error *dimension_parse(struct dimension *out, struct arena *arena, const char *text, size_t length,
                              const struct dimension_scope *scope)
{
    struct parser parser = {.at = text, .end = text + length, .scope = scope};
    gantry_error *err = parse_level(&parser, 0);
    if (!err && parser.at != parser.end)
        err = unexpected(&parser, "an operator (+ - * / % << >>)");
    if (!err) {
        struct dimension_step *steps = ARENA_NEW(arena, struct dimension_step, parser.count);
        char *kept = parser.text.failed ? NULL : arena_strndup(arena, parser.text.data, parser.text.length);
        if (steps && kept) {
            *out = (struct dimension){kept, parser.count, memcpy(steps, parser.steps, parser.count * sizeof *steps)};
            if (scope->function && dimension_is_constant(out))
                err = check_constant(out);
        } else {
            err = error_no_memory();
        }
    }
    text_release(&parser.text);
    return err;
}

bool dimension_is_constant(const struct dimension *dimension)
{
    for (uint32_t i = 0; i < dimension->step_count; i++)
        if (dimension->steps[i].operation == 'p')
            return false;
    return true;
}

const char *dimension_evaluate(int64_t *out, const struct dimension *dimension,
                               const struct interface_function *function, const void *const *values)
{
    int64_t stack[DIMENSION_MAX_STEPS] = {0};
    size_t top = 0;
    const char *wrong = NULL;
    for (uint32_t i = 0; !wrong && i < dimension->step_count; i++) {
        struct dimension_step step = dimension->steps[i];
        if (step.operation == 'c') {
            stack[top++] = step.value;
        } else if (step.operation == 'p') {
            assert(values);
            const struct interface_type *type = function->parameters[step.value].type;
            wrong = gantry_operand(&stack[top++], values[step.value], type->size, *interface_builtin_name(type) == 'i');
        } else {
            assert(top >= 2);
            top--;
            wrong = gantry_operate(&stack[top - 1], step.operation, stack[top]);
        }
    }
    *out = stack[0];
    return wrong;
}
