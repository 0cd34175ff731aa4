/* Says which setting refused us, and gives the command that would work. free() each result. */
#ifndef DECODER_OUTSIDE_REFUSAL_H
#define DECODER_OUTSIDE_REFUSAL_H

#include "decoder/outside/sampler.h"

/* `error` came from a perf event on the process `pid`, or on EVERY_THREAD. */
char *refusal_of_perf(const struct outside *outside, int error, pid_t pid);

/* Why we may not read the process's memory, or see where its threads wait. */
char *refusal_of_reading(const struct outside *outside, pid_t pid);

/* Why our perf events leave out time in the kernel. */
char *refusal_of_kernel(const struct outside *outside);

#endif
