#include "base/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

bool library_folder(char folder[PATH_MAX], const void *address)
{
    Dl_info info;
    if (!dladdr(address, &info) || !info.dli_fname || !realpath(info.dli_fname, folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}
