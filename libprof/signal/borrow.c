#include "libprof/signal/borrow.h"

#include "libprof/signal/thread.h"

_Atomic signal_mask borrowed_signals;

/* Held for a few loads and stores, with every signal blocked. */
static _Atomic bool actions_lock;

static struct program_action {
    void *handler;
    signal_mask mask;
    int flags;
} actions[NSIG];

static struct program_action swap(int number, const struct program_action *action)
{
    while (!try_lock(&actions_lock))
        KERNEL(nanosleep, &(struct timespec){0, MICROSECOND}, NULL);
    struct program_action old = actions[number];
    if (action)
        actions[number] = *action;
    unlock(&actions_lock);
    return old;
}

void program_action_swap(int number, const struct sigaction *action, struct sigaction *old)
{
    struct program_action wanted;
    if (action)
        wanted = (struct program_action){action->sa_handler, mask_of(&action->sa_mask),
                                         action->sa_flags};
    struct program_action before = swap(number, action ? &wanted : NULL);
    if (old) {
        *old = (struct sigaction){.sa_handler = before.handler, .sa_flags = before.flags};
        mask_store(&old->sa_mask, before.mask);
    }
}

void program_actions_unlock(void)
{
    unlock(&actions_lock);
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

void signals_discard_ours(signal_mask signals)
{
    siginfo_t programs[2]; /* one for the thread, and one for the process */
    size_t count = 0;
    while (count < 2 && signal_take(signals, &programs[count]))
        count += signal_source(&programs[count]) == SOURCE_PROGRAM;
    for (size_t i = 0; i < count; i++)
        requeue(&programs[i]);
}

/* The kernel drops a signal for a thread that has the same one pending, so ours must be quiet. */
static void requeue_alone(struct thread *self, siginfo_t *info)
{
    bool pause_clocks = info->si_code == SI_TKILL && try_lock(&self->locked);
    if (pause_clocks)
        thread_stop_clocks(self);
    signals_discard_ours(signal_bit(info->si_signo));
    requeue(info);
    if (pause_clocks) {
        thread_start_clocks(self, false);
        unlock(&self->locked);
    }
}

static void take_default_action(int number)
{
    if (number == SIGURG || number == SIGWINCH)
        return;
    /* All zeros is SIG_DFL in the kernel's struct too. The signal strikes when we return. */
    const uint64_t default_action[4] = {0};
    KERNEL(rt_sigaction, number, default_action, NULL, sizeof(signal_mask));
    KERNEL(tgkill, KERNEL(getpid), KERNEL(gettid), number);
}

static void set_mask(void *mask)
{
    mask_change(SIG_SETMASK, *(signal_mask *)mask);
}

/* Valgrind builds signal frames of its own, which cannot be moved. */
static bool switched_stacks(const ucontext_t *context)
{
    struct registers interrupted;
    registers_from_context(&interrupted, context);
    uintptr_t base = (uintptr_t)context->uc_stack.ss_sp;
    return (uintptr_t)context - base < context->uc_stack.ss_size &&
           interrupted.value[REGISTER_SP] - base > context->uc_stack.ss_size &&
           !valgrind_is_running();
}

void pass_to_program(siginfo_t *info, ucontext_t *context, bool from_kernel)
{
    const struct mask_wish *wish = current_thread ? &current_thread->wish : NULL;
    int saved_errno = errno;
    int number = info->si_signo;
    signal_mask bit = signal_bit(number);
    signal_mask real_mask = mask_of(&context->uc_sigmask);
    /* If the mask to be restored has it blocked, then sigsuspend or its kin let it in. */
    if (wish && wish_given(wish, real_mask) & ~real_mask & bit) {
        mask_store(&context->uc_sigmask, real_mask | bit);
        requeue_alone(current_thread, info);
        errno = saved_errno;
        return;
    }
    struct program_action action = swap(number, NULL);
    bool handled = action.handler != SIG_DFL && action.handler != SIG_IGN;
    if (action.handler == SIG_DFL)
        take_default_action(number);
    if (handled && action.flags & SA_RESETHAND)
        swap(number, &(struct program_action){SIG_DFL, action.mask, action.flags});
    errno = saved_errno;
    if (!handled)
        return;
    signal_mask mask = ((real_mask | bit) ^ (action.flags & SA_NODEFER ? bit : 0)) | action.mask;
    if (from_kernel && !(action.flags & SA_ONSTACK) && switched_stacks(context))
        signal_frame_move(info, context, action.handler, set_mask, &mask);
    set_mask(&mask);
    /* The kernel passes all three arguments to either kind of handler. */
    ((void (*)(int, siginfo_t *, void *))action.handler)(number, info, context);
}
