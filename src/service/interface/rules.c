#include "service/interface/rules.h"

#include "base/utf8.h"

#include <string.h>

enum {
    MAX_NAME = 200,
    MAX_STRUCT_SIZE = 1 << 30,
    MAX_BY_VALUE = 1 << 16, /* it goes on a stack */
    MAX_STRUCTS = 1000,     /* which also bounds their nesting */
};

#define REFUSE(...) error_new(GANTRY_ERROR_ARGUMENT, __VA_ARGS__)

size_t word_length(const char *text, const char *end)
{
    const char *at = text;
    while (at < end && (*at == '_' || (*at >= '0' && *at <= '9') || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z')))
        at++;
    return (size_t)(at - text);
}

bool is_identifier(const char *name)
{
    size_t length = strlen(name);
    return length && length <= MAX_NAME && (*name < '0' || *name > '9') && word_length(name, name + length) == length;
}

bool is_plain_spelling(const char *spelling)
{
    for (const char *at = spelling; *at; at++)
        if (!word_length(at, at + 1) && !strchr(" *&:", *at))
            return false;
    return *spelling;
}

char *clean_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_strndup(arena, text, length);
    for (size_t i = 0; copy && i < length;) {
        unsigned char *at = (unsigned char *)copy + i;
        size_t step = utf8_length(at, length - i);
        if (!step)
            *at = '?';
        else if ((*at < ' ' && *at != '\n') || *at == 0x7f)
            *at = ' ';
        i += MAX(step, 1);
    }
    return copy;
}

static gantry_error *check_name(const char *name, const char *what)
{
    if (is_identifier(name))
        return NULL;
    return REFUSE("the name of a %s must be at most %d ASCII letters, digits and underscores, unlike '%.*s'", what,
                  MAX_NAME, MAX_NAME, name);
}

const struct interface_type *interface_find_struct(const struct interface *interface, const char *name)
{
    for (uint32_t i = 0; i < interface->structs.count; i++)
        if (!strcmp(interface->structs.items[i]->name, name))
            return interface->structs.items[i];
    return NULL;
}

static gantry_error *check_field(const struct interface_type *type, uint32_t index, size_t start)
{
    const struct interface_field *field = &type->fields[index];
    gantry_error *err = check_name(field->name, "member");
    if (err)
        return err;
    for (uint32_t i = 0; i < index; i++)
        if (!strcmp(type->fields[i].name, field->name))
            return REFUSE("%s has two members named %s", type->name, field->name);
    if (field->type->kind == INTERFACE_STRING)
        return REFUSE("the member %s of %s is a pointer", field->name, type->name);
    if (field->offset < start || field->offset > type->size ||
        MAX(field->count, 1) > (type->size - field->offset) / field->type->size)
        return REFUSE("the member %s of %s overlaps another, or the end", field->name, type->name);
    return NULL;
}

static bool has_default_layout(const struct interface_type *type)
{
    size_t end = 0, alignment = 1;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const struct interface_field *field = &type->fields[i];
        if (field->offset != align_up(end, field->type->alignment) || field->type->has_own_layout)
            return false;
        end = field->offset + MAX(field->count, 1) * field->type->size;
        alignment = MAX(alignment, field->type->alignment);
    }
    return type->size == align_up(end, alignment) && type->alignment >= alignment && type->alignment <= 16;
}

gantry_error *interface_add_struct(struct interface *interface, struct interface_type *type)
{
    gantry_error *err = check_name(type->name, "struct");
    if (err)
        return err;
    if (interface_find_struct(interface, type->name) || interface_builtin(type->name))
        return REFUSE("two types are named %s", type->name);
    if (interface->structs.count == MAX_STRUCTS)
        return REFUSE("there are more than %d structs", MAX_STRUCTS);
    if (!type->field_count)
        return REFUSE("%s has no members", type->name);
    if (!type->size || type->size > MAX_STRUCT_SIZE || __builtin_popcountll(type->alignment) != 1 ||
        type->size % type->alignment)
        return REFUSE("%s cannot have the size %zu and the alignment %zu", type->name, type->size, type->alignment);
    size_t end = 0;
    bool is_uniform = true;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const struct interface_field *field = &type->fields[i];
        if ((err = check_field(type, i, end)))
            return err;
        is_uniform &= field->offset == end && field->type->dtype == type->fields[0].type->dtype;
        end = field->offset + MAX(field->count, 1) * field->type->size;
    }
    type->kind = INTERFACE_STRUCT;
    type->has_own_layout = !has_default_layout(type);
    type->dtype = is_uniform && end == type->size ? type->fields[0].type->dtype : GANTRY_U8;
    type->lanes = type->size / interface_number(type->dtype)->size;
    return LIST_PUSH(&interface->arena, interface->structs, type) ? NULL : error_no_memory();
}

gantry_error *interface_check_parameter(const struct interface_function *function,
                                        const struct interface_parameter *parameter)
{
    const char *name = parameter->name;
    const struct interface_type *type = parameter->type;
    gantry_error *err = check_name(name, "parameter");
    if (err)
        return err;
    if (parameter != function->result) {
        for (const struct interface_parameter *other = function->parameters; other != parameter; other++)
            if (!strcmp(other->name, name))
                return REFUSE("two parameters are named %s", name);
        if (!strcmp(name, "return"))
            return REFUSE("a parameter is named return");
        if (!parameter->is_pointer && parameter->direction != INTERFACE_IN)
            return error_with_fix(REFUSE("%s is passed by value, so it cannot be an output", name),
                                  "write @param[in], or make it a pointer");
    }
    if (parameter->is_pointer && (type->kind == INTERFACE_STRING || parameter == function->result))
        return REFUSE("%s cannot be a pointer", name);
    if (!parameter->is_pointer && parameter->dimension_count)
        return error_with_fix(REFUSE("%s has dimensions, but is no array or pointer", name), "remove @dimensions");
    if (parameter->is_pointer && parameter->is_const && parameter->direction != INTERFACE_IN)
        return error_with_fix(REFUSE("%s points to const, so it cannot be an output", name), "write @param[in]");
    if (!parameter->is_pointer && (type->size > MAX_BY_VALUE || type->has_own_layout))
        return error_with_fix(REFUSE("%s cannot be passed by value, as %s is packed, over-aligned or above %d bytes",
                                     name, type->name, MAX_BY_VALUE),
                              "pass a pointer to it");
    if (parameter->spelling && !is_plain_spelling(parameter->spelling))
        return REFUSE("the spelling of %s is not that of a type", name);
    return NULL;
}

gantry_error *interface_add_function(struct interface *interface, const struct interface_function *function)
{
    gantry_error *err = check_name(function->name, "function");
    if (err)
        return err;
    void **seen = map_slot(&interface->function_names, &interface->arena, function->name, strlen(function->name));
    if (!seen || *seen)
        return seen ? REFUSE("two functions are named %s", function->name) : error_no_memory();
    *seen = interface;
    return LIST_PUSH(&interface->arena, interface->functions, *function) ? NULL : error_no_memory();
}

gantry_error *interface_add_constant(struct interface *interface, const char *name, int64_t value)
{
    gantry_error *err = check_name(name, "constant");
    if (err)
        return err;
    void **seen = map_slot(&interface->constant_names, &interface->arena, name, strlen(name));
    if (!seen ||
        (!*seen && !LIST_PUSH(&interface->arena, interface->constants, (struct interface_constant){name, value})))
        return error_no_memory();
    *seen = interface;
    return NULL;
}
