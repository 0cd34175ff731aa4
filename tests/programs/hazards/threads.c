/* Makes threads in great numbers, and in ways that pass by pthread_create. */
#include "scenario.h"

#include <semaphore.h>
#include <threads.h>

static pthread_key_t key;
static _Atomic long destructor_nanoseconds;

static NAMED void slow_destructor(void *unused)
{
    (void)unused;
    destructor_nanoseconds += (long)(BURN(0.002) * 1e9);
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
    measured("slow_destructor", (double)destructor_nanoseconds / 1e9);
}

static NAMED int c11_thread(void *unused)
{
    (void)unused;
    BURN_MEASURED(1.0);
    return 0;
}

/* libc starts a C11 thread by itself, so it can only be found by looking. */
PLAY(unannounced_thread)
{
    thrd_t thread;
    CHECK(thrd_create(&thread, c11_thread, NULL) == thrd_success);
    BURN(0.5);
    thrd_join(thread, NULL);
    BURN(0.4);
    measured("timers", count_lines("/proc/self/timers", "ID:"));
}

static sem_t has_worked;

static NAMED void *one_of_many(void *unused)
{
    BURN_MEASURED(0.006);
    sem_post(&has_worked);
    pause();
    return unused;
}

PLAY(many_at_once)
{
    sem_init(&has_worked, 0, 0);
    for (long count = strtol(arguments[0], NULL, 10); count > 0; count--) {
        start_thread(one_of_many, NULL);
        sem_wait(&has_worked);
    }
}

SCENARIOS(SCENARIO(many_brief_threads), SCENARIO(unannounced_thread), SCENARIO(many_at_once))
