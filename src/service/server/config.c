/* The config file: `version = 1`, an optional [server], and a [service NAME] for each service. */
#include "base/alloc.h"
#include "base/file.h"
#include "cli/options.h"
#include "service/common/errors.h"
#include "service/server/settings.h"

#include <ini.h>
#include <string.h>

struct reader {
    struct settings *settings;
    struct service_settings *service; /* NULL outside a service's section */
    struct place place;
    const char *folder, *next;
    bool has_version, in_section;
    gantry_error *error;
};

static void refuse(struct reader *reader, gantry_error *error)
{
    reader->error = error_placed(error, reader->place);
}

static gantry_error *version_missing(void)
{
    return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "the file does not start with its version"),
                          "put 'version = %d' first", CONFIG_VERSION);
}

/* inih tells of no section that is empty, and cannot tell two of one name apart. */
static gantry_error *begin_section(struct reader *reader, const char *line)
{
    static const char prefix[] = "[service ";
    size_t length = strcspn(line, "]");
    if (!reader->has_version)
        return version_missing();
    reader->in_section = true;
    reader->service = NULL;
    if (!strncmp(line, "[server]", length + 1))
        return NULL;
    if (!line[length] || strncmp(line, prefix, sizeof prefix - 1) != 0)
        return error_new(GANTRY_ERROR_ARGUMENT, "a section is [server] or [service NAME]");
    const char *name = arena_strndup(&reader->settings->arena, line + sizeof prefix - 1, length - sizeof prefix + 1);
    if (!name || !(reader->service = settings_add_service(reader->settings)))
        return error_no_memory();
    reader->service->name = name;
    reader->service->place = reader->place;
    return NULL;
}

/* Drops the indentation, which inih would take for a continued value. */
static char *next_line(char *line, int capacity, void *stream)
{
    struct reader *reader = stream;
    if (reader->error || !*reader->next)
        return NULL;
    const char *start = reader->next + strspn(reader->next, " \t");
    size_t length = strcspn(start, "\n");
    reader->next = start + length + (start[length] != '\0');
    reader->place.line++;
    if (length + 2 > (size_t)capacity) {
        refuse(reader, error_new(GANTRY_ERROR_ARGUMENT, "the line is longer than %d bytes", capacity - 2));
        return NULL;
    }
    memcpy(line, start, length);
    line[length] = '\0';
    gantry_error *err = *line == '[' ? begin_section(reader, line) : NULL;
    if (err)
        refuse(reader, err);
    return err ? NULL : line;
}

static gantry_error *take_version(struct reader *reader, const char *key, const char *value)
{
    size_t version;
    if (strcmp(key, "version") != 0)
        return reader->has_version
                   ? error_new(GANTRY_ERROR_ARGUMENT, "%s must stand under [server] or [service NAME]", key)
                   : version_missing();
    if (!parse_sizes(&version, 1, value, "") || !version)
        return error_new(GANTRY_ERROR_ARGUMENT, "'%s' is not a version", value);
    if (version > CONFIG_VERSION)
        return error_with_fix(error_new(GANTRY_ERROR_VERSION,
                                        "the file has version %zu, and this gantry reads only up to %d", version,
                                        CONFIG_VERSION),
                              "use a newer gantry");
    reader->has_version = true;
    return NULL;
}

static int take_key(void *user, const char *section, const char *key, const char *value)
{
    struct reader *reader = user;
    (void)section;
    gantry_error *err = reader->in_section
                            ? settings_set(reader->settings, reader->service, key, value ? value : "", reader->folder)
                            : take_version(reader, key, value ? value : "");
    if (err)
        refuse(reader, err);
    return 1;
}

gantry_error *config_read(struct settings *settings, const char *path)
{
    char *text;
    size_t size;
    gantry_error *err = file_read(&text, &size, path);
    if (err)
        return err;
    const char *slash = strrchr(path, '/');
    struct reader reader = {.settings = settings, .place = {path, 0, 0}, .next = text};
    reader.folder = slash ? arena_strndup(&settings->arena, path, (size_t)(slash - path)) : ".";
#if HAVE_INI_MAX_LINE
    ini_max_line = 8192;
#endif
    int bad_line = reader.folder ? ini_parse_stream(next_line, &reader, take_key, &reader) : -1;
    if (bad_line < 0)
        err = error_no_memory();
    else if (strlen(text) != size)
        err = error_at(GANTRY_ERROR_ARGUMENT, (struct place){path, 0, 0}, "this is not a text file");
    else if (bad_line)
        err = error_at(GANTRY_ERROR_ARGUMENT, (struct place){path, (uint32_t)bad_line, 0}, "expected KEY = VALUE");
    else if (reader.error)
        err = error_copy(reader.error);
    else if (!settings->services.count)
        err = error_at(GANTRY_ERROR_ARGUMENT, (struct place){path, 0, 0}, "there is no [service NAME] section");
    error_free(reader.error);
    mem_free(text);
    return err;
}
