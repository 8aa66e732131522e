/* Work in an arena that has an escape, which checks no allocation. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Runs `job` with an escape of its own on the arena. Running out of memory there ends it with an error. */
gantry_error *arena_guard(struct arena *arena, gantry_error *(*job)(struct arena *, void *), void *context);
/* Moves a string of `length` bytes from the heap to the arena. NULL stands for memory having run out. */
char *arena_adopt(struct arena *arena, char *string, size_t length);
