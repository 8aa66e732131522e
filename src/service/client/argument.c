#include "service/client/argument.h"

#include "cli/json.h"
#include "cli/number.h"
#include "cli/value.h"

#include <inttypes.h>
#include <string.h>

typedef uint32_t string_length;

static void add_members(struct record *record, struct arena *arena, const struct interface_type *type, size_t offset)
{
    if (type->kind != INTERFACE_STRUCT)
        for (size_t i = 0; i < MAX(type->lanes, 1); i++)
            LIST_PUSH(arena, record->members,
                      (struct record_member){type->dtype, offset + i * gantry_dtype_size(type->dtype)});
    for (uint32_t i = 0; i < type->field_count; i++)
        for (size_t k = 0; k < MAX(type->fields[i].count, 1); k++)
            add_members(record, arena, type->fields[i].type,
                        offset + type->fields[i].offset + k * type->fields[i].type->size);
}

static struct element element_of(const struct interface_type *type, struct arena *arena)
{
    if (type->kind == INTERFACE_LONG_DOUBLE)
        return (struct element){.dtype = GANTRY_F64};
    if (type->kind != INTERFACE_STRUCT || type->dtype != GANTRY_U8)
        return (struct element){.dtype = type->dtype, .lanes = type->lanes};
    gantry_type *named = ARENA_NEW(arena, gantry_type, 1);
    *named = (gantry_type){.kind = GANTRY_TYPE_STRUCT, .name = type->name, .size = type->size};
    struct record *record = ARENA_NEW(arena, struct record, 1);
    record->type = named;
    add_members(record, arena, type, 0);
    return (struct element){.record = record, .lanes = record->members.count};
}

static gantry_error *allocate(struct array *out, struct element element, size_t numbers)
{
    if (element.record)
        return record_allocate(out, element.record, numbers);
    *out = (struct array){.dtype = element.dtype, .rank = 1, .shape = {numbers}};
    return array_allocate(out);
}

/* Stores the numbers in `value` from `*index` on, or only counts them where `array` is NULL. */
static gantry_error *store_numbers(const struct array *array, size_t *index, const struct value *value)
{
    if (value->kind == VALUE_FUNCTION || value->kind == VALUE_VARIABLE)
        return REFUSE("fn: and var: cannot be sent to a service");
    gantry_error *err = NULL;
    if (value->kind == VALUE_NUMBER && array) {
        gantry_dtype dtype;
        void *place = array_number(array, *index, &dtype);
        err = number_parse_into(place, value->text, dtype);
    }
    *index += value->kind == VALUE_NUMBER;
    for (uint32_t i = 0; !err && i < value->members.count; i++)
        err = store_numbers(array, index, &value->members.items[i]);
    return err;
}

static gantry_error *make_array(struct array *out, const struct value *value, struct element element)
{
    if (value->stated.dtype && value->stated.dtype != element.dtype)
        return REFUSE("its elements are %s, not %s",
                      element.record ? element.record->type->name : gantry_dtype_name(element.dtype),
                      gantry_dtype_name(value->stated.dtype));
    if (value->kind == VALUE_FILE)
        return array_read(out, value->text, element);
    size_t count = 0, index = 0;
    gantry_error *err = store_numbers(NULL, &count, value);
    if (value->kind == VALUE_ZEROS) {
        count = MAX(element.lanes, 1);
        for (unsigned i = 0; i < value->rank; i++)
            if (__builtin_mul_overflow(count, value->shape[i], &count))
                count = SIZE_MAX;
    }
    if (err || (err = allocate(out, element, count)))
        return err;
    return store_numbers(out, &index, value);
}

static bool has_direction(const char *text)
{
    return !strncmp(text, "in:", 3) || !strncmp(text, "inout:", 6) || !strncmp(text, "out:", 4);
}

static gantry_error *parse_numbers(struct call_argument *argument, struct arena *arena, struct value_parser *parser)
{
    const struct interface_parameter *parameter = argument->parameter;
    const char *text = argument->text;
    struct value value = {.kind = VALUE_LIST};
    if (parameter->is_pointer && *text && *text != '{' && !has_direction(text))
        text = arena_printf(arena, "%s:%s", parameter->direction == INTERFACE_IN ? "in" : "inout", text);
    gantry_error *err = *text ? value_parse_argument(&value, parser, text) : NULL;
    if (err)
        return err;
    if (value.direction != GANTRY_AUTO && !parameter->is_pointer)
        return REFUSE("it is one value, not an array");
    if (value.direction != GANTRY_AUTO && value.direction != GANTRY_IN && parameter->direction == INTERFACE_IN)
        return error_with_fix(REFUSE("the function does not return it"), "write in:");
    if (value.kind != VALUE_ZEROS && parameter->direction == INTERFACE_OUT)
        return error_with_fix(REFUSE("it is an output, and takes no values"), "write out, or out=FILE");
    argument->is_stated = true;
    argument->output = value.output ? arena_printf(arena, "%s", value.output) : NULL;
    return make_array(&argument->array, &value, element_of(parameter->type, arena));
}

static gantry_error *set_string(struct call_argument *argument, const char *characters, string_length length)
{
    text_append(&argument->string, &length, sizeof length);
    text_append(&argument->string, characters, length);
    return argument->string.failed ? error_no_memory() : NULL;
}

gantry_error *argument_parse(struct call_argument *argument, struct arena *arena)
{
    const struct interface_parameter *parameter = argument->parameter;
    const char *text = argument->text;
    if (parameter->direction == INTERFACE_OUT && (!text || !strcmp(text, "out")))
        return NULL;
    if (!text)
        return REFUSE("it is missing");
    if (parameter->direction == INTERFACE_OUT && !has_direction(text)) {
        argument->output = strncmp(text, "out=", 4) ? text : text + 4;
        if (*argument->output && !strchr(text, ',') && !is_number(text))
            return NULL;
    }
    if (parameter->type->kind == INTERFACE_STRING)
        return set_string(argument, text, (string_length)strlen(text));
    struct value_parser parser = {0};
    gantry_error *err = parse_numbers(argument, arena, &parser);
    value_parser_release(&parser);
    return err;
}

void argument_take_own_shape(struct call_argument *argument)
{
    const struct interface_type *type = argument->parameter->type;
    uint64_t count = argument->array.count / MAX(type->lanes, 1);
    argument->shape = (struct interface_shape){type->lanes ? 2 : 1, {count, type->lanes}, count, count * type->size};
}

gantry_error *argument_fit(struct call_argument *argument, struct arena *arena)
{
    const struct interface_parameter *parameter = argument->parameter;
    if (parameter->type->kind == INTERFACE_STRING)
        return NULL;
    struct element element = element_of(parameter->type, arena);
    const struct interface_shape *shape = &argument->shape;
    struct array *array = &argument->array;
    size_t numbers = shape->count * MAX(element.lanes, 1);
    unsigned rank = shape->rank - (parameter->type->lanes != 0);
    gantry_error *err = argument->is_stated ? NULL : allocate(array, element, numbers);
    if (err)
        return err;
    if (array->count != numbers || (element.record && !array->record))
        return REFUSE("it has %zu numbers, but must have %zu", array->count, numbers);
    for (unsigned i = 0; rank > 1 && !array->record && array->rank >= rank && i < rank; i++)
        if (array->shape[i] != shape->extents[i])
            return REFUSE("its axis %u has the length %zu, but [%s] is %" PRIu64, i + 1, array->shape[i],
                          parameter->dimensions[i].text, shape->extents[i]);
    for (array->rank = 0; array->rank < rank; array->rank++)
        array->shape[array->rank] = shape->extents[array->rank];
    if (element.lanes)
        array->shape[array->rank++] = element.lanes;
    array->is_complex &= element.lanes == 2;
    return argument->output ? array_check_writable(array, argument->output) : NULL;
}

struct iovec argument_bytes(const struct call_argument *argument, struct arena *arena)
{
    const struct array *array = &argument->array;
    if (argument->parameter->type->kind == INTERFACE_STRING)
        return (struct iovec){argument->string.data, argument->string.length};
    if (argument->parameter->type->kind != INTERFACE_LONG_DOUBLE)
        return (struct iovec){array->data, array_size(array)};
    long double *wide = ARENA_NEW(arena, long double, array->count);
    for (size_t i = 0; i < array->count; i++)
        wide[i] = ((const double *)array->data)[i];
    return (struct iovec){wide, array->count * sizeof *wide};
}

gantry_error *argument_receive(struct call_argument *argument, const struct gantry_argument *output)
{
    enum interface_kind kind = argument->parameter->type->kind;
    const char *bytes = output->received;
    if (kind == INTERFACE_STRING)
        return bytes ? set_string(argument, bytes, output->length) : NULL;
    if (kind != INTERFACE_LONG_DOUBLE)
        memcpy(argument->array.data, bytes, output->size);
    for (size_t i = 0; kind == INTERFACE_LONG_DOUBLE && i < argument->array.count; i++) {
        long double wide;
        memcpy(&wide, bytes + i * sizeof wide, sizeof wide);
        ((double *)argument->array.data)[i] = (double)wide;
    }
    return NULL;
}

static void show_string(struct text *out, const struct text *string, bool as_json)
{
    if (!string->length)
        text_puts(out, as_json ? "null" : "NULL");
    else if (as_json)
        json_bytes(out, string->data + sizeof(string_length), string->length - sizeof(string_length));
    else
        text_puts(out, string->data + sizeof(string_length));
}

void argument_show(struct text *out, const struct call_argument *argument, bool as_json)
{
    const struct array *array = &argument->array;
    if (as_json) {
        json_quote(out, argument->parameter->name);
        text_puts(out, ": ");
    } else {
        bool has_rows = array->rank > 1 && array->count > array->shape[array->rank - 1];
        text_printf(out, has_rows ? "%s:\n" : "%s: ", argument->parameter->name);
    }
    if (argument->parameter->type->kind == INTERFACE_STRING)
        show_string(out, &argument->string, as_json);
    else if (as_json)
        json_numbers(out, array);
    else
        array_format(out, array, ' ', array->count);
    if (!as_json && !array->count)
        text_puts(out, "\n");
}

void argument_release(struct call_argument *argument)
{
    array_release(&argument->array);
    text_release(&argument->string);
}
