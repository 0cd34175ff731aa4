#include "libprof/signal/handler.h"

#include "libprof/signal/adopt.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/thread.h"

static void take_sample(struct thread *thread, const siginfo_t *info, const ucontext_t *context)
{
    unsigned ticket = jit_read_begin();
    if (signal_source(info) == SOURCE_WALL_TIMER) {
        wall_clock_signal(thread, context);
    } else {
        struct charge charge = cpu_clock_charge(thread, info, context);
        if (charge.nanoseconds) {
            thread_start_clocks(thread, false);
            wall_clock_resume_and_walk(thread, context);
            sample_commit(thread, METRIC_TIME, charge.flags, charge.nanoseconds);
        }
    }
    jit_read_end(ticket);
    adopt_if_due(thread);
}

static void handle_ours(const siginfo_t *info, ucontext_t *context)
{
    enum signal_source source = signal_source(info);
    struct thread *thread = source == SOURCE_PERF ? current_thread : adopt_resolve(info, context);
    if (current_thread && mask_of(&context->uc_sigmask) & signal_bit(info->si_signo))
        current_thread->wall.cut_wait_short = true;
    if (!thread)
        return;
    if (!try_lock(&thread->locked)) {
        if (source != SOURCE_WALL_TIMER)
            cpu_clock_postpone(thread, info);
        return;
    }
    if (sampler.running)
        take_sample(thread, info, context);
    unlock(&thread->locked);
}

void handle_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (signal_source(info) == SOURCE_PROGRAM) {
        pass_to_program(info, context,
                        signal_frame_returns_to(context, __builtin_return_address(0)));
        return;
    }
    int saved_errno = errno;
    handle_ours(info, context);
    errno = saved_errno;
}
