/* Makes threads in great numbers, and in ways that pass by pthread_create. */
#include "scenario.h"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <threads.h>

static pthread_key_t key;
static double destructor_seconds, destructor_ticked_seconds; /* the threads run one at a time */

static NAMED void slow_destructor(void *unused)
{
    (void)unused;
    /* The caller's CPU clock that grows by a whole tick, at each tick that finds it running. */
    const clockid_t ticked = (clockid_t)(~0u << 3 | 4);
    double start = seconds_on(ticked), spent = BURN(0.003), found = seconds_on(ticked) - start;
    /* A thread that is preempted can meet more ticks than its time holds. They bring no signal. */
    struct timespec resolution;
    clock_getres(ticked, &resolution);
    double tick = (double)resolution.tv_nsec / 1e9, most = tick * ((int)(spent / tick) + 1);
    destructor_seconds += spent;
    destructor_ticked_seconds += found < most ? found : most;
}

static void *brief(void *wants_destructor)
{
    pthread_setspecific(key, wants_destructor);
    return NULL;
}

static void *wait_for_cancel(void *unused)
{
    pause();
    return unused;
}

static void run_brief_threads(int count)
{
    for (int i = 0; i < count; i++) {
        pthread_t thread = start_thread(i % 7 ? brief : wait_for_cancel, i % 50 == 1 ? &key : NULL);
        if (i % 7 == 0)
            pthread_cancel(thread);
        join_thread(thread);
    }
}

PLAY(many_brief_threads)
{
    pthread_key_create(&key, slow_destructor);
    run_brief_threads(1000);
    int mappings = count_lines("/proc/self/maps", "");
    run_brief_threads(49000);
    measured("new_mappings", count_lines("/proc/self/maps", "") - mappings);
    measured("timers", count_lines("/proc/self/timers", "ID:"));
    measured("slow_destructor", destructor_seconds);
    measured("ticked", destructor_ticked_seconds);
    measured("process", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
}

static NAMED int c11_thread(void *unused)
{
    (void)unused;
    BURN_MEASURED(0.3);
    return 7;
}

PLAY(c11)
{
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, c11_thread, NULL) == thrd_success);
    thrd_join(thread, &result);
    printf("result: %d\n", result);
}

static NAMED void *hidden_thread(void *unused)
{
    BURN_MEASURED(1.0);
    return unused;
}

/* Starts a thread as libc does for its timers, so that it can only be found by looking. */
static pthread_t start_hidden_thread(void)
{
    __typeof__(&pthread_create) create = dlsym(dlopen("libc.so.6", RTLD_NOW), "pthread_create");
    pthread_t thread;
    CHECK(create(&thread, NULL, hidden_thread, NULL) == 0);
    return thread;
}

PLAY(unannounced_thread)
{
    pthread_t thread = start_hidden_thread();
    BURN(0.5);
    join_thread(thread);
    BURN(0.4);
    measured("timers", count_lines("/proc/self/timers", "ID:"));
}

PLAY(unseen_thread)
{
    BURN(0.02);
    join_thread(start_hidden_thread());
}

static sem_t has_worked;

static NAMED void *one_of_many(void *unused)
{
    BURN_MEASURED(0.006);
    sem_post(&has_worked);
    pause();
    return unused;
}

/* Uses up this many of the pages that a user may lock for perf. */
static void lock_perf_pages(long pages)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes, .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1, .disabled = 1};
    for (; pages > 0; pages--) {
        int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
        CHECK(event >= 0 &&
              mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, event, 0) != MAP_FAILED);
        close(event);
    }
}

PLAY(many_at_once)
{
    lock_perf_pages(strtol(arguments[1], NULL, 10));
    sem_init(&has_worked, 0, 0);
    for (long count = strtol(arguments[0], NULL, 10); count > 0; count--) {
        start_thread(one_of_many, NULL);
        sem_wait(&has_worked);
    }
}

SCENARIOS(SCENARIO(many_brief_threads), SCENARIO(c11), SCENARIO(unannounced_thread),
          SCENARIO(unseen_thread), SCENARIO(many_at_once))
