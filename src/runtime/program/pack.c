#include "runtime/program/pack.h"

#include "base/alloc.h"
#include "runtime/types/number.h"

#include <inttypes.h>

#define STATE_TYPES "state each number's type, as in {f32:1.5,i32:2}, or give a prototype"

static bool is_aggregate(const gantry_type *type)
{
    return type->kind == GANTRY_TYPE_STRUCT || type->kind == GANTRY_TYPE_ARRAY || type->kind == GANTRY_TYPE_VECTOR;
}

/* Whether the type says no more than its size. */
static bool is_vague(const gantry_type *type)
{
    return type->kind == GANTRY_TYPE_OPAQUE || type->kind == GANTRY_TYPE_WORD;
}

static bool is_function_pointer(const gantry_type *type)
{
    return type->kind == GANTRY_TYPE_POINTER && type->target->kind == GANTRY_TYPE_FUNCTION;
}

static bool dtypes_agree(const gantry_type *wanted, gantry_dtype given)
{
    return given == wanted->dtype || !given || !wanted->dtype || (type_of(wanted)->any_sign && given == GANTRY_U8);
}

static gantry_error *unfit(const char *given, const gantry_type *type)
{
    gantry_error *err = REFUSE("%s cannot be passed as %s", given, type->name);
    if (type->kind == GANTRY_TYPE_POINTER)
        return error_with_fix(err, is_function_pointer(type) ? "pass a device function" : "pass an array or a buffer");
    return is_aggregate(type) ? error_with_fix(err, "pass its %zu members as a struct", type->count) : err;
}

static gantry_error *pack_number(unsigned char *out, const gantry_type *type, const gantry_arg *arg)
{
    gantry_dtype stated = arg->dtype;
    if (LIKELY(type->kind == GANTRY_TYPE_SCALAR && dtypes_agree(type, stated)))
        return number_store(out, stated ? stated : type->dtype, arg, type->name);
    if (type->kind == GANTRY_TYPE_POINTER && arg->kind != GANTRY_ARG_FLOAT && !arg->value.u)
        return NULL;
    if (type->kind != GANTRY_TYPE_SCALAR && !is_vague(type))
        return unfit(number_text(arg).text, type);
    if (stated) {
        if (!is_vague(type) || gantry_dtype_size(stated) != type->size ||
            (type->kind == GANTRY_TYPE_WORD && dtype_is_float(stated)))
            return REFUSE("%s is stated to be %s, which %s is not", number_text(arg).text, gantry_dtype_name(stated),
                          type->name);
        return number_store(out, stated, arg, gantry_dtype_name(stated));
    }
    if (type->size > sizeof(uint64_t) || type_of(type)->aggregate ||
        (type->kind == GANTRY_TYPE_OPAQUE && arg->kind == GANTRY_ARG_FLOAT))
        return error_with_fix(
            REFUSE("%s needs a type, since only the size of %s is known", number_text(arg).text, type->name),
            STATE_TYPES);
    return number_store_word(out, type->size, arg, type->name);
}

/* Whether some number in a struct, or an array of them, is known to have another type. */
static bool is_mixed_up(const gantry_type *target, gantry_dtype dtype)
{
    return !target->dtype && dtype && dtype != GANTRY_U8 && (type_dtypes(target) & ~(1U << dtype));
}

/* Whether `what`, which holds `dtype`, can be pointed to by the type. */
static gantry_error *check_pointer(const gantry_type *type, const char *what, gantry_dtype dtype)
{
    if (type->kind != GANTRY_TYPE_POINTER)
        return is_vague(type) && type->size == sizeof(uint64_t) ? NULL : unfit(what, type);
    if (type->target->kind == GANTRY_TYPE_FUNCTION)
        return unfit(what, type);
    if (UNLIKELY(is_mixed_up(type->target, dtype)))
        return error_with_fix(REFUSE("%s of %s cannot be passed as %s, which holds other types", what,
                                     gantry_dtype_name(dtype), type->name),
                              "lay the structs out as C does, and pass them as bytes");
    if (LIKELY(dtypes_agree(type->target, dtype)))
        return NULL;
    return error_with_fix(REFUSE("%s of %s cannot be passed as %s", what, gantry_dtype_name(dtype), type->name),
                          "make its elements %s", gantry_dtype_name(type->target->dtype));
}

static gantry_error *pack_address(unsigned char *out, const gantry_type *type, uint64_t address)
{
    size_t alignment = type->kind == GANTRY_TYPE_POINTER ? type->target->alignment : 0;
    if (UNLIKELY(alignment && (address & (alignment - 1))))
        return REFUSE("the address 0x%" PRIx64 " is not a multiple of %zu, as %s needs", address, alignment,
                      type->name);
    memcpy(out, &address, sizeof address);
    return NULL;
}

static gantry_error *borrow_buffer(struct packer *packer, const gantry_buffer *buffer)
{
    gantry_device *owner = buffer->tenant.device, *device = packer->device;
    bool ours = owner == packer->program->tenant.device;
    if (packer->uses || !devices_are_siblings(owner, device) ||
        !(ours || owner->info.is_adopted || device->info.is_adopted))
        return tenant_refusal(&buffer->tenant, device, "buffer");
    gantry_error *err = buffer->size ? pointer_check(device, buffer->address, buffer->size) : NULL;
    if (err) {
        error_free(err);
        return tenant_refusal(&buffer->tenant, device, "buffer");
    }
    if (ours)
        return NULL;
    packer->borrows = true;
    return lane_order((struct lane){device, packer->stream}, (struct lane){owner, NULL});
}

static gantry_error *pack_buffer(struct packer *packer, unsigned char *out, const gantry_type *type,
                                 const gantry_arg *arg)
{
    const gantry_buffer *buffer = arg->value.buffer;
    gantry_error *err;
    if ((err = buffer_check(buffer)) ||
        (buffer->tenant.device != packer->device && (err = borrow_buffer(packer, buffer))) ||
        (err = check_pointer(type, "a buffer", arg->dtype ? arg->dtype : buffer->dtype)))
        return err;
    if (arg->count > buffer->size)
        return REFUSE("the offset %zu is beyond the buffer's %zu bytes", arg->count, buffer->size);
    if (packer->uses && (err = uses_add(packer->uses, out, type, arg)))
        return err;
    return pack_address(out, type, buffer->address + arg->count);
}

static gantry_error *check_whole(const gantry_type *type, size_t size)
{
    const gantry_type *target = type->kind == GANTRY_TYPE_POINTER ? type->target : NULL;
    if (target && target->size && size % target->size)
        return REFUSE("an array of %zu bytes is no whole number of %s, which has %zu", size, target->name,
                      target->size);
    return NULL;
}

static gantry_error *pack_pointer(struct packer *packer, unsigned char *out, const gantry_type *type,
                                  const gantry_arg *arg)
{
    uint64_t address = arg->value.u;
    bool sized = arg->kind == GANTRY_ARG_DEVICE;
    size_t size = 0;
    gantry_error *err = !address && is_function_pointer(type)
                            ? NULL
                            : check_pointer(type, sized ? "a device array" : "a device pointer", arg->dtype);
    if (err || (sized && ((err = array_size(&size, arg->dtype, arg->count)) || (err = check_whole(type, size)))))
        return err;
    if ((sized ? size : address) && ((err = pointer_check(packer->device, address, size)) ||
                                     (packer->uses && (err = uses_add(packer->uses, out, type, arg)))))
        return err;
    return pack_address(out, type, address);
}

static gantry_error *pack_host(struct packer *packer, struct host_array array, const gantry_type *type,
                               const gantry_arg *arg)
{
    gantry_error *err = check_pointer(type, "an array", arg->dtype);
    if (err)
        return err;
    const gantry_type *target = type->kind == GANTRY_TYPE_POINTER ? type->target : NULL;
    bool read_only = target && target->is_const;
    if (__builtin_mul_overflow(arg->count, gantry_dtype_size(arg->dtype), &array.size) ||
        (array.size && !arg->value.data))
        return REFUSE("an array of %zu elements cannot be at %p", arg->count, arg->value.data);
    if ((unsigned)arg->direction > GANTRY_INOUT)
        return REFUSE("%d is no gantry_direction", (int)arg->direction);
    if ((err = check_whole(type, array.size)))
        return err;
    if (packer->uses)
        return error_with_fix(REFUSE("a launch in a sequence cannot take a host array"),
                              "pass a buffer, and add copies before and after the launch");
    if (read_only && arg->direction == GANTRY_OUT)
        return error_with_fix(REFUSE("an output cannot be passed as %s, which the kernel only reads", type->name),
                              "check the order of the arguments");
    if (!mem_reserve((void *)&packer->arrays, &packer->array_capacity, packer->array_count + 1, sizeof *packer->arrays))
        return error_no_memory();
    array.data = (void *)arg->value.data;
    array.goes = arg->direction != GANTRY_OUT;
    array.returns = arg->direction == GANTRY_AUTO ? !read_only : arg->direction != GANTRY_IN;
    packer->arrays[packer->array_count++] = array;
    return NULL;
}

static gantry_error *foreign_code(const char *kind, const char *name)
{
    return error_with_fix(
        REFUSE("the %s %s is of another program, where a function's address means something else", kind, name),
        "load its inputs and the kernel's as one program, with every template named at load");
}

/* A result narrower than a word is returned in one, and compiled code tells only its size. */
static bool can_be_called_as(const gantry_function *function, const struct type *wanted)
{
    const struct ptx_symbol *compiled = function->compiled;
    const gantry_type *result = &wanted->result->api;
    if (!passing_agrees(wanted->passing, function->passing))
        return false;
    if (!compiled->has_prototype)
        return true;
    if (result->kind == GANTRY_TYPE_VOID)
        return !compiled->result_count;
    return (result->kind != GANTRY_TYPE_SCALAR && result->kind != GANTRY_TYPE_POINTER) ||
           (compiled->result_count && MAX(compiled->results->size, 4) == MAX(result->size, 4));
}

static gantry_error *pack_function(struct packer *packer, unsigned char *out, const gantry_type *type,
                                   const gantry_arg *arg)
{
    const gantry_function *function = arg->value.function;
    if (!function)
        return REFUSE("the function is NULL");
    bool to_void = type->kind == GANTRY_TYPE_POINTER && type->target->kind == GANTRY_TYPE_VOID;
    if (!is_function_pointer(type) && !to_void && !(is_vague(type) && type->size == sizeof(uint64_t)))
        return unfit("a device function", type);
    if (function->program != packer->program)
        return foreign_code("function", function->name);
    if (is_function_pointer(type) && !can_be_called_as(function, type_of(type->target)))
        return error_with_fix(
            REFUSE("%s cannot be passed as %s: its parameters or its result differ", function->declaration, type->name),
            "pass a function of that type");
    memcpy(out, &function->address, sizeof function->address);
    return NULL;
}

/* Whether a value of the type `held` can stand for one of `wanted`, of the same size. */
static bool types_agree(const gantry_type *wanted, const gantry_type *held)
{
    if (is_vague(wanted) || is_vague(held))
        return true;
    if (wanted->kind != GANTRY_TYPE_POINTER || held->kind != GANTRY_TYPE_POINTER)
        return wanted->kind != GANTRY_TYPE_POINTER && held->kind != GANTRY_TYPE_POINTER &&
               dtypes_agree(wanted, held->dtype);
    if (wanted->target->kind == GANTRY_TYPE_VOID || held->target->kind == GANTRY_TYPE_VOID)
        return true;
    return is_function_pointer(wanted) == is_function_pointer(held) &&
           passing_agrees(type_of(wanted->target)->passing, type_of(held->target)->passing) &&
           dtypes_agree(wanted->target, held->target->dtype);
}

static gantry_error *pack_variable(struct packer *packer, unsigned char *out, const gantry_type *type,
                                   const gantry_arg *arg)
{
    const gantry_variable *variable = arg->value.variable;
    if (!variable)
        return REFUSE("the variable is NULL");
    gantry_device *device = packer->program->tenant.device;
    const gantry_type *held = variable->symbol->type;
    gantry_error *err = tenant_check(&variable->program->tenant, device, "variable");
    if (err)
        return err;
    if (held->size != type->size || !types_agree(type, held))
        return REFUSE("the variable %s (%zu bytes) cannot be passed as %s (%zu bytes)", variable->symbol->declaration,
                      held->size, type->name, type->size);
    if (variable->program != packer->program && (is_function_pointer(type) || is_function_pointer(held)))
        return foreign_code("variable", variable->symbol->name);
    if (packer->uses)
        return error_with_fix(REFUSE("a launch in a sequence cannot take the value that a variable will have"),
                              "read the variable, and pass its bytes");
    if ((err = device_wait(packer->device, packer->stream, packer->timeout)))
        return err;
    if (packer->device != device)
        return region_copy(variable_region(variable), 0, held->size, NULL, out, NULL);
    return device_read(out, device, variable->address, held->size, packer->stream);
}

/* The members of a struct argument, as they are used up. */
struct members {
    const gantry_arg *items;
    size_t count, used; /* `used` goes on counting when they run out */
};

/* As in C, an inner aggregate takes one member that is whole, or else as many as it has numbers. */
static gantry_error *fill(struct packer *packer, unsigned char *out, const gantry_type *type, struct members *members)
{
    for (size_t i = 0; i < type->count; i++) {
        const gantry_field *field = type->kind == GANTRY_TYPE_STRUCT ? type->fields[i] : NULL;
        const gantry_type *part = field ? field->type : type->target;
        unsigned char *place = out + (field ? field->offset : i * part->size);
        const gantry_arg *next = members->used < members->count ? &members->items[members->used] : NULL;
        bool flat =
            is_aggregate(part) && !(next && (next->kind == GANTRY_ARG_STRUCT || next->kind == GANTRY_ARG_BYTES));
        members->used += !flat;
        gantry_error *err = flat   ? fill(packer, place, part, members)
                            : next ? pack_value(packer, place, part, next)
                                   : NULL;
        if (err)
            return field && field->name ? error_with_context(err, "member %s", field->name)
                                        : error_with_context(err, "element %zu", i + 1);
    }
    return NULL;
}

struct extent {
    size_t size, alignment;
};

/* The room that C gives a member of an opaque struct; a size of 0 where its type is not stated. */
static struct extent extent_of(const gantry_arg *arg, unsigned depth)
{
    if (arg_is_number(arg))
        return (struct extent){arg->dtype ? gantry_dtype_size(arg->dtype) : 0, MAX(gantry_dtype_size(arg->dtype), 1)};
    if (arg->kind == GANTRY_ARG_BYTES)
        return (struct extent){MIN(arg->count, UINT32_MAX), 1};
    if (arg->kind == GANTRY_ARG_VARIABLE && arg->value.variable)
        return (struct extent){arg->value.variable->symbol->type->size,
                               MAX(arg->value.variable->symbol->type->alignment, 1)};
    if (arg->kind != GANTRY_ARG_STRUCT)
        return (struct extent){sizeof(uint64_t), sizeof(uint64_t)};
    struct extent whole = {0, 1};
    for (size_t i = 0; i < arg->count && arg->value.members && depth < TYPE_DEPTH_LIMIT; i++) {
        struct extent member = extent_of(&arg->value.members[i], depth + 1);
        if (!member.size)
            return member;
        whole = (struct extent){align_up(whole.size, member.alignment) + member.size,
                                MAX(whole.alignment, member.alignment)};
    }
    whole.size = align_up(whole.size, whole.alignment);
    return whole;
}

static gantry_error *fill_opaque(struct packer *packer, unsigned char *out, const gantry_type *type,
                                 const gantry_arg *arg)
{
    struct extent whole = extent_of(arg, 0);
    if (!whole.size)
        return error_with_fix(REFUSE("the members need types, since only the size of %s is known", type->name),
                              STATE_TYPES);
    /* More alignment than its members need pads a struct at its end. */
    if (whole.size != type->size && align_up(whole.size, MAX(type->alignment, 1)) != type->size)
        return REFUSE("the members take %zu bytes, and %s has %zu", whole.size, type->name, type->size);
    for (size_t i = 0, offset = 0; i < arg->count; i++) {
        struct extent extent = extent_of(&arg->value.members[i], 0);
        const struct type member = {.api = {.kind = GANTRY_TYPE_OPAQUE, .name = "a member", .size = extent.size}};
        offset = align_up(offset, extent.alignment);
        gantry_error *err = pack_value(packer, out + offset, &member.api, &arg->value.members[i]);
        if (err)
            return error_with_context(err, "member %zu", i + 1);
        offset += extent.size;
    }
    return NULL;
}

static gantry_error *pack_struct(struct packer *packer, unsigned char *out, const gantry_type *type,
                                 const gantry_arg *arg)
{
    if ((arg->count && !arg->value.members) || packer->depth >= TYPE_DEPTH_LIMIT)
        return REFUSE("the struct's members are NULL, or nested too deeply");
    if (!is_aggregate(type) && !is_vague(type))
        return unfit("a struct", type);
    struct members members = {arg->value.members, arg->count, 0};
    packer->depth++;
    gantry_error *err = is_vague(type) ? fill_opaque(packer, out, type, arg) : fill(packer, out, type, &members);
    packer->depth--;
    if (!err && !is_vague(type) && members.used != members.count)
        return REFUSE("%s takes %zu values, and was given %zu", type->name, members.used, members.count);
    return err;
}

gantry_error *pack_value(struct packer *packer, unsigned char *out, const gantry_type *type, const gantry_arg *arg)
{
    if (UNLIKELY((unsigned)arg->dtype > GANTRY_F64))
        return REFUSE("%d is no gantry_dtype", (int)arg->dtype);
    switch (arg->kind) {
    case GANTRY_ARG_INT:
    case GANTRY_ARG_UINT:
    case GANTRY_ARG_FLOAT:
        return pack_number(out, type, arg);
    case GANTRY_ARG_BYTES:
        if (arg->count != type->size || !arg->value.data)
            return REFUSE("%zu bytes cannot be passed as %s, which has %zu", arg->value.data ? arg->count : 0,
                          type->name, type->size);
        memcpy(out, arg->value.data, arg->count);
        return NULL;
    case GANTRY_ARG_STRUCT:
        return pack_struct(packer, out, type, arg);
    case GANTRY_ARG_BUFFER:
        return pack_buffer(packer, out, type, arg);
    case GANTRY_ARG_POINTER:
    case GANTRY_ARG_DEVICE:
        return pack_pointer(packer, out, type, arg);
    case GANTRY_ARG_HOST:
        return pack_host(packer, (struct host_array){.slot = out}, type, arg);
    case GANTRY_ARG_FUNCTION:
        return pack_function(packer, out, type, arg);
    case GANTRY_ARG_VARIABLE:
        return pack_variable(packer, out, type, arg);
    }
    return error_with_fix(REFUSE("%d is no gantry_arg_kind", (int)arg->kind),
                          "make arguments with the gantry_arg_ functions");
}

gantry_error *pack_parameter(struct packer *packer, unsigned char *bytes, const gantry_symbol *kernel, size_t index,
                             const gantry_arg *arg)
{
    const gantry_field *param = kernel->params[index];
    memset(bytes + param->offset, 0, param->type->size);
    gantry_error *err = pack_value(packer, bytes + param->offset, param->type, arg);
    if (LIKELY(!err) || err->code != GANTRY_ERROR_ARGUMENT)
        return err;
    const char *name = param->name;
    return error_with_context(err, "argument %zu%s%s%s of %s", index + 1, name ? " (" : "", name ? name : "",
                              name ? ")" : "", kernel->declaration);
}

struct shortcut pack_shortcut(const gantry_type *type)
{
    struct shortcut shortcut = {.dtypes = 1 << GANTRY_UNTYPED | 1 << type->dtype, .size = (uint8_t)type->size};
    bool word = type->kind == GANTRY_TYPE_WORD && type->size <= sizeof(uint64_t);
    if (type->kind == GANTRY_TYPE_SCALAR && dtype_is_float(type->dtype)) {
        shortcut.is_float = true;
        shortcut.kinds = type->dtype >= GANTRY_F32 ? 1 << GANTRY_ARG_FLOAT | 1 << GANTRY_ARG_INT : 0;
    } else if (type->kind == GANTRY_TYPE_SCALAR || word) {
        shortcut.kinds = 1 << GANTRY_ARG_INT | 1 << GANTRY_ARG_UINT;
        shortcut.least = word ? sign_extend(UINT64_C(1) << (8 * type->size - 1), 8 * (unsigned)type->size)
                              : dtype_least(type->dtype);
        shortcut.most = (int64_t)MIN(word ? low_bits(8 * (unsigned)type->size) : dtype_most(type->dtype), INT64_MAX);
    }
    bool pointer = type->kind == GANTRY_TYPE_POINTER && !is_function_pointer(type);
    if (pointer || (word && type->size == sizeof(uint64_t))) {
        shortcut.kinds |= 1 << GANTRY_ARG_BUFFER;
        shortcut.misaligned = pointer ? MAX(type->target->alignment, 1) - 1 : 0;
        /* An array of numbers is a whole number of the target only if that is one number. */
        if (!pointer || type->target->kind == GANTRY_TYPE_SCALAR || !type->target->size)
            shortcut.kinds |= 1 << GANTRY_ARG_POINTER | 1 << GANTRY_ARG_DEVICE;
        for (gantry_dtype dtype = GANTRY_UNTYPED; dtype <= GANTRY_F64; dtype++)
            if (!pointer || (dtypes_agree(type->target, dtype) && !is_mixed_up(type->target, dtype)))
                shortcut.elements |= 1 << dtype;
    }
    return shortcut;
}
