/* NumPy's .npy format, versions 1 to 3: a magic string, a Python dictionary, then the elements. */
#include "cli/array/array.h"
#include "cli/number.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_SIZE = sizeof MAGIC - 1, DATA_ALIGNMENT = 64 };
static const char host_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

static const struct npy_type {
    const char *code;
    gantry_dtype dtype;
    bool is_complex;
    bool is_wide; /* each number is a long double */
} npy_types[] = {
    {"b1", GANTRY_BOOL, false, false}, {"i1", GANTRY_I8, false, false},  {"u1", GANTRY_U8, false, false},
    {"i2", GANTRY_I16, false, false},  {"u2", GANTRY_U16, false, false}, {"i4", GANTRY_I32, false, false},
    {"u4", GANTRY_U32, false, false},  {"i8", GANTRY_I64, false, false}, {"u8", GANTRY_U64, false, false},
    {"f2", GANTRY_F16, false, false},  {"f4", GANTRY_F32, false, false}, {"f8", GANTRY_F64, false, false},
    {"c8", GANTRY_F32, true, false},   {"c16", GANTRY_F64, true, false}, {"f16", GANTRY_F64, false, true},
    {"c32", GANTRY_F64, true, true},
};
_Static_assert(sizeof(long double) == 16, "NumPy's f16 is this platform's long double");

struct header {
    char descr[32];
    bool has_order, has_shape, fortran_order, has_fields, too_many_axes;
    unsigned rank;
    size_t shape[ARRAY_MAX_RANK];
};

struct cursor {
    const char *at, *end;
};

bool npy_matches(const char *bytes, size_t size)
{
    return size >= MAGIC_SIZE && !memcmp(bytes, MAGIC, MAGIC_SIZE);
}

/* ---- The header ---- */

static bool take(struct cursor *c, const char *word)
{
    while (c->at < c->end && isspace((unsigned char)*c->at))
        c->at++;
    size_t length = strlen(word);
    if ((size_t)(c->end - c->at) < length || memcmp(c->at, word, length) != 0)
        return false;
    c->at += length;
    return true;
}

static bool take_string(struct cursor *c, char *out, size_t size)
{
    if (!take(c, "'") && !take(c, "\""))
        return false;
    const char *close = memchr(c->at, c->at[-1], (size_t)(c->end - c->at));
    if (!close || (size_t)(close - c->at) >= size)
        return false;
    snprintf(out, size, "%.*s", (int)(close - c->at), c->at);
    c->at = close + 1;
    return true;
}

/* shape: '(' (INTEGER 'L'? ','?)* ')' */
static bool take_shape(struct cursor *c, struct header *header)
{
    if (!take(c, "("))
        return false;
    for (header->rank = 0; !take(c, ")"); header->rank++) {
        if (c->at == c->end || !isdigit((unsigned char)*c->at) ||
            (header->too_many_axes = header->rank == ARRAY_DIMENSION_LIMIT))
            return false;
        char *end;
        errno = 0;
        header->shape[header->rank] = strtoull(c->at, &end, 10);
        if (errno || end > c->end)
            return false;
        c->at = end;
        take(c, "L");
        take(c, ",");
    }
    return true;
}

/* header: '{' (STRING ':' value ','?)* '}' */
static bool take_header(struct cursor *c, struct header *header)
{
    if (!take(c, "{"))
        return false;
    while (!take(c, "}")) {
        char key[16];
        if (!take_string(c, key, sizeof key) || !take(c, ":"))
            return false;
        bool ok = false;
        if (!strcmp(key, "descr"))
            ok = !(header->has_fields = take(c, "[")) && take_string(c, header->descr, sizeof header->descr);
        else if (!strcmp(key, "fortran_order"))
            ok = header->has_order = (header->fortran_order = take(c, "True")) || take(c, "False");
        else if (!strcmp(key, "shape"))
            ok = header->has_shape = take_shape(c, header);
        if (!ok)
            return false;
        take(c, ",");
    }
    return header->descr[0] && header->has_order && header->has_shape;
}

/* Leaves `c` at the first element. */
static gantry_error *read_header(struct header *header, struct cursor *c, struct place place)
{
    const unsigned char *bytes = (const unsigned char *)c->at;
    size_t size = (size_t)(c->end - c->at);
    if (size < MAGIC_SIZE + 6)
        return error_at(GANTRY_ERROR_IO, place, "the file ends inside its header");
    unsigned version = bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return error_at(GANTRY_ERROR_IO, place, "this is version %u of the .npy format; gantry reads 1 to 3", version);
    size_t start = MAGIC_SIZE + (version == 1 ? 4 : 6), length = 0;
    for (size_t i = start; i > MAGIC_SIZE + 2; i--)
        length = length << 8 | bytes[i - 1];
    if (length > size - start)
        return error_at(GANTRY_ERROR_IO, place, "the file ends inside its header");
    struct cursor text = {c->at + start, c->at + start + length};
    c->at = text.end;
    if (take_header(&text, header))
        return NULL;
    if (header->too_many_axes)
        return error_at(GANTRY_ERROR_IO, place, "the array has more than the limit of %d dimensions",
                        ARRAY_DIMENSION_LIMIT);
    if (header->has_fields)
        return error_with_fix(error_at(GANTRY_ERROR_IO, place, "the array holds records, not numbers"),
                              "save one field, or write the records as a raw file with tofile()");
    return error_at(GANTRY_ERROR_IO, place, "the .npy header is damaged");
}

static const struct npy_type *find_type(const char *descr)
{
    const char *code = descr + (strchr("<>|=", descr[0]) != NULL);
    for (size_t i = 0; i < ARRAY_LEN(npy_types); i++)
        if (!strcmp(code, npy_types[i].code))
            return &npy_types[i];
    return NULL;
}

/* ---- The elements ---- */

static size_t stored_size(const struct npy_type *type)
{
    return type->is_wide ? sizeof(long double) : gantry_dtype_size(type->dtype);
}

static gantry_error *convert_one(void *to, gantry_dtype dtype, const char *from, const struct npy_type *type, bool swap)
{
    union {
        char bytes[sizeof(long double)];
        long double wide;
    } stored = {0};
    size_t size = stored_size(type);
    for (size_t i = 0; i < size; i++)
        stored.bytes[i] = from[swap ? size - 1 - i : i];
    if (dtype == type->dtype && !type->is_wide) {
        memcpy(to, stored.bytes, size);
        return NULL;
    }
    gantry_arg number = gantry_number_load(stored.bytes, type->dtype);
    gantry_error *err = type->is_wide ? number_from_wide(&number, stored.wide, dtype) : NULL;
    return err ? err : adopt(gantry_number_store(to, dtype, &number));
}

static gantry_error *name_index(gantry_error *cause, const size_t *index, unsigned rank, struct place place)
{
    struct text where = {0};
    for (unsigned axis = 0; axis < rank; axis++)
        text_printf(&where, "%s%zu", axis ? ", " : "", index[axis]);
    gantry_error *err = error_at(cause->code, place, "at [%s]: %s", where.data ? where.data : "", cause->message);
    text_release(&where);
    error_free(cause);
    return err;
}

/* Walks the array in C order, following the file's own order with `offset`. */
static gantry_error *convert_all(struct array *out, const char *data, const struct header *header,
                                 const struct npy_type *type, struct place place)
{
    size_t from_size = stored_size(type), to_size = gantry_dtype_size(out->dtype), parts = type->is_complex ? 2 : 1;
    bool swap = (header->descr[0] == '<' || header->descr[0] == '>') && header->descr[0] != host_order;
    if (out->dtype == type->dtype && !type->is_wide && !swap && !header->fortran_order) {
        memcpy(out->data, data, array_size(out));
        return NULL;
    }
    size_t index[ARRAY_MAX_RANK] = {0}, strides[ARRAY_MAX_RANK] = {0}, offset = 0;
    for (size_t i = 0, stride = from_size * parts; i < header->rank; i++) {
        size_t axis = header->fortran_order ? i : header->rank - 1 - i;
        strides[axis] = stride;
        stride *= header->shape[axis];
    }
    for (size_t i = 0; i < out->count; i += parts) {
        for (size_t part = 0; part < parts; part++) {
            gantry_error *err =
                convert_one(out->data + (i + part) * to_size, out->dtype, data + offset + part * from_size, type, swap);
            if (err)
                return name_index(err, index, header->rank, place);
        }
        for (unsigned axis = header->rank; axis--;) {
            offset += strides[axis];
            if (++index[axis] < header->shape[axis])
                break;
            offset -= strides[axis] * index[axis];
            index[axis] = 0;
        }
    }
    return NULL;
}

gantry_error *npy_read(struct array *out, const char *path, const char *bytes, size_t size, struct element want)
{
    struct place place = {.file = path};
    struct cursor c = {bytes, bytes + size};
    struct header header = {0};
    gantry_error *err = read_header(&header, &c, place);
    if (err)
        return err;
    const struct npy_type *type = find_type(header.descr);
    if (!type)
        return error_with_fix(error_at(GANTRY_ERROR_IO, place, "the elements are '%s', not numbers", header.descr),
                              "convert the array with astype() before saving it");
    if (type->is_complex && want.lanes == 1)
        return error_with_fix(
            error_at(GANTRY_ERROR_ARGUMENT, place, "the numbers are complex, but real ones are wanted"),
            "to pass each as its two parts, write %s: before the file's name",
            want.dtype == GANTRY_F64 ? "c128" : "c64");
    if (want.is_complex && !type->is_complex && (!header.rank || header.shape[header.rank - 1] != 2))
        return error_at(GANTRY_ERROR_ARGUMENT, place, "the numbers are real, but complex ones are wanted");

    /* Checked before allocating, so that a damaged shape cannot ask for all of memory. */
    size_t promised = stored_size(type) * (type->is_complex ? 2 : 1), present = (size_t)(c.end - c.at);
    for (unsigned axis = 0; axis < header.rank; axis++)
        if (__builtin_mul_overflow(promised, header.shape[axis], &promised))
            return error_at(GANTRY_ERROR_IO, place, "the .npy header is damaged: its shape is impossibly large");
    if (promised != present)
        return error_with_fix(error_at(GANTRY_ERROR_IO, place, "the header promises %zu bytes of data, but %zu follow",
                                       promised, present),
                              promised > present ? "the file was cut short: save or copy it again"
                                                 : "save one array to a file");

    *out = (struct array){.dtype = want.dtype ? want.dtype : type->dtype, .rank = header.rank};
    memcpy(out->shape, header.shape, sizeof out->shape);
    if (type->is_complex)
        out->shape[out->rank++] = 2;
    out->is_complex = type->is_complex && (out->dtype == GANTRY_F32 || out->dtype == GANTRY_F64);
    return (err = array_allocate(out)) ? err : convert_all(out, c.at, &header, type, place);
}

void npy_encode(struct text *file, const struct array *array)
{
    /* NumPy has no bfloat16; a float holds each one exactly. */
    gantry_dtype dtype = array->dtype == GANTRY_BF16 ? GANTRY_F32 : array->dtype;
    const struct npy_type *type = npy_types;
    while (type->dtype != dtype || type->is_complex != array->is_complex)
        type++;

    struct text header = {0};
    unsigned rank = array->rank - array->is_complex;
    text_printf(&header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                stored_size(type) == 1 ? '|' : host_order, type->code);
    for (unsigned axis = 0; axis < rank; axis++)
        text_printf(&header, "%s%zu", axis ? ", " : "", array->shape[axis]);
    text_printf(&header, "%s), }", rank == 1 ? "," : "");
    int start = MAGIC_SIZE + 4, padded = (int)align_up(start + header.length + 1, DATA_ALIGNMENT) - start;
    if (header.failed)
        file->failed = true;
    else
        text_printf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 0xff, padded >> 8, padded - 1, header.data);
    text_release(&header);

    if (dtype == array->dtype) {
        text_append(file, array->data, array_size(array));
        return;
    }
    for (size_t i = 0; i < array->count; i++) {
        float value = (float)gantry_number_load(array->data + 2 * i, GANTRY_BF16).value.f;
        text_append(file, &value, sizeof value);
    }
}
