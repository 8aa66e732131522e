/* Loading, inspecting and linking, and a program's parts. */
#include "core.h"

/* ---- What a program holds ---- */

static PyObject *program_contents(PyObject *Py_UNUSED(module), PyObject *object)
{
    const struct handle *program = handle_of(object, PROGRAM);
    return program ? contents_describe(gantry_program_contents(program->pointer)) : NULL;
}

static PyObject *program_log(PyObject *Py_UNUSED(module), PyObject *object)
{
    const struct handle *program = handle_of(object, PROGRAM);
    return program ? PyBytes_FromString(gantry_program_log(program->pointer)) : NULL;
}

static bool is_kernel(PyObject *object)
{
    return Py_IS_TYPE(object, &handle_type) && ((struct handle *)object)->kind == KERNEL;
}

/* Of a kernel or a variable. */
static PyObject *symbol_of(PyObject *Py_UNUSED(module), PyObject *object)
{
    const struct handle *handle = handle_of(object, is_kernel(object) ? KERNEL : VARIABLE);
    if (!handle)
        return NULL;
    return symbol_describe(handle->kind == KERNEL ? gantry_kernel_symbol(handle->pointer)
                                                  : gantry_variable_symbol(handle->pointer));
}

/* ---- Inputs and options, which borrow from tuples of bytes ---- */

enum { INCLUDE_DIRS, DEFINES, COMPILER_OPTIONS, KERNELS, FUNCTIONS, VARIABLES, PROTOTYPES, ARCHITECTURES, LISTS };

struct request {
    gantry_input *inputs;
    size_t count;
    gantry_program_options options;
    const char **lists[LISTS];
};

static void request_release(struct request *request)
{
    PyMem_Free(request->inputs);
    for (int i = 0; i < LISTS; i++)
        PyMem_Free((void *)request->lists[i]);
}

static bool read_strings(const char ***out, PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0 || !(*out = (const char **)PyMem_Calloc((size_t)count + 1, sizeof **out)))
        return count >= 0 && PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GET_ITEM(tuple, i), "y", &(*out)[i]))
            return false;
    return true;
}

/* (((name, data or None), ...), flags, (strings, ...)) */
static bool request_read(struct request *request, PyObject *description)
{
    PyObject *inputs, *lists;
    *request = (struct request){.options = GANTRY_PROGRAM_OPTIONS_INIT};
    gantry_program_options *options = &request->options;
    if (!PyArg_ParseTuple(description, "O!IO!", &PyTuple_Type, &inputs, &options->flags, &PyTuple_Type, &lists))
        return false;
    request->count = (size_t)PyTuple_GET_SIZE(inputs);
    if (!(request->inputs = PyMem_Calloc(request->count + 1, sizeof *request->inputs)))
        return PyErr_NoMemory();
    for (size_t i = 0; i < request->count; i++) {
        gantry_input *input = &request->inputs[i];
        Py_ssize_t size;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(inputs, i), "yz#", &input->name, &input->data, &size))
            return false;
        input->size = (size_t)size;
    }
    for (int i = 0; i < LISTS; i++) {
        PyObject *strings = PyTuple_GetItem(lists, i);
        if (!strings || !read_strings(&request->lists[i], strings))
            return false;
    }
    options->include_dirs = request->lists[INCLUDE_DIRS];
    options->defines = request->lists[DEFINES];
    options->compiler_options = request->lists[COMPILER_OPTIONS];
    options->kernels = request->lists[KERNELS];
    options->functions = request->lists[FUNCTIONS];
    options->variables = request->lists[VARIABLES];
    options->prototypes = request->lists[PROTOTYPES];
    return true;
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args)
{
    struct device *device;
    PyObject *description;
    if (!PyArg_ParseTuple(args, "O!O", &device_type, &device, &description))
        return NULL;
    struct request request;
    gantry_program *program = NULL;
    bool loaded = request_read(&request, description);
    if (loaded) {
        struct pause pause = pause_begin(device, COMPILES);
        loaded = pause_end(
            pause, gantry_program_load(&program, device->pointer, request.inputs, request.count, &request.options));
    }
    request_release(&request);
    return handle_new(loaded, PROGRAM, program, device, NULL);
}

static PyObject *inspect(PyObject *Py_UNUSED(module), PyObject *description)
{
    struct request request;
    const gantry_contents *contents = NULL;
    PyObject *result = NULL;
    if (request_read(&request, description)) {
        struct pause pause = pause_begin(NULL, COMPILES);
        if (pause_end(pause, gantry_inspect(&contents, request.inputs, request.count, &request.options)))
            result = contents_describe(contents);
    }
    gantry_contents_free(contents);
    request_release(&request);
    return result;
}

static PyObject *link_to(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *path;
    PyObject *description;
    if (!PyArg_ParseTuple(args, "yO", &path, &description))
        return NULL;
    struct request request;
    bool linked = request_read(&request, description);
    if (linked) {
        struct pause pause = pause_begin(NULL, COMPILES);
        linked = pause_end(
            pause, gantry_link(path, request.inputs, request.count, request.lists[ARCHITECTURES], &request.options));
    }
    request_release(&request);
    return linked ? Py_NewRef(Py_None) : NULL;
}

/* ---- A program's parts ---- */

static PyObject *find(PyObject *args, enum handle_kind kind)
{
    struct handle *program;
    const char *name;
    if (!PyArg_ParseTuple(args, "O&z", as_program, &program, &name))
        return NULL;
    gantry_kernel *kernel = NULL;
    gantry_function *function = NULL;
    gantry_variable *variable = NULL;
    struct pause pause = pause_begin(program->device, COMPILES);
    bool found = pause_end(pause, kind == KERNEL     ? gantry_program_kernel(&kernel, program->pointer, name)
                                  : kind == FUNCTION ? gantry_program_function(&function, program->pointer, name)
                                                     : gantry_program_variable(&variable, program->pointer, name));
    void *pointer = kernel ? (void *)kernel : function ? (void *)function : (void *)variable;
    return handle_new(found, kind, pointer, program->device, NULL);
}

static PyObject *find_kernel(PyObject *Py_UNUSED(module), PyObject *args)
{
    return find(args, KERNEL);
}

static PyObject *find_function(PyObject *Py_UNUSED(module), PyObject *args)
{
    return find(args, FUNCTION);
}

static PyObject *find_variable(PyObject *Py_UNUSED(module), PyObject *args)
{
    return find(args, VARIABLE);
}

/* Of a program, or of the one that holds a kernel. */
static PyObject *save(PyObject *Py_UNUSED(module), PyObject *object)
{
    const struct handle *handle = handle_of(object, is_kernel(object) ? KERNEL : PROGRAM);
    if (!handle)
        return NULL;
    void *data = NULL;
    size_t size = 0;
    struct pause pause = pause_begin(handle->device, COMPILES);
    bool saved = pause_end(pause, handle->kind == KERNEL ? gantry_kernel_save(&data, &size, handle->pointer)
                                                         : gantry_program_save(&data, &size, handle->pointer));
    PyObject *bytes = saved ? PyBytes_FromStringAndSize(data, (Py_ssize_t)size) : NULL;
    gantry_saved_free(data);
    return bytes;
}

static PyObject *kernel_max_threads(PyObject *Py_UNUSED(module), PyObject *object)
{
    const struct handle *kernel = handle_of(object, KERNEL);
    return kernel ? PyLong_FromUnsignedLong(gantry_kernel_max_threads(kernel->pointer)) : NULL;
}

static PyObject *kernel_resident_blocks(PyObject *Py_UNUSED(module), PyObject *args)
{
    struct handle *kernel;
    int threads;
    Py_ssize_t shared;
    if (!PyArg_ParseTuple(args, "O&in", as_kernel, &kernel, &threads, &shared))
        return NULL;
    uint32_t blocks = 0;
    struct pause pause = pause_begin(kernel->device, COMPILES);
    gantry_error *error = gantry_kernel_resident_blocks(&blocks, kernel->pointer, (uint32_t)threads, (size_t)shared);
    return pause_end(pause, error) ? PyLong_FromUnsignedLong(blocks) : NULL;
}

PyMethodDef program_functions[] = {
    {"load", load, METH_VARARGS, NULL},
    {"inspect", inspect, METH_O, NULL},
    {"link", link_to, METH_VARARGS, NULL},
    {"save", save, METH_O, NULL},
    {"program_contents", program_contents, METH_O, NULL},
    {"program_log", program_log, METH_O, NULL},
    {"find_kernel", find_kernel, METH_VARARGS, NULL},
    {"find_function", find_function, METH_VARARGS, NULL},
    {"find_variable", find_variable, METH_VARARGS, NULL},
    {"symbol_of", symbol_of, METH_O, NULL},
    {"kernel_max_threads", kernel_max_threads, METH_O, NULL},
    {"kernel_resident_blocks", kernel_resident_blocks, METH_VARARGS, NULL},
    {0},
};
