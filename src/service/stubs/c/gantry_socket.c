#include "gantry_socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { CONNECT_SECONDS = 5 };

double gantry_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool gantry_endpoint_parse(struct gantry_endpoint *out, const char *text, size_t length)
{
    char copy[sizeof out->host];
    if (length >= sizeof copy)
        return false;
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    out->is_secure = !strncmp(copy, "https://", 8);
    const char *at = copy + (out->is_secure ? 8 : !strncmp(copy, "http://", 7) ? 7 : 0);
    bool is_v6 = *at == '[';
    at += is_v6;
    size_t span = strspn(at, is_v6 ? "0123456789abcdefABCDEF:."
                                   : "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-");
    if (!span || (is_v6 && at[span] != ']'))
        return false;
    snprintf(out->host, sizeof out->host, "%.*s", (int)span, at);
    at += span + is_v6;
    unsigned long port = out->is_secure ? 443 : 80;
    if (*at == ':') {
        span = strspn(++at, "0123456789");
        port = span ? strtoul(at, NULL, 10) : 0;
        at += span;
    }
    if (!port || port > 65535 || at[*at == '/'])
        return false;
    snprintf(out->port, sizeof out->port, "%u", (unsigned short)port);
    snprintf(out->url, sizeof out->url, is_v6 ? "http%s://[%s]:%s" : "http%s://%s:%s", out->is_secure ? "s" : "",
             out->host, out->port);
    return true;
}

static bool fail(struct gantry_socket *socket, int cause)
{
    if (cause != EPROTO || !socket->problem)
        socket->problem = cause == ETIMEDOUT ? "timed out" : cause ? strerror(cause) : "the connection was closed";
    return false;
}

/* Returns the events that came, or 0 on failure. */
static short await(struct gantry_socket *socket, short events)
{
    struct pollfd watch = {.fd = socket->descriptor, .events = events};
    for (;;) {
        double left = socket->deadline ? socket->deadline - gantry_now() : 1e9;
        if (left <= 0)
            return fail(socket, ETIMEDOUT);
        int ready = poll(&watch, 1, left > 1e6 ? -1 : (int)(left * 1000) + 1);
        if (ready > 0)
            return watch.revents;
        if (ready < 0 && errno != EINTR)
            return fail(socket, errno);
    }
}

static bool connect_to(struct gantry_socket *to, const struct addrinfo *address)
{
    /* The keepalive probes end a call to a machine that has vanished, after about a minute. */
    static const int options[][3] = {{IPPROTO_TCP, TCP_NODELAY, 1},
                                     {SOL_SOCKET, SO_KEEPALIVE, 1},
                                     {IPPROTO_TCP, TCP_KEEPIDLE, 30},
                                     {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                     {IPPROTO_TCP, TCP_KEEPCNT, 3}};
    to->descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (to->descriptor < 0)
        return fail(to, errno);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        setsockopt(to->descriptor, options[i][0], options[i][1], &options[i][2], sizeof(int));
    if (connect(to->descriptor, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS)
        return fail(to, errno);
    int cause = 0;
    if (!await(to, POLLOUT))
        return false;
    getsockopt(to->descriptor, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    return !cause || fail(to, cause);
}

static bool shake_hands(struct gantry_socket *socket, struct gantry_tls_context *context, const char *host)
{
    if (!(socket->tls = gantry_tls_new(context, socket->descriptor, host)))
        return fail(socket, ENOMEM);
    for (short events = 0;;) {
        ssize_t done = gantry_tls_step(socket->tls, GANTRY_TLS_CONNECT, NULL, 0, &events, &socket->problem);
        if (done >= 0 || errno != EAGAIN)
            return done > 0 || fail(socket, done ? errno : 0);
        if (!await(socket, events))
            return false;
    }
}

bool gantry_socket_open(struct gantry_socket *socket, const struct gantry_endpoint *endpoint,
                        struct gantry_tls_context *context)
{
    socket->descriptor = -1;
    struct addrinfo *addresses;
    int status =
        getaddrinfo(endpoint->host, endpoint->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (status) {
        socket->problem = gai_strerror(status);
        return false;
    }
    double deadline = socket->deadline;
    bool is_open = false;
    for (const struct addrinfo *address = addresses; address && !is_open; address = address->ai_next) {
        gantry_socket_close(socket);
        double soon = gantry_now() + CONNECT_SECONDS;
        socket->deadline = deadline && deadline < soon ? deadline : soon;
        is_open = connect_to(socket, address);
    }
    freeaddrinfo(addresses);
    is_open = is_open && (!endpoint->is_secure || shake_hands(socket, context, endpoint->host));
    socket->deadline = deadline;
    return is_open;
}

void gantry_socket_close(struct gantry_socket *socket)
{
    gantry_tls_free(socket->tls);
    socket->tls = NULL;
    if (socket->descriptor >= 0)
        close(socket->descriptor);
    socket->descriptor = -1;
}

static ssize_t try_read(struct gantry_socket *socket, void *bytes, size_t length, short *events)
{
    *events = POLLIN;
    return socket->tls ? gantry_tls_step(socket->tls, GANTRY_TLS_READ, bytes, length, events, &socket->problem)
                       : recv(socket->descriptor, bytes, length, 0);
}

bool gantry_socket_is_quiet(struct gantry_socket *socket)
{
    if (socket->start != socket->end)
        return false;
    short events;
    ssize_t got = try_read(socket, socket->ahead, sizeof socket->ahead, &events);
    socket->start = 0;
    socket->end = got > 0 ? (size_t)got : 0;
    return got < 0 && errno == EAGAIN;
}

bool gantry_socket_send(struct gantry_socket *socket, struct iovec *parts, size_t count)
{
    for (size_t sent = 0;;) {
        for (; count && sent >= parts->iov_len; parts++, count--)
            sent -= parts->iov_len;
        if (!count)
            return true;
        *parts = (struct iovec){(char *)parts->iov_base + sent, parts->iov_len - sent};
        short events = POLLOUT;
        ssize_t done = socket->tls ? gantry_tls_step(socket->tls, GANTRY_TLS_WRITE, parts->iov_base, parts->iov_len,
                                                     &events, &socket->problem)
                                   : sendmsg(socket->descriptor,
                                             &(struct msghdr){.msg_iov = parts, .msg_iovlen = count}, MSG_NOSIGNAL);
        sent = done > 0 ? (size_t)done : 0;
        if (done > 0)
            continue;
        if (!done || errno != EAGAIN)
            return fail(socket, done ? errno : 0);
        if (!(events = await(socket, events | POLLIN)))
            return false;
        if (events & POLLIN && !gantry_socket_is_quiet(socket))
            return fail(socket, 0);
    }
}

static ssize_t read_some(struct gantry_socket *socket, void *bytes, size_t length)
{
    /* A reply that keeps coming never makes this wait. */
    if (socket->deadline && gantry_now() >= socket->deadline) {
        fail(socket, ETIMEDOUT);
        return -1;
    }
    for (short events;;) {
        ssize_t got = try_read(socket, bytes, length, &events);
        if (got > 0)
            return got;
        if (!got || errno != EAGAIN) {
            fail(socket, got ? errno : 0);
            return got;
        }
        if (!await(socket, events))
            return -1;
    }
}

ssize_t gantry_socket_read(struct gantry_socket *socket, void *bytes, size_t length)
{
    size_t held = socket->end - socket->start;
    if (!held)
        return read_some(socket, bytes, length);
    length = length < held ? length : held;
    memcpy(bytes, socket->ahead + socket->start, length);
    socket->start += length;
    return (ssize_t)length;
}

char *gantry_socket_line(struct gantry_socket *socket)
{
    for (;;) {
        size_t held = socket->end - socket->start;
        char *line = socket->ahead + socket->start, *end = memchr(line, '\n', held);
        if (end) {
            socket->start += (size_t)(end + 1 - line);
            end[end > line && end[-1] == '\r' ? -1 : 0] = 0;
            return line;
        }
        if (held == sizeof socket->ahead) {
            socket->problem = "the reply is not HTTP";
            return NULL;
        }
        memmove(socket->ahead, line, held);
        socket->start = 0;
        socket->end = held;
        ssize_t got = read_some(socket, socket->ahead + held, sizeof socket->ahead - held);
        if (got <= 0)
            return NULL;
        socket->end += (size_t)got;
    }
}
