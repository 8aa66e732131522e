#include "cpu/core/handles.h"

#include "base/alloc.h"

bool handles_push(struct handles *handles, void *handle)
{
    if (!mem_reserve(&handles->items, &handles->capacity, handles->count + 1, sizeof *handles->items))
        return false;
    handles->items[handles->count++] = handle;
    return true;
}

bool handles_contain(const struct handles *handles, const void *handle)
{
    for (size_t i = 0; i < handles->count; i++) {
        if (handles->items[i] == handle)
            return true;
    }
    return false;
}

bool handles_merge(struct handles *handles, void *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!handles_contain(handles, items[i]) && !handles_push(handles, items[i]))
            return false;
    }
    return true;
}

void handles_release(struct handles *handles)
{
    mem_free(handles->items);
    *handles = (struct handles){0};
}
