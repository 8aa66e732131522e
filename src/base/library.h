/* Where a loaded library lies, so that its neighbours are found wherever the tree has been moved. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* The folder of the library that holds `address`, with links followed. False if it is unknown. */
bool library_folder(char folder[PATH_MAX], const void *address);
