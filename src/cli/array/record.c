/* Arrays of structs whose numbers differ in type or have padding between them. To the user they are tables with a
 * column for each number. */
#include "cli/array/array.h"
#include "cli/number.h"

#include <math.h>

/* False where the type holds anything but numbers. Types nest only so deep. */
static bool add_members(struct record *record, struct arena *arena, const gantry_type *type, size_t offset)
{
    if (type->kind == GANTRY_TYPE_SCALAR)
        return !(record->too_wide = record->members.count == RECORD_MEMBER_LIMIT) &&
               LIST_PUSH(arena, record->members, (struct record_member){type->dtype, offset});
    bool has_fields = type->kind == GANTRY_TYPE_STRUCT;
    if (!has_fields && type->kind != GANTRY_TYPE_ARRAY && type->kind != GANTRY_TYPE_VECTOR)
        return false;
    for (size_t i = 0; i < type->count; i++)
        if (!add_members(record, arena, has_fields ? type->fields[i]->type : type->target,
                         offset + (has_fields ? type->fields[i]->offset : i * type->target->size)))
            return false;
    return type->count;
}

const struct record *record_of(struct arena *arena, const gantry_type *type)
{
    while (type->kind == GANTRY_TYPE_ARRAY)
        type = type->target;
    struct record *record = type->dtype ? NULL : ARENA_NEW(arena, struct record, 1);
    if (!record || (!add_members(record, arena, type, 0) && !record->too_wide))
        return NULL;
    record->type = type;
    return record;
}

bool record_holds_only(const struct record *record, gantry_dtype dtype)
{
    for (size_t i = 0; i < record->members.count; i++)
        if (record->members.items[i].dtype != dtype)
            return false;
    return true;
}

gantry_error *record_allocate(struct array *out, const struct record *record, size_t numbers)
{
    size_t width = record->members.count;
    if (numbers % width)
        return error_new(GANTRY_ERROR_ARGUMENT, "each %s is %zu numbers, and %zu do not make whole elements",
                         record->type->name, width, numbers);
    *out = (struct array){.record = record, .rank = 2, .shape = {numbers / width, width}};
    return array_allocate(out);
}

static gantry_error *convert(void *to, gantry_dtype dtype, double value)
{
    if (!dtype_is_float(dtype) && gantry_dtype_size(dtype) == sizeof(uint64_t) && fabs(value) >= 0x1p53)
        return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "%g is too large to be read exactly here", value),
                              "list the numbers in the argument, or save the structs' bytes as a .bin file");
    gantry_arg number;
    gantry_error *err = number_from_wide(&number, value, dtype);
    return err ? err : adopt(gantry_number_store(to, dtype, &number));
}

gantry_error *record_convert(struct array *array, const struct record *record)
{
    struct array table = *array;
    size_t width = record->members.count, columns = table.rank > 1 ? table.shape[table.rank - 1] : width;
    *array = (struct array){0};
    gantry_error *err = columns == width ? record_allocate(array, record, table.count)
                                         : error_new(GANTRY_ERROR_ARGUMENT, "each %s is %zu numbers, but a row has %zu",
                                                     record->type->name, width, columns);
    for (size_t i = 0; !err && i < table.count; i++) {
        gantry_dtype dtype;
        void *to = array_number(array, i, &dtype);
        if ((err = convert(to, dtype, gantry_number_load(table.data + i * sizeof(double), GANTRY_F64).value.f)))
            err = error_with_context(err, "element %zu, number %zu", i / width + 1, i % width + 1);
    }
    array_release(&table);
    return err;
}
