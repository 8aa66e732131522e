/* One library, or one set of kernels, as it was when it was loaded. A reload makes a new service of the same name. */
#pragma once

#include "service/server/pool.h"

struct service {
    struct settings *owner; /* of the pool's settings */
    const char *name;
    bool is_kernels;
    struct arena arena;
    struct interface *interface; /* the kernels' has no dimensions: their arrays take any shape */
    struct served_function {
        struct tally *tally;
        _Atomic uint64_t last_slot_size;
    } *functions;
    struct pool pool;
    struct slots slots;

    /* The registry's, under its lock. */
    enum { SERVICE_LOADING, SERVICE_CURRENT, SERVICE_RETIRED } stage;
    struct registry *registry;
    uint64_t users, deadline;
    struct service *next;
};

/* NULL if memory ran out. */
struct service *service_new(struct settings *owner, const struct service_settings *settings, struct ledger *ledger);
/* Reads the header, finds the devices and starts the workers. */
gantry_error *service_start(struct service *service);
/* Waits for them. A service whose workers crash at every start is no error, but is POOL_FAILED. */
gantry_error *service_wait_started(struct service *service);
/* Its pool must have ended, and it must have no user. */
void service_free(struct service *service);

/* kernels.c: NULL if `text` is NULL or damaged, or if memory ran out. */
struct interface *kernels_from_json(const char *text);

/* Appends "SERVICE.FUNCTION". */
void model_name_to_json(struct text *json, const struct service *service, const struct interface_function *function);
