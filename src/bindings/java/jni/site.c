#include "bindings/java/jni/call.h"

#include <pthread.h>
#include <stdlib.h>

struct site {
    const gantry_device *device;
    pthread_rwlock_t gate;
    struct printed printed;
    struct site *next;
};

struct site *site_of(const gantry_device *device)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct site *sites;
    pthread_mutex_lock(&lock);
    struct site *site = sites;
    while (site && site->device != device)
        site = site->next;
    if (!site && (site = malloc(sizeof *site))) {
        *site = (struct site){.device = device,
                              .gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                              .printed = PRINTED_INIT,
                              .next = sites};
        sites = site;
    }
    pthread_mutex_unlock(&lock);
    return site;
}

void site_enter(struct site *site, bool exclusive)
{
    if (site && exclusive)
        pthread_rwlock_wrlock(&site->gate);
    else if (site)
        pthread_rwlock_rdlock(&site->gate);
}

void site_leave(struct site *site)
{
    if (site)
        pthread_rwlock_unlock(&site->gate);
}

struct printed *site_printed(struct site *site)
{
    return &site->printed;
}
