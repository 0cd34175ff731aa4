/* Calls libprof as prof.h describes it. */
#include "hazards/scenario.h"
#include "prof.h"

#include <sys/prctl.h>

static struct prof_stats stats_now(void)
{
    struct prof_stats stats = {.size = sizeof stats};
    CHECK(prof_stats(&stats) == 0);
    return stats;
}

static void start_writing(const char *output)
{
    CHECK(prof_start(&(struct prof_options){sizeof(struct prof_options), output}) == 0);
}

static NAMED void while_off(void)
{
    BURN(0.1);
}

static NAMED void while_on(void)
{
    BURN_MEASURED(0.2);
}

PLAY(start_twice)
{
    CHECK(prof_stop() == -ESRCH && prof_flush() == -ESRCH && !stats_now().running);
    for (int run = 0; run < 2; run++) {
        while_off();
        start_writing(arguments[0]);
        CHECK(prof_start(NULL) == -EALREADY);
        while_on();
        CHECK(prof_flush() == 0);
        struct prof_stats stats = stats_now();
        CHECK(stats.running && stats.connected && stats.threads == 1 && stats.frequency == 999);
        CHECK(prof_stop() == 0);
        CHECK(!stats_now().running && !stats_now().pending_bytes && !stats_now().lost_samples);
        measured("samples", (double)stats_now().samples);
    }
    while_off();
}

PLAY(bad_calls)
{
    struct prof_options options = {sizeof options, arguments[0], .frequency = 10001};
    errno = 12345;
    CHECK(prof_start(&options) == -EINVAL);
    options = (struct prof_options){sizeof options, arguments[0], .signal = SIGSEGV};
    CHECK(prof_start(&options) == -EINVAL);
    options = (struct prof_options){sizeof options, arguments[0], .socket = "both"};
    CHECK(prof_start(&options) == -EINVAL);
    CHECK(prof_start(&(struct prof_options){.size = 0}) == -EINVAL);
    CHECK(prof_start(&(struct prof_options){sizeof options, "/nonexistent/file"}) == -ENOENT);
    CHECK(prof_stats(NULL) == -EINVAL && prof_label_set("key", NULL) == -EINVAL);
    char large[2000] = {0};
    CHECK(prof_label_set("key", memset(large, 'x', sizeof large - 1)) == -E2BIG);
    CHECK(prof_event(PROF_METRIC_GC, 1, "pause") == -ESRCH);
    CHECK(errno == 12345);

    struct {
        struct prof_options known;
        long newer;
    } future = {{sizeof future, arguments[0]}, 1};
    CHECK(prof_start(&future.known) == -EINVAL);
    future.newer = 0;
    CHECK(prof_start(&future.known) == 0);
    struct prof_stats older = {.size = offsetof(struct prof_stats, running), .running = 7};
    CHECK(prof_stats(&older) == 0 && older.running == 7);
}

static NAMED void *other_thread(void *unused)
{
    prof_thread_name("a name longer than the kernel allows");
    BURN_MEASURED(0.2);
    return unused;
}

PLAY(label_requests)
{
    start_writing(arguments[0]);
    prof_label_set("tenant", "one");
    prof_label_set("route", "/slow");
    pthread_t other = start_thread(other_thread, NULL);
    measured("route=/slow", BURN(0.3));
    prof_label_set("route", "/fast");
    measured("route=/fast", BURN(0.15));
    prof_label_clear("route");
    BURN(0.15);
    prof_label_clear(NULL);
    BURN(0.15);
    join_thread(other);
}

PLAY(rename_thread)
{
    start_writing(arguments[0]);
    BURN(0.5);
    for (int i = 0; i < 10; i++) {
        pthread_setname_np(pthread_self(), "first");
        measured("first", BURN(0.03));
        prctl(PR_SET_NAME, "second");
        measured("second", BURN(0.01));
    }
}

static pthread_barrier_t started;

static NAMED void *older_thread(void *unused)
{
    pthread_barrier_wait(&started);
    BURN_MEASURED(0.3);
    return unused;
}

PLAY(start_beside_blocked_thread)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_barrier_init(&started, NULL, 2);
    pthread_t older = start_thread(older_thread, NULL);
    start_writing(arguments[0]);
    pthread_barrier_wait(&started);
    join_thread(older);
}

PLAY(no_daemon)
{
    struct prof_options options = {sizeof options, .socket = arguments[0], .frequency = 10000};
    CHECK(prof_start(&options) == 0);
    while (!stats_now().lost_samples)
        BURN(0.05);
    CHECK(prof_flush() == -EAGAIN && !stats_now().connected && stats_now().pending_bytes);
    CHECK(prof_stop() == 0);
}

PLAY(show_settings)
{
    struct prof_stats stats = stats_now();
    printf("running=%u frequency=%u wall=%d\n", stats.running, stats.frequency,
           stats.clock == PROF_CLOCK_WALL);
}

SCENARIOS(SCENARIO(start_twice), SCENARIO(bad_calls), SCENARIO(label_requests),
          SCENARIO(rename_thread), SCENARIO(start_beside_blocked_thread), SCENARIO(no_daemon),
          SCENARIO(show_settings))
