#include "base/thread.h"

#include <signal.h>

bool thread_start(pthread_t *joinable, void *(*run)(void *), void *argument, size_t stack_size)
{
    /* The program's signals are for its own threads. A fault, though, must reach the thread that caused it. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < ARRAY_LEN(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_attr_t attributes;
    pthread_t detached;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    if (stack_size)
        pthread_attr_setstacksize(&attributes, stack_size);
    pthread_attr_setdetachstate(&attributes, joinable ? PTHREAD_CREATE_JOINABLE : PTHREAD_CREATE_DETACHED);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(joinable ? joinable : &detached, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}
