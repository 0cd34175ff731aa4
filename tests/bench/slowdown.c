/* Preloaded into a program, it adds a tenth to its CPU time, all in one function. */
#include <stdlib.h>
#include <time.h>

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) static void added_work(void)
{
    for (double end = 1.1 * cpu_seconds(); cpu_seconds() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

/* Handlers run in reverse order, and so this one before libprof's destructor. */
__attribute__((constructor)) static void at_start(void)
{
    atexit(added_work);
}
