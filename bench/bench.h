/* What the benchmarks share. */
#pragma once

#include <ftw.h>
#include <gantry.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static inline double seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline int compare_doubles(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* Sorts the values. */
static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

static inline void check(gantry_error *error)
{
    if (error) {
        fprintf(stderr, "%s\n", gantry_error_text(error));
        _exit(1);
    }
}

/* Takes a measurement in a process of its own, which reads the environment afresh and has nothing loaded. */
static inline double in_child(double (*measure)(const void *), const void *argument)
{
    int ends[2];
    double result = 0;
    if (fflush(stdout) || pipe(ends))
        exit(1);
    pid_t child = fork();
    if (child == 0) {
        result = measure(argument);
        _exit(write(ends[1], &result, sizeof result) != sizeof result);
    }
    close(ends[1]);
    if (read(ends[0], &result, sizeof result) != sizeof result)
        exit(1);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return result;
}

static inline int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

struct cache_folder {
    char path[32];
};

static inline struct cache_folder use_empty_cache(void)
{
    struct cache_folder folder = {"/tmp/gantry-bench-XXXXXX"};
    if (!mkdtemp(folder.path) || setenv("GANTRY_CACHE_DIR", folder.path, 1))
        exit(1);
    return folder;
}

static inline void remove_cache(const struct cache_folder *folder)
{
    nftw(folder->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
