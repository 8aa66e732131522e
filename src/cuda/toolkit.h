/* Finds CUDA toolkits, as NVIDIA's installer, pip, conda and distributions lay them out. Nothing is loaded or run. */
#pragma once

#include "base/arena.h"
#include "base/cache.h"

enum { TOOLKIT_INCLUDE_LIMIT = 8, TOOLKIT_LIMIT = 16 };

/* Each path is NULL where that part is missing. */
struct toolkit {
    const char *root;
    uint32_t version; /* 13000 for CUDA 13.0 */
    const char *nvrtc, *nvrtc_builtins, *nvjitlink, *nvcc, *device_runtime;
    const char *includes[TOOLKIT_INCLUDE_LIMIT + 1]; /* ends with NULL */
};

struct toolkit_list {
    uint32_t count;
    struct toolkit items[TOOLKIT_LIMIT]; /* in the order of the search */
};

/* Searches now, with the paths in `arena`. A part that a toolkit lacks is taken from another of its major version.
 * With GANTRY_TOOLKIT=none it finds nothing. False if memory ran out. */
bool toolkit_search(struct toolkit_list *list, struct arena *arena);
/* The first that compiles for architecture `sm`, preferring one whose PTX a driver of `driver_version` takes.
 * Either may be 0, for any. Never NULL: with no toolkit, it is one with no parts and a version of 0. */
const struct toolkit *toolkit_choose(const struct toolkit_list *list, uint32_t sm, uint32_t driver_version);
/* The same, among those that the process's first search found. NULL if memory ran out in it; the next call then
 * searches again. */
const struct toolkit *toolkit_for(uint32_t sm, uint32_t driver_version);

/* The newest architecture up to `sm` that the toolkit compiles for, or 0. For an `sm` of 0, its most portable. */
uint32_t toolkit_architecture(const struct toolkit *toolkit, uint32_t sm);

/* Folds in a file's identity and times, which change when it is edited or replaced. `path` may be NULL. */
void cache_key_add_stamp(struct cache_key *key, const char *path);
/* Folds in which tools these are. */
void toolkit_add_to_key(struct cache_key *key, const struct toolkit *toolkit);

/* How to get a toolkit, as the remedy of an error. */
#define TOOLKIT_FIX \
    "install the CUDA toolkit (or `pip install 'cuda-toolkit[nvrtc,nvjitlink,cudart,cccl]'`), or set CUDA_HOME"
