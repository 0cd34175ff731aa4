/* One function whose lines cost known times. Prints them, in the order of its comments. */
#include "burn.h"

#include <stdio.h>

static __attribute__((noinline)) double work_called(void)
{
    return BURN(0.12);
}

static inline __attribute__((always_inline)) double work_inlined(void)
{
    return BURN(0.08); /* within inlined */
}

static __attribute__((noinline)) void work(void)
{
    double own = BURN(0.2);          /* own */
    double called = work_called();   /* called */
    double inlined = work_inlined(); /* inlined */
    printf("%f %f %f\n", own, called, inlined);
}

static __attribute__((noinline)) void descend(int depth)
{
    if (depth)
        descend(depth - 1); /* recursion */
    else
        work();
    __asm__ volatile(""); /* not a tail call */
}

int main(void)
{
    descend(5);
    return 0;
}
