/* What has happened to a service. It is kept by name, and so lasts through reloads. */
#pragma once

#include "base/map.h"
#include "service/server/failure.h"

#include <pthread.h>
#include <stdatomic.h>

enum { BUCKET_COUNT = 13 };

extern const double bucket_seconds[BUCKET_COUNT]; /* the upper bounds */

struct tally {
    const char *function;
    _Atomic uint64_t outcomes[CAUSE_COUNT];
    _Atomic uint64_t buckets[BUCKET_COUNT + 1]; /* of the calls that ran; not cumulative */
    _Atomic uint64_t run_nanoseconds, queue_nanoseconds;
};

struct ledger {
    char *name;
    _Atomic uint64_t restarts;
    atomic_bool draining;
    pthread_mutex_t lock; /* for what follows */
    char *last_error;
    struct arena arena;
    struct map tallies; /* by function */
    struct ledger *next;
};

/* These find or add one, which is never freed. NULL if memory ran out. The caller keeps others from `*list`. */
struct ledger *ledger_named(struct ledger **list, const char *name);
struct tally *ledger_tally(struct ledger *ledger, const char *function);

/* Logs the text, and keeps its first line. `function` may be NULL. */
void ledger_note_error(struct ledger *ledger, const char *function, const char *text);
/* Appends it as JSON: a string, or null. */
void ledger_last_error(struct text *json, struct ledger *ledger);
void tally_add_run(struct tally *tally, uint64_t queue_nanoseconds, uint64_t run_nanoseconds);
