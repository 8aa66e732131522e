/* Symbol resolution, for a GPU and the CPU alike: which units take part, which definition each name means, and one
 * module merged from all their PTX. It compiles nothing, and reads only declarations. docs/linking.md has the rules.
 * A result lives in the arena given, points into the images, and is immutable. */
#pragma once

#include "image/image.h"

/* A symbol by its source name ("ns::scale<float>", "blend(float, float)", "blend") or its mangled one. */
struct link_name {
    enum ptx_symbol_kind kind;
    const char *name;
};

/* A zeroed struct links whatever it is given, for no device in particular. */
struct link_options {
    uint32_t sm;             /* the device's architecture; 0 takes each unit's most portable code */
    uint32_t ptx_version;    /* the newest PTX that can be compiled, as 10 * major + minor; 0 for any */
    bool needs_ptx;          /* no machine code and no LTO-IR will do: the CPU, or the PTX of `gantry link` */
    bool has_device_runtime; /* the device implements child launches itself */
    bool strict;             /* as NVIDIA's driver: nothing is tidied or forgiven, and an input twice is a duplicate */
    bool partial; /* for `gantry inspect`: all units take part, needs are only listed, and no parts are made */

    /* Libraries (archives, shared libraries, executables) give the units that are needed, and those that hold a
     * `wanted` name. Unless a kernel is wanted, they also give every unit with a kernel that links, and more where
     * docs/linking.md says so. A wanted name that nothing holds is no error here: link_find() reports it. */
    const struct link_name *wanted;
    uint32_t wanted_count;
    /* The device functions whose addresses go into the table, in this order. Static ones may be named too. */
    const char *const *functions;
    uint32_t function_count;
};

/* Something to hand to a driver or to a GPU's linker. */
struct link_part {
    enum image_format format; /* IMAGE_PTX, IMAGE_CUBIN or IMAGE_LTO_IR, which may be wrapped in a fatbin */
    const char *name;
    const char *bytes; /* a NUL follows PTX, outside `size` */
    size_t size;
    bool standalone; /* a finished cubin: no linker takes it, so load it as a module of its own */
};

/* A kernel, function or variable that the program defines. */
struct link_symbol {
    const char *name;                     /* in the linked code, for cuModuleGetFunction and cuModuleGetGlobal */
    const struct ptx_symbol *declaration; /* demangle its `name`: the one above differs for a static that clashed */
    const struct image_unit *unit;
    uint32_t image;          /* an index into the images given */
    uint32_t part;           /* an index into the parts */
    bool from_library;       /* for choosing a kernel where none is named */
    const char *reason;      /* among `left_out`: why it could not be linked */
    const gantry_error *why; /* the same with its place and remedy, for error_copy() */
};

/* A symbol that the program uses and does not define. */
struct link_need {
    const struct ptx_symbol *declaration;
    const struct image_unit *unit; /* the first that uses it */
    enum link_provider { LINK_BY_NOBODY, LINK_BY_DRIVER, LINK_BY_DEVICE_RUNTIME } provider;
};

struct link {
    /* At most one part is PTX, and it comes first. With `needs_ptx` it is the only part. */
    const struct link_part *parts;
    uint32_t part_count;
    bool needs_linker;            /* the parts that are not standalone must go through cuLink* or nvJitLink */
    bool needs_device_runtime;    /* add libcudadevrt.a there; never set with `has_device_runtime` */
    bool opaque;                  /* LTO-IR takes part, whose symbols are unknown here: ask the loaded module */
    uint32_t ptx_version, ptx_sm; /* of the PTX part */

    const struct link_symbol *symbols, *left_out; /* `left_out`: in libraries, and not in the program */
    uint32_t symbol_count, left_out_count;
    const struct link_need *needs;
    uint32_t need_count;

    /* A .global array of one u64 address for each of the options' `functions`; NULL without any. */
    const char *function_table;
    const struct link_symbol *const *functions;

    const struct link_lines *lines; /* private */
};

/* Source must have been compiled by now. Units of NVIDIA's device runtime among the images are set aside. */
gantry_error *link_images(const struct link **out, struct arena *arena, const struct image *const *images, size_t count,
                          const struct link_options *options);

/* The one symbol that a name means. The error for a miss lists the nearest names, or says why the symbol was left
 * out; that for an ambiguous name lists the candidates. Both are GANTRY_ERROR_NOT_FOUND, but for one left out. */
gantry_error *link_find(const struct link_symbol **out, const struct link *link, enum ptx_symbol_kind kind,
                        const char *name);

/* The input and the line that a line of the PTX part came from. The line is 0 for one that the linker wrote. */
struct place link_place(const struct link *link, uint32_t line);
/* Takes over an error whose line is one of the PTX part, and returns it placed in the input. */
gantry_error *link_place_error(const struct link *link, gantry_error *error);

/* Who defines a symbol that no input needs to define: vprintf, malloc, cudaLaunchDeviceV2, ... */
enum link_provider link_provider(const char *symbol);
