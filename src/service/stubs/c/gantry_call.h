/* One call of a served function: its arguments as a request, and its reply as results. */
#pragma once

#include "gantry_route.h"

enum { GANTRY_SENT = 1, GANTRY_RECEIVED = 2 };

struct gantry_parameter {
    const char *name;
    const char *datatype; /* "BYTES" for a string */
    size_t size, lanes;   /* of one value; see the description's format */
    unsigned travels;     /* GANTRY_SENT, GANTRY_RECEIVED or both */
    /* In postfix form, with ',' after each, and $N for parameter N's value: "$2,$3 1 +," */
    const char *dimensions;
};

struct gantry_prototype {
    const char *name, *path;
    size_t count; /* with the return value, which is last and is named "return" */
    const struct gantry_parameter *parameters;
};

struct gantry_argument {
    void *address; /* of the elements, or the characters */
    size_t size;
    const char *received; /* in the reply; NULL for a string that is NULL */
    uint32_t length;      /* of a string, as it is sent */
    bool is_received;
};

/* Start from a zeroed struct with its prototype, and `arguments` for each parameter with their `address`. */
struct gantry_call {
    const struct gantry_prototype *prototype;
    struct gantry_argument *arguments;
    struct gantry_text json;
    struct gantry_reply reply;
    struct gantry_text why; /* of a failure */
};

/* Works out each argument's size, and the JSON. */
bool gantry_call_prepare(struct gantry_call *call);
/* Writes the whole request to `body`, so that the caller may change them before the call is made. */
bool gantry_call_copy_inputs(struct gantry_call *call, struct gantry_text *body);
/* Finds each output in `reply`, which must hold just those, with the arguments' sizes. */
bool gantry_call_take_outputs(struct gantry_call *call);
/* Makes the call, with the body from above or else NULL, and finds each output in the reply. It changes no argument. */
bool gantry_call_make(struct gantry_call *call, struct gantry_route *route, const struct gantry_text *body);
