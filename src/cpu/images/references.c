/* Texture and surface references: variables of a module that the program binds to memory.
 *
 * A launch must see a reference as it was when the launch was queued. So a change first waits for the context's work,
 * and then rewrites the one entry that kernels read. */
#include "cpu/images/table.h"
#include "cpu/modules/module.h"
#include "cpu/streams/stream.h"

struct reference {
    struct object object;
    struct ring link;   /* in images.references */
    const void *module; /* NULL for one from cuTexRefCreate */
    const char *name;
    struct image_entry *entry; /* NULL likewise */

    bool bound;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC texture;
    CUarray_format format;
    unsigned channels;
};

static const struct object_type texture_type = {.name = "texture reference"};
static const struct object_type surface_type = {.name = "surface reference"};

static struct reference *reference_new(const struct object_type *type, struct context *context)
{
    struct reference *reference = object_new(type, sizeof *reference, context);
    if (!reference)
        return NULL;
    reference->format = CU_AD_FORMAT_FLOAT;
    reference->channels = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        reference->texture.addressMode[axis] = CU_TR_ADDRESS_MODE_CLAMP;
    return reference;
}

gantry_error *images_add_reference(uint64_t *handle, struct images *images, const void *module,
                                   const struct ptx_var *var)
{
    *handle = 0;
    if (var->type == PTX_SAMPLERREF)
        return NULL; /* no call can set one, and kernels that use one are refused */
    bool surface = var->type == PTX_SURFREF;
    struct reference *reference = reference_new(surface ? &surface_type : &texture_type, NULL);
    if (!reference || !(reference->entry = entry_new(images, NULL, ENTRY_REFERENCE,
                                                     &(struct lanes_image){.surface = surface, .reference = true}))) {
        object_close(reference);
        return error_no_memory();
    }
    reference->module = module;
    reference->name = var->name;
    ring_append(&images->references, &reference->link);
    *handle = reference->entry->handle;
    return NULL;
}

static void reference_close(struct images *images, struct reference *reference)
{
    ring_remove(&reference->link);
    entry_free(images, NULL, reference->entry);
    object_close(reference);
}

void images_forget_module(struct images *images, const void *module)
{
    ring_foreach(link, &images->references) {
        struct reference *reference = CONTAINER_OF(link, struct reference, link);
        if (reference->module == module)
            reference_close(images, reference);
    }
}

void references_close_all(struct images *images)
{
    ring_foreach(link, &images->references)
        reference_close(images, CONTAINER_OF(link, struct reference, link));
}

static CUresult find_by_name(void **out, const struct object_type *type, CUmodule handle, const char *name)
{
    struct module *module = NULL;
    CUresult status = module_find(&module, handle);
    if (status)
        return status;
    if (!out || !name)
        return CUDA_ERROR_INVALID_VALUE;
    ring_foreach(link, &module->object.context->images->references) {
        struct reference *reference = CONTAINER_OF(link, struct reference, link);
        if (reference->module == handle && reference->object.type == type && strcmp(reference->name, name) == 0) {
            *out = reference->object.handle;
            return CUDA_SUCCESS;
        }
    }
    return REFUSE(CUDA_ERROR_NOT_FOUND, "the module has no %s named %s", type->name, name);
}

/* Copies the reference, for a call that reads it or that will hand a changed copy to update(). */
static CUresult fetch(struct reference *out, const struct object_type *type, const void *handle)
{
    const struct reference *reference = object_find(type, handle);
    if (!reference)
        return CUDA_ERROR_INVALID_HANDLE;
    *out = *reference;
    return CUDA_SUCCESS;
}

/* As fetch(), once no launch can be using the reference. Lets go of the lock. */
static CUresult fetch_to_change(struct reference *out, const struct object_type *type, const void *handle)
{
    CUresult status = fetch(out, type, handle);
    const struct module *module = status ? NULL : object_peek(&module_type, out->module);
    if (!module)
        return status;
    context_wait(module->object.context);
    return fetch(out, type, handle);
}

static CUresult describe(struct lanes_image *out, const struct reference *reference)
{
    *out = (struct lanes_image){.surface = reference->object.type == &surface_type};
    if (!reference->bound)
        return CUDA_SUCCESS;
    if (out->surface)
        return describe_surface(out, reference->resource.res.array.hArray);
    CUDA_RESOURCE_DESC resource = reference->resource;
    if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
        resource.res.linear.format = reference->format;
        resource.res.linear.numChannels = reference->channels;
    }
    CUresult status = describe_resource(out, &resource);
    if (!status)
        describe_sampler(out, &reference->texture);
    return status;
}

static void store(const struct reference *changed, const struct lanes_image *image)
{
    struct reference *reference = object_peek(changed->object.type, changed->object.handle);
    *reference = *changed;
    if (!reference->entry)
        return;
    reference->entry->image = *image;
    reference->entry->image.reference = true;
}

/* For a new setting. What the reference was bound to may have gone, which is no fault of this call. */
static CUresult update(const struct reference *changed)
{
    struct lanes_image image;
    CUresult status = check_texture_flags(changed->texture.flags);
    if (status)
        return status;
    if (describe(&image, changed))
        image = (struct lanes_image){0};
    store(changed, &image);
    return CUDA_SUCCESS;
}

static CUresult bind_to(struct reference *changed, CUDA_RESOURCE_DESC resource)
{
    struct lanes_image image;
    changed->bound = true;
    changed->resource = resource;
    CUresult status = describe(&image, changed);
    if (!status)
        store(changed, &image);
    return status;
}

static CUresult bind_array(struct reference *changed, const struct array *array, CUDA_RESOURCE_DESC resource,
                           unsigned flags)
{
    if (flags & ~CU_TRSA_OVERRIDE_FORMAT)
        return CUDA_ERROR_INVALID_VALUE;
    if (flags) {
        changed->format = array->descriptor.Format;
        changed->channels = array->descriptor.NumChannels;
    }
    return bind_to(changed, resource);
}

static CUresult fetch_bound(struct reference *out, const struct object_type *type, const void *handle, unsigned types)
{
    CUresult status = fetch(out, type, handle);
    if (status || (out->bound && types & 1U << out->resource.resType))
        return status;
    return REFUSE(CUDA_ERROR_INVALID_VALUE, "the %s is not bound to that kind of memory", type->name);
}

CUresult cuModuleGetTexRef(CUtexref *out, CUmodule module, const char *name)
{
    return find_by_name((void **)out, &texture_type, module, name);
}

CUresult cuModuleGetSurfRef(CUsurfref *out, CUmodule module, const char *name)
{
    return find_by_name((void **)out, &surface_type, module, name);
}

CUresult cuTexRefCreate(CUtexref *out)
{
    struct context *context = NULL;
    CUresult status = context_current(&context);
    if (status || !out)
        return status ? status : CUDA_ERROR_INVALID_VALUE;
    struct reference *reference = reference_new(&texture_type, context);
    return reference ? ANSWER(out, reference->object.handle) : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuTexRefDestroy(CUtexref handle)
{
    struct reference *reference = object_find(&texture_type, handle);
    if (!reference)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!reference->module)
        object_close(reference);
    return CUDA_SUCCESS;
}

/* A kernel finds its module's references by itself. */
CUresult cuParamSetTexRef(CUfunction function, int unit, CUtexref handle)
{
    (void)unit;
    if (!object_find(&function_type, function))
        return CUDA_ERROR_INVALID_HANDLE;
    return object_find(&texture_type, handle) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuTexRefSetArray(CUtexref handle, CUarray to, unsigned flags)
{
    struct reference reference;
    struct array *array = NULL;
    CUresult status;
    if ((status = fetch_to_change(&reference, &texture_type, handle)) || (status = array_find(&array, to)))
        return status;
    return bind_array(&reference, array, (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_ARRAY, {.array = {to}}, 0}, flags);
}

CUresult cuTexRefSetMipmappedArray(CUtexref handle, CUmipmappedArray to, unsigned flags)
{
    struct reference reference;
    struct array *array = NULL;
    CUresult status;
    if ((status = fetch_to_change(&reference, &texture_type, handle)) || (status = mipmapped_array_find(&array, to)))
        return status;
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, {.mipmap = {to}}, 0};
    return bind_array(&reference, array, resource, flags);
}

CUresult cuTexRefSetAddress_v2(size_t *offset_out, CUtexref handle, CUdeviceptr address, size_t size)
{
    struct reference reference;
    CUresult status = fetch_to_change(&reference, &texture_type, handle);
    if (status)
        return status;
    size_t offset = address % TEXTURE_ALIGNMENT;
    if (offset && !offset_out)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the address is not aligned, and the caller takes no offset");
    if (offset_out)
        *offset_out = offset;
    if (!address) {
        reference.bound = false;
        return update(&reference);
    }
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_LINEAR};
    resource.res.linear.devPtr = address - offset;
    resource.res.linear.sizeInBytes = MIN(size, SIZE_MAX - offset) + offset;
    return bind_to(&reference, resource);
}

CUresult cuTexRefSetAddress2D_v3(CUtexref handle, const CUDA_ARRAY_DESCRIPTOR *shape, CUdeviceptr address, size_t pitch)
{
    struct reference reference;
    CUresult status = fetch_to_change(&reference, &texture_type, handle);
    if (status || !shape)
        return status ? status : CUDA_ERROR_INVALID_VALUE;
    reference.format = shape->Format;
    reference.channels = shape->NumChannels;
    CUDA_RESOURCE_DESC resource = {
        .resType = CU_RESOURCE_TYPE_PITCH2D,
        .res.pitch2D = {address, shape->Format, shape->NumChannels, shape->Width, shape->Height, pitch}};
    return bind_to(&reference, resource);
}

CUresult cuTexRefSetAddress2D_v2(CUtexref handle, const CUDA_ARRAY_DESCRIPTOR *shape, CUdeviceptr address, size_t pitch)
{
    return cuTexRefSetAddress2D_v3(handle, shape, address, pitch);
}

CUresult cuTexRefSetFormat(CUtexref handle, CUarray_format name, int channels)
{
    struct reference reference;
    struct image_format format;
    CUresult status;
    if ((status = fetch_to_change(&reference, &texture_type, handle)) ||
        (status = format_parse(&format, name, channels)))
        return status;
    reference.format = name;
    reference.channels = channels;
    return update(&reference);
}

/* Sets `size` bytes of the reference's CUDA_TEXTURE_DESC. */
static CUresult set_sampler(CUtexref handle, size_t offset, const void *value, size_t size)
{
    struct reference reference;
    CUresult status = fetch_to_change(&reference, &texture_type, handle);
    if (status || !value)
        return status ? status : CUDA_ERROR_INVALID_VALUE;
    memcpy((char *)&reference.texture + offset, value, size);
    return update(&reference);
}

static CUresult get_sampler(CUtexref handle, size_t offset, void *out, size_t size)
{
    struct reference reference;
    CUresult status = fetch(&reference, &texture_type, handle);
    if (status || !out)
        return status ? status : CUDA_ERROR_INVALID_VALUE;
    memcpy(out, (const char *)&reference.texture + offset, size);
    return CUDA_SUCCESS;
}

#define SETTING(member, pointer) offsetof(CUDA_TEXTURE_DESC, member), pointer, sizeof((CUDA_TEXTURE_DESC){0}.member)

CUresult cuTexRefSetAddressMode(CUtexref handle, int axis, CUaddress_mode mode)
{
    if (axis < 0 || axis > 2)
        return CUDA_ERROR_INVALID_VALUE;
    return set_sampler(handle, offsetof(CUDA_TEXTURE_DESC, addressMode) + axis * sizeof mode, &mode, sizeof mode);
}

CUresult cuTexRefGetAddressMode(CUaddress_mode *out, CUtexref handle, int axis)
{
    if (axis < 0 || axis > 2)
        return CUDA_ERROR_INVALID_VALUE;
    return get_sampler(handle, offsetof(CUDA_TEXTURE_DESC, addressMode) + axis * sizeof *out, out, sizeof *out);
}

CUresult cuTexRefSetFilterMode(CUtexref handle, CUfilter_mode mode)
{
    return set_sampler(handle, SETTING(filterMode, &mode));
}

CUresult cuTexRefGetFilterMode(CUfilter_mode *out, CUtexref handle)
{
    return get_sampler(handle, SETTING(filterMode, out));
}

CUresult cuTexRefSetMipmapFilterMode(CUtexref handle, CUfilter_mode mode)
{
    return set_sampler(handle, SETTING(mipmapFilterMode, &mode));
}

CUresult cuTexRefGetMipmapFilterMode(CUfilter_mode *out, CUtexref handle)
{
    return get_sampler(handle, SETTING(mipmapFilterMode, out));
}

CUresult cuTexRefSetMipmapLevelBias(CUtexref handle, float bias)
{
    return set_sampler(handle, SETTING(mipmapLevelBias, &bias));
}

CUresult cuTexRefGetMipmapLevelBias(float *out, CUtexref handle)
{
    return get_sampler(handle, SETTING(mipmapLevelBias, out));
}

CUresult cuTexRefSetMipmapLevelClamp(CUtexref handle, float least, float most)
{
    CUresult status = set_sampler(handle, SETTING(minMipmapLevelClamp, &least));
    return status ? status : set_sampler(handle, SETTING(maxMipmapLevelClamp, &most));
}

CUresult cuTexRefGetMipmapLevelClamp(float *least, float *most, CUtexref handle)
{
    CUresult status = get_sampler(handle, SETTING(minMipmapLevelClamp, least));
    return status ? status : get_sampler(handle, SETTING(maxMipmapLevelClamp, most));
}

CUresult cuTexRefSetMaxAnisotropy(CUtexref handle, unsigned ratio)
{
    return set_sampler(handle, SETTING(maxAnisotropy, &ratio));
}

CUresult cuTexRefGetMaxAnisotropy(int *out, CUtexref handle)
{
    return get_sampler(handle, SETTING(maxAnisotropy, out));
}

CUresult cuTexRefSetBorderColor(CUtexref handle, float *colour)
{
    return set_sampler(handle, SETTING(borderColor, colour));
}

CUresult cuTexRefGetBorderColor(float *out, CUtexref handle)
{
    return get_sampler(handle, SETTING(borderColor, out));
}

CUresult cuTexRefSetFlags(CUtexref handle, unsigned flags)
{
    return set_sampler(handle, SETTING(flags, &flags));
}

CUresult cuTexRefGetFlags(unsigned *out, CUtexref handle)
{
    return get_sampler(handle, SETTING(flags, out));
}

CUresult cuTexRefGetFormat(CUarray_format *format, int *channels, CUtexref handle)
{
    struct reference reference;
    CUresult status = fetch(&reference, &texture_type, handle);
    if (!status && format)
        *format = reference.format;
    if (!status && channels)
        *channels = reference.channels;
    return status;
}

CUresult cuTexRefGetAddress_v2(CUdeviceptr *out, CUtexref handle)
{
    struct reference reference;
    unsigned types = 1U << CU_RESOURCE_TYPE_LINEAR | 1U << CU_RESOURCE_TYPE_PITCH2D;
    CUresult status = fetch_bound(&reference, &texture_type, handle, types);
    return status ? status : ANSWER(out, reference.resource.res.linear.devPtr); /* both kinds begin alike */
}

CUresult cuTexRefGetArray(CUarray *out, CUtexref handle)
{
    struct reference reference;
    CUresult status = fetch_bound(&reference, &texture_type, handle, 1U << CU_RESOURCE_TYPE_ARRAY);
    return status ? status : ANSWER(out, reference.resource.res.array.hArray);
}

CUresult cuTexRefGetMipmappedArray(CUmipmappedArray *out, CUtexref handle)
{
    struct reference reference;
    CUresult status = fetch_bound(&reference, &texture_type, handle, 1U << CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
    return status ? status : ANSWER(out, reference.resource.res.mipmap.hMipmappedArray);
}

CUresult cuSurfRefSetArray(CUsurfref handle, CUarray to, unsigned flags)
{
    struct reference reference;
    struct array *array = NULL;
    CUresult status;
    if ((status = fetch_to_change(&reference, &surface_type, handle)) || (status = array_find(&array, to)))
        return status;
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (!(array->descriptor.Flags & CUDA_ARRAY3D_SURFACE_LDST))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the array was made without CUDA_ARRAY3D_SURFACE_LDST");
    return bind_to(&reference, (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_ARRAY, {.array = {to}}, 0});
}

CUresult cuSurfRefGetArray(CUarray *out, CUsurfref handle)
{
    struct reference reference;
    CUresult status = fetch_bound(&reference, &surface_type, handle, 1U << CU_RESOURCE_TYPE_ARRAY);
    return status ? status : ANSWER(out, reference.resource.res.array.hArray);
}
