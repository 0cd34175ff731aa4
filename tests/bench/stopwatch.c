/*
 * Preloaded before a profiler, this times its signal handler. Stand-ins can take turns with that
 * handler, under the same clock and in the same run.
 *
 * STOPWATCH_TURNS has a letter for each: p for the profiler's, u for unw_backtrace, e for an empty
 * one. STOPWATCH_OUTPUT gets a line for each signal: the letter, 1 if a perf event sent it, the
 * nanoseconds in the handler, and those that the program lost, if it said.
 */
#include "stopwatch.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <err.h>
#include <libunwind.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SIGNALS_MAX    (1 << 20)
#define SIGNALS_A_TURN 50
#define FRAMES_MAX     2048

struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

struct timing {
    uint64_t start;
    uint32_t in_handler;
    uint32_t lost;
    char turn;
    bool from_perf;
};

static struct kernel_action profilers;
static const char *turns;
static size_t turn_count;
static struct timing timings[SIGNALS_MAX];
static atomic_uint signal_count;
static __thread struct timing *latest __attribute__((tls_model("initial-exec")));
static uint64_t first_count;
static double first_time;

static void on_signal(int number, siginfo_t *info, void *context)
{
    static void *frames[FRAMES_MAX];
    /* libunwind sets the mask, and libprof then unblocks its signal. Re-entry would deadlock. */
    static __thread volatile bool is_inside __attribute__((tls_model("initial-exec")));
    if (is_inside)
        return;
    is_inside = true;
    unsigned index = signal_count++;
    char turn = turns[index / SIGNALS_A_TURN % turn_count];
    uint64_t start = __rdtsc();
    if (turn == 'p')
        profilers.handler(number, info, context);
    else if (turn == 'u')
        unw_backtrace(frames, FRAMES_MAX);
    unsigned processor;
    uint32_t in_handler = __rdtscp(&processor) - start;
    latest = &timings[index % SIGNALS_MAX];
    *latest = (struct timing){start, in_handler, 0, turn, info->si_code == POLL_IN};
    is_inside = false;
}

void stopwatch_note_gap(uint64_t from, uint64_t until)
{
    struct timing *timing = latest;
    /* A gap that held two signals belongs to neither. */
    if (timing && timing > timings && timing[-1].start < from && from < timing->start &&
        timing->start < until)
        timing->lost = until - from;
}

/* By libc's own syscall, since a profiler may wrap that as well as sigaction. */
__attribute__((constructor)) static void start(void)
{
    turns = getenv("STOPWATCH_TURNS");
    if (!turns)
        errx(EXIT_FAILURE, "STOPWATCH_TURNS is not set");
    turn_count = strlen(turns);
    first_time = nanoseconds_on(CLOCK_MONOTONIC);
    first_count = __rdtsc();
    __typeof__(&syscall) call = dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");
    /* libunwind blocks every signal, upon which libprof would move to SIGURG. So it starts there.
     */
    int number = getenv("PROF_SIGNAL") ? SIGURG : SIGPROF;
    call(SYS_rt_sigaction, number, NULL, &profilers, sizeof profilers.mask);
    struct kernel_action ours = profilers;
    ours.handler = on_signal;
    if (profilers.handler)
        call(SYS_rt_sigaction, number, &ours, NULL, sizeof ours.mask);
}

__attribute__((destructor)) static void finish(void)
{
    double unit =
        (nanoseconds_on(CLOCK_MONOTONIC) - first_time) / (double)(__rdtsc() - first_count);
    FILE *output = fopen(getenv("STOPWATCH_OUTPUT"), "w");
    if (!output)
        err(1, "STOPWATCH_OUTPUT");
    for (unsigned index = 0, count = signal_count; index < count && index < SIGNALS_MAX; index++) {
        const struct timing *timing = &timings[index];
        fprintf(output, "%c %d %.0f %.0f\n", timing->turn, timing->from_perf,
                timing->in_handler * unit, timing->lost * unit);
    }
    fclose(output);
}
