/* cuLink*: the inputs' PTX is merged, and the merged text stands where a GPU's driver gives a cubin. */
#include "base/alloc.h"
#include "base/file.h"
#include "cpu/core/context.h"
#include "cpu/modules/jit_options.h"
#include "cpu/modules/program.h"
#include "link/link.h"

#include <string.h>

struct input {
    const char *name;
    bool added; /* one that was refused defines nothing */
};

struct linker {
    struct object object;
    bool busy; /* a call is working on it without the lock */
    struct jit_options jit;
    struct arena arena;
    LIST(const struct image *) images;
    struct map defined; /* the struct input that gives each strong symbol of the PTX so far */
    bool clashed;
};

static void free_linker(struct object *object)
{
    arena_release(&((struct linker *)object)->arena);
}

static const struct object_type linker_type = {.name = "linker", .free = free_linker};

/* Lets go of the lock until end_work(). */
static CUresult begin_work(struct linker **out, CUlinkState handle)
{
    struct linker *linker = *out = object_find(&linker_type, handle);
    if (!linker)
        return CUDA_ERROR_INVALID_HANDLE;
    if (linker->busy)
        return REFUSE(CUDA_ERROR_ILLEGAL_STATE, "another thread is using the linker");
    linker->busy = true;
    object_retain(linker);
    driver_unlock();
    return CUDA_SUCCESS;
}

static CUresult end_work(struct linker *linker, CUresult status)
{
    jit_options_finish(&linker->jit, status);
    driver_lock();
    linker->busy = false;
    object_release(linker);
    return status;
}

CUresult cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values, CUlinkState *handle)
{
    struct context *context = NULL;
    struct jit_options jit;
    CUresult status = handle ? context_current(&context) : CUDA_ERROR_INVALID_VALUE;
    if (status || (status = jit_options_read(&jit, count, options, values)))
        return status;
    struct linker *linker = object_new(&linker_type, sizeof *linker, NULL);
    if (!linker)
        return CUDA_ERROR_OUT_OF_MEMORY;
    linker->jit = jit;
    return ANSWER(handle, linker->object.handle);
}

CUresult cuLinkDestroy(CUlinkState handle)
{
    struct linker *linker = object_find(&linker_type, handle);
    object_close(linker);
    return linker ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult define(struct linker *linker, struct input *input, const char *symbol)
{
    size_t length = strlen(symbol);
    const char *key = arena_strndup(&linker->arena, symbol, length);
    void **slot = key ? map_slot(&linker->defined, &linker->arena, key, length) : NULL;
    if (!slot)
        return CUDA_ERROR_OUT_OF_MEMORY;
    const struct input *earlier = *slot;
    if (!earlier || !earlier->added) {
        *slot = input;
        return CUDA_SUCCESS;
    }
    linker->clashed = true;
    explain_with(error_new(GANTRY_ERROR_LINK, "%s is defined in both %s and %s", symbol, earlier->name, input->name));
    return CUDA_ERROR_UNKNOWN;
}

/* A GPU's linker compiles each input as it comes, so faults in one, and second definitions, show then. */
static CUresult check_ptx(struct linker *linker, struct input *input, const char *text, size_t length)
{
    struct arena scratch = {0};
    const struct ptx_module *ptx = NULL;
    CUresult status = refuse_error(program_parse(&ptx, &scratch, input->name, text, length));
    for (uint32_t i = 0; !status && i < ptx->func_count; i++) {
        if (ptx->funcs[i]->linkage == PTX_VISIBLE && ptx->funcs[i]->defined)
            status = define(linker, input, ptx->funcs[i]->name);
    }
    for (uint32_t i = 0; !status && i < ptx->var_count; i++) {
        if (ptx->vars[i]->linkage == PTX_VISIBLE && has_storage(ptx->vars[i]))
            status = define(linker, input, ptx->vars[i]->name);
    }
    arena_release(&scratch);
    return status;
}

static CUresult add_input(struct linker *linker, CUjitInputType type, const void *data, size_t size, const char *name)
{
    static const enum image_format formats[] = {
        [CU_JIT_INPUT_CUBIN] = IMAGE_CUBIN,      [CU_JIT_INPUT_PTX] = IMAGE_PTX,
        [CU_JIT_INPUT_FATBINARY] = IMAGE_FATBIN, [CU_JIT_INPUT_OBJECT] = IMAGE_OBJECT,
        [CU_JIT_INPUT_LIBRARY] = IMAGE_ARCHIVE,  [CU_JIT_INPUT_NVVM] = IMAGE_LTO_IR};
    if ((unsigned)type >= ARRAY_LEN(formats) || !data || !size)
        return CUDA_ERROR_INVALID_VALUE;
    /* What cuLinkComplete gave comes back as a cubin. */
    enum image_format format = image_recognise(data, size);
    bool text = type == CU_JIT_INPUT_PTX || (type == CU_JIT_INPUT_CUBIN && format == IMAGE_PTX);
    if (text)
        size = strnlen(data, size);
    else if (format != formats[type])
        return REFUSE(CUDA_ERROR_INVALID_IMAGE, "%s is no %s", name, image_format_name(formats[type]));

    char *copy = arena_alloc(&linker->arena, size + 1, 1);
    const struct image *image = NULL;
    struct input *input = ARENA_NEW(&linker->arena, struct input, 1);
    if (!copy || !input || !(input->name = arena_strndup(&linker->arena, name, strlen(name))))
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(copy, data, size);
    CUresult status = text ? check_ptx(linker, input, copy, size) : CUDA_SUCCESS;
    if (status || (status = refuse_error(image_open(&image, &linker->arena, input->name, copy, size))))
        return status;
    input->added = LIST_PUSH(&linker->arena, linker->images, image);
    return input->added ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult add(CUlinkState handle, CUjitInputType type, const void *data, size_t size, const char *name,
                    unsigned count, const CUjit_option *options, void **values)
{
    struct linker *linker = NULL;
    struct jit_options jit;
    CUresult status;
    if ((status = jit_options_read(&jit, count, options, values)) || (status = begin_work(&linker, handle)))
        return status;
    char *contents = NULL;
    if (data || !(status = refuse_error(file_read(&contents, &size, name))))
        status = add_input(linker, type, data ? data : contents, size, name);
    mem_free(contents);
    return end_work(linker, jit_options_finish(&jit, status));
}

CUresult cuLinkAddData_v2(CUlinkState handle, CUjitInputType type, void *data, size_t size, const char *name,
                          unsigned count, CUjit_option *options, void **values)
{
    return data ? add(handle, type, data, size, name && *name ? name : "<input>", count, options, values)
                : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLinkAddFile_v2(CUlinkState handle, CUjitInputType type, const char *path, unsigned count,
                          CUjit_option *options, void **values)
{
    return path ? add(handle, type, NULL, 0, path, count, options, values) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLinkComplete(CUlinkState handle, void **image, size_t *size)
{
    static const char nothing[] = ".version 8.0\n.target sm_90\n.address_size 64\n";
    struct linker *linker = NULL;
    const struct link *link = NULL;
    CUresult status = image ? begin_work(&linker, handle) : CUDA_ERROR_INVALID_VALUE;
    if (status)
        return status;
    if (linker->clashed)
        return end_work(linker, REFUSE(CUDA_ERROR_UNKNOWN, "a symbol was defined twice"));
    if (!linker->images.count ||
        !(status = program_link(&link, &linker->arena, linker->images.items, linker->images.count))) {
        const char *text = link && link->part_count ? link->parts[0].bytes : nothing;
        *image = (void *)text;
        if (size)
            *size = strlen(text) + 1;
    }
    return end_work(linker, status == CUDA_ERROR_INVALID_PTX ? CUDA_ERROR_INVALID_SOURCE : status);
}
