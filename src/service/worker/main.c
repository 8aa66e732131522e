/* gantry-worker, which only the server starts:
 *   library PARENT PATH REAL_PATH HEADER ERRORS    serves a library; ERRORS is strict or lenient
 *   kernels PARENT OPTION... INPUT...              serves kernels; the options are those of `gantry inspect`
 *   exec OPTION... -- COMMAND...                   as `gantry exec`
 *   environment                                    prints its environment, with a NUL after each variable
 *   gpus                                           prints the number of GPUs
 * The last three print an error as JSON. */
#include "base/file.h"
#include "cli/commands.h"
#include "service/common/errors.h"
#include "service/worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

void reply_set(struct worker_reply *reply, enum reply_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(reply->text, sizeof reply->text, format, args);
    va_end(args);
    reply->kind = kind;
}

bool note_write(const struct text *text)
{
    return !text->failed && ftruncate(WORKER_NOTE, 0) == 0 && lseek(WORKER_NOTE, 0, SEEK_SET) == 0 &&
           file_write_all(WORKER_NOTE, text->data, text->length);
}

/* The first signal covers a worker that closes its descriptors. The second goes to the whole process group, and so to
 * the library's children, which inherit the pipe. */
static void tie_to_supervisor(pid_t supervisor)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(WORKER_LIFELINE, F_SETOWN, -getpgrp());
    fcntl(WORKER_LIFELINE, F_SETSIG, SIGKILL);
    fcntl(WORKER_LIFELINE, F_SETFL, O_ASYNC);
    if (getppid() != supervisor)
        _exit(1);
    prctl(PR_SET_PTRACER, supervisor); /* for gantry-stack */
    for (int descriptor = WORKER_CALLS; descriptor < WORKER_DESCRIPTOR_END; descriptor++)
        if (descriptor != WORKER_LIFELINE)
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

static bool receive(struct worker_call *call, int *descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *descriptor)];
    struct iovec part = {call, sizeof *call};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(WORKER_CALLS, &message, MSG_CMSG_CLOEXEC));
    *descriptor = -1;
    if (length > 0 && CMSG_FIRSTHDR(&message))
        memcpy(descriptor, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof *descriptor);
    /* A library that leaks descriptors leaves no room for the slot's. */
    return length > 0 && !(message.msg_flags & MSG_CTRUNC);
}

static void take_calls(serve_fn *serve)
{
    static struct worker_call call;
    static struct worker_reply reply;
    for (int descriptor; receive(&call, &descriptor);) {
        char *slot = guards_raise(&call, descriptor);
        /* The supervisor sees that the function was not entered, and gives the call to a new worker. */
        if (!slot) {
            fprintf(stderr, "gantry: a worker cannot map a call's arguments: %s\n", strerror(errno));
            _exit(1);
        }
        reply.ticket = call.ticket;
        reply.kind = REPLY_DONE;
        reply.text[0] = '\0';
        ((struct slot_head *)slot)->state = 0;
        serve(&reply, &call, slot);
        guards_check();
        size_t length = offsetof(struct worker_reply, text) + strlen(reply.text);
        if (TEMP_FAILURE_RETRY(send(WORKER_CALLS, &reply, length, MSG_NOSIGNAL)) < 0)
            return;
    }
}

static _Noreturn void work(int argc, char **argv)
{
    bool is_library = !strcmp(argv[0], "library");
    tie_to_supervisor((pid_t)strtol(argv[1], NULL, 10));
    setvbuf(stdout, NULL, _IOLBF, 0);
    crash_watch();
    gantry_error *err = (is_library ? library_load : kernels_load)(argc - 1, argv + 1);
    if (err) {
        struct text json = {0};
        error_to_json(&json, err);
        note_write(&json);
        crash_send(crash_begin(REPORT_REFUSAL));
    }
    close(WORKER_NOTE);
    const uint32_t ready = REPORT_READY;
    if (send(WORKER_REPORTS, &ready, sizeof ready, MSG_NOSIGNAL) > 0)
        take_calls(is_library ? library_serve : kernels_serve);
    crash_leave();
}

static gantry_error *answer(struct text *out, int argc, char **argv)
{
    gantry_error *err = NULL;
    if (argc && !strcmp(argv[0], "exec")) {
        struct options options;
        if (!(err = options_parse(&options, FOR_EXEC, argc, argv)))
            err = command_exec(out, &options);
        options_release(&options);
    } else if (argc && !strcmp(argv[0], "environment")) {
        for (char **variable = environ; *variable; variable++)
            text_append(out, *variable, strlen(*variable) + 1);
    } else if (argc && !strcmp(argv[0], "gpus")) {
        uint32_t count;
        if (!(err = adopt(gantry_gpu_count(&count))))
            text_printf(out, "%u", count);
    } else {
        err = error_new(GANTRY_ERROR_ARGUMENT, "only gantry serve runs this program");
    }
    return err;
}

int main(int argc, char **argv)
{
    if (argc > 3 && (!strcmp(argv[1], "library") || !strcmp(argv[1], "kernels")))
        work(argc - 1, argv + 1);
    struct text out = {0};
    gantry_error *err = answer(&out, argc - 1, argv + 1);
    if (err)
        error_to_json(&out, err);
    bool done = !out.failed && file_write_all(STDOUT_FILENO, out.data, out.length) && !err;
    error_free(err);
    text_release(&out);
    return !done;
}
