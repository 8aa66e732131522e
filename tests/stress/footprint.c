#include "stress/footprint.h"

#include "support/inputs.h"

#include <assert.h>
#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
size_t heap_in_use(void) __asm__("__sanitizer_get_current_allocated_bytes");
#else
static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}
#endif

static long resident_bytes(void)
{
    char line[128] = "", *next;
    FILE *file = fopen("/proc/self/statm", "re");
    assert(file);
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    assert_true(strtol(line, &next, 10) > 0);
    long resident = strtol(next, &next, 10), of_files = strtol(next, NULL, 10);
    return (resident - of_files) * sysconf(_SC_PAGESIZE);
}

static long mapping_count(void)
{
    long lines = 0;
    FILE *file = fopen("/proc/self/maps", "re");
    assert(file);
    for (int letter; (letter = getc(file)) != EOF;)
        lines += letter == '\n';
    fclose(file);
    return lines;
}

static long descriptor_count(void)
{
    long count = 0;
    DIR *folder = opendir("/proc/self/fd");
    assert(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count - 1; /* the folder's own */
}

struct footprint footprint_now(void)
{
    return (struct footprint){(long)heap_in_use(), resident_bytes(), mapping_count(), descriptor_count()};
}
