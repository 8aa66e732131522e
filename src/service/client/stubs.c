/* gantry stubs */
#include "service/stubs/stubs.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/spawn.h"
#include "service/client/client.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *name;
    gantry_error *(*write)(struct stubs *stubs);
} languages[] = {{"c", stubs_for_c}, {"python", stubs_for_python}, {"java", stubs_for_java}};

enum { WANTS_C = 1 };

static bool is_url(const struct command_line *line)
{
    return line->operands.count == 1 &&
           (!strncmp(line->operands.items[0], "http://", 7) || !strncmp(line->operands.items[0], "https://", 8));
}

/* A bit for each of `languages`. */
static gantry_error *choose_languages(unsigned *out, const struct command_line *line)
{
    const char *given = flag_joined(line, "language");
    char *list = arena_printf(line->arena, "%s", given ? given : "c,python,java");
    for (const char *name; (name = strsep(&list, ","));) {
        size_t i = 0;
        while (i < ARRAY_LEN(languages) && strcmp(name, languages[i].name) != 0)
            i++;
        if (i == ARRAY_LEN(languages))
            return error_with_fix(REFUSE("there are no stubs for '%s'", name), "the languages are c, python and java");
        *out |= 1u << i;
    }
    return NULL;
}

static gantry_error *choose_endpoints(struct stubs *stubs, const struct command_line *line)
{
    const char *list = flag_joined(line, "endpoint");
    stubs->endpoints = list = list ? list : is_url(line) ? line->operands.items[0] : "127.0.0.1:8000";
    for (size_t length;; list += length + 1) {
        gantry_error *err = parse_endpoint(&(struct gantry_endpoint){0}, list, length = strcspn(list, ","));
        if (err || !list[length])
            return err;
    }
}

static gantry_error *fetch_interface(struct interface **out, const struct command_line *line, const char *service)
{
    if (!service)
        return error_with_fix(REFUSE("a server may have several services"), "choose one with --name");
    struct gantry_route *route = NULL;
    gantry_error *err;
    if (!(err = check_service_name(service)) && !(err = remote_open(&route, line, service, line->operands.items[0])))
        err = remote_interface(out, route, line->arena, service);
    gantry_route_free(route);
    return err;
}

static gantry_error *name_after_header(struct stubs *stubs, const struct command_line *line)
{
    const char *path = *stubs->interface->header ? stubs->interface->header : line->operands.items[0];
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    stubs->service = arena_strndup(line->arena, name, strcspn(name, "."));
    gantry_error *err = check_service_name(stubs->service);
    return err ? error_with_fix(err, "give the service's name with --name") : NULL;
}

/* The library has the original's name, so this check keeps a slip from destroying the original. */
static gantry_error *check_is_ours(const char *path)
{
    if (access(path, F_OK))
        return NULL;
    char *bytes;
    size_t size;
    gantry_error *err = file_read(&bytes, &size, path);
    if (err)
        return err;
    if (size && !memmem(bytes, size, STUBS_MARK, strlen(STUBS_MARK)))
        err = error_with_fix(error_new(GANTRY_ERROR_IO, "%s is not a stub, and would be lost", path),
                             "choose another folder with -o");
    mem_free(bytes);
    return err;
}

static gantry_error *write_with_folders(char *path, const char *text)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (mkdir(path, 0777) && errno != EEXIST)
            return error_new(GANTRY_ERROR_IO, "cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
    }
    return file_write(path, text, strlen(text));
}

static gantry_error *compile(const char *folder)
{
    const char *const words[] = {"env", "-u", "MAKEFLAGS", "make", "--silent", "--always-make", "-C", folder, NULL};
    pid_t child;
    if (!spawn_start(&child, &(struct spawn){.argv = words}) && !spawn_wait(child))
        return NULL;
    return error_with_fix(error_new(GANTRY_ERROR_COMPILE, "the stubs are written, but 'make -C %s' failed", folder),
                          "install make and a C compiler, or give --no-build and compile elsewhere");
}

static gantry_error *save(struct text *out, const struct stubs *stubs, const struct command_line *line, unsigned wanted)
{
    struct arena *arena = line->arena;
    const char *folder =
        flag_value(line, "output") ? flag_value(line, "output") : arena_printf(arena, "%s-stubs", stubs->service);
    const char *library = arena_printf(arena, "%s/c/lib%s.so", folder, stubs->service);
    bool builds = wanted & WANTS_C && !flag_value(line, "no-build");
    gantry_error *err = wanted & WANTS_C ? check_is_ours(library) : NULL;
    for (uint32_t i = 0; !err && i < stubs->files.count; i++)
        err = check_is_ours(arena_printf(arena, "%s/%s", folder, stubs->files.items[i].path));
    for (uint32_t i = 0; !err && i < stubs->files.count; i++)
        err = write_with_folders(arena_printf(arena, "%s/%s", folder, stubs->files.items[i].path),
                                 stubs->files.items[i].text);
    if (err || (builds && (err = compile(arena_printf(arena, "%s/c", folder)))))
        return err;
    for (size_t i = 0; i < ARRAY_LEN(languages); i++)
        if (wanted >> i & 1)
            text_printf(out, "%s\n", !i && builds ? library : arena_printf(arena, "%s/%s", folder, languages[i].name));
    return NULL;
}

static gantry_error *write_stubs(struct text *out, const struct command_line *line)
{
    struct interface *interface = NULL;
    struct stubs stubs = {
        .arena = line->arena, .service = flag_value(line, "name"), .java_package = flag_value(line, "package")};
    unsigned wanted = 0;
    gantry_error *err;
    if ((err = choose_languages(&wanted, line)) || (err = choose_endpoints(&stubs, line)) ||
        (err = is_url(line) ? fetch_interface(&interface, line, stubs.service) : load_operand(&interface, line)))
        return err;
    stubs.interface = interface;
    err = stubs.service ? check_service_name(stubs.service) : name_after_header(&stubs, line);
    for (size_t i = 0; !err && i < ARRAY_LEN(languages); i++)
        if (wanted >> i & 1)
            err = languages[i].write(&stubs);
    if (!err)
        err = save(out, &stubs, line, wanted);
    interface_free(interface);
    return err;
}

static const struct flag flags[] = {
    {'o', "output", "DIR", "gets the folders c, python and java (default: NAME-stubs)"},
    {0, "name", "NAME", "the service's name (default: the header's)"},
    {0, "language", "LIST", "any of c, python and java (default: all)"},
    {'e', "endpoint", "HOST:PORT", "where calls go unless $GANTRY_ENDPOINTS is set; may be repeated"},
    {0, "package", "NAME", "the Java package (default: the service's name)"},
    {0, "no-build", NULL, "write the C library's source, but do not compile it"},
    HEADER_FLAGS,
    REMOTE_FLAGS,
    {0}};
const struct program_command stubs_command = {
    "stubs", flags, "\nHEADER may also be a saved description, or the http:// or https:// address of a server.\n",
    write_stubs};
