/* Waits in every call that a signal could cut short. */
#include "scenario.h"

#include <limits.h>
#include <poll.h>
#include <pty.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/time.h>

static const struct timespec one_second = {1, 0};

static struct timespec in_one_second(clockid_t clock)
{
    struct timespec until;
    clock_gettime(clock, &until);
    until.tv_sec++;
    return until;
}

static int error_of(long result)
{
    return result < 0 ? errno : (int)result;
}

/* A thread that makes one call, which lasts a second, and gives its result or errno. */
#define WAITER(name, ...)                                                                          \
    static NAMED void *name(void *unused)                                                          \
    {                                                                                              \
        (void)unused;                                                                              \
        double start = wall_seconds();                                                             \
        long result = ({ __VA_ARGS__; });                                                          \
        double waited = wall_seconds() - start;                                                    \
        CHECK(waited >= 0.99);                                                                     \
        measured(#name, waited);                                                                   \
        return (void *)result;                                                                     \
    }

static int timed_out_socket(void)
{
    int pair[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1, 0}, sizeof(struct timeval));
    return error_of(recv(pair[0], pair, 1, 0));
}

static int system_v_semaphore(void)
{
    int set = semget(IPC_PRIVATE, 1, 0600);
    int result = error_of(semtimedop(set, &(struct sembuf){0, -1, 0}, 1, &one_second));
    semctl(set, 0, IPC_RMID);
    return result;
}

static void *drain_later(void *fd)
{
    static char sink[1 << 16];
    sleep(1);
    while (read((int)(long)fd, sink, sizeof sink) > 0)
        continue;
    return NULL;
}

static int large_write(void)
{
    static char data[1 << 20];
    int ends[2];
    CHECK(pipe(ends) == 0);
    start_thread(drain_later, (void *)(long)ends[0]);
    return error_of(write(ends[1], data, sizeof data));
}

static int timed_out_terminal(void)
{
    int master, terminal;
    struct termios modes;
    CHECK(openpty(&master, &terminal, NULL, NULL, NULL) == 0 && tcgetattr(terminal, &modes) == 0);
    cfmakeraw(&modes);
    modes.c_cc[VMIN] = 0;
    modes.c_cc[VTIME] = 10;
    CHECK(tcsetattr(terminal, TCSANOW, &modes) == 0);
    return error_of(read(terminal, &master, 1));
}

static sem_t never_posted;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never_signalled = PTHREAD_COND_INITIALIZER;
static struct epoll_event event;
static sigset_t no_signals;

WAITER(in_poll, error_of(poll(NULL, 0, 1000)))
WAITER(in_ppoll, error_of(ppoll(NULL, 0, &one_second, &no_signals)))
WAITER(in_select, struct timeval left = {0, 1000000};
       int ready = error_of(select(0, NULL, NULL, NULL, &left)); ready + left.tv_usec)
WAITER(in_pselect, error_of(pselect(0, NULL, NULL, NULL, &one_second, NULL)))
WAITER(in_epoll_wait, error_of(epoll_wait(epoll_create1(0), &event, 1, 1000)))
WAITER(in_nanosleep, error_of(nanosleep(&one_second, NULL)))
WAITER(in_sleep, sleep(1))
WAITER(in_usleep, error_of(usleep(1000000)))
WAITER(in_absolute_sleep, struct timespec until = in_one_second(CLOCK_MONOTONIC);
       clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL))
WAITER(in_semaphore, struct timespec until = in_one_second(CLOCK_REALTIME);
       error_of(sem_timedwait(&never_posted, &until)))
WAITER(in_condition, struct timespec until = in_one_second(CLOCK_REALTIME);
       pthread_mutex_lock(&mutex); pthread_cond_timedwait(&never_signalled, &mutex, &until))
WAITER(in_sigtimedwait, error_of(sigtimedwait(&no_signals, NULL, &one_second)))
WAITER(in_recv, timed_out_socket())
WAITER(in_semtimedop, system_v_semaphore())
WAITER(in_write, large_write())
WAITER(in_terminal, timed_out_terminal())

PLAY(wait_in_every_call)
{
    void *(*const waiters[])(void *) = {
        in_poll,      in_ppoll,        in_select, in_pselect,        in_epoll_wait,
        in_nanosleep, in_sleep,        in_usleep, in_absolute_sleep, in_semaphore,
        in_condition, in_sigtimedwait, in_recv,   in_semtimedop,     in_write,
    };
    pthread_t threads[COUNT(waiters)];
    sem_init(&never_posted, 0, 0);
    for (size_t i = 0; i < COUNT(waiters); i++)
        threads[i] = start_thread(waiters[i], NULL);
    BURN_MEASURED(0.5);
    for (size_t i = 0; i < COUNT(waiters); i++) {
        void *result;
        pthread_join(threads[i], &result);
        printf("waiter %zu: %ld\n", i, (long)result);
    }
    /* Which numbers the waiters got depends on what other threads had open at that moment. */
    close_range(STDERR_FILENO + 1, 15, 0);
}

PLAY(poll_alone)
{
    printf("poll: %ld\n", (long)in_poll(NULL));
}

static void *wait_briefly_and_often(void *unused)
{
    int set = epoll_create1(0);
    for (int i = 0; i < 200; i++)
        CHECK(epoll_wait(set, &(struct epoll_event){0}, 1, 3) == 0);
    close(set); /* its number depends on what other threads had open at that moment */
    return unused;
}

/* Each wait sets the thread's timer anew, some while its signal is pending. */
PLAY(many_epolls)
{
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(wait_briefly_and_often, NULL);
    for (size_t i = 0; i < COUNT(threads); i++)
        join_thread(threads[i]);
}

PLAY(terminal_alone)
{
    printf("read: %ld\n", (long)in_terminal(NULL));
}

/* These never block, but give up between two pages when a signal is pending. */
PLAY(fill_large_buffers)
{
    static char buffer[8 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 10; i++) {
        CHECK(read(zeros, buffer, sizeof buffer) == sizeof buffer);
        CHECK(getrandom(buffer, sizeof buffer, 0) == sizeof buffer);
    }
}

PLAY(hang)
{
    struct timespec until = in_one_second(CLOCK_REALTIME);
    until.tv_sec += 1000;
    sem_init(&never_posted, 0, 0);
    sem_timedwait(&never_posted, &until);
}

static void on_alarm(int number)
{
    (void)number;
}

static void alarm_soon(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
}

static void *poll_for_ever(void *unused)
{
    poll(NULL, 0, -1);
    return unused;
}

PLAY(be_interrupted)
{
    signal(SIGALRM, on_alarm);
    alarm_soon();
    struct timespec left = {0, 0};
    printf("poll: %d\n", error_of(poll(NULL, 0, -1)));
    printf("pause: %d\n", error_of(pause()));
    printf("nanosleep: %d\n", error_of(nanosleep(&(struct timespec){1000, 0}, &left)));
    printf("most is left: %d %d\n", left.tv_sec > 900 && left.tv_sec<1000, sleep(1000)> 900);
    sem_init(&never_posted, 0, 0);
    printf("semaphore: %d\n",
           error_of(sem_timedwait(&never_posted, &(struct timespec){INT_MAX, 0})));
    printf("bad time: %d\n", error_of(nanosleep(&(struct timespec){0, -1}, NULL)));
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    pthread_t thread = start_thread(poll_for_ever, NULL);
    usleep(50000);
    pthread_cancel(thread);
    join_thread(thread);
}

static NAMED void resting(int fd)
{
    double start = wall_seconds();
    CHECK(read(fd, &fd, 1) == 1);
    measured(__func__, wall_seconds() - start);
}

static NAMED void resting_again(int fd)
{
    double start = wall_seconds();
    CHECK(read(fd, &fd, 1) == 1);
    measured(__func__, wall_seconds() - start);
}

static NAMED void working(void)
{
    double start = wall_seconds();
    BURN(0.2);
    measured(__func__, wall_seconds() - start);
}

static void *move_about(void *fd)
{
    resting((int)(long)fd);
    resting_again((int)(long)fd);
    working();
    return NULL;
}

/* A parked thread goes from one wait to another with hardly any CPU time in between. */
PLAY(change_waits)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    pthread_t thread = start_thread(move_about, (void *)(long)ends[0]);
    for (int i = 0; i < 2; i++) {
        usleep(100000);
        poll(NULL, 0, 700);
        CHECK(write(ends[1], "", 1) == 1);
    }
    join_thread(thread);
}

static NAMED void *idle(void *unused)
{
    sem_wait(&never_posted);
    return unused;
}

PLAY(thousand_idle_threads)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    sem_init(&never_posted, 0, 0);
    for (int i = 0; i < 1000; i++) {
        pthread_t thread;
        double start = wall_seconds();
        CHECK(pthread_create(&thread, &attributes, idle, NULL) == 0);
        measured("idle", -start);
    }
    sleep(1);
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    clock_t cpu = clock();
    sleep((unsigned)strtol(arguments[0], NULL, 10));
    getrusage(RUSAGE_SELF, &after);
    measured("cpu_seconds", (double)(clock() - cpu) / CLOCKS_PER_SEC);
    measured("wakings", (double)(after.ru_nvcsw - before.ru_nvcsw));
    measured("idle", 1000 * wall_seconds());
}

SCENARIOS(SCENARIO(wait_in_every_call), SCENARIO(poll_alone), SCENARIO(many_epolls),
          SCENARIO(terminal_alone), SCENARIO(fill_large_buffers), SCENARIO(hang),
          SCENARIO(be_interrupted), SCENARIO(change_waits), SCENARIO(thousand_idle_threads))
