/* gantry._core: the C API as Python calls it. What a launch needs is here, and the rest is Python, in ../gantry.
 * A function that returns bool or a pointer has set an exception when that is false or NULL. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
/* Python.h must come first. */
#include "bindings/printed.h"

#include <gantry.h>
#include <stdatomic.h>
#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* ---- module.c ---- */

/* What the Python half hands over when it is imported. */
extern struct hooks {
    PyObject *make_error; /* (code, text, message, fix, file, line, column, findings) -> Error */
    PyObject *readers;    /* type -> how its values are read, as convert.c describes; a dict that fills itself */
    PyObject *elements;   /* numpy.dtype -> gantry_dtype, for the types that are one number */
    PyTypeObject *array_type;
} hooks;

#define ATTRIBUTE_NAMES(X) \
    X(_c_contiguous) X(_find) X(_load) X(_stream) X(adapt) X(begin) X(data) X(dtype) X(finish) X(ptr) X(size)

extern struct names {
#define X(name) PyObject *name;
    ATTRIBUTE_NAMES(X)
#undef X
} names;

/* These raise, and return false. The first frees its error. */
bool raise_error(gantry_error *error);
bool refuse(const char *format, ...);

/* ---- handles.c ---- */

/* The Python half keeps each of these for the life of the process. */
struct device {
    PyObject ob_base;
    gantry_device *pointer;
    int32_t ordinal;
    size_t calls;       /* in progress without the GIL; a reset needs there to be none */
    atomic_bool failed; /* a fault or a cancel has reached the user since the last reset */
};

enum handle_kind { STREAM, EVENT, BUFFER, PROGRAM, KERNEL, FUNCTION, VARIABLE, SEQUENCE };

struct handle {
    PyObject ob_base;
    void *pointer;
    enum handle_kind kind;
    bool is_foreign; /* an adopted stream, or a buffer over another library's memory */
    struct device *device;
    PyObject *owner; /* of what is foreign, or NULL */
};

extern PyTypeObject device_type, handle_type;

/* Owns `pointer` from here on, and frees it unless the call that made it `succeeded`. A non-NULL `owner` is kept
 * alive, and marks the handle as foreign. */
PyObject *handle_new(bool succeeded, enum handle_kind kind, void *pointer, struct device *device, PyObject *owner);
struct handle *handle_of(PyObject *object, enum handle_kind kind);
/* Converters for "O&", to a `struct handle *`. as_stream() gives NULL for None. */
int as_stream(PyObject *object, void *out), as_event(PyObject *object, void *out),
    as_buffer(PyObject *object, void *out), as_program(PyObject *object, void *out),
    as_kernel(PyObject *object, void *out), as_variable(PyObject *object, void *out),
    as_sequence(PyObject *object, void *out);

static inline void *pointer_of(const struct handle *handle)
{
    return handle ? handle->pointer : NULL;
}

/* ---- pause.c: calls without the GIL ---- */

enum pause_kind {
    QUEUES,  /* seldom blocks, and must be cheap */
    WAITS,   /* for kernels, which Ctrl-C may have to cancel */
    COMPILES /* is slow whatever the device does; this one alone may have no device */
};

struct pause {
    PyThreadState *thread;
    struct device *device;
    bool watched;
};

struct pause pause_begin(struct device *device, enum pause_kind kind);
/* Takes the GIL back, writes out what kernels printed, and raises `error`, if there is one. */
bool pause_end(struct pause pause, gantry_error *error);
/* Only takes the GIL back. */
void pause_resume(struct pause pause);

extern atomic_bool exiting; /* nothing is freed or waited for any more */

/* ---- output.c: kernels' printf ---- */

extern struct printed output;
bool output_write(void);

/* ---- convert.c and order.c: the arguments of one call ---- */

/* A value that is already in the C API's form. */
struct argument {
    PyObject ob_base;
    gantry_arg arg;   /* of kind 0 until it is filled */
    PyObject *owner;  /* of what `arg` points to */
    PyObject *layout; /* NULL, or what the Python half must approve once for each parameter */
    void *stream;
    enum ordering { UNORDERED, ON_STREAM, ON_DEFAULT, ON_UNKNOWN } ordering;
};

extern PyTypeObject argument_type;

enum { CALL_ROOM = 32, CALL_STREAMS = 8 };

struct call {
    struct device *device;
    PyObject *signature; /* its begin() makes the helper */
    PyObject *approved;  /* a list with each parameter's last approved layout, or NULL */
    PyObject *helper;    /* adapts whatever is not read in C; made when it is first needed */
    PyObject *kept;      /* a list of what must outlast the call, or NULL */
    PyObject *asked;     /* the last reader whose current stream was noted */
    bool waits, uses_default;
    size_t stream_count, used;
    void *streams[CALL_STREAMS]; /* on which other libraries work with the arrays */
    gantry_stream *adopted;      /* the first of those, while the call runs on it */
    gantry_arg room[CALL_ROOM];
};

static inline void call_begin(struct call *call, struct device *device, PyObject *signature, PyObject *approved)
{
    memset(call, 0, offsetof(struct call, streams));
    call->device = device;
    call->signature = signature;
    call->approved = approved;
    call->adopted = NULL;
}

/* Space that lasts until call_end(). */
void *call_allocate(struct call *call, size_t count, size_t size);
/* For an `opaque` parameter, NumPy's scalars state their types. */
bool call_convert(struct call *call, gantry_arg *out, PyObject *value, Py_ssize_t index, bool opaque);
/* Copies strided arrays back if the call `succeeded`, and returns None or NULL. */
PyObject *call_end(struct call *call, bool succeeded);

bool order_note(struct call *call, void *stream);
/* Neither needs the GIL. The first chooses the stream, unless one is `given`, and makes it wait for the arrays' other
 * streams. The second makes those wait for it, unless there is an `error`, which it passes on. */
gantry_error *order_before(gantry_stream **out, struct call *call, const struct handle *given);
gantry_error *order_after(struct call *call, gantry_stream *stream, gantry_error *error);

/* ---- describe.c: each gives (types, description) ---- */

PyObject *contents_describe(const gantry_contents *contents);
PyObject *symbol_describe(const gantry_symbol *symbol);

/* ---- launch.c ---- */

extern PyTypeObject program_type, kernel_type, launcher_type;

/* Each file's functions. */
extern PyMethodDef device_functions[], memory_functions[], program_functions[], launch_functions[],
    operation_functions[], dlpack_functions[], pause_functions[];
