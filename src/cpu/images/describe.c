#include "cpu/images/describe.h"

enum { MAX_PITCHED_WIDTH = 131072, MAX_PITCHED_HEIGHT = 65000, MAX_PITCH = (1 << 21) - TEXTURE_PITCH_ALIGNMENT };
enum { MAX_FLAGS = 2 * CU_TRSF_SEAMLESS_CUBEMAP - 1 };

static CUresult describe_memory(struct lanes_image *out, CUdeviceptr address, CUarray_format format, unsigned channels)
{
    *out = (struct lanes_image){.level_count = 1, .levels = {address}};
    if (!address || address % TEXTURE_ALIGNMENT)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "a texture's address must be a multiple of %d", TEXTURE_ALIGNMENT);
    return format_parse(&out->format, format, channels);
}

size_t linear_width_limit(struct image_format format)
{
    return MIN(UINT64_C(1) << 30, (UINT64_C(1) << 32) / image_element_size(format));
}

static CUresult describe_linear(struct lanes_image *out, const CUDA_RESOURCE_DESC *resource)
{
    CUresult status = describe_memory(out, resource->res.linear.devPtr, resource->res.linear.format,
                                      resource->res.linear.numChannels);
    if (status)
        return status;
    size_t width = resource->res.linear.sizeInBytes / image_element_size(out->format);
    if (out->format.number == IMAGE_UNORM || out->format.number == IMAGE_SNORM)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "linear memory cannot have a normalised format");
    if (width > linear_width_limit(out->format))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "a texture cannot have %zu elements", width);
    out->buffer = true;
    out->shape.axes = 1;
    out->size[0] = width;
    out->size[1] = out->size[2] = 1;
    return CUDA_SUCCESS;
}

static CUresult describe_pitched(struct lanes_image *out, const CUDA_RESOURCE_DESC *resource)
{
    size_t width = resource->res.pitch2D.width, height = resource->res.pitch2D.height;
    size_t pitch = resource->res.pitch2D.pitchInBytes;
    CUresult status = describe_memory(out, resource->res.pitch2D.devPtr, resource->res.pitch2D.format,
                                      resource->res.pitch2D.numChannels);
    if (status)
        return status;
    if (width > MAX_PITCHED_WIDTH || height > MAX_PITCHED_HEIGHT)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "a pitched texture cannot be %zu by %zu", width, height);
    if (pitch % TEXTURE_PITCH_ALIGNMENT || pitch > MAX_PITCH)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the pitch is %zu: it must be a multiple of %d, at most %d", pitch,
                      TEXTURE_PITCH_ALIGNMENT, MAX_PITCH);
    out->shape.axes = 2;
    out->size[0] = width;
    out->size[1] = height;
    out->size[2] = 1;
    out->pitch = pitch;
    return CUDA_SUCCESS;
}

CUresult describe_resource(struct lanes_image *out, const CUDA_RESOURCE_DESC *resource)
{
    struct array *array = NULL;
    CUresult status;
    if (resource->flags)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "a resource's flags must be zero");
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_LINEAR:
        return describe_linear(out, resource);
    case CU_RESOURCE_TYPE_PITCH2D:
        return describe_pitched(out, resource);
    case CU_RESOURCE_TYPE_ARRAY:
        status = array_find(&array, resource->res.array.hArray);
        break;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        status = mipmapped_array_find(&array, resource->res.mipmap.hMipmappedArray);
        break;
    default:
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "%d is no type of resource", resource->resType);
    }
    if (status)
        return CUDA_ERROR_INVALID_VALUE;
    *out = array->image;
    return CUDA_SUCCESS;
}

CUresult describe_surface(struct lanes_image *out, CUarray handle)
{
    struct array *array = NULL;
    if (array_find(&array, handle))
        return CUDA_ERROR_INVALID_VALUE;
    *out = array->image;
    out->surface = true;
    return CUDA_SUCCESS;
}

static CUresult view_format(struct lanes_image *image, CUresourceViewFormat name)
{
    struct image_format format;
    CUresult status = format_parse_view(&format, name);
    if (status)
        return status;
    if (image_element_size(format) != image_element_size(image->format))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "a view cannot change the size of an element");
    image->format = format;
    return CUDA_SUCCESS;
}

CUresult describe_view(struct lanes_image *image, const CUDA_RESOURCE_VIEW_DESC *view)
{
    CUresult status = view_format(image, view->format);
    if (status)
        return status;
    bool has_depth = image->shape.axes == 3 || image->shape.layered || image->shape.cube;
    if (view->width != image->size[0] || view->height != (image->shape.axes > 1 ? image->size[1] : 0) ||
        view->depth != (has_depth ? image->size[2] : 0))
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "a view must have the size of its array");
    unsigned faces = image->shape.cube ? IMAGE_CUBE_FACES : 1;
    unsigned layers = image->shape.layered ? image->size[2] / faces : 1;
    if (view->firstMipmapLevel > view->lastMipmapLevel || view->lastMipmapLevel >= image->level_count ||
        view->firstLayer > view->lastLayer || view->lastLayer >= layers)
        return REFUSE(CUDA_ERROR_INVALID_VALUE, "the array lacks levels or layers that the view names");

    const struct lanes_image whole = *image;
    image->level_count = view->lastMipmapLevel - view->firstMipmapLevel + 1;
    for (unsigned i = 0; i < image->level_count; i++) {
        unsigned level = view->firstMipmapLevel + i;
        uint64_t layer_size = (uint64_t)image_element_size(whole.format) * faces *
                              image_level_size(whole.shape, whole.size, 0, level) *
                              image_level_size(whole.shape, whole.size, 1, level);
        image->levels[i] = whole.levels[level] + view->firstLayer * layer_size;
    }
    for (unsigned axis = 0; axis < 3; axis++)
        image->size[axis] = image_level_size(whole.shape, whole.size, axis, view->firstMipmapLevel);
    if (image->shape.layered)
        image->size[2] = (view->lastLayer - view->firstLayer + 1) * faces;
    return CUDA_SUCCESS;
}

CUresult check_texture_flags(unsigned flags)
{
    return flags > MAX_FLAGS ? REFUSE(CUDA_ERROR_INVALID_VALUE, "%#x are no flags for a texture", flags) : CUDA_SUCCESS;
}

void describe_sampler(struct lanes_image *image, const CUDA_TEXTURE_DESC *texture)
{
    struct image_format *format = &image->format;
    if (!(texture->flags & CU_TRSF_READ_AS_INTEGER) && format->channel_size < 4 && format->number <= IMAGE_SIGNED)
        format->number = format->number == IMAGE_SIGNED ? IMAGE_SNORM : IMAGE_UNORM;

    struct image_sampler *sampler = &image->sampler;
    *sampler = (struct image_sampler){
        .normalized = sampler->normalized || image->shape.cube || texture->flags & CU_TRSF_NORMALIZED_COORDINATES,
        .linear = texture->filterMode == CU_TR_FILTER_MODE_LINEAR,
        .srgb = texture->flags & CU_TRSF_SRGB && format->number == IMAGE_UNORM && format->channel_size == 1,
        .seamless = texture->flags & CU_TRSF_SEAMLESS_CUBEMAP,
        .linear_levels = texture->mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR,
        .bias = texture->mipmapLevelBias,
        .min_level = texture->minMipmapLevelClamp,
        .max_level = texture->maxMipmapLevelClamp,
    };
    bool may_repeat = texture->flags & CU_TRSF_NORMALIZED_COORDINATES || image->shape.cube;
    for (unsigned axis = 0; axis < 3; axis++) {
        enum image_address_mode mode = texture->addressMode[axis] & IMAGE_BORDER;
        sampler->address_modes[axis] = may_repeat || mode == IMAGE_BORDER ? mode : IMAGE_CLAMP;
    }
    if (image->shape.axes == 1 && image->shape.layered)
        sampler->address_modes[1] = IMAGE_CLAMP; /* a plain 1D texture, in contrast, has a border above and below */
    memcpy(sampler->border, texture->borderColor, sizeof sampler->border);
}
