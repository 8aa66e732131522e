/* The commands for those who call a service, and what they share. docs/service-clients.md is the manual. */
#pragma once

#include "service/common/command.h"
#include "service/interface/dimension.h"
#include "service/stubs/c/gantry_call.h"

#include <jansson.h>

extern const struct program_command call_command, describe_command, haproxy_command, stubs_command;

#define REFUSE(...) error_new(GANTRY_ERROR_ARGUMENT, __VA_ARGS__)

/* clang-format off */
#define HEADER_FLAGS \
    {'I', "include", "DIR", "where the header's own includes are"}, \
    {'D', "define", "NAME[=VALUE]", "a macro for the header"}
#define REMOTE_FLAGS \
    {0, "token-file", "FILE", "holds the bearer token (default: $GANTRY_TOKEN)"}, \
    {0, "ca-file", "FILE", "the certificates to trust for https (default: the system's)"}
/* clang-format on */

/* Reads the one operand, a header or a description, with HEADER_FLAGS. */
gantry_error *load_operand(struct interface **out, const struct command_line *line);
gantry_error *check_service_name(const char *name);
gantry_error *parse_endpoint(struct gantry_endpoint *out, const char *text, size_t length);
/* All the values of a flag with commas between them; NULL if it has none. */
const char *flag_joined(const struct command_line *line, const char *name);
/* Leaves `*out` alone if --timeout is not given. */
gantry_error *flag_timeout(double *out, const struct command_line *line);

/* With REMOTE_FLAGS and --timeout. `endpoints` may be NULL. */
gantry_error *remote_open(struct gantry_route **out, const struct command_line *line, const char *service,
                          const char *endpoints);
/* Any status but 200 is an error. The reply's body needs gantry_text_release() either way. */
gantry_error *remote_send(struct gantry_reply *reply, struct gantry_route *route, const struct gantry_request *request);
/* The JSON that a reply begins with. */
gantry_error *remote_json(json_t **out, const struct gantry_reply *reply);
/* Sends a request without a body, and reads the JSON in its reply. */
gantry_error *remote_ask(json_t **out, struct gantry_route *route, const char *method, const char *path);
/* `model` is a service, or one of its functions. */
gantry_error *remote_interface(struct interface **out, struct gantry_route *route, struct arena *arena,
                               const char *model);
