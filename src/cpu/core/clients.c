#include "cpu/core/clients.h"

#include "cpu/core/loaded.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define VENDOR_LIBRARY "is one of NVIDIA's libraries, which work only on NVIDIA's driver; run what needs it on a GPU"

static const struct client {
    const char *start;  /* of its file's name */
    const char *advice; /* NULL for one that does without the tables */
} clients[] = {
    {"libnvrtc", NULL},
    {"libnvJitLink", NULL},
    {"libnvvm", NULL},
    {"libcudart", "is NVIDIA's CUDA runtime, which works only on NVIDIA's driver; link the program with the toolkit's "
                  "libcudart.so, and run it with `gantry exec --`, which puts gantry's in its place"},
    {"libcublas", VENDOR_LIBRARY},
    {"libcudnn", VENDOR_LIBRARY},
    {"libcufft", VENDOR_LIBRARY},
    {"libcupti", VENDOR_LIBRARY},
    {"libcurand", VENDOR_LIBRARY},
    {"libcusolver", VENDOR_LIBRARY},
    {"libcusparse", VENDOR_LIBRARY},
    {"libcutensor", VENDOR_LIBRARY},
    {"libnccl", VENDOR_LIBRARY},
    {"libnpp", VENDOR_LIBRARY},
    {"libnvjpeg", VENDOR_LIBRARY},
};

#define STATIC_RUNTIME                                                                                     \
    "has NVIDIA's static CUDA runtime inside, which works only on NVIDIA's driver; build it afresh under " \
    "`gantry exec --`, or link it with the shared runtime (nvcc -cudart shared)"
#define OTHER_CALLER "calls cuGetExportTable, but the CPU device has none of the private tables of NVIDIA's driver"

/* Not memmem(), in which AddressSanitizer would object to the gaps that it leaves between a program's constants. */
__attribute__((no_sanitize("address"))) static bool contains(const char *bytes, size_t size, const char *text)
{
    for (size_t start = 0, length = strlen(text); start + length <= size; start++) {
        size_t same = 0;
        while (same < length && bytes[start + same] == text[same])
            same++;
        if (same == length)
            return true;
    }
    return false;
}

/* NVIDIA's runtime is known by one of its error messages, which lasts when symbols are stripped. */
static bool has_static_runtime(const struct loaded_file *file)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const ElfW(Phdr) *segment = &file->segments[i];
        const char *at = (const char *)(file->base + segment->p_vaddr);
        bool constant = segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R;
        if (constant && contains(at, segment->p_filesz, "insufficient for CUDA runtime version"))
            return true;
    }
    return false;
}

void announce_private_client(const void *caller)
{
    static atomic_bool told[ARRAY_LEN(clients) + 2];
    struct loaded_file file;
    if (!loaded_file_at(&file, (uintptr_t)caller))
        return;
    const char *slash = strrchr(file.path, '/'), *name = slash ? slash + 1 : file.path;
    size_t index = 0;
    while (index < ARRAY_LEN(clients) && strncmp(name, clients[index].start, strlen(clients[index].start)) != 0)
        index++;
    bool has_runtime = index == ARRAY_LEN(clients) && has_static_runtime(&file);
    const char *advice = index < ARRAY_LEN(clients) ? clients[index].advice
                         : has_runtime              ? STATIC_RUNTIME
                                                    : OTHER_CALLER;
    if (advice && !atomic_exchange(&told[index + has_runtime], true))
        fprintf(stderr, "gantry: %s %s\n", file.path, advice);
}
