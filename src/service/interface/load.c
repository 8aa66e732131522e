/* Reads an interface from a file. A header goes through another program, so that only it needs libclang. */
#include "base/alloc.h"
#include "base/file.h"
#include "base/spawn.h"
#include "service/common/errors.h"
#include "service/interface/interface.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char reader_name[] = "gantry-header";

static gantry_error *reader_failed(const char *path, const char *why)
{
    return error_with_fix(error_new(GANTRY_ERROR_DEVICE, "cannot read the header %s: %s: %s", path, reader_name, why),
                          "install libclang 19 and build gantry again; or run 'gantry describe' on a machine that has "
                          "it, and give that file in place of the header");
}

/* gantry-header HEADER [-I DIR]... [-D NAME]...; NULL if memory ran out. */
static const char **command_line(struct arena *arena, const char *path, const struct interface_options *options)
{
    char self[PATH_MAX] = "";
    const char *slash = readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? strrchr(self, '/') : NULL;
    const char *program = arena_printf(arena, "%.*s%s", slash ? (int)(slash + 1 - self) : 0, self, reader_name);
    LIST(const char *) words = {0};
    bool fits = program && LIST_PUSH(arena, words, program) && LIST_PUSH(arena, words, path);
    for (const char *const *dir = options->include_dirs; dir && *dir; dir++)
        fits = fits && LIST_PUSH(arena, words, "-I") && LIST_PUSH(arena, words, *dir);
    for (const char *const *define = options->defines; define && *define; define++)
        fits = fits && LIST_PUSH(arena, words, "-D") && LIST_PUSH(arena, words, *define);
    return fits && LIST_PUSH(arena, words, NULL) ? words.items : NULL;
}

/* Collects all that the reader prints. Returns an errno. */
static int run_reader(struct text *output, const char **words)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return errno;
    pid_t child = 0;
    const int descriptors[] = {STDIN_FILENO, ends[1], ends[1]};
    int problem = spawn_start(&child, &(struct spawn){.argv = words, .descriptors = descriptors, .count = 3});
    close(ends[1]);
    char buffer[4096];
    for (ssize_t got; !problem && (got = read(ends[0], buffer, sizeof buffer));) {
        if (got > 0)
            text_append(output, buffer, (size_t)got);
        else if (errno != EINTR)
            problem = errno;
    }
    close(ends[0]);
    if (child > 0)
        spawn_wait(child);
    return problem;
}

/* The reader prints a description, or an error. Anything else is from the loader, or from a crash. */
static gantry_error *read_output(struct interface **out, const struct text *output, const char *path)
{
    json_t *root = output->length ? json_loadb(output->data, output->length, 0, NULL) : NULL;
    if (!root)
        return reader_failed(path, output->length ? output->data : "it ended without a word");
    gantry_error *err = error_from_json(root);
    json_decref(root);
    return err ? err : interface_from_json(out, output->data, output->length, path);
}

static gantry_error *read_header(struct interface **out, const char *path, const struct interface_options *options)
{
    struct arena arena = {0};
    struct text output = {0};
    const char **words = command_line(&arena, path, options);
    int problem = words ? run_reader(&output, words) : 0;
    gantry_error *err = !words || output.failed ? error_no_memory()
                        : problem               ? reader_failed(path, strerror(problem))
                                                : read_output(out, &output, path);
    text_release(&output);
    arena_release(&arena);
    return err;
}

gantry_error *interface_load(struct interface **out, const char *path, const struct interface_options *options)
{
    char *text;
    size_t size;
    gantry_error *err = file_read(&text, &size, path);
    if (err)
        return err;
    if (text[strspn(text, " \t\r\n")] == '{')
        err = interface_from_json(out, text, size, path);
    else if (memchr(text, 0, size))
        err = error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "%s is not text, so it is no header", path),
                             "name the library's annotated header, or a description of it");
    else
        err = read_header(out, path, options ? options : &(struct interface_options){0});
    mem_free(text);
    return err;
}
