/* A call from Java, as Call.java writes it: the number of an operation, and a list of 64-bit words that the operation
 * reads in order. Java's arrays and strings are staged beforehand, so an operation never touches the JVM. */
#pragma once

#include "bindings/printed.h"

#include <gantry.h>
#include <stdbool.h>

enum { CALL_MAX_RESULTS = 16, CALL_WORDS_PER_ARG = 3 };

struct call {
    const int64_t *words;
    void *const *memory; /* the staged arrays, which words name by their index */
    gantry_arg *scratch; /* unused room, of one gantry_arg for every CALL_WORDS_PER_ARG words and one more */
    int64_t results[CALL_MAX_RESULTS];
    size_t result_count;
};

enum operation_flag {
    OPERATION_COMPILES = 1,  /* needs more stack than a Java thread has */
    OPERATION_EXCLUSIVE = 2, /* needs the device to itself */
    OPERATION_UNGATED = 4    /* may run beside an exclusive one */
};

struct operation {
    const char *name;
    gantry_error *(*run)(struct call *call);
    unsigned flags;
};

/* NULL where there is none of that name. */
const struct operation *operation_find(const char *name);

/* What all Java objects on one device share. It lasts as long as the process. */
struct site;

/* NULL for want of memory. */
struct site *site_of(const gantry_device *device);
/* Keeps resets apart from the other calls on a device. */
void site_enter(struct site *site, bool exclusive);
void site_leave(struct site *site);
struct printed *site_printed(struct site *site);

/* Runs the operation on this thread, and on a larger stack if the thread's own may be too short: the JVM does not
 * survive an overflow in native code. False for want of memory. */
bool stack_run(gantry_error **error, const struct operation *operation, struct call *call);
