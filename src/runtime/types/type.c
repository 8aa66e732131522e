#include "runtime/types/type.h"

#include "runtime/types/parse.h"

static const struct {
    const char *name;
    gantry_dtype dtype;
} scalars[] = {
    {"bool", GANTRY_BOOL},
    {"char", GANTRY_I8},
    {"signed char", GANTRY_I8},
    {"unsigned char", GANTRY_U8},
    {"short", GANTRY_I16},
    {"unsigned short", GANTRY_U16},
    {"int", GANTRY_I32},
    {"unsigned int", GANTRY_U32},
    {"long", GANTRY_I64},
    {"unsigned long", GANTRY_U64},
    {"long long", GANTRY_I64},
    {"unsigned long long", GANTRY_U64},
    {"float", GANTRY_F32},
    {"double", GANTRY_F64},
    {"int8_t", GANTRY_I8},
    {"uint8_t", GANTRY_U8},
    {"int16_t", GANTRY_I16},
    {"uint16_t", GANTRY_U16},
    {"int32_t", GANTRY_I32},
    {"uint32_t", GANTRY_U32},
    {"int64_t", GANTRY_I64},
    {"uint64_t", GANTRY_U64},
    {"size_t", GANTRY_U64},
    {"ptrdiff_t", GANTRY_I64},
    {"intptr_t", GANTRY_I64},
    {"uintptr_t", GANTRY_U64},
    {"char8_t", GANTRY_U8},
    {"char16_t", GANTRY_U16},
    {"char32_t", GANTRY_U32},
    {"wchar_t", GANTRY_I32},
    {"uchar", GANTRY_U8},
    {"ushort", GANTRY_U16},
    {"uint", GANTRY_U32},
    {"ulong", GANTRY_U64},
    {"__half", GANTRY_F16},
    {"half", GANTRY_F16},
    {"_Float16", GANTRY_F16},
    {"__nv_bfloat16", GANTRY_BF16},
    {"nv_bfloat16", GANTRY_BF16},
    {"cudaTextureObject_t", GANTRY_U64},
    {"cudaSurfaceObject_t", GANTRY_U64},
};

/* The stems of CUDA's vector types, such as uchar4, and the types of their lanes. */
static const char *const stems[][2] = {
    {"char", "signed char"}, {"uchar", "unsigned char"}, {"short", "short"},        {"ushort", "unsigned short"},
    {"int", "int"},          {"uint", "unsigned int"},   {"long", "long"},          {"ulong", "unsigned long"},
    {"float", "float"},      {"double", "double"},       {"longlong", "long long"}, {"ulonglong", "unsigned long long"},
};

static const struct {
    const char *name, *lane;
    size_t count;
} other_vectors[] = {
    {"dim3", "unsigned int", 3},
    {"__half2", "__half", 2},
    {"half2", "__half", 2},
    {"__nv_bfloat162", "__nv_bfloat16", 2},
    {"nv_bfloat162", "__nv_bfloat16", 2},
    {"cuComplex", "float", 2},
    {"cuFloatComplex", "float", 2},
    {"cuDoubleComplex", "double", 2},
};

static bool ends_in_mark(const char *text)
{
    size_t length = strlen(text);
    return length && strchr("*&(", text[length - 1]);
}

static struct type *spelled(struct arena *arena, struct type *type, const char *before, const char *after)
{
    type->before = before;
    type->after = after;
    type->api.name = *after ? arena_printf(arena, "%s%s", before, after) : before;
    return type;
}

static struct type *copy_of(struct arena *arena, const struct type *type)
{
    struct type *copy = ARENA_NEW(arena, struct type, 1);
    *copy = *type;
    return copy;
}

struct type *type_new(struct arena *arena, gantry_type_kind kind, const char *name, size_t size, size_t alignment)
{
    struct type *type = ARENA_NEW(arena, struct type, 1);
    type->api = (gantry_type){.kind = kind, .size = size, .alignment = alignment};
    return spelled(arena, type, name, "");
}

struct type *type_scalar(struct arena *arena, const char *name, gantry_dtype dtype)
{
    struct type *type = type_new(arena, GANTRY_TYPE_SCALAR, name, gantry_dtype_size(dtype), gantry_dtype_size(dtype));
    type->api.dtype = dtype;
    return type;
}

struct type *type_renamed(struct arena *arena, const struct type *type, const char *name)
{
    return spelled(arena, copy_of(arena, type), name, "");
}

const struct type *type_const(struct arena *arena, const struct type *type)
{
    if (type->api.is_const)
        return type;
    struct type *copy = copy_of(arena, type);
    copy->api.is_const = 1;
    return spelled(arena, copy, arena_printf(arena, ends_in_mark(type->before) ? "%sconst" : "const %s", type->before),
                   type->after);
}

const struct type *type_pointer(struct arena *arena, const struct type *target, char mark)
{
    struct type *type = type_new(arena, GANTRY_TYPE_POINTER, "", sizeof(uint64_t), sizeof(uint64_t));
    type->api.target = &target->api;
    bool wrap = *target->after == '(' || *target->after == '[';
    const char *gap = ends_in_mark(target->before) ? "" : " ";
    return spelled(arena, type, arena_printf(arena, "%s%s%s%c", target->before, gap, wrap ? "(" : "", mark),
                   wrap ? arena_printf(arena, ")%s", target->after) : target->after);
}

const struct type *type_array(struct arena *arena, const struct type *element, size_t count)
{
    struct type *type = type_new(arena, GANTRY_TYPE_ARRAY, "", element->api.size * count, element->api.alignment);
    type->api.dtype = element->api.dtype;
    type->api.is_const = element->api.is_const;
    type->api.target = &element->api;
    type->api.count = count;
    type->any_sign = element->any_sign;
    type->nesting = element->nesting + 1;
    type->inner_dtypes = type_dtypes(&element->api);
    return spelled(arena, type, element->before, arena_printf(arena, "[%.0zu]%s", count, element->after));
}

static struct type *named_scalar(struct arena *arena, const char *name);

const struct type *type_function(struct arena *arena, const struct type *result, const char *parameters)
{
    struct type *type = type_new(arena, GANTRY_TYPE_FUNCTION, "", 0, 0);
    type->passing = passing_of(arena, parameters);
    type->result = result;
    return spelled(arena, type, result->before, arena_printf(arena, "%s%s", parameters, result->after));
}

enum { PASSED_UNKNOWN = '?', PASSED_POINTER = '*', PASSED_NUMBER = 'a' /* plus the dtype */ };

const char *passing_of(struct arena *arena, const char *parameters)
{
    if (*parameters != '(' || strstr(parameters, "..."))
        return NULL;
    string_list list = split_parameters(arena, parameters);
    if (list.count == 1 && strcmp(list.items[0], "void") == 0)
        return "";
    char *letters = arena_alloc(arena, list.count + 1, 1);
    for (uint32_t i = 0; i < list.count; i++) {
        const struct type *number = named_scalar(arena, list.items[i]);
        letters[i] = (char)(number                        ? PASSED_NUMBER + (int)number->api.dtype
                            : ends_in_mark(list.items[i]) ? PASSED_POINTER
                                                          : PASSED_UNKNOWN);
    }
    letters[list.count] = '\0';
    return letters;
}

bool passing_agrees(const char *one, const char *other)
{
    if (!one || !other)
        return true;
    for (; *one && *other; one++, other++)
        if (*one != *other && *one != PASSED_UNKNOWN && *other != PASSED_UNKNOWN)
            return false;
    return *one == *other;
}

void field_add(struct arena *arena, field_list *fields, const char *name, const struct type *type, size_t offset)
{
    gantry_field *field = ARENA_NEW(arena, gantry_field, 1);
    *field = (gantry_field){name, &type->api, offset};
    LIST_PUSH(arena, *fields, field);
}

void type_set_fields(struct type *type, const field_list *fields)
{
    type->api.kind = GANTRY_TYPE_STRUCT;
    type->api.fields = fields->items;
    type->api.count = fields->count;
    gantry_dtype shared = fields->count ? fields->items[0]->type->dtype : GANTRY_UNTYPED;
    size_t filled = 0;
    for (uint32_t i = 0; i < fields->count; i++) {
        const gantry_type *member = fields->items[i]->type;
        filled += member->dtype == shared ? member->size : 0;
        type->nesting = MAX(type->nesting, type_of(member)->nesting + 1);
        type->inner_dtypes |= type_dtypes(member);
    }
    type->api.dtype = filled == type->api.size ? shared : GANTRY_UNTYPED;
}

static struct type *named_scalar(struct arena *arena, const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(scalars); i++) {
        if (strcmp(name, scalars[i].name) != 0)
            continue;
        struct type *type = type_scalar(arena, scalars[i].name, scalars[i].dtype);
        type->any_sign = strcmp(name, "char") == 0;
        return type;
    }
    return NULL;
}

static struct type *vector(struct arena *arena, const char *name, const char *lane_name, size_t count)
{
    const struct type *lane = named_scalar(arena, lane_name);
    struct type *type = type_renamed(arena, type_array(arena, lane, count), name);
    type->api.kind = GANTRY_TYPE_VECTOR;
    type->api.alignment = count == 3 ? lane->api.size : MIN(type->api.size, 16);
    return type;
}

static const struct type *named_vector(struct arena *arena, const char *name)
{
    size_t stem = strcspn(name, "1234");
    const char *suffix = name + stem + (name[stem] != '\0');
    bool wide = strcmp(suffix, "_32a") == 0;
    for (size_t i = 0; i < ARRAY_LEN(stems) && name[stem] && (!*suffix || wide || strcmp(suffix, "_16a") == 0); i++) {
        if (!token_is((struct token){name, stem, TOKEN_WORD}, stems[i][0]))
            continue;
        struct type *type = vector(arena, name, stems[i][1], (size_t)(name[stem] - '0'));
        type->api.alignment = wide ? 32 : type->api.alignment;
        return type;
    }
    for (size_t i = 0; i < ARRAY_LEN(other_vectors); i++)
        if (strcmp(name, other_vectors[i].name) == 0)
            return vector(arena, name, other_vectors[i].lane, other_vectors[i].count);
    /* These two libraries put a namespace for their version in between. */
    const char *last = strrchr(name, ':');
    if (last && (strncmp(name, "cuda::std::", 11) == 0 || strncmp(name, "thrust::", 8) == 0)) {
        if (strcmp(last, ":complex<float>") == 0)
            return vector(arena, name, "float", 2);
        if (strcmp(last, ":complex<double>") == 0)
            return vector(arena, name, "double", 2);
    }
    return NULL;
}

const struct type *type_builtin(struct arena *arena, const char *name)
{
    if (strcmp(name, "void") == 0)
        return type_new(arena, GANTRY_TYPE_VOID, "void", 0, 0);
    const struct type *type = named_scalar(arena, strncmp(name, "std::", 5) == 0 ? name + 5 : name);
    return type ? type : named_vector(arena, name);
}

const char *type_declaration(struct arena *arena, const gantry_type *type, const char *name)
{
    const struct type *full = type_of(type);
    if (!name)
        return type->name;
    return arena_printf(arena, "%s%s%s%s", full->before, ends_in_mark(full->before) ? "" : " ", name, full->after);
}
