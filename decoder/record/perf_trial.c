#include "decoder/record/perf_trial.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool perf_trial_open_event(void)
{
    struct perf_event_attr dummy = {
        .size = sizeof dummy,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    return syscall(SYS_perf_event_open, &dummy, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) >= 0;
}

enum perf_trial perf_trial_run(void)
{
    if (prctl(PR_GET_SECCOMP) <= 0)
        return PERF_UNFILTERED;
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_DUMPABLE, 0); /* a filter that kills would leave a core file */
        _exit(perf_trial_open_event() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    bool opened = pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
    return opened ? PERF_PASSES_FILTER : PERF_FAILS_FILTERED;
}
