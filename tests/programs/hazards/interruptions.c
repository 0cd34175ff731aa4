/* Ends its waits in every way but by waiting them out. */
#include "scenario.h"

#include <poll.h>
#include <semaphore.h>
#include <setjmp.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>

static volatile sig_atomic_t caught;
static sigjmp_buf escape;

static int error_of(long result)
{
    return result < 0 ? errno : (int)result;
}

static void count(int number)
{
    (void)number;
    caught++;
}

static void alarm_in(long microseconds)
{
    struct itimerval once = {{0, 0}, {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &once, NULL);
}

static bool main_thread_sleeps(void)
{
    return count_lines("/proc/self/status", "State:\tS");
}

/* An alarm that came before the wait had begun would be lost with or without a profiler. */
static void *alarm_once_asleep(void *microseconds)
{
    while (!main_thread_sleeps())
        usleep(100);
    usleep((unsigned)(long)microseconds);
    tgkill(getpid(), getpid(), SIGALRM);
    return NULL;
}

/* One alarm for each wait, so a single one that is lost shows as a timeout. */
PLAY(one_alarm_each)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count}, NULL);
    sem_t never;
    sem_init(&never, 0, 0);
    for (int i = 0; i <= 100; i++) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += 5;
        caught = 0;
        pthread_t sender = start_thread(alarm_once_asleep, (void *)(i == 100 ? 1000000L : i * 17));
        int error = i % 2 ? error_of(poll(NULL, 0, 5000)) : error_of(sem_timedwait(&never, &until));
        CHECK(error == EINTR && caught == 1);
        join_thread(sender);
    }
}

PLAY(bad_pointers)
{
    void *volatile bad = (void *)8;
    sigset_t none = {0};
    printf("nanosleep: %d\n", error_of(nanosleep(bad, NULL)));
    printf("clock_nanosleep: %d\n", clock_nanosleep(CLOCK_MONOTONIC, 0, bad, NULL));
    printf("poll: %d\n", error_of(poll(bad, 1, 10)));
    printf("ppoll: %d\n", error_of(ppoll(NULL, 0, &(struct timespec){0, 1}, bad)));
    printf("select: %d\n", error_of(select(8, bad, NULL, NULL, &(struct timeval){0, 1})));
    printf("sigsuspend: %d\n", error_of(sigsuspend(bad)));
    printf("sigtimedwait: %d\n", error_of(sigtimedwait(&none, NULL, bad)));
    printf("sigaltstack: %d\n", error_of(sigaltstack(bad, NULL)));
    printf("epoll: %d\n",
           error_of(epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, 1, bad)));
    BURN_MEASURED(0.2);
}

static void report_mask(void *when)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf("%s: nothing blocked %d\n", (const char *)when,
           !sigismember(&mask, SIGTERM) && !sigismember(&mask, SIGPROF) &&
               !sigismember(&mask, SIGURG));
}

static void *wait_with_cleanup(void *ends)
{
    static char data[1 << 20];
    pthread_cleanup_push(report_mask, "cleanup");
    if (ends)
        CHECK(write(((int *)ends)[1], data, sizeof data) < 0);
    poll(NULL, 0, -1);
    pthread_cleanup_pop(0);
    return NULL;
}

PLAY(cancel_waiters)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < 2; i++) {
        pthread_t thread = start_thread(wait_with_cleanup, i ? ends : NULL);
        usleep(50000);
        pthread_cancel(thread);
        join_thread(thread);
    }
    BURN_MEASURED(0.2);
}

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

static NAMED void rest_afterwards(void)
{
    double start = wall_seconds();
    usleep(300000);
    measured(__func__, wall_seconds() - start);
}

/* As a Lisp's timeout does. The jump restores no mask. */
PLAY(jump_out_of_waits)
{
    static char data[1 << 20];
    int ends[2];
    CHECK(pipe(ends) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = jump_out, .sa_flags = SA_NODEFER}, NULL);
    if (!sigsetjmp(escape, false)) {
        alarm_in(50000);
        sleep(100);
    }
    report_mask("after sleep");
    if (!sigsetjmp(escape, false)) {
        alarm_in(50000);
        while (write(ends[1], data, sizeof data) > 0)
            continue;
    }
    report_mask("after write");
    rest_afterwards();
}

PLAY(many_sleeps)
{
    for (int i = 0; i < 20; i++)
        usleep(1000);
}

SCENARIOS(SCENARIO(one_alarm_each), SCENARIO(bad_pointers), SCENARIO(cancel_waiters),
          SCENARIO(jump_out_of_waits), SCENARIO(many_sleeps))
