/* Kernels' printf, kept until a binding can hand it over. The text arrives on a driver's thread, which may hold locks,
 * and from which none of the interpreters can be called. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

struct printed {
    pthread_mutex_t lock;
    atomic_bool waiting; /* whether there is text; it may be read without the lock */
    FILE *stream;        /* writes to `text` */
    char *text;
    size_t length;
};
#define PRINTED_INIT {.lock = PTHREAD_MUTEX_INITIALIZER}

/* A gantry_print_fn, whose `user` is a struct printed. For want of memory it writes to stdout. */
void printed_collect(void *user, const char *text, size_t length);
/* The text so far, for free(), with a NUL after it; NULL, of length 0, where there is none. */
char *printed_take(struct printed *printed, size_t *length);
