/* One inference request, from its first byte to its reply. */
#pragma once

#include "service/server/registry.h"

#include <jansson.h>
#include <sys/uio.h>

#define LENGTH_UNKNOWN UINT64_MAX

/* The body is `text` and then `parts`, which point into the call's slot. */
struct reply {
    struct text text;
    const char *type;   /* NULL for JSON */
    const char *allow;  /* the method that the path takes, where the request had another */
    unsigned status;    /* 0 for 200, or for that of the failure */
    size_t json_length; /* 0 unless binary tensors follow */
    const struct iovec *parts;
    size_t part_count;
};

struct tensor {
    uint64_t extents[INTERFACE_MAX_RANK];
    uint32_t rank;
    uint64_t size;      /* in bytes, as it travels; for a string in JSON, as it would */
    const json_t *data; /* of an input in JSON, while that is read */
    bool is_given, has_shape;
    bool is_wanted, is_wanted_binary;
};

struct call {
    struct registry *registry;
    struct service *service;
    const struct interface_function *function;
    struct served_function *served;
    struct failure *failure;

    uint64_t body_length, json_length; /* either may be LENGTH_UNKNOWN */
    uint64_t received, charged;
    struct text json;
    struct text id; /* as JSON; empty if there is none */
    bool is_parsed;

    struct slot *slot;
    uint64_t slot_end; /* what the spans so far take */
    bool broke_worker;
    int64_t result_length;

    /* Indices into `tensors`, in the order of travel. */
    uint8_t binary_inputs[SPAN_LIMIT], outputs[SPAN_LIMIT];
    uint32_t binary_count, output_count;
    uint32_t receiving; /* in `binary_inputs` */
    uint64_t received_of_tensor, binary_size;

    struct worker_call message;
    struct iovec *parts;
    struct tensor tensors[];
};

/* Once, before any thread uses jansson. */
void tree_prepare(void);

/* Takes over the caller's hold on `service`. From then on each step does nothing once `failure` has a cause. */
struct call *call_new(struct service *service, const struct interface_function *function, struct failure *failure);
void call_begin(struct call *call, uint64_t body_length, uint64_t json_length);
void call_receive(struct call *call, const char *bytes, size_t length);
/* The body is complete: runs the function, and writes the reply if that succeeds. `client` is the connection's socket.
 */
void call_run(struct call *call, struct reply *reply, int client);
/* Counts how the call ended, and puts the model's name before a failure's text. */
void call_conclude(struct call *call);
void call_free(struct call *call);

/* ---- Between call.c, tree.c, request.c, layout.c and response.c; each that can fail sets the call's failure ---- */

#define REFUSE(call, ...) FAIL((call)->failure, CAUSE_BAD_REQUEST, __VA_ARGS__)

/* Counts memory against the server's limit. */
bool call_charge(struct call *call, uint64_t bytes);
void call_refund(struct call *call, uint64_t bytes);
/* Parses the JSON for request_read(), which places the inputs, and stores those that it holds. */
bool tree_read(struct call *call);
bool request_read(struct call *call, const json_t *root);
bool layout_inputs(struct call *call);
/* Once all inputs are there: checks them against the dimensions, and places the outputs. */
bool layout_outputs(struct call *call);
bool response_write(struct call *call, struct reply *reply);

static inline char *call_bytes(const struct call *call, uint32_t index)
{
    return call->slot->base + call->message.spans[index].offset;
}

/* The bytes that stand before a string in binary form, for its length. */
enum { STRING_PREFIX = sizeof(uint32_t) };
