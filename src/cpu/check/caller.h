/* The place in the program from which a call to the driver came, for the report of a leak. */
#pragma once

#include "base/text.h"

/* The first return address outside the driver and the CUDA runtime, or 0. */
uintptr_t caller_find(void);
/* Appends " at 0x11a8 in ./program", if the file is still loaded. */
void caller_describe(struct text *text, uintptr_t caller);
