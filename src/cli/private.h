/* The folder lib/gantry/ beside libgantry, which holds the CPU device and the service's programs. */
#pragma once

#include "base/error.h"

/* The path of something in it, for mem_free(). */
gantry_error *private_file_path(char **out, const char *name);
