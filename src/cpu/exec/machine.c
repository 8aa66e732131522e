/* What this process may use of the machine: cores, their cache, and memory. */
#include "cpu/exec/job.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORKERS = 1024 };

static unsigned worker_count;

/* Reads up to two numbers; "max" and a missing file give 0. */
static long read_numbers(const char *tree, const char *folder, const char *name, long *second)
{
    char path[PATH_MAX], line[64] = "", *end;
    FILE *file =
        snprintf(path, sizeof path, "/sys/%s%s/%s", tree, folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    if (!fgets(line, sizeof line, file))
        line[0] = '\0';
    fclose(file);
    long first = strtol(line, &end, 10);
    if (second)
        *second = strtol(end, NULL, 10);
    return first;
}

static long within_quota(long cores, long quota, long period)
{
    return quota > 0 && period > 0 ? MIN(cores, (quota + period - 1) / period) : cores;
}

static long within_cpu_max(long cores, const char *folder)
{
    long period = 0, quota = read_numbers("fs/cgroup", folder, "cpu.max", &period);
    return within_quota(cores, quota, period);
}

static long within_limit(long bytes, long limit)
{
    return limit > 0 ? MIN(bytes, limit) : bytes;
}

static long within_memory_max(long bytes, const char *folder)
{
    return within_limit(bytes, read_numbers("fs/cgroup", folder, "memory.max", NULL));
}

/* In the second version of cgroups, every group above ours may set a limit too. */
static long within_groups(long amount, long (*within)(long amount, const char *folder))
{
    char line[PATH_MAX], *folder = NULL;
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && !folder && fgets(line, sizeof line, file))
        folder = strncmp(line, "0::", 3) ? NULL : line + 3;
    if (file)
        fclose(file);
    for (char *end = folder ? folder + strcspn(folder, "\n") : NULL; end; end = strrchr(folder, '/')) {
        *end = '\0';
        amount = within(amount, folder);
    }
    return folder ? amount : within(amount, "");
}

static long allowed_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    return within_quota(within_groups(cores, within_cpu_max),
                        read_numbers("fs/cgroup", "/cpu", "cpu.cfs_quota_us", NULL),
                        read_numbers("fs/cgroup", "/cpu", "cpu.cfs_period_us", NULL));
}

size_t exec_memory_size(void)
{
    long bytes = within_groups(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), within_memory_max);
    return within_limit(bytes, read_numbers("fs/cgroup", "/memory", "memory.limit_in_bytes", NULL));
}

static void count_workers(void)
{
    const char *asked = getenv("GANTRY_CPU_THREADS");
    char *end = NULL;
    long count = asked ? strtol(asked, &end, 10) : 0;
    if (asked && *asked && (*end || count < 1)) {
        fprintf(stderr, "gantry: GANTRY_CPU_THREADS is '%s', which is no positive number; using all cores\n", asked);
        count = 0;
    }
    if (count < 1)
        count = allowed_cores();
    worker_count = (unsigned)MAX(MIN(count, MOST_WORKERS), 1);
}

unsigned exec_worker_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_workers);
    return worker_count;
}

/* sysconf() would add up all of an EPYC's caches. A Xeon's 100 MiB or more serve a whole socket, other guests
 * included, and are hardly quicker to write to than memory. */
long last_cache_size(void)
{
    enum { MOST_COUNTED_ON = 32 << 20 };
    long size = 1024 * read_numbers("devices/system", "/cpu/cpu0/cache/index3", "size", NULL);
    return MIN(size, MOST_COUNTED_ON);
}
