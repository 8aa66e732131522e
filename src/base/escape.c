#include "base/escape.h"

#include "base/alloc.h"

gantry_error *arena_guard(struct arena *arena, gantry_error *(*job)(struct arena *, void *), void *context)
{
    jmp_buf escape, *outer = arena->escape;
    if (setjmp(escape)) {
        arena->escape = outer;
        return error_no_memory();
    }
    arena->escape = &escape;
    gantry_error *err = job(arena, context);
    arena->escape = outer;
    return err;
}

char *arena_adopt(struct arena *arena, char *string, size_t length)
{
    jmp_buf *escape = arena->escape;
    arena->escape = NULL; /* a jump from here would leak `string` */
    char *copy = string ? arena_strndup(arena, string, length) : NULL;
    arena->escape = escape;
    mem_free(string);
    if (!copy && escape)
        longjmp(*escape, 1);
    return copy;
}
