/* Does the right thing at the worst moment: beside another thread, or just as a sample is due. */
#include "scenario.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>

enum {
    BYSTANDERS = 100,
    ROUNDS = 20
};

static volatile sig_atomic_t caught;

static void install(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(number, &action, NULL) == 0);
}

static void count(int number)
{
    caught += number != 0;
}

static void work_and_count(int number)
{
    BURN(0.02);
    count(number);
}

/* The handler blocks every signal, so a sample arrives just as the wait returns. dash waits so. */
PLAY(end_wait_by_busy_handler)
{
    sigset_t just_it = {0}, none = {0};
    sigaddset(&just_it, SIGUSR1);
    sigprocmask(SIG_BLOCK, &just_it, NULL);
    install(SIGUSR1, work_and_count, 0);
    for (int round = 0; round < 3; round++) {
        raise(SIGUSR1);
        int result = ppoll(NULL, 0, &(struct timespec){2, 0}, &none);
        printf("%d, after %d signals\n", result, caught);
    }
}

/* Each round is a new program, since a process hands SIGPROF back and stands down only once. */
static bool is_one_round(char **arguments, const char *scenario)
{
    if (arguments[0])
        return true;
    int survived = 0;
    for (int round = 0; round < ROUNDS; round++) {
        pid_t child = fork();
        if (!child)
            execl("/proc/self/exe", "races", scenario, "once", NULL);
        survived += status_of(child) == 0;
    }
    printf("%d survived\n", survived);
    return false;
}

static pthread_barrier_t ready;
static void (*move_of_rival)(void);
static _Atomic bool has_begun;

static void *stand_by(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void *be_rival(void *unused)
{
    pthread_barrier_wait(&ready);
    while (!has_begun)
        sched_yield();
    move_of_rival();
    BURN(0.005);
    return unused;
}

/* Makes the rival's move while the first is under way, which many threads make last longer. */
static void race(void (*first)(void), void (*rival)(void))
{
    for (int i = 0; i < BYSTANDERS; i++)
        start_thread(stand_by, NULL);
    move_of_rival = rival;
    pthread_barrier_init(&ready, NULL, 2);
    pthread_t thread = start_thread(be_rival, NULL);
    pthread_barrier_wait(&ready);
    usleep(2000);
    has_begun = true;
    first();
    join_thread(thread);
    _exit(0);
}

static void block_sigprof(void)
{
    sigset_t just_it = {0};
    sigaddset(&just_it, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &just_it, NULL);
}

static void reset_sigprof(void)
{
    BURN(0.00002);
    CHECK(signal(SIGPROF, SIG_DFL) == SIG_DFL);
}

PLAY(reset_while_another_blocks)
{
    if (is_one_round(arguments, __func__))
        race(block_sigprof, reset_sigprof);
}

static void forbid(int call)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}) ==
          0);
}

static void forbid_handlers(void)
{
    forbid(SYS_rt_sigreturn);
}

PLAY(reset_while_another_enters_sandbox)
{
    if (is_one_round(arguments, __func__))
        race(forbid_handlers, reset_sigprof);
}

/* As a virtual machine's monitor does, with a filter for each thread. */
PLAY(enter_sandboxes_at_once)
{
    if (is_one_round(arguments, __func__))
        race(forbid_handlers, forbid_handlers);
}

static void *catch_in_sandbox(void *unused)
{
    forbid(SYS_rt_sigprocmask);
    syscall(SYS_tgkill, getpid(), gettid(), SIGUSR1);
    printf("caught %d\n", caught);
    syscall(SYS_exit_group, 0);
    return unused;
}

PLAY(handle_signal_in_sandbox)
{
    install(SIGUSR1, count, SA_ONSTACK);
    join_thread(start_thread(catch_in_sandbox, NULL));
}

static pid_t bare_clone(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L);
}

PLAY(wait_in_sandboxed_clone)
{
    pid_t child = bare_clone();
    if (!child) {
        forbid(SYS_rt_sigprocmask);
        syscall(SYS_rt_sigaction, SIGUSR1, (long[4]){0}, NULL, sizeof(long));
        _exit(ppoll(NULL, 0, &(struct timespec){0, 1000}, &(sigset_t){0}));
    }
    printf("%d\n", status_of(child));
}

static int give_argument(void *argument)
{
    return *(int *)argument;
}

PLAY(clone_through_libc)
{
    static _Alignas(16) char stack[1 << 16];
    pid_t told = 0;
    pid_t child =
        clone(give_argument, stack + sizeof stack, SIGCHLD | CLONE_PARENT_SETTID, &(int){7}, &told);
    printf("%d %d\n", status_of(child), told == child);
}

/* The child's timers get the ids that ours have in the parent, where a long wait has slowed one. */
PLAY(catch_alarm_in_clone)
{
    install(SIGALRM, count, 0);
    pid_t child = fork();
    if (!child)
        _exit(usleep(200000));
    status_of(child);
    child = bare_clone();
    if (!child) {
        timer_t timers[8];
        for (size_t i = 0; i < COUNT(timers); i++)
            CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE},
                               &timers[i]) == 0);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
        pause();
        for (size_t i = 0; i < COUNT(timers); i++) {
            struct itimerspec times;
            CHECK(timer_gettime(timers[i], &times) == 0 && !times.it_interval.tv_nsec);
        }
        _exit(0);
    }
    printf("%#x\n", status_of(child));
}

static void nap(int number)
{
    usleep(number);
}

/* The kernel restarts the call after the handler, which has waited in a wrapper too. */
PLAY(wait_inside_a_wait)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    install(SIGUSR1, nap, SA_RESTART);
    pid_t child = fork();
    if (!child) {
        usleep(50000);
        kill(getppid(), SIGUSR1);
        for (int part = 0; part < 2; part++)
            CHECK(usleep(100000) == 0 && write(ends[1], "x", 1) == 1);
        _exit(0);
    }
    printf("%zd bytes\n", recv(ends[0], (char[2]){0}, 2, MSG_WAITALL));
    CHECK(status_of(child) == 0);
}

static NAMED void later_program(void)
{
    BURN_MEASURED(0.2);
}

static void run_self(const char *scenario)
{
    execl("/proc/self/exe", "races", scenario, "once", NULL);
    _exit(1);
}

PLAY(sandbox_child_of_vfork)
{
    if (arguments[0]) {
        later_program();
        return;
    }
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (!child) {
        forbid(SYS_timer_create); /* NOLINT(clang-analyzer-unix.Vfork) */
        execl("/bin/true", "true", NULL);
        _exit(1);
    }
    printf("%d\n", status_of(child));
    if (!(child = fork()))
        run_self(__func__);
    printf("%d\n", status_of(child));
}

SCENARIOS(SCENARIO(end_wait_by_busy_handler), SCENARIO(reset_while_another_blocks),
          SCENARIO(reset_while_another_enters_sandbox), SCENARIO(enter_sandboxes_at_once),
          SCENARIO(handle_signal_in_sandbox), SCENARIO(wait_in_sandboxed_clone),
          SCENARIO(clone_through_libc), SCENARIO(catch_alarm_in_clone),
          SCENARIO(wait_inside_a_wait), SCENARIO(sandbox_child_of_vfork))
