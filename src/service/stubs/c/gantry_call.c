#include "gantry_call.h"

#include "gantry_arithmetic.h"

#include <stdlib.h>

enum { MAX_STEPS = 64 };

static bool is_string(const struct gantry_parameter *parameter)
{
    return !strcmp(parameter->datatype, "BYTES");
}

static bool refuse(struct gantry_call *call, const char *before, const char *name, const char *after)
{
    gantry_text_printf(&call->why, "%s%s %s", before, name, after);
    return false;
}

/* Moves `*steps` past one dimension. Returns NULL, or what is wrong. */
static const char *evaluate(int64_t *out, const struct gantry_call *call, const char **steps)
{
    int64_t stack[MAX_STEPS] = {0};
    size_t top = 0;
    const char *wrong = NULL;
    char *at = (char *)*steps;
    for (; !wrong && *at != ','; at += *at == ' ') {
        if (*at == '$') {
            size_t index = strtoul(at + 1, &at, 10);
            const struct gantry_parameter *source = &call->prototype->parameters[index];
            const void *address = call->arguments[index].address;
            wrong = address ? gantry_operand(&stack[top++], address, source->size, *source->datatype == 'I')
                            : "is behind a NULL pointer";
        } else if (*at >= '0' && *at <= '9') {
            stack[top++] = strtoll(at, &at, 10);
        } else if (top-- >= 2) {
            wrong = gantry_operate(&stack[top - 1], *at++, stack[top]);
        } else {
            wrong = "is malformed";
        }
    }
    *steps = at + 1;
    *out = stack[0];
    return wrong ? wrong : *out < 0 ? "is negative" : NULL;
}

/* Finds an argument's size, and writes its shape if `json` is not NULL. */
static bool measure(struct gantry_call *call, size_t index, struct gantry_text *json)
{
    const struct gantry_parameter *parameter = &call->prototype->parameters[index];
    struct gantry_argument *argument = &call->arguments[index];
    if (is_string(parameter)) {
        size_t length = json && argument->address ? strlen(argument->address) : 0;
        argument->length = (uint32_t)length;
        argument->size = argument->address ? sizeof argument->length + length : 0;
        if (json)
            gantry_text_add(json, argument->address ? "1" : "0", 1);
        return length <= UINT32_MAX || refuse(call, "the string ", parameter->name, "is too long");
    }
    int64_t size = (int64_t)parameter->size, extent = 1;
    const char *first = *parameter->dimensions ? parameter->dimensions : "1,";
    for (const char *steps = first; *steps;) {
        const char *comma = steps == first ? "" : ",", *wrong = evaluate(&extent, call, &steps);
        if (wrong || (wrong = gantry_operate(&size, '*', extent)))
            return refuse(call, "a dimension of ", parameter->name, wrong);
        if (json)
            gantry_text_number(json, comma, (uint64_t)extent);
    }
    if (json && parameter->lanes)
        gantry_text_number(json, ",", parameter->lanes);
    argument->size = (size_t)size;
    return !size || argument->address || !strcmp(parameter->name, "return") ||
           refuse(call, "", parameter->name, "is NULL");
}

bool gantry_call_prepare(struct gantry_call *call)
{
    struct gantry_text *json = &call->json;
    gantry_text_put(json, "{\"parameters\":{\"binary_data_output\":true},", "\"inputs\":[");
    const char *opening = "{\"name\":\"";
    for (size_t i = 0; i < call->prototype->count; i++) {
        const struct gantry_parameter *parameter = &call->prototype->parameters[i];
        bool is_sent = parameter->travels & GANTRY_SENT;
        if (is_sent) {
            gantry_text_put(json, opening, parameter->name);
            gantry_text_put(json, "\",\"datatype\":\"", parameter->datatype);
            gantry_text_put(json, "\",", "\"shape\":[");
            opening = ",{\"name\":\"";
        }
        if (!measure(call, i, is_sent ? json : NULL))
            return false;
        if (is_sent) {
            gantry_text_number(json, "],\"parameters\":{\"binary_data_size\":", call->arguments[i].size);
            gantry_text_add(json, "}}", 2);
        }
    }
    gantry_text_add(json, "]}", 2);
    return !(call->why.failed = json->failed);
}

static size_t list_parts(struct iovec *parts, struct gantry_call *call)
{
    size_t count = 0;
    parts[count++] = (struct iovec){call->json.data, call->json.length};
    for (size_t i = 0; i < call->prototype->count; i++) {
        struct gantry_argument *argument = &call->arguments[i];
        if (!(call->prototype->parameters[i].travels & GANTRY_SENT) || !argument->size)
            continue;
        bool has_length = is_string(&call->prototype->parameters[i]);
        if (has_length)
            parts[count++] = (struct iovec){&argument->length, sizeof argument->length};
        parts[count++] = (struct iovec){argument->address, has_length ? argument->length : argument->size};
    }
    return count;
}

bool gantry_call_copy_inputs(struct gantry_call *call, struct gantry_text *body)
{
    struct iovec parts[GANTRY_MAX_PARTS];
    for (size_t i = 0, count = list_parts(parts, call); i < count; i++)
        gantry_text_add(body, parts[i].iov_base, parts[i].iov_len);
    return !(call->why.failed = body->failed);
}

static bool take_output(struct gantry_call *call, struct gantry_json output, const char *bytes, size_t size)
{
    struct gantry_json name = gantry_json_member(output, "name");
    for (size_t i = 0; i < call->prototype->count; i++) {
        const struct gantry_parameter *parameter = &call->prototype->parameters[i];
        struct gantry_argument *argument = &call->arguments[i];
        if (!(parameter->travels & GANTRY_RECEIVED) || argument->is_received || !gantry_json_is(name, parameter->name))
            continue;
        argument->is_received = gantry_json_is(gantry_json_member(output, "datatype"), parameter->datatype);
        if (!is_string(parameter)) {
            argument->received = bytes;
            return argument->is_received && size == argument->size;
        }
        if (size >= sizeof argument->length) {
            memcpy(&argument->length, bytes, sizeof argument->length);
            argument->received = bytes + sizeof argument->length;
        }
        return argument->is_received && (!size || size == sizeof argument->length + argument->length);
    }
    return false;
}

bool gantry_call_take_outputs(struct gantry_call *call)
{
    const struct gantry_reply *reply = &call->reply;
    struct gantry_json list = gantry_json_member(gantry_reply_json(reply), "outputs");
    if (list.start == list.end)
        return false;
    size_t offset = reply->json_length, size = 0;
    for (struct gantry_json output; output = gantry_json_next(&list), output.start != output.end; offset += size)
        if (!gantry_json_size(&size,
                              gantry_json_member(gantry_json_member(output, "parameters"), "binary_data_size")) ||
            size > reply->body.length - offset || !take_output(call, output, reply->body.data + offset, size))
            return false;
    for (size_t i = 0; i < call->prototype->count; i++)
        if (call->prototype->parameters[i].travels & GANTRY_RECEIVED && !call->arguments[i].is_received)
            return false;
    return offset == reply->body.length;
}

bool gantry_call_make(struct gantry_call *call, struct gantry_route *route, const struct gantry_text *body)
{
    struct iovec parts[GANTRY_MAX_PARTS];
    struct gantry_request request = {"POST", call->prototype->path, call->json.length, 1, parts};
    if (body)
        parts[0] = (struct iovec){body->data, body->length};
    else
        request.part_count = list_parts(parts, call);
    return gantry_route_send(&call->reply, route, &request, &call->why) &&
           (gantry_call_take_outputs(call) ||
            refuse(call, "the reply does not fit the prototype of ", call->prototype->name,
                   "in these stubs; write them again from the header that the server has"));
}
