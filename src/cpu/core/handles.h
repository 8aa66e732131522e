/* A growing array of handles, which may have gone stale. A zeroed one is empty. */
#pragma once

#include "base/util.h"

struct handles {
    void **items;
    size_t count, capacity;
};

bool handles_push(struct handles *handles, void *handle);
bool handles_contain(const struct handles *handles, const void *handle);
/* Adds those that it lacks. */
bool handles_merge(struct handles *handles, void *const *items, size_t count);
void handles_release(struct handles *handles);
