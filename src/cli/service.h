/* The commands of service.def. */
#pragma once

#include "cli/private.h"

struct service_command {
    const char *name, *program, *usage, *summary, *example;
};

extern const struct service_command service_commands[]; /* ends with a NULL name */

/* NULL if there is none of that name. */
const struct service_command *service_command_named(const char *name);
/* Becomes the command's program. `argv[1]` is the command's name. Returns only if it fails. */
gantry_error *service_command_exec(const struct service_command *command, char **argv);
