/* What makes an interface valid, for the two readers: of headers and of descriptions. Errors have no place. */
#pragma once

#include "service/interface/interface.h"

extern const struct interface_type interface_string, interface_long_double;

/* "i32", "string" or "long double", and the inverse; NULL for a struct and for any other name. */
const char *interface_builtin_name(const struct interface_type *type);
const struct interface_type *interface_builtin(const char *name);
/* The inverse of interface_direction_name(); 0 for any other word. */
unsigned interface_direction_named(const char *name);

/* How many of the bytes at `text` are letters, digits and underscores. */
size_t word_length(const char *text, const char *end);
bool is_identifier(const char *name);
/* Whether it is made of identifiers, spaces and * & : alone, so that it can go into a prototype. */
bool is_plain_spelling(const char *spelling);
/* A copy that is valid UTF-8, and has no control character but newlines. NULL if memory ran out. */
char *clean_text(struct arena *arena, const char *text, size_t length);

const struct interface_type *interface_find_struct(const struct interface *interface, const char *name);
/* Checks a struct's name, size, alignment and fields, works out how it travels, and lists it. */
gantry_error *interface_add_struct(struct interface *interface, struct interface_type *type);
/* Checks one of `function`'s parameters, or its result, but for the dimensions' text. */
gantry_error *interface_check_parameter(const struct interface_function *function,
                                        const struct interface_parameter *parameter);
/* Checks the name, and lists a copy. */
gantry_error *interface_add_function(struct interface *interface, const struct interface_function *function);
/* Does nothing if the name is listed. */
gantry_error *interface_add_constant(struct interface *interface, const char *name, int64_t value);
