#include "cli/number.h"

#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every 64-bit integer");

static bool dtype_is_integer(gantry_dtype dtype)
{
    return dtype != GANTRY_UNTYPED && !dtype_is_float(dtype);
}

/* ---- Reading ---- */

static bool is_truth(const char *text)
{
    return !strcasecmp(text, "true") || !strcasecmp(text, "false");
}

static bool took_all(const char *text, const char *end)
{
    return end != text && !*end && !isspace((unsigned char)*text);
}

bool is_number(const char *text)
{
    char *end;
    (void)strtod(text, &end);
    return took_all(text, end) || is_truth(text);
}

static gantry_error *not_a_number(const char *text)
{
    return error_new(GANTRY_ERROR_ARGUMENT, "'%s' is not a number", text);
}

static gantry_error *does_not_fit(const char *text, gantry_dtype dtype)
{
    return error_new(GANTRY_ERROR_ARGUMENT, "%s does not fit %s", text, gantry_dtype_name(dtype));
}

/* Digits alone, within 64 bits. A leading zero does not mean octal. */
static bool parse_integer(gantry_arg *out, const char *text)
{
    const char *digits = text + (*text == '-' || *text == '+');
    if (!isdigit((unsigned char)*digits))
        return false;
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, tolower((unsigned char)digits[1]) == 'x' ? 16 : 10);
    if (*end || errno || (*text == '-' && magnitude > (uint64_t)INT64_MAX + 1))
        return false;
    *out = *text == '-' ? gantry_arg_int((int64_t)(0 - magnitude)) : gantry_arg_uint(magnitude);
    return true;
}

static gantry_error *to_integer(gantry_arg *out, long double value, bool exact, const char *text, gantry_dtype dtype)
{
    if (value < (long double)INT64_MIN || value > (long double)UINT64_MAX || isnan(value))
        return does_not_fit(text, dtype);
    if (!exact || value != truncl(value))
        return error_new(GANTRY_ERROR_ARGUMENT, "%s is not a whole number, which %s needs", text,
                         gantry_dtype_name(dtype));
    *out = value < 0 ? gantry_arg_int((int64_t)value) : gantry_arg_uint((uint64_t)value);
    return NULL;
}

/* The value rounded down and up: the two are equal where the text is exact. */
static bool parse_bounds(long double bounds[2], const char *text)
{
    char *end;
    int mode = fegetround();
    fesetround(FE_DOWNWARD);
    bounds[0] = strtold(text, &end);
    fesetround(FE_UPWARD);
    bounds[1] = strtold(text, &end);
    fesetround(mode);
    return took_all(text, end);
}

gantry_error *number_parse(gantry_arg *out, const char *text, gantry_dtype dtype)
{
    if (is_truth(text)) {
        *out = gantry_arg_uint(tolower((unsigned char)*text) == 't');
        return NULL;
    }
    if (!dtype_is_float(dtype) && parse_integer(out, text))
        return NULL;
    if (dtype_is_integer(dtype)) {
        long double bounds[2];
        if (!parse_bounds(bounds, text))
            return not_a_number(text);
        return to_integer(out, bounds[0], bounds[0] == bounds[1], text, dtype);
    }
    char *end;
    errno = 0;
    double value = dtype == GANTRY_F32 ? strtof(text, &end) : strtod(text, &end);
    if (!took_all(text, end))
        return not_a_number(text);
    if (errno == ERANGE && isinf(value))
        return does_not_fit(text, dtype ? dtype : GANTRY_F64);
    *out = gantry_arg_float(value);
    return NULL;
}

gantry_error *number_parse_into(void *element, const char *text, gantry_dtype dtype)
{
    gantry_arg number;
    gantry_error *err = number_parse(&number, text, dtype);
    return err ? err : adopt(gantry_number_store(element, dtype, &number));
}

gantry_error *number_from_wide(gantry_arg *out, long double value, gantry_dtype dtype)
{
    char text[NUMBER_TEXT_SIZE];
    snprintf(text, sizeof text, "%.21Lg", value);
    if (dtype_is_integer(dtype))
        return to_integer(out, value, true, text, dtype);
    double narrow = dtype == GANTRY_F32 ? (float)value : (double)value;
    if (isinf(narrow) && !isinf(value))
        return does_not_fit(text, dtype);
    *out = gantry_arg_float(narrow);
    return NULL;
}

/* ---- Writing ---- */

/* digits x 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

static struct decimal round_to_digits(double magnitude, int count)
{
    char text[NUMBER_TEXT_SIZE];
    snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
    struct decimal decimal = {0};
    const char *c = text;
    for (; *c != 'e'; c++)
        if (*c != '.')
            decimal.digits = decimal.digits * 10 + (uint64_t)(*c - '0');
    decimal.exponent = (int)strtol(c + 1, NULL, 10) - (count - 1);
    return decimal;
}

static bool reads_back(struct decimal decimal, double magnitude, gantry_dtype dtype)
{
    char text[NUMBER_TEXT_SIZE];
    uint64_t element;
    snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    gantry_error *err = number_parse_into(&element, text, dtype);
    bool same = !err && gantry_number_load(&element, dtype).value.f == magnitude;
    error_free(err);
    return same;
}

static struct decimal shortest_decimal(double magnitude, gantry_dtype dtype)
{
    /* Any text of FLT_DIG or DBL_DIG digits survives the trip, so a shorter one shows as trailing zeros. */
    int count = dtype == GANTRY_F64 && magnitude >= DBL_MIN   ? DBL_DIG
                : dtype == GANTRY_F32 && magnitude >= FLT_MIN ? FLT_DIG
                                                              : 1;
    int ignored;
    bool power_of_two = frexp(magnitude, &ignored) == 0.5;
    for (;; count++) {
        struct decimal decimal = round_to_digits(magnitude, count);
        if (count == DBL_DECIMAL_DIG || reads_back(decimal, magnitude, dtype))
            return decimal;
        /* The gap above a power of two is twice the one below, so the farther neighbour may be the one that fits. */
        decimal.digits++;
        if (power_of_two && reads_back(decimal, magnitude, dtype))
            return decimal;
    }
}

static void format_fraction(char text[NUMBER_TEXT_SIZE], double value, gantry_dtype dtype)
{
    struct decimal decimal = shortest_decimal(fabs(value), dtype);
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    char digits[21];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, decimal.digits);
    int point = count + decimal.exponent; /* how many digits stand before the point */
    const char *sign = value < 0 ? "-" : "";
    if (point < -3 || decimal.exponent >= 0)
        snprintf(text, NUMBER_TEXT_SIZE, "%s%c%s%se%+03d", sign, digits[0], count > 1 ? "." : "", digits + 1,
                 point - 1);
    else if (point <= 0)
        snprintf(text, NUMBER_TEXT_SIZE, "%s0.%.*s%s", sign, -point, "000", digits);
    else
        snprintf(text, NUMBER_TEXT_SIZE, "%s%.*s.%s", sign, point, digits, digits + point);
}

bool number_format(char text[NUMBER_TEXT_SIZE], const void *element, gantry_dtype dtype)
{
    gantry_arg number = gantry_number_load(element, dtype);
    if (number.kind == GANTRY_ARG_INT) {
        snprintf(text, NUMBER_TEXT_SIZE, "%" PRId64, number.value.i);
        return true;
    }
    if (number.kind == GANTRY_ARG_UINT) {
        snprintf(text, NUMBER_TEXT_SIZE, "%" PRIu64, number.value.u);
        return true;
    }
    double value = number.value.f;
    if (!isfinite(value))
        snprintf(text, NUMBER_TEXT_SIZE, "%s", isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    else if (value == trunc(value) && fabs(value) < 1e16)
        snprintf(text, NUMBER_TEXT_SIZE, "%s%" PRIu64, signbit(value) ? "-" : "", (uint64_t)fabs(value));
    else
        format_fraction(text, value, dtype);
    return isfinite(value);
}
