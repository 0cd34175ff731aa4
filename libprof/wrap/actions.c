#include "libprof/wrap/actions.h"

#include "libprof/signal/handler.h"
#include "libprof/wrap/next.h"

#include <dlfcn.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* old programs still call them */

static _Atomic bool reached;

/* For each signal, what we added to the mask of the program's handler. */
static _Atomic signal_mask added_to_mask[NSIG];

static bool is_borrowed(int number)
{
    return borrowed_signals & signal_bit(number);
}

static bool is_ours(const struct sigaction *action)
{
    return action->sa_sigaction == handle_signal;
}

static int real_action(int number, const struct sigaction *action, struct sigaction *old)
{
    return NEXT(sigaction)(number, action, old);
}

static int install_handler(int number)
{
    struct sigaction ours = {.sa_sigaction = handle_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    mask_store(&ours.sa_mask, ALL_SIGNALS);
    return real_action(number, &ours, NULL) ? -errno : 0;
}

bool wrappers_are_reached(void)
{
    __typeof__(&sigaction) as_the_program_sees_it = dlsym(RTLD_DEFAULT, "sigaction");
    reached = false;
    as_the_program_sees_it(SIGURG, NULL, &(struct sigaction){0});
    return reached;
}

int signal_borrow(int number)
{
    struct sigaction present;
    if (real_action(number, NULL, &present))
        return -errno;
    if (!is_ours(&present))
        program_action_swap(number, &present, NULL);
    borrowed_signals |= signal_bit(number);
    return is_ours(&present) ? 0 : install_handler(number);
}

signal_mask signals_ignore_as_wished(void)
{
    signal_mask ignored = 0;
    for (int number = 1; number < NSIG; number++) {
        if (!is_borrowed(number))
            continue;
        struct sigaction wished, present;
        program_action_swap(number, NULL, &wished);
        if (wished.sa_handler == SIG_IGN && !real_action(number, NULL, &present) &&
            is_ours(&present) && !real_action(number, &wished, NULL))
            ignored |= signal_bit(number);
    }
    return ignored;
}

void signals_stop_ignoring(signal_mask ignored)
{
    for (int number = 1; number < NSIG; number++) {
        if (ignored & signal_bit(number))
            install_handler(number);
    }
}

/* A signal stack that holds the program's handler may have no room for ours on top of it. */
static int change_other_action(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!signal_bit(number))
        return real_action(number, action, old);
    signal_mask added = 0;
    struct sigaction guarded;
    if (action && (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK) {
        guarded = *action;
        added = borrowed_signals & ~mask_of(&guarded.sa_mask);
        mask_store(&guarded.sa_mask, mask_of(&guarded.sa_mask) | added);
    }
    if (real_action(number, added ? &guarded : action, old))
        return -1;
    signal_mask added_before = added_to_mask[number];
    if (old)
        mask_store(&old->sa_mask, mask_of(&old->sa_mask) & ~added_before);
    if (action && added != added_before && in_own_process())
        added_to_mask[number] = added;
    return 0;
}

static int change_borrowed_action(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!in_own_process()) {
        int result = real_action(number, action, old);
        if (result || !is_ours(old))
            return result;
        action = NULL;
    }
    BEGIN_SECTION;
    program_action_swap(number, action && !is_ours(action) ? action : NULL, old);
    return 0;
}

static int change_action(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!is_borrowed(number))
        return change_other_action(number, action, old);
    /* A bad pointer must fault here, where the program's handlers can run. */
    struct sigaction wanted = action ? *action : (struct sigaction){0}, before;
    int result = change_borrowed_action(number, action ? &wanted : NULL, &before);
    if (old && !result)
        *old = before;
    return result;
}

WRAPPER(int, sigaction, int number, const struct sigaction *action, struct sigaction *old)
{
    reached = true;
    return change_action(number, action, old);
}

WRAPPER(int, __sigaction, int number, const struct sigaction *action, struct sigaction *old)
{
    return change_action(number, action, old);
}

static sighandler_t change_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    if (handler == SIG_ERR)
        errno = EINVAL;
    return handler == SIG_ERR || change_action(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

#define SIGNAL_WRAPPER(name, original, flags)                                                      \
    WRAPPER(sighandler_t, name, int number, sighandler_t handler)                                  \
    {                                                                                              \
        return is_borrowed(number) ? change_handler(number, handler, flags)                        \
                                   : NEXT(original)(number, handler);                              \
    }

SIGNAL_WRAPPER(signal, signal, SA_RESTART)
SIGNAL_WRAPPER(bsd_signal, signal, SA_RESTART)
SIGNAL_WRAPPER(ssignal, signal, SA_RESTART)
SIGNAL_WRAPPER(sysv_signal, sysv_signal, SA_RESETHAND | SA_NODEFER)
SIGNAL_WRAPPER(__sysv_signal, sysv_signal, SA_RESETHAND | SA_NODEFER)

WRAPPER(int, sigignore, int number)
{
    if (!is_borrowed(number))
        return NEXT(sigignore)(number);
    return change_handler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

WRAPPER(sighandler_t, sigset, int number, sighandler_t handler)
{
    if (!is_borrowed(number))
        return NEXT(sigset)(number, handler);
    struct sigaction action = {.sa_handler = handler}, old;
    sigset_t just_this = {0}, before;
    sigaddset(&just_this, number);
    if (change_action(number, handler == SIG_HOLD ? NULL : &action, &old) ||
        sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &just_this, &before))
        return SIG_ERR;
    return sigismember(&before, number) ? SIG_HOLD : old.sa_handler;
}
