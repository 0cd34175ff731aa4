#include "libprof/lifetime.h"

#include "libprof/control.h"
#include "libprof/prof.h"
#include "libprof/signal/adopt.h"
#include "libprof/signal/modules/modules.h"
#include "libprof/signal/say.h"
#include "libprof/thread_lifetime.h"
#include "libprof/wrap/actions.h"
#include "libprof/wrap/next.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>

#pragma weak prof_no_autostart

/* The kernel starts a fork over when a signal comes, so a large one would never end. */
static void before_fork(void)
{
    signal_mask wall_signal = sampler.wall_signal;
    if (current_thread)
        current_thread->blocked_for_fork =
            wall_signal ? wall_signal & ~mask_change(SIG_BLOCK, wall_signal) : 0;
}

static void after_fork(void)
{
    if (current_thread && current_thread->blocked_for_fork)
        mask_change(SIG_UNBLOCK, current_thread->blocked_for_fork);
}

/* No lock is taken across a fork, so that none can deadlock it. The child starts afresh instead. */
static void after_fork_in_child(void)
{
    BEGIN_SECTION;
    own_process_claim();
    adopt_unlock();
    program_actions_unlock();
    /* The parent may itself be a bare clone, whose calls have passed by our wrappers. */
    for (signal_mask rest = borrowed_signals; rest; rest &= rest - 1)
        signal_borrow(__builtin_ctzll(rest) + 1);
    wall_clock_forget_sentinel();
    threads_after_fork();
    control_after_fork();
    if (current_thread)
        section.mask &= ~current_thread->blocked_for_fork;
}

static void in_child(void)
{
    after_fork_in_child();
    if (sampler.running)
        thread_self();
}

static bool is_set(const char *variable)
{
    const char *value = secure_getenv(variable);
    return value && *value;
}

static bool should_start(void)
{
    const char *preload = secure_getenv("LD_PRELOAD");
    return (preload && strstr(preload, "libprof.so")) ||
           (!&prof_no_autostart && (is_set("PROF_OUTPUT") || is_set("PROF_SOCKET")));
}

static void learn_of_machine(void)
{
    struct timespec tick = {0, 0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    sampler.tick = nanoseconds_of(tick) ?: 4 * MILLISECOND;
    sampler.page_size = getauxval(AT_PAGESZ);
    sampler.signal_frame_size = sysconf(_SC_MINSIGSTKSZ);
    own_process_claim();
}

static void init(void)
{
    int saved_errno = errno;
    learn_of_machine();
    say_init();
    next_find_all();
    modules_init();
    threads_init();
    sampler.interposing = wrappers_are_reached();
    pthread_atfork(before_fork, after_fork, in_child);
    if (should_start())
        control_start(NULL, true);
    else if (sampler.interposing)
        control_stand_by();
    errno = saved_errno;
}

__attribute__((constructor)) void library_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init);
}

/* Sampling goes on after this, through whatever destructors are still to run. */
__attribute__((destructor)) static void before_exit(void)
{
    if (!sampler.running || !in_own_process())
        return;
    BEGIN_SECTION;
    control_prepare_exit(NULL);
}

#define EXIT_WRAPPER(name)                                                                         \
    WRAPPER(void, name, int status)                                                                \
    {                                                                                              \
        before_exit();                                                                             \
        NEXT(name)(status);                                                                        \
    }

EXIT_WRAPPER(_exit)
EXIT_WRAPPER(_Exit)
EXIT_WRAPPER(quick_exit)

/* AddressSanitizer would otherwise refuse to run behind a preloaded library. */
WRAPPER(const char *, __asan_default_options, void)
{
    return "verify_asan_link_order=0";
}
