#include "libprof/libc/substitutes.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

#define NANOSECONDS 1000000000

/* Looked up at each call: these are rare, and every program's start would pay for them. */
#define OLDER(name) ((__typeof__(&(name)))dlsym(RTLD_DEFAULT, #name))

static int own_execveat(int folder, const char *path, char *const *arguments,
                        char *const *environment, int flags)
{
    return (int)syscall(SYS_execveat, folder, path, arguments, environment, flags);
}

static int own_epoll_pwait2(int fd, void *events, int count, const struct timespec *timeout,
                            const sigset_t *mask)
{
    return (int)syscall(SYS_epoll_pwait2, fd, events, count, timeout, mask, (size_t)_NSIG / 8);
}

/* The older calls know only the real-time clock. A bad clock gives a time that they refuse. */
static struct timespec in_real_time(clockid_t clock, const struct timespec *until)
{
    if (clock == CLOCK_REALTIME || (unsigned long)until->tv_nsec >= NANOSECONDS)
        return *until;
    if (clock != CLOCK_MONOTONIC)
        return (struct timespec){0, -1};
    struct timespec steady, real;
    clock_gettime(CLOCK_MONOTONIC, &steady);
    clock_gettime(CLOCK_REALTIME, &real);
    long nanoseconds = until->tv_nsec + real.tv_nsec - steady.tv_nsec + NANOSECONDS;
    time_t ahead = real.tv_sec - steady.tv_sec - 1 + nanoseconds / NANOSECONDS;
    struct timespec result = {.tv_nsec = nanoseconds % NANOSECONDS};
    return __builtin_add_overflow(until->tv_sec, ahead, &result.tv_sec) ? *until : result;
}

#define WITH_CLOCK(name, type, older)                                                              \
    static int own_##name(void *lock, clockid_t clock, const struct timespec *until)               \
    {                                                                                              \
        struct timespec real = in_real_time(clock, until);                                         \
        return OLDER(older)((type *)lock, &real);                                                  \
    }

WITH_CLOCK(sem_clockwait, sem_t, sem_timedwait)
WITH_CLOCK(pthread_mutex_clocklock, pthread_mutex_t, pthread_mutex_timedlock)
WITH_CLOCK(pthread_rwlock_clockrdlock, pthread_rwlock_t, pthread_rwlock_timedrdlock)
WITH_CLOCK(pthread_rwlock_clockwrlock, pthread_rwlock_t, pthread_rwlock_timedwrlock)

/* Set in a condition that was made for the monotonic clock, since glibc 2.25. */
#define CONDITION_IS_MONOTONIC 2

static int own_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                      clockid_t clock, const struct timespec *until)
{
    if (!(condition->__data.__wrefs & CONDITION_IS_MONOTONIC)) {
        struct timespec real = in_real_time(clock, until);
        return OLDER(pthread_cond_timedwait)(condition, mutex, &real);
    }
    return clock == CLOCK_MONOTONIC ? OLDER(pthread_cond_timedwait)(condition, mutex, until)
                                    : EINVAL;
}

void *substitute_for(const char *name)
{
#define SUBSTITUTE(function)                                                                       \
    if (!strcmp(name, #function))                                                                  \
    return own_##function
    SUBSTITUTE(epoll_pwait2);
    SUBSTITUTE(execveat);
    SUBSTITUTE(pthread_cond_clockwait);
    SUBSTITUTE(pthread_mutex_clocklock);
    SUBSTITUTE(pthread_rwlock_clockrdlock);
    SUBSTITUTE(pthread_rwlock_clockwrlock);
    SUBSTITUTE(sem_clockwait);
    return NULL;
}

long substitute_failing(void)
{
    errno = ENOSYS;
    return -1;
}
