#include "libprof/signal/program/deliver.h"

#include "libprof/signal/program/mask.h"
#include "libprof/signal/program/signal_stack.h"
#include "libprof/signal/run/state.h"
#include "libprof/signal/threads/waiting.h"

/* How far a wrapper's frame can lie above the system call that it waits in. */
#define WRAPPER_DISTANCE_MAX 4096

static _Atomic bool stays_on_kernels_stack;

void deliver_on_kernels_stack(void)
{
    stays_on_kernels_stack = true;
}

/*
 * The temporary mask of the ppoll or sigsuspend that the signal has ended, or NULL. The context
 * holds only the mask from before the call, so the wrapper notes this one in the thread's slot.
 * After a long jump that note is stale: it counts only if the wrapper's frame is still there.
 */
static const sigset_t *temporary_mask(const struct thread *self, const ucontext_t *context)
{
    const sigset_t *mask = self ? self->call.mask : NULL;
    bool is_current =
        mask && context_is_at_eintr(context) &&
        (uintptr_t)self->call.mask_holder - context_sp(context) < WRAPPER_DISTANCE_MAX &&
        *self->call.mask_holder == mask;
    return is_current ? mask : NULL;
}

/* Tells a wrapper that is waiting that the program's signal, and not only ours, has come. */
static void note_handler(struct thread *self)
{
    if (!self)
        return;
    bool in_wrapper = self->call.name;
    self->call.handlers++;
    self->call.name = NULL;
    self->call.mask = NULL;
    if (!in_wrapper || libprof_state != STATE_WALL_CLOCK)
        return;
    /*
     * The wrapper may be just about to wait again. Restart our timer, so that its next signal ends
     * that wait and the wrapper sees that a handler has run.
     */
    signal_mask before = mask_change(SIG_BLOCK, ALL_SIGNALS);
    lock(&self->locked);
    if (is_sampling() && self->waiting.parking != PARKED_IN_WRAPPER)
        waiting_resume(self);
    unlock(&self->locked);
    mask_change(SIG_SETMASK, before);
}

NO_THREAD_STORAGE void note_interruption(struct thread *self, int number, const ucontext_t *context)
{
    /*
     * Under the CPU clock the program's handlers go uncounted, and one may just have ended the
     * call. Our signal ends a call only if it was blocked before, and a temporary mask let it in.
     */
    if (self && context_is_at_eintr(context) &&
        (libprof_state == STATE_WALL_CLOCK || mask_of(&context->uc_sigmask) & signal_bit(number)))
        self->call.interruptions++;
}

/* Where the frame would have been built without us; or 0 if it is to stay where it is. */
static uintptr_t programs_stack_top(struct thread *self, const ucontext_t *context, int flags)
{
    const stack_t *kernels = &context->uc_stack;
    uintptr_t sp = context_sp(context);
    bool has_switched =
        signal_stack_holds(kernels, (uintptr_t)context) && !signal_stack_holds(kernels, sp);
    /* Valgrind builds frames of its own. */
    if (!has_switched || !signal_frame_size(context) || valgrind_is_running())
        return 0;
    if (!(flags & SA_ONSTACK))
        return sp - RED_ZONE_SIZE;
    if (!signal_stack_is_ours(self, kernels) || stays_on_kernels_stack)
        return 0;
    const stack_t *programs = &self->view.stack;
    if (programs->ss_flags & SS_DISABLE || signal_stack_holds(programs, sp))
        return sp - RED_ZONE_SIZE;
    return programs->ss_size < signal_frame_size(context)
               ? 0
               : (uintptr_t)programs->ss_sp + programs->ss_size;
}

NO_THREAD_STORAGE static void enter_handler(struct thread *self, int number, siginfo_t *info,
                                            ucontext_t *context, struct program_action action,
                                            bool all_are_blocked)
{
    signal_mask mask = mask_of(temporary_mask(self, context) ?: &context->uc_sigmask) |
                       action.mask | (action.flags & SA_NODEFER ? 0 : signal_bit(number));
    note_handler(self);
    uintptr_t top = programs_stack_top(self, context, action.flags);
    if (top) {
        signal_frame_move(number, info, context, action.handler, top);
        mask_store(&context->uc_sigmask, mask);
        signal_frame_enter(context, all_are_blocked);
        return;
    }
    if (all_are_blocked)
        mask_change(SIG_SETMASK, mask);
    action.handler(number, info, context);
}

NO_THREAD_STORAGE static void relay(int number, siginfo_t *info, ucontext_t *context,
                                    bool from_kernel, bool all_are_blocked)
{
    struct program_action action = action_table_read(number);
    if (!is_function(action.handler))
        return;
    if (from_kernel)
        enter_handler(thread_here(), number, info, context, action, all_are_blocked);
    else
        action.handler(number, info, context);
}

NO_THREAD_STORAGE void relay_on_stack(int number, siginfo_t *info, void *context)
{
    relay(number, info, context, CALLED_BY_KERNEL(context), true);
}

NO_THREAD_STORAGE void relay_while_dormant(int number, siginfo_t *info, void *context)
{
    relay(number, info, context, CALLED_BY_KERNEL(context), false);
}

NO_THREAD_STORAGE void relay_in_place(int number, siginfo_t *info, void *context)
{
    signal_handler *handler = action_table_read(number).handler;
    note_handler(thread_here());
    if (is_function(handler))
        handler(number, info, context);
}

/* Makes a signal pending again, for the thread or the process as it was before. */
static void requeue(siginfo_t *info)
{
    long pid = KERNEL(getpid);
    if (info->si_code == SI_TKILL)
        KERNEL(rt_tgsigqueueinfo, pid, KERNEL(gettid), info->si_signo, info);
    /* Only the main thread may queue a signal that claims to be from kill or the kernel. */
    else if (KERNEL(rt_sigqueueinfo, pid, info->si_signo, info))
        KERNEL(kill, pid, info->si_signo);
}

void discard_pending_samples(void)
{
    siginfo_t programs[2]; /* one for the thread, and one for the process */
    size_t count = 0;
    while (count < 2 && signal_take(signal_bit(sampling_signal), &programs[count]))
        count += signal_source(&programs[count]) == SOURCE_PROGRAM;
    for (size_t i = 0; i < count; i++)
        requeue(&programs[i]);
}

/* The signal strikes when we return. All zeros is SIG_DFL in the kernel's struct too. */
static void take_default_action(int number)
{
    const uint64_t default_action[4] = {0};
    KERNEL(rt_sigaction, number, default_action, NULL, sizeof(signal_mask));
    KERNEL(tgkill, KERNEL(getpid), KERNEL(gettid), number);
}

NO_THREAD_STORAGE void deliver_shared(int number, siginfo_t *info, ucontext_t *context,
                                      bool from_kernel)
{
    struct thread *self = thread_here();
    signal_mask bit = signal_bit(number), real = mask_of(&context->uc_sigmask);
    if (mask_as_seen(self, real) & ~real & bit && !temporary_mask(self, context)) {
        /*
         * The program believes it blocked, so block it and leave it pending. A pending sample has
         * the same number, and the kernel would merge the two.
         */
        mask_store(&context->uc_sigmask, real | bit);
        discard_pending_samples();
        requeue(info);
        return;
    }
    struct program_action action = action_table_read(number);
    if (action.handler == (void *)SIG_DFL && !(bit & QUIET_SIGNALS))
        take_default_action(number);
    if (!is_function(action.handler)) {
        note_interruption(self, number, context);
        return;
    }
    if (action.flags & SA_RESETHAND)
        action_table_reset(number);
    if (from_kernel)
        enter_handler(self, number, info, context, action, true);
    else
        action.handler(number, info, context);
}
