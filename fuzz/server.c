/* A request to the service, from its bytes to the text of its reply, with no socket and no process. */
#include "fuzz.h"

#include "base/alloc.h"
#include "base/file.h"
#include "service/common/errors.h"
#include "service/server/routes.h"

static const struct server_settings limits = {.max_request = 1 << 12, .max_buffered = 1 << 20};

/* ---- In place of the pool and its processes ---- */

/* What the worker sends in answer to a call: a byte that picks the socket, and the message. Empty for success. */
static struct piece answer;
static const struct call *running;

struct pool_summary pool_summarise(struct pool *pool)
{
    (void)pool;
    return (struct pool_summary){.state = POOL_READY};
}

bool pool_admits(struct pool *pool, struct failure *failure)
{
    (void)pool, (void)failure;
    return true;
}

gantry_error *child_capture(struct text *out, siginfo_t *how, const char *const *argv, const char *const *environment,
                            double seconds)
{
    (void)how, (void)environment, (void)seconds;
    for (; *argv && answer.size % 2; argv++)
        text_printf(out, "%s\n", *argv);
    return NULL;
}

static void hear_worker(struct job *job, struct failure *failure, struct piece message)
{
    if (take_byte(&message) % 2) {
        struct worker_report report;
        memset(&report, '?', sizeof report);
        memcpy(&report, message.bytes, MIN(message.size, sizeof report));
        verdict_from_report(failure, &report, 0, job->function);
        assert(cause_ran(failure->cause));
        return;
    }
    struct worker_reply reply;
    size_t size = MIN(message.size, sizeof reply);
    memcpy(&reply, message.bytes, size);
    if (!verdict_from_reply(failure, job, &reply, size))
        FAIL(failure, CAUSE_FAILED, "the worker is lost");
    /* To quote the longest string would take as long as thousands of other inputs. */
    if (job->function->result && !running->tensors[job->function->parameter_count].is_wanted_binary)
        job->result_length = MIN(job->result_length, 256);
}

/* A worker relies on every span lying in the slot. */
bool pool_run(struct pool *pool, struct job *job, struct failure *failure)
{
    (void)pool;
    for (uint32_t i = 0; i < job->message->span_count; i++) {
        const struct span *span = &job->message->spans[i];
        assert(span->offset <= job->slot->size && span->size <= job->slot->size - span->offset);
    }
    job->result_length = -1;
    if (answer.size)
        hear_worker(job, failure, answer);
    return !failure->cause;
}

/* ---- The targets ---- */

static struct interface *the_library(void)
{
    static struct interface *interface;
    if (interface)
        return interface;
    char *json;
    size_t size;
    tree_prepare();
    require(file_read(&json, &size, "kinds.json"));
    require(interface_from_json(&interface, json, size, "kinds.json"));
    mem_free(json);
    return interface;
}

/* The one service of a server that has started. Its slots last from input to input, as from call to call. */
static struct service *serve(struct arena *arena, struct interface *interface, bool is_kernels, const char *token)
{
    static struct settings settings;
    static struct ledger ledger;
    static struct registry registry = {.server = &limits, .settings = &settings, .has_started = true};
    static struct service service = {
        .name = "kinds", .stage = SERVICE_CURRENT, .registry = &registry, .pool.ledger = &ledger};
    settings.token = token;
    registry.services = &service;
    service.interface = interface;
    service.is_kernels = is_kernels;
    if (!service.pool.description.length)
        interface_to_json(&service.pool.description, the_library());
    uint32_t count = interface->functions.count;
    struct tally *tallies = ARENA_NEW(arena, struct tally, count);
    service.functions = ARENA_NEW(arena, struct served_function, count);
    for (uint32_t i = 0; i < count; i++) {
        tallies[i].function = interface->functions.items[i].name;
        service.functions[i].tally = &tallies[i];
    }
    return &service;
}

static void conclude(struct service *service, struct call *call, struct reply *reply, struct failure *failure)
{
    if ((running = call)) {
        call_run(call, reply, -1);
        call_conclude(call);
    }
    if (!failure->cause && (call || !reply->type)) {
        json_t *root = json_loadb(reply->text.data, reply->json_length ? reply->json_length : reply->text.length,
                                  JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
        assert(root);
        json_decref(root);
    }
    call_free(call);
    assert(!service->registry->buffered && !service->users);
    text_release(&reply->text);
    failure_release(failure);
}

/* A byte for the function, one for how the body travels, the JSON, and after a NUL the binary tensors. */
void fuzz_request(struct arena *arena, struct piece input)
{
    struct interface *interface = the_library();
    const struct interface_function *function =
        &interface->functions.items[take_byte(&input) % interface->functions.count];
    unsigned choice = take_byte(&input);
    const char *json = take_string(arena, &input, '\0');
    size_t length = strlen(json), first = choice & 4 ? input.size / 2 : 0;
    struct service *service = serve(arena, interface, choice & 1, NULL);

    struct failure failure = {0};
    service->users++;
    struct call *call = call_new(service, function, &failure);
    call_begin(call, choice & 2 ? LENGTH_UNKNOWN : length + input.size, choice & 8 ? LENGTH_UNKNOWN : length);
    call_receive(call, json, length);
    call_receive(call, input.bytes, first);
    call_receive(call, input.bytes + first, input.size - first);
    conclude(service, call, &(struct reply){0}, &failure);
}

static const char *take_header(struct arena *arena, struct piece *input)
{
    const char *value = take_string(arena, input, '\n');
    return *value ? value : NULL;
}

/* A line each for a starting worker's note, the server's token, the method, the path, four headers and the body; and
 * then the worker's answer. Unless the note describes kernels, the library is served. */
void fuzz_supervisor(struct arena *arena, struct piece input)
{
    struct interface *library = the_library();
    const char *note = take_string(arena, &input, '\n'), *token = take_header(arena, &input);
    error_free(error_from_json_text(note, strlen(note)));
    struct interface *kernels = kernels_from_json(note);
    struct service *service = serve(arena, kernels ? kernels : library, kernels, token);

    struct request request = {.method = take_string(arena, &input, '\n')};
    request.path = take_string(arena, &input, '\n');
    request.authorization = take_header(arena, &input);
    request.origin = take_header(arena, &input);
    request.encoding = take_header(arena, &input);
    request.json_length = take_header(arena, &input);
    const char *body = take_string(arena, &input, '\n');
    request.body_length = strlen(body);
    answer = input;

    struct failure failure = {0};
    struct reply reply = {0};
    struct call *call = route(&reply, &failure, service->registry, &request);
    bool lacks_token = token && !(request.authorization && strstr(request.authorization, token));
    if (lacks_token && (call || !failure.cause))
        assert(!call && (strstr(request.path, "/ready") || !strcmp(request.path, "/v2/health/live")));
    if (call)
        call_receive(call, body, request.body_length);
    conclude(service, call, &reply, &failure);
    interface_free(kernels);
}
