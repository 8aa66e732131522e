/* Other programs. Each starts with no signal blocked or ignored, whatever this process does with them: it must still
 * die of Ctrl-C, and see its own children end. */
#pragma once

#include "base/util.h"

#include <sys/types.h>

enum { SPAWN_DESCRIPTOR_LIMIT = 8 };

struct spawn {
    const char *path; /* NULL for argv[0]; without a slash, it is looked for on the PATH */
    const char *const *argv;
    const char *const *environment; /* NULL for ours */
    /* Its descriptor i is our `descriptors[i]`, or /dev/null for -1. It inherits those from `count` up. */
    const int *descriptors;
    int count;
    bool isolated; /* It leads a process group of its own, and inherits no other descriptor. */
};

/* Returns an errno value, or 0. */
int spawn_start(pid_t *out, const struct spawn *spawn);
/* Reaps it, and returns its status as waitpid() has it. Where this process ignores SIGCHLD, that is always 0. */
int spawn_wait(pid_t child);
