/* gantry_doctor(): which drivers, devices and compilers there are, where, and whether they work. */
#include "base/alloc.h"
#include "cuda/clang/clang.h"
#include "cuda/loader.h"
#include "runtime/api.h"

#include <string.h>

struct report {
    gantry_report api;
    struct arena arena;
    LIST(const gantry_finding *) findings;
    bool failed; /* memory ran out */
};

static const char *keep(struct report *report, const char *text)
{
    const char *copy = text ? arena_strndup(&report->arena, text, strlen(text)) : NULL;
    report->failed |= text && !copy;
    return copy;
}

/* The strings are copied. A NULL `detail` stands for memory having run out. */
static void add(struct report *report, gantry_finding finding)
{
    gantry_finding *kept = ARENA_NEW(&report->arena, gantry_finding, 1);
    if (!kept || !finding.topic || !finding.detail || !LIST_PUSH(&report->arena, report->findings, kept)) {
        report->failed = true;
        return;
    }
    *kept = (gantry_finding){keep(report, finding.topic), finding.health, keep(report, finding.detail),
                             keep(report, finding.path), keep(report, finding.fix)};
}

static void add_problem(struct report *report, const char *topic, bool broken, const gantry_error *problem,
                        const char *path)
{
    add(report, (gantry_finding){topic, broken ? GANTRY_HEALTH_BROKEN : GANTRY_HEALTH_MISSING, problem->message, path,
                                 problem->fix});
}

static const char *cuda_name(struct report *report, uint32_t version)
{
    const char *name = arena_printf(&report->arena, "CUDA %u.%u", version / 1000, version % 1000 / 10);
    report->failed |= !name;
    return name ? name : "";
}

/* The toolkit is chosen for the first device that works, so that one's facts go to `chosen`. */
static void examine_device(struct report *report, const char *name, const char *path, gantry_device_info *chosen)
{
    gantry_device *device = NULL;
    gantry_error *err = name ? gantry_device_open(&device, name, NULL) : error_no_memory();
    if (err) {
        add_problem(report, name, true, err, path);
        error_free(err);
        return;
    }
    const gantry_device_info *info = gantry_device_get_info(device);
    const char *detail =
        arena_printf(&report->arena, "%s, sm_%u, %u multiprocessors, %.1f GiB", info->model, info->architecture,
                     info->multiprocessors, (double)info->memory_bytes / (1 << 30));
    add(report, (gantry_finding){name, GANTRY_HEALTH_OK, detail, path, NULL});
    if (!chosen->architecture)
        *chosen = *info;
    gantry_device_free(device);
}

static void examine_devices(struct report *report, gantry_device_info *chosen)
{
    const struct cuda_search *gpu = cuda_find_gpu_driver(), *cpu = cuda_find_cpu_driver();
    if (gpu->driver)
        add(report, (gantry_finding){"gpu driver", GANTRY_HEALTH_OK, cuda_name(report, gpu->driver->version),
                                     gpu->driver->path, NULL});
    else
        add_problem(report, "gpu driver", gpu->broken, gpu->problem, NULL);
    for (uint32_t i = 0; gpu->driver && i < gpu->driver->device_count; i++)
        examine_device(report, arena_printf(&report->arena, "gpu:%u", i), NULL, chosen);
    if (cpu->driver)
        examine_device(report, "cpu", cpu->driver->path, chosen);
    else
        add_problem(report, "cpu", cpu->broken, cpu->problem, NULL);
}

/* nvcc is of no use without a host compiler that it accepts, and only running it tells. */
static gantry_error *check_nvcc(const struct toolkit *toolkit)
{
    struct arena scratch = {0};
    struct compile_result result;
    const struct compile_job job = {
        .name = "doctor.cu", .text = "__global__ void nothing() {}", .sm = toolkit_architecture(toolkit, 0)};
    gantry_error *err = nvcc_compile(&result, &scratch, toolkit, &job);
    if (!err && !result.ptx)
        err = error_with_fix(
            error_new(GANTRY_ERROR_DEVICE, "it cannot compile: %.*s", (int)strcspn(result.log, "\n"), result.log),
            "install a g++ that this toolkit supports, or name one in NVCC_CCBIN");
    arena_release(&scratch);
    return err;
}

static void examine_toolkit(struct report *report, const struct toolkit *toolkit)
{
    const struct {
        const char *topic, *path, *without;
        gantry_error *(*check)(const struct toolkit *);
    } parts[] = {
        {"nvrtc", toolkit->nvrtc, "not found: .cu files need it, nvcc or clang", nvrtc_check},
        {"headers", toolkit->includes[0], "not found: sources cannot include the toolkit's headers", NULL},
        {"nvcc", toolkit->nvcc, "not found: .cu files with host code need it or clang", check_nvcc},
        {"nvjitlink", toolkit->nvjitlink,
         "not found: LTO-IR, PTX newer than the driver, and cubins without a GPU need it", nvjitlink_check},
        {"device runtime", toolkit->device_runtime, "not found: child launches on a GPU need it", NULL},
    };
    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        gantry_error *err = parts[i].path && parts[i].check ? parts[i].check(toolkit) : NULL;
        if (err)
            add_problem(report, parts[i].topic, true, err, parts[i].path);
        else if (parts[i].path)
            add(report, (gantry_finding){parts[i].topic, GANTRY_HEALTH_OK, cuda_name(report, toolkit->version),
                                         parts[i].path, NULL});
        else
            add(report, (gantry_finding){parts[i].topic, GANTRY_HEALTH_MISSING, parts[i].without, NULL, TOOLKIT_FIX});
        error_free(err);
    }
}

/* Beside a toolkit clang is never run, so it is not tried either. */
static void examine_clang(struct report *report, const struct toolkit *toolkit)
{
    char path[PATH_MAX];
    bool needed = clang_is_needed(toolkit), found = clang_find(path);
    gantry_error *err = found && needed ? clang_check() : NULL;
    if (err)
        add_problem(report, "clang", true, err, path);
    else if (found)
        add(report,
            (gantry_finding){"clang", GANTRY_HEALTH_OK,
                             needed ? "compiles .cu files, as there is no toolkit" : "not used beside a toolkit", path,
                             NULL});
    else
        add(report, (gantry_finding){"clang", GANTRY_HEALTH_MISSING, "not found: without a toolkit, .cu files need it",
                                     NULL, needed ? CLANG_FIX : NULL});
    error_free(err);
}

static void examine_cache(struct report *report)
{
    struct cache_key key = {0};
    size_t size;
    cache_key_add_string(&key, "doctor");
    cache_put(key, "ok", 2);
    char *entry = cache_get(key, &size);
    if (entry)
        add(report, (gantry_finding){"cache", GANTRY_HEALTH_OK, "in use", NULL, NULL});
    else
        add(report,
            (gantry_finding){"cache", GANTRY_HEALTH_MISSING, "it cannot be written, so every load compiles afresh",
                             NULL, "set GANTRY_CACHE_DIR to a folder of your own"});
    mem_free(entry);
}

gantry_error *gantry_doctor(const gantry_report **out)
{
    if (!out)
        return api_missing(__func__, "its result");
    struct report *report = mem_alloc(1, sizeof *report);
    if (!report)
        return error_no_memory();
    gantry_device_info chosen = {.kind = GANTRY_DEVICE_CPU};
    examine_devices(report, &chosen);
    const struct toolkit *toolkit = toolkit_for(chosen.architecture, chosen.driver_version);
    report->failed |= !toolkit;
    if (toolkit) {
        examine_toolkit(report, toolkit);
        examine_clang(report, toolkit);
    }
    examine_cache(report);
    report->api = (gantry_report){report->findings.count, report->findings.items};
    if (report->failed) {
        gantry_report_free(&report->api);
        return error_no_memory();
    }
    *out = &report->api;
    return NULL;
}

void gantry_report_free(const gantry_report *report)
{
    if (report)
        arena_release(&((struct report *)report)->arena);
    mem_free((void *)report);
}
