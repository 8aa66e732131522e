/* One parameter of `gantry call`: its value from the command line, and its result. */
#pragma once

#include "cli/array/array.h"
#include "service/client/client.h"

struct call_argument {
    const struct interface_parameter *parameter;
    const char *text;   /* as it was given, or NULL */
    const char *output; /* the file that it goes to, or NULL */
    struct array array; /* as users see it: a table for structs of mixed types, and doubles for long doubles */
    struct text string; /* as it travels, with its length before it */
    bool is_stated;     /* an output whose size was given */
    struct interface_shape shape;
};

/* Reads `text`, which may be NULL for an output. */
gantry_error *argument_parse(struct call_argument *argument, struct arena *arena);
/* Sets the shape from what was given, for a kernel. */
void argument_take_own_shape(struct call_argument *argument);
/* Checks what was given against `shape`, and gives the array that shape. */
gantry_error *argument_fit(struct call_argument *argument, struct arena *arena);
struct iovec argument_bytes(const struct call_argument *argument, struct arena *arena);
/* Takes what gantry_call_take_outputs() found for it. */
gantry_error *argument_receive(struct call_argument *argument, const struct gantry_argument *output);
void argument_show(struct text *out, const struct call_argument *argument, bool as_json);
void argument_release(struct call_argument *argument);
