#include "libprof/signal/clocks/perf_event.h"

#include "libprof/signal/clocks/timer.h"
#include "libprof/signal/os/lock.h"
#include "libprof/signal/os/machine.h"
#include "libprof/signal/run/run.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>

/* Each side raises its own count and then reads the other's, so one of them sees the other. */
static _Atomic int opening, forking;

static bool allowed(void)
{
    /* Real-time signals queue up while blocked, and when the queue is full a fatal SIGIO comes. */
    if (sampling_signal > SIGSYS) {
        run_note_obstacle(OBSTACLE_PERF_SIGNAL, 0);
        return false;
    }
    if (settings.perf != PERF_UNLESS_FILTERED)
        return settings.perf == PERF_ALWAYS;
    if (KERNEL(prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L) <= 0)
        return true;
    run_note_obstacle(OBSTACLE_PERF_FILTERED, 0);
    return false;
}

/* Gives the address of the page, or a negative errno. */
static long open_and_map(pid_t tid, int64_t period)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period,
        /* This needs no privilege, and a signal raised in user mode interrupts no system call. */
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .remove_on_exec = 1,
    };
    long event = KERNEL(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return event;
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    long result = KERNEL(fcntl, event, F_SETOWN_EX, &owner)
                      ?: KERNEL(fcntl, event, F_SETSIG, (long)sampling_signal)
                      ?: KERNEL(fcntl, event, F_SETFL, (long)O_ASYNC)
                      ?: kernel_map(NULL, machine.page_size, PROT_READ, MAP_SHARED, event, 0);
    KERNEL(close, event);
    return result;
}

bool perf_event_try_open(pid_t tid, int64_t period, void **page)
{
    opening++;
    bool tries = !forking;
    long result = tries && allowed() ? open_and_map(tid, period) : 0;
    opening--;
    if (result < 0)
        run_note_obstacle(OBSTACLE_PERF_REFUSED, -result);
    *page = (void *)LARGER(result, 0);
    return tries;
}

void perf_event_close(void *page)
{
    KERNEL(munmap, page, machine.page_size);
}

void perf_events_before_fork(void)
{
    forking++;
    while (opening)
        pause_briefly();
}

void perf_events_after_fork(bool in_child)
{
    if (in_child)
        opening = forking = 0;
    else
        forking--;
}
