/* Runs a series of calls to the CPU driver once for each allocation in it, with that one failing: of the heap, of a
 * tree's node, of pages, or of a thread. Each run has a fresh process, so what the driver makes only once is met too.
 *
 * A call that meets the failure must do without, or give CUDA_ERROR_OUT_OF_MEMORY and succeed when it is made again.
 * A queued launch has no caller to tell, so it fails its context, as a fault does, and the series must then succeed in
 * a new one. At the end the driver must hold no more than after a run in which nothing failed. */
#pragma once

#include "cuda/api.h"
#include "cuda/extension.h"

#define CUDA_ENTRY(symbol, since, count, types) cuda_##symbol##_fn(symbol);
#include "cuda/api/entries.def"

struct shortage {
    void (*prepare)(void); /* nothing fails here; may be NULL, and then the context's making may */
    void (*run)(void);
    void (*clear)(void); /* frees what no context owns, however far `run` got; may be NULL */
    bool checks;         /* under the checker */
    bool compiles;       /* with an empty disk cache */
    bool has_helpers;    /* with several workers */
};

/* A cmocka test, whose state is a struct shortage. */
void test_shortage(void **state);

const struct cuda_extension *extension(void);
CUcontext shortage_context(void);

/* These are for the three functions above, and end the run if they are not met. */
#define REQUIRE(condition) shortage_require(condition, #condition, __LINE__)
#define TRY(call) TRY_FOR(call, CUDA_SUCCESS)
#define TRY_FOR(call, wanted)                               \
    while (shortage_repeats(call, wanted, #call, __LINE__)) \
    continue
/* Whether to do again what went wrong without an error from the driver. Only the failure excuses that, and only once.
 */
#define REPEAT_UNLESS(condition) (!(condition) && shortage_excuse(#condition, __LINE__))

void shortage_require(bool holds, const char *what, int line);
bool shortage_repeats(CUresult status, CUresult wanted, const char *call, int line);
bool shortage_excuse(const char *what, int line);
