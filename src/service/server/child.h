/* The supervisor's child processes. Each leads a process group of its own. A session of its own would also get
 * a scheduling group, which ignores the server's priority and makes each call slower. */
#pragma once

#include "base/error.h"

#include <signal.h>

struct child {
    pid_t pid;
    int pidfd; /* -1 where the kernel has none */
};

/* Runs the program argv[0] of lib/gantry/. Its descriptor i is `descriptors[i]`, or /dev/null for -1. */
gantry_error *child_start(struct child *out, const char *const *argv, const char *const *environment,
                          const int *descriptors, int count);
/* Whether it has ended by the deadline. It is not reaped, so its number stays its own. `how` may be NULL. */
bool child_ended(const struct child *child, siginfo_t *how, uint64_t deadline);
/* The deadline for a poll() that must notice the end: without a pidfd, a near one. */
uint64_t child_poll_deadline(const struct child *child, uint64_t deadline);
/* Kills the group and reaps the child, without waiting long for one that a driver holds. */
void child_end(struct child *child);

/* Runs a program to its end, for at most `seconds`, and appends its stdout. `how` tells how it ended. */
gantry_error *child_capture(struct text *out, siginfo_t *how, const char *const *argv, const char *const *environment,
                            double seconds);
