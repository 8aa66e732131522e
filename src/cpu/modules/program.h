/* A program is parsed PTX that is fit to load. It belongs to no context. */
#pragma once

#include "base/map.h"
#include "cpu/core/driver.h"
#include "cpu/exec/exec.h"

struct image;
struct link;

enum { DEVICE_SM = 90 };

struct program {
    size_t references;
    struct arena arena;
    const struct ptx_module *ptx;
    struct cache_key digest;
    struct map kernels, variables; /* by name: struct ptx_func, struct ptx_var */
    LIST(const struct ptx_func *) kernel_list;
    uint64_t *const_offsets; /* by ptx_var.index */
    uint64_t const_size;
};

/* Parses PTX, and refuses a target above the device's. Neither this nor the next needs the lock. */
gantry_error *program_parse(const struct ptx_module **out, struct arena *arena, const char *name, const char *text,
                            size_t length);
/* Merges the images' PTX into one part. */
CUresult program_link(const struct link **out, struct arena *arena, const struct image *const *images, size_t count);

/* From an image in memory or, if that is NULL, from a file. Lets go of the lock. */
CUresult program_load(struct program **out, const void *image, const char *path, unsigned option_count,
                      const CUjit_option *options, void **values);
/* Accepts NULL. */
void program_release(struct program *program);
/* Fails with CUDA_ERROR_NOT_FOUND. */
CUresult program_kernel(const struct ptx_func **out, const struct program *program, const char *name);

static inline bool is_image_reference(const struct ptx_var *var)
{
    return ptx_type_class(var->type) == PTX_OPAQUE_TYPE && var->space != PTX_PARAM && var->space != PTX_REG;
}

/* Whether a module gives the variable memory. As on a GPU, an extern that nothing defines gets its own. */
static inline bool has_storage(const struct ptx_var *var)
{
    return (var->space == PTX_GLOBAL || var->space == PTX_CONST) && !is_image_reference(var);
}
