/* A program on a device, and the handles to its symbols. Those live in the program, and share its reference count. */
#pragma once

#include "runtime/build/build.h"
#include "runtime/device/device.h"

struct gantry_program {
    struct tenant tenant;
    atomic_size_t references;
    /* An instance holds a template that was asked for after the load. Its owner counts its references. */
    gantry_program *owner;
    bool prints;
    bool rooted;        /* variables, function addresses, printf or the checker tie it to its context */
    const void **codes; /* what each of the modules was loaded from */
    CUmodule *modules;  /* the linked code, and then one for each part of the link: NULL unless it is standalone */
    uint32_t module_count;
    const struct link *first_link; /* that of the inputs, which after LTO is no longer the build's */
    gantry_function *functions;    /* for each that the options name */

    pthread_mutex_t lock; /* for the rest, and for the build's arenas */
    struct build build;
    void **handles;       /* for each symbol of the link: its gantry_kernel or gantry_variable, once asked for */
    CUlibrary *libraries; /* each module again, for launches in other contexts; NULL until the first */
    gantry_program *instances, *next_instance;
};

/* What a parameter takes without a closer look. Any other argument goes through pack_value(). */
struct shortcut {
    uint16_t kinds;            /* a bit for each gantry_arg_kind */
    uint16_t dtypes, elements; /* a bit for each gantry_dtype: of a number, and of what an address points to */
    uint8_t size;              /* of a number */
    bool is_float;
    int64_t least, most; /* of an integer */
    uint64_t misaligned; /* the bits that an address may not have */
};

struct gantry_kernel {
    gantry_program *program;
    struct tenant tenant; /* the program's, which holds the device */
    const gantry_symbol *symbol;
    const struct ptx_symbol *compiled;
    CUfunction function;
    /* For each parameter; NULL where the kernel needs more than a plain launch. */
    const struct shortcut *shortcuts;
    uint32_t max_threads;
    uint32_t own_cluster[3]; /* zeros unless its code fixes one */
    bool needs_cluster;
    size_t static_shared;
    atomic_size_t shared_allowed; /* dynamic, without a further opt-in */
    _Atomic uint64_t best_block;  /* the latest answer on occupancy: dynamic shared bytes << 32 | threads; or 0 */
    struct suspect suspect;
    const char *linked_name;
    uint32_t module;
};

struct gantry_function {
    gantry_program *program;
    const char *name;
    uint64_t address;
    const struct ptx_symbol *compiled;
    const char *declaration, *passing;
};

struct gantry_variable {
    gantry_program *program;
    const gantry_symbol *symbol;
    CUdeviceptr address;
};

/* Loads the program's inputs again, for one more kernel. Needs the program's lock. */
gantry_error *program_instantiate(gantry_program **out, gantry_program *program, const char *kernel);
/* Some variable that outlasts a launch and may change, or NULL. */
const gantry_symbol *program_state(const gantry_program *program);
/* An index into the modules. */
uint32_t program_module(const gantry_program *program, const struct link_symbol *symbol);
struct region variable_region(const gantry_variable *variable);
gantry_error *variable_check_writable(const gantry_variable *variable);
void program_retain(gantry_program *program);
/* The error for a driver call on the program's code, with a line of PTX traced to its input. */
RETURNS_ERROR gantry_error *program_error(gantry_program *program, CUresult result, const char *log);
