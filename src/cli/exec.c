/* gantry exec: becomes the command, in an environment that leads CUDA programs, and their builds, to the device. */
#include "base/alloc.h"
#include "cli/commands.h"
#include "cli/findings.h"
#include "cli/private.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REDIRECT "/libgantry-redirect.so"

/* What joins each list in the environment, after the CPU driver's folder where `in_folder` says so.
 * docs/existing-programs.md gives the reasons. */
static const struct addition {
    const char *variable, *item;
    char separator;
    bool in_folder, first;
} additions[] = {
    {"LD_LIBRARY_PATH", "", ':', .in_folder = true, .first = true},
    {"LD_AUDIT", REDIRECT, ':', .in_folder = true},
    {"LIBRARY_PATH", "", ':', .in_folder = true},
    {"CMAKE_LIBRARY_PATH", "/cmake", ':', .in_folder = true, .first = true},
    {"NVCC_APPEND_FLAGS", "-cudart shared -lineinfo", ' ', .in_folder = false},
    {"PYCUDA_DEFAULT_NVCC_FLAGS", "-lineinfo", ' ', .in_folder = false},
};

static gantry_error *set_variable(const char *variable, const char *value)
{
    return setenv(variable, value, 1) ? error_no_memory() : NULL;
}

static bool list_holds(const char *list, const char *item, char separator)
{
    size_t length = strlen(item);
    for (const char *at = list; (at = strstr(at, item)); at++) {
        if ((at == list || at[-1] == separator) && (!at[length] || at[length] == separator))
            return true;
    }
    return false;
}

/* One `gantry exec` inside another adds nothing twice. */
static gantry_error *add(const struct addition *addition, const char *folder)
{
    char item[2 * PATH_MAX];
    snprintf(item, sizeof item, "%s%s", addition->in_folder ? folder : "", addition->item);
    const char *old = getenv(addition->variable);
    if (!old || !*old)
        return set_variable(addition->variable, item);
    if (list_holds(old, item, addition->separator))
        return NULL;
    struct text list = {0};
    text_printf(&list, "%s%c%s", addition->first ? item : old, addition->separator, addition->first ? old : item);
    gantry_error *err = list.failed ? error_no_memory() : set_variable(addition->variable, list.data);
    text_release(&list);
    return err;
}

static gantry_error *lead_to_folder(const char *folder)
{
    char redirect[2 * PATH_MAX];
    snprintf(redirect, sizeof redirect, "%s" REDIRECT, folder);
    if (access(redirect, R_OK) != 0)
        return error_with_fix(error_new(GANTRY_ERROR_DEVICE, "%s is missing", redirect), "build gantry again");
    if (strpbrk(folder, ":;$"))
        return error_with_fix(error_new(GANTRY_ERROR_UNSUPPORTED, "the loader cannot be given the folder %s", folder),
                              "move gantry to a path without ':', ';' or '$'");
    gantry_error *err = set_variable("GANTRY_DEVICE", "cpu");
    for (size_t i = 0; !err && i < ARRAY_LEN(additions); i++)
        err = add(&additions[i], folder);
    return err;
}

static gantry_error *lead_to_cpu(void)
{
    char *folder = NULL;
    gantry_error *err = private_file_path(&folder, "cpu");
    if (folder)
        err = lead_to_folder(folder);
    mem_free(folder);
    return err;
}

/* Makes one of the GPUs that are visible now the only one, so that it is the program's device 0. */
static gantry_error *lead_to_gpu(const char *number)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    for (long index = strtol(number, NULL, 10); visible && index > 0; index--) {
        visible += strcspn(visible, ",");
        visible += *visible == ',';
    }
    const char *name = visible ? visible : number;
    char one[128];
    snprintf(one, sizeof one, "%.*s", (int)strcspn(name, ","), name);
    gantry_error *err = set_variable("CUDA_VISIBLE_DEVICES", one);
    return err ? err : set_variable("GANTRY_DEVICE", "gpu");
}

static gantry_error *ask_for_checking(const struct options *options)
{
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, options->seed);
    gantry_error *err = options->check ? set_variable("GANTRY_CHECK", "1") : NULL;
    return err || !options->seed ? err : set_variable("GANTRY_SEED", seed);
}

static gantry_error *choose_device(const struct options *options)
{
    gantry_device *device = NULL;
    gantry_error *err = options_open_device(&device, options);
    if (err)
        return err;
    bool cpu = gantry_device_get_info(device)->kind == GANTRY_DEVICE_CPU;
    gantry_device_free(device);
    const char *name = options->device ? options->device : getenv("GANTRY_DEVICE");
    if (!cpu)
        return name && strchr(name, ':') ? lead_to_gpu(strchr(name, ':') + 1) : set_variable("GANTRY_DEVICE", "gpu");
    return (err = lead_to_cpu()) ? err : ask_for_checking(options);
}

gantry_error *command_exec(struct text *out, const struct options *options)
{
    (void)out;
    gantry_error *err = choose_device(options);
    if (err)
        return err;
    const char *program = options->inputs.items[0];
    if ((err = findings_supervise(options)))
        return err;
    execvp(program, (char *const *)options->inputs.items);
    return error_new(GANTRY_ERROR_IO, "cannot run %s: %s", program, strerror(errno));
}
