/*
 * Waits for locks in known ways. It prints, for each waiter, holder and lock, the seconds of
 * waiting by its own clock. With the argument `kinds` it prints what each kind of lock returns
 * instead.
 */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define SITE __attribute__((noinline))
#else
#define SITE __attribute__((noipa))
#endif

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER,
                       quiet_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER, hot_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t *on_heap;
static sem_t held;
static volatile int sink;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static struct timespec *in(int milliseconds)
{
    static __thread struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += milliseconds * 1000000L;
    time.tv_sec += time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return &time;
}

#define HOLDER(name, take, milliseconds, release)                                                  \
    SITE static void *name(void *unused)                                                           \
    {                                                                                              \
        take;                                                                                      \
        sem_post(&held);                                                                           \
        usleep((milliseconds)*1000);                                                               \
        release;                                                                                   \
        sink++;                                                                                    \
        return unused;                                                                             \
    }

#define WAITER(name, take, release)                                                                \
    SITE static double name(void)                                                                  \
    {                                                                                              \
        double start = now();                                                                      \
        take;                                                                                      \
        double waited = now() - start;                                                             \
        release;                                                                                   \
        return waited;                                                                             \
    }

HOLDER(audit, pthread_mutex_lock(&ledger_lock), 150, pthread_mutex_unlock(&ledger_lock))
HOLDER(back_up, pthread_mutex_lock(&ledger_lock), 300, pthread_mutex_unlock(&ledger_lock))
HOLDER(scan, pthread_rwlock_rdlock(&index_lock), 200, pthread_rwlock_unlock(&index_lock))
HOLDER(rebuild, pthread_rwlock_wrlock(&index_lock), 200, pthread_rwlock_unlock(&index_lock))
HOLDER(linger, pthread_mutex_lock(on_heap), 400, pthread_mutex_unlock(on_heap))
HOLDER(consume, pthread_mutex_lock(&queue_lock), 200,
       pthread_cond_timedwait(&never, &queue_lock, in(200));
       pthread_mutex_unlock(&queue_lock))

WAITER(deposit, pthread_mutex_lock(&ledger_lock), pthread_mutex_unlock(&ledger_lock))
WAITER(withdraw, pthread_mutex_timedlock(&ledger_lock, in(999)), pthread_mutex_unlock(&ledger_lock))
WAITER(insert, pthread_rwlock_wrlock(&index_lock), pthread_rwlock_unlock(&index_lock))
WAITER(look_up, pthread_rwlock_rdlock(&index_lock), pthread_rwlock_unlock(&index_lock))
WAITER(give_up, if (!pthread_mutex_timedlock(on_heap, in(150))) pthread_mutex_unlock(on_heap), )
WAITER(produce, pthread_mutex_lock(&queue_lock), pthread_mutex_unlock(&queue_lock))

static void meet(const char *lock, const char *holder_name, void *(*holder)(void *),
                 const char *waiter_name, double (*waiter)(void))
{
    pthread_t thread;
    pthread_create(&thread, NULL, holder, NULL);
    sem_wait(&held);
    for (int i = 0; i < 1000; i++) {
        pthread_mutex_lock(&quiet_lock);
        pthread_mutex_unlock(&quiet_lock);
    }
    printf("%s %s %s %f\n", lock, holder_name, waiter_name, waiter());
    pthread_join(thread, NULL);
}

#define MEET(lock, holder, waiter) meet(lock, #holder, holder, #waiter, waiter)

static void meetings(void)
{
    char name[64];
    on_heap = calloc(1, sizeof *on_heap);
    snprintf(name, sizeof name, "mutex_at_%p", (void *)on_heap);
    MEET("ledger_lock", audit, deposit);
    MEET("ledger_lock", audit, deposit);
    MEET("ledger_lock", back_up, withdraw);
    MEET("index_lock", scan, insert);
    MEET("index_lock", rebuild, look_up);
    MEET(name, linger, give_up);
    MEET("queue_lock", consume, produce);
}

/* Thousands of short waits. The holder sleeps, so that there are waits however few the processors.
 */
SITE static void *jostle(void *total)
{
    for (int i = 0; i < 3000; i++) {
        double start = now();
        pthread_mutex_lock(&hot_lock);
        *(double *)total += now() - start;
        usleep(20);
        pthread_mutex_unlock(&hot_lock);
        usleep(20);
    }
    return NULL;
}

static void storm(void)
{
    pthread_t threads[4];
    double total = 0;
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, jostle, &total);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("hot_lock jostle jostle %f\n", total);
}

static pthread_mutex_t *make(int type, int robustness, int protocol)
{
    pthread_mutex_t *mutex =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(mutex, &attributes);
    return mutex;
}

#define SHOW(call) printf("%s = %d\n", #call, call)

static void *die_holding(void *mutex)
{
    pthread_mutex_lock(mutex);
    return NULL;
}

static void unlock(void *mutex)
{
    SHOW(pthread_mutex_unlock(mutex));
}

/* A cancellation that is pending must not act in a lock, and must act in a wait for a condition. */
static void *be_cancelled(void *mutex)
{
    pthread_cancel(pthread_self());
    sem_post(&held);
    sink = 100 + pthread_mutex_lock(mutex);
    pthread_cleanup_push(unlock, mutex);
    pthread_cond_wait(&never, mutex);
    pthread_cleanup_pop(0);
    return NULL;
}

static void kinds(void)
{
    pthread_t thread;
    for (int robustness = 0; robustness < 2; robustness++) {
        pthread_mutex_t *mutex = make(PTHREAD_MUTEX_RECURSIVE, robustness, PTHREAD_PRIO_NONE);
        SHOW(pthread_mutex_lock(mutex) + pthread_mutex_lock(mutex));
        SHOW(pthread_mutex_unlock(mutex) + pthread_mutex_unlock(mutex));
        SHOW(pthread_mutex_unlock(mutex));
        mutex = make(PTHREAD_MUTEX_ERRORCHECK, robustness,
                     robustness ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
        SHOW(pthread_mutex_clocklock(mutex, CLOCK_THREAD_CPUTIME_ID, in(0)));
        SHOW(pthread_mutex_timedlock(mutex, &(struct timespec){0, -1}));
        SHOW(pthread_mutex_lock(mutex));
        SHOW(pthread_mutex_timedlock(mutex, in(10)));

        mutex = make(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
        pthread_create(&thread, NULL, die_holding, mutex);
        pthread_join(thread, NULL);
        SHOW(pthread_mutex_lock(mutex));
        SHOW(robustness ? pthread_mutex_consistent(mutex) : 0);
        SHOW(pthread_mutex_unlock(mutex));
        SHOW(pthread_mutex_lock(mutex));
        SHOW(robustness ? 0 : pthread_mutex_timedlock(mutex, in(10)));
    }
    SHOW(pthread_rwlock_timedrdlock(&index_lock, &(struct timespec){0, -1}));
    SHOW(pthread_rwlock_wrlock(&index_lock));
    SHOW(pthread_rwlock_wrlock(&index_lock));
    SHOW(pthread_rwlock_rdlock(&index_lock));
    mtx_t plain;
    mtx_init(&plain, mtx_timed | mtx_recursive);
    SHOW(mtx_lock(&plain) + mtx_timedlock(&plain, in(10)) + mtx_unlock(&plain));

    void *result;
    pthread_mutex_lock(&ledger_lock);
    pthread_create(&thread, NULL, be_cancelled, &ledger_lock);
    sem_wait(&held);
    usleep(50000);
    pthread_mutex_unlock(&ledger_lock);
    pthread_join(thread, &result);
    SHOW(sink + (result == PTHREAD_CANCELED));
}

SITE static void wait_for_child(void)
{
    pthread_mutex_t *shared = make(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
    int ready[2];
    char byte = (char)pipe(ready);
    if (!fork()) {
        pthread_mutex_lock(shared);
        sink = (int)write(ready[1], &byte, 1);
        usleep(200000);
        _exit(pthread_mutex_unlock(shared));
    }
    sink = (int)read(ready[0], &byte, 1);
    double start = now();
    pthread_mutex_lock(shared);
    printf("shared none wait_for_child %f\n", now() - start);
    wait(NULL);
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";
    sem_init(&held, 0, 0);
    if (!strcmp(scenario, "kinds"))
        kinds();
    else if (!strcmp(scenario, "storm"))
        storm();
    else if (!strcmp(scenario, "shared"))
        wait_for_child();
    else
        meetings();
}
