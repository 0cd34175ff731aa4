/* walk FRAMES: nanoseconds for a warm walk by the unwinder and by unw_backtrace, a line a round. */
#include "descend.h"
#include "libprof/signal/stack/unwind.h"
#include "stopwatch.h"

#define UNW_LOCAL_ONLY
#include <err.h>
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 41
#define WALKS  500

static struct unwinder unwinder;
static struct stack_trace trace;
static void *addresses[STACK_DEPTH_MAX];

static void compare_walks(void)
{
    ucontext_t context;
    getcontext(&context);
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t depth = 0;
        double start = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int count = 0; count < WALKS; count++)
            unwind_signal(&unwinder, &context, STACK_DEPTH_MAX, &trace);
        double middle = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int count = 0; count < WALKS; count++)
            depth = unw_backtrace(addresses, STACK_DEPTH_MAX);
        printf("%f %f\n", (middle - start) / WALKS,
               (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - middle) / WALKS);
        if (trace.end != WALK_COMPLETE || trace.depth != depth)
            errx(1, "the walks differ: %u frames and %u", trace.depth, depth);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    modules_init();
    struct descent descent = {own_steps, OWN_STEP_COUNT, compare_walks};
    descend(&descent, atoi(argv[1]) - FRAMES_BESIDE_STEPS);
}
