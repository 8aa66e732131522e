/* Arrays in host memory, and the files that hold them. docs/array-files.md is the manual. */
#pragma once

#include "base/arena.h"
#include "cli/errors.h"

enum {
    ARRAY_DIMENSION_LIMIT = 64,                 /* NumPy's */
    ARRAY_MAX_RANK = ARRAY_DIMENSION_LIMIT + 1, /* with an axis for lanes */
    RECORD_MEMBER_LIMIT = 1 << 16
};

struct record_member {
    gantry_dtype dtype;
    size_t offset;
};

/* A struct of numbers that has no one dtype. */
struct record {
    const gantry_type *type;
    LIST(struct record_member) members;
    bool too_wide; /* it has more than RECORD_MEMBER_LIMIT, and so cannot serve */
};

/* What an array is made of. */
struct element {
    gantry_dtype dtype;          /* GANTRY_UNTYPED where it is not known */
    size_t lanes;                /* numbers that belong together, such as a float4's four; 0 where that is not known */
    bool is_complex;             /* two lanes that an .npy file holds as one complex number */
    const struct record *record; /* in place of a dtype; or NULL */
    bool too_wide;               /* there is no record only because of RECORD_MEMBER_LIMIT */
};

/* Numbers in C order and in the host's byte order. A zeroed struct is empty. */
struct array {
    gantry_dtype dtype;          /* GANTRY_UNTYPED for records, and for the bytes of a raw file */
    const struct record *record; /* or NULL; the last axis is its members */
    bool is_complex;             /* the last axis is the real and the imaginary part */
    unsigned rank;
    size_t shape[ARRAY_MAX_RANK];
    size_t count;
    unsigned char *data;
};

/* A dtype's name, "c64" or "c128". */
bool element_from_name(struct element *out, const char *name);

/* Gives an array that has its type and shape zeroed data. */
gantry_error *array_allocate(struct array *array);
void array_release(struct array *array);
/* In bytes. */
size_t array_size(const struct array *array);
/* Where the `index`th number lies, and its type. */
void *array_number(const struct array *array, size_t index, gantry_dtype *dtype);
/* Appends the numbers with `separator` between them: a line for each run of the last axis, or `list_width` to a line
 * if there is only one axis. */
void array_format(struct text *text, const struct array *array, char separator, size_t list_width);

/* Reads a file of any format, converting its numbers to `want` where that has a type. On failure `out` may still need
 * array_release(). */
gantry_error *array_read(struct array *out, const char *path, struct element want);
/* Whether a file of that name is written as bare bytes. */
bool array_path_is_raw(const char *path);
/* Whether it is, although its name suggests something else. */
bool array_path_misleads(const char *path);
/* Refuses what array_write() would refuse, and leaves no trace. */
gantry_error *array_check_writable(const struct array *array, const char *path);
/* Writes the whole file, or leaves what was there. The name's ending picks the format. */
gantry_error *array_write(const struct array *array, const char *path);

/* The record that a type, or the element of an array type, is; NULL if it is none. */
const struct record *record_of(struct arena *arena, const gantry_type *type);
bool record_holds_only(const struct record *record, gantry_dtype dtype);
/* Makes a zeroed array of as many records as hold `numbers` numbers. */
gantry_error *record_allocate(struct array *out, const struct record *record, size_t numbers);
/* Replaces an array of f64 by one of records. */
gantry_error *record_convert(struct array *array, const struct record *record);

/* The formats. Each reader takes a file's `size` bytes, which a NUL follows. */
bool npy_matches(const char *bytes, size_t size);
gantry_error *npy_read(struct array *out, const char *path, const char *bytes, size_t size, struct element want);
void npy_encode(struct text *file, const struct array *array);
gantry_error *csv_read(struct array *out, const char *path, const char *bytes, size_t size, gantry_dtype dtype);
