/* A library that gives the test its turn in the middle of dlopen(), while the loader holds its lock. */
#include <signal.h>

__attribute__((constructor)) static void start(void)
{
    raise(SIGUSR1);
}
