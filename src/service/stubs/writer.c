#include "service/stubs/writer.h"

#include "service/common/tensor.h"
#include "service/interface/dimension.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static char expected, given;

static void **slot(struct scope *scope, const char *name)
{
    return map_slot(&scope->taken, scope->arena, name, strlen(name));
}

static bool is_reserved(const struct scope *scope, const char *name)
{
    return strstr(scope->reserved, arena_printf(scope->arena, " %s ", name));
}

const char *scope_new_name(struct scope *scope, const char *name, const char *suffix)
{
    bool hides = !strncmp(name, "__", 2) && strstr(scope->reserved, " __* ");
    name = arena_printf(scope->arena, "%s%s%s", hides ? "c" : "", name, suffix);
    while (is_reserved(scope, name) || *slot(scope, name))
        name = arena_printf(scope->arena, "%s_", name);
    *slot(scope, name) = &given;
    return name;
}

/* The same for a name of the header's, which may have been set aside so that no other is changed into it. */
static const char *scope_name(struct scope *scope, const char *name)
{
    if (*slot(scope, name) == &expected)
        *slot(scope, name) = NULL;
    return scope_new_name(scope, name, "");
}

/* Names `count` things whose own names lie `stride` bytes apart. */
static const char **name_all(struct scope *scope, const void *first_name, size_t stride, uint32_t count)
{
    const char **names = ARENA_NEW(scope->arena, const char *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        if (!*slot(scope, names[i] = *(const char *const *)((const char *)first_name + i * stride)))
            *slot(scope, names[i]) = &expected;
    for (uint32_t i = 0; i < count; i++)
        names[i] = scope_name(scope, names[i]);
    return names;
}

/* Each of these structs begins with its name. */
#define NAME_ALL(scope, items, count) name_all(scope, items, sizeof *(items), count)

struct naming name_interface(const struct stubs *stubs, const char *reserved_for_types,
                             const char *reserved_for_functions, const char *async_suffix)
{
    const struct interface *interface = stubs->interface;
    struct scope types = {.arena = stubs->arena, .reserved = reserved_for_types};
    struct scope functions = {.arena = stubs->arena, .reserved = reserved_for_functions};
    const char **structs = ARENA_NEW(stubs->arena, const char *, interface->structs.count);
    for (uint32_t i = 0; i < interface->structs.count; i++)
        structs[i] = interface->structs.items[i]->name;
    struct naming naming = {.structs = NAME_ALL(&types, structs, interface->structs.count)};
    naming.constants = NAME_ALL(&types, interface->constants.items, interface->constants.count);
    naming.functions = NAME_ALL(&functions, interface->functions.items, interface->functions.count);
    naming.async_functions = ARENA_NEW(stubs->arena, const char *, interface->functions.count);
    for (uint32_t i = 0; i < interface->functions.count; i++)
        naming.async_functions[i] = scope_new_name(&functions, interface->functions.items[i].name, async_suffix);
    return naming;
}

const char **name_parameters(const struct stubs *stubs, const struct interface_function *function, const char *reserved)
{
    struct scope scope = {.arena = stubs->arena, .reserved = reserved};
    return NAME_ALL(&scope, function->parameters, function->parameter_count);
}

const char **name_fields(const struct stubs *stubs, const struct interface_type *type, const char *reserved)
{
    struct scope scope = {.arena = stubs->arena, .reserved = reserved};
    return NAME_ALL(&scope, type->fields, type->field_count);
}

uint32_t struct_index(const struct stubs *stubs, const struct interface_type *type)
{
    uint32_t index = 0;
    while (stubs->interface->structs.items[index] != type)
        index++;
    return index;
}

const char *service_identifier(const struct stubs *stubs, const char *reserved)
{
    bool starts_with_digit = *stubs->service >= '0' && *stubs->service <= '9';
    char *name = arena_printf(stubs->arena, "%s%s", starts_with_digit ? "_" : "", stubs->service);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return scope_name(&(struct scope){.arena = stubs->arena, .reserved = reserved}, name);
}

const char *postfix_dimensions(const struct stubs *stubs, const struct interface_parameter *parameter)
{
    char text[INTERFACE_MAX_DIMENSIONS * DIMENSION_MAX_STEPS * sizeof "9223372036854775807,"], *at = text;
    for (uint32_t i = 0; i < parameter->dimension_count; i++) {
        const struct dimension *dimension = &parameter->dimensions[i];
        for (uint32_t k = 0; k < dimension->step_count; k++) {
            struct dimension_step step = dimension->steps[k];
            if (step.operation == 'c' || step.operation == 'p')
                at += sprintf(at, "%s%" PRId64, step.operation == 'p' ? "$" : "", step.value);
            else
                *at++ = step.operation;
            *at++ = k + 1 < dimension->step_count ? ' ' : ',';
        }
    }
    return arena_strndup(stubs->arena, text, (size_t)(at - text));
}

const char *runtime_type_name(const struct interface_type *type)
{
    return type->kind == INTERFACE_STRING        ? "STRING"
           : type->kind == INTERFACE_LONG_DOUBLE ? "LONG_DOUBLE"
                                                 : tensor_datatype_name(type->dtype);
}

const char *function_prose(const struct stubs *stubs, const struct interface_function *function,
                           const char *const *names)
{
    struct arena *arena = stubs->arena;
    const char *prose =
        *function->comment ? function->comment : arena_printf(arena, "Calls %s.%s.", stubs->service, function->name);
    const char *gap = "\n\n";
    for (uint32_t i = 0; i < tensor_count(function); i++) {
        const struct interface_parameter *parameter = tensor_at(function, i);
        if (!parameter->is_pointer && !*parameter->comment)
            continue;
        prose = arena_printf(arena, "%s%s%s", prose, gap, names[i] ? names[i] : "Returns");
        for (uint32_t k = 0; k < parameter->dimension_count; k++)
            prose = arena_printf(arena, "%s[%s]", prose, parameter->dimensions[k].text);
        if (parameter->is_pointer)
            prose = arena_printf(arena, "%s (%s)", prose, interface_direction_name(parameter->direction));
        if (*parameter->comment)
            prose = arena_printf(arena, "%s: %s", prose, parameter->comment);
        gap = "\n";
    }
    return prose;
}

gantry_error *add_file(struct stubs *stubs, const char *path, const char *comment, struct text *text)
{
    gantry_error *err = text->failed ? error_no_memory() : NULL;
    if (!err) {
        const char *whole =
            arena_printf(stubs->arena, "%s " STUBS_MARK " " GANTRY_VERSION ". Changes are lost when it runs again.\n%s",
                         comment, text->data);
        LIST_PUSH(stubs->arena, stubs->files, (struct stub_file){path, whole});
    }
    text_release(text);
    return err;
}
