#include "bindings/java/jni/words.h"

static void *scratch(struct call *call, size_t count, size_t size)
{
    gantry_arg *room = call->scratch;
    call->scratch += (count * size + sizeof *room - 1) / sizeof *room;
    return room;
}

gantry_arg *read_args(struct call *call, size_t *count)
{
    *count = word(call);
    gantry_arg *args = scratch(call, *count, sizeof *args);
    for (gantry_arg *arg = args; arg < args + *count; arg++) {
        int64_t tags = word(call);
        *arg = gantry_arg_of_kind(tags & 0xff, tags >> 8 & 0xff, word(call));
        arg->direction = tags >> 16;
        if (arg->kind == GANTRY_ARG_STRUCT)
            arg->value.members = read_args(call, &arg->count);
        else if (arg->kind == GANTRY_ARG_HOST || arg->kind == GANTRY_ARG_BYTES)
            arg->value.data = memory(call);
        else
            arg->value.i = word(call);
    }
    return args;
}

gantry_arg *read_known_args(struct call *call)
{
    size_t count;
    return read_args(call, &count);
}

const char *const *read_strings(struct call *call)
{
    size_t count = word(call);
    if (!count)
        return NULL;
    const char **list = (const char **)scratch(call, count + 1, sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = memory(call);
    list[count] = NULL;
    return list;
}

gantry_input *read_inputs(struct call *call, size_t *count)
{
    *count = word(call);
    gantry_input *inputs = scratch(call, *count, sizeof *inputs);
    for (size_t i = 0; i < *count; i++) {
        inputs[i].name = memory(call);
        inputs[i].data = memory(call);
        inputs[i].size = word(call);
    }
    return inputs;
}

gantry_program_options read_program_options(struct call *call)
{
    gantry_program_options options = GANTRY_PROGRAM_OPTIONS_INIT;
    options.flags = word(call);
    options.include_dirs = read_strings(call);
    options.defines = read_strings(call);
    options.compiler_options = read_strings(call);
    options.kernels = read_strings(call);
    options.functions = read_strings(call);
    options.variables = read_strings(call);
    options.prototypes = read_strings(call);
    return options;
}

gantry_launch_options read_launch_options(struct call *call)
{
    gantry_launch_options options = GANTRY_LAUNCH_OPTIONS_INIT;
    options.flags = word(call);
    options.stream = pointer(call);
    options.flags |= word(call);
    uint32_t *extents[] = {options.grid, options.block, options.cluster};
    for (int i = 0; i < 9; i++)
        extents[i / 3][i % 3] = word(call);
    int64_t elements = word(call);
    options.elements = elements < 0 ? 0 : elements;
    options.shared_bytes = word(call);
    options.timeout = seconds(call);
    return options;
}
