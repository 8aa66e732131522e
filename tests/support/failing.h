/* Makes one allocation of base/alloc.h fail, in code that is linked statically into the test. The build sends the
 * allocator's calls here. Every function may be called from any thread. */
#pragma once

#include "base/util.h"

/* Lets `count` allocations succeed, and fails the one after them. A negative count fails none. */
void failing_start(long count);
/* Whether that one has come. */
bool failing_reached(void);
/* Counts an allocation of another kind, for a test that wraps more. True if it is the one to fail. */
bool failing_is_due(void);

/* From now on, allocations fail once their sizes add up to this, whatever has been freed. SIZE_MAX is no limit. */
void failing_limit_bytes(size_t bytes);
/* How many have been made and not freed. */
long failing_live_blocks(void);
