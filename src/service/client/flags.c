/* Operands and flags that several commands have. */
#include "service/client/client.h"
#include "service/common/name.h"

#include <stdlib.h>
#include <string.h>

gantry_error *load_operand(struct interface **out, const struct command_line *line)
{
    if (line->operands.count != 1 || line->arguments.count)
        return REFUSE("name one header, or one description");
    struct interface_options options = {flag_values(line, "include"), flag_values(line, "define")};
    return interface_load(out, line->operands.items[0], &options);
}

gantry_error *check_service_name(const char *name)
{
    if (is_service_name(name) && *name != '-')
        return NULL;
    return REFUSE("'%s' cannot be the name of a service, which is up to %d letters, digits, '_' and '-'", name,
                  SERVICE_NAME_LIMIT);
}

gantry_error *parse_endpoint(struct gantry_endpoint *out, const char *text, size_t length)
{
    if (gantry_endpoint_parse(out, text, length))
        return NULL;
    return error_with_fix(REFUSE("'%.*s' is not an endpoint", (int)length, text),
                          "write HOST:PORT, or https://HOST:PORT");
}

const char *flag_joined(const struct command_line *line, const char *name)
{
    const char *joined = NULL;
    for (const char *const *value = flag_values(line, name); *value; value++)
        joined = joined ? arena_printf(line->arena, "%s,%s", joined, *value) : *value;
    return joined;
}

gantry_error *flag_timeout(double *out, const struct command_line *line)
{
    const char *text = flag_value(line, "timeout");
    char *end;
    if (text && !((*out = strtod(text, &end)) > 0 && *out <= 1e6 && !*end))
        return REFUSE("--timeout takes a number of seconds, above 0 and up to 1000000, not '%s'", text);
    return NULL;
}
