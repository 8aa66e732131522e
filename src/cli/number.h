/* Numbers as text, in both directions. The command never sets a locale, so the decimal mark is a point. */
#pragma once

#include "base/dtype.h"
#include "cli/errors.h"

enum { NUMBER_TEXT_SIZE = 48 };

/* Whether all of `text` is one number: decimal, hexadecimal, nan, inf, true or false. */
bool is_number(const char *text);
/* Reads a number that is bound for `dtype` (GANTRY_UNTYPED if that is not known), rounding once and only for a
 * floating-point type. The result states no type. */
gantry_error *number_parse(gantry_arg *out, const char *text, gantry_dtype dtype);
/* Parses, and stores one element with a range check. */
gantry_error *number_parse_into(void *element, const char *text, gantry_dtype dtype);
/* Narrows a wide number as number_parse() would. */
gantry_error *number_from_wide(gantry_arg *out, long double value, gantry_dtype dtype);

/* The shortest text that reads back as the same element. A whole number below 1e16 is written in full.
 * Returns whether the value is finite; the others are "nan", "inf" and "-inf". */
bool number_format(char text[NUMBER_TEXT_SIZE], const void *element, gantry_dtype dtype);
