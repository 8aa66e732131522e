/* Keeps LLVM from ending the host's process. It aborts when an allocation fails, so the memory that it will need is
 * asked for before it is entered. It recurses, so it gets a stack of its own. And it aborts after an error that it
 * calls fatal, unless the handler never returns. */
#pragma once

#include "simd/llvm/llvm.h"

/* Whether the process can have this many more bytes, beside what compiles on other threads have been promised. */
bool contain_has_room(uint64_t bytes);

/* Calls `work`, which compiles `input`, on a thread of its own, and returns its error. After a fatal error the work is
 * abandoned, and what it holds is lost. */
gantry_error *contain_compile(const struct llvm_input *input, gantry_error *(*work)(void *argument), void *argument);
