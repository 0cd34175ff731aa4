/* A thread that waits for signals must never be handed one from our clocks. */
#include "libprof/wrap/wait.h"

#include "libprof/sampling_signal.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/modules/readable.h"
#include "libprof/signal/threads/waiting.h"

#include <sys/signalfd.h>

/* The wait has taken the wall clock's signal off the queue, so it does the handler's work. */
static void sample_here(struct thread *self)
{
    ENTER_SECTION();
    lock(&self->locked);
    unsigned ticket = jit_read_begin();
    if (is_sampling())
        waiting_signal(self, NULL);
    jit_read_end(ticket);
    unlock(&self->locked);
}

/* Our signal was really blocked while one of the program's with that number was pending. */
static void spare_again(void)
{
    ENTER_SECTION();
    sampling_signal_enter(&section);
}

/* A timer's signal is ours even if we have just moved away from it. */
static bool is_ours(int number, const siginfo_t *info)
{
    enum signal_source source = number > 0 ? signal_source(info) : SOURCE_PROGRAM;
    return source == SOURCE_PERF ? number == sampling_signal : source != SOURCE_PROGRAM;
}

static int wait_for_programs(const char *name, const sigset_t *set, siginfo_t *programs_info,
                             const struct timespec *timeout)
{
    struct thread *self = current_thread;
    siginfo_t own_info, *info = programs_info ?: &own_info;
    WAIT(name, NULL);
    for (;;) {
        int number = NEXT(sigtimedwait)(set, info, wait_time_left(&wait, timeout));
        int error = number < 0 ? errno : 0;
        if (is_ours(number, info)) {
            if (signal_source(info) == SOURCE_WALL_TIMER)
                sample_here(self);
            self->call.interruptions++;
            number = -1;
            errno = error = EINTR;
        } else if (number == sampling_signal) {
            spare_again();
        }
        if (!wait_resumes(&wait, error))
            return number;
    }
}

static bool could_meet_ours(void)
{
    return current_thread && is_sampling();
}

WRAPPER(int, sigtimedwait, const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    if (!could_meet_ours())
        return NEXT(sigtimedwait)(set, info, timeout);
    return wait_for_programs("sigtimedwait", set, info, timeout);
}

WRAPPER(int, sigwaitinfo, const sigset_t *set, siginfo_t *info)
{
    if (!could_meet_ours())
        return NEXT(sigwaitinfo)(set, info);
    return wait_for_programs("sigwaitinfo", set, info, NULL);
}

WRAPPER(int, sigwait, const sigset_t *set, int *number)
{
    if (!could_meet_ours())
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

WRAPPER(int, sigsuspend, const sigset_t *mask)
{
    if (!wait_needs_care(mask))
        return NEXT(sigsuspend)(mask);
    RETURN_RESUMED(sigsuspend, mask, mask);
}

/* The CPU clocks signal only a thread that is about to run, so a reader never meets those. */
WRAPPER(int, signalfd, int fd, const sigset_t *set, int flags)
{
    if (!set || libprof_state != STATE_WALL_CLOCK ||
        !memory_is_readable((uintptr_t)set, sizeof(signal_mask)))
        return NEXT(signalfd)(fd, set, flags);
    sampling_signal_yield(claims_of(mask_of(set)));
    sigset_t without_ours = {0};
    mask_store(&without_ours, mask_of(set) & ~signal_bit(sampling_signal));
    return NEXT(signalfd)(fd, &without_ours, flags);
}
