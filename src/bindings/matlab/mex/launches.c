/* Launches, alone and in sequences. A shape is a row of seven: the grid, the block and the bytes of shared memory. */
#include "binding.h"

struct launch {
    const struct object *kernel;
    gantry_launch_options options;
    gantry_arg *args;
    size_t count;
    struct output {
        struct object *array;
        mxArray *foreign;
    } *outputs; /* one for each parameter */
};

static gantry_launch_options options_of(const mxArray *shape)
{
    if (!mxIsDouble(shape) || mxIsComplex(shape) || mxIsSparse(shape) || mxGetNumberOfElements(shape) != 7)
        fail("argument", "a launch's shape is seven numbers");
    const double *numbers = mxGetData(shape);
    gantry_launch_options options = GANTRY_LAUNCH_OPTIONS_INIT;
    for (size_t axis = 0; axis < 3; axis++) {
        options.grid[axis] = (uint32_t)numbers[axis];
        options.block[axis] = (uint32_t)numbers[3 + axis];
    }
    options.shared_bytes = (size_t)numbers[6];
    return options;
}

/* `in` is a kernel, a shape and the kernel's arguments. */
static struct launch prepare(const mxArray *const *in, size_t in_count, enum passing passing)
{
    struct launch launch = {object_of(in[0], KERNEL), options_of(in[1]), .count = in_count - 2};
    const gantry_symbol *symbol = gantry_kernel_symbol(launch.kernel->kernel);
    if (launch.count != symbol->param_count)
        fail("argument", "%s takes %zu argument%s, and was given %zu", symbol->declaration, symbol->param_count,
             symbol->param_count == 1 ? "" : "s", launch.count);
    launch.args = mxCalloc(launch.count + 1, sizeof *launch.args);
    launch.outputs = mxCalloc(launch.count + 1, sizeof *launch.outputs);
    for (size_t i = 0; i < launch.count; i++) {
        const gantry_type *type = symbol->params[i]->type;
        struct output *output = &launch.outputs[i];
        blame(symbol, i);
        launch.args[i] = passing == ON_COPIES && foreign_is_array(in[i + 2])
                             ? foreign_argument(&output->foreign, in[i + 2], type)
                             : argument_of(&output->array, in[i + 2], type, launch.kernel->device, passing);
    }
    blame(NULL, 0);
    return launch;
}

/* Under the checker it waits, so that the report comes from the line that caused it. */
static uint32_t begin_work(struct device *device)
{
    device->busy = true;
    return gantry_device_get_info(device->handle)->checks || foreign_in_use() ? GANTRY_WAIT : 0;
}

static void start(struct launch *launch)
{
    launch->options.flags = begin_work(launch->kernel->device);
    must(gantry_launch(launch->kernel->kernel, &launch->options, launch->args, launch->count));
}

/* (kernel, shape, argument...): the arrays that the kernel may write to, which are copies */
void command_feval(const struct call *call)
{
    struct launch launch = prepare(call->in, call->in_count, ON_COPIES);
    const gantry_symbol *symbol = gantry_kernel_symbol(launch.kernel->kernel);
    start(&launch);
    size_t given = 0;
    for (size_t i = 0; i < launch.count && given < call->out_count; i++) {
        const struct output *output = &launch.outputs[i];
        /* A `void *` that was given a function has no array. */
        if (is_output(symbol->params[i]->type))
            call->out[given++] = output->foreign ? output->foreign
                                 : output->array ? object_keep(output->array)
                                                 : mxCreateDoubleMatrix(0, 0, mxREAL);
    }
}

/* (kernel, shape, argument...) */
void command_launch(const struct call *call)
{
    struct launch launch = prepare(call->in, call->in_count, IN_PLACE);
    start(&launch);
}

/* (kernel, threads, shared bytes): the grid's and the block's length for the best occupancy */
void command_fit(const struct call *call)
{
    gantry_launch_options options = GANTRY_LAUNCH_OPTIONS_INIT;
    uint32_t grid[3], block[3];
    size_t threads = count_of(call->in[1], "the number of threads");
    options.elements = threads ? threads : 1;
    options.shared_bytes = count_of(call->in[2], "SharedMemorySize");
    must(gantry_launch_shape(grid, block, object_of(call->in[0], KERNEL)->kernel, &options));
    call->out[0] = mxCreateDoubleMatrix(1, 6, mxREAL);
    for (size_t i = 0; i < 6; i++)
        ((double *)mxGetData(call->out[0]))[i] = i < 3 ? grid[i] : block[i - 3];
}

void command_sequence(const struct call *call)
{
    struct object *sequence = object_new(SEQUENCE, device_current(), 0);
    must(gantry_sequence_new(&sequence->sequence, sequence->device->handle));
    call->out[0] = object_keep(sequence);
}

static gantry_sequence *sequence_of(const struct call *call)
{
    return object_of(call->in[0], SEQUENCE)->sequence;
}

/* (sequence, kernel, shape, argument...) */
void command_add_launch(const struct call *call)
{
    struct launch launch = prepare(call->in + 1, call->in_count - 1, IN_PLACE);
    must(gantry_sequence_add_launch(sequence_of(call), launch.kernel->kernel, &launch.options, launch.args,
                                    launch.count));
}

/* The second of two arrays, which must be alike. */
static gantry_buffer *twin_of(const struct object *first, const mxArray *value)
{
    const struct object *second = object_of(value, ARRAY);
    size_t sizes[] = {gantry_buffer_size(first->buffer), gantry_buffer_size(second->buffer)};
    if (sizes[0] != sizes[1] || strcmp(element_name(first->element), element_name(second->element)) != 0)
        fail("argument", "the arrays must be alike, but one has %zu elements of %s, and the other %zu of %s",
             sizes[0] / element_size(first->element), element_name(first->element),
             sizes[1] / element_size(second->element), element_name(second->element));
    return second->buffer;
}

/* (sequence, to, from) */
void command_add_copy(const struct call *call)
{
    const struct object *array = object_of(call->in[1], ARRAY);
    gantry_arg to = gantry_arg_buffer(array->buffer), from = gantry_arg_buffer(twin_of(array, call->in[2]));
    must(gantry_sequence_add_copy(sequence_of(call), &to, &from, gantry_buffer_size(array->buffer)));
}

/* (sequence, array) */
void command_add_clear(const struct call *call)
{
    gantry_arg to = gantry_arg_buffer(object_of(call->in[1], ARRAY)->buffer);
    must(gantry_sequence_add_clear(sequence_of(call), &to, gantry_buffer_size(to.value.buffer)));
}

/* (sequence, step, its kernel, index, value), where both numbers count from 1 */
void command_set_argument(const struct call *call)
{
    const struct object *kernel = object_of(call->in[2], KERNEL);
    const gantry_symbol *symbol = gantry_kernel_symbol(kernel->kernel);
    size_t step = count_of(call->in[1], "the step") - 1, index = count_of(call->in[3], "an argument's number") - 1;
    if (index >= symbol->param_count)
        fail("argument", "%s has no argument %zu", symbol->declaration, index + 1);
    blame(symbol, index);
    gantry_arg value = argument_of(NULL, call->in[4], symbol->params[index]->type, kernel->device, IN_PLACE);
    blame(NULL, 0);
    must(gantry_sequence_set(sequence_of(call), step, index, &value));
}

/* (sequence, old, new) */
void command_replace(const struct call *call)
{
    const struct object *old = object_of(call->in[1], ARRAY);
    must(gantry_sequence_replace(sequence_of(call), old->buffer, twin_of(old, call->in[2])));
}

/* (sequence) */
void command_run(const struct call *call)
{
    const struct object *sequence = object_of(call->in[0], SEQUENCE);
    must(gantry_sequence_run(sequence->sequence, NULL, begin_work(sequence->device), 0));
}
