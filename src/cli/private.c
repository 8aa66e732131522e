#include "cli/private.h"

#include "base/library.h"

gantry_error *private_file_path(char **out, const char *name)
{
    char folder[PATH_MAX];
    if (!library_folder(folder, gantry_version()))
        return error_new(GANTRY_ERROR_DEVICE, "gantry cannot tell where libgantry was loaded from");
    struct text path = {0};
    text_printf(&path, "%s/gantry/%s", folder, name);
    return (*out = text_take(&path)) ? NULL : error_no_memory();
}
