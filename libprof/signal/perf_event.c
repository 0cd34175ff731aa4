#include "libprof/signal/perf_event.h"

#include "libprof/signal/os/kernel.h"
#include "libprof/signal/sampler.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>

static bool allowed(void)
{
    /* Real-time signals queue up while blocked, and when the queue is full a fatal SIGIO comes. */
    if (sampler.settings.signal > SIGSYS) {
        run_refused(REFUSED_FOR_SIGNAL, EINVAL);
        return false;
    }
    if (sampler.settings.perf != PERF_UNLESS_FILTERED)
        return sampler.settings.perf == PERF_ALWAYS;
    if (KERNEL(prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L) <= 0)
        return true;
    run_refused(REFUSED_BY_FILTER, EPERM);
    return false;
}

static long open_event(int64_t period)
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
    return KERNEL(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

void *perf_event_open_for(pid_t tid, int64_t period)
{
    if (!allowed())
        return NULL;
    long event = open_event(period);
    if (event < 0) {
        run_refused(REFUSED_PERF, -event);
        return NULL;
    }
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    void *page = NULL;
    if (!KERNEL(fcntl, event, F_SETOWN_EX, &owner) &&
        !KERNEL(fcntl, event, F_SETSIG, (long)sampler.settings.signal) &&
        !KERNEL(fcntl, event, F_SETFL, (long)O_ASYNC))
        page = kernel_map(NULL, sampler.page_size, PROT_READ, MAP_SHARED, event, 0);
    if (!page)
        run_refused(REFUSED_PERF, errno);
    KERNEL(close, event);
    return page;
}

void perf_event_close(void *page)
{
    KERNEL(munmap, page, sampler.page_size);
}
