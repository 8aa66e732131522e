/* Turns the interpreter's values into the library's arguments. The library then checks and converts them. */
#include "binding.h"

enum { DEPTH_LIMIT = 32 };

struct place {
    struct device *device;
    enum passing passing;
    unsigned depth; /* in structs */
};

static bool points_to_data(const gantry_type *type)
{
    return type->kind == GANTRY_TYPE_POINTER && type->target->kind != GANTRY_TYPE_FUNCTION;
}

bool is_output(const gantry_type *type)
{
    return points_to_data(type) && !type->target->is_const;
}

const char *describe_parameter(const gantry_type *type)
{
    if (type->kind == GANTRY_TYPE_POINTER && !points_to_data(type))
        return "in function";
    const gantry_type *held = points_to_data(type) ? type->target : type;
    struct element element = element_of_type(held);
    bool is_plain = element.dtype && (held != type || element.is_complex || held->kind == GANTRY_TYPE_SCALAR);
    const char *name = held->name + (strncmp(held->name, "const ", strlen("const ")) == 0 ? strlen("const ") : 0);
    return text_printf("%s %s %s", is_output(type) ? "inout" : "in", is_plain ? element_name(element) : name,
                       held == type ? "scalar" : "vector");
}

static void require_element(const gantry_type *type, struct element wanted, struct element given)
{
    /* Whether a plain `char` takes unsigned bytes is for the library to say. */
    bool bytes = wanted.dtype == GANTRY_I8 && given.dtype == GANTRY_U8;
    if (!wanted.dtype || ((wanted.dtype == given.dtype || bytes) && wanted.is_complex == given.is_complex))
        return;
    fail("argument",
         "a device array of %s cannot be passed as %s, which is '%s'\n"
         "  fix: device arrays are not converted; make this one %s, or pass gather(x)",
         element_name(given), type->name, describe_parameter(type), element_name(wanted));
}

void require_match(const gantry_type *type, struct element given)
{
    require_element(type, element_of_type(type->target), given);
}

static gantry_arg pointer_argument(struct object **result, const mxArray *value, const gantry_type *type,
                                   struct place place)
{
    struct object *array = object_find(value) ? object_of(value, ARRAY) : NULL;
    bool written = is_output(type);
    if (written && place.passing == ON_COPIES && place.depth && !mxIsEmpty(value))
        fail("argument", "feval cannot return what the kernel writes through a struct's %s\n  fix: use launch",
             type->name);
    if (array) {
        require_match(type, array->element);
        array = written && place.passing == ON_COPIES ? array_copy(array) : array;
    } else if (place.passing == INTO_VARIABLE && !mxIsEmpty(value)) {
        fail("argument", "a variable cannot point to a host array\n  fix: pass a device array");
    } else if (written && place.passing == IN_PLACE && !mxIsEmpty(value)) {
        fail("argument",
             "what the kernel writes to a host array would be lost\n  fix: pass a device array, or use feval");
    } else {
        array = array_upload(place.device, value, element_of_type(type->target));
    }
    size_t size = gantry_buffer_size(array->buffer), unit = type->target->size;
    if (unit && size % unit)
        fail("argument", "an array of %zu bytes is no whole number of %s, which has %zu", size, type->target->name,
             unit);
    if (result)
        *result = array;
    return size ? gantry_arg_buffer(array->buffer) : gantry_arg_int(0);
}

/* Only where the type is opaque does a number's own class count. */
static gantry_arg numbers_argument(const mxArray *value, const gantry_type *type)
{
    struct numbers numbers = numbers_anywhere(value);
    struct element wanted = element_of_type(type);
    if (object_find(value))
        require_element(type, wanted, numbers.element);
    bool is_whole = type->kind == GANTRY_TYPE_STRUCT || type->kind == GANTRY_TYPE_OPAQUE;
    if (is_whole && mxIsUint8(value) && numbers.count == type->size)
        return gantry_arg_bytes(numbers.data, numbers.count);
    if (numbers.count == 0 && type->kind == GANTRY_TYPE_POINTER)
        return gantry_arg_int(0);
    if (type->kind == GANTRY_TYPE_SCALAR && (numbers.count != 1 || numbers.element.is_complex))
        fail("argument", "%s takes one real number, and was given %zu%s", type->name, numbers.count,
             numbers.element.is_complex ? " complex" : "");
    size_t count = numbers.count * (numbers.element.is_complex ? 2 : 1);
    if (count > type->size && type->size)
        fail("argument", "%zu numbers do not fit %s", count, type->name);
    gantry_arg *members = mxCalloc(count + 1, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        gantry_dtype dtype = numbers.element.dtype;
        members[i] = gantry_number_load((const char *)numbers.data + i * gantry_dtype_size(dtype), dtype);
        members[i].dtype = type->kind == GANTRY_TYPE_OPAQUE ? dtype : GANTRY_UNTYPED;
    }
    if (count == 1 && wanted.is_complex)
        members[count++] = gantry_arg_int(0);
    bool is_single = type->kind != GANTRY_TYPE_STRUCT && type->kind != GANTRY_TYPE_VECTOR &&
                     type->kind != GANTRY_TYPE_ARRAY && !(is_whole && type->size != element_size(numbers.element));
    return count == 1 && is_single ? members[0] : gantry_arg_struct(members, count);
}

static gantry_arg convert(struct object **result, const mxArray *value, const gantry_type *type, struct place place);

/* A struct's fields go by name where the members have names. Otherwise they go in order, as a cell array's do. */
static gantry_arg members_argument(const mxArray *value, const gantry_type *type, struct place place)
{
    static const gantry_type unknown = {.kind = GANTRY_TYPE_OPAQUE, .name = "a member"};
    bool is_cell = mxIsCell(value), is_opaque = type->kind == GANTRY_TYPE_OPAQUE;
    size_t count = is_cell ? mxGetNumberOfElements(value) : (size_t)mxGetNumberOfFields(value);
    if ((!is_cell && mxGetNumberOfElements(value) != 1) || ++place.depth > DEPTH_LIMIT || (!is_opaque && !type->count))
        fail("argument", "this %s cannot be passed as %s", mxGetClassName(value), type->name);
    if (!is_opaque && count != type->count)
        fail("argument", "%s has %zu members, and was given %zu", type->name, type->count, count);
    gantry_arg *members = mxCalloc(count + 1, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        const gantry_field *field = type->kind == GANTRY_TYPE_STRUCT ? type->fields[i] : NULL;
        const mxArray *member = is_cell                ? mxGetCell(value, (mwIndex)i)
                                : field && field->name ? field_of(value, field->name)
                                                       : mxGetFieldByNumber(value, 0, (int)i);
        if (!member)
            fail("argument", "member %zu has no value", i + 1);
        members[i] = convert(NULL, member, field ? field->type : is_opaque ? &unknown : type->target, place);
    }
    return gantry_arg_struct(members, count);
}

static gantry_arg convert(struct object **result, const mxArray *value, const gantry_type *type, struct place place)
{
    static const gantry_type nothing = {.kind = GANTRY_TYPE_VOID, .name = "void"};
    static const gantry_type any_pointer = {.kind = GANTRY_TYPE_POINTER, .name = "pointer", .target = &nothing};
    const struct object *object = object_find(value);
    if (object && object->kind == FUNCTION)
        return gantry_arg_function(object->function);
    if (object && object->kind == VARIABLE)
        return gantry_arg_variable(object->variable);
    if (points_to_data(type))
        return pointer_argument(result, value, type, place);
    if (object && place.depth && type->kind == GANTRY_TYPE_OPAQUE)
        return pointer_argument(NULL, value, &any_pointer, place);
    if (!object && (mxIsCell(value) || mxIsStruct(value)))
        return members_argument(value, type, place);
    if (type->kind == GANTRY_TYPE_POINTER && (object || !mxIsNumeric(value)))
        fail("argument", "%s takes a device function\n  fix: pass deviceFunction(kernel, name)", type->name);
    return numbers_argument(value, type);
}

gantry_arg argument_of(struct object **result, const mxArray *value, const gantry_type *type, struct device *device,
                       enum passing passing)
{
    return convert(result, value, type, (struct place){device, passing, 0});
}
