/* Uses signals, SIGPROF among them, as if it owned them all. */
#include "scenario.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile sig_atomic_t caught;

static void count_signal(int number)
{
    (void)number;
    caught++;
}

static sigset_t set_of(int number)
{
    sigset_t set = {0};
    sigaddset(&set, number);
    return set;
}

static bool is_blocked(int number)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

static void arm_own_timer(void)
{
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
}

static void before_any_library(int argc, char **argv, char **environment)
{
    (void)environment;
    if (argc > 2 && !strcmp(argv[2], "early"))
        arm_own_timer();
}

__attribute__((section(".preinit_array"), used)) static __typeof__(&before_any_library) hook =
    before_any_library;

PLAY(own_timer)
{
    if (strcmp(arguments[0], "early") != 0)
        arm_own_timer();
    BURN_MEASURED(0.6);
    measured("own_seconds", caught * 0.02);
    printf("handler reported back: %d\n", signal(SIGPROF, SIG_IGN) == count_signal);
}

PLAY(reset_everything)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old = {0};
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &old);
        printf("%d", old.sa_handler == SIG_DFL);
        signal(number, SIG_DFL);
    }
    BURN_MEASURED(0.3);
}

PLAY(die_of_sigprof)
{
    BURN(0.02);
    raise(SIGPROF);
}

static sigjmp_buf escape;

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

/* Prints what the kernel does with SIGPROF, which must be the same under the profiler. */
PLAY(sigprof_semantics)
{
    sigset_t sigprof = set_of(SIGPROF), none = {0}, all, pending;
    sigfillset(&all);
    signal(SIGPROF, count_signal);
    sigprocmask(SIG_BLOCK, &sigprof, NULL);
    BURN_MEASURED(0.2);
    printf("blocked: %d, caught %d\n", is_blocked(SIGPROF), caught);
    kill(getpid(), SIGPROF);
    sigpending(&pending);
    printf("pending: %d, caught %d\n", sigismember(&pending, SIGPROF), caught);
    sigprocmask(SIG_UNBLOCK, &sigprof, NULL);
    printf("unblocked: caught %d\n", caught);

    sigprocmask(SIG_BLOCK, &sigprof, NULL);
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGPROF}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 0}, {0, 30000000}}, NULL);
    sigsuspend(&none);
    printf("suspended: caught %d, blocked %d\n", caught, is_blocked(SIGPROF));
    raise(SIGPROF);
    printf("waited for: %d\n", sigwaitinfo(&sigprof, NULL));
    sigprocmask(SIG_SETMASK, &none, NULL);

    if (!sigsetjmp(escape, true)) {
        sigprocmask(SIG_BLOCK, &all, NULL);
        jump_out(1);
    }
    printf("after a jump: blocked %d\n", is_blocked(SIGPROF));
    struct sigaction once = {.sa_handler = jump_out, .sa_flags = SA_RESETHAND};
    sigaction(SIGPROF, &once, NULL);
    if (!sigsetjmp(escape, true))
        raise(SIGPROF);
    sigaction(SIGPROF, NULL, &once);
    printf("reset: %d\n", once.sa_handler == SIG_DFL);
    BURN_MEASURED(0.2);
}

PLAY(raise_and_wait)
{
    sigset_t sigprof = set_of(SIGPROF);
    sigprocmask(SIG_BLOCK, &sigprof, NULL);
    for (int i = 0; i < 300; i++) {
        BURN(0.003);
        raise(SIGPROF);
        CHECK(sigtimedwait(&sigprof, NULL, &(struct timespec){0, 0}) == SIGPROF);
    }
}

static NAMED void *blocked_worker(void *unused)
{
    printf("worker sees SIGPROF blocked: %d\n", is_blocked(SIGPROF));
    BURN_MEASURED(0.2);
    return unused;
}

static void *wait_for_any(void *way)
{
    sigset_t all;
    sigfillset(&all);
    int number = 0;
    struct signalfd_siginfo info;
    BURN(0.03);
    if (!strcmp(way, "sigwait"))
        sigwait(&all, &number);
    else if (!strcmp(way, "sigtimedwait"))
        number = sigtimedwait(&all, NULL, &(struct timespec){100, 0});
    else if (read(signalfd(-1, &all, 0), &info, sizeof info) > 0)
        number = (int)info.ssi_signo;
    printf("the waiter got %d\n", number);
    return NULL;
}

PLAY(block_everything)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_t waiter = start_thread(wait_for_any, arguments[0]);
    join_thread(start_thread(blocked_worker, NULL));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_t second;
    CHECK(pthread_create(&second, &attributes, blocked_worker, NULL) == 0);
    join_thread(second);
    pthread_attr_destroy(&attributes);
    kill(getpid(), SIGTERM);
    join_thread(waiter);
}

/* Memory with a page that faults below it. */
static char *guarded(size_t size)
{
    char *memory = mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory, getpagesize(), PROT_NONE) == 0);
    return memory + getpagesize();
}

static void slow_handler(int number)
{
    volatile char frame[2048];
    for (int i = 0; i < 2000000; i++)
        frame[i % sizeof frame] = (char)number;
}

PLAY(small_signal_stack)
{
    stack_t stack = {.ss_sp = guarded(8192), .ss_size = 8192}, seen;
    sigaltstack(NULL, &seen);
    printf("none at first: %d\n", seen.ss_flags == SS_DISABLE);
    CHECK(sigaltstack(&stack, NULL) == 0);
    sigaltstack(NULL, &seen);
    printf("reported back: %d\n", seen.ss_sp == stack.ss_sp && seen.ss_size == stack.ss_size);
    struct sigaction action = {.sa_handler = slow_handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR1, NULL, &action);
    printf("mask untouched: %d\n", sigisemptyset(&action.sa_mask));
    double start = thread_seconds();
    for (int i = 0; i < 20; i++)
        raise(SIGUSR1);
    measured(__func__, thread_seconds() - start);
    BURN_MEASURED(0.3);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &seen);
    CHECK(munmap(seen.ss_sp, seen.ss_size) == 0);
    BURN_MEASURED(0.1);
}

static double spent_on_small_stack;

static NAMED void on_small_stack(void)
{
    spent_on_small_stack = BURN(0.3);
}

static void *fill_stack_then_burn(void *unused)
{
    volatile char filler[6000];
    filler[0] = 0;
    on_small_stack();
    return filler[0] ? NULL : unused;
}

PLAY(smallest_thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, fill_stack_then_burn, NULL) == 0);
    join_thread(thread);
    measured("on_small_stack", spent_on_small_stack);
}

PLAY(tiny_coroutine)
{
    static ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = guarded(4096), .ss_size = 2048};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, on_small_stack, 0);
    swapcontext(&caller, &coroutine);
    measured("on_small_stack", spent_on_small_stack);
}

static void use_much_stack(int number)
{
    volatile char frame[1 << 20];
    for (size_t i = sizeof frame; i > 0; i -= 1024)
        frame[i - 1] = (char)number;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    caught++;
}

PLAY(demanding_handler)
{
    double start = thread_seconds();
    signal(SIGPROF, use_much_stack);
    raise(SIGPROF);
    raise(SIGPROF);
    measured(__func__, thread_seconds() - start);
    printf("caught %d, blocked %d\n", caught, is_blocked(SIGPROF));
    BURN_MEASURED(0.2);
}

static ucontext_t green_threads[2];

static void preempt(int number)
{
    (void)number;
    int running = caught++ % 2;
    /* NOLINTNEXTLINE(bugprone-signal-handler): this is the hazard */
    swapcontext(&green_threads[running], &green_threads[!running]);
}

static void count_for_ever(void)
{
    for (double count = 0, twice = 0;; count++, twice += 2) {
        __asm__ volatile("" : "+x"(count), "+x"(twice));
        CHECK(twice == 2 * count);
    }
}

/* The handler is left on one stack and resumed later, so its frame must stay where it is. */
PLAY(preempt_green_threads)
{
    getcontext(&green_threads[1]);
    green_threads[1].uc_stack = (stack_t){.ss_sp = guarded(1 << 16), .ss_size = 1 << 16};
    makecontext(&green_threads[1], count_for_ever, 0);
    signal(SIGPROF, preempt);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    while (caught < 30)
        continue;
    signal(SIGPROF, SIG_IGN);
}

/* Real-time signals queue up, and the kernel answers a full queue with a fatal SIGIO. */
PLAY(block_behind_libc)
{
    BURN(0.02);
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){200, 200});
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(long){-1L & ~(1L << (SIGIO - 1))}, NULL, sizeof(long));
    BURN_MEASURED(0.3);
}

SCENARIOS(SCENARIO(demanding_handler), SCENARIO(preempt_green_threads), SCENARIO(block_behind_libc),
          SCENARIO(own_timer), SCENARIO(reset_everything), SCENARIO(die_of_sigprof),
          SCENARIO(sigprof_semantics), SCENARIO(raise_and_wait), SCENARIO(block_everything),
          SCENARIO(small_signal_stack), SCENARIO(smallest_thread), SCENARIO(tiny_coroutine))
