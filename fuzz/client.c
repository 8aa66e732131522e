/* What a C stub and `gantry call` read: an endpoint, and a server's reply from its first byte to its outputs. */
#include "fuzz.h"

#include "service/stubs/c/gantry_call.h"

/* ---- In place of TLS, and so of the socket ---- */

struct gantry_tls {
    struct piece unread;
    size_t most; /* that one read gives */
};

ssize_t gantry_tls_step(struct gantry_tls *tls, enum gantry_tls_step step, void *bytes, size_t length, short *events,
                        const char **reason)
{
    (void)events, (void)reason;
    if (step != GANTRY_TLS_READ)
        return (ssize_t)length;
    length = MIN(length, MIN(tls->most, tls->unread.size));
    memcpy(bytes, tls->unread.bytes, length);
    tls->unread = (struct piece){tls->unread.bytes + length, tls->unread.size - length};
    return (ssize_t)length;
}

/* ---- The target ---- */

static const struct gantry_endpoint *read_endpoint(const char *text)
{
    static struct gantry_endpoint given, again;
    if (!gantry_endpoint_parse(&given, text, strlen(text)))
        gantry_endpoint_parse(&given, "a", 1);
    /* It is written into headers, configs and source as it is. */
    assert(!strpbrk(given.url, " \t\r\n\"'\\#$"));
    if (gantry_endpoint_parse(&again, given.url, strlen(given.url)))
        assert(!strcmp(again.url, given.url));
    return &given;
}

static void check_output(const struct gantry_text *body, const struct gantry_argument *output, size_t size)
{
    assert(output->is_received);
    if (output->received)
        assert(output->received >= body->data && output->received + size <= body->data + body->length);
}

/* A byte for how much each read gives, a line with an endpoint, and the reply. */
void fuzz_reply(struct arena *arena, struct piece input)
{
    static const struct gantry_parameter parameters[] = {{"n", "INT32", 4, 0, GANTRY_SENT, ""},
                                                         {"x", "FP32", 4, 0, GANTRY_SENT | GANTRY_RECEIVED, "$0,"},
                                                         {"return", "BYTES", 8, 0, GANTRY_RECEIVED, ""}};
    static const struct gantry_prototype prototype = {"f", "/", ARRAY_LEN(parameters), parameters};
    unsigned most = take_byte(&input);
    const struct gantry_endpoint *endpoint = read_endpoint(take_string(arena, &input, '\n'));
    struct gantry_tls peer = {input, most ? most : SIZE_MAX};
    struct gantry_socket socket = {.descriptor = -1, .tls = &peer};
    struct gantry_argument arguments[ARRAY_LEN(parameters)] = {[1].size = 2 * sizeof(float)};
    struct gantry_call call = {.prototype = &prototype, .arguments = arguments};

    gantry_http_exchange(&call.reply, &socket, endpoint, NULL, &(struct gantry_request){.method = "POST", .path = "/"});
    assert(!call.reply.body.failed && (call.reply.status ? call.reply.status >= 200 : socket.problem != NULL));
    gantry_json_unquote(&call.why, gantry_json_member(gantry_reply_json(&call.reply), "error"));
    if (call.reply.status == 200 && gantry_call_take_outputs(&call)) {
        check_output(&call.reply.body, &arguments[1], arguments[1].size);
        check_output(&call.reply.body, &arguments[2], arguments[2].length);
    }
    gantry_text_release(&call.why);
    gantry_text_release(&call.reply.body);
}
