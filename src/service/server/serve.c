/* gantry serve. The main thread only waits, for signals, administrators and a stop's deadline; whatever can block has a
 * thread of its own. So the deadline holds whatever those do. */
#include "service/server/admin.h"
#include "service/server/call.h"
#include "service/server/launcher.h"
#include "service/server/wait.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define IDLE_SLOT_SECONDS 10.0

static struct {
    struct settings *settings;
    struct registry registry;
    struct http http;
    struct admin admin;
    int wake;
    pthread_mutex_t lock;
    _Atomic uint64_t deadline; /* of a stop */
    atomic_bool has_stopped;
    gantry_error *_Atomic failure; /* of the start */
} server = {.admin = {.listener = -1}, .lock = PTHREAD_MUTEX_INITIALIZER, .deadline = NEVER};

static void *see_to_stop(void *is_first)
{
    registry_stop(&server.registry, NULL, server.deadline);
    if (is_first) {
        http_stop(&server.http, server.deadline);
        server.has_stopped = true;
        eventfd_write(server.wake, 1);
    }
    return NULL;
}

/* A later stop can only bring the deadline nearer. */
static void stop_server(double grace)
{
    /* The process needs a moment to go. */
    uint64_t deadline = deadline_in(MAX(grace - 0.05, 0.1));
    pthread_mutex_lock(&server.lock);
    bool is_first = server.deadline == NEVER;
    server.deadline = MIN(server.deadline, deadline);
    pthread_mutex_unlock(&server.lock);
    if (is_first && !server.failure) {
        log_line("stopping, within %g s", grace);
        launcher_notify("STOPPING=1");
    }
    thread_detach(see_to_stop, is_first ? &server : NULL);
    eventfd_write(server.wake, 1);
}

struct announcement {
    struct text lines, warnings;
};

static void announce(void *context, struct service *service)
{
    struct announcement *announcement = context;
    struct failure failure = {0};
    text_printf(&announcement->lines, "%s %s\n", service->name, server.http.url);
    if (!pool_admits(&service->pool, &failure) && failure.cause == CAUSE_UNAVAILABLE)
        text_printf(&announcement->warnings, "gantry: warning: %s: %.*s; it will be tried again\n", service->name,
                    (int)strcspn(failure_text(&failure), "\n"), failure_text(&failure));
    failure_release(&failure);
}

static void *see_to_start(void *unused)
{
    gantry_error *err = registry_load(&server.registry, server.settings, NULL);
    if (server.deadline != NEVER) {
        error_free(err);
    } else if (err) {
        server.failure = err;
        stop_server(server.settings->server.grace);
    } else {
        struct announcement announcement = {0};
        registry_each(&server.registry, announce, &announcement);
        launcher_announce(&announcement.lines, &announcement.warnings);
        text_release(&announcement.lines);
        text_release(&announcement.warnings);
    }
    return unused;
}

static void *see_to_reload(void *unused)
{
    error_free(registry_reload(&server.registry, NULL));
    return unused;
}

static void take_signal(int signals)
{
    struct signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGHUP)
        thread_detach(see_to_reload, NULL);
    else /* a second Ctrl-C means now */
        stop_server(signal.ssi_signo == SIGINT && signal.ssi_code == SI_KERNEL && server.deadline != NEVER
                        ? 0
                        : server.settings->server.grace);
}

static void trim_slots(void *before, struct service *service)
{
    slots_trim(&service->slots, *(uint64_t *)before);
}

static void supervise(int signals)
{
    uint64_t last_trim = clock_nanoseconds(), next_trim = deadline_in(IDLE_SLOT_SECONDS);
    while (!server.has_stopped && clock_nanoseconds() < server.deadline) {
        struct pollfd watched[] = {{signals, POLLIN, 0}, {server.admin.listener, POLLIN, 0}, {server.wake, POLLIN, 0}};
        uint64_t deadline = server.deadline;
        eventfd_t ignored;
        poll_until(watched, ARRAY_LEN(watched), MIN(deadline, next_trim));
        eventfd_read(server.wake, &ignored);
        if (watched[0].revents)
            take_signal(signals);
        if (watched[1].revents)
            admin_accept(&server.admin);
        if (clock_nanoseconds() >= next_trim) {
            registry_each(&server.registry, trim_slots, &last_trim);
            last_trim = clock_nanoseconds();
            next_trim = deadline_in(IDLE_SLOT_SECONDS);
        }
    }
}

/* Every thread inherits the mask. */
static int watch_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGHUP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGXFSZ, SIG_IGN);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static gantry_error *open_server(const struct command_line *line, int *signals)
{
    if ((*signals = watch_signals()) < 0 || (server.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_new(GANTRY_ERROR_IO, "cannot start: %s", strerror(errno));
    tree_prepare();
    registry_init(&server.registry, line, server.settings);
    server.admin.http = &server.http;
    server.admin.stop_server = stop_server;
    gantry_error *err = http_start(&server.http, &server.registry);
    if (err || (err = admin_open(&server.admin, server.settings->server.admin)))
        return err;
    return thread_detach(see_to_start, NULL) ? NULL : error_no_memory();
}

static gantry_error *run_serve(struct text *out, const struct command_line *line)
{
    bool is_parent = false;
    int signals = -1;
    gantry_error *err = settings_read(&server.settings, line);
    if (!err)
        err = launcher_prepare(&is_parent, out, server.settings->server.log, flag_value(line, "daemon"));
    if (is_parent)
        return err;
    if (!err && !(err = open_server(line, &signals))) {
        supervise(signals);
        err = server.failure;
    }
    admin_close(&server.admin);
    if (err) {
        launcher_report_failure(err);
        error_show(err);
    }
    /* Threads that are left still use the command line. The kernel kills any worker that is left. */
    int status = error_status(err);
    error_free(err);
    if (server.has_stopped)
        exit(status);
    _exit(status);
}

const struct program_command serve_command = {
    "serve", serve_flags,
    "\nWith a HEADER, the library's annotated functions are served. Without one, the kernels of the inputs are.\n"
    "Once they have started, stdout gets a line for each service, with its name and its address.\n",
    run_serve};
