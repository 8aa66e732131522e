/* gantry call: asks a server what a function takes, and calls it. */
#include "cli/json.h"
#include "service/client/argument.h"
#include "service/common/tensor.h"
#include "service/interface/rules.h"

#include <stdio.h>
#include <string.h>

struct call {
    const struct command_line *line;
    struct arena *arena;
    const char *model;
    struct gantry_route *route;
    struct interface *interface; /* NULL for a kernel */
    const struct interface_function *function;
    uint32_t count; /* with the return value */
    struct call_argument *arguments;
};

static gantry_error *malformed(const char *what)
{
    return error_new(GANTRY_ERROR_DEVICE, "the server's %s is not as the protocol has it", what);
}

static bool is_listed(const json_t *tensors, const json_t *name)
{
    for (size_t i = 0; i < json_array_size(tensors); i++)
        if (json_equal(json_object_get(json_array_get(tensors, i), "name"), name))
            return true;
    return false;
}

/* A kernel has no description, only metadata: a first axis of -1 for an array, and perhaps a last one of lanes. */
static gantry_error *describe_kernel(struct call *call, const json_t *metadata)
{
    const json_t *inputs = json_object_get(metadata, "inputs");
    uint32_t count = (uint32_t)json_array_size(inputs);
    if (count > INTERFACE_MAX_PARAMETERS)
        return REFUSE("%s has more than %d parameters", call->model, INTERFACE_MAX_PARAMETERS);
    struct interface_parameter *parameters = ARENA_NEW(call->arena, struct interface_parameter, count);
    for (uint32_t i = 0; i < count; i++) {
        const json_t *input = json_array_get(inputs, i), *name = json_object_get(input, "name"),
                     *shape = json_object_get(input, "shape");
        const char *datatype = json_string_value(json_object_get(input, "datatype"));
        struct interface_type *type = ARENA_NEW(call->arena, struct interface_type, 1);
        type->lanes = (size_t)json_integer_value(json_array_get(shape, 1));
        if (!json_is_string(name) || !datatype || !tensor_datatype_from_name(&type->dtype, datatype) || !type->dtype ||
            type->lanes > UINT16_MAX)
            return malformed("metadata");
        type->size = gantry_dtype_size(type->dtype) * MAX(type->lanes, 1);
        parameters[i] = (struct interface_parameter){
            .name = arena_printf(call->arena, "%s", json_string_value(name)),
            .type = type,
            .direction = is_listed(json_object_get(metadata, "outputs"), name) ? INTERFACE_INOUT : INTERFACE_IN,
            .is_pointer = json_integer_value(json_array_get(shape, 0)) < 0};
    }
    struct interface_function *function = ARENA_NEW(call->arena, struct interface_function, 1);
    *function = (struct interface_function){.parameter_count = count, .parameters = parameters};
    call->function = function;
    return NULL;
}

/* The model's name as part of a path. A kernel's may hold anything. */
static const char *escaped(struct arena *arena, const char *name)
{
    char *path = ARENA_NEW(arena, char, strlen("%FF") * strlen(name) + 1), *end = path;
    for (const char *at = name; *at; at++)
        end += sprintf(end, word_length(at, at + 1) || strchr(".-", *at) ? "%c" : "%%%02X", (unsigned char)*at);
    return path;
}

static gantry_error *find_function(struct call *call)
{
    const char *dot = strchr(call->model, '.'), *path = escaped(call->arena, call->model);
    if (!dot)
        return error_with_fix(REFUSE("'%s' names no function", call->model), "write SERVICE.FUNCTION");
    const char *service = arena_strndup(call->arena, call->model, (size_t)(dot - call->model));
    gantry_error *err;
    if ((err = check_service_name(service)) ||
        (err = remote_open(&call->route, call->line, service, flag_joined(call->line, "endpoint"))))
        return err;
    if (!(err = remote_interface(&call->interface, call->route, call->arena, path)))
        return (call->function = interface_find(call->interface, dot + 1)) ? NULL : malformed("description");
    if (err->code != GANTRY_ERROR_NOT_FOUND)
        return err;
    error_free(err);
    json_t *metadata = NULL;
    if (!(err = remote_ask(&metadata, call->route, "GET", arena_printf(call->arena, "/v2/models/%s", path))))
        err = describe_kernel(call, metadata);
    json_decref(metadata);
    return err;
}

static gantry_error *with_usage(gantry_error *err, const struct call *call)
{
    const char *usage = "";
    for (uint32_t i = 0; i < call->function->parameter_count; i++) {
        const struct interface_parameter *parameter = &call->function->parameters[i];
        const char *direction = parameter->is_pointer ? interface_direction_name(parameter->direction) : "";
        usage = arena_printf(call->arena, "%s %s%s%s", usage, direction, *direction ? ":" : "", parameter->name);
        for (uint32_t k = 0; k < parameter->dimension_count; k++)
            usage = arena_printf(call->arena, "%s[%s]", usage, parameter->dimensions[k].text);
    }
    return err->fix ? err : error_with_fix(err, "%s takes%s", call->model, *usage ? usage : " nothing");
}

/* NULL unless `word` is NAME=VALUE. */
static struct call_argument *named_by(const struct call *call, const char *word)
{
    for (uint32_t i = 0; i < call->function->parameter_count; i++) {
        size_t length = strlen(call->function->parameters[i].name);
        if (!strncmp(word, call->function->parameters[i].name, length) && word[length] == '=')
            return &call->arguments[i];
    }
    return NULL;
}

/* Words without a name fill the other parameters in order. They may leave out all the outputs. */
static gantry_error *assign_words(struct call *call)
{
    const struct command_line *line = call->line;
    LIST(const char *) unnamed = {0};
    for (uint32_t i = 1; i < line->operands.count + line->arguments.count; i++) {
        const char *word =
            i < line->operands.count ? line->operands.items[i] : line->arguments.items[i - line->operands.count];
        struct call_argument *argument = named_by(call, word);
        if (argument && argument->text)
            return REFUSE("%s is given twice", argument->parameter->name);
        if (argument)
            argument->text = strchr(word, '=') + 1;
        else
            LIST_PUSH(call->arena, unnamed, word);
    }
    uint32_t open = 0, next = 0;
    for (uint32_t i = 0; i < call->function->parameter_count; i++)
        open += !call->arguments[i].text;
    for (uint32_t i = 0; i < call->function->parameter_count && next < unnamed.count; i++) {
        struct call_argument *argument = &call->arguments[i];
        const char *word = unnamed.items[next];
        bool takes_it = argument->parameter->direction != INTERFACE_OUT || unnamed.count >= open ||
                        (!strncmp(word, "out", 3) && strchr(":=", word[3]));
        if (!argument->text && takes_it)
            argument->text = unnamed.items[next++];
    }
    return next < unnamed.count ? REFUSE("there is no parameter for '%s'", unnamed.items[next]) : NULL;
}

static gantry_error *fit(struct call *call, struct call_argument *argument, const void *const *values)
{
    gantry_error *err = NULL;
    if (!call->interface && argument->parameter->is_pointer)
        argument_take_own_shape(argument);
    else
        err = interface_shape(&argument->shape, call->function, argument->parameter, values);
    if (!err && (err = argument_fit(argument, call->arena)))
        err = error_with_context(err, "argument %s", argument->parameter->name);
    return err;
}

static gantry_error *bind_arguments(struct call *call)
{
    const struct interface_function *function = call->function;
    call->count = tensor_count(function);
    call->arguments = ARENA_NEW(call->arena, struct call_argument, call->count);
    const void **values = ARENA_NEW(call->arena, const void *, call->count);
    for (uint32_t i = 0; i < call->count; i++)
        call->arguments[i].parameter = tensor_at(function, i);
    gantry_error *err = assign_words(call);
    /* Those without dimensions are checked first, since only they can be named in one. */
    for (uint32_t i = 0; !err && i < call->count; i++) {
        struct call_argument *argument = &call->arguments[i];
        if ((err = argument_parse(argument, call->arena)))
            err = error_with_context(err, "argument %s", argument->parameter->name);
        else if (!argument->parameter->dimension_count)
            err = fit(call, argument, NULL);
        values[i] = argument->array.data;
    }
    for (uint32_t i = 0; !err && i < call->count; i++)
        if (call->arguments[i].parameter->dimension_count)
            err = fit(call, &call->arguments[i], values);
    return err && err->code == GANTRY_ERROR_ARGUMENT ? with_usage(err, call) : err;
}

static gantry_error *send_call(struct gantry_reply *reply, const struct call *call)
{
    static const char *const launch_flags[] = {"grid", "block", "shared"};
    struct text json = {0};
    text_puts(&json, "{\"parameters\": {\"binary_data_output\": true");
    for (size_t i = 0; i < ARRAY_LEN(launch_flags); i++)
        if (flag_value(call->line, launch_flags[i]))
            json_member(&json, launch_flags[i], flag_value(call->line, launch_flags[i]));
    text_puts(&json, "}, \"inputs\": [");
    struct iovec parts[GANTRY_MAX_PARTS];
    size_t count = 1;
    for (const struct call_argument *argument = call->arguments; argument < call->arguments + call->count; argument++) {
        if (!(argument->parameter->direction & INTERFACE_IN))
            continue;
        parts[count] = argument_bytes(argument, call->arena);
        text_printf(&json, "%s{\"parameters\": {\"binary_data_size\": %zu}, \"shape\": ", count > 1 ? ", " : "",
                    parts[count].iov_len);
        tensor_shape_to_json(&json, argument->shape.extents, argument->shape.rank);
        json_member(&json, "name", argument->parameter->name);
        json_member(&json, "datatype", tensor_datatype_name(argument->parameter->type->dtype));
        text_puts(&json, "}");
        count++;
    }
    text_puts(&json, "]}");
    parts[0] = (struct iovec){json.data, json.length};
    struct gantry_request request = {
        "POST", arena_printf(call->arena, "/v2/models/%s/infer", escaped(call->arena, call->model)), json.length, count,
        parts};
    gantry_error *err = json.failed ? error_no_memory() : remote_send(reply, call->route, &request);
    text_release(&json);
    return err;
}

static gantry_error *receive_outputs(struct call *call, const struct gantry_reply *reply)
{
    struct gantry_parameter *parameters = ARENA_NEW(call->arena, struct gantry_parameter, call->count);
    struct gantry_argument *outputs = ARENA_NEW(call->arena, struct gantry_argument, call->count);
    for (uint32_t i = 0; i < call->count; i++) {
        const struct interface_parameter *parameter = call->arguments[i].parameter;
        parameters[i] = (struct gantry_parameter){.name = parameter->name,
                                                  .datatype = tensor_datatype_name(parameter->type->dtype),
                                                  .travels = parameter->direction};
        outputs[i].size = call->arguments[i].shape.size;
    }
    struct gantry_prototype prototype = {.count = call->count, .parameters = parameters};
    if (!gantry_call_take_outputs(
            &(struct gantry_call){.prototype = &prototype, .arguments = outputs, .reply = *reply}))
        return malformed("reply");
    gantry_error *err = NULL;
    for (uint32_t i = 0; !err && i < call->count; i++)
        if (outputs[i].is_received)
            err = argument_receive(&call->arguments[i], &outputs[i]);
    return err;
}

/* The call has been made, so what cannot go to its file is printed. */
static gantry_error *report(struct text *out, const struct call *call, bool as_json)
{
    gantry_error *first = NULL;
    const char *comma = "";
    text_puts(out, as_json ? "{\"outputs\": {" : "");
    for (const struct call_argument *argument = call->arguments; argument < call->arguments + call->count; argument++) {
        gantry_error *err = argument->output ? array_write(&argument->array, argument->output) : NULL;
        if (argument->parameter->direction & INTERFACE_OUT && (!argument->output || err)) {
            text_puts(out, comma);
            argument_show(out, argument, as_json);
            comma = as_json ? ", " : "";
        }
        error_free(first ? err : NULL);
        first = first ? first : err;
    }
    text_puts(out, as_json ? "}}\n" : "");
    return first;
}

static gantry_error *run_call(struct text *out, const struct command_line *line)
{
    struct call call = {
        .line = line, .arena = line->arena, .model = line->operands.count ? line->operands.items[0] : ""};
    struct gantry_reply reply = {0};
    bool as_json = flag_value(line, "json");
    gantry_error *err;
    if (!(err = find_function(&call)) && !(err = bind_arguments(&call)) && !(err = send_call(&reply, &call)) &&
        !(err = receive_outputs(&call, &reply)))
        err = report(out, &call, as_json);
    if (err && as_json && !out->length) {
        text_puts(out, "{");
        json_error(out, err);
        text_puts(out, "}\n");
    }
    for (uint32_t i = 0; i < call.count; i++)
        argument_release(&call.arguments[i]);
    gantry_text_release(&reply.body);
    interface_free(call.interface);
    gantry_route_free(call.route);
    return err;
}

static const struct flag flags[] = {
    {'e', "endpoint", "HOST:PORT", "may be repeated (default: $GANTRY_ENDPOINTS, or 127.0.0.1:8000)"},
    REMOTE_FLAGS,
    {0, "timeout", "SECONDS", "stop waiting after this long"},
    {0, "json", NULL, "print one JSON object"},
    {0, "grid", "X[,Y[,Z]]", "for a kernel: its grid"},
    {0, "block", "X[,Y[,Z]]", "for a kernel: its block"},
    {0, "shared", "BYTES", "for a kernel: its dynamic shared memory"},
    {0}};
const struct program_command call_command = {
    "call", flags,
    "\nEach ARG fills the next parameter, or the one that NAME=ARG names:\n"
    "  7  2.5  '{1,2.5}'  text   a number, a struct or a string\n"
    "  1,2,3  x.npy              an array (.npy, .csv or raw); in: or inout: may stand before it\n"
    "  1,2,3=y.npy               an array that is returned to that file\n"
    "  out  out=y.npy            an output, which may be left out; for a kernel, out:5 gives its length\n",
    run_call};
