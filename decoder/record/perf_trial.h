/* Tries the kernel's perf events ahead of the command, and at no risk to it. */
#ifndef DECODER_RECORD_PERF_TRIAL_H
#define DECODER_RECORD_PERF_TRIAL_H

#include <stdbool.h>

enum perf_trial {
    PERF_UNFILTERED,     /* there is no seccomp filter, so the worst that can come is an error */
    PERF_PASSES_FILTER,  /* an event opened under our filter */
    PERF_FAILS_FILTERED, /* it did not, and the attempt may be fatal */
};

/* SIGCHLD must not be ignored. */
enum perf_trial perf_trial_run(void);

/* Opens an event that counts nothing, and leaves it open. */
bool perf_trial_open_event(void);

#endif
