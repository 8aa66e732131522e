/* Checks that the public calls share. */
#pragma once

#include "base/error.h"

#define REFUSE(...) error_new(GANTRY_ERROR_ARGUMENT, __VA_ARGS__)

/* The error for a NULL where the caller of `function` had to give something. */
RETURNS_ERROR gantry_error *api_missing(const char *function, const char *what);
RETURNS_ERROR gantry_error *api_bad_version(const char *type, uint32_t version, uint32_t newest);

static inline gantry_error *api_check_version(const char *type, uint32_t version, uint32_t newest)
{
    return LIKELY(version - 1 < newest) ? NULL : api_bad_version(type, version, newest);
}

/* `whose` is "launch". */
RETURNS_ERROR gantry_error *api_bad_flags(const char *whose, uint32_t flags);
