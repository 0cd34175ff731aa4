#include "libprof/actions.h"

#include "libprof/next.h"
#include "libprof/signal/clocks/timer.h"
#include "libprof/signal/handler.h"
#include "libprof/signal/program/deliver.h"

_Atomic bool actions_lock;

static signal_handler *stand_in_for(int number, const struct sigaction *action)
{
    if (!signal_bit(number))
        return NULL;
    if (number == sampling_signal)
        return handle_signal;
    if (!wrappers_are_reached || !is_function(action->sa_handler))
        return NULL;
    /*
     * A relay is needed even while dormant: only the thread that stood libprof down has its own
     * signal stack back.
     */
    if (action->sa_flags & SA_ONSTACK)
        return is_dormant() ? relay_while_dormant : relay_on_stack;
    return libprof_state == STATE_WALL_CLOCK ? relay_in_place : NULL;
}

bool action_needs_stand_in(int number, const struct sigaction *action)
{
    return stand_in_for(number, action);
}

static bool is_stand_in(signal_handler *handler)
{
    return handler == handle_signal || handler == relay_on_stack ||
           handler == relay_while_dormant || handler == relay_in_place;
}

void action_translate(int number, struct sigaction *action)
{
    if (!is_stand_in(action->sa_sigaction))
        return;
    struct program_action programs = action_table_read(number);
    /* A relay has the program's other flags, which siginterrupt may have changed since. */
    int replaced = action->sa_sigaction == handle_signal ? ~0 : SA_SIGINFO;
    action->sa_sigaction = programs.handler;
    action->sa_flags = (action->sa_flags & ~replaced) | (programs.flags & replaced);
    mask_store(&action->sa_mask, programs.mask);
}

int action_read(int number, struct sigaction *action)
{
    int result = NEXT(sigaction)(number, NULL, action);
    if (!result)
        action_translate(number, action);
    return result;
}

/*
 * Go takes whatever signal stack a thread has as its own, and dies if its handler runs elsewhere.
 * It is known by the way in which it installs its handler for SIGURG.
 */
static bool is_gos_preemption(int number, const struct sigaction *action)
{
    const int flags = SA_ONSTACK | SA_SIGINFO | SA_RESTART;
    return number == SIGURG && (action->sa_flags & flags) == flags &&
           mask_of(&action->sa_mask) & signal_bit(SIGSTKFLT);
}

int action_write(int number, const struct sigaction *action)
{
    struct sigaction given = *action;
    action_translate(number, &given);
    signal_handler *stand_in = stand_in_for(number, &given);
    if (!stand_in)
        return NEXT(sigaction)(number, &given, NULL);
    if (is_gos_preemption(number, &given))
        deliver_on_kernels_stack();
    signal_mask blockable = mask_of(&given.sa_mask) & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
    action_table_write(number,
                       (struct program_action){given.sa_sigaction, blockable, given.sa_flags});
    if (stand_in == handle_signal) {
        /*
         * The wall clock's signals interrupt system calls, so it needs SA_RESTART. Under the CPU
         * clock, the program's own choice is kept.
         */
        bool restarts = !is_function(given.sa_handler) || given.sa_flags & SA_RESTART ||
                        libprof_state == STATE_WALL_CLOCK;
        given.sa_flags = SA_ONSTACK | (restarts ? SA_RESTART : 0);
    }
    if (stand_in != relay_in_place)
        given.sa_flags |= SA_SIGINFO;
    if (stand_in == handle_signal || stand_in == relay_on_stack)
        mask_store(&given.sa_mask, ALL_SIGNALS);
    given.sa_sigaction = stand_in;
    return NEXT(sigaction)(number, &given, NULL);
}

void action_refresh(int number)
{
    struct sigaction present;
    /* Writing SIG_IGN or SIG_DFL again could discard a pending signal. */
    if (!NEXT(sigaction)(number, NULL, &present) &&
        (is_stand_in(present.sa_sigaction) || stand_in_for(number, &present)))
        action_write(number, &present);
}

void actions_refresh_all(void)
{
    for (int number = 1; number < NSIG; number++)
        action_refresh(number);
}
