/* Arrays, textures and surfaces, as the rest of the driver sees them. This folder also defines their entry points:
 * cuArray*, cuMipmappedArray*, cuTexObject*, cuSurfObject*, cuTexRef*, cuSurfRef*, cuModuleGetTexRef and SurfRef,
 * cuParamSetTexRef, cuDeviceGetTexture1DLinearMaxWidth, and the copies with an A in their name (cuMemcpyHtoA...).
 * Every function but images_find() needs the driver's lock. */
#pragma once

#include "cpu/exec/exec.h"

struct CUarray_st;

/* What one context owns of all these. */
struct images;

/* NULL when memory ran out. */
struct images *images_new(void);
/* No launch of the context may be running. The arrays' storage goes with the context's other memory. Accepts NULL. */
void images_free(struct images *images);

/* For exec_launch.find_image. It takes no lock. */
const struct lanes_image *images_find(struct images *images, uint64_t handle);

/* Where an array's elements are: in device memory, row after row, then slice after slice, without padding. */
struct array_storage {
    uint64_t address;
    size_t element_size;
    size_t row_size;     /* in bytes */
    size_t rows, slices; /* at least 1; layers and the faces of a cube are slices */
};

/* False for a handle that is no array. */
bool images_array_storage(struct array_storage *out, struct CUarray_st *handle);

/* A module that is being loaded calls this for each of its variables of type PTX_TEXREF, PTX_SURFREF or
 * PTX_SAMPLERREF, parameters apart, and puts `*handle` in exec_module.addresses. `module` is its CUmodule, and `var`
 * must last until images_forget_module(). */
gantry_error *images_add_reference(uint64_t *handle, struct images *images, const void *module,
                                   const struct ptx_var *var);
void images_forget_module(struct images *images, const void *module);
