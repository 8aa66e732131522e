/* Recording a sequence, and changing its steps. A step is never edited: a checked successor takes its place. */
#include "base/alloc.h"
#include "runtime/sequence/sequence.h"

static gantry_error *uses_hold(struct uses *uses, const struct use *use)
{
    if (!mem_reserve((void *)&uses->items, &uses->capacity, uses->count + 1, sizeof *uses->items))
        return error_no_memory();
    uses->items[uses->count++] = *use;
    if (use->arg.kind == GANTRY_ARG_BUFFER)
        use->arg.value.buffer->references++;
    else if (use->arg.kind == GANTRY_ARG_VARIABLE)
        program_retain(use->arg.value.variable->program);
    return NULL;
}

gantry_error *uses_add(struct uses *uses, const unsigned char *out, const gantry_type *type, const gantry_arg *arg)
{
    return uses_hold(uses, &(struct use){*arg, (size_t)(out - uses->bytes), *type_of(type)});
}

static void step_release(struct step *step)
{
    for (size_t i = 0; i < step->uses.count; i++) {
        const gantry_arg *arg = &step->uses.items[i].arg;
        if (arg->kind == GANTRY_ARG_BUFFER)
            buffer_release(arg->value.buffer);
        else if (arg->kind == GANTRY_ARG_VARIABLE)
            gantry_variable_free(arg->value.variable);
    }
    gantry_kernel_free(step->kernel);
    mem_free(step->uses.items);
    mem_free(step->bytes);
}

/* A launch with room for its parameters, which start as `bytes` unless that is NULL. */
static gantry_error *start_launch(struct step *step, gantry_kernel *kernel, const unsigned char *bytes)
{
    program_retain(kernel->program);
    step->kind = STEP_LAUNCH;
    step->kernel = kernel;
    if (!(step->uses.bytes = step->bytes = mem_alloc(kernel->compiled->param_size, 1)))
        return error_no_memory();
    if (bytes)
        memcpy(step->bytes, bytes, kernel->compiled->param_size);
    return NULL;
}

static struct packer packer_of(struct step *step)
{
    return (struct packer){
        .program = step->kernel->program, .device = step->kernel->tenant.device, .uses = &step->uses};
}

/* A place that a step holds already may have been freed by its user since, so that one is checked as bare memory. */
static gantry_arg as_checked(const gantry_arg *place, bool held)
{
    if (!held || place->kind != GANTRY_ARG_BUFFER)
        return *place;
    const gantry_buffer *buffer = place->value.buffer;
    return gantry_arg_pointer(buffer->address + place->count, place->dtype ? place->dtype : buffer->dtype);
}

/* Checks and holds the `places` of a copy or a clear. `held` has a bit for each that an earlier step has. */
static gantry_error *finish_transfer(struct step *step, gantry_device *device, unsigned held)
{
    unsigned count = step->kind == STEP_COPY ? 2 : 1;
    const gantry_arg checked[] = {as_checked(&step->places[0], held & 1), as_checked(&step->places[1], held & 2)};
    gantry_error *err = copy_check(step->ends, device, &checked[0], count == 2 ? &checked[1] : NULL, step->size);
    for (unsigned i = 0; i < count && !err; i++) {
        gantry_arg arg = step->places[i];
        if (step->ends[i].owner && step->ends[i].owner != device)
            return tenant_refusal(&(struct tenant){.device = step->ends[i].owner}, device, i ? "source" : "target");
        if (arg.kind == GANTRY_ARG_POINTER || arg.kind == GANTRY_ARG_DEVICE)
            arg = gantry_arg_device(arg.value.u, GANTRY_UNTYPED, step->size);
        if (arg.kind != GANTRY_ARG_HOST)
            err = uses_hold(&step->uses, &(struct use){.arg = arg, .slot = i});
    }
    return err;
}

static gantry_error *enter(struct visit *visit, gantry_sequence *sequence)
{
    gantry_error *err = tenant_check(&sequence->tenant, sequence->tenant.device, "sequence");
    if (!err && !(err = device_enter(visit, sequence->tenant.device)))
        pthread_mutex_lock(&sequence->lock);
    return err;
}

static gantry_error *leave(struct visit *visit, gantry_sequence *sequence, gantry_error *err)
{
    pthread_mutex_unlock(&sequence->lock);
    device_leave(visit);
    return err;
}

/* Takes the step over, and adds it unless making it ended in `err`. */
static gantry_error *append(gantry_sequence *sequence, struct step *step, gantry_error *err)
{
    if (!err && !mem_reserve((void *)&sequence->steps, &sequence->capacity, sequence->count + 1, sizeof *step))
        err = error_no_memory();
    if (err) {
        step_release(step);
        return err;
    }
    sequence->steps[sequence->count++] = *step;
    sequence->changed = true;
    return NULL;
}

/* Exchanges a step with its successor. */
static void succeed(gantry_sequence *sequence, size_t index, struct step *successor)
{
    struct step old = sequence->steps[index];
    successor->node = old.node;
    successor->changed = sequence->changed = true;
    sequence->steps[index] = *successor;
    *successor = old;
}

gantry_error *gantry_sequence_new(gantry_sequence **out, gantry_device *device)
{
    if (!out || !device)
        return api_missing(__func__, out ? "the device" : "its result");
    if (device_was_forked())
        return fork_refusal();
    gantry_sequence *sequence = mem_alloc(1, sizeof *sequence);
    if (!sequence)
        return error_no_memory();
    sequence->tenant = tenant_of(device);
    pthread_mutex_init(&sequence->lock, NULL);
    *out = sequence;
    return NULL;
}

void gantry_sequence_free(gantry_sequence *sequence)
{
    struct visit visit;
    if (!sequence)
        return;
    if (sequence->graph && device_enter_to_free(&visit, &sequence->tenant)) {
        sequence_drop_graph(sequence);
        device_leave(&visit);
    }
    for (size_t i = 0; i < sequence->count; i++)
        step_release(&sequence->steps[i]);
    mem_free(sequence->steps);
    mem_free(sequence->loans);
    mem_free((void *)sequence->kernels);
    pthread_mutex_destroy(&sequence->lock);
    gantry_device_free(sequence->tenant.device);
    mem_free(sequence);
}

size_t gantry_sequence_length(gantry_sequence *sequence)
{
    if (device_was_forked()) /* the lock may be held by a thread that is not here */
        return sequence->count;
    pthread_mutex_lock(&sequence->lock);
    size_t count = sequence->count;
    pthread_mutex_unlock(&sequence->lock);
    return count;
}

/* A graph would be refused only when it is made, and without a word on the step. */
static gantry_error *check_fit(gantry_kernel *kernel, const struct shape *shape)
{
    uint32_t most = 0;
    const uint32_t *grid = shape->grid, *block = shape->block;
    gantry_error *err = gantry_kernel_resident_blocks(&most, kernel, block[0] * block[1] * block[2], shape->shared);
    if (err || (uint64_t)grid[0] * grid[1] * grid[2] <= most)
        return err;
    return error_with_fix(
        REFUSE("a cooperative launch of %s may have at most %u such blocks", kernel->symbol->name, most),
        "use fewer blocks: a grid that synchronises must fit the device all at once");
}

gantry_error *gantry_sequence_add_launch(gantry_sequence *sequence, gantry_kernel *kernel,
                                         const gantry_launch_options *options, const gantry_arg *args, size_t count)
{
    if (!sequence || !kernel)
        return api_missing(__func__, sequence ? "the kernel" : "the sequence");
    gantry_launch_options full;
    gantry_error *err;
    if ((err = options_read(&full, options)) || (err = launch_check_count(kernel, args, count)) ||
        (err = tenant_check(&kernel->tenant, sequence->tenant.device, "kernel")))
        return err;
    if (full.stream || full.timeout > 0 || (full.flags & GANTRY_WAIT))
        return error_with_fix(REFUSE("a launch in a sequence has no stream, timeout or wait of its own"),
                              "give those when the sequence is run");
    struct visit visit;
    struct step step = {0};
    if ((err = enter(&visit, sequence)))
        return err;
    if (!(err = start_launch(&step, kernel, NULL)) && !(err = shape_of(&step.shape, kernel, &full)) &&
        step.shape.cooperative)
        err = check_fit(kernel, &step.shape);
    struct packer packer = packer_of(&step);
    for (size_t i = 0; i < count && !err; i++)
        err = pack_parameter(&packer, step.bytes, kernel->symbol, i, &args[i]);
    return leave(&visit, sequence, append(sequence, &step, err));
}

static gantry_error *add_transfer(gantry_sequence *sequence, struct step *step)
{
    struct visit visit;
    gantry_error *err = enter(&visit, sequence);
    return err ? err : leave(&visit, sequence, append(sequence, step, finish_transfer(step, visit.device, 0)));
}

gantry_error *gantry_sequence_add_copy(gantry_sequence *sequence, const gantry_arg *to, const gantry_arg *from,
                                       size_t size)
{
    if (!sequence || !to || !from)
        return api_missing(__func__, sequence ? "a place" : "the sequence");
    return add_transfer(sequence, &(struct step){.kind = STEP_COPY, .places = {*to, *from}, .size = size});
}

gantry_error *gantry_sequence_add_clear(gantry_sequence *sequence, const gantry_arg *to, size_t size)
{
    if (!sequence || !to)
        return api_missing(__func__, sequence ? "the place" : "the sequence");
    return add_transfer(sequence, &(struct step){.kind = STEP_CLEAR, .places = {*to}, .size = size});
}

static struct step transfer_like(const struct step *step)
{
    return (struct step){.kind = step->kind, .places = {step->places[0], step->places[1]}, .size = step->size};
}

static gantry_error *with_argument(struct step *next, const struct step *step, gantry_device *device, size_t index,
                                   const gantry_arg *value)
{
    size_t count = step->kernel ? step->kernel->symbol->param_count : step->kind == STEP_COPY ? 2 : 1;
    if (index >= count)
        return REFUSE("there is no argument %zu: it has %zu, counted from 0", index, count);
    if (!step->kernel) {
        *next = transfer_like(step);
        next->places[index] = *value;
        return finish_transfer(next, device, index ? 1 : 2);
    }
    const gantry_field *param = step->kernel->symbol->params[index];
    gantry_error *err = start_launch(next, step->kernel, step->bytes);
    next->shape = step->shape;
    for (size_t i = 0; i < step->uses.count && !err; i++)
        if (step->uses.items[i].slot - param->offset >= param->type->size)
            err = uses_hold(&next->uses, &step->uses.items[i]);
    struct packer packer = packer_of(next);
    return err ? err : pack_parameter(&packer, next->bytes, step->kernel->symbol, index, value);
}

gantry_error *gantry_sequence_set(gantry_sequence *sequence, size_t step, size_t index, const gantry_arg *value)
{
    if (!sequence || !value)
        return api_missing(__func__, sequence ? "the value" : "the sequence");
    struct visit visit;
    struct step next = {0};
    gantry_error *err = enter(&visit, sequence);
    if (err)
        return err;
    if (step >= sequence->count)
        err = REFUSE("there is no step %zu: the sequence has %zu, counted from 0", step, sequence->count);
    else if ((err = with_argument(&next, &sequence->steps[step], visit.device, index, value)))
        err = error_with_context(err, "step %zu", step);
    else
        succeed(sequence, step, &next);
    step_release(&next);
    return leave(&visit, sequence, err);
}

static bool names(const gantry_arg *arg, const gantry_buffer *buffer)
{
    return arg->kind == GANTRY_ARG_BUFFER && arg->value.buffer == buffer;
}

static bool step_has(const struct step *step, const gantry_buffer *buffer)
{
    for (size_t i = 0; i < step->uses.count; i++)
        if (names(&step->uses.items[i].arg, buffer))
            return true;
    return false;
}

static gantry_error *with_buffer(struct step *next, const struct step *step, gantry_device *device,
                                 const gantry_buffer *old, gantry_buffer *buffer)
{
    if (!step->kernel) {
        unsigned held = 0;
        *next = transfer_like(step);
        for (unsigned i = 0; i < 2; i++)
            if (names(&next->places[i], old))
                next->places[i].value.buffer = buffer;
            else
                held |= 1U << i;
        return finish_transfer(next, device, held);
    }
    gantry_error *err = start_launch(next, step->kernel, step->bytes);
    struct packer packer = packer_of(next);
    next->shape = step->shape;
    for (size_t i = 0; i < step->uses.count && !err; i++) {
        struct use use = step->uses.items[i];
        if (names(&use.arg, old)) {
            use.arg.value.buffer = buffer;
            err = pack_value(&packer, next->bytes + use.slot, &use.type.api, &use.arg);
        } else {
            err = uses_hold(&next->uses, &use);
        }
    }
    return err;
}

struct succession {
    size_t index;
    struct step step;
};

gantry_error *gantry_sequence_replace(gantry_sequence *sequence, gantry_buffer *old, gantry_buffer *buffer)
{
    if (!sequence || !old || !buffer)
        return api_missing(__func__, sequence ? "a buffer" : "the sequence");
    struct visit visit;
    struct succession *next = NULL;
    size_t count = 0, capacity = 0;
    gantry_error *err = enter(&visit, sequence);
    if (err)
        return err;
    for (size_t i = 0; i < sequence->count && !err; i++) {
        if (!step_has(&sequence->steps[i], old))
            continue;
        if (!mem_reserve((void *)&next, &capacity, count + 1, sizeof *next)) {
            err = error_no_memory();
            break;
        }
        next[count] = (struct succession){.index = i};
        if ((err = with_buffer(&next[count++].step, &sequence->steps[i], visit.device, old, buffer)))
            err = error_with_context(err, "step %zu", i);
    }
    if (!err && !count)
        err = REFUSE("no step of the sequence has the buffer that is to be replaced");
    for (size_t i = 0; i < count; i++) {
        if (!err)
            succeed(sequence, next[i].index, &next[i].step);
        step_release(&next[i].step);
    }
    mem_free(next);
    return leave(&visit, sequence, err);
}
