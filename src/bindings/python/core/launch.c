/* The path of `program[name][grid, block](arguments)`. Program and Kernel are bases of the public classes. */
#include "core.h"

/* ---- Program ---- */

struct program {
    PyObject ob_base;
    PyObject *kernels; /* by the name that was asked for */
};

static PyObject *program_new(PyTypeObject *type, PyObject *Py_UNUSED(args), PyObject *Py_UNUSED(keywords))
{
    PyObject *self = type->tp_alloc(type, 0);
    if (self && !(((struct program *)self)->kernels = PyDict_New()))
        Py_CLEAR(self);
    return self;
}

static void program_dealloc(PyObject *self)
{
    Py_XDECREF(((struct program *)self)->kernels);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *program_subscript(PyObject *self, PyObject *name)
{
    PyObject *kernel = PyUnicode_Check(name) ? PyDict_GetItemWithError(((struct program *)self)->kernels, name) : NULL;
    return kernel || PyErr_Occurred() ? Py_XNewRef(kernel) : PyObject_CallMethodOneArg(self, names._find, name);
}

static PyObject *program_kernels(PyObject *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(((struct program *)self)->kernels);
}

PyTypeObject program_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "gantry._core.Program",
    .tp_basicsize = sizeof(struct program),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = program_new,
    .tp_dealloc = program_dealloc,
    .tp_as_mapping = &(PyMappingMethods){.mp_subscript = program_subscript},
    .tp_getset = (PyGetSetDef[]){{.name = "_kernels", .get = program_kernels}, {0}},
};

/* ---- Kernel ---- */

struct kernel {
    PyObject ob_base;
    struct handle *handle; /* NULL in one that was unpickled, until it is used */
    const gantry_symbol *symbol;
    PyObject *signature, *keywords, *approved; /* `keywords` gives each named parameter's index */
    bool prints, checked;
};

struct launcher {
    PyObject ob_base;
    vectorcallfunc call;
    struct kernel *kernel;
    struct handle *stream; /* or NULL */
    bool is_empty;         /* for no elements */
    gantry_launch_options options;
};

static PyObject *kernel_bind(PyObject *self, PyObject *args)
{
    struct kernel *kernel = (struct kernel *)self;
    struct handle *handle;
    PyObject *signature, *keywords, *approved;
    if (!PyArg_ParseTuple(args, "O&OO!O!", as_kernel, &handle, &signature, &PyDict_Type, &keywords, &PyList_Type,
                          &approved))
        return NULL;
    if (!kernel->handle) {
        kernel->handle = (struct handle *)Py_NewRef(handle);
        kernel->symbol = gantry_kernel_symbol(handle->pointer);
        kernel->signature = Py_NewRef(signature);
        kernel->keywords = Py_NewRef(keywords);
        kernel->approved = Py_NewRef(approved);
        kernel->prints = gantry_kernel_prints(handle->pointer);
        kernel->checked = gantry_device_get_info(handle->device->pointer)->checks;
    }
    Py_RETURN_NONE;
}

static bool kernel_load(struct kernel *kernel)
{
    if (kernel->handle)
        return true;
    PyObject *result = PyObject_CallMethodNoArgs((PyObject *)kernel, names._load);
    Py_XDECREF(result);
    return result && (kernel->handle || refuse("the kernel belongs to no program"));
}

static void kernel_dealloc(PyObject *self)
{
    struct kernel *kernel = (struct kernel *)self;
    Py_XDECREF(kernel->handle);
    Py_XDECREF(kernel->signature);
    Py_XDECREF(kernel->keywords);
    Py_XDECREF(kernel->approved);
    Py_TYPE(self)->tp_free(self);
}

static inline bool read_count(uint64_t *out, PyObject *value, uint64_t most, const char *what)
{
    int overflow;
    long long count = PyLong_AsLongLongAndOverflow(value, &overflow);
    *out = (uint64_t)count;
    if (count >= 0 && *out <= most)
        return true;
    bool is_whole = !PyErr_Occurred();
    if (!is_whole && !PyErr_ExceptionMatches(PyExc_TypeError))
        return false;
    PyErr_Clear();
    if (!is_whole)
        return refuse("%s takes whole numbers of type int, not the %s %R", what, Py_TYPE(value)->tp_name, value);
    return refuse("%s takes whole numbers that are neither negative nor above %llu, not %R", what,
                  (unsigned long long)most, value);
}

static inline bool read_axes(uint32_t out[3], PyObject *const *values, Py_ssize_t axes, const char *what)
{
    out[1] = out[2] = 1;
    for (Py_ssize_t axis = 0; axis < axes; axis++) {
        uint64_t count;
        if (!read_count(&count, values[axis], UINT32_MAX, what))
            return false;
        out[axis] = (uint32_t)count;
    }
    return true;
}

/* None leaves the extent as it is. */
static inline bool read_extent(uint32_t out[3], PyObject *value, const char *what)
{
    if (!PyTuple_Check(value) && !PyList_Check(value))
        return value == Py_None || read_axes(out, &value, 1, what);
    PyObject *tuple = PySequence_Tuple(value);
    if (!tuple)
        return false;
    Py_ssize_t axes = PyTuple_GET_SIZE(tuple);
    bool read = axes >= 1 && axes <= 3 ? read_axes(out, &PyTuple_GET_ITEM(tuple, 0), axes, what)
                                       : refuse("%s has one to three axes, and %R has %zd", what, value, axes);
    Py_DECREF(tuple);
    return read;
}

static bool read_stream(struct launcher *launcher, PyObject *value)
{
    if (value == Py_None)
        return true;
    PyObject *handle = PyObject_CallMethodOneArg((PyObject *)launcher->kernel, names._stream, value);
    if (handle && as_stream(handle, &launcher->stream) && launcher->stream)
        return true;
    Py_XDECREF(handle);
    return handle == Py_None;
}

static PyObject *launcher_call(PyObject *self, PyObject *const *values, size_t count_and_flag, PyObject *keywords);

/* Most launchers are called once and dropped, so the last one's memory is kept for the next. */
static PyObject *spare_launcher;

/* `parts` are the grid, the block, and perhaps the shared bytes and the stream, as between CUDA's <<< and >>>. */
static struct launcher *launcher_new(PyObject *kernel, PyObject *const *parts, Py_ssize_t count)
{
    struct launcher *launcher = spare_launcher ? (struct launcher *)PyObject_Init(spare_launcher, &launcher_type)
                                               : PyObject_New(struct launcher, &launcher_type);
    spare_launcher = NULL;
    if (!launcher)
        return NULL;
    launcher->call = launcher_call;
    launcher->kernel = (struct kernel *)Py_NewRef(kernel);
    launcher->stream = NULL;
    launcher->is_empty = false;
    launcher->options = (gantry_launch_options)GANTRY_LAUNCH_OPTIONS_INIT;
    uint64_t shared = 0;
    if (!read_extent(launcher->options.grid, parts[0], "a grid") ||
        !read_extent(launcher->options.block, parts[1], "a block") ||
        (count > 2 &&
         !read_count(&shared, parts[2], INT32_MAX, "the shared memory of [grid, block, shared, stream]")) ||
        (count > 3 && !read_stream(launcher, parts[3]))) {
        Py_DECREF(launcher);
        return NULL;
    }
    launcher->options.shared_bytes = shared;
    return launcher;
}

static PyObject *kernel_subscript(PyObject *self, PyObject *key)
{
    Py_ssize_t count = PyTuple_Check(key) ? PyTuple_GET_SIZE(key) : 1;
    if (count >= 2 && count <= 4)
        return (PyObject *)launcher_new(self, &PyTuple_GET_ITEM(key, 0), count);
    refuse("a kernel takes [grid, block], [grid, block, shared] or [grid, block, shared, stream], not [%R]", key);
    return NULL;
}

static PyObject *kernel_configure(PyObject *self, PyObject *args)
{
    PyObject *parts[4], *elements, *cluster;
    int cooperative, waits;
    double timeout;
    if (!PyArg_ParseTuple(args, "OOOOOOppd", &parts[0], &parts[1], &parts[2], &parts[3], &elements, &cluster,
                          &cooperative, &waits, &timeout))
        return NULL;
    struct launcher *launcher = launcher_new(self, parts, 4);
    if (!launcher)
        return NULL;
    gantry_launch_options *options = &launcher->options;
    if ((elements != Py_None && !read_count(&options->elements, elements, INT64_MAX, "forall")) ||
        !read_extent(options->cluster, cluster, "a cluster")) {
        Py_DECREF(launcher);
        return NULL;
    }
    launcher->is_empty = elements != Py_None && !options->elements;
    options->flags = (cooperative ? GANTRY_COOPERATIVE : 0) | (waits ? GANTRY_WAIT : 0);
    options->timeout = timeout;
    return (PyObject *)launcher;
}

PyTypeObject kernel_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "gantry._core.Kernel",
    .tp_basicsize = sizeof(struct kernel),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = kernel_dealloc,
    .tp_as_mapping = &(PyMappingMethods){.mp_subscript = kernel_subscript},
    .tp_methods = (PyMethodDef[]){{"_bind", kernel_bind, METH_VARARGS, NULL},
                                  {"_configure", kernel_configure, METH_VARARGS, NULL},
                                  {0}},
};

/* ---- Launcher ---- */

/* The values in the order of the parameters. */
static PyObject *const *place_keywords(struct call *call, const struct kernel *kernel, PyObject *const *values,
                                       size_t count, PyObject *keywords)
{
    const gantry_symbol *symbol = kernel->symbol;
    PyObject **placed = call_allocate(call, symbol->param_count, sizeof *placed);
    if (!placed)
        return NULL;
    for (size_t i = 0; i < symbol->param_count; i++)
        placed[i] = i < count ? values[i] : NULL;
    bool fits = true;
    for (Py_ssize_t i = 0; fits && i < PyTuple_GET_SIZE(keywords); i++) {
        PyObject *name = PyTuple_GET_ITEM(keywords, i), *index = PyDict_GetItem(kernel->keywords, name);
        size_t at = index ? PyLong_AsSize_t(index) : SIZE_MAX;
        if (at >= symbol->param_count)
            fits = refuse("%s has no parameter named %R%s", symbol->declaration, name,
                          PyDict_GET_SIZE(kernel->keywords) ? "" : "; names come from the source, or from a prototype");
        else if (placed[at])
            fits = refuse("%s was given %R twice", symbol->declaration, name);
        else
            placed[at] = values[count + (size_t)i];
    }
    for (size_t i = 0; fits && i < symbol->param_count; i++)
        if (!placed[i])
            fits = refuse("%s was not given argument %zu (%s)", symbol->declaration, i + 1,
                          symbol->params[i]->name ? symbol->params[i]->name : "which has no name");
    return fits ? placed : NULL;
}

static gantry_arg *convert_all(struct call *call, const struct kernel *kernel, PyObject *const *values, size_t count,
                               PyObject *keywords)
{
    const gantry_symbol *symbol = kernel->symbol;
    size_t wanted = symbol->param_count, named = keywords ? (size_t)PyTuple_GET_SIZE(keywords) : 0;
    call_begin(call, kernel->handle->device, kernel->signature, kernel->approved);
    if (named ? count > wanted : count != wanted) {
        refuse("%s takes %zu argument%s, and was given %zu", symbol->declaration, wanted, wanted == 1 ? "" : "s",
               count + named);
        return NULL;
    }
    if (named && !(values = place_keywords(call, kernel, values, count, keywords)))
        return NULL;
    gantry_arg *args = call_allocate(call, wanted, sizeof *args);
    for (size_t i = 0; args && i < wanted; i++)
        if (!call_convert(call, &args[i], values[i], (Py_ssize_t)i,
                          symbol->params[i]->type->kind == GANTRY_TYPE_OPAQUE))
            return NULL;
    return args;
}

static PyObject *launcher_call(PyObject *self, PyObject *const *values, size_t count_and_flag, PyObject *keywords)
{
    const struct launcher *launcher = (struct launcher *)self;
    struct kernel *kernel = launcher->kernel;
    if (!kernel_load(kernel))
        return NULL;
    struct call call;
    const gantry_arg *args = convert_all(&call, kernel, values, (size_t)PyVectorcall_NARGS(count_and_flag), keywords);
    if (!args || launcher->is_empty)
        return call_end(&call, args);
    gantry_launch_options options = launcher->options;
    /* Printed text and the checker's findings belong to the line that launched. A stream of the user's choice is left
     * to run, since its kernel may be waiting for one on another. */
    call.waits |= (options.flags & GANTRY_WAIT) || options.timeout > 0 ||
                  ((kernel->prints || kernel->checked) && !launcher->stream);
    options.flags |= call.waits ? GANTRY_WAIT : 0;
    struct pause pause = pause_begin(call.device, call.waits ? WAITS : QUEUES);
    gantry_error *error = order_before(&options.stream, &call, launcher->stream);
    if (!error)
        error = gantry_launch(kernel->handle->pointer, &options, args, kernel->symbol->param_count);
    return call_end(&call, pause_end(pause, order_after(&call, options.stream, error)));
}

static void launcher_dealloc(PyObject *self)
{
    Py_XDECREF(((struct launcher *)self)->stream);
    Py_DECREF(((struct launcher *)self)->kernel);
    if (spare_launcher)
        PyObject_Free(self);
    else
        spare_launcher = self;
}

static PyObject *launcher_kernel(PyObject *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(((struct launcher *)self)->kernel);
}

static PyObject *launcher_extent(PyObject *self, void *wants_block)
{
    const struct launcher *launcher = (struct launcher *)self;
    if (!kernel_load(launcher->kernel))
        return NULL;
    uint32_t grid[3] = {0}, block[3] = {0};
    const struct handle *kernel = launcher->kernel->handle;
    struct pause pause = pause_begin(kernel->device, COMPILES);
    if (!pause_end(pause, gantry_launch_shape(grid, block, kernel->pointer, &launcher->options)))
        return NULL;
    grid[0] = launcher->is_empty ? 0 : grid[0];
    const uint32_t *extent = wants_block ? block : grid;
    return Py_BuildValue("III", extent[0], extent[1], extent[2]);
}

/* What Kernel._configure() would make it from, with whether it has a stream in the stream's place. */
static PyObject *launcher_settings(PyObject *self, void *Py_UNUSED(closure))
{
    const struct launcher *launcher = (struct launcher *)self;
    const gantry_launch_options *options = &launcher->options;
    const uint32_t *grid = options->grid, *block = options->block, *cluster = options->cluster;
    PyObject *elements =
        options->elements || launcher->is_empty ? PyLong_FromUnsignedLongLong(options->elements) : Py_NewRef(Py_None);
    return Py_BuildValue("(III)(III)nNN(III)NNd", grid[0], grid[1], grid[2], block[0], block[1], block[2],
                         (Py_ssize_t)options->shared_bytes, PyBool_FromLong(launcher->stream != NULL), elements,
                         cluster[0], cluster[1], cluster[2], PyBool_FromLong(options->flags & GANTRY_COOPERATIVE),
                         PyBool_FromLong(options->flags & GANTRY_WAIT), options->timeout);
}

static PyObject *launcher_reduce(PyObject *self, PyObject *Py_UNUSED(args))
{
    return PyObject_CallMethod((PyObject *)((struct launcher *)self)->kernel, "_reduce_launcher", "O", self);
}

static PyObject *launcher_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<gantry.Launcher of %R>", ((struct launcher *)self)->kernel);
}

PyTypeObject launcher_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "gantry.Launcher",
    .tp_doc = "A kernel with a grid and a block. Calling it checks the arguments and launches the kernel.",
    .tp_basicsize = sizeof(struct launcher),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(struct launcher, call),
    .tp_call = PyVectorcall_Call,
    .tp_dealloc = launcher_dealloc,
    .tp_repr = launcher_repr,
    .tp_methods = (PyMethodDef[]){{"__reduce__", launcher_reduce, METH_NOARGS, NULL}, {0}},
    .tp_getset = (PyGetSetDef[]){{.name = "kernel", .get = launcher_kernel},
                                 {.name = "grid", .get = launcher_extent},
                                 {.name = "block", .get = launcher_extent, .closure = &launcher_type},
                                 {.name = "_settings", .get = launcher_settings},
                                 {0}},
};

/* (sequence, launcher, *arguments, **keywords) */
static PyObject *sequence_add_launch(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t count,
                                     PyObject *keywords)
{
    if (count < 2 || !Py_IS_TYPE(values[1], &launcher_type))
        return PyErr_Format(PyExc_TypeError, "a sequence and a launcher are needed");
    const struct handle *sequence = handle_of(values[0], SEQUENCE);
    const struct launcher *launcher = (struct launcher *)values[1];
    if (!sequence || !kernel_load(launcher->kernel))
        return NULL;
    struct call call;
    const struct kernel *kernel = launcher->kernel;
    const gantry_arg *args = convert_all(&call, kernel, values + 2, (size_t)count - 2, keywords);
    if (!args)
        return call_end(&call, false);
    gantry_launch_options options = launcher->options;
    options.stream = pointer_of(launcher->stream);
    struct pause pause = pause_begin(call.device, QUEUES);
    return call_end(&call, pause_end(pause, gantry_sequence_add_launch(sequence->pointer, kernel->handle->pointer,
                                                                       &options, args, kernel->symbol->param_count)));
}

PyMethodDef launch_functions[] = {
    {"sequence_add_launch", (PyCFunction)(void (*)(void))sequence_add_launch, METH_FASTCALL | METH_KEYWORDS, NULL},
    {0},
};
