/*
 * yield SECONDS: uses that much CPU time, 32 frames deep. It keeps yielding, since valgrind
 * delivers a signal promptly only in a call that may block.
 */
#include "descend.h"
#include "stopwatch.h"

#include <sched.h>
#include <stdlib.h>

static double seconds;

static void work(void)
{
    while (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds * 1e9)
        sched_yield();
}

int main(int argc, char **argv)
{
    seconds = argc > 1 ? atof(argv[1]) : 0;
    struct descent descent = {own_steps, OWN_STEP_COUNT, work};
    descend(&descent, 32 - FRAMES_BESIDE_STEPS);
    __asm__ volatile("");
}
