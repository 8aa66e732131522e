/* The entry point, gantry_mex(COMMAND, ARGUMENT...), and the two ways out of it. */
#include "binding.h"

#include <stdlib.h>

static const struct {
    const char *name;
    size_t least;
    void (*run)(const struct call *call);
} commands[] = {
#define COMMAND(name, least) {#name, least, command_##name},
#include "commands.def"
#undef COMMAND
};

/* The second half of an error's identifier. */
static const char *const kinds[] = {
    [GANTRY_ERROR_ARGUMENT] = "argument",
    [GANTRY_ERROR_IO] = "io",
    [GANTRY_ERROR_COMPILE] = "compile",
    [GANTRY_ERROR_INVALID_PTX] = "invalidPtx",
    [GANTRY_ERROR_BAD_IMAGE] = "badImage",
    [GANTRY_ERROR_VERSION] = "version",
    [GANTRY_ERROR_LINK] = "link",
    [GANTRY_ERROR_NOT_FOUND] = "notFound",
    [GANTRY_ERROR_UNSUPPORTED] = "unsupported",
    [GANTRY_ERROR_DEVICE] = "device",
    [GANTRY_ERROR_FAULT] = "fault",
    [GANTRY_ERROR_CANCELLED] = "cancelled",
    [GANTRY_ERROR_MEMORY] = "memory",
    [GANTRY_ERROR_INTERNAL] = "internal",
    [GANTRY_ERROR_CHECK] = "check",
};

static struct {
    const gantry_symbol *kernel;
    size_t index;
} blamed;

void blame(const gantry_symbol *kernel, size_t index)
{
    blamed.kernel = kernel;
    blamed.index = index;
}

static void end_call(void)
{
    blame(NULL, 0);
    objects_end_call();
    foreign_end_call();
    printing_flush();
    interrupt_unwatch();
}

void fail(const char *kind, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = text_vprintf(format, values);
    va_end(values);
    if (blamed.kernel && strcmp(kind, "argument") == 0) {
        const char *name = blamed.kernel->params[blamed.index]->name;
        text = text_printf("argument %zu%s of %s: %s", blamed.index + 1, name ? text_printf(" (%s)", name) : "",
                           blamed.kernel->declaration, text);
    }
    end_call();
    /* Not mexErrMsgIdAndTxt(): Octave's puts the MEX file's name in front. */
    mxArray *error = record_new();
    record_add(error, "identifier", mxCreateString(text_printf("gantry:%s", kind)));
    record_add(error, "message", mxCreateString(text));
    mexCallMATLAB(0, NULL, 1, &error, "error");
    abort();
}

static char *findings;

void must(gantry_error *error)
{
    if (!error)
        return;
    size_t code = gantry_error_get_code(error);
    const char *kind = code < sizeof kinds / sizeof *kinds ? kinds[code] : "error";
    const char *text = gantry_error_text(error);
    /* The interpreter says "error: " itself. */
    text += strncmp(text, "error: ", strlen("error: ")) == 0 ? strlen("error: ") : 0;
    text = text_printf("%s", text);
    if (gantry_error_findings(error)) {
        free(findings);
        findings = strdup(gantry_error_findings(error));
    }
    gantry_error_free(error);
    bool is_fault = code == GANTRY_ERROR_FAULT, lasts = is_fault || code == GANTRY_ERROR_CANCELLED;
    fail(kind, "%s%s%s", text, lasts ? "\n  note: the device repeats this error until reset(gantry.Device)" : "",
         is_fault ? "; a GPU needs a new process instead" : "");
}

/* (): those of the latest error of the checker's, as JSON */
void command_findings(const struct call *call)
{
    call->out[0] = mxCreateString(findings ? findings : "[]");
}

__attribute__((visibility("default"))) void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[])
{
    /* Arrays outlive `clear all` in globals and in other workspaces, and so must the table that they refer to. */
    if (!mexIsLocked())
        mexLock();
    /* The interpreter leaves a call without notice when it runs out of memory. */
    end_call();
    const char *name = nrhs ? text_of(prhs[0]) : "";
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(name, commands[i].name) != 0 || (size_t)nrhs <= commands[i].least)
            continue;
        interrupt_watch();
        commands[i].run(&(struct call){prhs + 1, plhs, (size_t)nrhs - 1, (size_t)nlhs});
        end_call();
        return;
    }
    fail("argument", "gantry_mex serves gantry's own classes; see `help gantry.CUDAKernel`");
}
