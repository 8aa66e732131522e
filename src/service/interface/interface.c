/* The built-in types, and the tensor that a parameter is. */
#include "base/alloc.h"
#include "service/interface/dimension.h"
#include "service/interface/rules.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#define NUMBER(id, bytes) {.kind = INTERFACE_NUMBER, .size = (bytes), .alignment = (bytes), .dtype = GANTRY_##id}
static const struct {
    const char *name;
    struct interface_type type;
} numbers[] = {
    {"bool", NUMBER(BOOL, 1)}, {"i8", NUMBER(I8, 1)},   {"u8", NUMBER(U8, 1)},     {"i16", NUMBER(I16, 2)},
    {"u16", NUMBER(U16, 2)},   {"i32", NUMBER(I32, 4)}, {"u32", NUMBER(U32, 4)},   {"i64", NUMBER(I64, 8)},
    {"u64", NUMBER(U64, 8)},   {"f16", NUMBER(F16, 2)}, {"bf16", NUMBER(BF16, 2)}, {"f32", NUMBER(F32, 4)},
    {"f64", NUMBER(F64, 8)},
};

const struct interface_type interface_string = {
    .kind = INTERFACE_STRING, .size = sizeof(char *), .alignment = _Alignof(char *)};
const struct interface_type interface_long_double = {.kind = INTERFACE_LONG_DOUBLE,
                                                     .size = sizeof(long double),
                                                     .alignment = _Alignof(long double),
                                                     .dtype = GANTRY_U8,
                                                     .lanes = sizeof(long double)};

const struct interface_type *interface_number(gantry_dtype dtype)
{
    return dtype >= GANTRY_BOOL && dtype <= GANTRY_F64 ? &numbers[dtype - GANTRY_BOOL].type : NULL;
}

const char *interface_builtin_name(const struct interface_type *type)
{
    switch (type->kind) {
    case INTERFACE_NUMBER:
        return numbers[type->dtype - GANTRY_BOOL].name;
    case INTERFACE_LONG_DOUBLE:
        return "long double";
    case INTERFACE_STRING:
        return "string";
    default:
        return NULL;
    }
}

const struct interface_type *interface_builtin(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
        if (!strcmp(name, numbers[i].name))
            return &numbers[i].type;
    return !strcmp(name, "string") ? &interface_string : !strcmp(name, "long double") ? &interface_long_double : NULL;
}

const char *interface_direction_name(enum interface_direction direction)
{
    return direction == INTERFACE_IN ? "in" : direction == INTERFACE_OUT ? "out" : "inout";
}

unsigned interface_direction_named(const char *name)
{
    for (unsigned direction = INTERFACE_IN; direction <= INTERFACE_INOUT; direction++)
        if (!strcmp(name, interface_direction_name(direction)))
            return direction;
    return 0;
}

const struct interface_function *interface_find(const struct interface *interface, const char *name)
{
    for (uint32_t i = 0; i < interface->functions.count; i++)
        if (!strcmp(interface->functions.items[i].name, name))
            return &interface->functions.items[i];
    return NULL;
}

void interface_free(struct interface *interface)
{
    if (interface)
        arena_release(&interface->arena);
    mem_free(interface);
}

gantry_error *interface_shape(struct interface_shape *out, const struct interface_function *function,
                              const struct interface_parameter *parameter, const void *const *values)
{
    const struct interface_type *type = parameter->type;
    struct interface_shape shape = {.rank = MAX(parameter->dimension_count, 1), .extents = {1}};
    int64_t size = (int64_t)type->size; /* without the extents that are 0, so that no order of multiplying overflows */
    bool is_empty = false;
    for (uint32_t i = 0; i < parameter->dimension_count; i++) {
        const struct dimension *dimension = &parameter->dimensions[i];
        int64_t extent = 0;
        const char *wrong = dimension_evaluate(&extent, dimension, function, values);
        if (wrong)
            return error_new(GANTRY_ERROR_ARGUMENT, "the dimension [%s] of %s %s", dimension->text, parameter->name,
                             wrong);
        if (extent < 0)
            return error_new(GANTRY_ERROR_ARGUMENT, "the dimension [%s] of %s is negative: %" PRId64, dimension->text,
                             parameter->name, extent);
        if (extent && __builtin_mul_overflow(size, extent, &size))
            return error_new(GANTRY_ERROR_ARGUMENT, "the size of %s overflows at the dimension [%s], which is %" PRId64,
                             parameter->name, dimension->text, extent);
        is_empty |= !extent;
        shape.extents[i] = (uint64_t)extent;
    }
    if (type->lanes)
        shape.extents[shape.rank++] = type->lanes;
    shape.count = is_empty ? 0 : (uint64_t)size / type->size;
    shape.size = type->kind == INTERFACE_STRING ? 0 : shape.count * type->size;
    *out = shape;
    return NULL;
}

uint32_t interface_static_shape(int64_t extents[INTERFACE_MAX_RANK], const struct interface_parameter *parameter)
{
    uint32_t rank = MAX(parameter->dimension_count, 1);
    extents[0] = 1;
    for (uint32_t i = 0; i < parameter->dimension_count; i++) {
        const struct dimension *dimension = &parameter->dimensions[i];
        if (!dimension_is_constant(dimension) || dimension_evaluate(&extents[i], dimension, NULL, NULL))
            extents[i] = -1;
    }
    if (parameter->type->lanes)
        extents[rank++] = (int64_t)parameter->type->lanes;
    return rank;
}

void interface_clear_padding(const struct interface_type *type, void *values, size_t count)
{
    if (type->dtype != GANTRY_U8 || !type->lanes)
        return;
    for (char *value = values; count--; value += type->size) {
        size_t end = 0;
        if (type->kind == INTERFACE_LONG_DOUBLE)
            end = LDBL_MANT_DIG == 64 ? 10 : type->size; /* x87's format fills ten bytes */
        for (uint32_t i = 0; i < type->field_count; i++) {
            const struct interface_field *field = &type->fields[i];
            memset(value + end, 0, field->offset - end);
            interface_clear_padding(field->type, value + field->offset, MAX(field->count, 1));
            end = field->offset + MAX(field->count, 1) * field->type->size;
        }
        memset(value + end, 0, type->size - end);
    }
}
