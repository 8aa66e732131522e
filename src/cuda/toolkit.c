#include "cuda/toolkit.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/library.h"

#include <glob.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__aarch64__)
#define TARGET "targets/sbsa-linux"
#define MULTIARCH "aarch64-linux-gnu"
#else
#define TARGET "targets/x86_64-linux"
#define MULTIARCH "x86_64-linux-gnu"
#endif

/* Where the parts lie below a root. The last of each list are CUDA 12's wheels, below site-packages/nvidia. */
static const char *const library_dirs[] = {"lib64",          "lib",           (TARGET "/lib"),   ("lib/" MULTIARCH),
                                           "cuda_nvrtc/lib", "nvjitlink/lib", "cuda_runtime/lib"};
static const struct {
    const char *dir, *witness;
} include_dirs[] = {
    {"include", "cuda_runtime.h"},
    {TARGET "/include", "cuda_runtime.h"},
    {"include/cccl", "cuda/std/version"},
    {TARGET "/include/cccl", "cuda/std/version"},
    {"cuda_runtime/include", "cuda_runtime.h"},
    {"cuda_cccl/include", "cuda/std/version"},
    {"cuda_nvcc/include", "crt/host_defines.h"},
    {"curand/include", "curand_kernel.h"},
};
static const uint32_t majors[] = {13, 12};

/* Which toolkits compile for each architecture. */
static const struct {
    uint32_t sm, since, until;
} architectures[] = {
    {50, 0, 12999},      {52, 0, 12999},      {53, 0, 12999},      {60, 0, 12999},      {61, 0, 12999},
    {62, 0, 12999},      {70, 0, 12999},      {72, 0, 12999},      {75, 0, 99999},      {80, 0, 99999},
    {86, 0, 99999},      {87, 0, 99999},      {88, 13000, 99999},  {89, 0, 99999},      {90, 0, 99999},
    {100, 12080, 99999}, {101, 12080, 12999}, {103, 12090, 99999}, {110, 13000, 99999}, {120, 12080, 99999},
    {121, 12090, 99999},
};

struct search {
    struct toolkit_list *list;
    struct arena *arena;
    bool failed; /* memory ran out, so something may have been missed */
};

/* The path, in the arena, if something is there. */
PRINTF_LIKE(2, 3) static const char *existing(struct search *search, const char *format, ...)
{
    char path[PATH_MAX];
    va_list args;
    va_start(args, format);
    int length = vsnprintf(path, sizeof path, format, args);
    va_end(args);
    if (length < 0 || (size_t)length >= sizeof path || access(path, F_OK) != 0)
        return NULL;
    const char *copy = arena_strndup(search->arena, path, (size_t)length);
    search->failed |= !copy;
    return copy;
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static const char *find_library(struct search *search, const char *root, const char *name, uint32_t major)
{
    const char *path = NULL;
    for (size_t i = 0; i < ARRAY_LEN(library_dirs) && !path; i++)
        path = major ? existing(search, "%s/%s/%s.%u", root, library_dirs[i], name, major)
                     : existing(search, "%s/%s/%s", root, library_dirs[i], name);
    return path;
}

/* NVRTC's own name carries only the major version; that of the library beside it has the minor too. */
static void find_builtins(struct toolkit *toolkit, struct search *search, uint32_t major)
{
    int folder = (int)(strrchr(toolkit->nvrtc, '/') - toolkit->nvrtc);
    toolkit->version = 1000 * major;
    for (uint32_t minor = 10; minor-- > 0 && !toolkit->nvrtc_builtins;) {
        toolkit->nvrtc_builtins =
            existing(search, "%.*s/libnvrtc-builtins.so.%u.%u", folder, toolkit->nvrtc, major, minor);
        toolkit->version = 1000 * major + 10 * minor;
    }
}

static uint32_t version_in_headers(const struct toolkit *toolkit, struct search *search)
{
    static const char macro[] = "#define CUDART_VERSION";
    const char *path = toolkit->includes[0] ? existing(search, "%s/cuda_runtime_api.h", toolkit->includes[0]) : NULL;
    char *text = NULL;
    size_t size;
    gantry_error *err = path ? file_read(&text, &size, path) : NULL;
    search->failed |= err && err->code == GANTRY_ERROR_MEMORY;
    error_free(err);
    const char *found = text ? strstr(text, macro) : NULL;
    uint32_t version = found ? (uint32_t)strtoul(found + strlen(macro), NULL, 10) : 0;
    mem_free(text);
    return version;
}

static void find_includes(struct toolkit *toolkit, struct search *search)
{
    size_t count = 0;
    for (size_t i = 0; i < ARRAY_LEN(include_dirs); i++) {
        if (!existing(search, "%s/%s/%s", toolkit->root, include_dirs[i].dir, include_dirs[i].witness))
            continue;
        const char *dir = existing(search, "%s/%s", toolkit->root, include_dirs[i].dir);
        if (dir && !(count && same_file(dir, toolkit->includes[count - 1])))
            toolkit->includes[count++] = dir;
    }
}

static void add_root(struct search *search, const char *root)
{
    struct toolkit_list *list = search->list;
    char real[PATH_MAX];
    if (!root || !*root || list->count == TOOLKIT_LIMIT || !realpath(root, real))
        return;
    for (uint32_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].root, real) == 0)
            return;
    struct toolkit toolkit = {.root = existing(search, "%s", real)};
    if (!toolkit.root)
        return;
    for (size_t i = 0; i < ARRAY_LEN(majors) && !toolkit.nvrtc; i++)
        if ((toolkit.nvrtc = find_library(search, real, "libnvrtc.so", majors[i])))
            find_builtins(&toolkit, search, majors[i]);
    toolkit.nvcc = existing(search, "%s/bin/nvcc", real);
    find_includes(&toolkit, search);
    if (!toolkit.version)
        toolkit.version = version_in_headers(&toolkit, search);
    if (toolkit.version / 1000 < 12)
        return;
    toolkit.nvjitlink = find_library(search, real, "libnvJitLink.so", toolkit.version / 1000);
    toolkit.device_runtime = find_library(search, real, "libcudadevrt.a", 0);
    list->items[list->count++] = toolkit;
}

static void add_site_packages(struct search *search, const char *site)
{
    if (!existing(search, "%s/nvidia", site))
        return;
    add_root(search, existing(search, "%s/nvidia/cu13", site));
    add_root(search, existing(search, "%s/nvidia", site));
}

typedef void add_fn(struct search *search, const char *path);

/* Takes what `prefix` followed by `pattern` matches, the last name first. The prefix is no pattern. */
static void add_matches(struct search *search, add_fn *add, const char *prefix, const char *pattern)
{
    if (!prefix)
        return;
    struct text full = {0};
    for (; *prefix; prefix++)
        text_printf(&full, strchr("*?[\\", *prefix) ? "\\%c" : "%c", *prefix);
    text_puts(&full, pattern);
    glob_t found;
    int outcome = full.failed ? GLOB_NOSPACE : glob(full.data, 0, NULL, &found);
    search->failed |= outcome == GLOB_NOSPACE;
    if (outcome == 0) {
        for (size_t i = found.gl_pathc; i-- > 0;)
            add(search, found.gl_pathv[i]);
        globfree(&found);
    }
    text_release(&full);
}

/* Takes each absolute folder of a variable such as PATH. */
static void add_listed(struct search *search, add_fn *add, const char *variable)
{
    for (const char *list = getenv(variable); list && *list; list += *list == ':') {
        size_t length = strcspn(list, ":");
        const char *folder = *list == '/' ? existing(search, "%.*s", (int)length, list) : NULL;
        if (folder)
            add(search, folder);
        list += length;
    }
}

static void add_program_folder(struct search *search, const char *folder)
{
    char real[PATH_MAX];
    const char *nvcc = existing(search, "%s/nvcc", folder);
    if (nvcc && realpath(nvcc, real))
        add_root(search, existing(search, "%.*s/..", (int)(strrchr(real, '/') - real), real));
    /* The environment of a Python on the path, although nobody activated it. */
    if (existing(search, "%s/../pyvenv.cfg", folder))
        add_matches(search, add_site_packages, folder, "/../lib/python3*/site-packages");
}

static void add_library_folder(struct search *search, const char *folder)
{
    for (size_t i = 0; i < ARRAY_LEN(majors); i++) {
        if (!existing(search, "%s/libnvrtc.so.%u", folder, majors[i]))
            continue;
        bool wheel = strstr(folder, "/cuda_nvrtc/lib");
        add_root(search, existing(search, wheel ? "%s/../.." : "%s/..", folder));
    }
}

/* Installed as a wheel, gantry lies in the same site-packages as NVIDIA's. */
static void add_own_site(struct search *search)
{
    char folder[PATH_MAX];
    char *site = library_folder(folder, majors) ? strstr(folder, "-packages/") : NULL;
    if (site) {
        site[strlen("-packages")] = '\0';
        add_site_packages(search, folder);
    }
}

static void borrow_missing(struct toolkit *toolkit, const struct toolkit *other)
{
    if (!toolkit->nvrtc) {
        toolkit->nvrtc = other->nvrtc;
        toolkit->nvrtc_builtins = other->nvrtc_builtins;
    }
    if (!toolkit->includes[0])
        memcpy((void *)toolkit->includes, (const void *)other->includes, sizeof toolkit->includes);
    toolkit->nvcc = toolkit->nvcc ? toolkit->nvcc : other->nvcc;
    toolkit->nvjitlink = toolkit->nvjitlink ? toolkit->nvjitlink : other->nvjitlink;
    toolkit->device_runtime = toolkit->device_runtime ? toolkit->device_runtime : other->device_runtime;
}

bool toolkit_search(struct toolkit_list *list, struct arena *arena)
{
    struct search search = {.list = list, .arena = arena};
    const char *choice = getenv("GANTRY_TOOLKIT");
    list->count = 0;
    if (choice && strcmp(choice, "none") == 0)
        return true;
    add_root(&search, getenv("CUDA_HOME"));
    add_root(&search, getenv("CUDA_PATH"));
    add_own_site(&search);
    add_matches(&search, add_site_packages, getenv("VIRTUAL_ENV"), "/lib/python3*/site-packages");
    add_root(&search, getenv("CONDA_PREFIX"));
    add_matches(&search, add_site_packages, getenv("CONDA_PREFIX"), "/lib/python3*/site-packages");
    add_listed(&search, add_program_folder, "PATH");
    add_listed(&search, add_library_folder, "LD_LIBRARY_PATH");
    add_listed(&search, add_site_packages, "PYTHONPATH");
    add_root(&search, "/usr/local/cuda");
    add_matches(&search, add_root, "/usr/local", "/cuda-*");
    add_root(&search, "/opt/cuda");
    add_root(&search, "/usr");
    add_matches(&search, add_site_packages, getenv("HOME"), "/.local/lib/python3*/site-packages");
    add_matches(&search, add_site_packages, "/usr/local", "/lib/python3*/*-packages");
    for (uint32_t i = 0; i < list->count; i++)
        for (uint32_t j = 0; j < list->count; j++)
            if (i != j && list->items[i].version / 1000 == list->items[j].version / 1000)
                borrow_missing(&list->items[i], &list->items[j]);
    return !search.failed;
}

uint32_t toolkit_architecture(const struct toolkit *toolkit, uint32_t sm)
{
    uint32_t best = 0;
    for (size_t i = 0; i < ARRAY_LEN(architectures); i++)
        if (architectures[i].sm <= (sm ? sm : 75) && architectures[i].since <= toolkit->version &&
            toolkit->version <= architectures[i].until)
            best = architectures[i].sm;
    return best;
}

static unsigned merit(const struct toolkit *toolkit, uint32_t sm, uint32_t driver_version)
{
    uint32_t known = toolkit_architecture(toolkit, sm);
    bool compiles = toolkit->nvrtc || toolkit->nvcc;
    /* Within a major version, a driver runs the machine code of a newer toolkit, but not its PTX. */
    bool runs = !driver_version || toolkit->version / 1000 <= driver_version / 1000;
    bool takes_ptx = !driver_version || toolkit->version <= driver_version;
    return 16U * compiles + 8U * (known != 0) + 4U * runs + 2U * (!sm || known == sm) + takes_ptx;
}

const struct toolkit *toolkit_choose(const struct toolkit_list *list, uint32_t sm, uint32_t driver_version)
{
    static const struct toolkit none;
    const struct toolkit *best = list->count ? list->items : &none;
    for (uint32_t i = 1; i < list->count; i++)
        if (merit(&list->items[i], sm, driver_version) > merit(best, sm, driver_version))
            best = &list->items[i];
    return best;
}

struct installed {
    struct toolkit_list list;
    struct arena arena;
};

/* The first search to finish whole is kept. There is no lock, which a fork() could leave held. */
static const struct installed *find_installed(void)
{
    static struct installed *_Atomic kept;
    struct installed *found = kept, *none = NULL;
    if (found || !(found = mem_alloc(1, sizeof *found)))
        return found;
    if (!toolkit_search(&found->list, &found->arena) || !atomic_compare_exchange_strong(&kept, &none, found)) {
        arena_release(&found->arena);
        mem_free(found);
    }
    return kept;
}

const struct toolkit *toolkit_for(uint32_t sm, uint32_t driver_version)
{
    const struct installed *installed = find_installed();
    return installed ? toolkit_choose(&installed->list, sm, driver_version) : NULL;
}

void cache_key_add_stamp(struct cache_key *key, const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0)
        memset(&status, 0, sizeof status);
    const int64_t stamp[] = {(int64_t)status.st_ino, status.st_size,        status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    cache_key_add_string(key, path ? path : "");
    cache_key_add(key, stamp, sizeof stamp);
}

void toolkit_add_to_key(struct cache_key *key, const struct toolkit *toolkit)
{
    const char *const parts[] = {toolkit->nvrtc, toolkit->nvrtc_builtins, toolkit->nvjitlink, toolkit->nvcc,
                                 toolkit->device_runtime};
    cache_key_add(key, &toolkit->version, sizeof toolkit->version);
    for (size_t i = 0; i < ARRAY_LEN(parts); i++)
        cache_key_add_stamp(key, parts[i]);
    /* Installing another version of the headers replaces entries of these folders, which changes their times. */
    for (const char *const *dir = toolkit->includes; *dir; dir++)
        cache_key_add_stamp(key, *dir);
}
