#include "service/server/settings.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/nearest.h"
#include "cli/options.h"
#include "service/common/name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum kind { SWITCH, TEXT, PATH, TEXTS, PATHS, NUMBER, COUNT, BYTES, SECONDS };
enum scope { SCOPE_server, SCOPE_service };
enum { COUNT_LIMIT = 1024 };

const struct flag serve_flags[] = {
#define SETTING(scope, field, kind, letter, name, value, help) {letter, name, value, help},
#include "service/server/settings.def"
#undef SETTING
    {0, "config", "FILE", "serve what this file lists; other options override it"},
    {0, "daemon", NULL, "go on in the background once the services have started"},
    {0},
};

static const struct setting {
    const char *name;
    enum scope scope;
    enum kind kind;
    size_t offset;
} all_settings[] = {
#define SETTING(scope, field, kind, letter, name, value, help) \
    {name, SCOPE_##scope, kind, offsetof(struct scope##_settings, field)},
#include "service/server/settings.def"
#undef SETTING
};

static const struct setting *setting_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(all_settings); i++)
        if (!strcmp(all_settings[i].name, name))
            return &all_settings[i];
    return NULL;
}

bool seconds_parse(double *out, const char *text)
{
    char *end;
    *out = strtod(text, &end);
    return end != text && !*end && *out >= 0 && *out <= SECONDS_LIMIT;
}

static bool parse_bytes(uint64_t *out, const char *text)
{
    static const char units[] = "KMG";
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    *out = number << shift;
    return isdigit((unsigned char)*text) && !end[unit != NULL] && number && number <= UINT64_C(1) << (40 - shift);
}

static gantry_error *store_text(struct arena *arena, void *field, enum kind kind, const char *value, const char *folder)
{
    bool joins = folder && (kind == PATH || kind == PATHS) && *value != '/';
    const char *text = arena_printf(arena, "%s%s%s", joins ? folder : "", joins ? "/" : "", value);
    word_list *list = field;
    if (kind == TEXT || kind == PATH)
        *(const char **)field = text;
    else if (text && LIST_PUSH(arena, *list, text) && LIST_PUSH(arena, *list, NULL))
        list->count--;
    else
        text = NULL;
    return text ? NULL : error_no_memory();
}

/* Returns what was wanted, if the value is not that. */
static const char *store_number(void *field, enum kind kind, const char *value)
{
    if (kind == SWITCH) {
        *(bool *)field = !strcmp(value, "true");
        return *(bool *)field || !strcmp(value, "false") ? NULL : "true or false";
    }
    if (kind == SECONDS)
        return seconds_parse(field, value) ? NULL : "a number of seconds, as in 2.5";
    if (kind == BYTES)
        return parse_bytes(field, value) ? NULL : "a number of bytes up to 1024G, as in 4096, 64K, 256M or 2G";
    size_t number = 0;
    bool is_whole = parse_sizes(&number, 1, value, "");
    *(uint64_t *)field = number;
    if (kind == COUNT)
        return is_whole && number >= 1 && number <= COUNT_LIMIT ? NULL : "a whole number from 1 to 1024";
    return is_whole ? NULL : "a whole number";
}

static gantry_error *unknown_key(const char *key)
{
    struct nearest nearest = {.wanted = key};
    for (size_t i = 0; i < ARRAY_LEN(all_settings); i++)
        nearest_offer(&nearest, all_settings[i].name);
    nearest_keep_close(&nearest);
    gantry_error *err = error_new(GANTRY_ERROR_ARGUMENT, "there is no key '%s'", key);
    return nearest.count ? error_with_fix(err, "did you mean %s?", nearest.names[0])
                         : error_with_fix(err, "the keys are the options of 'gantry serve --help'");
}

gantry_error *settings_set(struct settings *settings, struct service_settings *service, const char *key,
                           const char *value, const char *folder)
{
    const struct setting *setting = setting_named(key);
    if (!setting)
        return unknown_key(key);
    if ((setting->scope == SCOPE_service) != (service != NULL))
        return error_new(GANTRY_ERROR_ARGUMENT, "%s belongs under %s", key, service ? "[server]" : "[service NAME]");
    if (!*value)
        return error_new(GANTRY_ERROR_ARGUMENT, "%s needs a value", key);
    void *field = (service ? (char *)service : (char *)&settings->server) + setting->offset;
    if (setting->kind >= TEXT && setting->kind <= PATHS)
        return store_text(&settings->arena, field, setting->kind, value, folder);
    const char *wanted = store_number(field, setting->kind, value);
    return wanted ? error_new(GANTRY_ERROR_ARGUMENT, "%s takes %s, not '%s'", key, wanted, value) : NULL;
}

struct service_settings *settings_add_service(struct settings *settings)
{
    struct service_settings defaults = {.queue = 1024, .timeout = 60, .start_timeout = 120};
    return LIST_PUSH(&settings->arena, settings->services, defaults)
               ? &settings->services.items[settings->services.count - 1]
               : NULL;
}

static bool looks_like_header(const char *path)
{
    static const char *const endings[] = {".h", ".hh", ".hpp", ".hxx", ".cuh", ".json"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < ARRAY_LEN(endings); i++)
        if (!strcmp(ending, endings[i]))
            return true;
    return false;
}

static gantry_error *take_operands(struct settings *settings, const struct command_line *line)
{
    struct service_settings *service = settings_add_service(settings);
    if (!service)
        return error_no_memory();
    gantry_error *err = NULL;
    bool has_header = flag_value(line, "header");
    for (uint32_t i = 0; i < line->operands.count; i++)
        has_header |= looks_like_header(line->operands.items[i]);
    for (uint32_t i = 0; !err && i < line->operands.count; i++) {
        const char *operand = line->operands.items[i];
        bool is_header = looks_like_header(operand);
        if (is_header ? service->header : service->library)
            return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "a service has one library and one header"),
                                  "list several services in a file, and give it with --config");
        err = settings_set(settings, service, is_header ? "header" : has_header ? "library" : "input", operand, NULL);
    }
    return err;
}

static gantry_error *take_config(struct settings *settings, const struct command_line *line, const char *path)
{
    if (line->operands.count || flag_value(line, "name") || flag_value(line, "library") || flag_value(line, "header") ||
        flag_value(line, "input"))
        return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "with --config, only %s says what to serve", path),
                              "add a [service NAME] section to it");
    return config_read(settings, path);
}

static gantry_error *take_flags(struct settings *settings, const struct command_line *line)
{
    gantry_error *err = NULL;
    for (const struct given_flag *given = line->flags.items; given < line->flags.items + line->flags.count; given++) {
        const struct setting *setting = setting_named(given->flag->name);
        uint32_t count = !setting ? 0 : setting->scope == SCOPE_service ? settings->services.count : 1;
        for (uint32_t i = 0; !err && i < count; i++)
            err = settings_set(settings, setting->scope == SCOPE_service ? &settings->services.items[i] : NULL,
                               setting->name, given->flag->value ? given->value : "true", NULL);
    }
    return err;
}

static char *name_from_file(struct arena *arena, const char *path)
{
    const char *name = basename(path);
    if (!strncmp(name, "lib", 3) && strspn(name + 3, SERVICE_NAME_CHARACTERS) &&
        (strstr(name, ".so") || strstr(name, ".a")))
        name += 3;
    char *copy = arena_strndup(arena, name, MIN(strcspn(name, "."), SERVICE_NAME_LIMIT));
    for (char *c = copy; c && *(c += strspn(c, SERVICE_NAME_CHARACTERS));)
        *c = '_';
    return copy;
}

static gantry_error *check_service(struct settings *settings, struct service_settings *service)
{
    const char *problem = NULL;
    if (!service->library && !service->inputs.count)
        return error_with_fix(error_at(GANTRY_ERROR_ARGUMENT, service->place, "there is nothing to serve"),
                              "give a library and its header, or device code; see 'gantry serve --help'");
    if (service->inputs.count && (service->library || service->header))
        problem = "a service has a library and a header, or inputs, but not both";
    else if (service->library && !service->header)
        problem = "a library needs its header";
    else if (service->library &&
             (service->kernels.count || service->prototypes.count || service->compiler_options.count))
        problem = "kernel, prototype and compiler-option are for device code, not for a library with a header";
    if (problem)
        return error_at(GANTRY_ERROR_ARGUMENT, service->place, "%s", problem);

    if (!service->name && !(service->name = name_from_file(
                                &settings->arena, service->library ? service->library : service->inputs.items[0])))
        return error_no_memory();
    if (!is_service_name(service->name))
        return error_with_fix(
            error_at(GANTRY_ERROR_ARGUMENT, service->place, "'%s' cannot name a service", service->name),
            "give it a name of up to %d letters, digits, '_' and '-'", SERVICE_NAME_LIMIT);
    for (const struct service_settings *other = settings->services.items; other < service; other++)
        if (!strcmp(other->name, service->name))
            return error_at(GANTRY_ERROR_ARGUMENT, service->place, "there are two services named %s", service->name);
    return NULL;
}

static gantry_error *read_token(struct settings *settings)
{
    const char *file = settings->server.token_file, *token = getenv("GANTRY_TOKEN");
    if (file && settings->server.no_token)
        return error_new(GANTRY_ERROR_ARGUMENT, "token-file and no-token contradict each other");
    if (settings->server.no_token || (!file && (!token || !*token)))
        return NULL;
    char *contents = NULL;
    size_t size = file ? 0 : strlen(token);
    gantry_error *err = file ? file_read(&contents, &size, file) : NULL;
    if (err)
        return err;
    token = file ? contents : token;
    while (size && isspace((unsigned char)token[size - 1]))
        size--;
    size_t length = 0;
    while (length < size && isgraph((unsigned char)token[length]))
        length++;
    if (!size || length < size)
        err = error_new(GANTRY_ERROR_ARGUMENT, "%s must hold a token: one line of ASCII with no space",
                        file ? file : "GANTRY_TOKEN");
    else if (!(settings->token = arena_strndup(&settings->arena, token, size)))
        err = error_no_memory();
    mem_free(contents);
    return err;
}

gantry_error *settings_read(struct settings **out, const struct command_line *line)
{
    if (line->arguments.count)
        return error_new(GANTRY_ERROR_ARGUMENT, "gantry serve takes nothing after --");
    struct settings *settings = mem_alloc(1, sizeof *settings);
    if (!settings)
        return error_no_memory();
    settings->references = 1;
    struct server_settings *server = &settings->server;
    *server =
        (struct server_settings){.listen = "127.0.0.1:8000", .max_request = 256 << 20, .idle_timeout = 60, .grace = 10};
    const char *config = flag_value(line, "config");
    gantry_error *err = config ? take_config(settings, line, config) : take_operands(settings, line);
    if (!err && !(err = take_flags(settings, line)))
        err = read_token(settings);
    for (uint32_t i = 0; !err && i < settings->services.count; i++)
        err = check_service(settings, &settings->services.items[i]);
    if (!err && !server->tls_cert != !server->tls_key)
        err = error_new(GANTRY_ERROR_ARGUMENT, "tls-cert and tls-key go together");
    if (!server->max_buffered)
        server->max_buffered =
            MAX((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 4, 2 * server->max_request);
    if (err)
        settings_release(settings);
    else
        *out = settings;
    return err;
}

struct settings *settings_retain(struct settings *settings)
{
    settings->references++;
    return settings;
}

void settings_release(struct settings *settings)
{
    if (!settings || --settings->references)
        return;
    arena_release(&settings->arena);
    mem_free(settings);
}
