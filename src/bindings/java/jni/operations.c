/* The C API, one operation for each constant of Operation.java, which lists the words and the results of each. */
#include "bindings/java/jni/words.h"

#include <stdlib.h>
#include <string.h>

/* ---- Devices ---- */

static gantry_error *version(struct call *call)
{
    return ANSWER(call, (int64_t)gantry_version());
}

static gantry_error *gpu_count(struct call *call)
{
    uint32_t count;
    gantry_error *err = gantry_gpu_count(&count);
    return err ? err : ANSWER(call, count);
}

static gantry_error *device_open(struct call *call)
{
    const char *name = memory(call);
    gantry_device_options options = GANTRY_DEVICE_OPTIONS_INIT;
    options.flags = word(call) ? GANTRY_CHECK : 0;
    options.seed = word(call);
    gantry_device *device;
    gantry_error *err = gantry_device_open(&device, name, &options);
    return err ? err : ANSWER(call, (int64_t)device, (int64_t)site_of(device));
}

static gantry_error *device_info(struct call *call)
{
    const gantry_device_info *info = gantry_device_get_info(pointer(call));
    return ANSWER(call, (int64_t)info->name, (int64_t)info->model, info->kind == GANTRY_DEVICE_GPU, info->architecture,
                  info->multiprocessors, info->max_shared_bytes, info->memory_bytes, info->checks);
}

static gantry_error *device_wait(struct call *call)
{
    gantry_device *device = pointer(call);
    return gantry_device_wait(device, seconds(call));
}

static gantry_error *device_reset(struct call *call)
{
    return gantry_device_reset(pointer(call));
}

static gantry_error *device_set_printer(struct call *call)
{
    gantry_device *device = pointer(call);
    struct site *site = pointer(call);
    return gantry_device_set_printer(device, site ? printed_collect : NULL, site ? site_printed(site) : NULL);
}

static gantry_error *site_take_printed(struct call *call)
{
    size_t length;
    char *text = printed_take(site_printed(pointer(call)), &length);
    return ANSWER(call, (int64_t)text, length);
}

/* ---- Streams and events ---- */

static gantry_error *stream_new(struct call *call)
{
    gantry_stream *stream;
    gantry_error *err = gantry_stream_new(&stream, pointer(call));
    return err ? err : ANSWER(call, (int64_t)stream, (int64_t)gantry_stream_handle(stream));
}

static gantry_error *stream_adopt(struct call *call)
{
    gantry_device *device = pointer(call);
    gantry_stream *stream;
    gantry_error *err = gantry_stream_adopt(&stream, device, pointer(call));
    return err ? err : ANSWER(call, (int64_t)stream, (int64_t)gantry_stream_handle(stream));
}

static gantry_error *stream_wait(struct call *call)
{
    gantry_stream *stream = pointer(call);
    return gantry_stream_wait(stream, seconds(call));
}

static gantry_error *stream_after(struct call *call)
{
    gantry_stream *stream = pointer(call);
    return gantry_stream_after(gantry_stream_device(stream), stream, pointer(call));
}

static gantry_error *event_record(struct call *call)
{
    gantry_device *device = pointer(call);
    gantry_stream *stream = pointer(call);
    gantry_event *event;
    gantry_error *err = gantry_event_record(&event, stream ? gantry_stream_device(stream) : device, stream);
    return err ? err : ANSWER(call, (int64_t)event);
}

static gantry_error *event_reached(struct call *call)
{
    int reached;
    gantry_error *err = gantry_event_reached(&reached, pointer(call));
    return err ? err : ANSWER(call, reached);
}

static gantry_error *event_wait(struct call *call)
{
    return gantry_event_wait(pointer(call), 0);
}

static gantry_error *event_elapsed(struct call *call)
{
    gantry_event *start = pointer(call);
    double elapsed;
    gantry_error *err = gantry_event_elapsed(&elapsed, start, pointer(call));
    return err ? err : ANSWER(call, (int64_t)(elapsed * 1e9));
}

/* ---- Buffers ---- */

static gantry_error *buffer_new(struct call *call)
{
    gantry_device *device = pointer(call);
    gantry_dtype dtype = word(call);
    gantry_buffer *buffer;
    gantry_error *err = gantry_buffer_new(&buffer, device, dtype, word(call));
    return err ? err : ANSWER(call, (int64_t)buffer, gantry_buffer_address(buffer));
}

static gantry_error *buffer_wrap(struct call *call)
{
    gantry_device *device = pointer(call);
    gantry_dtype dtype = word(call);
    size_t count = word(call);
    gantry_buffer *buffer;
    gantry_error *err = gantry_buffer_wrap(&buffer, device, word(call), dtype, count);
    return err ? err : ANSWER(call, (int64_t)buffer, gantry_buffer_address(buffer));
}

static gantry_error *buffer_transfer(struct call *call)
{
    gantry_buffer *buffer = pointer(call);
    bool reads = word(call);
    size_t offset = word(call), size = word(call);
    void *host = memory(call);
    gantry_stream *stream = pointer(call);
    return reads ? gantry_buffer_read(host, buffer, offset, size, stream)
                 : gantry_buffer_write(buffer, offset, host, size, stream);
}

static gantry_error *buffer_copy(struct call *call)
{
    gantry_buffer *buffer = pointer(call);
    gantry_arg to = gantry_arg_buffer(buffer), from = gantry_arg_buffer(pointer(call));
    size_t size = word(call);
    return gantry_copy(gantry_buffer_device(buffer), &to, &from, size, pointer(call));
}

static gantry_error *buffer_clear(struct call *call)
{
    gantry_buffer *buffer = pointer(call);
    gantry_arg to = gantry_arg_buffer(buffer);
    return gantry_clear(gantry_buffer_device(buffer), &to, gantry_buffer_size(buffer), pointer(call));
}

/* ---- Programs ---- */

static gantry_error *program_load(struct call *call)
{
    gantry_device *device = pointer(call);
    size_t count;
    const gantry_input *inputs = read_inputs(call, &count);
    gantry_program_options options = read_program_options(call);
    gantry_program *program;
    gantry_error *err = gantry_program_load(&program, device, inputs, count, &options);
    return err ? err
               : ANSWER(call, (int64_t)program, (int64_t)gantry_program_log(program),
                        gantry_program_contents(program)->kernel_count);
}

static gantry_error *program_link(struct call *call)
{
    const char *path = memory(call), *const *architectures = read_strings(call);
    size_t count;
    const gantry_input *inputs = read_inputs(call, &count);
    gantry_program_options options = read_program_options(call);
    return gantry_link(path, inputs, count, architectures, &options);
}

static gantry_error *program_save(struct call *call)
{
    void *data;
    size_t size;
    gantry_error *err = gantry_program_save(&data, &size, pointer(call));
    return err ? err : ANSWER(call, (int64_t)data, size);
}

static gantry_error *program_kernel_name(struct call *call)
{
    const gantry_contents *contents = gantry_program_contents(pointer(call));
    return ANSWER(call, (int64_t)contents->kernels[word(call)]->name);
}

static gantry_error *program_kernel(struct call *call)
{
    gantry_program *program = pointer(call);
    gantry_kernel *kernel;
    gantry_error *err = gantry_program_kernel(&kernel, program, memory(call));
    if (err)
        return err;
    const gantry_symbol *symbol = gantry_kernel_symbol(kernel);
    return ANSWER(call, (int64_t)kernel, (int64_t)symbol->name, (int64_t)symbol->declaration, symbol->param_count,
                  gantry_kernel_max_threads(kernel));
}

static gantry_error *program_function(struct call *call)
{
    gantry_program *program = pointer(call);
    gantry_function *function;
    gantry_error *err = gantry_program_function(&function, program, memory(call));
    return err ? err : ANSWER(call, (int64_t)function, gantry_function_address(function));
}

static gantry_error *program_variable(struct call *call)
{
    gantry_program *program = pointer(call);
    gantry_variable *variable;
    gantry_error *err = gantry_program_variable(&variable, program, memory(call));
    if (err)
        return err;
    const gantry_symbol *symbol = gantry_variable_symbol(variable);
    const gantry_type *type = symbol->type;
    return ANSWER(call, (int64_t)variable, (int64_t)symbol->declaration, gantry_variable_address(variable), type->size,
                  type->dtype, type->kind == GANTRY_TYPE_OPAQUE, type->kind == GANTRY_TYPE_POINTER);
}

static gantry_error *variable_transfer(struct call *call)
{
    gantry_variable *variable = pointer(call);
    bool reads = word(call);
    size_t offset = word(call), size = word(call);
    void *host = memory(call);
    return reads ? gantry_variable_read(host, variable, offset, size)
                 : gantry_variable_write(variable, offset, host, size);
}

static gantry_error *variable_set(struct call *call)
{
    gantry_variable *variable = pointer(call);
    return gantry_variable_set(variable, read_known_args(call));
}

/* ---- Launches and sequences ---- */

static gantry_error *kernel_parameter(struct call *call)
{
    const gantry_symbol *symbol = gantry_kernel_symbol(pointer(call));
    const gantry_type *type = symbol->params[word(call)]->type;
    if (type->kind != GANTRY_TYPE_POINTER)
        return ANSWER(call, type->kind == GANTRY_TYPE_OPAQUE, GANTRY_UNTYPED, 0, false, false);
    const gantry_type *target = type->target;
    return ANSWER(call, false, target->dtype, target->alignment, target->is_const, !target->is_const);
}

static gantry_error *kernel_resident_blocks(struct call *call)
{
    gantry_kernel *kernel = pointer(call);
    uint32_t threads = word(call), blocks;
    gantry_error *err = gantry_kernel_resident_blocks(&blocks, kernel, threads, word(call));
    return err ? err : ANSWER(call, blocks);
}

static gantry_error *kernel_launch(struct call *call)
{
    gantry_kernel *kernel = pointer(call);
    gantry_launch_options options = read_launch_options(call);
    size_t count;
    const gantry_arg *args = read_args(call, &count);
    return gantry_launch(kernel, &options, args, count);
}

static gantry_error *sequence_new(struct call *call)
{
    gantry_sequence *sequence;
    gantry_error *err = gantry_sequence_new(&sequence, pointer(call));
    return err ? err : ANSWER(call, (int64_t)sequence);
}

static gantry_error *sequence_add_launch(struct call *call)
{
    gantry_sequence *sequence = pointer(call);
    gantry_kernel *kernel = pointer(call);
    gantry_launch_options options = read_launch_options(call);
    size_t count;
    const gantry_arg *args = read_args(call, &count);
    return gantry_sequence_add_launch(sequence, kernel, &options, args, count);
}

static gantry_error *sequence_add_copy(struct call *call)
{
    gantry_sequence *sequence = pointer(call);
    const gantry_arg *places = read_known_args(call);
    return gantry_sequence_add_copy(sequence, &places[0], &places[1], word(call));
}

static gantry_error *sequence_add_clear(struct call *call)
{
    gantry_sequence *sequence = pointer(call);
    const gantry_arg *place = read_known_args(call);
    return gantry_sequence_add_clear(sequence, place, word(call));
}

static gantry_error *sequence_set(struct call *call)
{
    gantry_sequence *sequence = pointer(call);
    size_t step = word(call), index = word(call);
    return gantry_sequence_set(sequence, step, index, read_known_args(call));
}

static gantry_error *sequence_replace(struct call *call)
{
    gantry_sequence *sequence = pointer(call);
    gantry_buffer *old = pointer(call);
    return gantry_sequence_replace(sequence, old, pointer(call));
}

static gantry_error *sequence_run(struct call *call)
{
    gantry_sequence *sequence = pointer(call);
    gantry_stream *stream = pointer(call);
    uint32_t flags = word(call);
    return gantry_sequence_run(sequence, stream, flags, seconds(call));
}

/* ---- The table ---- */

/* An operation that hands one pointer to a function that cannot fail. */
#define INFALLIBLE(name, function)               \
    static gantry_error *name(struct call *call) \
    {                                            \
        function(pointer(call));                 \
        return NULL;                             \
    }
INFALLIBLE(device_cancel, gantry_device_cancel)
INFALLIBLE(device_free, gantry_device_free)
INFALLIBLE(printed_free, free)
INFALLIBLE(stream_free, gantry_stream_free)
INFALLIBLE(event_free, gantry_event_free)
INFALLIBLE(buffer_free, gantry_buffer_free)
INFALLIBLE(program_free, gantry_program_free)
INFALLIBLE(saved_free, gantry_saved_free)
INFALLIBLE(kernel_free, gantry_kernel_free)
INFALLIBLE(function_free, gantry_function_free)
INFALLIBLE(variable_free, gantry_variable_free)
INFALLIBLE(sequence_free, gantry_sequence_free)

#define ROW(name, flags) {#name, name, flags}
static const struct operation operations[] = {
    ROW(version, 0),
    ROW(gpu_count, 0),
    ROW(device_open, 0),
    ROW(device_info, OPERATION_UNGATED),
    ROW(device_wait, 0),
    ROW(device_cancel, OPERATION_UNGATED),
    ROW(device_reset, OPERATION_EXCLUSIVE),
    ROW(device_set_printer, 0),
    ROW(device_free, 0),
    ROW(site_take_printed, 0),
    ROW(printed_free, 0),
    ROW(stream_new, 0),
    ROW(stream_adopt, 0),
    ROW(stream_wait, 0),
    ROW(stream_after, 0),
    ROW(stream_free, 0),
    ROW(event_record, 0),
    ROW(event_reached, 0),
    ROW(event_wait, 0),
    ROW(event_elapsed, 0),
    ROW(event_free, 0),
    ROW(buffer_new, 0),
    ROW(buffer_wrap, 0),
    ROW(buffer_transfer, 0),
    ROW(buffer_copy, 0),
    ROW(buffer_clear, 0),
    ROW(buffer_free, 0),
    ROW(program_load, OPERATION_COMPILES),
    ROW(program_link, OPERATION_COMPILES),
    ROW(program_save, OPERATION_COMPILES),
    ROW(program_kernel_name, 0),
    ROW(program_kernel, OPERATION_COMPILES),
    ROW(program_function, 0),
    ROW(program_variable, 0),
    ROW(program_free, 0),
    ROW(saved_free, 0),
    ROW(function_free, 0),
    ROW(variable_transfer, 0),
    ROW(variable_set, 0),
    ROW(variable_free, 0),
    ROW(kernel_parameter, 0),
    ROW(kernel_resident_blocks, 0),
    ROW(kernel_launch, 0),
    ROW(kernel_free, 0),
    ROW(sequence_new, 0),
    ROW(sequence_add_launch, 0),
    ROW(sequence_add_copy, 0),
    ROW(sequence_add_clear, 0),
    ROW(sequence_set, 0),
    ROW(sequence_replace, 0),
    ROW(sequence_run, 0),
    ROW(sequence_free, 0),
};

const struct operation *operation_find(const char *name)
{
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    return NULL;
}
