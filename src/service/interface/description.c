/* An interface as JSON, in both directions. docs/service-clients.md describes the format. */
#include "base/alloc.h"
#include "service/interface/dimension.h"
#include "service/interface/rules.h"

#include <jansson.h>
#include <string.h>

#define REFUSE(...) error_new(GANTRY_ERROR_ARGUMENT, __VA_ARGS__)
/* Reads an object's members as json_unpack() does, or is an error. */
#define UNPACK(object, ...) unpacked(json_unpack_ex(object, &problem, 0, __VA_ARGS__), &problem)

static const char format_name[] = "gantry-interface";

/* ---- Writing. A NULL from jansson, which is out of memory, travels up to the root. ---- */

static json_t *appended(json_t *list, json_t *item)
{
    if (!json_array_append_new(list, item))
        return list;
    json_decref(list);
    return NULL;
}

static const char *type_name(const struct interface_type *type)
{
    return type->kind == INTERFACE_STRUCT ? type->name : interface_builtin_name(type);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static json_t *pack_struct(const struct interface_type *type)
{
    json_t *fields = json_array();
    for (const struct interface_field *field = type->fields; field < type->fields + type->field_count; field++)
        fields = appended(fields, json_pack("{ss ss sI sI}", "name", field->name, "type", type_name(field->type),
                                            "offset", (json_int_t)field->offset, "count", (json_int_t)field->count));
    return json_pack("{ss sI sI so}", "name", type->name, "size", (json_int_t)type->size, "alignment",
                     (json_int_t)type->alignment, "fields", fields);
}

static json_t *pack_parameter(const struct interface_parameter *parameter)
{
    json_t *dimensions = json_array();
    for (uint32_t i = 0; i < parameter->dimension_count; i++)
        dimensions = appended(dimensions, json_string(parameter->dimensions[i].text));
    return json_pack("{ss ss ss sb sb so ss* ss}", "name", parameter->name, "type", type_name(parameter->type),
                     "direction", interface_direction_name(parameter->direction), "pointer", parameter->is_pointer,
                     "const", parameter->is_const, "dimensions", dimensions, "spelling", parameter->spelling, "comment",
                     or_empty(parameter->comment));
}

static json_t *pack_function(const struct interface_function *function)
{
    json_t *parameters = json_array();
    for (uint32_t i = 0; i < function->parameter_count; i++)
        parameters = appended(parameters, pack_parameter(&function->parameters[i]));
    return json_pack("{ss sI ss so so}", "name", function->name, "line", (json_int_t)function->line, "comment",
                     or_empty(function->comment), "parameters", parameters, "result",
                     function->result ? pack_parameter(function->result) : json_null());
}

static int append_dump(const char *bytes, size_t length, void *text)
{
    text_append(text, bytes, length);
    return 0;
}

void interface_to_json(struct text *out, const struct interface *interface)
{
    json_t *structs = json_array(), *constants = json_array(), *functions = json_array();
    for (uint32_t i = 0; i < interface->structs.count; i++)
        structs = appended(structs, pack_struct(interface->structs.items[i]));
    for (uint32_t i = 0; i < interface->constants.count; i++) {
        const struct interface_constant *constant = &interface->constants.items[i];
        constants =
            appended(constants, json_pack("{ss sI}", "name", constant->name, "value", (json_int_t)constant->value));
    }
    for (uint32_t i = 0; i < interface->functions.count; i++)
        functions = appended(functions, pack_function(&interface->functions.items[i]));
    json_t *root =
        json_pack("{ss si ss so so so}", "format", format_name, "version", INTERFACE_VERSION, "header",
                  or_empty(interface->header), "structs", structs, "constants", constants, "functions", functions);
    if (!root || json_dump_callback(root, append_dump, out, JSON_INDENT(2)))
        out->failed = true;
    text_puts(out, "\n");
    json_decref(root);
}

/* ---- Reading ---- */

static gantry_error *unpacked(int status, const json_error_t *problem)
{
    return status ? REFUSE("%s", problem->text) : NULL;
}

/* Replaces a string of jansson's by one of the interface's. */
static gantry_error *keep(struct interface *interface, const char **text)
{
    if (*text && !(*text = clean_text(&interface->arena, *text, strlen(*text))))
        return error_no_memory();
    return NULL;
}

/* An absent list is empty. */
static gantry_error *check_list(const json_t *list, const char *key, size_t most)
{
    if (list && !json_is_array(list))
        return REFUSE("\"%s\" is not a list", key);
    return json_array_size(list) > most ? REFUSE("there are more than %zu %s", most, key) : NULL;
}

static gantry_error *find_type(const struct interface_type **out, const struct interface *interface, const char *name)
{
    if (!(*out = interface_builtin(name)) && !(*out = interface_find_struct(interface, name)))
        return REFUSE("there is no type named '%s'", name);
    return NULL;
}

static gantry_error *read_field(struct interface_field *field, struct interface *interface, json_t *object)
{
    json_error_t problem;
    const char *type = "";
    json_int_t offset = 0, count = 0;
    gantry_error *err =
        UNPACK(object, "{ss ss sI s?I}", "name", &field->name, "type", &type, "offset", &offset, "count", &count);
    field->offset = (size_t)offset;
    field->count = (size_t)count;
    if (err || (err = keep(interface, &field->name)))
        return err;
    return find_type(&field->type, interface, type);
}

static gantry_error *read_struct(struct interface *interface, json_t *object)
{
    json_error_t problem;
    const char *name = NULL;
    json_int_t size = 0, alignment = 0;
    json_t *list = NULL;
    gantry_error *err;
    if ((err =
             UNPACK(object, "{ss sI sI so}", "name", &name, "size", &size, "alignment", &alignment, "fields", &list)) ||
        (err = check_list(list, "fields", 1023)) || (err = keep(interface, &name)))
        return err;
    struct interface_type *type = ARENA_NEW(&interface->arena, struct interface_type, 1);
    struct interface_field *fields = ARENA_NEW(&interface->arena, struct interface_field, json_array_size(list));
    if (!type || !fields)
        return error_no_memory();
    *type =
        (struct interface_type){.name = name, .size = (size_t)size, .alignment = (size_t)alignment, .fields = fields};
    for (; type->field_count < json_array_size(list); type->field_count++)
        if ((err = read_field(&fields[type->field_count], interface, json_array_get(list, type->field_count))))
            return error_with_context(err, "struct %s", name);
    return interface_add_struct(interface, type);
}

static gantry_error *read_constant(struct interface *interface, json_t *object)
{
    json_error_t problem;
    const char *name = NULL;
    json_int_t value = 0;
    gantry_error *err;
    if ((err = UNPACK(object, "{ss sI}", "name", &name, "value", &value)) || (err = keep(interface, &name)))
        return err;
    return interface_add_constant(interface, name, value);
}

/* All but the dimensions themselves, which may name later parameters. */
static gantry_error *read_parameter(struct interface_parameter *parameter, struct interface *interface,
                                    const struct interface_function *function, json_t *object)
{
    json_error_t problem;
    const char *type = "", *direction = "in";
    int is_pointer = 0, is_const = 0;
    json_t *dimensions = NULL;
    parameter->comment = "";
    gantry_error *err = UNPACK(object, "{ss ss s?s s?b s?b s?o s?s s?s}", "name", &parameter->name, "type", &type,
                               "direction", &direction, "pointer", &is_pointer, "const", &is_const, "dimensions",
                               &dimensions, "spelling", &parameter->spelling, "comment", &parameter->comment);
    if (err || (err = check_list(dimensions, "dimensions", INTERFACE_MAX_DIMENSIONS)) ||
        (err = find_type(&parameter->type, interface, type)) || (err = keep(interface, &parameter->name)) ||
        (err = keep(interface, &parameter->spelling)) || (err = keep(interface, &parameter->comment)))
        return err;
    if (!(parameter->direction = interface_direction_named(direction)))
        return REFUSE("'%s' is not a direction", direction);
    if (parameter == function->result) {
        parameter->name = "return";
        parameter->direction = INTERFACE_OUT;
    }
    parameter->is_pointer = is_pointer;
    parameter->is_const = is_const;
    parameter->dimension_count = (uint32_t)json_array_size(dimensions);
    return interface_check_parameter(function, parameter);
}

static gantry_error *read_dimensions(struct interface_parameter *parameter, struct interface *interface,
                                     const struct interface_function *function, const json_t *list)
{
    struct dimension *dimensions = ARENA_NEW(&interface->arena, struct dimension, parameter->dimension_count);
    if (!dimensions)
        return error_no_memory();
    parameter->dimensions = dimensions;
    for (uint32_t i = 0; i < parameter->dimension_count; i++) {
        const char *text = json_string_value(json_array_get(list, i));
        gantry_error *err = text ? dimension_parse(&dimensions[i], &interface->arena, text, strlen(text),
                                                   &(struct dimension_scope){.function = function})
                                 : REFUSE("it is not a string");
        if (err)
            return error_with_context(err, "dimension %u of %s", i + 1, parameter->name);
    }
    return NULL;
}

static gantry_error *read_function(struct interface *interface, json_t *object)
{
    json_error_t problem;
    struct interface_function function = {.comment = ""};
    json_t *list = NULL, *result = NULL;
    int line = 0;
    gantry_error *err = UNPACK(object, "{ss s?i s?s so s?o}", "name", &function.name, "line", &line, "comment",
                               &function.comment, "parameters", &list, "result", &result);
    if (err || (err = check_list(list, "parameters", INTERFACE_MAX_PARAMETERS)) ||
        (err = keep(interface, &function.name)) || (err = keep(interface, &function.comment)))
        return err;
    uint32_t count = (uint32_t)json_array_size(list);
    struct interface_parameter *parameters = ARENA_NEW(&interface->arena, struct interface_parameter, count + 1);
    if (!parameters)
        return error_no_memory();
    function.line = (uint32_t)MAX(line, 0);
    function.parameter_count = count;
    function.parameters = parameters;
    function.result = result && !json_is_null(result) ? &parameters[count] : NULL;
    for (uint32_t i = 0; !err && i < count; i++)
        err = read_parameter(&parameters[i], interface, &function, json_array_get(list, i));
    if (!err && function.result)
        err = read_parameter(&parameters[count], interface, &function, result);
    for (uint32_t i = 0; !err && i < count; i++)
        err = read_dimensions(&parameters[i], interface, &function,
                              json_object_get(json_array_get(list, i), "dimensions"));
    return err ? error_with_context(err, "function %s", function.name) : interface_add_function(interface, &function);
}

static gantry_error *read_root(struct interface *interface, json_t *root)
{
    static const struct {
        const char *key;
        gantry_error *(*read)(struct interface *interface, json_t *object);
    } lists[] = {{"structs", read_struct}, {"constants", read_constant}, {"functions", read_function}};

    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (strcmp(or_empty(json_string_value(json_object_get(root, "format"))), format_name) != 0 || version < 1)
        return error_with_fix(REFUSE("this is not the description of an interface"), "'gantry describe' writes one");
    if (version > INTERFACE_VERSION)
        return error_with_fix(error_new(GANTRY_ERROR_VERSION,
                                        "the description has version %lld, and this gantry reads up to %d",
                                        (long long)version, INTERFACE_VERSION),
                              "upgrade gantry, or describe the header again with this one");
    interface->header = or_empty(json_string_value(json_object_get(root, "header")));
    gantry_error *err = keep(interface, &interface->header);
    for (size_t i = 0; !err && i < ARRAY_LEN(lists); i++) {
        const json_t *list = json_object_get(root, lists[i].key);
        err = check_list(list, lists[i].key, UINT16_MAX);
        for (size_t k = 0; !err && k < json_array_size(list); k++)
            err = lists[i].read(interface, json_array_get(list, k));
    }
    return err || interface->functions.count ? err : REFUSE("the description has no function");
}

gantry_error *interface_from_json(struct interface **out, const char *json, size_t length, const char *source)
{
    json_error_t problem;
    json_t *root = json_loadb(json, length, JSON_REJECT_DUPLICATES, &problem);
    if (!root)
        return error_at(GANTRY_ERROR_ARGUMENT,
                        (struct place){source, (uint32_t)MAX(problem.line, 0), (uint32_t)MAX(problem.column, 0)},
                        "the description is not JSON: %s", problem.text);
    struct interface *interface = mem_alloc(1, sizeof *interface);
    gantry_error *err = interface ? read_root(interface, root) : error_no_memory();
    json_decref(root);
    if (err) {
        interface_free(interface);
        return error_with_context(err, "%s", source);
    }
    *out = interface;
    return NULL;
}
