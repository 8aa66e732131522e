/* Devices, and the doctor. */
#include "core.h"

static void device_dealloc(PyObject *self)
{
    if (!exiting)
        gantry_device_free(((struct device *)self)->pointer);
    PyObject_Free(self);
}

static PyObject *device_wrap(bool succeeded, gantry_device *pointer)
{
    struct device *device = succeeded ? PyObject_New(struct device, &device_type) : NULL;
    if (!device) {
        gantry_device_free(pointer);
        return NULL;
    }
    device->pointer = pointer;
    device->ordinal = (int32_t)gantry_device_get_info(pointer)->ordinal;
    device->calls = 0;
    atomic_init(&device->failed, false);
    return (PyObject *)device;
}

static PyObject *device_open(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name;
    int checks;
    unsigned long long seed;
    if (!PyArg_ParseTuple(args, "zpK", &name, &checks, &seed))
        return NULL;
    gantry_device_options options = GANTRY_DEVICE_OPTIONS_INIT;
    options.flags = checks ? GANTRY_CHECK : 0;
    options.seed = seed;
    gantry_device *device = NULL;
    struct pause pause = pause_begin(NULL, COMPILES);
    bool opened = pause_end(pause, gantry_device_open(&device, name, &options));
    return device_wrap(opened, device);
}

static PyObject *device_of_pointer(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long long address;
    if (!PyArg_ParseTuple(args, "K", &address))
        return NULL;
    gantry_device *device = NULL;
    struct pause pause = pause_begin(NULL, COMPILES);
    bool opened = pause_end(pause, gantry_device_of_pointer(&device, address));
    return device_wrap(opened, device);
}

static PyObject *none_or_raise(gantry_error *error)
{
    return !error || raise_error(error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *device_info(PyObject *self, PyObject *Py_UNUSED(args))
{
    gantry_device *device = ((struct device *)self)->pointer;
    const gantry_device_info *info = gantry_device_get_info(device);
    const uint32_t *block = info->max_block, *grid = info->max_grid;
    return Py_BuildValue(
        "{ss ss ss sI sI sI sI sI s(III) s(III) sn sn sO sO sO sK}", "name", info->name, "kind",
        info->kind == GANTRY_DEVICE_GPU ? "gpu" : "cpu", "model", info->model, "ordinal", info->ordinal, "architecture",
        info->architecture, "driver_version", info->driver_version, "multiprocessors", info->multiprocessors,
        "max_threads", info->max_threads, "max_block", block[0], block[1], block[2], "max_grid", grid[0], grid[1],
        grid[2], "max_shared_bytes", (Py_ssize_t)info->max_shared_bytes, "memory_bytes", (Py_ssize_t)info->memory_bytes,
        "can_cancel", info->can_cancel ? Py_True : Py_False, "is_adopted", info->is_adopted ? Py_True : Py_False,
        "check", info->checks ? Py_True : Py_False, "seed", (unsigned long long)info->seed);
}

static PyObject *device_collect_output(PyObject *self, PyObject *Py_UNUSED(args))
{
    return none_or_raise(gantry_device_set_printer(((struct device *)self)->pointer, printed_collect, &output));
}

static PyObject *device_wait(PyObject *self, PyObject *args)
{
    struct device *device = (struct device *)self;
    double timeout;
    if (!PyArg_ParseTuple(args, "d", &timeout))
        return NULL;
    struct pause pause = pause_begin(device, WAITS);
    return pause_end(pause, gantry_device_wait(device->pointer, timeout)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *device_find_leaks(PyObject *self, PyObject *Py_UNUSED(args))
{
    struct device *device = (struct device *)self;
    struct pause pause = pause_begin(device, WAITS);
    return pause_end(pause, gantry_device_find_leaks(device->pointer)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *device_cancel(PyObject *self, PyObject *Py_UNUSED(args))
{
    struct device *device = (struct device *)self;
    gantry_device_cancel(device->pointer);
    device->failed = true;
    Py_RETURN_NONE;
}

/* It keeps the GIL, so that no other thread can begin a call meanwhile. */
static PyObject *device_reset(PyObject *self, PyObject *Py_UNUSED(args))
{
    struct device *device = (struct device *)self;
    if (device->calls)
        Py_RETURN_FALSE;
    gantry_error *error = gantry_device_reset(device->pointer);
    if (error && !raise_error(error))
        return NULL;
    device->failed = false;
    Py_RETURN_TRUE;
}

static PyObject *device_failed(PyObject *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(((struct device *)self)->failed);
}

static PyObject *device_identity(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromVoidPtr(((struct device *)self)->pointer);
}

PyTypeObject device_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "gantry._core.Device",
    .tp_basicsize = sizeof(struct device),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = device_dealloc,
    .tp_methods = (PyMethodDef[]){{"info", device_info, METH_NOARGS, NULL},
                                  {"collect_output", device_collect_output, METH_NOARGS, NULL},
                                  {"wait", device_wait, METH_VARARGS, NULL},
                                  {"find_leaks", device_find_leaks, METH_NOARGS, NULL},
                                  {"cancel", device_cancel, METH_NOARGS, NULL},
                                  {"reset", device_reset, METH_NOARGS, NULL},
                                  {0}},
    .tp_getset =
        (PyGetSetDef[]){{.name = "failed", .get = device_failed}, {.name = "identity", .get = device_identity}, {0}},
};

static PyObject *gpu_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    uint32_t count = 0;
    struct pause pause = pause_begin(NULL, COMPILES);
    return pause_end(pause, gantry_gpu_count(&count)) ? PyLong_FromUnsignedLong(count) : NULL;
}

static PyObject *doctor(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    const gantry_report *report = NULL;
    struct pause pause = pause_begin(NULL, COMPILES);
    PyObject *list = pause_end(pause, gantry_doctor(&report)) ? PyList_New((Py_ssize_t)report->count) : NULL;
    for (size_t i = 0; list && i < report->count; i++) {
        const gantry_finding *finding = report->findings[i];
        PyObject *item =
            Py_BuildValue("yiyyy", finding->topic, (int)finding->health, finding->detail, finding->path, finding->fix);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item))
            Py_CLEAR(list);
    }
    gantry_report_free(report);
    return list;
}

PyMethodDef device_functions[] = {
    {"device_open", device_open, METH_VARARGS, NULL},
    {"device_of_pointer", device_of_pointer, METH_VARARGS, NULL},
    {"gpu_count", gpu_count, METH_NOARGS, NULL},
    {"doctor", doctor, METH_NOARGS, NULL},
    {0},
};
