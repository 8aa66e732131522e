#include "service/server/call.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <string.h>

enum {
    JSON_LIMIT = 64 << 20,
    SMALL_BODY = 64 << 10,
};

struct call *call_new(struct service *service, const struct interface_function *function, struct failure *failure)
{
    struct call *call = mem_alloc(1, sizeof *call + tensor_count(function) * sizeof *call->tensors);
    if (!call) {
        registry_release(service);
        FAIL_NO_MEMORY(failure);
        return NULL;
    }
    call->registry = service->registry;
    call->service = service;
    call->function = function;
    call->failure = failure;
    call->message.function = (uint32_t)(function - service->interface->functions.items);
    call->message.span_count = tensor_count(function);
    call->served = &service->functions[call->message.function];
    return call;
}

void call_free(struct call *call)
{
    if (!call)
        return;
    call->registry->buffered -= call->charged;
    slot_give_back(&call->service->slots, call->slot, !call->broke_worker);
    registry_release(call->service);
    text_release(&call->json);
    text_release(&call->id);
    mem_free(call->parts);
    mem_free(call);
}

bool call_charge(struct call *call, uint64_t bytes)
{
    uint64_t limit = call->registry->server->max_buffered;
    if (bytes > limit - call->charged)
        return FAIL(call->failure, CAUSE_TOO_LARGE,
                    "the call needs more than the server's %" PRIu64 " bytes (max-buffered)", limit);
    if ((call->registry->buffered += bytes) > limit) {
        call->registry->buffered -= bytes;
        return FAIL(call->failure, CAUSE_BUSY, "other calls hold the server's %" PRIu64 " bytes (max-buffered)", limit);
    }
    call->charged += bytes;
    return true;
}

void call_refund(struct call *call, uint64_t bytes)
{
    call->registry->buffered -= bytes;
    call->charged -= bytes;
}

static bool check_lengths(struct call *call, uint64_t body_length)
{
    uint64_t limit = call->registry->server->max_request;
    uint64_t json_length = call->json_length == LENGTH_UNKNOWN ? body_length : call->json_length;
    if (body_length > limit || json_length > limit)
        return FAIL(call->failure, CAUSE_TOO_LARGE,
                    "the request is larger than the limit of %" PRIu64 " bytes (max-request)", limit);
    if (json_length > JSON_LIMIT)
        return FAIL(call->failure, CAUSE_TOO_LARGE, "the JSON is larger than %d bytes: send the tensors in binary form",
                    JSON_LIMIT);
    return true;
}

void call_begin(struct call *call, uint64_t body_length, uint64_t json_length)
{
    call->body_length = body_length;
    call->json_length = json_length == LENGTH_UNKNOWN ? body_length : json_length;
    if (call->failure->cause)
        return;
    if (call->json_length != LENGTH_UNKNOWN && call->json_length > body_length)
        REFUSE(call, "Inference-Header-Content-Length is larger than the body");
    /* An answer before the body costs the connection, which is worth it only to save a large upload. */
    else if (check_lengths(call, body_length == LENGTH_UNKNOWN ? 0 : body_length) && body_length > SMALL_BODY)
        pool_admits(&call->service->pool, call->failure);
}

static bool parse(struct call *call)
{
    call->is_parsed = true;
    bool is_sound = call->json.failed ? FAIL_NO_MEMORY(call->failure) : tree_read(call);
    text_release(&call->json);
    return is_sound;
}

static bool wrong_binary_length(struct call *call, const char *how)
{
    return REFUSE(call, "the inputs' binary_data_size add up to %" PRIu64 " bytes, but %s follow the JSON",
                  call->binary_size, how);
}

static void receive_binary(struct call *call, const char *bytes, size_t length)
{
    while (length && call->receiving < call->binary_count) {
        uint32_t index = call->binary_inputs[call->receiving];
        uint64_t rest = call->tensors[index].size - call->received_of_tensor, taken = MIN(rest, length);
        memcpy(call_bytes(call, index) + call->received_of_tensor, bytes, taken);
        call->received_of_tensor = taken == rest ? 0 : call->received_of_tensor + taken;
        call->receiving += taken == rest;
        bytes += taken;
        length -= taken;
    }
    if (length)
        wrong_binary_length(call, "more");
}

void call_receive(struct call *call, const char *bytes, size_t length)
{
    call->received += length;
    if (call->failure->cause || !check_lengths(call, call->received) || !call_charge(call, length))
        return;
    if (!call->is_parsed) {
        size_t taken = MIN(length, call->json_length - call->json.length);
        text_append(&call->json, bytes, taken);
        if ((call->json.length < call->json_length && !call->json.failed) || !parse(call))
            return;
        bytes += taken;
        length -= taken;
    }
    receive_binary(call, bytes, length);
}

static bool finish_body(struct call *call)
{
    if (call->json_length == LENGTH_UNKNOWN)
        call->json_length = call->received;
    if (call->received < call->json_length)
        return REFUSE(call, "Inference-Header-Content-Length is larger than the body");
    return (call->is_parsed || parse(call)) &&
           (call->received - call->json_length == call->binary_size || wrong_binary_length(call, "fewer"));
}

void call_run(struct call *call, struct reply *reply, int client)
{
    if (call->failure->cause || !finish_body(call) || !layout_outputs(call))
        return;
    struct job job = {.function = call->function, .message = &call->message, .slot = call->slot, .client = client};
    bool succeeded = pool_run(&call->service->pool, &job, call->failure);
    call->broke_worker = job.broke_worker;
    call->result_length = job.result_length;
    if (succeeded || cause_ran(call->failure->cause))
        tally_add_run(call->served->tally, job.queue_nanoseconds, job.run_nanoseconds);
    if (succeeded && !response_write(call, reply))
        FAIL(call->failure, CAUSE_FAILED, "it ran, but the server has no memory for its results");
}

void call_conclude(struct call *call)
{
    struct failure *failure = call->failure;
    call->served->tally->outcomes[failure->cause]++;
    if (failure->cause)
        FAIL(failure, failure->cause, "%s.%s: %s", call->service->name, call->function->name, failure_text(failure));
}
