/*
 * qemu-user gives a program one id for a timer and puts the host's into its signals, so libprof
 * would drop them all. Linked in with --wrap, this puts the id right.
 */
#include "libprof/signal/clocks/cpu_clock.h"

struct cpu_charge __real_cpu_clock_signal(struct cpu_clock *, const siginfo_t *,
                                          const ucontext_t *);

struct cpu_charge __wrap_cpu_clock_signal(struct cpu_clock *clock, const siginfo_t *info,
                                          const ucontext_t *context)
{
    siginfo_t mended = *info;
    mended.si_timerid = clock->timer.id;
    return __real_cpu_clock_signal(clock, &mended, context);
}
