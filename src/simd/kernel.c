/* A kernel's code for each form, and where that comes from: this process, the disk cache or the compiler. */
#include "base/alloc.h"
#include "base/debug.h"
#include "simd/compile.h"
#include "simd/llvm/llvm.h"
#include "simd/simd.h"
#include "simd/watch/sites.h"
#include "simd/watch/source.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <string.h>

/* A kernel that is launched in more forms than this gets code that takes any block: for lines or for the rest, with
 * trust or without. A kernel is always scheduled, or never. */
enum { SPECIALISED_FORMS = 6, MAX_VARIANTS = SPECIALISED_FORMS + 4 };

/* Loaded code. Two loads of one module share it. */
struct loaded {
    struct cache_key key;
    unsigned users;
    struct llvm_code *object;
    struct simd_code code;
};

struct simd_kernel {
    struct arena arena;
    struct plan plan;
    struct cache_key digest;
    pthread_mutex_t compiling;
    atomic_uint variant_count;
    struct variant {
        struct simd_form form;
        struct loaded *loaded;
    } variants[MAX_VARIANTS];
};

static pthread_mutex_t loaded_lock = PTHREAD_MUTEX_INITIALIZER;
static void *all_loaded; /* a tree, for <search.h> */

static gantry_error *make_plan(struct simd_kernel *kernel, const struct ptx_module *module, const struct ptx_func *func,
                               const struct simd_services *services)
{
    jmp_buf escape;
    kernel->arena.escape = &escape;
    if (setjmp(escape))
        return error_no_memory();
    gantry_error *err = plan_kernel(&kernel->plan, &kernel->arena, module, func, services);
    kernel->arena.escape = NULL;
    return err;
}

gantry_error *simd_kernel_new(struct simd_kernel **out, const struct ptx_module *module, struct cache_key digest,
                              const struct ptx_func *func, const struct simd_services *services)
{
    struct simd_kernel *kernel = mem_alloc(1, sizeof *kernel);
    gantry_error *err;
    if (!kernel)
        return error_no_memory();
    kernel->digest = digest;
    pthread_mutex_init(&kernel->compiling, NULL);
    if ((err = make_plan(kernel, module, func, services)) || (err = compile_check(&kernel->plan))) {
        simd_kernel_free(kernel);
        return err;
    }
    *out = kernel;
    return NULL;
}

gantry_error *simd_kernel_watch(struct simd_kernel *kernel)
{
    jmp_buf escape;
    kernel->arena.escape = &escape;
    gantry_error *err = NULL;
    if (setjmp(escape))
        err = error_no_memory();
    else
        err = sites_find(&kernel->plan, &kernel->arena);
    kernel->arena.escape = NULL;
    return err;
}

static int by_key(const void *a, const void *b)
{
    return memcmp(&((const struct loaded *)a)->key, &((const struct loaded *)b)->key, sizeof(struct cache_key));
}

static void let_go(struct loaded *loaded)
{
    pthread_mutex_lock(&loaded_lock);
    if (!--loaded->users) {
        tdelete(loaded, &all_loaded, by_key);
        llvm_unload(loaded->object);
        mem_free(loaded);
    }
    pthread_mutex_unlock(&loaded_lock);
}

void simd_kernel_free(struct simd_kernel *kernel)
{
    if (!kernel)
        return;
    for (unsigned i = 0; i < kernel->variant_count; i++)
        let_go(kernel->variants[i].loaded);
    pthread_mutex_destroy(&kernel->compiling);
    arena_release(&kernel->arena);
    mem_free(kernel);
}

const struct plan *simd_kernel_plan(const struct simd_kernel *kernel)
{
    return &kernel->plan;
}

static gantry_error *load(struct loaded **out, struct cache_key key, const char *symbol, const char *name,
                          const struct text *object)
{
    struct loaded *loaded = mem_alloc(1, sizeof *loaded);
    if (!loaded)
        return error_no_memory();
    size_t length = object->length - sizeof loaded->code.needs;
    memcpy(&loaded->code.needs, object->data + length, sizeof loaded->code.needs);
    loaded->key = key;
    gantry_error *err = tsearch(loaded, &all_loaded, by_key)
                            ? llvm_load(&loaded->object, &loaded->code.entry, object->data, length, symbol, name)
                            : error_no_memory();
    if (err) {
        tdelete(loaded, &all_loaded, by_key);
        mem_free(loaded);
        return err;
    }
    *out = loaded;
    return NULL;
}

/* Shares the code that has this key, or else loads `object` if there is one. `*out` stays NULL without either. */
static gantry_error *share_or_load(struct loaded **out, struct cache_key key, const char *symbol, const char *name,
                                   const struct text *object)
{
    pthread_mutex_lock(&loaded_lock);
    struct loaded **found = tfind(&(struct loaded){.key = key}, &all_loaded, by_key);
    *out = found ? *found : NULL;
    gantry_error *err = !found && object ? load(out, key, symbol, name, object) : NULL;
    if (*out)
        (*out)->users++;
    pthread_mutex_unlock(&loaded_lock);
    return err;
}

static gantry_error *obtain(struct loaded **out, const struct simd_kernel *kernel, struct simd_form form)
{
    bool switches[] = {debug_enabled(DEBUG_GENERAL), debug_enabled(DEBUG_VECTORS), debug_enabled(DEBUG_GDB),
                       kernel->plan.sites != NULL};
    bool watched = debug_enabled(DEBUG_PASSES) || debug_enabled(DEBUG_LLVM) || debug_enabled(DEBUG_ASM) ||
                   debug_enabled(DEBUG_TIMES);
    struct cache_key key = kernel->digest;
    cache_key_add_build(&key);
    gantry_error *err = llvm_describe_target(&key);
    if (err)
        return err;
    const char *name = kernel->plan.funcs.items[0]->ptx->name;
    cache_key_add_string(&key, name);
    if (debug_enabled(DEBUG_GDB))
        cache_key_add_string(&key, source_start(kernel->plan.module, kernel->plan.funcs.items[0]->ptx).file);
    cache_key_add(&key, &form, sizeof form);
    cache_key_add(&key, switches, sizeof switches);
    char symbol[48];
    snprintf(symbol, sizeof symbol, "kernel.%016" PRIx64 "%016" PRIx64, key.high, key.low);

    if ((err = share_or_load(out, key, symbol, name, NULL)) || *out)
        return err;
    struct text object = {0};
    if (!watched)
        object.data = cache_get(key, &object.length);
    if (!object.data && !(err = compile_kernel(&object, &kernel->plan, form, symbol)))
        cache_put(key, object.data, object.length);
    if (!err)
        err = share_or_load(out, key, symbol, name, &object);
    text_release(&object);
    return err;
}

static bool find_variant(struct simd_code *out, const struct simd_kernel *kernel, struct simd_form form)
{
    unsigned count = atomic_load_explicit(&kernel->variant_count, memory_order_acquire);
    for (unsigned i = 0; i < count; i++) {
        if (!memcmp(&kernel->variants[i].form, &form, sizeof form)) {
            *out = kernel->variants[i].loaded->code;
            return true;
        }
    }
    return false;
}

gantry_error *simd_kernel_code(struct simd_code *out, struct simd_kernel *kernel, struct simd_form form)
{
    if (find_variant(out, kernel, form))
        return NULL;
    gantry_error *err = NULL;
    uint32_t line = form.block[1] * form.block[2] == 1;
    pthread_mutex_lock(&kernel->compiling);
    unsigned count = kernel->variant_count;
    if (count >= SPECIALISED_FORMS && !find_variant(out, kernel, form))
        memcpy(form.block, (uint32_t[]){0, line, line}, sizeof form.block);
    if (!find_variant(out, kernel, form)) {
        struct variant *variant = &kernel->variants[count];
        variant->form = form;
        if (!(err = obtain(&variant->loaded, kernel, form))) {
            *out = variant->loaded->code;
            atomic_store_explicit(&kernel->variant_count, count + 1, memory_order_release);
        }
    }
    pthread_mutex_unlock(&kernel->compiling);
    return err;
}
