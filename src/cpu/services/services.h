/* What kernels call and no module defines: printf, assert, the device heap, and the device runtime, which launches
 * child grids. Every function may be called from any thread. */
#pragma once

#include "cpu/exec/exec.h"
#include "cuda/extension.h"

/* For exec_module.services. A module may leave these names undefined, and no others. */
const struct exec_service *services_table(size_t *count);
bool services_define(const char *name);

/* What one context keeps for them. */
struct services;

/* NULL when memory ran out. */
struct services *services_new(struct CUctx_st *context);
/* No launch of the context may be running. The heap goes with the context's other memory. Accepts NULL. */
void services_free(struct services *services);

/* Sends printf's output to `print`; NULL restores stdout. */
void services_set_printer(struct services *services, cuda_print_fn *print, void *user);

/* Whether a kernel has used the device heap, which fixes CU_LIMIT_MALLOC_HEAP_SIZE. */
bool services_heap_in_use(struct services *services);

/* Takes the place of exec_run() for every launch, with the same results. It returns once the grid and all that
 * descends from it have ended and their output is written. Children inherit `cancel`, `stack_limit`, `owner` and the
 * callbacks.
 *
 * From the rest of the driver it needs, on a worker and with no current context: device memory that the context owns;
 * the context's limits and the device's attributes; the kernel at an exec_function_address(), with its attributes and
 * occupancy; and the check of a launch's shape. */
gantry_error *services_run(struct services *services, const struct exec_launch *launch, enum lanes_fault *fault);
