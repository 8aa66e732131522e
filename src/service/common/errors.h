/* The service's errors, also on their way between its processes. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* Takes `error` over, and gives it a place if it has none. NULL stays NULL. */
gantry_error *error_placed(gantry_error *error, struct place place);

/* Appends an object. */
void error_to_json(struct text *out, const gantry_error *error);
/* NULL if `json` is no such object. */
gantry_error *error_from_json(const json_t *json);
/* The same for its text. */
gantry_error *error_from_json_text(const char *text, size_t length);
