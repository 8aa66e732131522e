/* The driver's own threads. */
#pragma once

#include "base/util.h"

/* Starts one that is never joined. A `stack_size` of 0 is the system's. False if the system has run short. */
bool spawn_thread(void *(*run)(void *), void *argument, size_t stack_size);
