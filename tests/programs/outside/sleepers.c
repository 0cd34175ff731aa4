/*
 * Threads that wait. Each mode prints what it measured.
 *
 * Usage: sleepers poll | kinds | crowd THREADS | compete | alternate | labelled | hidden |
 * unwrapped
 */
#include "burn.h"
#include "raw_call.h"

#include <aio.h>
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define WAIT __attribute__((noinline)) static void *

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int silent_pipe[2];

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static long sleeps_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* By the instruction, so that no wrapper can shield it. */
WAIT raw_poll(void)
{
    long before = sleeps_so_far();
    double start = wall_seconds();
    long result = raw_call(SYS_ppoll, 0, 0, (long)&(struct timespec){1, 0}, 0);
    double seconds = wall_seconds() - start;
    printf("raw_poll %f\nresult %ld\nswitches %ld\n", seconds, result, sleeps_so_far() - before);
    return NULL;
}

WAIT on_mutex(void *unused)
{
    pthread_mutex_lock(&held);
    return unused;
}

WAIT on_pipe(void *unused)
{
    char byte;
    return read(silent_pipe[0], &byte, 1) ? unused : NULL;
}

WAIT on_semaphore(void *unused)
{
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    sem_wait(&semaphore);
    return unused;
}

WAIT with_alloca(void *size)
{
    struct epoll_event *events = __builtin_alloca(((size_t)size + 1) * sizeof *events);
    return epoll_wait(epoll_create1(0), events, 1, -1) ? size : NULL;
}

WAIT on_epoll(void *size)
{
    return with_alloca(size) ? size : NULL;
}

WAIT on_naps(void *unused)
{
    while (!usleep(3000))
        continue;
    return unused;
}

static void *(*const kinds[])(void *) = {on_mutex, on_pipe, on_semaphore, on_epoll, on_naps};

static void start_and_read(int threads, int kind_count)
{
    pthread_mutex_lock(&held);
    if (pipe(silent_pipe))
        exit(1);
    for (int i = 0; i < threads; i++)
        pthread_create(&(pthread_t){0}, NULL, kinds[i % kind_count], NULL);
    usleep(300000);
    puts("ready");
    fflush(stdout);
    getchar();
}

WAIT competitor(void *unused)
{
    double start = wall_seconds(), ran = BURN(0.3);
    printf("queued %f\n", wall_seconds() - start - ran);
    return unused;
}

static void compete(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, competitor, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static double timed_nap(int microseconds)
{
    double start = wall_seconds();
    usleep(microseconds);
    return wall_seconds() - start;
}

WAIT long_nap(double *sum)
{
    *sum += timed_nap(30000);
    return NULL;
}

WAIT short_nap(double *sum)
{
    *sum += timed_nap(10000);
    return NULL;
}

static void alternate(void)
{
    double longer = 0, shorter = 0;
    for (int i = 0; i < 20; i++) {
        long_nap(&longer);
        BURN(0.002);
        short_nap(&shorter);
    }
    printf("long_nap %f\nshort_nap %f\n", longer, shorter);
}

static void labelled(void)
{
    int (*set)(const char *, const char *) = dlsym(RTLD_DEFAULT, "prof_label_set");
    set("route", "/slow");
    printf("route=/slow %f\n", timed_nap(300000));
    set("route", "/fast");
    printf("route=/fast %f\n", timed_nap(150000));
}

static volatile int mask_bits;

static void on_alarm(int number, siginfo_t *info, void *context)
{
    (void)info;
    for (number = 1; number < 32; number++)
        mask_bits += sigismember(&((ucontext_t *)context)->uc_sigmask, number);
}

/* stdio and aio wait by calls within libc. Then a handler looks at the mask of a sleep. */
static void unwrapped(void)
{
    int ends[2], interrupted = 0;
    char byte;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 100000},
               sizeof(struct timeval));
    interrupted += fgetc(fdopen(ends[0], "r")) != EOF || errno != EAGAIN;

    struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
    request.aio_fildes = pipe(silent_pipe) ? -1 : silent_pipe[0];
    aio_read(&request);
    const struct aiocb *requests[] = {&request};
    interrupted += !aio_suspend(requests, 1, &(struct timespec){0, 100000000}) || errno != EAGAIN;

    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO}, NULL);
    ualarm(50000, 0);
    sleep(100);
    printf("interrupted %d\nmask_bits %d\n", interrupted, mask_bits);
    fflush(stdout);
    _exit(0);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (!strcmp(mode, "poll"))
        raw_poll();
    else if (!strcmp(mode, "kinds"))
        start_and_read(5, 5);
    else if (!strcmp(mode, "crowd"))
        start_and_read(atoi(argv[2]), 3);
    else if (!strcmp(mode, "compete"))
        compete();
    else if (!strcmp(mode, "alternate"))
        alternate();
    else if (!strcmp(mode, "labelled"))
        labelled();
    else if (!strcmp(mode, "unwrapped"))
        unwrapped();
    else if (!strcmp(mode, "hidden") && !prctl(PR_SET_DUMPABLE, 0))
        start_and_read(0, 1);
    return 0;
}
