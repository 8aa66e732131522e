/* Threads that a library starts in someone else's process. */
#pragma once

#include "base/util.h"

#include <pthread.h>

/* Starts one that takes none of the program's signals. It is detached where `joinable` is NULL. A `stack_size` of 0 is
 * the system's. False if the system has run short. */
bool thread_start(pthread_t *joinable, void *(*run)(void *), void *argument, size_t stack_size);
