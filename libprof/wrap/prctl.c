/* Notices what a program does by prctl: it renames a thread, or forbids what we need. */
#include "libprof/wrap/by_number.h"

#include "libprof/dormancy.h"
#include "libprof/next.h"
#include "libprof/signal/threads/sample.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

#ifndef PR_SET_SYSCALL_USER_DISPATCH
#define PR_SET_SYSCALL_USER_DISPATCH 59
#endif

void prctl_foresee(long option, long first, long second)
{
    /* With no filter given, the call only asks whether the kernel knows it. */
    if (option == PR_SET_SECCOMP && (first == SECCOMP_MODE_STRICT || second))
        dormancy_enter_sandbox(first == SECCOMP_MODE_STRICT ? 0 : second);
    /* Each system call of our handler would then raise SIGSYS. */
    if (option == PR_SET_SYSCALL_USER_DISPATCH && first)
        dormancy_enter(OBSTACLE_OWN_RUNTIME);
    /* libc reads the time from the counter. */
    if (option == PR_SET_TSC && (int)first == PR_TSC_SIGSEGV)
        dormancy_enter(OBSTACLE_NO_COUNTER);
}

/* Like libc's, it passes on four arguments whether or not they were given. */
WRAPPER(int, prctl, int option, long first, long second, long third, long fourth)
{
    prctl_foresee(option, first, second);
    int result = NEXT(prctl)(option, first, second, third, fourth);
    if (option == PR_SET_NAME)
        sample_note_renaming();
    return result;
}
