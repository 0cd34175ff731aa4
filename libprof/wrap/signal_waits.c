/* A thread that waits for signals must never be handed one from our clocks. */
#include "libprof/wrap/masks.h"
#include "libprof/wrap/wait.h"

#include <sys/signalfd.h>

static bool asks_for_ours(const sigset_t *set)
{
    return set && mask_of(set) & borrowed_signals;
}

/* Taking the wall clock's signal off the queue would only make it come again. */
static void silence_wall_clock(struct thread *self)
{
    BEGIN_SECTION;
    lock(&self->locked);
    wall_clock_silence(self);
    unlock(&self->locked);
}

/* A signal of the program's that was pending had kept ours blocked. */
static void unblock_ours(struct thread *self)
{
    BEGIN_SECTION;
    if (wish_given(&self->wish, section.mask))
        section.mask = mask_take_over(self, section.mask);
}

static int wait_for_programs(const char *name, const sigset_t *set, siginfo_t *info,
                             const struct timespec *timeout)
{
    PARK(name);
    int64_t deadline = deadline_after(timeout);
    for (;;) {
        siginfo_t taken;
        struct timespec left = time_until(deadline);
        bool sliced = parked && nanoseconds_of(left) > PARKED_SLICE;
        if (sliced)
            left = timespec_of(PARKED_SLICE);
        int number = NEXT(sigtimedwait)(set, &taken, timeout || sliced ? &left : NULL);
        if (sliced && number < 0 && errno == EAGAIN && park_between_slices())
            continue;
        bool borrowed = signal_bit(number) & borrowed_signals;
        if (!borrowed || signal_source(&taken) == SOURCE_PROGRAM) {
            if (number > 0 && info)
                *info = taken;
            if (borrowed && current_thread && !parked)
                unblock_ours(current_thread);
            return number;
        }
        if (parked)
            silence_wall_clock(current_thread);
    }
}

WRAPPER(int, sigtimedwait, const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    if (!timeout_is_valid(timeout) || !(asks_for_ours(set) || wall_clock_runs_here()))
        return NEXT(sigtimedwait)(set, info, timeout);
    return wait_for_programs("sigtimedwait", set, info, timeout);
}

WRAPPER(int, sigwaitinfo, const sigset_t *set, siginfo_t *info)
{
    if (!asks_for_ours(set) && !wall_clock_runs_here())
        return NEXT(sigwaitinfo)(set, info);
    return wait_for_programs("sigwaitinfo", set, info, NULL);
}

WRAPPER(int, sigwait, const sigset_t *set, int *number)
{
    if (!asks_for_ours(set))
        return NEXT(sigwait)(set, number);
    int taken;
    do {
        taken = wait_for_programs("sigwait", set, NULL, NULL);
    } while (taken < 0 && errno == EINTR);
    if (taken < 0)
        return errno;
    *number = taken;
    return 0;
}

/* The CPU clocks signal only a thread that is about to run, so a reader never meets those. */
WRAPPER(int, signalfd, int fd, const sigset_t *set, int flags)
{
    if (!set || !sampler.wall_signal)
        return NEXT(signalfd)(fd, set, flags);
    sigset_t without_ours = *set;
    mask_store(&without_ours, mask_of(set) & ~sampler.wall_signal);
    return NEXT(signalfd)(fd, &without_ours, flags);
}
