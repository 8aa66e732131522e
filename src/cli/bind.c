#include "cli/bind.h"

#include "cli/number.h"

#include <string.h>

/* ---- Numbers, structs and symbols ---- */

/* The type of a value's `index`th number, pointer or handle, whether inner structs are written nested or flat.
 * NULL where there are fewer, and then `*index` has gone down by how many there are. */
static const gantry_type *nth_leaf(const gantry_type *type, size_t *index)
{
    bool has_fields = type->kind == GANTRY_TYPE_STRUCT;
    if (!has_fields && type->kind != GANTRY_TYPE_ARRAY && type->kind != GANTRY_TYPE_VECTOR)
        return (*index)-- ? NULL : type;
    for (size_t i = 0; i < type->count; i++) {
        size_t before = *index;
        const gantry_type *leaf = nth_leaf(has_fields ? type->fields[i]->type : type->target, index);
        if (leaf)
            return leaf;
        if (has_fields)
            continue;
        /* The elements are alike, so those before the one that has it need no visit. */
        size_t each = before - *index, rest = type->count - i - 1, skipped = each ? MIN(*index / each, rest) : rest;
        *index -= skipped * each;
        i += skipped;
    }
    return NULL;
}

static gantry_dtype leaf_dtype(const gantry_type *type, size_t index)
{
    if (type->dtype)
        return type->dtype;
    const gantry_type *leaf = nth_leaf(type, &index);
    return leaf ? leaf->dtype : GANTRY_UNTYPED;
}

static void free_handle(gantry_arg handle)
{
    if (handle.kind == GANTRY_ARG_FUNCTION)
        gantry_function_free(handle.value.function);
    else
        gantry_variable_free(handle.value.variable);
}

static gantry_error *look_up(gantry_arg *out, struct binder *binder, enum value_kind kind, const char *name)
{
    *out = kind == VALUE_FUNCTION ? gantry_arg_function(NULL) : gantry_arg_variable(NULL);
    gantry_error *err = kind == VALUE_FUNCTION ? gantry_program_function(&out->value.function, binder->program, name)
                                               : gantry_program_variable(&out->value.variable, binder->program, name);
    if (err || LIST_PUSH(&binder->arena, binder->handles, *out))
        return adopt(err);
    free_handle(*out);
    return error_no_memory();
}

/* The library checks and lays out the result. `type` only decides how digits are read; `*leaves` counts them. */
static gantry_error *bind_value(gantry_arg *out, struct binder *binder, const struct value *value,
                                const gantry_type *type, size_t *leaves)
{
    if (value->kind == VALUE_FUNCTION || value->kind == VALUE_VARIABLE) {
        ++*leaves;
        return look_up(out, binder, value->kind, value->text);
    }
    if (value->kind == VALUE_NUMBER) {
        gantry_dtype stated = value->stated.dtype, wanted = leaf_dtype(type, (*leaves)++);
        gantry_error *err = number_parse(out, value->text, stated ? stated : wanted);
        out->dtype = stated;
        return err;
    }
    gantry_arg *members = ARENA_NEW(&binder->arena, gantry_arg, value->members.count);
    gantry_error *err = members || !value->members.count ? NULL : error_no_memory();
    for (size_t i = 0; !err && i < value->members.count; i++)
        err = bind_value(&members[i], binder, &value->members.items[i], type, leaves);
    *out = gantry_arg_struct(members, value->members.count);
    return err;
}

/* ---- Arrays ---- */

/* What `type`, an array's element or a whole variable, says of its numbers. `stated` must not contradict it. */
static gantry_error *choose_element(struct element *out, struct binder *binder, struct element stated,
                                    const gantry_type *type)
{
    *out = stated;
    const struct record *record = type ? record_of(&binder->arena, type) : NULL;
    if (record && record->too_wide)
        out->too_wide = !stated.dtype;
    else if (record && !stated.dtype)
        out->record = record;
    else if (record && stated.dtype != GANTRY_U8 && !record_holds_only(record, stated.dtype))
        return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "%s holds more than %s", record->type->name,
                                        gantry_dtype_name(stated.dtype)),
                              "leave the type out, and each number is converted to its member's");
    if (!type || !type->dtype)
        return NULL;
    if (stated.dtype && stated.dtype != type->dtype)
        return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "%s holds %s, not %s", type->name,
                                        gantry_dtype_name(type->dtype), gantry_dtype_name(stated.dtype)),
                              "leave the type out, and the numbers are converted");
    out->dtype = type->dtype;
    if (!stated.lanes)
        out->lanes = type->size / gantry_dtype_size(type->dtype);
    return NULL;
}

static gantry_error *no_element_type(const char *example)
{
    return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "the code does not give this array's element type"),
                          "state it, as in %s, or declare it with --prototype", example);
}

static gantry_error *make_zeros(struct array *out, const struct value *value, struct element element)
{
    if (!element.dtype && !element.record)
        return no_element_type("out:f32:5");
    *out = (struct array){
        .dtype = element.dtype, .record = element.record, .is_complex = element.is_complex, .rank = value->rank};
    memcpy(out->shape, value->shape, value->rank * sizeof *out->shape);
    if (element.record || element.lanes > 1)
        out->shape[out->rank++] = element.record ? element.record->members.count : element.lanes;
    return array_allocate(out);
}

static gantry_error *make_list(struct array *out, const struct value *value, struct element element)
{
    if (!element.dtype && !element.record)
        return no_element_type(value->direction == GANTRY_INOUT ? "inout:f32:1,2,3" : "in:f32:1,2,3");
    *out = (struct array){.dtype = element.dtype, .rank = 1, .shape = {value->members.count}};
    gantry_error *err =
        element.record ? record_allocate(out, element.record, value->members.count) : array_allocate(out);
    for (size_t i = 0; !err && i < out->count; i++) {
        gantry_dtype dtype;
        void *number = array_number(out, i, &dtype);
        if ((err = number_parse_into(number, value->members.items[i].text, dtype)))
            err = error_with_context(err, "value %zu", i + 1);
    }
    return err;
}

static gantry_error *make_array(struct array *out, const struct value *value, struct element element)
{
    gantry_error *err = value->kind == VALUE_ZEROS  ? make_zeros(out, value, element)
                        : value->kind == VALUE_LIST ? make_list(out, value, element)
                                                    : array_read(out, value->text, element);
    if (err && err->code == GANTRY_ERROR_ARGUMENT && element.too_wide) {
        error_free(err);
        return error_with_fix(
            error_new(GANTRY_ERROR_ARGUMENT, "each element has more than the limit of %d numbers", RECORD_MEMBER_LIMIT),
            "pass the structs' bytes, as in in:x.bin or out:u8:4096=y.bin");
    }
    if (err || value->kind == VALUE_ZEROS || element.lanes < 2)
        return err;
    if (out->count % element.lanes)
        return error_new(GANTRY_ERROR_ARGUMENT, "each element is %zu numbers, and %zu do not make whole elements",
                         element.lanes, out->count);
    if (element.is_complex && !out->is_complex) {
        out->is_complex = true;
        if (!out->rank || out->shape[out->rank - 1] != 2) {
            out->rank = 2;
            out->shape[0] = out->count / 2;
            out->shape[1] = 2;
        }
    }
    return NULL;
}

static bool takes_array(const gantry_type *type)
{
    if (type->kind == GANTRY_TYPE_POINTER)
        return type->target->kind != GANTRY_TYPE_FUNCTION;
    return (type->kind == GANTRY_TYPE_WORD || type->kind == GANTRY_TYPE_OPAQUE) && type->size == sizeof(uint64_t);
}

gantry_error *bind_argument(gantry_arg *out, struct array *array, struct binder *binder, const struct value *value,
                            const gantry_type *type)
{
    if (value->direction == GANTRY_AUTO)
        return bind_value(out, binder, value, type, &(size_t){0});
    if (!takes_array(type))
        return error_new(GANTRY_ERROR_ARGUMENT, "the parameter is %s, which takes no array", type->name);
    const gantry_type *target = type->kind == GANTRY_TYPE_POINTER ? type->target : NULL;
    struct element element;
    gantry_error *err;
    if ((err = choose_element(&element, binder, value->stated, target)) || (err = make_array(array, value, element)))
        return err;
    if (target && target->size && array_size(array) % target->size)
        return error_new(GANTRY_ERROR_ARGUMENT, "%s has %zu bytes, and the array's %zu do not make whole elements",
                         target->name, target->size, array_size(array));
    if (!array->dtype && !array->record && value->direction != GANTRY_IN &&
        !(value->output && array_path_is_raw(value->output)))
        return no_element_type("inout:f32:x.bin");
    *out =
        gantry_arg_host(array->data, array->dtype, array->record ? array_size(array) : array->count, value->direction);
    return NULL;
}

/* ---- Variables ---- */

static gantry_error *write_array(struct binder *binder, gantry_variable *variable, const struct value *value,
                                 const gantry_type *type)
{
    struct array array = {0};
    struct element element;
    gantry_error *err = choose_element(&element, binder, value->stated, type);
    element.lanes = value->stated.lanes; /* the size is checked below, with a better message */
    if (err || (err = make_array(&array, value, element)))
        goto done;
    if (array_size(&array) == type->size)
        err = adopt(gantry_variable_write(variable, 0, array.data, type->size));
    else
        err = error_new(GANTRY_ERROR_ARGUMENT, "%s takes %zu bytes, but the %zu value%s %zu",
                        gantry_variable_symbol(variable)->declaration, type->size, array.count,
                        array.count == 1 ? " makes" : "s make", array_size(&array));
done:
    array_release(&array);
    return err;
}

gantry_error *bind_variable(struct binder *binder, const char *name, const struct value *value)
{
    gantry_arg handle, arg;
    gantry_error *err = look_up(&handle, binder, VALUE_VARIABLE, name);
    if (err)
        return err;
    const gantry_type *type = gantry_variable_symbol(handle.value.variable)->type;
    if (value->kind == VALUE_FILE || (value->kind == VALUE_LIST && (value->stated.dtype || type->dtype)))
        return write_array(binder, handle.value.variable, value, type);
    if (value->kind == VALUE_LIST && value->members.count == 1 && type->kind != GANTRY_TYPE_ARRAY &&
        type->kind != GANTRY_TYPE_STRUCT)
        value = &value->members.items[0];
    if ((err = bind_value(&arg, binder, value, type, &(size_t){0})))
        return err;
    return adopt(gantry_variable_set(handle.value.variable, &arg));
}

void binder_release(struct binder *binder)
{
    for (size_t i = 0; i < binder->handles.count; i++)
        free_handle(binder->handles.items[i]);
    arena_release(&binder->arena);
}
