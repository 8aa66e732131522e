#include "service/server/service.h"

#include "base/alloc.h"
#include "cli/json.h"
#include "service/server/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct service *service_new(struct settings *owner, const struct service_settings *settings, struct ledger *ledger)
{
    struct service *service = ledger ? mem_alloc(1, sizeof *service) : NULL;
    if (!service)
        return NULL;
    service->owner = settings_retain(owner);
    service->name = settings->name;
    service->is_kernels = !settings->library;
    service->deadline = NEVER;
    pthread_mutex_init(&service->slots.lock, NULL);
    pool_init(&service->pool);
    service->pool.settings = settings;
    service->pool.ledger = ledger;
    return service;
}

void service_free(struct service *service)
{
    pool_release(&service->pool);
    slots_trim(&service->slots, NEVER);
    interface_free(service->interface);
    arena_release(&service->arena);
    settings_release(service->owner);
    mem_free(service);
}

void model_name_to_json(struct text *json, const struct service *service, const struct interface_function *function)
{
    struct text name = {0};
    text_puts(&name, service->name);
    text_puts(&name, ".");
    text_puts(&name, function->name);
    json_quote(json, name.data);
    json->failed |= name.failed;
    text_release(&name);
}

/* A NULL `word` stands for memory having run out. */
static bool add_word(struct service *service, const char *word)
{
    return word && LIST_PUSH(&service->arena, service->pool.argv, word);
}

static bool add_words(struct service *service, const char *flag, const word_list *words)
{
    bool fits = true;
    for (uint32_t i = 0; i < words->count; i++)
        fits = fits && add_word(service, arena_printf(&service->arena, "%s%s", flag, words->items[i]));
    return fits;
}

static gantry_error *prepare_library(struct service *service)
{
    struct pool *pool = &service->pool;
    const struct service_settings *settings = pool->settings;
    struct interface_options options = {settings->include_dirs.items, settings->defines.items};
    char real_path[PATH_MAX];
    if ((pool->library = open(settings->library, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0 ||
        fstat(pool->library, &pool->library_status) != 0 || !realpath(settings->library, real_path))
        return error_new(GANTRY_ERROR_IO, "cannot read %s: %s", settings->library, strerror(errno));
    if (!S_ISREG(pool->library_status.st_mode))
        return error_new(GANTRY_ERROR_IO, "%s is not a file", settings->library);
    gantry_error *err = interface_load(&service->interface, settings->header, &options);
    if (err)
        return err;
    interface_to_json(&pool->description, service->interface);
    /* Without a slash the loader would search its own folders. */
    const char *folder = strchr(settings->library, '/') ? "" : "./";
    bool fits = add_word(service, arena_printf(&service->arena, "%s%s", folder, settings->library)) &&
                add_word(service, arena_printf(&service->arena, "%s", real_path)) &&
                add_word(service, service->interface->header) &&
                add_word(service, settings->allow_cuda_errors ? "lenient" : "strict");
    return fits && !pool->description.failed ? NULL : error_no_memory();
}

static gantry_error *prepare_kernels(struct service *service)
{
    const struct service_settings *settings = service->pool.settings;
    bool fits = add_words(service, "--kernel=", &settings->kernels) &&
                add_words(service, "--include=", &settings->include_dirs) &&
                add_words(service, "--define=", &settings->defines) &&
                add_words(service, "--compiler-option=", &settings->compiler_options) &&
                add_words(service, "--prototype=", &settings->prototypes) && add_word(service, "--") &&
                add_words(service, "", &settings->inputs);
    return fits ? NULL : error_no_memory();
}

gantry_error *service_start(struct service *service)
{
    struct pool *pool = &service->pool;
    if (!add_word(service, "gantry-worker") || !add_word(service, service->is_kernels ? "kernels" : "library") ||
        !add_word(service, arena_printf(&service->arena, "%d", getpid())))
        return error_no_memory();
    gantry_error *err = service->is_kernels ? prepare_kernels(service) : prepare_library(service);
    if (err || (err = devices_find(&pool->devices, &service->arena, pool->settings)))
        return err;
    return LIST_PUSH(&service->arena, pool->argv, NULL) ? pool_start(pool) : error_no_memory();
}

static gantry_error *read_kernels(struct service *service)
{
    struct pool *pool = &service->pool;
    struct failure failure = {0};
    pthread_mutex_lock(&pool->lock);
    service->interface = kernels_from_json(pool->description.data);
    pthread_mutex_unlock(&pool->lock);
    if (service->interface)
        return NULL;
    gantry_error *err = error_new(GANTRY_ERROR_FAULT, "no worker described the kernels: %s",
                                  pool_admits(pool, &failure) ? "the description is damaged" : failure_text(&failure));
    failure_release(&failure);
    return err;
}

gantry_error *service_wait_started(struct service *service)
{
    gantry_error *err = pool_wait_started(&service->pool);
    if (err || (service->is_kernels && (err = read_kernels(service))))
        return err;
    uint32_t count = service->interface->functions.count;
    bool fits = (service->functions = ARENA_NEW(&service->arena, struct served_function, count));
    for (uint32_t i = 0; fits && i < count; i++)
        fits = (service->functions[i].tally =
                    ledger_tally(service->pool.ledger, service->interface->functions.items[i].name));
    return fits ? NULL : error_no_memory();
}
