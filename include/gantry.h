/* gantry: links and launches CUDA device code, on a GPU or on the CPU. The manual is docs/c-api.md.
 *
 * These rules hold for every call, unless its comment says otherwise.
 * Errors:    a call that can fail returns NULL for success, or an error for gantry_error_free(). It writes its
 *            outputs, which come first, only on success.
 * Ownership: arguments are borrowed until the call returns. A handle that comes back through `out` is the caller's,
 *            who frees it once. Handles keep alive what they need, so they may be freed in any order. Every free
 *            function accepts NULL.
 * Threads:   any call may come from any thread, and concurrent calls may share handles. There is no init call. The
 *            thread's current CUDA context is left as it was.
 * Growth:    a struct that the caller fills starts with `version`, set by its _INIT macro; new fields go last, and
 *            zero selects their default. A struct that the library fills is only ever handed out by pointer, and may
 *            gain fields at its end. An enum may gain values. gantry_input and gantry_arg never change. */
#ifndef GANTRY_H
#define GANTRY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GANTRY_API __attribute__((visibility("default")))

typedef struct gantry_device gantry_device;     /**< a GPU, or the CPU */
typedef struct gantry_stream gantry_stream;     /**< a queue of work on a device */
typedef struct gantry_buffer gantry_buffer;     /**< memory on a device */
typedef struct gantry_event gantry_event;       /**< a point in a stream's work */
typedef struct gantry_sequence gantry_sequence; /**< launches and copies, recorded to be run many times */
typedef struct gantry_program gantry_program;   /**< linked code, loaded on a device */
typedef struct gantry_kernel gantry_kernel;     /**< a program's __global__ function */
typedef struct gantry_function gantry_function; /**< the address of a program's __device__ function */
typedef struct gantry_variable gantry_variable; /**< a program's __device__, __constant__ or __managed__ variable */

/** The library's version, such as "1.2.0". The string is static. */
GANTRY_API const char *gantry_version(void);

/* ---- Errors ---- */

/** Why a call failed. Every fallible call returns one, or NULL for success. */
typedef struct gantry_error gantry_error;

/** The kinds of failure. The values are fixed; new kinds go last. */
typedef enum gantry_error_code {
    GANTRY_ERROR_ARGUMENT = 1,    /**< a wrong argument, option or launch shape */
    GANTRY_ERROR_IO = 2,          /**< a file could not be read or written */
    GANTRY_ERROR_COMPILE = 3,     /**< CUDA source does not compile */
    GANTRY_ERROR_INVALID_PTX = 4, /**< PTX is malformed */
    GANTRY_ERROR_BAD_IMAGE = 5,   /**< an input is damaged, or holds no device code */
    GANTRY_ERROR_VERSION = 6,     /**< code is too new for the driver, or built for other architectures */
    GANTRY_ERROR_LINK = 7,        /**< a symbol is undefined, defined twice, or declared differently */
    GANTRY_ERROR_NOT_FOUND = 8,   /**< no kernel, function or variable has that name */
    GANTRY_ERROR_UNSUPPORTED = 9, /**< valid, but beyond this device */
    GANTRY_ERROR_DEVICE = 10,     /**< a device, driver or compiler is missing or broken */
    GANTRY_ERROR_FAULT = 11,      /**< a kernel failed while it ran */
    GANTRY_ERROR_CANCELLED = 12,  /**< a kernel was stopped, on request or by a timeout */
    GANTRY_ERROR_MEMORY = 13,     /**< the host or the device is out of memory */
    GANTRY_ERROR_INTERNAL = 14,   /**< a fault in gantry itself */
    GANTRY_ERROR_CHECK = 15       /**< the checker found bugs in a kernel; the device is still usable */
} gantry_error_code;

/* The strings that these return last as long as the error. */
GANTRY_API gantry_error_code gantry_error_get_code(const gantry_error *error);
/** All of it, with no final newline: "sum.ptx:41:5: error: CAUSE\n  fix: REMEDY". */
GANTRY_API const char *gantry_error_text(const gantry_error *error);
/** The cause alone. It may span lines, as a compiler's log does. */
GANTRY_API const char *gantry_error_message(const gantry_error *error);
/** What to change, or NULL. */
GANTRY_API const char *gantry_error_fix(const gantry_error *error);
/** The place: NULL and 0 where there is none. Lines and columns count from 1. */
GANTRY_API const char *gantry_error_file(const gantry_error *error);
GANTRY_API uint32_t gantry_error_line(const gantry_error *error);
GANTRY_API uint32_t gantry_error_column(const gantry_error *error);
/** For GANTRY_ERROR_CHECK, the findings as the JSON array that docs/checker.md describes; else NULL. */
GANTRY_API const char *gantry_error_findings(const gantry_error *error);
GANTRY_API void gantry_error_free(gantry_error *error);

/* ---- Types ---- */

/** The type of one number. */
typedef enum gantry_dtype {
    GANTRY_UNTYPED = 0, /**< not stated, or not a number; where a size is needed, a byte */
    GANTRY_BOOL = 1,
    GANTRY_I8 = 2,
    GANTRY_U8 = 3,
    GANTRY_I16 = 4,
    GANTRY_U16 = 5,
    GANTRY_I32 = 6,
    GANTRY_U32 = 7,
    GANTRY_I64 = 8,
    GANTRY_U64 = 9,
    GANTRY_F16 = 10,
    GANTRY_BF16 = 11,
    GANTRY_F32 = 12,
    GANTRY_F64 = 13
} gantry_dtype;

/** "bool", "i32", "bf16" and so on, as a static string; NULL for GANTRY_UNTYPED and for a value that is no type. */
GANTRY_API const char *gantry_dtype_name(gantry_dtype dtype);
/** The inverse; GANTRY_UNTYPED for any other name. */
GANTRY_API gantry_dtype gantry_dtype_from_name(const char *name);
/** In bytes: 1 for GANTRY_UNTYPED, 0 for a value that is no type. */
GANTRY_API size_t gantry_dtype_size(gantry_dtype dtype);

typedef enum gantry_type_kind {
    GANTRY_TYPE_VOID = 1,     /**< what a `void *` points to */
    GANTRY_TYPE_SCALAR = 2,   /**< a number or an enum, of type `dtype` */
    GANTRY_TYPE_VECTOR = 3,   /**< float4 and the like: `count` lanes of `target` */
    GANTRY_TYPE_ARRAY = 4,    /**< `count` elements of `target`, in a struct or a variable */
    GANTRY_TYPE_STRUCT = 5,   /**< `count` `fields` */
    GANTRY_TYPE_POINTER = 6,  /**< a pointer or a reference to `target` */
    GANTRY_TYPE_FUNCTION = 7, /**< what a function pointer points to */
    /** Only the size is known, and behind a pointer not even that: a struct whose definition was not seen, or PTX's
     * .b8, .b16, .b32 and .b64. It takes values that state their type, and integers. */
    GANTRY_TYPE_OPAQUE = 8,
    /** An integer in bare PTX, which does not tell signed from unsigned, nor at 8 bytes an integer from a pointer. */
    GANTRY_TYPE_WORD = 9
} gantry_type_kind;

typedef struct gantry_type gantry_type;

/** A struct's member, or a kernel's parameter. */
typedef struct gantry_field {
    const char *name; /**< NULL where neither source nor prototype gives one */
    const gantry_type *type;
    size_t offset; /**< in the struct, or in the kernel's block of parameters */
} gantry_field;

struct gantry_type {
    gantry_type_kind kind;
    /** A scalar's type, or the one that all numbers in a vector, array or unpadded struct share; else GANTRY_UNTYPED.
     * So a host array for the pointer type `p` holds `p->target->dtype`. */
    gantry_dtype dtype;
    const char *name;       /**< as C++ spells it ("const float *"), or else PTX (".u64") */
    size_t size, alignment; /**< in bytes; 0 where unknown */
    int is_const;
    const gantry_type *target;
    size_t count;
    const gantry_field *const *fields;
};

/* ---- Arguments ---- */

typedef enum gantry_arg_kind {
    GANTRY_ARG_INT = 1,
    GANTRY_ARG_UINT = 2,
    GANTRY_ARG_FLOAT = 3,
    GANTRY_ARG_BYTES = 4,
    GANTRY_ARG_STRUCT = 5,
    GANTRY_ARG_BUFFER = 6,
    GANTRY_ARG_POINTER = 7,
    GANTRY_ARG_HOST = 8,
    GANTRY_ARG_FUNCTION = 9,
    GANTRY_ARG_VARIABLE = 10,
    GANTRY_ARG_DEVICE = 11
} gantry_arg_kind;

/** Which way a host array travels. */
typedef enum gantry_direction {
    GANTRY_AUTO = 0, /**< to the device, and back unless the parameter points to const */
    GANTRY_IN = 1,   /**< to the device */
    GANTRY_OUT = 2,  /**< the kernel gets zeros, and the result comes back */
    GANTRY_INOUT = 3 /**< to the device and back */
} gantry_direction;

/** One value for a kernel or a variable. It owns nothing. Make it with the functions below. */
typedef struct gantry_arg {
    gantry_arg_kind kind;
    gantry_dtype dtype; /**< where stated, it must agree with the parameter */
    union {
        int64_t i;
        uint64_t u;
        double f;
        const void *data;
        const struct gantry_arg *members;
        gantry_buffer *buffer;
        gantry_function *function;
        gantry_variable *variable;
    } value;
    size_t count; /**< bytes, members, an array's elements, or the offset into a buffer */
    gantry_direction direction;
    uint32_t reserved[3]; /**< zero */
} gantry_arg;

static inline gantry_arg gantry_arg_of_kind(gantry_arg_kind kind, gantry_dtype dtype, size_t count)
{
    gantry_arg arg = {kind, dtype, {0}, count, GANTRY_AUTO, {0, 0, 0}};
    return arg;
}

/** A number, converted to the parameter's type. One out of range, or a fraction for an integer, is refused.
 * Of the integers, only 0 fills a pointer. */
static inline gantry_arg gantry_arg_int(int64_t value)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_INT, GANTRY_UNTYPED, 0);
    arg.value.i = value;
    return arg;
}

static inline gantry_arg gantry_arg_uint(uint64_t value)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_UINT, GANTRY_UNTYPED, 0);
    arg.value.u = value;
    return arg;
}

static inline gantry_arg gantry_arg_float(double value)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_FLOAT, GANTRY_UNTYPED, 0);
    arg.value.f = value;
    return arg;
}

/** The same number with its type stated, as an opaque parameter needs it. */
static inline gantry_arg gantry_arg_as(gantry_dtype dtype, gantry_arg number)
{
    number.dtype = dtype;
    return number;
}

/** A value as it lies in memory, such as a C struct. `size` must be the parameter's. */
static inline gantry_arg gantry_arg_bytes(const void *data, size_t size)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_BYTES, GANTRY_UNTYPED, size);
    arg.value.data = data;
    return arg;
}

/** A struct, vector or array, member by member. Members are arguments of any kind; inner structs and arrays may be
 * nested or written flat. For an opaque parameter every number states its type, and they are laid out as C does. */
static inline gantry_arg gantry_arg_struct(const gantry_arg *members, size_t count)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_STRUCT, GANTRY_UNTYPED, count);
    arg.value.members = members;
    return arg;
}

/** The address `offset` bytes into a buffer, which must be on the kernel's device and hold the parameter's type. */
static inline gantry_arg gantry_arg_buffer_at(gantry_buffer *buffer, size_t offset)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_BUFFER, GANTRY_UNTYPED, offset);
    arg.value.buffer = buffer;
    return arg;
}

static inline gantry_arg gantry_arg_buffer(gantry_buffer *buffer)
{
    return gantry_arg_buffer_at(buffer, 0);
}

/** A device address from elsewhere, or 0. One that the device does not know, such as a host pointer, is refused. */
static inline gantry_arg gantry_arg_pointer(uint64_t address, gantry_dtype dtype)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_POINTER, dtype, 0);
    arg.value.u = address;
    return arg;
}

/** `count` elements of another library's device memory, passed without a copy. As gantry_arg_pointer(), and all of
 * them must be allocated. An empty array may have any address. */
static inline gantry_arg gantry_arg_device(uint64_t address, gantry_dtype dtype, size_t count)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_DEVICE, dtype, count);
    arg.value.u = address;
    return arg;
}

/** `count` elements in host memory, copied for this launch, which then waits for the kernel. They are not converted:
 * `dtype` must be the parameter's, or GANTRY_UNTYPED for unchecked bytes. `data` is written only if the array comes
 * back, and only after the kernel succeeded. */
static inline gantry_arg gantry_arg_host(const void *data, gantry_dtype dtype, size_t count, gantry_direction direction)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_HOST, dtype, count);
    arg.value.data = data;
    arg.direction = direction;
    return arg;
}

/** A device function's address, for a function pointer or a `void *`. It must be of the kernel's own program. */
static inline gantry_arg gantry_arg_function(gantry_function *function)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_FUNCTION, GANTRY_UNTYPED, 0);
    arg.value.function = function;
    return arg;
}

/** The value that a variable holds once earlier work has finished. Its size must be the parameter's. */
static inline gantry_arg gantry_arg_variable(gantry_variable *variable)
{
    gantry_arg arg = gantry_arg_of_kind(GANTRY_ARG_VARIABLE, GANTRY_UNTYPED, 0);
    arg.value.variable = variable;
    return arg;
}

/** Stores a number as one element of `dtype`, with the range check of a launch. `element` need not be aligned. */
GANTRY_API gantry_error *gantry_number_store(void *element, gantry_dtype dtype, const gantry_arg *number);
/** One element, exactly, as a GANTRY_ARG_INT, _UINT or _FLOAT with no type stated. */
GANTRY_API gantry_arg gantry_number_load(const void *element, gantry_dtype dtype);

/* ---- Devices ---- */

typedef enum gantry_device_kind { GANTRY_DEVICE_GPU = 1, GANTRY_DEVICE_CPU = 2 } gantry_device_kind;

typedef struct gantry_device_info {
    gantry_device_kind kind;
    const char *name;        /**< "cpu" or "gpu:0", as gantry_device_open() takes it */
    const char *model;       /**< "NVIDIA H200" */
    uint32_t architecture;   /**< 90 for sm_90 */
    uint32_t driver_version; /**< the newest CUDA that the driver knows: 13000 for 13.0 */
    uint32_t multiprocessors;
    uint32_t max_threads; /**< in a block */
    uint32_t max_block[3], max_grid[3];
    size_t max_shared_bytes; /**< for a block, static and dynamic together */
    size_t memory_bytes;
    int can_cancel;   /**< whether gantry_device_cancel() really stops a kernel */
    int checks;       /**< whether its kernels run under the checker */
    uint64_t seed;    /**< of its schedule, or 0 */
    uint32_t ordinal; /**< the N of "gpu:N"; 0 for the CPU */
    int is_adopted;   /**< whether its context is one that the caller made */
} gantry_device_info;

enum gantry_device_flag {
    /** Run kernels under the checker, and compile sources with line information. The first call that waits for a kernel
     * with bugs fails with GANTRY_ERROR_CHECK. $GANTRY_CHECK=1 sets this flag for every device. */
    GANTRY_CHECK = 1,
    /** Pay no heed to the thread's current context when opening. A check and a seed imply this. */
    GANTRY_PRIMARY_CONTEXT = 2
};

/** A check and a seed need the CPU: "auto" then takes it, and a GPU is refused. The CPU with another check or seed than
 * the environment's is a device of its own, in a context of its own. */
typedef struct gantry_device_options {
    uint32_t version;
    uint32_t flags; /**< of enum gantry_device_flag */
    uint64_t seed;  /**< run threads in an order that follows from this number alone; 0 means $GANTRY_SEED, or none */
} gantry_device_options;
#define GANTRY_DEVICE_OPTIONS_INIT {2, 0, 0}

/** Opens "cpu", "gpu", "gpu:N" or "auto"; NULL means $GANTRY_DEVICE, or else "auto". "auto" takes a GPU, and the CPU
 * where there is none. A GPU that is present but broken is an error, and "gpu" never falls back. Without a number, the
 * GPU is that of the thread's current context, or else the first.
 * A handle stands for one context on the device: the thread's current one if it is there, or else the primary one,
 * which the CUDA runtime also uses. Every handle to one context is the same pointer, freed once for each time that it
 * was opened. `options` may be NULL.
 * Ownership: a context that the caller made stays the caller's, and must outlive the use of what is made in it. */
GANTRY_API gantry_error *gantry_device_open(gantry_device **out, const char *name,
                                            const gantry_device_options *options);
GANTRY_API void gantry_device_free(gantry_device *device);
/** Lasts as long as the device. */
GANTRY_API const gantry_device_info *gantry_device_get_info(const gantry_device *device);
/** The device's CUcontext. */
GANTRY_API void *gantry_device_context(const gantry_device *device);
/** The bytes of memory that are free now. */
GANTRY_API gantry_error *gantry_device_available_memory(size_t *out, gantry_device *device);
/** Opens the device, and the context, that holds another library's memory. A host pointer is refused, unless it is
 * pinned or managed. */
GANTRY_API gantry_error *gantry_device_of_pointer(gantry_device **out, uint64_t address);
/** The number of GPUs: 0 where there is none, an error where the driver is broken. */
GANTRY_API gantry_error *gantry_gpu_count(uint32_t *out);

/** Waits for all work on the device, and reports a kernel's fault. After `timeout` seconds (0: no limit) it cancels. */
GANTRY_API gantry_error *gantry_device_wait(gantry_device *device, double timeout);
/** Stops the device's kernels. Calls that wait for them, and all later ones until a reset, fail with
 * GANTRY_ERROR_CANCELLED. Without `can_cancel` the waits end all the same, but a running kernel goes on until it ends
 * or the process does. Not for a signal handler: call it from a thread that waits for the signal. */
GANTRY_API void gantry_device_cancel(gantry_device *device);
/** Makes the device usable again after a fault or a cancel, where its driver can: NVIDIA's stays faulted until the
 * process ends. Every program, buffer and stream on the device is lost, with whatever other libraries keep in its
 * primary context: their handles are refused from then on, and must still be freed. An adopted context is refused.
 * Threads: no other call on this device may be in progress, except gantry_device_cancel(). */
GANTRY_API gantry_error *gantry_device_reset(gantry_device *device);

/** Waits, then fails with GANTRY_ERROR_CHECK if kernels have allocated memory with malloc or new that is not yet freed.
 * Each block is reported once. On a device that does not check, it only waits. */
GANTRY_API gantry_error *gantry_device_find_leaks(gantry_device *device);

/** Receives `length` bytes, with no NUL after them, on any thread but one call at a time. It must not call gantry.
 * It may write to stdout, but not wait for another thread to do so. */
typedef void gantry_print_fn(void *user, const char *text, size_t length);
/** Sends kernels' printf to `print` in place of stdout; NULL restores stdout. The text has arrived when a wait for the
 * kernel returns. NVIDIA's driver can only write to stdout, so there a launch from a program that prints waits for its
 * kernel, and meanwhile the process's stdout is diverted to `print`.
 * Ownership: `user` is borrowed until the printer is replaced, or the device's last handle is freed. */
GANTRY_API gantry_error *gantry_device_set_printer(gantry_device *device, gantry_print_fn *print, void *user);

/* ---- Streams ----
 * Work on one stream runs in order. A NULL stream is the device's default one, which waits for all that
 * gantry_stream_new() made. An adopted stream may be non-blocking, and is then ordered by gantry_stream_after(). */

GANTRY_API gantry_error *gantry_stream_new(gantry_stream **out, gantry_device *device);
/** Takes another library's CUstream or cudaStream_t, with the context that owns it, which must be on the same GPU as
 * `device` (or on the CPU, as it is). 0 and 1 are the legacy default stream, and 2 is the per-thread one, each of the
 * context that gantry_device_open() would take.
 * Ownership: `handle` stays the caller's, and must outlive the use of `*out`. */
GANTRY_API gantry_error *gantry_stream_adopt(gantry_stream **out, gantry_device *device, void *handle);
/** Waits for queued work, unless the stream was adopted. */
GANTRY_API void gantry_stream_free(gantry_stream *stream);
/** The CUstream, for other libraries; NULL for NULL. */
GANTRY_API void *gantry_stream_handle(const gantry_stream *stream);
/** The device with the stream's own context. Borrowed from the stream. */
GANTRY_API gantry_device *gantry_stream_device(const gantry_stream *stream);
/** Makes later work on `stream` wait for what is now queued on `earlier`. The host does not wait. Either may be NULL,
 * for the default stream of `device`, and either may be of another context or another GPU. */
GANTRY_API gantry_error *gantry_stream_after(gantry_device *device, gantry_stream *stream, gantry_stream *earlier);
/** As gantry_device_wait(), for one stream, which may not be NULL. A timeout cancels the whole device. */
GANTRY_API gantry_error *gantry_stream_wait(gantry_stream *stream, double timeout);

/* ---- Events ---- */

/** Marks the point that `stream` reaches once the work now queued on it is done. */
GANTRY_API gantry_error *gantry_event_record(gantry_event **out, gantry_device *device, gantry_stream *stream);
GANTRY_API void gantry_event_free(gantry_event *event);
/** Gives 1 if the point has been reached, and else 0. It does not wait. */
GANTRY_API gantry_error *gantry_event_reached(int *out, gantry_event *event);
/** As gantry_device_wait(), up to the event. */
GANTRY_API gantry_error *gantry_event_wait(gantry_event *event, double timeout);
/** Waits for both, which are of one context, and gives the seconds between them on the device's clock. */
GANTRY_API gantry_error *gantry_event_elapsed(double *out, gantry_event *start, gantry_event *end);

/* ---- Buffers ---- */

typedef enum gantry_memory {
    GANTRY_MEMORY_DEVICE = 0,
    GANTRY_MEMORY_PINNED = 1, /**< on the host, which may use its address too; copies with it do not block */
    GANTRY_MEMORY_MANAGED = 2 /**< moves to whichever of the host and the device uses its address */
} gantry_memory;

/** `count` zeroed elements. A launch checks `dtype` against the parameter; GANTRY_UNTYPED gives unchecked bytes. */
GANTRY_API gantry_error *gantry_buffer_new(gantry_buffer **out, gantry_device *device, gantry_dtype dtype,
                                           size_t count);
/** The same, in another kind of memory. */
GANTRY_API gantry_error *gantry_buffer_new_in(gantry_buffer **out, gantry_device *device, gantry_dtype dtype,
                                              size_t count, gantry_memory memory);
/** A buffer over another library's memory, which is checked once, as gantry_arg_device() is at each launch.
 * Ownership: the memory stays the caller's, and must outlive the use of `*out`. */
GANTRY_API gantry_error *gantry_buffer_wrap(gantry_buffer **out, gantry_device *device, uint64_t address,
                                            gantry_dtype dtype, size_t count);
/** Waits for queued work, which may still use the buffer, unless it is wrapped. A launch or a copy refuses a freed
 * buffer, until its handle is given out again, after at least 4096 more were freed. */
GANTRY_API void gantry_buffer_free(gantry_buffer *buffer);
/** Borrowed from the buffer. */
GANTRY_API gantry_device *gantry_buffer_device(const gantry_buffer *buffer);
GANTRY_API gantry_dtype gantry_buffer_dtype(const gantry_buffer *buffer);
/** In bytes. */
GANTRY_API size_t gantry_buffer_size(const gantry_buffer *buffer);
GANTRY_API uint64_t gantry_buffer_address(const gantry_buffer *buffer);
/** Copy `size` bytes at the byte `offset`, after the earlier work of `stream`, and return when that is done. Without a
 * stream they wait for adopted streams too. */
GANTRY_API gantry_error *gantry_buffer_write(gantry_buffer *buffer, size_t offset, const void *data, size_t size,
                                             gantry_stream *stream);
GANTRY_API gantry_error *gantry_buffer_read(void *data, gantry_buffer *buffer, size_t offset, size_t size,
                                            gantry_stream *stream);

/* ---- Copies ----
 * A place is an argument that names memory: a buffer, a device array or pointer, a host array, or a variable. The bytes
 * must fit it. They are not converted, so two places whose types are both known must have the same. */

/** Queues a copy of `size` bytes on `stream`, and need not wait for it. Buffers may be on any devices; a copy between
 * a GPU and the CPU device waits. The places must not overlap.
 * Ownership: a host array is borrowed until the stream has been waited for. */
GANTRY_API gantry_error *gantry_copy(gantry_device *device, const gantry_arg *to, const gantry_arg *from, size_t size,
                                     gantry_stream *stream);
/** Queues the zeroing of `size` bytes, which are not a host array's. */
GANTRY_API gantry_error *gantry_clear(gantry_device *device, const gantry_arg *to, size_t size, gantry_stream *stream);

/* ---- Inputs, and what they hold ---- */

/** CUDA source, PTX, a cubin, a fatbin, an object, an archive, a shared library or an executable, told by content. */
typedef struct gantry_input {
    const char *name; /**< a path; with `data`, the name in messages and the start for `#include "..."`, or NULL */
    const void *data; /**< NULL reads the file */
    size_t size;
} gantry_input;

enum gantry_program_flag {
    GANTRY_NO_CACHE = 1,  /**< neither read nor write the disk cache */
    GANTRY_LINE_INFO = 2, /**< compile sources with line information */
    GANTRY_NO_LTO = 4     /**< do not optimise several sources together for a GPU, which compiles each a second time */
};

/** Each list of strings ends with NULL, or is NULL. A name is written as in the source: "ns::scale<float>",
 * "blend(float, float)" for one of several overloads, or mangled. */
typedef struct gantry_program_options {
    uint32_t version;
    uint32_t flags;                      /**< of enum gantry_program_flag */
    const char *const *include_dirs;     /**< as -I */
    const char *const *defines;          /**< as -D: "NAME" or "NAME=VALUE" */
    const char *const *compiler_options; /**< for NVRTC or nvcc: "--use_fast_math", "-std=c++20" */
    const char *const *kernels;          /**< wanted kernels: templates are instantiated, and archives searched */
    const char *const *functions;        /**< device functions whose addresses gantry_program_function() will give */
    const char *const *variables;        /**< wanted variables, as `kernels` */
    /** C declarations that give types and parameter names where the code has none: "void ramp(int n, double *out)".
     * Structs, typedefs and variables may be declared too. A bare list, "int n, double *out", describes the one
     * kernel that `kernels` names, or the program's only one. Each must agree with the compiled sizes and offsets. */
    const char *const *prototypes;
} gantry_program_options;
#define GANTRY_PROGRAM_OPTIONS_INIT {1, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL}

typedef enum gantry_symbol_kind {
    GANTRY_SYMBOL_KERNEL = 1,
    GANTRY_SYMBOL_FUNCTION = 2,
    GANTRY_SYMBOL_VARIABLE = 3
} gantry_symbol_kind;

typedef struct gantry_symbol {
    gantry_symbol_kind kind;
    const char *name;        /**< "ns::twice" */
    const char *mangled;     /**< as the linker knows it */
    const char *declaration; /**< "ns::twice(const float *x, float *y, int n)"; "float table[16]" */
    const char *file;        /**< the input that defines it, or the first that needs it */
    size_t param_count;      /**< a kernel's parameters */
    const gantry_field *const *params;
    const gantry_type *type; /**< a variable's type, which has its size; else NULL */
    const char *space;       /**< a variable's: "global", "constant", "managed" or "shared"; else NULL */
} gantry_symbol;

typedef enum gantry_code_kind { GANTRY_CODE_PTX = 1, GANTRY_CODE_CUBIN = 2, GANTRY_CODE_LTO_IR = 3 } gantry_code_kind;

/** One piece of device code in an input. */
typedef struct gantry_code {
    gantry_code_kind kind;
    const char *file;         /**< "kernel.ptx", "libtasks.a(tasks.o)" */
    const char *architecture; /**< "sm_90", "sm_90a" */
    uint32_t ptx_version;     /**< 87 for PTX ISA 8.7; 0 for other kinds */
    size_t size;
} gantry_code;

typedef struct gantry_contents {
    size_t code_count, kernel_count, function_count, variable_count, need_count;
    const gantry_code *const *codes;
    const gantry_symbol *const *kernels;
    const gantry_symbol *const *functions;
    const gantry_symbol *const *variables;
    const gantry_symbol *const *needs; /**< used, but defined neither by the inputs nor by the driver */
} gantry_contents;

/** What the inputs hold, and what they still need. It takes no device; sources are compiled. `options` may be NULL.
 * Ownership: `*out` and all that it points to go to gantry_contents_free(). */
GANTRY_API gantry_error *gantry_inspect(const gantry_contents **out, const gantry_input *inputs, size_t count,
                                        const gantry_program_options *options);
GANTRY_API void gantry_contents_free(const gantry_contents *contents);

/** Links the inputs into one fatbin that cuModuleLoad takes: a cubin for each of `architectures` ("sm_90"; the list
 * ends with NULL, or is NULL), and merged PTX where the inputs allow. It takes no device. The file at `path` is
 * written whole or not at all. `options` may be NULL. */
GANTRY_API gantry_error *gantry_link(const char *path, const gantry_input *inputs, size_t count,
                                     const char *const *architectures, const gantry_program_options *options);

/* ---- Programs ---- */

/** Compiles, links and loads the inputs, which may come in any order. A NULL `device` is the default one, and
 * `options` may be NULL. */
GANTRY_API gantry_error *gantry_program_load(gantry_program **out, gantry_device *device, const gantry_input *inputs,
                                             size_t count, const gantry_program_options *options);
/** The code stays loaded until its kernels, functions and variables are freed too. That waits for queued work. */
GANTRY_API void gantry_program_free(gantry_program *program);
/* These three are borrowed from the program. */
GANTRY_API gantry_device *gantry_program_device(const gantry_program *program);
GANTRY_API const gantry_contents *gantry_program_contents(const gantry_program *program);
/** The compilers' warnings; "" where there were none. */
GANTRY_API const char *gantry_program_log(const gantry_program *program);

/** The program as bytes that need no file and no compiler, for another process, machine or kind of device. Give them to
 * gantry_program_load() as its only input: they bring their options, signatures and functions along. Variables start
 * from their initial values there. A later library reads them too, and an earlier one refuses a newer format.
 * Ownership: `*data` goes to gantry_saved_free(). */
GANTRY_API gantry_error *gantry_program_save(void **data, size_t *size, gantry_program *program);
/** The same for the program that holds a kernel, also where that is a template instantiated after the load. */
GANTRY_API gantry_error *gantry_kernel_save(void **data, size_t *size, gantry_kernel *kernel);
GANTRY_API void gantry_saved_free(void *data);

/** A kernel by name; NULL asks for the only one. A miss lists the nearest names. A template that was not named at load
 * is instantiated now, as a module of its own. That is refused where the program has variables, which it could not
 * share. */
GANTRY_API gantry_error *gantry_program_kernel(gantry_kernel **out, gantry_program *program, const char *name);
GANTRY_API void gantry_kernel_free(gantry_kernel *kernel);
/** The kernel's signature. Lasts as long as the kernel. */
GANTRY_API const gantry_symbol *gantry_kernel_symbol(const gantry_kernel *kernel);
/** The most threads that a block of this kernel can have. */
GANTRY_API uint32_t gantry_kernel_max_threads(const gantry_kernel *kernel);
/** Whether code in the kernel's program calls printf. */
GANTRY_API int gantry_kernel_prints(const gantry_kernel *kernel);
/** How many blocks of `threads` the device runs at once, which is the most that a cooperative launch may have. */
GANTRY_API gantry_error *gantry_kernel_resident_blocks(uint32_t *out, gantry_kernel *kernel, uint32_t threads,
                                                       size_t shared_bytes);

/** A device function that the options' `functions` named; linkers drop the others. */
GANTRY_API gantry_error *gantry_program_function(gantry_function **out, gantry_program *program, const char *name);
GANTRY_API void gantry_function_free(gantry_function *function);
/** What a function pointer holds on the device, for tables of them. It means nothing to another program. */
GANTRY_API uint64_t gantry_function_address(const gantry_function *function);

GANTRY_API gantry_error *gantry_program_variable(gantry_variable **out, gantry_program *program, const char *name);
GANTRY_API void gantry_variable_free(gantry_variable *variable);
/** The variable's type and size. Lasts as long as the variable. */
GANTRY_API const gantry_symbol *gantry_variable_symbol(const gantry_variable *variable);
GANTRY_API uint64_t gantry_variable_address(const gantry_variable *variable);
/** Copy `size` bytes at the byte `offset`, after all earlier work. A range beyond the variable is refused,
 * and so is a write to one that is known to be const. */
GANTRY_API gantry_error *gantry_variable_write(gantry_variable *variable, size_t offset, const void *data, size_t size);
GANTRY_API gantry_error *gantry_variable_read(void *data, gantry_variable *variable, size_t offset, size_t size);
/** Sets the whole variable, converting and checking `value` as a launch does. Host arrays are refused. */
GANTRY_API gantry_error *gantry_variable_set(gantry_variable *variable, const gantry_arg *value);

/* ---- Launches ---- */

enum gantry_launch_flag {
    GANTRY_WAIT = 1, /**< return when the kernel has finished, and report its fault */
    /** Run all blocks at once, for grid.sync(). Implied where the kernel's own PTX has one. */
    GANTRY_COOPERATIVE = 2
};

typedef struct gantry_launch_options {
    uint32_t version;
    uint32_t flags;             /**< of enum gantry_launch_flag */
    uint32_t grid[3], block[3]; /**< each at least 1 */
    size_t shared_bytes;        /**< dynamic shared memory; more than 48 KiB is opted into */
    gantry_stream *stream;      /**< NULL is the default stream */
    double timeout;             /**< seconds until the device is cancelled; 0 is no limit, and any other waits */
    /* Since version 2. */
    /** Unless 0, asks for at least this many threads along x, in place of `grid`, which must be left at 1. A `block`
     * that is left at 1 is chosen for the best occupancy. The kernel must check its index, as the last block is whole.
     */
    uint64_t elements;
    uint32_t cluster[3]; /**< blocks in a cluster, which divide the grid; all 0 for none, or for the kernel's own */
} gantry_launch_options;
#define GANTRY_LAUNCH_OPTIONS_INIT {2, 0, {1, 1, 1}, {1, 1, 1}, 0, NULL, 0, 0, {0, 0, 0}}

/** Checks the shape and the arguments against the kernel, then queues it. With GANTRY_WAIT, a timeout or a host array
 * it also waits; otherwise a fault is reported by a later call. NULL `options` launch one thread.
 * It runs in the context of its stream. Without one, that is the thread's current context if it is on the program's
 * device, or else the program's. A program has one set of variables, whichever context launches it.
 * Ownership: arguments are read before the call returns, and handles may be freed right after it. */
GANTRY_API gantry_error *gantry_launch(gantry_kernel *kernel, const gantry_launch_options *options,
                                       const gantry_arg *args, size_t count);

/** The grid and the block that a launch with these options would have, after the same checks. */
GANTRY_API gantry_error *gantry_launch_shape(uint32_t grid[3], uint32_t block[3], gantry_kernel *kernel,
                                             const gantry_launch_options *options);

/* ---- Sequences ----
 * Steps are checked once, when they are added or changed, and run in order as one CUDA graph. They count from 0. A step
 * or a change that is refused leaves the sequence as it was, and a change does not touch runs that are already queued.
 * Ownership: a sequence keeps its kernels, buffers and variables alive. Host arrays in copies, and other libraries'
 * memory, are borrowed for as long as a step names them. */

GANTRY_API gantry_error *gantry_sequence_new(gantry_sequence **out, gantry_device *device);
/** Waits for queued work. */
GANTRY_API void gantry_sequence_free(gantry_sequence *sequence);
/** The number of steps, and so the index of the next. */
GANTRY_API size_t gantry_sequence_length(gantry_sequence *sequence);
/** Adds a launch. Its options may have no stream, timeout or GANTRY_WAIT, and its arguments no host array or variable.
 */
GANTRY_API gantry_error *gantry_sequence_add_launch(gantry_sequence *sequence, gantry_kernel *kernel,
                                                    const gantry_launch_options *options, const gantry_arg *args,
                                                    size_t count);
/** Adds a copy. A host array is read or written at each run. */
GANTRY_API gantry_error *gantry_sequence_add_copy(gantry_sequence *sequence, const gantry_arg *to,
                                                  const gantry_arg *from, size_t size);
GANTRY_API gantry_error *gantry_sequence_add_clear(gantry_sequence *sequence, const gantry_arg *to, size_t size);
/** Changes the argument `index` of a step. A copy has two, `to` and `from`, and a clear has one. */
GANTRY_API gantry_error *gantry_sequence_set(gantry_sequence *sequence, size_t step, size_t index,
                                             const gantry_arg *value);
/** Puts `buffer` wherever a step has `old`, at the same offsets. */
GANTRY_API gantry_error *gantry_sequence_replace(gantry_sequence *sequence, gantry_buffer *old, gantry_buffer *buffer);
/** Queues all steps on `stream`. `flags` is 0 or GANTRY_WAIT, and `timeout` is as for a launch. With a host array in a
 * copy it always waits. */
GANTRY_API gantry_error *gantry_sequence_run(gantry_sequence *sequence, gantry_stream *stream, uint32_t flags,
                                             double timeout);

/* ---- The doctor ---- */

typedef enum gantry_health {
    GANTRY_HEALTH_OK = 1,
    GANTRY_HEALTH_MISSING = 2, /**< not installed; what needs it is refused, and the rest works */
    GANTRY_HEALTH_BROKEN = 3   /**< present, but it does not work */
} gantry_health;

typedef struct gantry_finding {
    /** "gpu driver", "gpu:N", "cpu", "nvrtc", "headers", "nvcc", "nvjitlink", "device runtime", "clang" or "cache" */
    const char *topic;
    gantry_health health;
    const char *detail; /**< the version or model, or what is wrong */
    const char *path;   /**< where it was found, or NULL */
    const char *fix;    /**< what to do, or NULL */
} gantry_finding;

typedef struct gantry_report {
    size_t count;
    const gantry_finding *const *findings;
} gantry_report;

/** Looks for drivers, devices and compilers. What is missing or broken is a finding, not an error.
 * Ownership: `*out` and all that it points to go to gantry_report_free(). */
GANTRY_API gantry_error *gantry_doctor(const gantry_report **out);
GANTRY_API void gantry_report_free(const gantry_report *report);

#ifdef __cplusplus
}
#endif

#endif
