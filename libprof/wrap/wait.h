/*
 * Makes a blocking call survive our signal, and still end with EINTR for the program's signals. The
 * wrapper makes the very call that the program made, and makes it again for as long as only our
 * signal ends it. The thread's mask is never touched, and no argument is read before the kernel has
 * accepted it.
 */
#ifndef LIBPROF_WRAP_WAIT_H
#define LIBPROF_WRAP_WAIT_H

#include "libprof/wrap/parking.h"

struct wait {
    const char *name;
    const sigset_t *mask; /* the call's temporary one, or NULL */
    int64_t start;
    uint32_t handlers;      /* the thread's count of them, at the start */
    uint32_t interruptions; /* likewise, before this attempt */
    int saved_errno;
    bool is_resumed;
    bool is_parked;
    struct timespec left;
};

/* Under the CPU clock, only a temporary mask can let in a signal of ours that was pending. */
static inline bool wait_needs_care(const sigset_t *mask)
{
    return (libprof_state == STATE_WALL_CLOCK || (mask && sampling_signal)) && current_thread;
}

/* Declares `wait`, which lasts to the end of the block. */
#define WAIT(name, mask)                                                                           \
    __attribute__((cleanup(wait_end))) struct wait wait;                                           \
    wait_begin(&wait, name, mask)

void wait_begin(struct wait *wait, const char *name, const sigset_t *mask);
void wait_end(struct wait *wait);

/* After each attempt, with its errno or 0. True if it is to be made again. */
bool wait_resumes(struct wait *wait, int error);

/* What is left of a timeout. At the first attempt, and if it is for ever, that is the timeout. */
const struct timespec *wait_time_left(struct wait *wait, const struct timespec *timeout);
int wait_milliseconds_left(struct wait *wait, int milliseconds);

/* Calls the wrapped function, again if need be, and returns. The arguments may use `wait`. */
#define RETURN_RESUMED(name, mask, ...)                                                            \
    __auto_type next = NEXT(name);                                                                 \
    WAIT(#name, mask);                                                                             \
    for (;;) {                                                                                     \
        int result = next(__VA_ARGS__);                                                            \
        if (!wait_resumes(&wait, result < 0 ? errno : 0))                                          \
            return result;                                                                         \
    }

#endif
