#include "cpu/modules/program.h"

#include "base/alloc.h"
#include "base/file.h"
#include "cpu/core/context.h"
#include "cpu/modules/grid_sync.h"
#include "cpu/modules/jit_options.h"
#include "cpu/modules/references.h"
#include "link/link.h"

#include <inttypes.h>
#include <string.h>

gantry_error *program_parse(const struct ptx_module **out, struct arena *arena, const char *name, const char *text,
                            size_t length)
{
    gantry_error *error = ptx_parse(out, arena, name, text, length);
    if (error || (*out)->sm <= DEVICE_SM)
        return error;
    error = error_at(GANTRY_ERROR_INVALID_PTX, (struct place){.file = name},
                     "the code is for sm_%u, and the CPU device is sm_%d", (*out)->sm, DEVICE_SM);
    return error_with_fix(error, "compile it for compute_%d or lower", DEVICE_SM);
}

CUresult program_link(const struct link **out, struct arena *arena, const struct image *const *images, size_t count)
{
    const struct link_options options = {
        .sm = DEVICE_SM, .needs_ptx = true, .has_device_runtime = true, .strict = true};
    gantry_error *error = link_images(out, arena, images, count, &options);
    if (!error)
        error = grid_sync_supply(out, arena, images, count, &options);
    if (!error || (error->code != GANTRY_ERROR_VERSION && error->code != GANTRY_ERROR_UNSUPPORTED))
        return refuse_error(error);
    announce(error);
    explain_with(error);
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

static gantry_error *index_name(struct map *map, struct arena *arena, const char *name, const void *symbol)
{
    void **slot = map_slot(map, arena, name, strlen(name));
    if (!slot)
        return error_no_memory();
    *slot = (void *)symbol;
    return NULL;
}

static gantry_error *admit_function(struct program *program, const struct ptx_func *func)
{
    if (!func->kernel || !func->defined)
        return NULL;
    uint64_t shared = 0;
    for (uint32_t i = 0; i < func->var_count; i++)
        shared += func->vars[i]->space == PTX_SHARED ? MIN(func->vars[i]->size, UINT32_MAX) : 0;
    if (shared > EXEC_MAX_SHARED)
        return error_at(GANTRY_ERROR_INVALID_PTX, (struct place){program->ptx->name, func->line, 0},
                        "%s has %" PRIu64 " bytes of shared memory, and the limit is %d", func->name, shared,
                        EXEC_MAX_SHARED);
    if (!LIST_PUSH(&program->arena, program->kernel_list, func))
        return error_no_memory();
    return index_name(&program->kernels, &program->arena, func->name, func);
}

static gantry_error *admit_variable(struct program *program, const struct ptx_var *var)
{
    if (!has_storage(var))
        return NULL;
    if (var->space == PTX_CONST) {
        uint64_t limit = device_attribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
        uint64_t offset = program->const_offsets[var->index] = align_up(program->const_size, MAX(var->align, 1));
        if (offset > limit || var->size > limit - offset)
            return error_at(GANTRY_ERROR_INVALID_PTX, (struct place){program->ptx->name, var->line, 0},
                            "%s does not fit in the %" PRIu64 " bytes of constant memory", var->name, limit);
        program->const_size = offset + var->size;
    }
    if (var->owner && map_get(&program->variables, var->name, strlen(var->name)))
        return NULL;
    return index_name(&program->variables, &program->arena, var->name, var);
}

static gantry_error *admit_text(struct program *program, const char *name, const char *text)
{
    size_t length = strlen(text);
    cache_key_add(&program->digest, text, length);
    gantry_error *error = program_parse(&program->ptx, &program->arena, name, text, length);
    if (error)
        return error;
    const struct ptx_module *ptx = program->ptx;
    if (!(program->const_offsets = ARENA_NEW(&program->arena, uint64_t, ptx->var_count + 1)))
        return error_no_memory();
    for (uint32_t i = 0; !error && i < ptx->func_count; i++)
        error = admit_function(program, ptx->funcs[i]);
    for (uint32_t i = 0; !error && i < ptx->var_count; i++)
        error = admit_variable(program, ptx->vars[i]);
    return error ? error : check_references(ptx);
}

static CUresult admit_container(struct program *program, struct arena *scratch, const struct image *image)
{
    const struct image_entry *entry =
        image->unit_count == 1 ? image_best_entry(image->units, IMAGE_PTX, DEVICE_SM) : NULL;
    if (entry) {
        const char *text = NULL;
        size_t size = 0;
        gantry_error *error = image_entry_read(&text, &size, scratch, image->units, entry);
        return refuse_error(error ? error : admit_text(program, image->name, text));
    }
    const struct link *link = NULL;
    CUresult status = program_link(&link, scratch, &image, 1);
    if (status || !link->part_count)
        return status ? status : REFUSE(CUDA_ERROR_NO_BINARY_FOR_GPU, "%s holds no device code", image->name);
    gantry_error *error = admit_text(program, image->name, link->parts[0].bytes);
    return refuse_error(error ? link_place_error(link, error) : NULL);
}

static CUresult admit_image(struct program *program, const void *bytes, const char *path)
{
    struct arena scratch = {0};
    const struct image *image = NULL;
    char *contents = NULL;
    size_t size = 0;
    CUresult status = CUDA_SUCCESS;
    if (bytes)
        status = refuse_error(image_open_pointer(&image, &scratch, "<module>", bytes));
    else if (!(status = refuse_error(file_read(&contents, &size, path))))
        status = refuse_error(image_open(&image, &scratch, path, contents, size));
    if (status)
        goto done;

    if (image->format == IMAGE_PTX || image->format == IMAGE_SOURCE)
        status = refuse_error(admit_text(program, image->name, bytes ? bytes : contents));
    else if (image->format == IMAGE_FATBIN || image->format == IMAGE_CUBIN)
        status = admit_container(program, &scratch, image);
    else
        status = REFUSE(CUDA_ERROR_INVALID_IMAGE, "%s is no PTX, cubin or fatbin", image->name);
done:
    arena_release(&scratch);
    mem_free(contents);
    return status;
}

CUresult program_load(struct program **out, const void *image, const char *path, unsigned option_count,
                      const CUjit_option *options, void **values)
{
    struct jit_options jit;
    CUresult status = image || path ? jit_options_read(&jit, option_count, options, values) : CUDA_ERROR_INVALID_VALUE;
    if (status)
        return status;
    struct program *program = mem_alloc(1, sizeof *program);
    if (!program)
        return CUDA_ERROR_OUT_OF_MEMORY;
    program->references = 1;
    driver_unlock();
    status = jit_options_finish(&jit, admit_image(program, image, path));
    driver_lock();
    if (status)
        program_release(program);
    else
        *out = program;
    return status;
}

void program_release(struct program *program)
{
    if (!program || --program->references)
        return;
    arena_release(&program->arena);
    mem_free(program);
}

CUresult program_kernel(const struct ptx_func **out, const struct program *program, const char *name)
{
    if (!name)
        return CUDA_ERROR_INVALID_VALUE;
    if ((*out = map_get(&program->kernels, name, strlen(name))))
        return CUDA_SUCCESS;
    return refuse_error(error_new(GANTRY_ERROR_NOT_FOUND, "%s has no kernel %s", program->ptx->name, name));
}
