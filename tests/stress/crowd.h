/* Many threads that do the same at once, in a situation of driver/situation.h. */
#pragma once

#include "driver/situation.h"

enum { CROWD = 16 };

/* Gives this process an empty disk cache until it exits, and the CPU device several workers on any machine. */
void crowd_prepare(void);
/* Calls `run` on CROWD new threads, each with its number, and waits for them. */
void crowd_run(void (*run)(unsigned number));
/* For those threads: returns once all have come here. */
void crowd_meet(void);
