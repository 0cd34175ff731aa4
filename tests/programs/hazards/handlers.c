/* Looks closely at where its handlers run, with what mask, and at which signal is whose. */
#include "raw_call.h"
#include "scenario.h"

#include <poll.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile sig_atomic_t caught;
static char *volatile handler_frame;
static volatile uint64_t handler_mask, context_mask;
static sigjmp_buf escape;

static uint64_t bits_of(const sigset_t *set)
{
    uint64_t bits;
    memcpy(&bits, set, sizeof bits);
    return bits;
}

static uint64_t present_mask(void)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    return bits_of(&mask);
}

static void observe(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_signo == number);
    handler_frame = __builtin_frame_address(0);
    handler_mask = present_mask();
    context_mask = bits_of(&((ucontext_t *)context)->uc_sigmask);
    caught++;
}

static void install(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, seen;
    sigaddset(&action.sa_mask, SIGHUP);
    CHECK(sigaction(number, &action, NULL) == 0 && sigaction(number, NULL, &seen) == 0);
    CHECK(seen.sa_sigaction == handler && bits_of(&seen.sa_mask) == bits_of(&action.sa_mask));
    CHECK((seen.sa_flags & 0xf8ffffff) == (action.sa_flags & 0xf8ffffff));
}

static stack_t give_signal_stack(size_t size)
{
    char *memory = mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory, getpagesize(), PROT_NONE) == 0);
    stack_t stack = {.ss_sp = memory + getpagesize(), .ss_size = size};
    CHECK(sigaltstack(&stack, NULL) == 0);
    return stack;
}

static void use_a_mebibyte(int number, siginfo_t *info, void *context)
{
    volatile char frame[1 << 20];
    for (size_t i = sizeof frame; i > 0; i -= 1024)
        frame[i - 1] = (char)number;
    observe(number, info, context);
}

/* SA_ONSTACK with no signal stack means the thread's own, which is far larger than ours. */
PLAY(large_handler)
{
    install(SIGUSR1, use_a_mebibyte, SA_ONSTACK);
    raise(SIGUSR1);
    printf("on the thread's stack: %d\n",
           (size_t)((char *)__builtin_frame_address(0) - handler_frame) < 2 << 20);
    printf("masks: %lx %lx\n", handler_mask, context_mask);
    BURN_MEASURED(0.2);
}

static double handler_seconds;

static NAMED void busy_handler(int number, siginfo_t *info, void *context)
{
    stack_t seen;
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_ONSTACK);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) < 0 && errno == EPERM);
    handler_seconds = BURN(0.2);
    observe(number, info, context);
}

/* The stack is painted first, to show how much of it is used while samples are taken on top. */
PLAY(painted_stack)
{
    stack_t stack = give_signal_stack(1 << 16);
    const char *bytes = memset(stack.ss_sp, 0x5a, stack.ss_size);
    BURN(0.05);
    printf("untouched by samples: %d\n", !memcmp(bytes, bytes + 1, stack.ss_size - 1));
    install(SIGUSR1, busy_handler, SA_ONSTACK);
    raise(SIGUSR1);
    size_t unused = 0;
    while (bytes[unused] == 0x5a)
        unused++;
    printf("on it: %d\n", (size_t)(handler_frame - bytes) < stack.ss_size);
    printf("no second frame: %d\n", handler_frame - (bytes + unused) < 1024);
    printf("masks: %lx %lx\n", handler_mask, context_mask);
    measured("busy_handler", handler_seconds);
}

static void resume_elsewhere(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    sigset_t just_this = {0};
    sigaddset(&just_this, number);
    sigprocmask(SIG_UNBLOCK, &just_this, NULL);
    siglongjmp(escape, 1);
}

/* As .NET turns a fault into an exception: the handler never returns, and no mask is restored. */
PLAY(leave_handler)
{
    give_signal_stack(1 << 16);
    install(SIGSEGV, resume_elsewhere, SA_ONSTACK);
    if (!sigsetjmp(escape, false))
        raise(SIGSEGV);
    printf("mask: %lx\n", present_mask());
    BURN_MEASURED(0.2);
}

static void look_at_sleeper(const char *call)
{
    printf("%s: %d %lx %lx\n", call, errno, handler_mask, context_mask);
}

PLAY(masks_in_waits)
{
    int flags = !strcmp(arguments[0], "on_stack") ? SA_ONSTACK : 0;
    install(SIGALRM, observe, flags);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 30000}, {0, 30000}}, NULL);
    pause();
    look_at_sleeper("pause");
    sigset_t outside = {0}, inside = {0};
    sigaddset(&outside, SIGALRM);
    sigaddset(&outside, SIGTERM);
    sigaddset(&inside, SIGUSR2);
    sigprocmask(SIG_BLOCK, &outside, NULL);
    sigsuspend(&inside);
    look_at_sleeper("sigsuspend");
    ppoll(NULL, 0, NULL, &inside);
    look_at_sleeper("ppoll");
    BURN_MEASURED(0.2);
}

/* Each signal that we might use is blocked alone or with all others, in every order. */
PLAY(juggle_masks)
{
    const int alone[] = {SIGPROF, SIGURG, SIGWINCH, SIGSTKFLT};
    unsigned seed = (unsigned)strtol(arguments[0], NULL, 10);
    for (int step = 0; step < 300; step++) {
        sigset_t set = {0}, old;
        int number = alone[rand_r(&seed) % COUNT(alone)], kind = rand_r(&seed) % 4;
        if (kind)
            sigfillset(&set);
        if (kind < 2 && step > 100)
            (kind ? sigdelset : sigaddset)(&set, number);
        CHECK(sigprocmask(rand_r(&seed) % 3, &set, &old) == 0);
        printf("%lx %lx\n", bits_of(&old), present_mask());
    }
}

PLAY(jump_out_of_block)
{
    int number = (int)strtol(arguments[0], NULL, 10);
    sigset_t set = {0};
    sigaddset(&set, number);
    install(number, observe, 0);
    if (!sigsetjmp(escape, true)) {
        sigprocmask(SIG_BLOCK, &set, NULL);
        siglongjmp(escape, 1);
    }
    raise(number);
    printf("caught %d\n", caught);
    BURN_MEASURED(0.2);
}

/* A signal that is ignored or blocked ends no sleep. */
PLAY(sleep_through_sigprof)
{
    sigset_t set = {0};
    sigaddset(&set, SIGPROF);
    if (!strcmp(arguments[0], "ignored"))
        signal(SIGPROF, SIG_IGN);
    else
        sigprocmask(SIG_BLOCK, &set, NULL);
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGPROF}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 0}, {0, 20000000}}, NULL);
    printf("usleep: %d\n", usleep(100000));
    CHECK(system("grep -E '^Sig(Ign|Blk)' /proc/self/status | cut -c 1-7,17-") == 0);
    BURN_MEASURED(0.2);
}

/* It has a handler for every signal that we could move to, so we must share one. */
PLAY(handle_everything)
{
    const int numbers[] = {SIGPROF, SIGURG, SIGWINCH};
    for (size_t i = 0; i < COUNT(numbers); i++)
        install(numbers[i], observe, 0);
    BURN_MEASURED(0.2);
    sigset_t all, before, pending;
    sigfillset(&all);
    for (size_t i = 0; i < COUNT(numbers); i++) {
        kill(getpid(), numbers[i]);
        printf("caught %d with %lx\n", caught, handler_mask);
        sigprocmask(SIG_BLOCK, &all, &before);
        kill(getpid(), numbers[i]);
        sigpending(&pending);
        printf("held back: %d, pending %d\n", caught, sigismember(&pending, numbers[i]));
        sigprocmask(SIG_SETMASK, &before, NULL);
        printf("let in: %d\n", caught);
    }
    BURN_MEASURED(0.2);
}

/* As PostgreSQL wakes its backends. */
PLAY(read_sigurg_from_descriptor)
{
    sigset_t all, urgent = {0};
    sigfillset(&all);
    sigaddset(&urgent, SIGURG);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sigprocmask(SIG_SETMASK, &urgent, NULL);
    int fd = signalfd(-1, &urgent, SFD_NONBLOCK);
    struct signalfd_siginfo info;
    BURN_MEASURED(0.2);
    printf("before: %zd\n", read(fd, &info, sizeof info));
    kill(getpid(), SIGURG);
    printf("after: %zd\n", read(fd, &info, sizeof info));
}

static void reset_by_instruction(long number)
{
    static const long default_action[4];
    raw_call(SYS_rt_sigaction, number, (long)default_action, 0, 8);
}

static void reset_all(const char *way)
{
    for (long number = 1; number < NSIG; number++) {
        if (!strcmp(way, "instruction"))
            reset_by_instruction(number);
        else
            syscall(SYS_rt_sigaction, number, (long[4]){0}, NULL, 8);
    }
}

static NAMED void work_in_child(void)
{
    BURN(0.02);
    _exit(0);
}

static NAMED void work_in_parent(void)
{
    BURN_MEASURED(0.2);
}

/* As a process launcher does between fork and exec. */
PLAY(reset_in_children)
{
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (!child) {
            reset_all(arguments[0]);
            work_in_child();
        }
        CHECK(status_of(child) == 0);
    }
    work_in_parent();
}

PLAY(reset_through_syscall)
{
    reset_all("syscall");
    BURN_MEASURED(0.2);
}

static NAMED void *burn_through_the_change(void *unused)
{
    BURN_MEASURED(0.2);
    return unused;
}

/* Other threads have samples on their way when the program takes SIGPROF for itself. */
PLAY(claim_amid_threads)
{
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(burn_through_the_change, NULL);
    BURN(0.05);
    signal(SIGPROF, SIG_DFL);
    for (size_t i = 0; i < COUNT(threads); i++)
        join_thread(threads[i]);
}

PLAY(name_our_signal)
{
    BURN(0.02);
    FILE *timers = fopen("/proc/self/timers", "r");
    for (char line[256]; timers && fgets(line, sizeof line, timers);) {
        if (!strncmp(line, "signal: ", 8))
            measured("signal", strtod(line + 8, NULL));
    }
    if (timers)
        fclose(timers);
}

SCENARIOS(SCENARIO(large_handler), SCENARIO(painted_stack), SCENARIO(leave_handler),
          SCENARIO(masks_in_waits), SCENARIO(juggle_masks), SCENARIO(jump_out_of_block),
          SCENARIO(sleep_through_sigprof), SCENARIO(handle_everything),
          SCENARIO(read_sigurg_from_descriptor), SCENARIO(reset_in_children),
          SCENARIO(reset_through_syscall), SCENARIO(claim_amid_threads), SCENARIO(name_our_signal))
