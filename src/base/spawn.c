#include "base/spawn.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_attributes(posix_spawnattr_t *attributes, bool isolated)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | (isolated ? POSIX_SPAWN_SETPGROUP : 0));
}

/* The descriptor is first copied above the child's, so that placing one overwrites no other. */
static int place(posix_spawn_file_actions_t *actions, int *copy, const struct spawn *spawn, int number)
{
    if (spawn->descriptors[number] < 0)
        return posix_spawn_file_actions_addopen(actions, number, "/dev/null", O_RDWR, 0);
    *copy = fcntl(spawn->descriptors[number], F_DUPFD_CLOEXEC, spawn->count);
    return *copy < 0 ? errno : posix_spawn_file_actions_adddup2(actions, *copy, number);
}

static int close_from(posix_spawn_file_actions_t *actions, int first)
{
#if __GLIBC_PREREQ(2, 34)
    return posix_spawn_file_actions_addclosefrom_np(actions, first);
#else
    (void)actions, (void)first;
    return ENOSYS;
#endif
}

int spawn_start(pid_t *out, const struct spawn *spawn)
{
    assert(spawn->count <= SPAWN_DESCRIPTOR_LIMIT);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    set_attributes(&attributes, spawn->isolated);
    int copies[SPAWN_DESCRIPTOR_LIMIT], placed = 0, failure = 0;
    for (; !failure && placed < spawn->count; placed++) {
        copies[placed] = -1;
        failure = place(&actions, &copies[placed], spawn, placed);
    }
    if (!failure && spawn->isolated)
        failure = close_from(&actions, spawn->count);
    if (!failure)
        failure =
            posix_spawnp(out, spawn->path ? spawn->path : spawn->argv[0], &actions, &attributes,
                         (char *const *)spawn->argv, spawn->environment ? (char *const *)spawn->environment : environ);
    while (placed--)
        if (copies[placed] >= 0)
            close(copies[placed]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

int spawn_wait(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}
