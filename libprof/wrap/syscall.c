/* Sandboxes and process launchers call the kernel through syscall(), past every other wrapper. */
#include "libprof/wrap/by_number.h"

#include "libprof/actions.h"
#include "libprof/dormancy.h"
#include "libprof/lifetime.h"
#include "libprof/next.h"
#include "libprof/sampling_signal.h"
#include "libprof/signal/modules/readable.h"
#include "libprof/signal/run/state.h"

#include <linux/seccomp.h>

static long with_errno(long result)
{
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}

static struct sigaction from_kernel(const struct kernel_action *given)
{
    struct sigaction action = {.sa_handler = given->handler, .sa_flags = (int)given->flags};
    mask_store(&action.sa_mask, given->mask);
    return action;
}

static long change_action(int number, const struct kernel_action *given, struct kernel_action *old)
{
    struct sigaction action, before;
    bool is_readable =
        given && sampling_signal && memory_is_readable((uintptr_t)given, sizeof *given);
    if (is_readable) {
        action = from_kernel(given);
        action_claim(number, &action);
    }
    bool stands_in = is_readable && action_needs_stand_in(number, &action);
    long result = KERNEL(rt_sigaction, number, stands_in ? NULL : given, old, sizeof(signal_mask));
    if (!result && old) {
        before = from_kernel(old);
        action_translate(number, &before);
        old->handler = before.sa_handler;
        old->flags = (unsigned)before.sa_flags;
        old->mask = mask_of(&before.sa_mask);
    }
    if (result || !stands_in)
        return result;
    int error;
    if (action_stand_in(number, &action, &before, &error))
        return -error;
    return KERNEL(rt_sigaction, number, given, NULL, sizeof(signal_mask));
}

/* A call with no filter, or with flags for the strict mode, only asks what the kernel supports. */
static void foresee_seccomp(unsigned operation, unsigned flags, long program)
{
    if (operation == SECCOMP_SET_MODE_FILTER ? program != 0
                                             : operation == SECCOMP_SET_MODE_STRICT && !flags)
        dormancy_enter_sandbox(program);
}

/* False if the call is to be passed on. */
__attribute__((noinline)) static bool carry_out(long number, const long *arguments, long *result)
{
    void *const *pointers = (void *const *)arguments;
    switch (number) {
    case SYS_rt_sigaction:
        if (arguments[3] != sizeof(signal_mask))
            return false;
        *result = with_errno(change_action((int)arguments[0], pointers[1], pointers[2]));
        return true;
    case SYS_sigaltstack:
        *result = wrapped_sigaltstack(pointers[0], pointers[1]);
        return true;
    case SYS_execve:
        *result = execve(pointers[0], pointers[1], pointers[2]);
        return true;
    case SYS_rt_sigprocmask:
        if (pointers[1] && (int)arguments[0] != SIG_UNBLOCK)
            sampling_signal_yield(signal_bit(sampling_signal) & FATAL_SIGNALS);
        return false;
    case SYS_prctl:
        prctl_foresee((int)arguments[0], arguments[1], arguments[2]);
        return false;
    case SYS_seccomp:
        foresee_seccomp(arguments[0], arguments[1], arguments[2]);
        return false;
    case SYS_clone:
        clone_foresee(arguments[0]);
        return false;
    case SYS_clone3: /* its struct opens with the flags */
        if (is_sampling() && memory_is_readable(arguments[0], sizeof(uint64_t)))
            clone_foresee(*(const uint64_t *)pointers[0]);
        return false;
    case SYS_exit_group:
        library_before_exit();
        return false;
    default:
        return false;
    }
}

static bool is_of_interest(long number)
{
    return number == SYS_rt_sigaction || number == SYS_sigaltstack || number == SYS_execve ||
           number == SYS_rt_sigprocmask || number == SYS_prctl || number == SYS_seccomp ||
           number == SYS_clone || number == SYS_clone3 || number == SYS_exit_group;
}

/* Like libc's, it passes on six arguments whether or not they were given. */
WRAPPER(long, syscall, long number, long a, long b, long c, long d, long e, long f)
{
    typedef long function(long, long, long, long, long, long, long);
    /* An allocator may call this while it starts up, when dlsym would call it back. */
    function *next = (function *)(void *)NEXT_IF_FOUND(syscall);
    if (!next)
        return with_errno(system_call(number, a, b, c, d, e, f));
    if (is_of_interest(number)) {
        long result;
        if (carry_out(number, (const long[]){a, b, c, d}, &result))
            return result;
    }
    return next(number, a, b, c, d, e, f);
}
