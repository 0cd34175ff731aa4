/* Spends time where a clock could miss it, or charge it to the wrong function. */
#include "scenario.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#define REPEAT_FOR(seconds, step)                                                                  \
    do {                                                                                           \
        double start = thread_seconds();                                                           \
        while (thread_seconds() - start < (seconds)) {                                             \
            step;                                                                                  \
        }                                                                                          \
        measured(__func__, thread_seconds() - start);                                              \
    } while (0)

static NAMED void in_system_calls(void)
{
    static char buffer[1 << 16];
    int source = open("/dev/urandom", O_RDONLY);
    REPEAT_FOR(0.1, CHECK(read(source, buffer, sizeof buffer) > 0));
    close(source);
}

static NAMED void in_page_faults(void)
{
    const size_t size = 1 << 20;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REPEAT_FOR(0.1, {
        for (size_t at = 0; at < size; at += 4096)
            ((volatile char *)pages)[at] = 1;
        madvise(pages, size, MADV_DONTNEED);
    });
    munmap(pages, size);
}

static NAMED void in_vdso(void)
{
    REPEAT_FOR(0.1, for (int i = 0; i < 5000; i++) wall_seconds());
}

static NAMED void in_own_code(void)
{
    BURN_MEASURED(0.1);
}

PLAY(half_elsewhere)
{
    for (int i = 0; i < 8; i++) {
        in_own_code();
        if (!strcmp(arguments[0], "in_system_calls"))
            in_system_calls();
        else if (!strcmp(arguments[0], "in_page_faults"))
            in_page_faults();
        else
            in_vdso();
    }
}

static double tick;

/* How far through a tick of the kernel's we are. Ticks fall on multiples of their length. */
static double phase(void)
{
    double ticks = wall_seconds() / tick;
    return ticks - (double)(long)ticks;
}

static bool is_between_ticks(void)
{
    double now = phase();
    return now >= 0.4 && now < 0.65;
}

static NAMED double between_ticks(void)
{
    double start = thread_seconds();
    while (is_between_ticks())
        continue;
    return thread_seconds() - start;
}

static NAMED double around_ticks(void)
{
    double start = thread_seconds();
    while (!is_between_ticks())
        continue;
    return thread_seconds() - start;
}

PLAY(in_step_with_tick)
{
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    tick = (double)resolution.tv_nsec / 1e9;
    double between = 0, around = 0;
    while (between + around < 2) {
        between += between_ticks();
        around += around_ticks();
    }
    measured("between_ticks", between);
    measured("around_ticks", around);
}

static NAMED void while_blocked(void)
{
    BURN_MEASURED(0.4);
}

PLAY(block_by_system_call)
{
    unsigned long all = ~0UL;
    in_own_code();
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    while_blocked();
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &all, NULL, sizeof all);
    in_own_code();
}

static void *burn_briefly(void *unused)
{
    BURN(0.1);
    return unused;
}

/* Each thread's clocks start in another phase. */
PLAY(threads_in_turn)
{
    for (int i = 0; i < 30; i++)
        CHECK(pthread_join(start_thread(burn_briefly, NULL), NULL) == 0);
}

SCENARIOS(SCENARIO(half_elsewhere), SCENARIO(in_step_with_tick), SCENARIO(block_by_system_call),
          SCENARIO(threads_in_turn))
