/* gantry haproxy: the config of a broker. It is for HAProxy 2.6 and later. */
#include "base/file.h"
#include "service/client/client.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct broker {
    const struct command_line *line;
    struct gantry_endpoint front, *servers;
    LIST(const char *) services;
    const char *token_file, *ca_file, *certificate; /* quoted, or NULL */
    double timeout;
};

static const char *address_of(const struct gantry_endpoint *endpoint)
{
    return strchr(endpoint->url, '/') + 2;
}

static bool is_address(const char *host)
{
    struct in6_addr bytes;
    return inet_pton(AF_INET, host, &bytes) == 1 || inet_pton(AF_INET6, host, &bytes) == 1;
}

/* A flag's file as one word of the config. Nothing is special between single quotes. */
static gantry_error *quote_file(const char **out, const struct command_line *line, const char *flag)
{
    const char *given = flag_value(line, flag);
    char folder[PATH_MAX] = "";
    if (!given)
        return NULL;
    if (*given != '/' && !realpath(".", folder))
        return error_new(GANTRY_ERROR_IO, "cannot find the current folder: %s", strerror(errno));
    static const char quote[] = "'\\''";
    const char *path = arena_printf(line->arena, "%s%s%s", folder, *folder ? "/" : "", given);
    char *word = ARENA_NEW(line->arena, char, strlen(quote) * strlen(path) + 1), *end = word;
    for (const char *at = path; *at; at++) {
        if ((unsigned char)*at < ' ')
            return REFUSE("the path of --%s holds a control character, which a config cannot", flag);
        end = *at == '\'' ? stpcpy(end, quote) : mempcpy(end, at, 1);
    }
    *out = arena_printf(line->arena, "'%s'", word);
    return NULL;
}

static gantry_error *add_service(struct broker *broker, const char *name, size_t length)
{
    name = arena_strndup(broker->line->arena, name, length);
    for (uint32_t i = 0; i < broker->services.count; i++)
        if (!strcmp(broker->services.items[i], name))
            return NULL;
    LIST_PUSH(broker->line->arena, broker->services, name);
    return check_service_name(name);
}

static gantry_error *ask_for_services(struct broker *broker, const struct gantry_endpoint *server)
{
    struct gantry_route *route = NULL;
    json_t *models = NULL;
    gantry_error *err = remote_open(&route, broker->line, "", server->url);
    if (!err && (err = remote_ask(&models, route, "POST", "/v2/repository/index")) && !err->fix)
        err = error_with_fix(err, "start that server, or name the services with --service");
    for (size_t i = 0; !err && i < json_array_size(models); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(models, i), "name"));
        if (name)
            err = add_service(broker, name, strcspn(name, "."));
    }
    json_decref(models);
    gantry_route_free(route);
    return err;
}

static gantry_error *read_front(struct broker *broker)
{
    const struct command_line *line = broker->line;
    const char *listen = flag_value(line, "listen") ? flag_value(line, "listen") : "127.0.0.1:8080";
    if (strchr(listen, '/') || !strchr(listen, ':') || !gantry_endpoint_parse(&broker->front, listen, strlen(listen)))
        return REFUSE("--listen takes HOST:PORT, not '%s'", listen);
    const char *host = broker->front.host;
    bool is_loopback =
        is_address(host) ? !strncmp(host, "127.", 4) || !strcmp(host, "::1") : !strcmp(host, "localhost");
    if (!is_loopback && !broker->token_file && !flag_value(line, "no-token"))
        return error_with_fix(REFUSE("a broker at %s could be reached from other machines, and has no token", listen),
                              "give --token-file; or --no-token if the servers check one, or if none is wanted");
    return NULL;
}

static gantry_error *read_broker(struct broker *broker)
{
    const struct command_line *line = broker->line;
    if (!line->operands.count || line->arguments.count)
        return REFUSE("name each server, as HOST:PORT or https://HOST:PORT");
    gantry_error *err;
    if ((err = flag_timeout(&broker->timeout, line)) || (err = quote_file(&broker->token_file, line, "token-file")) ||
        (err = quote_file(&broker->ca_file, line, "ca-file")) ||
        (err = quote_file(&broker->certificate, line, "certificate")) || (err = read_front(broker)))
        return err;
    for (const char *const *name = flag_values(line, "service"); !err && *name; name++)
        err = add_service(broker, *name, strlen(*name));
    bool asks = !broker->services.count;
    broker->servers = ARENA_NEW(line->arena, struct gantry_endpoint, line->operands.count);
    for (uint32_t i = 0; !err && i < line->operands.count; i++) {
        struct gantry_endpoint *server = &broker->servers[i];
        if ((err = parse_endpoint(server, line->operands.items[i], strlen(line->operands.items[i]))))
            break;
        if (!strcmp(address_of(server), address_of(&broker->front)))
            err = error_with_fix(REFUSE("the broker would listen at %s, where a server is", address_of(server)),
                                 "choose another address with --listen");
        else if (server->is_secure && !broker->ca_file)
            err = error_with_fix(REFUSE("HAProxy must be told which certificates to trust for %s", server->url),
                                 "give --ca-file");
        else if (asks)
            err = ask_for_services(broker, server);
    }
    return err || broker->services.count ? err : REFUSE("the servers have no service");
}

static void write_defaults(struct text *out, const struct broker *broker)
{
    text_printf(out,
                "# Written by gantry haproxy " GANTRY_VERSION ".\n\n"
                "defaults\n"
                "    mode http\n"
                "    balance leastconn\n"
                "    timeout connect 2s\n"
                "    timeout check 5s\n"
                "    timeout http-request 10s\n"
                "    timeout http-keep-alive 60s\n"
                "    timeout client 60s\n"
                "    timeout server %.0fms\n"
                "    # These end the calls to a machine that has vanished, after about a minute.\n"
                "    option srvtcpka\n"
                "    srvtcpka-idle 30s\n"
                "    srvtcpka-intvl 10s\n"
                "    srvtcpka-cnt 3\n"
                "    # A call goes to another server only when it certainly did not run.\n"
                "    option http-buffer-request\n"
                "    retry-on conn-failure 404 503\n"
                "    retries %u\n"
                "    option redispatch 1\n",
                MAX(broker->timeout * 1000, 1), MAX(broker->line->operands.count, 2));
    static const struct {
        int status;
        const char *ran, *message;
    } errors[] = {{502, "yes", "the broker lost the server during the call"},
                  {503, "no", "the broker has no server that is ready for this service"},
                  {504, "yes", "the broker timed out waiting for the server"}};
    for (size_t i = 0; i < ARRAY_LEN(errors); i++)
        text_printf(
            out,
            "    http-error status %d hdr Gantry-Ran %s content-type application/json string '{\"error\":\"%s\"}'\n",
            errors[i].status, errors[i].ran, errors[i].message);
}

static void write_frontend(struct text *out, const struct broker *broker)
{
    text_printf(out, "\nfrontend gantry\n    bind %s", address_of(&broker->front));
    if (broker->certificate)
        text_printf(out, " ssl crt %s alpn http/1.1", broker->certificate);
    text_puts(out, "\n    # When a server dies, HAProxy drops a kept connection without a reply, and stock clients "
                   "then send their\n"
                   "    # call again. So only gantry's stubs, which never do, may keep one.\n"
                   "    http-request set-var(txn.is_stub) bool(1) if { req.hdr(user-agent) -m str gantry-stub }\n"
                   "    http-after-response set-header Connection close unless { var(txn.is_stub) -m found }\n"
                   "    acl is_health path /v2/health/live /v2/health/ready\n");
    for (uint32_t i = 0; i < broker->services.count; i++)
        text_printf(out, "    http-request return status 503 if { path /v2/health/ready } { nbsrv(service.%s) eq 0 }\n",
                    broker->services.items[i]);
    text_puts(out, "    http-request return status 200 if is_health\n");
    if (broker->token_file)
        text_printf(out,
                    "    acl is_open path_reg ^/v2/models/[^/]+/ready$\n"
                    "    acl has_token req.fhdr(authorization),bytes(7) -m str -f %s\n"
                    "    http-request return status 401 hdr WWW-Authenticate Bearer content-type application/json "
                    "string '{\"error\":\"the bearer token is missing or wrong\"}' unless is_open or has_token\n",
                    broker->token_file);
    for (uint32_t i = 0; i < broker->services.count; i++) {
        const char *name = broker->services.items[i];
        text_printf(out, "    use_backend service.%s if { path_beg /v2/models/%s. /v2/models/%s/ }\n", name, name,
                    name);
    }
    text_puts(out, "    default_backend others\n");
}

/* Every server is in every backend: the check tells which of them have the service. */
static void write_backend(struct text *out, const struct broker *broker, const char *name, const char *check)
{
    text_printf(
        out,
        "\nbackend %s\n    option httpchk\n    http-check send meth GET uri %s\n    http-check expect status 200\n"
        "    default-server check inter 500ms fall 1 rise 1\n",
        name, check);
    for (uint32_t i = 0; i < broker->line->operands.count; i++) {
        const struct gantry_endpoint *server = &broker->servers[i];
        text_printf(out, "    server s%u %s", i + 1, address_of(server));
        if (server->is_secure)
            text_printf(out, " ssl verify required ca-file %s", broker->ca_file);
        if (server->is_secure && !is_address(server->host))
            text_printf(out, " sni str(%s) check-sni %s verifyhost %s", server->host, server->host, server->host);
        text_puts(out, "\n");
    }
}

static gantry_error *write_config(struct text *out, const struct command_line *line)
{
    struct broker broker = {.line = line, .timeout = 3600};
    gantry_error *err = read_broker(&broker);
    if (err)
        return err;
    write_defaults(out, &broker);
    write_frontend(out, &broker);
    for (uint32_t i = 0; i < broker.services.count; i++)
        write_backend(out, &broker, arena_printf(line->arena, "service.%s", broker.services.items[i]),
                      arena_printf(line->arena, "/v2/models/%s/ready", broker.services.items[i]));
    write_backend(out, &broker, "others", "/v2/health/live");
    if (!flag_value(line, "output") || out->failed)
        return NULL;
    err = file_write(flag_value(line, "output"), out->data, out->length);
    text_release(out);
    return err;
}

static const struct flag flags[] = {
    {'o', "output", "FILE", "where the config goes (default: stdout)"},
    {0, "service", "NAME", "may be repeated (default: all that the servers say they have)"},
    {0, "listen", "HOST:PORT", "where the broker listens (default 127.0.0.1:8080)"},
    {0, "timeout", "SECONDS", "the longest that a server may take to answer (default 3600)"},
    {0, "token-file", "FILE", "holds the bearer token that the broker demands, and passes on"},
    {0, "no-token", NULL, "listen beyond this machine although the broker demands none"},
    {0, "certificate", "FILE", "speak https to clients, with this PEM file's certificate and key"},
    {0, "ca-file", "FILE", "the certificates to trust, for servers with https://"},
    {0}};
const struct program_command haproxy_command = {"haproxy", flags, NULL, write_config};
