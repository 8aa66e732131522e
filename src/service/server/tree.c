/* Parses a request's JSON. The tree of a small one lies on the stack, which halves the time to read it. That of a
 * larger one is charged as it grows, since it takes from 4 to 70 bytes for each byte of text. */
#include "base/alloc.h"
#include "service/server/call.h"

#include <string.h>

enum { SCRATCH_SIZE = 32 << 10 };

static _Thread_local struct scratch {
    char *room;
    size_t used;
    uint64_t spilled; /* bytes that were taken from the heap */
} scratch;

struct source {
    struct call *call;
    size_t offset;
    uint64_t charged;
};

static void *tree_allocate(size_t size)
{
    if (!scratch.room || size >= SCRATCH_SIZE - scratch.used) {
        scratch.spilled += size;
        return mem_resize(NULL, size, 1);
    }
    void *memory = scratch.room + scratch.used;
    scratch.used += align_up(size, _Alignof(max_align_t));
    return memory;
}

static void tree_free(void *memory)
{
    if (!scratch.room || (uintptr_t)memory - (uintptr_t)scratch.room >= SCRATCH_SIZE)
        mem_free(memory);
}

void tree_prepare(void)
{
    json_set_alloc_funcs(tree_allocate, tree_free);
    json_object_seed(0);
}

/* jansson survives the end of its text at any point, but not each allocation's failing. */
static size_t next_text(void *buffer, size_t size, void *context)
{
    struct source *source = context;
    const struct text *json = &source->call->json;
    if (scratch.spilled > source->charged && !call_charge(source->call, scratch.spilled - source->charged))
        return 0;
    source->charged = scratch.spilled;
    size = MIN(size, json->length - source->offset);
    if (size)
        memcpy(buffer, json->data + source->offset, size);
    source->offset += size;
    return size;
}

static void explain(struct call *call, const json_error_t *problem)
{
    if (json_error_code(problem) == json_error_numeric_overflow)
        REFUSE(call,
               "a number in the JSON overflows: %s; an integer above 2^63-1 travels as a string, or in binary form",
               problem->text);
    else
        REFUSE(call, "the request is not valid JSON: %s, at byte %d", problem->text, problem->position);
}

bool tree_read(struct call *call)
{
    _Alignas(max_align_t) char room[SCRATCH_SIZE];
    scratch = (struct scratch){.room = room};
    struct source source = {.call = call};
    json_error_t problem;
    json_t *root = json_load_callback(next_text, &source, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &problem);
    if (!call->failure->cause && root)
        request_read(call, root);
    else if (!call->failure->cause)
        explain(call, &problem);
    if (scratch.spilled)
        json_decref(root);
    scratch.room = NULL;
    call_refund(call, source.charged);
    return !call->failure->cause;
}
