/* What the parts of the MEX file share. MATLAB and Octave call it from one thread, and only the .m classes do.
 *
 * An error leaves through fail(), which does not return. That loses nothing: host memory comes from mxMalloc(), which
 * the interpreter reclaims, and an object lasts only until the end of its call unless object_keep() hands it out. */
#pragma once

#include <gantry.h>
#include <mex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* ---- call.c ---- */

/* A command's own arguments, and the places for its results. */
struct call {
    const mxArray *const *in;
    mxArray **out;
    size_t in_count, out_count;
};

_Noreturn void fail(const char *kind, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Raises the error, if there is one. */
void must(gantry_error *error);
/* Until the end of the call, errors name this parameter. NULL ends that sooner. */
void blame(const gantry_symbol *kernel, size_t index);

/* ---- values.c ---- */

char *text_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *text_vprintf(const char *format, va_list values) __attribute__((format(printf, 1, 0)));
char *text_of(const mxArray *value);
/* A cell array of text, as a list that ends with NULL. */
const char *const *texts_of(const mxArray *cell);
/* A whole number that is not negative. An error calls it `what`. */
size_t count_of(const mxArray *value, const char *what);
const mxArray *field_of(const mxArray *record, const char *name);
mxArray *record_new(void);
void record_add(mxArray *record, const char *name, mxArray *value);
/* GANTRY_UNTYPED for a class that holds no numbers. */
gantry_dtype dtype_of_class(mxClassID id);
mxClassID class_of_dtype(gantry_dtype dtype);
const char *class_name(gantry_dtype dtype);

/* ---- devices.c ---- */

/* One that has been opened. It stays open until the process ends. */
struct device {
    gantry_device *handle;
    atomic_bool busy;       /* kernels may be running */
    unsigned life;          /* the number of resets */
    struct object *garbage; /* released while it was busy */
    struct device *next;
};

struct device *devices_first(void);
struct device *device_current(void);
/* Waits for its kernels, reports their faults, and frees its garbage. */
void device_settle(struct device *device);
void printing_flush(void);

/* ---- interrupt.c ---- */

/* Between these two, Ctrl-C stops a kernel that keeps the call from returning. */
void interrupt_watch(void);
void interrupt_unwatch(void);

/* ---- objects.c ---- */

enum kind { ARRAY, PROGRAM, KERNEL, FUNCTION, VARIABLE, SEQUENCE };

/* The elements of an array: numbers of one type, or pairs of them. */
struct element {
    gantry_dtype dtype;
    bool is_complex;
};

struct object {
    enum kind kind;
    struct device *device;
    unsigned life; /* the device's, when this was made */
    uint64_t id;   /* 0 until it is kept */
    struct object *next;
    union {
        gantry_buffer *buffer;
        gantry_program *program;
        gantry_kernel *kernel;
        gantry_function *function;
        gantry_variable *variable;
        gantry_sequence *sequence;
    };
    struct element element; /* the rest describes an array */
    size_t rank;
    mwSize dims[];
};

struct object *object_new(enum kind kind, struct device *device, size_t rank);
/* Returns the handle by which the interpreter names the object, until the command "free". */
mxArray *object_keep(struct object *object);
/* NULL where the value is no handle. */
struct object *object_find(const mxArray *value);
struct object *object_of(const mxArray *value, enum kind kind);
void objects_end_call(void);
void objects_collect(struct device *device);

/* ---- arrays.c ---- */

/* Numbers in host memory. */
struct numbers {
    const void *data;
    struct element element;
    size_t count; /* a complex number counts once */
};

size_t element_size(struct element element);
/* "single complex" */
const char *element_name(struct element element);
/* What an array of this type holds. Two-lane vectors are complex numbers. */
struct element element_of_type(const gantry_type *type);
/* The value may be a device array, which is read. */
struct numbers numbers_anywhere(const mxArray *value);
mxArray *numbers_export(struct numbers numbers, size_t rank, const mwSize *dims);
struct object *array_upload(struct device *device, const mxArray *value, struct element element);
struct object *array_copy(const struct object *array);

/* ---- arguments.c ---- */

enum passing {
    ON_COPIES,    /* the kernel gets copies of the arrays that it may write to */
    IN_PLACE,     /* it gets the arrays themselves */
    INTO_VARIABLE /* pointers outlast the call */
};

bool is_output(const gantry_type *type);
/* As the property ArgumentTypes has it: "inout single vector". */
const char *describe_parameter(const gantry_type *type);
/* Fails unless a device array of `given` can be what the pointer type points to. */
void require_match(const gantry_type *type, struct element given);
/* `result`, unless NULL, gets the array that the argument points to. */
gantry_arg argument_of(struct object **result, const mxArray *value, const gantry_type *type, struct device *device,
                       enum passing passing);

/* ---- matlab_gpu.c: MATLAB's own gpuArrays, where the build has mxGPUArray ---- */

bool foreign_is_array(const mxArray *value);
/* `result` gets a new gpuArray where the parameter is an output. */
gantry_arg foreign_argument(mxArray **result, const mxArray *value, const gantry_type *type);
/* Whether this call has taken any. */
bool foreign_in_use(void);
void foreign_end_call(void);

#define COMMAND(name, least) void command_##name(const struct call *call);
#include "commands.def"
#undef COMMAND
