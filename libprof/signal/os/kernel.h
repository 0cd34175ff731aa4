/*
 * System calls and signal masks. libc's own entry points will not do: they are cancellation
 * points, and this library or another may wrap them. Callers keep errno.
 */
#ifndef LIBPROF_SIGNAL_KERNEL_H
#define LIBPROF_SIGNAL_KERNEL_H

#include "unwind/processor.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND      (1000 * MILLISECOND)

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b)  ((a) > (b) ? (a) : (b))

/* Gives the result, or a negative errno. */
#define KERNEL(name, ...) system_call(SYS_##name __VA_OPT__(, ) __VA_ARGS__)

/* Gives NULL on failure. */
static inline void *kernel_map(void *address, size_t size, long protection, long flags, long fd,
                               uint64_t offset)
{
    long result = KERNEL(mmap, address, size, protection, flags, fd, offset);
    if (result < 0)
        errno = -result;
    return result < 0 ? NULL : (void *)result;
}

static inline int64_t nanoseconds_of(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

/* In nanoseconds; 0 if the clock is that of a thread that has ended. */
static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return nanoseconds_of(now);
}

/* The time as records have it. */
static inline uint64_t record_time(void)
{
    return clock_read(CLOCK_REALTIME) / MICROSECOND;
}

/* The kernel's signal mask, which is the first word of a sigset_t. */
typedef uint64_t signal_mask;

#define ALL_SIGNALS (~(signal_mask)0)

static inline signal_mask signal_bit(int number)
{
    return number > 0 && number < NSIG ? (signal_mask)1 << (number - 1) : 0;
}

static inline signal_mask mask_of(const sigset_t *set)
{
    signal_mask mask;
    memcpy(&mask, set, sizeof mask);
    return mask;
}

static inline void mask_store(sigset_t *set, signal_mask mask)
{
    memcpy(set, &mask, sizeof mask);
}

/* Changes the thread's real mask, and gives the one before. */
static inline signal_mask mask_change(int how, signal_mask mask)
{
    signal_mask before = 0;
    KERNEL(rt_sigprocmask, how, &mask, &before, sizeof mask);
    return before;
}

/* Takes one of these blocked signals off the queue, if one is pending. */
static inline bool signal_take(signal_mask mask, siginfo_t *info)
{
    return KERNEL(rt_sigtimedwait, &mask, info, &(struct timespec){0, 0}, sizeof mask) > 0;
}

#endif
