#include "cpu/exec/space.h"

#include "simd/abi.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GUARD = SIMD_ARENA_GUARD, /* inside both ends too */
    PLOT_SIZE = (SIMD_MAX_CLUSTER + 1) * SIMD_SHARED_WINDOW_SIZE,
    MOST_PLOTS = 16384,
    WINDOW_USED = SIMD_RESERVED_SHARED + EXEC_MAX_SHARED
};

#define SMALLEST_ARENA (UINT64_C(1) << 28)
#define USUAL_ARENA (4 * SIMD_ARENA_MARGIN)
#define SPARE_ADDRESSES (UINT64_C(1) << 29) /* for the program, the compiler and the stacks */

/* ThreadSanitizer leaves a program as little as 512 GiB for all its mappings, and ends it if one lies elsewhere. */
#define SANITISED_ARENA (UINT64_C(1) << 37)
extern void thread_sanitizer_init(void) __asm__("__tsan_init") __attribute__((weak, visibility("default")));

struct space device_space;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool indices_may_wrap;
static uint64_t first_plot;
static unsigned plot_count;
static bool taken[MOST_PLOTS];

/* NULL unless `spare` more bytes could be had too. */
static void *reserve(uint64_t size, uint64_t spare)
{
    char *start = mmap(NULL, size + spare, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (spare)
        munmap(start + size, spare);
    return start;
}

gantry_error *space_reserve(struct exec_heap *heap)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE), size = USUAL_ARENA;
    while (size < 8 * memory)
        size *= 2;
    if (thread_sanitizer_init)
        size = SANITISED_ARENA;
    /* A limit on address space makes for a smaller device. */
    void *start;
    while (!(start = reserve(size + 2 * (uint64_t)GUARD, size > SMALLEST_ARENA ? MIN(size, SPARE_ADDRESSES) : 0))) {
        if ((size /= 2) < SMALLEST_ARENA)
            return error_with_fix(
                error_new(GANTRY_ERROR_MEMORY, "cannot reserve addresses for the CPU device: %s", strerror(errno)),
                "raise the limit on virtual memory (ulimit -v)");
    }
    device_space =
        (struct space){align_up((uintptr_t)start, GUARD), size, size < USUAL_ARENA ? GUARD : SIMD_ARENA_MARGIN};
    first_plot = device_space.start + device_space.margin;
    plot_count = (unsigned)MIN(size / 4 / PLOT_SIZE, MOST_PLOTS);
    heap->start = align_up(first_plot + (uint64_t)plot_count * PLOT_SIZE + GUARD, GUARD);
    heap->size = device_space.start + size - device_space.margin - heap->start;
    return NULL;
}

void exec_note_allocation(uint64_t size)
{
    if (size > UINT32_MAX - SIMD_IMAGE_SIZE)
        indices_may_wrap = true;
}

bool space_may_be_trusted(void)
{
    return device_space.margin == SIMD_ARENA_MARGIN && !indices_may_wrap;
}

bool space_holds_roots(const struct simd_roots *roots, const void *params, size_t size)
{
    for (size_t slot = 0; slot < MIN(size / sizeof(uint64_t), SIMD_MAX_ROOTS); slot++) {
        uint64_t pointer;
        if (!roots->alignments[slot])
            continue;
        memcpy(&pointer, (const char *)params + slot * sizeof pointer, sizeof pointer);
        if (pointer & (roots->alignments[slot] - 1U) ||
            pointer - first_plot >= device_space.size - 2 * device_space.margin)
            return false;
    }
    return true;
}

static bool open_range(uint64_t start, size_t size)
{
    return !mprotect((void *)(uintptr_t)start, size, PROT_READ | PROT_WRITE);
}

static bool take_plot(struct plot *plot)
{
    unsigned index = 0;
    pthread_mutex_lock(&lock);
    while (index < plot_count && taken[index])
        index++;
    if (index < plot_count)
        taken[index] = true;
    pthread_mutex_unlock(&lock);
    if (index == plot_count)
        return false;
    plot->windows = first_plot + (uint64_t)index * PLOT_SIZE;
    plot->launch = plot->windows + (uint64_t)SIMD_MAX_CLUSTER * SIMD_SHARED_WINDOW_SIZE;
    return true;
}

bool space_use_plot(struct plot *plot, unsigned windows)
{
    if ((!plot->windows && !take_plot(plot)) || (!plot->window_count && !open_range(plot->launch, PLOT_LAUNCH_SIZE)))
        return false;
    for (; plot->window_count < windows; plot->window_count++) {
        if (!open_range(plot->windows + (uint64_t)plot->window_count * SIMD_SHARED_WINDOW_SIZE, WINDOW_USED))
            return false;
    }
    return true;
}

void space_release_plot(struct plot *plot)
{
    if (!plot->windows)
        return;
    madvise((void *)(uintptr_t)plot->windows, PLOT_SIZE, MADV_DONTNEED);
    mprotect((void *)(uintptr_t)plot->windows, PLOT_SIZE, PROT_NONE);
    pthread_mutex_lock(&lock);
    taken[(plot->windows - first_plot) / PLOT_SIZE] = false;
    pthread_mutex_unlock(&lock);
}
