#include "libprof/lifetime.h"

#include "libprof/actions.h"
#include "libprof/control.h"
#include "libprof/dormancy.h"
#include "libprof/heap/heap.h"
#include "libprof/locks/accounts.h"
#include "libprof/next.h"
#include "libprof/options.h"
#include "libprof/sampling_signal.h"
#include "libprof/signal/clocks/perf_event.h"
#include "libprof/signal/modules/permanent.h"
#include "libprof/signal/os/machine.h"
#include "libprof/signal/os/say.h"
#include "libprof/signal/program/signal_stack.h"
#include "libprof/thread_lifetime.h"
#include "unwind/exports.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>

#pragma weak gnu_get_libc_version
#pragma weak prof_no_autostart

/*
 * Linux ticks 100 to 1000 times a second. gVisor reports a tick of 1 ns, but its real one is
 * TICK_MAX.
 */
#define TICK_MIN MILLISECOND
#define TICK_MAX (10 * MILLISECOND)

static _Atomic bool has_early_handler;
static bool forked_while_dormant;

static void before_fork(void)
{
    /*
     * The kernel starts a fork over when a signal comes, so under the wall clock a slow fork would
     * never finish.
     */
    signal_mask ours = libprof_state == STATE_WALL_CLOCK ? signal_bit(sampling_signal) : 0;
    if (current_thread)
        current_thread->blocked_for_fork = ours ? ours & ~mask_change(SIG_BLOCK, ours) : 0;
    perf_events_before_fork();
}

static void unblock_after_fork(void)
{
    if (current_thread && current_thread->blocked_for_fork)
        mask_change(SIG_UNBLOCK, current_thread->blocked_for_fork);
}

static void after_fork_in_parent(void)
{
    perf_events_after_fork(false);
    unblock_after_fork();
}

/* No lock is taken across a fork, so that none can deadlock it. The child starts afresh instead. */
static void start_afresh(void)
{
    own_process_claim();
    ENTER_SECTION();
    threads_after_fork();
    heap_after_fork();
    lock_accounts_after_fork();
    sampling_signal_after_fork(&section);
    control_after_fork();
}

static void after_fork_in_child(void)
{
    perf_events_after_fork(true);
    unblock_after_fork();
    forked_while_dormant = is_dormant();
    if (forked_while_dormant)
        return;
    start_afresh();
    if (is_sampling())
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

/* The vDSO's is the best: the way through libc's touches three more pages. */
static void find_true_clock(void)
{
    const struct image *vdso = &permanent.images[PERMANENT_VDSO];
    uintptr_t kernels = image_find_export(vdso, "__vdso_clock_gettime")
                            ?: image_find_export(vdso, "__kernel_clock_gettime");
    if (kernels)
        true_clock_gettime = (void *)kernels;
    if (kernels || permanent_holds(PERMANENT_LIBC, (uintptr_t)true_clock_gettime))
        return;
    void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    true_clock_gettime = (libc ? dlsym(libc, "clock_gettime") : NULL) ?: (void *)true_clock_gettime;
}

static void learn_of_machine(void)
{
    struct timespec resolution = {0, 0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    int64_t tick = nanoseconds_of(resolution);
    machine = (struct machine){
        .tick = tick >= TICK_MIN && tick <= TICK_MAX ? tick : TICK_MAX,
        .page_size = getauxval(AT_PAGESZ),
        .signal_frame_size = getauxval(AT_MINSIGSTKSZ) ?: SIGNAL_FRAME_SIZE_USUAL,
        .reads_thread_pointer = thread_pointer_has_instruction(),
        .single_threaded = dlsym(RTLD_DEFAULT, "__libc_single_threaded"),
    };
    if (!machine.single_threaded)
        dlerror(); /* the program must not find our error */
}

/*
 * A handler that was installed before libprof started may expect the signal stack that we have just
 * replaced.
 */
static void relay_early_handlers(void)
{
    struct thread *self = current_thread;
    if (!has_early_handler && (!self || self->view.stack.ss_flags & SS_DISABLE))
        return;
    ENTER_SECTION();
    lock(&actions_lock);
    actions_refresh_all();
    unlock(&actions_lock);
}

static void stay_dormant(enum obstacle reason)
{
    ENTER_SECTION();
    state_go_dormant();
    if (should_start())
        control_report_only(reason);
}

/* A library that is preloaded across a fleet meets musl too, and must let the program run. */
static void stay_dormant_without_glibc(void)
{
    state_go_dormant();
    say_init();
    if (!should_start() || options_are_quiet(secure_getenv))
        return;
    SAY(program_invocation_short_name,
        " does not use glibc, so it runs unsampled. Sample it from outside: prof record -p PID");
}

static void init(void)
{
    int saved_errno = errno;
    next_find_all();
    if (is_set(DORMANT_VARIABLE)) {
        dormancy_inherit();
        return;
    }
    if (!&gnu_get_libc_version) {
        stay_dormant_without_glibc();
        errno = saved_errno;
        return;
    }
    modules_init();
    find_true_clock();
    learn_of_machine();
    own_process_claim();
    say_init();
    enum obstacle reason;
    if (dormancy_is_needed(&reason)) {
        stay_dormant(reason);
    } else {
        threads_init();
        wrappers_are_reached = next_wrappers_are_reached();
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
        if (should_start())
            control_start_unasked();
        if (wrappers_are_reached && !sampling_signal)
            control_stand_by();
        if (wrappers_are_reached)
            relay_early_handlers();
    }
    errno = saved_errno;
}

__attribute__((constructor)) void library_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init);
}

__attribute__((destructor)) void library_before_exit(void)
{
    if (!is_sampling())
        return;
    ENTER_SECTION();
    control_prepare_exit(false);
}

void library_note_early_handler(void)
{
    has_early_handler = true;
}

/* Undoes what standing down did to the calling thread and to the program's handlers. */
static void wake(void)
{
    if (forked_while_dormant)
        start_afresh();
    forked_while_dormant = false;
    ENTER_SECTION();
    if (current_thread)
        signal_stack_lend(current_thread);
    lock(&actions_lock);
    actions_refresh_all();
    unlock(&actions_lock);
}

int prof_start(const struct prof_options *options)
{
    struct prof_options known = {.size = sizeof known};
    if (options && !sized_struct_read(&known, sizeof known, options, options->size))
        return -EINVAL;
    library_init();
    if (dormancy_leave_sandbox())
        wake();
    return control_start(&known);
}

/* AddressSanitizer would otherwise refuse to run behind a preloaded library. */
WRAPPER(const char *, __asan_default_options, void)
{
    return "verify_asan_link_order=0";
}
