#include "support/failing.h"

#include <errno.h>
#include <stdatomic.h>

/* The linker's --wrap chooses these names. All but mem_alloc() come down to reallocarray(), which no library of ours
 * calls, whereas LLVM calls calloc(). */
void *real_alloc(size_t count, size_t size) __asm__("__real_mem_alloc");
void *real_reallocarray(void *old, size_t count, size_t size) __asm__("__real_reallocarray");
void real_free(void *memory) __asm__("__real_mem_free");
void *failing_alloc(size_t count, size_t size) __asm__("__wrap_mem_alloc");
void *failing_reallocarray(void *old, size_t count, size_t size) __asm__("__wrap_reallocarray");
void counting_free(void *memory) __asm__("__wrap_mem_free");

static atomic_long countdown = -1, live_blocks;
static atomic_bool reached;
static atomic_size_t spent, limit = SIZE_MAX;

void failing_start(long count)
{
    reached = false;
    countdown = count;
}

bool failing_reached(void)
{
    return reached;
}

bool failing_is_due(void)
{
    if (countdown-- != 0)
        return false;
    errno = ENOMEM;
    return reached = true;
}

void failing_limit_bytes(size_t bytes)
{
    spent = 0;
    limit = bytes;
}

long failing_live_blocks(void)
{
    return live_blocks;
}

static bool refuses(size_t bytes)
{
    return failing_is_due() || (spent += bytes) > limit;
}

void *failing_alloc(size_t count, size_t size)
{
    void *memory = refuses(count * size) ? NULL : real_alloc(count, size);
    live_blocks += memory != NULL;
    return memory;
}

void *failing_reallocarray(void *old, size_t count, size_t size)
{
    bool is_new = !old;
    void *memory = refuses(count * size) ? NULL : real_reallocarray(old, count, size);
    live_blocks += memory && is_new;
    return memory;
}

void counting_free(void *memory)
{
    live_blocks -= memory != NULL;
    real_free(memory);
}
