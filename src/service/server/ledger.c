#include "service/server/ledger.h"

#include "base/alloc.h"
#include "cli/json.h"

#include <string.h>

const double bucket_seconds[BUCKET_COUNT] = {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100};

struct ledger *ledger_named(struct ledger **list, const char *name)
{
    while (*list && strcmp((*list)->name, name) != 0)
        list = &(*list)->next;
    struct ledger *added = *list ? NULL : mem_alloc(1, sizeof *added);
    if (added && (added->name = mem_strdup(name))) {
        pthread_mutex_init(&added->lock, NULL);
        *list = added;
    } else {
        mem_free(added);
    }
    return *list;
}

struct tally *ledger_tally(struct ledger *ledger, const char *function)
{
    pthread_mutex_lock(&ledger->lock);
    size_t length = strlen(function);
    struct tally *tally = map_get(&ledger->tallies, function, length);
    struct tally *added = tally ? NULL : ARENA_NEW(&ledger->arena, struct tally, 1);
    if (added && (added->function = arena_strndup(&ledger->arena, function, length))) {
        void **slot = map_slot(&ledger->tallies, &ledger->arena, added->function, length);
        if (slot)
            tally = *slot = added;
    }
    pthread_mutex_unlock(&ledger->lock);
    return tally;
}

void ledger_note_error(struct ledger *ledger, const char *function, const char *text)
{
    log_line("%s%s%s: %s", ledger->name, function ? "." : "", function ? function : "", text);
    struct text line = {0};
    text_printf(&line, "%s%s%.*s", function ? function : "", function ? ": " : "", (int)strcspn(text, "\n"), text);
    pthread_mutex_lock(&ledger->lock);
    mem_free(ledger->last_error);
    ledger->last_error = text_take(&line);
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_last_error(struct text *json, struct ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    json_quote(json, ledger->last_error);
    pthread_mutex_unlock(&ledger->lock);
}

void tally_add_run(struct tally *tally, uint64_t queue_nanoseconds, uint64_t run_nanoseconds)
{
    size_t bucket = 0;
    while (bucket < BUCKET_COUNT && (double)run_nanoseconds > bucket_seconds[bucket] * 1e9)
        bucket++;
    tally->buckets[bucket]++;
    tally->run_nanoseconds += run_nanoseconds;
    tally->queue_nanoseconds += queue_nanoseconds;
}
