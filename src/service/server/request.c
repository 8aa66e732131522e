/* What the JSON of an inference request means. */
#include "cli/json.h"
#include "cli/options.h"
#include "service/common/tensor.h"
#include "service/server/call.h"

#include <inttypes.h>
#include <string.h>

static const json_t *parameter_of(const json_t *object, const char *key)
{
    return json_object_get(json_object_get(object, "parameters"), key);
}

/* NULL for anything but a string without a NUL. */
static const char *text_of(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

/* A whole number, or several in a string, as in "16,16". Returns how many; 0 for anything else. */
static size_t read_sizes(size_t *out, size_t capacity, const json_t *value)
{
    if (!json_is_integer(value))
        return text_of(value) ? parse_sizes(out, capacity, text_of(value), ",x") : 0;
    *out = (size_t)json_integer_value(value);
    return json_integer_value(value) >= 0;
}

static bool unknown_tensor(struct call *call, const char *name, enum interface_direction direction)
{
    const char *role = direction == INTERFACE_IN ? "input" : "output";
    struct text names = {0};
    for (uint32_t i = 0; i < call->message.span_count; i++)
        if (tensor_at(call->function, i)->direction & direction)
            text_printf(&names, "%s%s", names.length ? ", " : "", tensor_at(call->function, i)->name);
    REFUSE(call, "there is no %s named '%.200s'; the %ss are: %s", role, name, role, names.data ? names.data : "none");
    text_release(&names);
    return false;
}

static bool find_tensor(uint32_t *out, struct call *call, const json_t *entry, enum interface_direction direction)
{
    const char *name = text_of(json_object_get(entry, "name"));
    if (!name)
        return REFUSE(call, "each input and output must be an object with a name");
    if (parameter_of(entry, "shared_memory_region") || json_integer_value(parameter_of(entry, "classification")))
        return REFUSE(call, "%.200s: the shared memory and classification extensions are not supported", name);
    for (*out = 0; *out < call->message.span_count; ++*out) {
        const struct interface_parameter *parameter = tensor_at(call->function, *out);
        if ((parameter->direction & direction) && !strcmp(parameter->name, name))
            return true;
    }
    return unknown_tensor(call, name, direction);
}

/* Sets the size from the shape. A string counts as one byte for now. */
static bool measure(struct call *call, struct tensor *tensor, const struct interface_parameter *parameter)
{
    tensor->has_shape = true;
    tensor->size = gantry_dtype_size(parameter->type->dtype);
    bool is_empty = false, overflows = false;
    for (uint32_t i = 0; i < tensor->rank; i++) {
        is_empty |= !tensor->extents[i];
        overflows |=
            __builtin_mul_overflow(tensor->size, tensor->extents[i], &tensor->size) || tensor->size > INT64_MAX;
    }
    return is_empty || !overflows || REFUSE(call, "the shape of %s overflows", parameter->name);
}

static bool read_shape(struct call *call, struct tensor *tensor, const struct interface_parameter *parameter,
                       const json_t *shape)
{
    if (!json_is_array(shape) || json_array_size(shape) > INTERFACE_MAX_RANK)
        return REFUSE(call, "%s needs a shape, a list of up to %d extents", parameter->name, INTERFACE_MAX_RANK);
    tensor->rank = (uint32_t)json_array_size(shape);
    for (uint32_t i = 0; i < tensor->rank; i++) {
        const json_t *extent = json_array_get(shape, i);
        if (!json_is_integer(extent) || json_integer_value(extent) < 0)
            return REFUSE(call, "the shape of %s must hold whole numbers that are not negative", parameter->name);
        tensor->extents[i] = (uint64_t)json_integer_value(extent);
    }
    return measure(call, tensor, parameter);
}

static bool measure_string(struct call *call, struct tensor *tensor, const char *name, json_int_t binary_size)
{
    uint64_t count = tensor->size;
    const char *text = text_of(json_array_get(tensor->data, 0));
    if (count > 1)
        return REFUSE(call, "%s is one string, of shape [1], or NULL, of shape [0]", name);
    if (!tensor->data) {
        tensor->size = (uint64_t)binary_size;
        return (count ? binary_size >= STRING_PREFIX : !binary_size) ||
               REFUSE(call, "the binary_data_size of %s does not fit its shape", name);
    }
    if (!json_is_array(tensor->data) || json_array_size(tensor->data) != count || (count && !text))
        return REFUSE(call, "the data of %s must be a list of %" PRIu64 " string without a NUL in it", name, count);
    tensor->size = count ? STRING_PREFIX + strlen(text) : 0;
    return true;
}

static bool read_input(struct call *call, const json_t *entry)
{
    uint32_t index;
    if (!find_tensor(&index, call, entry, INTERFACE_IN))
        return false;
    const struct interface_parameter *parameter = tensor_at(call->function, index);
    struct tensor *tensor = &call->tensors[index];
    const char *name = parameter->name, *given = text_of(json_object_get(entry, "datatype"));
    const char *datatype = tensor_datatype_name(parameter->type->dtype);
    const json_t *binary = parameter_of(entry, "binary_data_size");
    if (tensor->is_given)
        return REFUSE(call, "the input %s is given twice", name);
    if (!given || strcmp(given, datatype) != 0)
        return REFUSE(call, "%s has the datatype %s, not %.40s", name, datatype, given ? given : "none");
    if (!read_shape(call, tensor, parameter, json_object_get(entry, "shape")))
        return false;
    tensor->is_given = true;
    tensor->data = json_object_get(entry, "data");
    if (!tensor->data == !binary || (binary && (!json_is_integer(binary) || json_integer_value(binary) < 0)))
        return REFUSE(call, "%s needs either data, or the parameter binary_data_size with a number of bytes", name);

    if (parameter->type->kind == INTERFACE_STRING) {
        if (!measure_string(call, tensor, name, json_integer_value(binary)))
            return false;
    } else if (binary && (uint64_t)json_integer_value(binary) != tensor->size) {
        return REFUSE(call, "the shape of %s takes %" PRIu64 " bytes, but its binary_data_size is %lld", name,
                      tensor->size, (long long)json_integer_value(binary));
    } else if (!binary && tensor->size / gantry_dtype_size(parameter->type->dtype) > call->json.length) {
        return REFUSE(call, "the shape of %s holds more elements than its data has", name);
    }
    if (binary) {
        call->binary_inputs[call->binary_count++] = (uint8_t)index;
        call->binary_size += tensor->size;
    }
    return call->binary_size <= INT64_MAX || REFUSE(call, "the inputs' sizes overflow");
}

static bool read_switch(bool *out, struct call *call, const json_t *object, const char *key)
{
    const json_t *value = parameter_of(object, key);
    if (value)
        *out = json_is_true(value);
    return !value || json_is_boolean(value) || REFUSE(call, "the parameter %s must be true or false", key);
}

/* A kernel's array that the request leaves out starts as zeros. */
static bool read_output_shape(struct call *call, uint32_t index, const json_t *shape)
{
    struct tensor *tensor = &call->tensors[index];
    const struct interface_parameter *parameter = tensor_at(call->function, index);
    size_t extents[INTERFACE_MAX_RANK];
    if (tensor->is_given || !(tensor->rank = (uint32_t)read_sizes(extents, INTERFACE_MAX_RANK, shape)))
        return REFUSE(call,
                      "the parameter shape of %s stands in for the input, and is a number or a string such as \"4,4\"",
                      parameter->name);
    for (uint32_t i = 0; i < tensor->rank; i++)
        tensor->extents[i] = extents[i];
    return measure(call, tensor, parameter);
}

static void want(struct call *call, uint32_t index, bool is_binary)
{
    call->tensors[index].is_wanted = true;
    call->tensors[index].is_wanted_binary = is_binary;
    call->outputs[call->output_count++] = (uint8_t)index;
}

static bool read_outputs(struct call *call, const json_t *root)
{
    const json_t *outputs = json_object_get(root, "outputs");
    bool all_binary = false;
    if (!read_switch(&all_binary, call, root, "binary_data_output"))
        return false;
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *entry = json_array_get(outputs, i), *shape = parameter_of(entry, "shape");
        bool is_binary = all_binary;
        uint32_t index;
        if (!find_tensor(&index, call, entry, INTERFACE_OUT) || !read_switch(&is_binary, call, entry, "binary_data"))
            return false;
        if (call->tensors[index].is_wanted)
            return REFUSE(call, "the output %s is asked for twice", tensor_at(call->function, index)->name);
        if (shape && call->service->is_kernels && !read_output_shape(call, index, shape))
            return false;
        want(call, index, is_binary);
    }
    for (uint32_t i = 0; !json_array_size(outputs) && i < call->message.span_count; i++)
        if (tensor_at(call->function, i)->direction & INTERFACE_OUT)
            want(call, i, all_binary);
    return true;
}

static bool read_extents(uint32_t out[3], struct call *call, const json_t *root, const char *key)
{
    size_t sizes[3] = {1, 1, 1};
    bool is_sound = !parameter_of(root, key) || read_sizes(sizes, 3, parameter_of(root, key));
    for (int axis = 0; axis < 3; axis++) {
        is_sound &= sizes[axis] >= 1 && sizes[axis] <= UINT32_MAX;
        out[axis] = (uint32_t)sizes[axis];
    }
    return is_sound ||
           REFUSE(call, "the parameter %s is a number from 1, or up to three in a string such as \"16,16\"", key);
}

static bool read_launch(struct call *call, const json_t *root)
{
    size_t shared = 0;
    if (parameter_of(root, "shared") && !read_sizes(&shared, 1, parameter_of(root, "shared")))
        return REFUSE(call, "the parameter shared is a number of bytes");
    call->message.shared_bytes = shared;
    return read_extents(call->message.grid, call, root, "grid") &&
           read_extents(call->message.block, call, root, "block");
}

static bool store_input(struct call *call, uint32_t index)
{
    const struct interface_parameter *parameter = tensor_at(call->function, index);
    struct tensor *tensor = &call->tensors[index];
    const json_t *data = tensor->data;
    gantry_dtype dtype = parameter->type->dtype;
    tensor->data = NULL;
    if (!data || !call_charge(call, tensor->size))
        return !data;
    if (parameter->type->kind == INTERFACE_STRING && tensor->size) {
        uint32_t length = (uint32_t)(tensor->size - STRING_PREFIX);
        memcpy(call_bytes(call, index), &length, STRING_PREFIX);
        memcpy(call_bytes(call, index) + STRING_PREFIX, json_string_value(json_array_get(data, 0)), length);
        return true;
    }
    gantry_error *err = tensor_from_json(call_bytes(call, index), dtype, tensor->size / gantry_dtype_size(dtype), data);
    if (err)
        REFUSE(call, "%s: %s", parameter->name, err->message);
    error_free(err);
    return !call->failure->cause;
}

static bool has_kind(const json_t *root, const char *key, json_type kind)
{
    const json_t *value = json_object_get(root, key);
    return !value || json_is_null(value) || json_typeof(value) == kind;
}

bool request_read(struct call *call, const json_t *root)
{
    const json_t *inputs = json_object_get(root, "inputs"), *id = json_object_get(root, "id");
    if (!json_is_object(root) || !has_kind(root, "inputs", JSON_ARRAY) || !has_kind(root, "outputs", JSON_ARRAY) ||
        !has_kind(root, "parameters", JSON_OBJECT) || !has_kind(root, "id", JSON_STRING))
        return REFUSE(
            call, "a request is an object, whose inputs and outputs are lists, parameters an object and id a string");
    if (json_is_string(id))
        json_bytes(&call->id, json_string_value(id), json_string_length(id));
    for (size_t i = 0; i < json_array_size(inputs); i++)
        if (!read_input(call, json_array_get(inputs, i)))
            return false;
    if (!read_outputs(call, root) || (call->service->is_kernels && !read_launch(call, root)))
        return false;
    for (uint32_t i = 0; i < call->function->parameter_count; i++)
        if ((call->function->parameters[i].direction & INTERFACE_IN) && !call->tensors[i].has_shape)
            return REFUSE(call, "the input %s is missing", call->function->parameters[i].name);
    if (call->body_length != LENGTH_UNKNOWN && call->body_length - call->json_length != call->binary_size)
        return REFUSE(call, "the inputs' binary_data_size add up to %" PRIu64 " bytes, but %" PRIu64 " follow the JSON",
                      call->binary_size, call->body_length - call->json_length);
    bool is_sound = layout_inputs(call);
    for (uint32_t i = 0; is_sound && i < call->function->parameter_count; i++)
        is_sound = store_input(call, i);
    return is_sound;
}
