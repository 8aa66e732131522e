/* What a library offers: its functions, their parameters, and how large each array is. It comes from an annotated
 * header, or from the JSON description that was saved from one. docs/service-clients.md is the manual.
 * Nothing changes an interface once it is made, so threads may share it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"

enum {
    INTERFACE_VERSION = 1,          /* of the JSON form */
    INTERFACE_MAX_PARAMETERS = 127, /* what C guarantees */
    INTERFACE_MAX_DIMENSIONS = 8,
    INTERFACE_MAX_RANK = INTERFACE_MAX_DIMENSIONS + 1, /* of a tensor: the dimensions, and one axis for lanes */
};

enum interface_kind {
    INTERFACE_NUMBER,      /* an integer, a bool, an enum or a float, of type `dtype` */
    INTERFACE_LONG_DOUBLE, /* the protocol has no such type, so it travels as its bytes */
    INTERFACE_STRUCT,      /* also a complex number and a 128-bit integer, which C passes as it does a struct of two */
    INTERFACE_STRING,      /* a `char *` to text that a NUL ends */
};

struct interface_field {
    const char *name;
    const struct interface_type *type; /* never a string */
    size_t offset;
    size_t count; /* the elements of an array, over all its axes; 0 for a single value */
};

struct interface_type {
    enum interface_kind kind;
    size_t size, alignment;
    /* How one value travels: as `lanes` numbers of `dtype`, which fill `size` exactly and make a last axis. A number
     * has no such axis, and 0 lanes. A struct of numbers of one type, without padding, has that type; any other
     * travels as its bytes, GANTRY_U8. A string has GANTRY_UNTYPED, and travels as one element of BYTES. */
    gantry_dtype dtype;
    size_t lanes;
    const char *name;    /* of a struct: an identifier, and unique in the interface */
    bool has_own_layout; /* it is packed or over-aligned, so its members' types do not say how C passes it */
    uint32_t field_count;
    /* In order. In a struct that is passed by value, each lies at the next multiple of its type's alignment. */
    const struct interface_field *fields;
};

enum interface_direction { INTERFACE_IN = 1, INTERFACE_OUT = 2, INTERFACE_INOUT = INTERFACE_IN | INTERFACE_OUT };

/* A parameter, or the return value: an output named "return". */
struct interface_parameter {
    const char *name;
    const struct interface_type *type;  /* of the value, or of each element that a pointer points to */
    enum interface_direction direction; /* a parameter by value, and a string, are INTERFACE_IN */
    bool is_pointer;                    /* the function gets the elements' address. False for a string. */
    bool is_const;                      /* what the pointer or the string points to */
    uint32_t dimension_count;           /* 0 for a value, a string, and a pointer to one value */
    const struct dimension *dimensions; /* see dimension.h */
    const char *comment;                /* may be empty */
    const char *spelling;               /* its type as the header has it, such as "const real *"; may be NULL */
};

struct interface_function {
    const char *name; /* also the symbol */
    uint32_t line;    /* of its declaration in the header; 0 if unknown */
    uint32_t parameter_count;
    const struct interface_parameter *parameters;
    const struct interface_parameter *result; /* NULL for void; never a pointer, but it may be a string */
    const char *comment;                      /* may be empty */
};

/* A function's parameters and then its result are the tensors of a call. */
static inline uint32_t tensor_count(const struct interface_function *function)
{
    return function->parameter_count + (function->result != NULL);
}

static inline const struct interface_parameter *tensor_at(const struct interface_function *function, uint32_t index)
{
    return index < function->parameter_count ? &function->parameters[index] : function->result;
}

/* A member of an enum that a function uses. */
struct interface_constant {
    const char *name;
    int64_t value;
};

struct interface {
    struct arena arena;                          /* owns everything here */
    const char *header;                          /* the header's path as it was given, for messages */
    LIST(const struct interface_type *) structs; /* each after those that it holds */
    LIST(struct interface_function) functions;   /* at least one */
    LIST(struct interface_constant) constants;
    struct map function_names, constant_names; /* those that rules.c has added */
};

/* For a header: -I and -D. Each list ends with NULL, or is NULL. */
struct interface_options {
    const char *const *include_dirs, *const *defines;
};

/* Reads a saved description, which is any file whose first character but white space is '{'; or else a header, by
 * running the program gantry-header from this program's own folder. `options` may be NULL. */
gantry_error *interface_load(struct interface **out, const char *path, const struct interface_options *options);
/* Checks everything that this file promises, so the text may come from anywhere. `source` names it in errors. */
gantry_error *interface_from_json(struct interface **out, const char *json, size_t length, const char *source);
void interface_to_json(struct text *out, const struct interface *interface);
void interface_free(struct interface *interface);

/* NULL if there is none of that name. */
const struct interface_function *interface_find(const struct interface *interface, const char *name);
/* "in", "out" or "inout". */
const char *interface_direction_name(enum interface_direction direction);
/* The static type of a number. */
const struct interface_type *interface_number(gantry_dtype dtype);

struct interface_shape {
    uint32_t rank;
    uint64_t extents[INTERFACE_MAX_RANK]; /* the dimensions, or one 1 where there are none; then the lanes, if any */
    uint64_t count;                       /* of values of the parameter's type */
    uint64_t size;                        /* in bytes, at most INT64_MAX; 0 for a string */
};

/* The tensor that `parameter`, of `function`, is in one call. `values[i]` points to the bytes of parameter i, which
 * need not be aligned. It is read only where a dimension names that parameter, which is then an input that holds one
 * integer. A negative extent, an overflow and a division by zero are GANTRY_ERROR_ARGUMENT, and name the parameter. */
gantry_error *interface_shape(struct interface_shape *out, const struct interface_function *function,
                              const struct interface_parameter *parameter, const void *const *values);
/* The same for any call, as metadata shows it: -1 for an extent that depends on arguments. Returns the rank. */
uint32_t interface_static_shape(int64_t extents[INTERFACE_MAX_RANK], const struct interface_parameter *parameter);
/* Zeroes the padding in `count` values, where a library may have left what its stack held. */
void interface_clear_padding(const struct interface_type *type, void *values, size_t count);
