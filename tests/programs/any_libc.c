/*
 * Uses what differs among versions of libc, and prints what it saw.
 *
 * Usage: any_libc wrapped | newer
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

static void catch_signal(int number)
{
    caught = number;
}

static void *in_thread(void *lock)
{
    pthread_mutex_lock(lock);
    free(strdup("on the heap"));
    pthread_mutex_unlock(lock);
    return lock;
}

static void call_wrapped_functions(void)
{
    printf("dlerror %s\n", dlerror() ?: "none");
    signal(SIGPROF, catch_signal);
    raise(SIGPROF);
    printf("caught %d\n", caught);
    pthread_t thread;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *result = NULL;
    pthread_create(&thread, NULL, in_thread, &lock);
    pthread_join(thread, &result);
    printf("joined %d, slept %d %d\n", result == &lock, usleep(1000), poll(NULL, 0, 1));
    fflush(stdout);
    if (!fork())
        _exit(7);
    int status;
    wait(&status);
    printf("child %d\n", WEXITSTATUS(status));
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

/* As a program does that is built for an older libc, and uses a newer function if there is one. */
static void call_newer_functions(const char *self)
{
    int (*clockwait)(sem_t *, clockid_t, struct timespec *) = dlsym(RTLD_DEFAULT, "sem_clockwait");
    int (*pwait2)(int, void *, int, struct timespec *, void *) =
        dlsym(RTLD_DEFAULT, "epoll_pwait2");
    int (*exec_at)(int, const char *, void *, void *, int) = dlsym(RTLD_DEFAULT, "execveat");
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    double deadline = now() + 0.05;
    struct timespec until = {(time_t)deadline, (long)((deadline - (double)(time_t)deadline) * 1e9)};
    int timed_out = clockwait(&semaphore, CLOCK_MONOTONIC, &until) && errno == ETIMEDOUT;
    printf("timed out %d, in time %d\n", timed_out, now() > deadline - 0.001);
    struct epoll_event event;
    int ready = pwait2(epoll_create1(0), &event, 1, &(struct timespec){0, 1000000}, NULL);
    printf("polled %d\n", !ready || errno == ENOSYS);
    fflush(stdout);
    exec_at(AT_FDCWD, self, (const char *[]){self, "wrapped", NULL}, environ, 0);
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "newer"))
        call_newer_functions(argv[0]);
    else
        call_wrapped_functions();
}
