#include "service/server/child.h"

#include "base/alloc.h"
#include "base/spawn.h"
#include "cli/private.h"
#include "service/server/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

gantry_error *child_start(struct child *out, const char *const *argv, const char *const *environment,
                          const int *descriptors, int count)
{
    char *path = NULL;
    pid_t pid = 0;
    gantry_error *err = private_file_path(&path, argv[0]);
    struct spawn spawn = {path, argv, environment, descriptors, count, .isolated = true};
    int failure = path ? spawn_start(&pid, &spawn) : 0;
    if (failure)
        err = error_new(GANTRY_ERROR_IO, "cannot run %s: %s", path, strerror(failure));
    else if (!err)
        *out = (struct child){pid, (int)syscall(SYS_pidfd_open, pid, 0)};
    mem_free(path);
    return err;
}

uint64_t child_poll_deadline(const struct child *child, uint64_t deadline)
{
    uint64_t soon = deadline_in(0.02);
    return child->pidfd >= 0 ? deadline : MIN(deadline, soon);
}

bool child_ended(const struct child *child, siginfo_t *how, uint64_t deadline)
{
    siginfo_t info = {0};
    while (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid) {
        if (clock_nanoseconds() >= deadline)
            return false;
        readable_by(child->pidfd, child_poll_deadline(child, deadline));
    }
    if (how)
        *how = info;
    return true;
}

static void *reap(void *pid)
{
    spawn_wait((pid_t)(intptr_t)pid);
    return NULL;
}

void child_end(struct child *child)
{
    if (!child->pid)
        return;
    kill(-child->pid, SIGKILL);
    if (child_ended(child, NULL, deadline_in(2)))
        spawn_wait(child->pid);
    else
        thread_detach(reap, (void *)(intptr_t)child->pid);
    close_descriptor(&child->pidfd);
    child->pid = 0;
}

gantry_error *child_capture(struct text *out, siginfo_t *how, const char *const *argv, const char *const *environment,
                            double seconds)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_new(GANTRY_ERROR_IO, "cannot run %s: %s", argv[0], strerror(errno));
    struct child child = {0, -1};
    uint64_t deadline = deadline_of_limit(seconds);
    gantry_error *err = child_start(&child, argv, environment, (int[]){-1, ends[1], STDERR_FILENO}, 3);
    close(ends[1]);
    char chunk[4096];
    for (ssize_t length; !err && readable_by(ends[0], deadline) && (length = read(ends[0], chunk, sizeof chunk)) > 0;)
        text_append(out, chunk, (size_t)length);
    close(ends[0]);
    if (!err && !child_ended(&child, how, deadline))
        err = error_new(GANTRY_ERROR_CANCELLED, "%s did not end within %g s", argv[0], seconds);
    child_end(&child);
    return !err && out->failed ? error_no_memory() : err;
}
