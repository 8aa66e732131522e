#include "gantry_http.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define UNSTATED SIZE_MAX

enum { SMALL = 4096, MAX_HEADERS = 200, FIRST_ROOM = 1 << 20, GROWTH = 16 };

struct head {
    int status;
    size_t length, json_length;
    bool is_chunked, is_last, did_not_run;
};

static size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

static bool refuse(struct gantry_socket *socket, const char *problem)
{
    socket->problem = problem;
    return false;
}

static bool send_request(struct gantry_socket *socket, const struct gantry_endpoint *endpoint, const char *token,
                         const struct gantry_request *request)
{
    size_t length = 0, joined = 0, count = 1;
    for (size_t i = 0; i < request->part_count; i++)
        length += request->parts[i].iov_len;
    struct gantry_text head = {0};
    gantry_text_put(&head, request->method, " ");
    gantry_text_put(&head, request->path, " HTTP/1.1\r\nUser-Agent: gantry-stub");
    gantry_text_put(&head, "\r\nHost: ", strchr(endpoint->url, '/') + 2);
    gantry_text_number(&head, "\r\nContent-Length: ", length);
    if (request->json_length)
        gantry_text_number(&head, "\r\nInference-Header-Content-Length: ", request->json_length);
    if (token)
        gantry_text_put(&head, "\r\nAuthorization: Bearer ", token);
    gantry_text_add(&head, "\r\n\r\n", 4);
    /* So that a small call is one record of TLS. */
    for (; joined < request->part_count && request->parts[joined].iov_len < SMALL; joined++)
        gantry_text_add(&head, request->parts[joined].iov_base, request->parts[joined].iov_len);
    struct iovec parts[GANTRY_MAX_PARTS + 1];
    parts[0] = (struct iovec){head.data, head.length};
    while (joined < request->part_count)
        parts[count++] = request->parts[joined++];
    bool is_sent = head.failed ? refuse(socket, "out of memory") : gantry_socket_send(socket, parts, count);
    gantry_text_release(&head);
    return is_sent;
}

static bool read_header(struct head *head, char *line)
{
    char *value = strchr(line, ':');
    if (!value)
        return false;
    *value++ = 0;
    value += strspn(value, " \t");
    struct gantry_json number = {value, value + strcspn(value, " \t")};
    if (!strcasecmp(line, "Content-Length"))
        return gantry_json_size(&head->length, number);
    if (!strcasecmp(line, "Inference-Header-Content-Length"))
        return gantry_json_size(&head->json_length, number);
    if (!strcasecmp(line, "Transfer-Encoding"))
        return head->is_chunked = !strcasecmp(value, "chunked");
    if (!strcasecmp(line, "Connection"))
        head->is_last |= !strncasecmp(value, "close", 5);
    if (!strcasecmp(line, "Gantry-Ran"))
        head->did_not_run = !strcmp(value, "no");
    return true;
}

static bool read_head(struct head *head, struct gantry_socket *socket)
{
    char *line = gantry_socket_line(socket);
    if (!line)
        return false;
    bool is_http =
        !strncmp(line, "HTTP/1.", 7) && strlen(line) >= 12 && strspn(line + 9, "0123456789") == 3 && line[9] != '0';
    if (is_http)
        *head = (struct head){.status = (int)strtol(line + 9, NULL, 10),
                              .length = UNSTATED,
                              .json_length = UNSTATED,
                              .is_last = line[7] == '0'};
    for (int count = 0; is_http && (line = gantry_socket_line(socket)) && *line; count++)
        is_http = count < MAX_HEADERS && read_header(head, line);
    return is_http ? line != NULL : refuse(socket, "the reply is not HTTP");
}

/* Room follows the bytes that have come, and not the length that the peer claims. */
static bool read_bytes(struct gantry_text *body, struct gantry_socket *socket, size_t length)
{
    bool to_the_end = length == UNSTATED;
    while (length) {
        size_t step = to_the_end ? SMALL : FIRST_ROOM + GROWTH * body->length;
        if (body->capacity - body->length <= SMALL && !gantry_text_reserve(body, least(length, step)))
            return refuse(socket, "out of memory for the reply");
        size_t room = body->capacity - body->length - 1;
        ssize_t got = gantry_socket_read(socket, body->data + body->length, least(length, room));
        if (got <= 0)
            return !got && to_the_end;
        body->data[body->length += (size_t)got] = 0;
        length -= (size_t)got;
    }
    return true;
}

static bool read_chunks(struct gantry_text *body, struct gantry_socket *socket)
{
    for (char *line, *end; (line = gantry_socket_line(socket));) {
        size_t length = strtoull(line, &end, 16);
        if (end == line || length > PTRDIFF_MAX)
            return refuse(socket, "the reply is not HTTP");
        if (!read_bytes(body, socket, length))
            return false;
        while ((line = gantry_socket_line(socket)) && *line) /* a chunk's end, or the trailers */
            continue;
        if (!line || !length)
            return line;
    }
    return false;
}

void gantry_http_exchange(struct gantry_reply *reply, struct gantry_socket *socket,
                          const struct gantry_endpoint *endpoint, const char *token,
                          const struct gantry_request *request)
{
    *reply =
        (struct gantry_reply){.is_last = true, .body = {.data = reply->body.data, .capacity = reply->body.capacity}};
    /* A server acts only on a whole request. One that refuses a part of it may still have said why. */
    bool is_sent = reply->may_have_run = send_request(socket, endpoint, token, request);
    if (!is_sent)
        socket->deadline = gantry_now() + 1;
    const char *unsent = socket->problem;
    struct head head = {0};
    bool is_read;
    while ((is_read = read_head(&head, socket)) && head.status < 200)
        continue;
    if (!is_read || !gantry_text_reserve(&reply->body, 0) ||
        !(head.is_chunked ? read_chunks(&reply->body, socket) : read_bytes(&reply->body, socket, head.length))) {
        socket->problem = !is_sent ? unsent : reply->body.failed ? "out of memory for the reply" : socket->problem;
        return;
    }
    reply->body.data[reply->body.length] = 0;
    reply->status = head.status;
    reply->json_length = least(head.json_length, reply->body.length);
    reply->is_last = !is_sent || head.is_last || (!head.is_chunked && head.length == UNSTATED);
    /* A 503 alone proves nothing: some proxies give it when a server dies during a call. */
    reply->may_have_run = is_sent && !head.did_not_run && head.status / 100 != 4;
}

struct gantry_json gantry_reply_json(const struct gantry_reply *reply)
{
    const char *start = reply->body.data ? reply->body.data : "";
    return (struct gantry_json){start, start + reply->json_length};
}
