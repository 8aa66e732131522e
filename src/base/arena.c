#include "base/arena.h"

#include "base/alloc.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* For the fuzzer: AddressSanitizer sees where each allocation ends, and not only each chunk. */
#ifdef GANTRY_FENCED_ARENAS
#include <sanitizer/asan_interface.h>
enum { FENCE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
enum { FENCE = 0 };
#endif

/* For the test that fails each allocation: every request is one, and not only each that opens a chunk. */
#ifdef GANTRY_UNPOOLED_ARENAS
enum { FIRST_CHUNK = 0, LARGEST_CHUNK = 1 };
#else
enum { FIRST_CHUNK = 4 << 10, LARGEST_CHUNK = 1 << 20 };
#endif

struct arena_chunk {
    struct arena_chunk *previous;
    size_t size;
    alignas(max_align_t) char data[];
};

static void *exhausted(struct arena *arena)
{
    if (arena->escape)
        longjmp(*arena->escape, 1);
    return NULL;
}

static void *fenced(char *start, size_t used, size_t size)
{
    ASAN_POISON_MEMORY_REGION(start + used, size - used);
    return start;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t used;
    if (__builtin_mul_overflow(count, size, &used) || used > SIZE_MAX / 2)
        return exhausted(arena);
    size_t bytes = align_up(MAX(used, 1) + FENCE, alignof(max_align_t));
    if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
        size_t usual = arena->chunks ? MIN(arena->chunks->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
        struct arena_chunk *chunk = mem_alloc(1, sizeof *chunk + MAX(bytes, usual));
        if (!chunk)
            return exhausted(arena);
        chunk->previous = arena->chunks;
        chunk->size = usual;
        arena->chunks = chunk;
        /* A large request gets a chunk to itself, and the current one goes on serving. */
        if (bytes >= usual)
            return fenced(chunk->data, used, bytes);
        arena->next = chunk->data;
        arena->end = chunk->data + usual;
    }
    arena->next += bytes;
    return fenced(arena->next - bytes, used, bytes);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    if (copy && length)
        memcpy(copy, text, length);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = length < 0 ? exhausted(arena) : arena_alloc(arena, (size_t)length + 1, 1);
    if (!text)
        return NULL;
    va_start(args, format);
    vsnprintf(text, (size_t)length + 1, format, args);
    va_end(args);
    return text;
}

void arena_release(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        mem_free(chunk);
    }
    *arena = (struct arena){0};
}

bool arena_grow(struct arena *arena, void *items_pointer, uint32_t *capacity, size_t size)
{
    uint32_t wanted = *capacity ? *capacity * 2 : 4;
    void *old, *items = wanted > *capacity ? arena_alloc(arena, wanted, size) : exhausted(arena);
    if (!items)
        return false;
    memcpy(&old, items_pointer, sizeof old);
    if (*capacity)
        memcpy(items, old, *capacity * size);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = wanted;
    return true;
}
