#include "service/server/admin.h"

#include "base/alloc.h"
#include "base/file.h"
#include "cli/json.h"
#include "service/common/errors.h"
#include "service/server/wait.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

gantry_error *admin_folder(char **out, bool create)
{
    const char *chosen = getenv("GANTRY_RUNTIME_DIR"), *runtime = getenv("XDG_RUNTIME_DIR");
    struct text folder = {0};
    struct stat status;
    if (chosen && *chosen)
        text_puts(&folder, chosen);
    else if (runtime && *runtime == '/' && access(runtime, W_OK) == 0)
        text_printf(&folder, "%s/gantry", runtime);
    else
        text_printf(&folder, "/tmp/gantry-%u", geteuid());
    gantry_error *err = folder.failed ? error_no_memory() : NULL;
    if (!err && create && mkdir(folder.data, 0700) != 0 && errno != EEXIST)
        err = error_new(GANTRY_ERROR_IO, "cannot make %s: %s", folder.data, strerror(errno));
    else if (!err && !(chosen && *chosen) && lstat(folder.data, &status) == 0 &&
             (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH))))
        err = error_with_fix(error_new(GANTRY_ERROR_IO, "%s is not a folder of yours alone", folder.data),
                             "name another in GANTRY_RUNTIME_DIR");
    if (!err)
        *out = text_take(&folder);
    text_release(&folder);
    return err;
}

gantry_error *admin_address(struct sockaddr_un *out, const char *path)
{
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof out->sun_path)
        return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "the path %s is too long for a socket", path),
                              "keep it under %zu bytes, with --admin or GANTRY_RUNTIME_DIR", sizeof out->sun_path);
    memcpy(out->sun_path, path, strlen(path));
    return NULL;
}

int admin_connect(const struct sockaddr_un *address)
{
    int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (client >= 0 && connect(client, (const struct sockaddr *)address, sizeof *address) != 0) {
        int cause = errno;
        close_descriptor(&client);
        errno = cause;
    }
    return client;
}

json_t *admin_read_line(int socket, uint64_t deadline)
{
    enum { LINE_LIMIT = 16 << 20 };
    struct text line = {0};
    char chunk[4096];
    for (ssize_t length; line.length < LINE_LIMIT && readable_by(socket, deadline) &&
                         (length = read(socket, chunk, sizeof chunk)) > 0;) {
        text_append(&line, chunk, (size_t)length);
        if (chunk[length - 1] == '\n')
            break;
    }
    json_t *json = line.data ? json_loadb(line.data, line.length, 0, NULL) : NULL;
    text_release(&line);
    return json;
}

/* A server that was killed leaves its socket behind. */
static bool is_stale(const struct sockaddr_un *address)
{
    struct stat status;
    int probe = admin_connect(address);
    bool is_refused = probe < 0 && errno == ECONNREFUSED;
    close_descriptor(&probe);
    return is_refused && lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode);
}

gantry_error *admin_open(struct admin *admin, const char *path)
{
    char *folder = NULL;
    struct text own = {0};
    gantry_error *err = path ? NULL : admin_folder(&folder, true);
    if (folder)
        text_printf(&own, "%s/%d.sock", folder, getpid());
    if (!err)
        err = path || own.data ? admin_address(&admin->address, path ? path : own.data) : error_no_memory();
    mem_free(folder);
    text_release(&own);
    if (err)
        return err;
    path = admin->address.sun_path;
    if (is_stale(&admin->address))
        unlink(path);
    /* Nobody can connect before listen(), so the mode is set in time. */
    admin->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (admin->listener >= 0 && bind(admin->listener, (struct sockaddr *)&admin->address, sizeof admin->address) == 0 &&
        chmod(path, 0600) == 0 && listen(admin->listener, SOMAXCONN) == 0)
        return NULL;
    err = error_new(GANTRY_ERROR_IO, "cannot listen on %s: %s", path, strerror(errno));
    close_descriptor(&admin->listener);
    return err;
}

void admin_close(struct admin *admin)
{
    if (admin->listener >= 0)
        unlink(admin->address.sun_path);
    close_descriptor(&admin->listener);
}

/* ---- Commands ---- */

struct visit {
    struct text *out;
    const char *only;
    unsigned count, matches;
    bool drains;
};

static void write_workers(struct text *out, struct pool *pool)
{
    const char *separator = "";
    pthread_mutex_lock(&pool->lock);
    text_printf(out, ", \"workers_wanted\": %u, \"processes\": [", pool->worker_count);
    for (const struct worker *worker = pool->workers; worker < pool->workers + pool->worker_count; worker++) {
        if (!worker->is_up)
            continue;
        text_printf(out, "%s{\"pid\": %d, \"busy\": %s", separator, worker->pid, worker->is_held ? "true" : "false");
        json_member(out, "device", pool->devices.items[worker->device].name);
        text_puts(out, "}");
        separator = ", ";
    }
    pthread_mutex_unlock(&pool->lock);
    text_puts(out, "]");
}

static void write_status(void *context, struct service *service)
{
    struct visit *visit = context;
    struct pool_summary summary = pool_summarise(&service->pool);
    text_printf(visit->out,
                "%s{\"service\": \"%s\", \"state\": \"%s\", \"workers\": %u, \"queued\": %" PRIu64
                ", \"restarts\": %" PRIu64,
                visit->count++ ? ", " : "", service->name, service_state(service, NULL), summary.up, summary.waiting,
                service->pool.ledger->restarts);
    write_workers(visit->out, &service->pool);
    text_puts(visit->out, ", \"last_error\": ");
    ledger_last_error(visit->out, service->pool.ledger);
    text_puts(visit->out, "}");
}

static void count_services(void *context, struct service *service)
{
    struct visit *visit = context;
    visit->count++;
    visit->matches += !visit->only || !strcmp(visit->only, service->name);
}

static void set_draining(void *context, struct service *service)
{
    struct visit *visit = context;
    if (!visit->only || !strcmp(visit->only, service->name))
        service->pool.ledger->draining = visit->drains;
    visit->count++;
    visit->matches += service->pool.ledger->draining;
}

static void send_line(int client, struct text *line)
{
    text_puts(line, "\n");
    file_write_all(client, line->data, line->length);
    text_release(line);
}

/* Returns whether the connection must stay open until the process ends. */
static bool stop(struct admin *admin, int client, const char *only, const json_t *given_grace)
{
    struct registry *registry = admin->http->registry;
    double grace = json_is_number(given_grace) ? json_number_value(given_grace) : registry->server->grace;
    grace = MIN(MAX(grace, 0), SECONDS_LIMIT);
    struct visit visit = {.only = only};
    struct text line = {0};
    registry_each(registry, count_services, &visit);
    bool ends_server = visit.matches == visit.count;
    text_printf(&line, "{\"grace\": %f, \"ends_server\": %s}", grace, ends_server ? "true" : "false");
    send_line(client, &line);
    if (ends_server) {
        admin->stop_server(grace);
    } else {
        log_line("stopping %s", only);
        registry_stop(registry, only, deadline_in(grace));
    }
    return ends_server;
}

static gantry_error *carry_out(struct text *out, struct admin *admin, const char *command, const char *only)
{
    struct registry *registry = admin->http->registry;
    struct visit visit = {out, only, 0, 0, !strcmp(command, "drain")};
    if (!strcmp(command, "reload"))
        return registry_reload(registry, only);
    if (!strcmp(command, "status")) {
        text_printf(out, "\"pid\": %d", getpid());
        json_member(out, "address", admin->http->url);
        text_puts(out, ", \"services\": [");
        registry_each(registry, write_status, &visit);
        text_puts(out, "]");
    } else if (visit.drains || !strcmp(command, "resume")) {
        registry_each(registry, set_draining, &visit);
        registry->is_draining = visit.drains && visit.matches == visit.count;
        log_line("%s %s", visit.drains ? "draining" : "resuming", only ? only : "all services");
    } else {
        return error_new(GANTRY_ERROR_UNSUPPORTED, "this server does not know the command %s", command);
    }
    return NULL;
}

struct session {
    struct admin *admin;
    int client;
};

static void *converse(void *argument)
{
    struct session session = *(struct session *)argument;
    mem_free(argument);
    json_t *request = admin_read_line(session.client, deadline_in(10));
    const char *command = json_string_value(json_object_get(request, "command"));
    const char *only = json_string_value(json_object_get(request, "service"));
    bool stays_open = false;
    if (command && !strcmp(command, "stop")) {
        stays_open = stop(session.admin, session.client, only, json_object_get(request, "grace"));
    } else if (command) {
        struct text line = {0};
        text_puts(&line, "{");
        gantry_error *err = carry_out(&line, session.admin, command, only);
        if (err) {
            text_puts(&line, "\"error\": ");
            error_to_json(&line, err);
        }
        text_puts(&line, "}");
        send_line(session.client, &line);
        error_free(err);
    }
    json_decref(request);
    if (!stays_open)
        close(session.client);
    return NULL;
}

void admin_accept(struct admin *admin)
{
    int client = accept4(admin->listener, NULL, NULL, SOCK_CLOEXEC);
    struct session *session = client < 0 ? NULL : mem_alloc(1, sizeof *session);
    if (session)
        *session = (struct session){admin, client};
    if (session && thread_detach(converse, session))
        return;
    mem_free(session);
    close_descriptor(&client);
    poll_until(NULL, 0, deadline_in(0.01)); /* short of descriptors, the listener would stay readable */
}
