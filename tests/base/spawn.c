#include "base/spawn.h"

#include "support/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int status_of(const char *script, struct spawn spawn)
{
    pid_t child = 0;
    spawn.argv = (const char *[]){"sh", "-c", script, NULL};
    assert_int_equal(spawn_start(&child, &spawn), 0);
    return spawn_wait(child);
}

static void test_descriptors_may_change_places(void **state)
{
    (void)state;
    int ends[2];
    dup2(STDIN_FILENO, 41);
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    dup2(ends[1], STDIN_FILENO);
    struct spawn spawn = {
        .environment = (const char *[]){"WORD=given", NULL}, .descriptors = (int[]){-1, STDIN_FILENO}, .count = 2};
    int status = status_of("read line; echo $WORD; exit 3", spawn);
    dup2(41, STDIN_FILENO);
    close(41), close(ends[1]);
    char got[16] = "";
    assert_true(read(ends[0], got, sizeof got - 1) > 0);
    close(ends[0]);
    assert_string_equal(got, "given\n");
    assert_int_equal(WEXITSTATUS(status), 3);
}

static void test_signals_are_as_new(void **state)
{
    (void)state;
    sigset_t blocked, usual;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_BLOCK, &blocked, &usual);
    signal(SIGTERM, SIG_IGN);
    int status = status_of("kill $$", (struct spawn){0});
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

static void test_isolation(void **state)
{
    (void)state;
    assert_int_equal(dup2(STDERR_FILENO, 40), 40);
    for (int isolated = 0; isolated < 2; isolated++) {
        struct spawn spawn = {.descriptors = (int[]){-1, -1, -1}, .count = 3, .isolated = isolated};
        assert_int_equal(status_of("test -e /proc/$$/fd/40", spawn) != 0, isolated);
        assert_int_equal(status_of("read _ _ _ _ group _ </proc/$$/stat; test $group = $$", spawn) == 0, isolated);
    }
    close(40);
}

static void test_failures(void **state)
{
    (void)state;
    pid_t child;
    const char *words[] = {"true", NULL};
    assert_int_equal(spawn_start(&child, &(struct spawn){.path = "/no/such/program", .argv = words}), ENOENT);
    assert_int_equal(spawn_start(&child, &(struct spawn){.argv = words, .descriptors = (int[]){99}, .count = 1}),
                     EBADF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_descriptors_may_change_places),
        cmocka_unit_test(test_signals_are_as_new),
        cmocka_unit_test(test_isolation),
        cmocka_unit_test(test_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
