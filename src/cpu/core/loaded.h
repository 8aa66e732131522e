/* The program and the libraries that are loaded in this process. */
#pragma once

#include "base/util.h"

#include <link.h>

struct loaded_file {
    const char *path;
    uintptr_t base; /* what the loader has added to the file's own addresses */
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

/* False if no file holds the address. The answer lasts until the file is unloaded. Needs no lock.
 * Unlike dladdr(), it may be called with the driver's lock: it does not wait for another thread's dlopen() or dlclose()
 * while those run a library's constructors or destructors, which may call the driver. */
bool loaded_file_at(struct loaded_file *out, uintptr_t address);
