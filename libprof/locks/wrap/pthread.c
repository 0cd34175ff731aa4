/*
 * libprof-locks: wraps the mutexes and read-write locks of pthreads and of C11. A lock is first
 * tried, and only a call that finds it taken is timed.
 */
#include "libprof/companion.h"
#include "libprof/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <threads.h>

/* Headers older than glibc 2.30 lack these. */
int pthread_mutex_clocklock(pthread_mutex_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockrdlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockwrlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);

#define MUTEX  "mutex"
#define RWLOCK "rwlock"

/* Bits of glibc's __kind and __lock. Static initializers and shared locks have fixed the layout. */
#define KIND_ROBUST        16
#define KIND_INHERITS      32
#define KIND_HAS_CEILING   64
#define LOCK_BELOW_CEILING 0x7ffff

static bool is_dormant; /* from the start, as under a sanitizer, which would see our tries */

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    next_find_all();
    is_dormant = !prof_companion_declare(LOCK_METRICS, false);
    dlerror();
    errno = saved_errno;
}

static enum wait_outcome outcome_of(int result)
{
    return !result || result == EOWNERDEAD ? WAIT_ACQUIRED
           : result == ETIMEDOUT           ? WAIT_GAVE_UP
                                           : WAIT_REFUSED;
}

static enum wait_outcome outcome_of_c11(int result)
{
    return outcome_of(result == thrd_success ? 0 : result == thrd_timedout ? ETIMEDOUT : EINVAL);
}

#define TIMED(address, kind, outcome, call)                                                        \
    ({                                                                                             \
        struct prof_wait wait = {.lock = (address), .name = (kind), .wrapper = start};             \
        prof_wait_begin(&wait);                                                                    \
        int result_ = (call);                                                                      \
        prof_wait_end(&wait, outcome(result_));                                                    \
        result_;                                                                                   \
    })

/* Mutexes */

static bool looks_free(const pthread_mutex_t *mutex)
{
    int word = __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);
    return !(mutex->__data.__kind & KIND_HAS_CEILING ? word & LOCK_BELOW_CEILING
                                                     : word & FUTEX_TID_MASK);
}

/*
 * Trying these kinds is not the same as locking them: in glibc, it leaves a robust mutex locked if
 * that cannot be recovered. They are only looked at, which misses a wait that begins just after.
 */
static bool may_try(const pthread_mutex_t *mutex)
{
    return !(mutex->__data.__kind & (KIND_ROBUST | KIND_INHERITS | KIND_HAS_CEILING));
}

/* The owner of a recursive mutex finds it taken, and does not wait. */
#define TIMED_MUTEX(mutex, outcome, call)                                                          \
    ({                                                                                             \
        struct prof_wait wait = {.lock = (mutex), .name = MUTEX, .wrapper = start};                \
        prof_wait_begin(&wait);                                                                    \
        int result_ = (call);                                                                      \
        prof_wait_end(&wait,                                                                       \
                      !result_ && (mutex)->__data.__count > 1 ? WAIT_REFUSED : outcome(result_));  \
        result_;                                                                                   \
    })

/* EBUSY if the call that the program asked for must be made, and timed. */
static int try_mutex(pthread_mutex_t *mutex)
{
    return may_try(mutex) ? NEXT(pthread_mutex_trylock)(mutex) : EBUSY;
}

static _Atomic bool *was_found_taken(const void *lock)
{
    static _Atomic bool by_address[4096];
    return &by_address[(uintptr_t)lock / 8 % sizeof by_address];
}

/*
 * To look is cheaper than to try, but misses a wait that begins just after. So it does only for a
 * mutex that has never been found taken.
 */
static bool can_pass_on(const pthread_mutex_t *mutex)
{
    return !__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) &&
           !atomic_load_explicit(was_found_taken(mutex), memory_order_relaxed);
}

/* The same once that has failed. */
static bool can_still_pass_on(const pthread_mutex_t *mutex)
{
    if (!*was_found_taken(mutex))
        *was_found_taken(mutex) = true;
    return is_dormant || (!may_try(mutex) && looks_free(mutex));
}

__attribute__((noinline)) static int lock_with_care(pthread_mutex_t *mutex)
{
    if (can_still_pass_on(mutex))
        return NEXT(pthread_mutex_lock)(mutex);
    int result = try_mutex(mutex);
    return result == EBUSY ? TIMED_MUTEX(mutex, outcome_of, NEXT(pthread_mutex_lock)(mutex))
                           : result;
}

/* With no call but the last, it needs no frame. */
WRAPPER(int, pthread_mutex_lock, pthread_mutex_t *mutex)
{
    __auto_type next = NEXT_IF_FOUND(pthread_mutex_lock);
    return __builtin_expect(next && can_pass_on(mutex), 1) ? next(mutex) : lock_with_care(mutex);
}

/* A call with a bad clock or time may fail though the lock is free, so it is only passed on. */
static bool is_valid(clockid_t clock, const struct timespec *time)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && time &&
           (unsigned long)time->tv_nsec < 1000000000;
}

#define WRAP_MUTEX(name, is_valid_call, ...)                                                       \
    if (!(is_valid_call) || can_pass_on(mutex) || can_still_pass_on(mutex))                        \
        return NEXT(name)(__VA_ARGS__);                                                            \
    int result = try_mutex(mutex);                                                                 \
    return result == EBUSY ? TIMED_MUTEX(mutex, outcome_of, NEXT(name)(__VA_ARGS__)) : result

WRAPPER(int, pthread_mutex_timedlock, pthread_mutex_t *mutex, const struct timespec *until)
{
    WRAP_MUTEX(pthread_mutex_timedlock, is_valid(CLOCK_REALTIME, until), mutex, until);
}

WRAPPER(int, pthread_mutex_clocklock, pthread_mutex_t *mutex, clockid_t clock,
        const struct timespec *until)
{
    WRAP_MUTEX(pthread_mutex_clocklock, is_valid(clock, until), mutex, clock, until);
}

/* In glibc an mtx_t is a pthread_mutex_t. */
WRAPPER(int, mtx_lock, mtx_t *mutex)
{
    if (!NEXT(mtx_trylock)(mutex))
        return thrd_success;
    return TIMED(mutex, MUTEX, outcome_of_c11, NEXT(mtx_lock)(mutex));
}

WRAPPER(int, mtx_timedlock, mtx_t *mutex, const struct timespec *until)
{
    if (!NEXT(mtx_trylock)(mutex))
        return thrd_success;
    return TIMED(mutex, MUTEX, outcome_of_c11, NEXT(mtx_timedlock)(mutex, until));
}

/* Read-write locks */

#define WRAP_RWLOCK(name, try, is_valid_call, ...)                                                 \
    if (!(is_valid_call) || is_dormant)                                                            \
        return NEXT(name)(__VA_ARGS__);                                                            \
    return NEXT(try)(lock) ? TIMED(lock, RWLOCK, outcome_of, NEXT(name)(__VA_ARGS__)) : 0

#define WRAP_RWLOCKS(mode)                                                                         \
    WRAPPER(int, pthread_rwlock_##mode, pthread_rwlock_t *lock)                                    \
    {                                                                                              \
        WRAP_RWLOCK(pthread_rwlock_##mode, pthread_rwlock_try##mode, true, lock);                  \
    }                                                                                              \
    WRAPPER(int, pthread_rwlock_timed##mode, pthread_rwlock_t *lock, const struct timespec *until) \
    {                                                                                              \
        WRAP_RWLOCK(pthread_rwlock_timed##mode, pthread_rwlock_try##mode,                          \
                    is_valid(CLOCK_REALTIME, until), lock, until);                                 \
    }                                                                                              \
    WRAPPER(int, pthread_rwlock_clock##mode, pthread_rwlock_t *lock, clockid_t clock,              \
            const struct timespec *until)                                                          \
    {                                                                                              \
        WRAP_RWLOCK(pthread_rwlock_clock##mode, pthread_rwlock_try##mode, is_valid(clock, until),  \
                    lock, clock, until);                                                           \
    }

WRAP_RWLOCKS(rdlock)
WRAP_RWLOCKS(wrlock)

/* Releases */

/* Once it is released the lock may be destroyed, so only its address is used after that. */
static int release_awaited(void *lock, int (*release)(void *))
{
    struct prof_release owed = prof_release_begin(lock);
    int result = release(lock);
    prof_release_end(&owed, start);
    return result;
}

#define WRAP_RELEASE(name)                                                                         \
    __attribute__((noinline)) static int name##_with_care(void *lock)                              \
    {                                                                                              \
        return release_awaited(lock, (void *)NEXT(name));                                          \
    }                                                                                              \
    WRAPPER(int, name, void *lock)                                                                 \
    {                                                                                              \
        __auto_type next = NEXT_IF_FOUND(name);                                                    \
        return __builtin_expect(next && !lock_may_be_awaited(lock), 1) ? next(lock)                \
                                                                       : name##_with_care(lock);   \
    }

WRAP_RELEASE(pthread_mutex_unlock)
WRAP_RELEASE(pthread_rwlock_unlock)
WRAP_RELEASE(mtx_unlock)

/* A condition has an account only where it stands for a runtime's monitor. */
WRAP_RELEASE(pthread_cond_signal)

/* To wait on a condition is no contention, but it releases the mutex without a call that we see. */
static void before_condition(const void *condition, const void *mutex)
{
    if (lock_may_be_awaited(mutex)) {
        struct prof_release owed = prof_release_begin(mutex);
        prof_release_end(&owed, start);
    }
    prof_wait_place(condition);
}

WRAPPER(int, pthread_cond_wait, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    before_condition(condition, mutex);
    return NEXT(pthread_cond_wait)(condition, mutex);
}

WRAPPER(int, pthread_cond_timedwait, pthread_cond_t *condition, pthread_mutex_t *mutex,
        const struct timespec *until)
{
    before_condition(condition, mutex);
    return NEXT(pthread_cond_timedwait)(condition, mutex, until);
}

WRAPPER(int, pthread_cond_clockwait, pthread_cond_t *condition, pthread_mutex_t *mutex,
        clockid_t clock, const struct timespec *until)
{
    before_condition(condition, mutex);
    return NEXT(pthread_cond_clockwait)(condition, mutex, clock, until);
}

WRAPPER(int, cnd_wait, cnd_t *condition, mtx_t *mutex)
{
    before_condition(condition, mutex);
    return NEXT(cnd_wait)(condition, mutex);
}

WRAPPER(int, cnd_timedwait, cnd_t *condition, mtx_t *mutex, const struct timespec *until)
{
    before_condition(condition, mutex);
    return NEXT(cnd_timedwait)(condition, mutex, until);
}
