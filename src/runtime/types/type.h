/* The types of parameters and variables. They are immutable, and live in the arena given, which has an escape. */
#pragma once

#include "gantry.h"
#include "runtime/types/token.h"

/* Nothing nests deeper, so whatever walks a type may recurse. */
enum { TYPE_DEPTH_LIMIT = 32 };

/* The most that a prototype may ask for, or that a note may give to a smaller type. */
enum { TYPE_ALIGNMENT_LIMIT = 4096 };

/* No object on a device is larger, and sizes up to this cannot overflow when added. */
#define TYPE_SIZE_LIMIT ((size_t)1 << 48)

/* Every gantry_type is the first member of one of these. */
struct type {
    gantry_type api;
    const char *before, *after; /* the spelling, on either side of a declared name */
    unsigned nesting;           /* how deep members and elements go; typedefs nest types without nesting text */
    uint16_t inner_dtypes;      /* a bit for each that a member or an element has, however deep */
    bool any_sign;              /* plain char, whose arrays may come as either kind of byte */
    const struct type *result;  /* a function's */
    const char *passing;        /* a function's; see passing_of() */
    bool aggregate;             /* opaque, and certainly no plain number */
};

static inline const struct type *type_of(const gantry_type *api)
{
    return (const struct type *)api;
}

/* A bit for the gantry_dtype of each number in a value of the type. */
static inline uint16_t type_dtypes(const gantry_type *type)
{
    return type->dtype ? (uint16_t)(1U << type->dtype) : type_of(type)->inner_dtypes;
}

struct type *type_new(struct arena *arena, gantry_type_kind kind, const char *name, size_t size, size_t alignment);
struct type *type_scalar(struct arena *arena, const char *name, gantry_dtype dtype);
struct type *type_renamed(struct arena *arena, const struct type *type, const char *name);
const struct type *type_const(struct arena *arena, const struct type *type);
/* `mark` is '*' or '&'. */
const struct type *type_pointer(struct arena *arena, const struct type *target, char mark);
const struct type *type_array(struct arena *arena, const struct type *element, size_t count);
/* `parameters` has its brackets. */
const struct type *type_function(struct arena *arena, const struct type *result, const char *parameters);

/* How "(float, const int *)" is passed, as a letter for each parameter; NULL for a text that is no such list. */
const char *passing_of(struct arena *arena, const char *parameters);
/* False only where the two certainly differ. Either may be NULL. */
bool passing_agrees(const char *one, const char *other);

typedef LIST(const gantry_field *) field_list;

void field_add(struct arena *arena, field_list *fields, const char *name, const struct type *type, size_t offset);
/* Makes a struct of a type that has its name, size and alignment. */
void type_set_fields(struct type *type, const field_list *fields);

/* A type that C, CUDA or their libraries name: "unsigned int", "uint8_t", "float4", "__half"; else NULL. */
const struct type *type_builtin(struct arena *arena, const char *name);

/* "const float *x"; `name` may be NULL. */
const char *type_declaration(struct arena *arena, const gantry_type *type, const char *name);
