/* The calls that set what a signal does. */
#include "libprof/wrap/by_number.h"

#include "libprof/actions.h"
#include "libprof/lifetime.h"
#include "libprof/next.h"
#include "libprof/sampling_signal.h"
#include "libprof/signal/program/action_table.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* old programs still call them */

void action_claim(int number, const struct sigaction *action)
{
    /* Resetting SIGURG or SIGWINCH is no claim: we can drop the program's, as the kernel would. */
    if (action->sa_handler != SIG_DFL || signal_bit(number) & FATAL_SIGNALS)
        sampling_signal_yield(signal_bit(number));
    if (!wrappers_are_reached && action->sa_flags & SA_ONSTACK)
        library_note_early_handler();
}

bool action_stand_in(int number, const struct sigaction *action, struct sigaction *old, int *error)
{
    if (!action_needs_stand_in(number, action))
        return false;
    ENTER_SECTION(false);
    lock(&actions_lock);
    *error = action_read(number, old) || action_write(number, action) ? errno : 0;
    unlock(&actions_lock);
    return true;
}

/* For an action that went straight to the kernel, and may need a handler of ours after all. */
static void review_action(int number, const struct sigaction *action)
{
    if (!action_needs_stand_in(number, action))
        return;
    ENTER_SECTION();
    lock(&actions_lock);
    action_refresh(number);
    unlock(&actions_lock);
}

static int change_action(int number, const struct sigaction *action, struct sigaction *old)
{
    /* A bad pointer must fault here, where the program's handlers can run. */
    struct sigaction wanted = action ? *action : (struct sigaction){0}, before;
    int error;
    if (action)
        action_claim(number, &wanted);
    if (action && action_stand_in(number, &wanted, &before, &error)) {
        if (error)
            errno = error;
        else if (old)
            *old = before;
        return error ? -1 : 0;
    }
    int result = NEXT(sigaction)(number, action, old);
    if (!result && old)
        action_translate(number, old);
    /* Another thread may have moved us to this signal meanwhile. */
    if (!result && action)
        review_action(number, &wanted);
    return result;
}

WRAPPER(int, sigaction, int number, const struct sigaction *action, struct sigaction *old)
{
    next_note_reached();
    return change_action(number, action, old);
}

WRAPPER(int, __sigaction, int number, const struct sigaction *action, struct sigaction *old)
{
    return change_action(number, action, old);
}

typedef sighandler_t signal_function(int number, sighandler_t handler);

/* libc's own function is left to do the work where it can, since it alone knows of siginterrupt. */
static sighandler_t change_handler(signal_function *next, int number, sighandler_t handler,
                                   int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old = {0};
    action_claim(number, &action);
    if (signal_bit(number) & signal_bit(sampling_signal) && handler != SIG_ERR)
        return change_action(number, &action, &old) ? SIG_ERR : old.sa_handler;
    old.sa_handler = next(number, handler);
    action_translate(number, &old);
    review_action(number, &action);
    return old.sa_handler;
}

#define SIGNAL_WRAPPER(name, original, flags)                                                      \
    WRAPPER(sighandler_t, name, int number, sighandler_t handler)                                  \
    {                                                                                              \
        return change_handler(NEXT(original), number, handler, flags);                             \
    }

SIGNAL_WRAPPER(signal, signal, SA_RESTART)
SIGNAL_WRAPPER(bsd_signal, signal, SA_RESTART)
SIGNAL_WRAPPER(ssignal, signal, SA_RESTART)
SIGNAL_WRAPPER(sysv_signal, sysv_signal, SA_RESETHAND | SA_NODEFER)
SIGNAL_WRAPPER(__sysv_signal, sysv_signal, SA_RESETHAND | SA_NODEFER)

WRAPPER(int, sigignore, int number)
{
    return change_action(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

WRAPPER(sighandler_t, sigset, int number, sighandler_t handler)
{
    struct sigaction action = {.sa_handler = handler}, old;
    sigset_t just_this = {0}, before;
    if (sigaddset(&just_this, number) ||
        change_action(number, handler == SIG_HOLD ? NULL : &action, &old) ||
        sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &just_this, &before))
        return SIG_ERR;
    return sigismember(&before, number) ? SIG_HOLD : old.sa_handler;
}
