#include "service/server/devices.h"

#include "base/alloc.h"
#include "cli/private.h"
#include "service/common/errors.h"
#include "service/server/child.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *value_if(const char *variable, const char *prefix)
{
    return strncmp(variable, prefix, strlen(prefix)) ? NULL : variable + strlen(prefix);
}

/* Leaves out what is the server's alone. */
static bool add_variable(word_list *environment, struct arena *arena, const char *variable)
{
    if (value_if(variable, "GANTRY_TOKEN=") || value_if(variable, "NOTIFY_SOCKET="))
        return true;
    const char *copy = arena_strndup(arena, variable, strlen(variable));
    return copy && LIST_PUSH(arena, *environment, copy);
}

static gantry_error *ask(struct text *out, const char *const *argv, const struct service_settings *settings)
{
    siginfo_t how;
    gantry_error *err = child_capture(out, &how, argv, (const char *const *)environ, settings->start_timeout);
    if (err || (how.si_code == CLD_EXITED && !how.si_status && out->data))
        return err ? error_with_context(err, "while looking for the device") : NULL;
    err = error_from_json_text(out->data, out->length);
    return err ? err : error_new(GANTRY_ERROR_DEVICE, "the process that looked for the device crashed");
}

static gantry_error *ask_for_environment(struct text *out, const char *name, const struct service_settings *settings)
{
    char *worker = NULL, seed[32];
    gantry_error *err = private_file_path(&worker, "gantry-worker");
    const char *argv[10] = {"gantry-worker", "exec", "--device", name}, **next = argv + 4;
    snprintf(seed, sizeof seed, "--seed=%" PRIu64, settings->seed);
    if (settings->check)
        *next++ = "--check";
    if (settings->seed)
        *next++ = seed;
    *next++ = "--";
    *next++ = worker;
    *next = "environment";
    if (!err)
        err = ask(out, argv, settings);
    mem_free(worker);
    return err;
}

static gantry_error *add_device(device_list *devices, struct arena *arena, const char *name,
                                const struct service_settings *settings)
{
    if (!name)
        return error_no_memory();
    struct device device = {.name = name};
    struct text variables = {0};
    gantry_error *err = NULL;
    if (strcmp(name, "none") != 0)
        err = ask_for_environment(&variables, name, settings);
    else if (settings->check || settings->seed || !settings->library)
        err = error_new(GANTRY_ERROR_ARGUMENT, "kernels, check and seed need a device, not 'none'");
    else
        for (char **variable = environ; *variable; variable++)
            text_append(&variables, *variable, strlen(*variable) + 1);

    bool fits = !variables.failed;
    for (size_t at = 0; !err && fits && at < variables.length; at += strlen(variables.data + at) + 1) {
        const char *chosen = value_if(variables.data + at, "GANTRY_DEVICE=");
        if (chosen && !strcmp(name, "auto"))
            device.name = strcmp(chosen, "cpu") ? "gpu" : "cpu";
        fits = add_variable(&device.environment, arena, variables.data + at);
    }
    text_release(&variables);
    if (!err && !(fits && LIST_PUSH(arena, device.environment, NULL) && LIST_PUSH(arena, *devices, device)))
        err = error_no_memory();
    return err;
}

static gantry_error *add_all_gpus(device_list *devices, struct arena *arena, const struct service_settings *settings)
{
    struct text answer = {0};
    gantry_error *err = ask(&answer, (const char *[]){"gantry-worker", "gpus", NULL}, settings);
    long count = answer.data ? strtol(answer.data, NULL, 10) : 0;
    text_release(&answer);
    /* With none, asking for the first gives the error that says why. */
    for (long i = 0; !err && i < MAX(count, 1); i++)
        err = add_device(devices, arena, arena_printf(arena, "gpu:%ld", i), settings);
    return err;
}

gantry_error *devices_find(device_list *out, struct arena *arena, const struct service_settings *settings)
{
    const char *names = settings->device ? settings->device : getenv("GANTRY_DEVICE");
    names = names && *names ? names : "auto";
    if (!strcmp(names, "gpu:all"))
        return add_all_gpus(out, arena, settings);
    for (const char *name = names;; name += strcspn(name, ",") + 1) {
        size_t length = strcspn(name, ",");
        if (strchr(names, ',') && !value_if(name, "gpu:"))
            return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "'%s' is not a list of GPUs", names),
                                  "write it as gpu:0,gpu:1, or as gpu:all");
        gantry_error *err = add_device(out, arena, arena_strndup(arena, name, length), settings);
        if (err || !name[length])
            return err;
    }
}
