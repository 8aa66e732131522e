#include "faulty.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int *volatile nowhere;
static volatile int zero;

static void hang(void)
{
    for (;;)
        pause();
}

static bool file_of_variable_exists(const char *name)
{
    const char *path = getenv(name);
    return path && access(path, F_OK) == 0;
}

__attribute__((constructor)) static void start(void)
{
    if (file_of_variable_exists("CRASH_AT_START_IF"))
        *nowhere = 1;
    while (file_of_variable_exists("HANG_AT_START_IF"))
        usleep(10000);
}

void copy(const uint8_t *x, uint8_t *y, int64_t n)
{
    memcpy(y, x, (size_t)n);
}

double scale(double *x, float by, int rows, int cols)
{
    double sum = 0;
    for (int i = 0; i < rows * cols; i++)
        sum += x[i] *= by;
    return sum;
}

void fill(int32_t *y, int n, int written)
{
    for (int i = 0; i < n && i < written; i++)
        y[i] = i + 1;
}

void poke(int32_t *y, int n, int at)
{
    y[at] = n;
}

int32_t peek(const int32_t *x, int n, int at)
{
    (void)n;
    return x[at];
}

void cube(double *y, int64_t a, int64_t b, int64_t c, int64_t d)
{
    for (int64_t i = 0; i < a * b * (c / d); i++)
        y[i] = 1;
}

uint64_t widths(bool negate, int8_t a, uint16_t b, uint64_t c)
{
    uint64_t sum = c + (uint64_t)(a + b);
    return negate ? -sum : sum;
}

const char *rest(const char *text)
{
    return text && *text ? text + 1 : text;
}

void pad(struct padded in, struct padded *out)
{
    memset(out, 0xff, sizeof *out);
    out->tag = in.tag;
    out->value = 2 * in.value;
}

int await_file(const char *path)
{
    while (access(path, F_OK) != 0)
        usleep(5000);
    return getpid();
}

int count(void)
{
    static int calls;
    return ++calls;
}

const char *variable(const char *name)
{
    return getenv(name);
}

int fork_child(void)
{
    pid_t child = fork();
    if (!child) {
        sleep(60);
        _exit(0);
    }
    return child;
}

static int descend(int depth)
{
    volatile char room[256] = {(char)depth};
    return zero ? 0 : descend(depth + 1) + room[0];
}

static void *crash_on_thread(void *unused)
{
    *nowhere = 1;
    return unused;
}

void fault(const char *name)
{
    sigset_t all;
    pthread_t thread;
    sigfillset(&all);
    if (!strcmp(name, "null")) {
        *nowhere = 1;
    } else if (!strcmp(name, "illegal")) {
        raise(SIGILL);
    } else if (!strcmp(name, "recursion")) {
        descend(0);
    } else if (!strcmp(name, "thread") && pthread_create(&thread, NULL, crash_on_thread, NULL) == 0) {
        pthread_join(thread, NULL);
    } else if (!strcmp(name, "own handlers")) {
        signal(SIGSEGV, SIG_DFL);
        *nowhere = 1;
    } else if (!strcmp(name, "exit")) {
        exit(3);
    } else if (!strcmp(name, "_exit")) {
        _exit(4);
    } else if (!strcmp(name, "_exit with a child") && fork_child() > 0) {
        _exit(5);
    } else if (!strcmp(name, "close")) {
        closefrom(STDERR_FILENO + 1);
        hang();
    } else if (!strcmp(name, "stray write")) {
        static const char zeros[64];
        zero = write(STDERR_FILENO + 1, zeros, sizeof zeros) < 0;
    } else if (!strcmp(name, "spin")) {
        while (!zero)
            continue;
    } else if (!strcmp(name, "deaf")) {
        sigprocmask(SIG_BLOCK, &all, NULL);
        hang();
    } else if (!strcmp(name, "suspend")) {
        raise(SIGSTOP);
    }
}
