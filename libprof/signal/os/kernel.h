/*
 * System calls and signal masks. libc's own entry points will not do: they are cancellation
 * points, this library or another may wrap them, and they change errno.
 */
#ifndef LIBPROF_SIGNAL_OS_KERNEL_H
#define LIBPROF_SIGNAL_OS_KERNEL_H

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

/* For code that may run when a runtime has taken the thread pointer, where the stack guard lies. */
#define NO_THREAD_STORAGE __attribute__((no_stack_protector))

/* Gives the result, or a negative errno. */
#define KERNEL(name, ...) system_call(SYS_##name __VA_OPT__(, ) __VA_ARGS__)

/* Gives the address, or a negative errno. */
static inline long kernel_map(void *address, size_t size, long protection, long flags, long fd,
                              uint64_t offset)
{
    return KERNEL(mmap, address, size, protection, flags, fd, offset);
}

static inline int64_t nanoseconds_of(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

/*
 * The vDSO's or libc's own. A library that stands in for it, as libfaketime does, may take locks
 * and tell another time.
 */
extern int (*true_clock_gettime)(clockid_t clock, struct timespec *time);

/* In nanoseconds, and usually with no system call. */
static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now = {0, 0};
    true_clock_gettime(clock, &now);
    return nanoseconds_of(now);
}

/* In nanoseconds; 0 if the clock is that of a thread that has ended. */
static inline int64_t cpu_time_read(clockid_t clock)
{
    struct timespec now = {0, 0};
    KERNEL(clock_gettime, clock, &now);
    return nanoseconds_of(now);
}

/* The time as records have it: microseconds since 1970. */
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
