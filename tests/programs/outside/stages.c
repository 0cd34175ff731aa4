/*
 * Waits for a line, then splits its CPU time 60/30/10 and prints what each part took by its own
 * clock. The parts spend their time in libc, which in musl has no unwind information.
 */
#include "burn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STAGE __attribute__((noinline)) static double
#define ITEMS 2000

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

__attribute__((always_inline)) static inline double work(double seconds)
{
    static int items[ITEMS];
    char text[64];
    double start = thread_seconds();
    while (thread_seconds() - start < seconds) {
        for (int i = 0; i < ITEMS; i++)
            items[i] = snprintf(text, sizeof text, "%g", rand() / 7.0) + rand() % 1000;
        qsort(items, ITEMS, sizeof *items, compare);
    }
    return thread_seconds() - start;
}

STAGE simulate(double seconds)
{
    return work(0.6 * seconds);
}

STAGE render(double seconds)
{
    return work(0.3 * seconds);
}

STAGE save(double seconds)
{
    return work(0.1 * seconds);
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    puts("ready");
    fflush(stdout);
    getchar();
    printf("simulate %f\n", simulate(seconds));
    printf("render %f\n", render(seconds));
    printf("save %f\n", save(seconds));
    return 0;
}
