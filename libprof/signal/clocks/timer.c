#include "libprof/signal/clocks/timer.h"

#include "libprof/signal/run/run.h"

/* A timer's value: a tag that is no valid pointer, then the source, then the thread's index. */
#define VALUE_TAG    UINT64_C(0x70726f66)
#define TAG_SHIFT    32
#define SOURCE_SHIFT 16

_Atomic int sampling_signal;

bool timer_open(struct timer *timer, struct timer_target target, clockid_t clock,
                enum signal_source source)
{
    struct sigevent event;
    memset(&event, 0, sizeof event);
    event.sigev_value.sival_ptr =
        (void *)(VALUE_TAG << TAG_SHIFT | source << SOURCE_SHIFT | target.index);
    event.sigev_signo = sampling_signal;
    event.sigev_notify = SIGEV_THREAD_ID;
    event._sigev_un._tid = target.tid;
    long result = KERNEL(timer_create, clock, &event, &timer->id);
    timer->exists = result == 0;
    /* EINVAL means that the thread has just ended. */
    timer->refused = result && result != -EINVAL;
    if (timer->refused) {
        run_note_obstacle(OBSTACLE_NO_TIMER, -result);
        run_count(COUNTER_THREADS_WITHOUT_CLOCK, source == SOURCE_CPU_TIMER);
    }
    return timer->exists;
}

void timer_arm(const struct timer *timer, int64_t first, int64_t interval)
{
    struct itimerspec times = {.it_value = timespec_of(first),
                               .it_interval = timespec_of(interval)};
    KERNEL(timer_settime, timer->id, 0, &times, NULL);
}

void timer_close(struct timer *timer)
{
    if (timer->exists)
        KERNEL(timer_delete, timer->id);
    *timer = (struct timer){0};
}

enum signal_source signal_source(const siginfo_t *info)
{
    if (info->si_code == POLL_IN)
        return SOURCE_PERF;
    uint64_t value = (uintptr_t)info->si_value.sival_ptr;
    if (info->si_code == SI_TIMER && value >> TAG_SHIFT == VALUE_TAG)
        return (uint16_t)(value >> SOURCE_SHIFT);
    return SOURCE_PROGRAM;
}

uint32_t signal_thread_index(const siginfo_t *info)
{
    return (uint16_t)(uintptr_t)info->si_value.sival_ptr;
}
