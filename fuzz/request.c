/* A request to the service, from its bytes to the text of its reply, with no socket and no worker. */
#include "fuzz.h"

#include "base/alloc.h"
#include "base/file.h"
#include "service/server/call.h"

/* ---- In place of the pool, the registry and the ledger ---- */

bool pool_admits(struct pool *pool, struct failure *failure)
{
    (void)pool, (void)failure;
    return true;
}

/* A worker relies on every span lying in the slot. */
bool pool_run(struct pool *pool, struct job *job, struct failure *failure)
{
    (void)pool, (void)failure;
    for (uint32_t i = 0; i < job->message->span_count; i++) {
        const struct span *span = &job->message->spans[i];
        assert(span->offset <= job->slot->size && span->size <= job->slot->size - span->offset);
    }
    job->result_length = -1;
    return true;
}

void registry_release(struct service *service)
{
    (void)service;
}

void tally_add_run(struct tally *tally, uint64_t queue_nanoseconds, uint64_t run_nanoseconds)
{
    (void)tally, (void)queue_nanoseconds, (void)run_nanoseconds;
}

void model_name_to_json(struct text *json, const struct service *service, const struct interface_function *function)
{
    text_printf(json, "\"%s.%s\"", service->name, function->name);
}

/* ---- The target ---- */

static struct service *the_service(void)
{
    static const struct server_settings server = {.max_request = 1 << 12, .max_buffered = 1 << 20};
    static struct registry registry = {.server = &server};
    static struct service service = {.name = "kinds", .registry = &registry};
    if (service.interface)
        return &service;
    char *json;
    size_t size;
    tree_prepare();
    require(file_read(&json, &size, "kinds.json"));
    require(interface_from_json(&service.interface, json, size, "kinds.json"));
    mem_free(json);
    service.functions = mem_alloc(service.interface->functions.count, sizeof *service.functions);
    return &service;
}

/* A byte for the function, one for how the body travels, the JSON, and after a NUL the binary tensors. */
void fuzz_request(struct arena *arena, struct piece input)
{
    struct service *service = the_service();
    const struct interface *interface = service->interface;
    const struct interface_function *function =
        &interface->functions.items[take_byte(&input) % interface->functions.count];
    unsigned choice = take_byte(&input);
    const char *json = take_string(arena, &input, '\0');
    size_t length = strlen(json), first = choice & 4 ? input.size / 2 : 0;
    service->is_kernels = choice & 1;

    struct failure failure = {0};
    struct reply reply = {0};
    struct call *call = call_new(service, function, &failure);
    call_begin(call, choice & 2 ? LENGTH_UNKNOWN : length + input.size, choice & 8 ? LENGTH_UNKNOWN : length);
    call_receive(call, json, length);
    call_receive(call, input.bytes, first);
    call_receive(call, input.bytes + first, input.size - first);
    call_run(call, &reply, -1);
    if (!failure.cause) {
        json_t *root = json_loadb(reply.text.data, reply.json_length ? reply.json_length : reply.text.length,
                                  JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
        assert(root);
        json_decref(root);
    }
    call_free(call);
    assert(!service->registry->buffered);
    text_release(&reply.text);
    failure_release(&failure);
}
