#include "cli/service.h"

#include "base/alloc.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

const struct service_command service_commands[] = {
#define SERVICE_COMMAND(...) {__VA_ARGS__},
#include "cli/service.def"
#undef SERVICE_COMMAND
    {0},
};

const struct service_command *service_command_named(const char *name)
{
    for (const struct service_command *command = service_commands; command->name; command++)
        if (!strcmp(command->name, name))
            return command;
    return NULL;
}

gantry_error *service_command_exec(const struct service_command *command, char **argv)
{
    char *path = NULL;
    gantry_error *err = private_file_path(&path, command->program);
    if (!path)
        return err;
    argv[0] = path;
    execv(path, argv);
    int cause = errno;
    err = error_new(GANTRY_ERROR_UNSUPPORTED, "gantry %s needs %s: %s", command->name, path, strerror(cause));
    mem_free(path);
    return cause == ENOENT ? error_with_fix(err, "run 'scripts/dependencies service', and build gantry again") : err;
}
