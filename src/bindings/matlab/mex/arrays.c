/* Device arrays, and numbers on their way to and from them. The MEX interface used here keeps real and imaginary parts
 * apart, since Octave 7 allocates too little for an interleaved complex array. */
#include "binding.h"

#ifdef GANTRY_OCTAVE
static const bool has_complex_integers = false;
#else
static const bool has_complex_integers = true;
#endif

size_t element_size(struct element element)
{
    return gantry_dtype_size(element.dtype) * (element.is_complex ? 2 : 1);
}

const char *element_name(struct element element)
{
    return text_printf("%s%s", class_name(element.dtype), element.is_complex ? " complex" : "");
}

struct element element_of_type(const gantry_type *type)
{
    while (type->kind == GANTRY_TYPE_ARRAY)
        type = type->target;
    return (struct element){type->dtype, type->kind == GANTRY_TYPE_VECTOR && type->count == 2};
}

static struct numbers numbers_of(const mxArray *value)
{
    gantry_dtype dtype = dtype_of_class(mxGetClassID(value));
    if (!dtype)
        fail("argument", "numbers are needed, not a value of class %s", mxGetClassName(value));
    if (mxIsSparse(value))
        fail("argument", "a sparse matrix cannot go to a device\n  fix: pass full(x)");
    struct numbers numbers = {NULL, {dtype, mxIsComplex(value)}, mxGetNumberOfElements(value)};
    if (!numbers.element.is_complex) {
        numbers.data = mxGetData(value);
        return numbers;
    }
    const char *parts[] = {mxGetData(value), mxGetImagData(value)};
    size_t size = gantry_dtype_size(dtype);
    char *pairs = mxMalloc(2 * numbers.count * size + 1);
    for (size_t i = 0; i < 2 * numbers.count; i++)
        memcpy(pairs + i * size, parts[i % 2] + i / 2 * size, size);
    numbers.data = pairs;
    return numbers;
}

static size_t array_count(const struct object *array)
{
    return gantry_buffer_size(array->buffer) / element_size(array->element);
}

static struct numbers array_read(const struct object *array, size_t first, size_t count)
{
    size_t size = element_size(array->element);
    device_settle(array->device);
    void *data = mxMalloc(count * size + 1);
    must(gantry_buffer_read(data, array->buffer, first * size, count * size, NULL));
    return (struct numbers){data, array->element, count};
}

struct numbers numbers_anywhere(const mxArray *value)
{
    if (!object_find(value))
        return numbers_of(value);
    const struct object *array = object_of(value, ARRAY);
    return array_read(array, 0, array_count(array));
}

/* Each number is checked as a scalar argument is. `out` is zeroed, as real numbers' imaginary parts must be. */
static void convert(void *out, struct element element, struct numbers numbers)
{
    if (numbers.element.is_complex && !element.is_complex)
        fail("argument", "complex numbers cannot become %s\n  fix: pass their real parts, or declare a two-lane vector",
             element_name(element));
    size_t parts = numbers.element.is_complex ? 2 : 1;
    size_t from_step = gantry_dtype_size(numbers.element.dtype), to_step = element_size(element) / parts;
    for (size_t i = 0; i < numbers.count * parts; i++) {
        gantry_arg number = gantry_number_load((const char *)numbers.data + i * from_step, numbers.element.dtype);
        gantry_error *error = gantry_number_store((char *)out + i * to_step, element.dtype, &number);
        if (error) {
            const char *cause = text_printf("%s", gantry_error_message(error));
            gantry_error_free(error);
            fail("argument", "element %zu: %s\n  fix: if it should be rounded or clipped, pass %s(x)", i / parts + 1,
                 cause, class_name(dtype_of_class(class_of_dtype(element.dtype))));
        }
    }
}

static bool elements_equal(struct element one, struct element other)
{
    return one.dtype == other.dtype && one.is_complex == other.is_complex;
}

static const void *numbers_convert(struct numbers numbers, struct element element)
{
    if (elements_equal(numbers.element, element))
        return numbers.data;
    void *data = mxCalloc(numbers.count + 1, element_size(element));
    convert(data, element, numbers);
    return data;
}

/* The nearest that the interpreter has. */
static struct element host_element(struct element element)
{
    gantry_dtype dtype = dtype_of_class(class_of_dtype(element.dtype));
    bool widen = element.is_complex && !has_complex_integers && dtype != GANTRY_F32;
    return (struct element){widen ? GANTRY_F64 : dtype, element.is_complex};
}

static mxArray *host_array(struct element element, size_t rank, const mwSize *dims)
{
    if (element.dtype == GANTRY_BOOL)
        return mxCreateLogicalArray((mwSize)rank, dims);
    return mxCreateNumericArray((mwSize)rank, dims, class_of_dtype(element.dtype),
                                element.is_complex ? mxCOMPLEX : mxREAL);
}

mxArray *numbers_export(struct numbers numbers, size_t rank, const mwSize *dims)
{
    struct element element = host_element(numbers.element);
    mxArray *value = host_array(element, rank, dims);
    const char *from = numbers_convert(numbers, element);
    char *parts[] = {mxGetData(value), element.is_complex ? mxGetImagData(value) : NULL};
    size_t size = gantry_dtype_size(element.dtype), count = element.is_complex ? 2 : 1;
    for (size_t i = 0; i < count * numbers.count; i++)
        memcpy(parts[i % count] + i / count * size, from + i * size, size);
    return value;
}

static struct object *array_new(struct device *device, struct element element, size_t rank, const mwSize *dims)
{
    struct object *array = object_new(ARRAY, device, rank);
    size_t count = element.is_complex ? 2 : 1;
    array->element = element;
    for (size_t i = 0; i < rank; i++)
        count *= (size_t)(array->dims[i] = dims[i]);
    /* Garbage holds memory, and only an idle device gives it back. */
    if (device->garbage)
        device_settle(device);
    must(gantry_buffer_new(&array->buffer, device->handle, element.dtype, count));
    return array;
}

static void array_write(const struct object *array, struct numbers numbers)
{
    device_settle(array->device);
    const void *data = numbers_convert(numbers, array->element);
    must(gantry_buffer_write(array->buffer, 0, data, gantry_buffer_size(array->buffer), NULL));
}

struct object *array_upload(struct device *device, const mxArray *value, struct element element)
{
    struct numbers numbers = numbers_of(value);
    /* Text for a `char *` is bytes, of either sign. */
    if (mxIsChar(value) && numbers.element.dtype == GANTRY_U8 && element.dtype == GANTRY_I8)
        numbers.element.dtype = GANTRY_I8;
    struct object *array = array_new(device, element.dtype ? element : numbers.element,
                                     (size_t)mxGetNumberOfDimensions(value), mxGetDimensions(value));
    array_write(array, numbers);
    return array;
}

static void copy_contents(const struct object *to, const struct object *from)
{
    gantry_arg target = gantry_arg_buffer(to->buffer), source = gantry_arg_buffer(from->buffer);
    must(gantry_copy(to->device->handle, &target, &source, gantry_buffer_size(from->buffer), NULL));
}

static struct object *copy_as(const struct object *array, size_t rank, const mwSize *dims)
{
    struct object *copy = array_new(array->device, array->element, rank, dims);
    copy_contents(copy, array);
    return copy;
}

struct object *array_copy(const struct object *array)
{
    return copy_as(array, array->rank, array->dims);
}

static gantry_dtype dtype_named(const char *name)
{
    for (int dtype = GANTRY_BOOL; dtype <= GANTRY_F64; dtype++)
        if (strcmp(class_name((gantry_dtype)dtype), name) == 0)
            return (gantry_dtype)dtype;
    fail("argument", "a device array cannot hold the class '%s'", name);
}

/* (numbers [, class, complex]): a new array on the current device */
void command_upload(const struct call *call)
{
    struct element element = {dtype_of_class(mxGetClassID(call->in[0])), mxIsComplex(call->in[0])};
    if (call->in_count == 3) {
        element.dtype = dtype_named(text_of(call->in[1]));
        element.is_complex |= mxIsLogicalScalarTrue(call->in[2]);
    }
    if (element.dtype == GANTRY_BOOL && element.is_complex)
        fail("argument", "a logical array cannot be complex");
    call->out[0] = object_keep(array_upload(device_current(), call->in[0], element));
}

/* (array): its numbers, and whether they are complex */
void command_download(const struct call *call)
{
    const struct object *array = object_of(call->in[0], ARRAY);
    if (call->out_count > 1)
        call->out[1] = mxCreateLogicalScalar(array->element.is_complex);
    if (array->element.is_complex || !elements_equal(host_element(array->element), array->element)) {
        call->out[0] = numbers_export(numbers_anywhere(call->in[0]), array->rank, array->dims);
        return;
    }
    device_settle(array->device);
    call->out[0] = host_array(array->element, array->rank, array->dims);
    must(gantry_buffer_read(mxGetData(call->out[0]), array->buffer, 0, gantry_buffer_size(array->buffer), NULL));
}

/* (array, index from 0): one of its numbers */
void command_element(const struct call *call)
{
    const struct object *array = object_of(call->in[0], ARRAY);
    call->out[0] = numbers_export(array_read(array, count_of(call->in[1], "an index"), 1), 2, (const mwSize[]){1, 1});
}

/* (array): its size, its class, and whether it is complex */
void command_describe(const struct call *call)
{
    const struct object *array = object_of(call->in[0], ARRAY);
    call->out[0] = mxCreateDoubleMatrix(1, (mwSize)array->rank, mxREAL);
    for (size_t i = 0; i < array->rank; i++)
        ((double *)mxGetData(call->out[0]))[i] = (double)array->dims[i];
    if (call->out_count > 1)
        call->out[1] = mxCreateString(class_name(array->element.dtype));
    if (call->out_count > 2)
        call->out[2] = mxCreateLogicalScalar(array->element.is_complex);
}

/* (array [, length...]): a copy, which may have another shape */
void command_copy(const struct call *call)
{
    const struct object *array = object_of(call->in[0], ARRAY);
    size_t rank = call->in_count - 1;
    mwSize *dims = mxCalloc(rank + 1, sizeof *dims);
    double count = 1;
    for (size_t i = 0; i < rank; i++)
        count *= (double)(dims[i] = (mwSize)count_of(call->in[i + 1], "each length"));
    if (rank && (rank < 2 || count != (double)array_count(array)))
        fail("argument", "an array of %zu elements cannot take this shape", array_count(array));
    call->out[0] = object_keep(rank ? copy_as(array, rank, dims) : array_copy(array));
}

/* (array, numbers or array) */
void command_overwrite(const struct call *call)
{
    const struct object *array = object_of(call->in[0], ARRAY);
    struct numbers numbers = numbers_anywhere(call->in[1]);
    if (numbers.count != array_count(array))
        fail("argument", "the array has %zu elements, and was given %zu", array_count(array), numbers.count);
    array_write(array, numbers);
}
