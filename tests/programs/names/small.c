/* See big.c. */
#include "shared.h"

static __attribute__((noinline)) double step(void)
{
    return BURN(0.1);
}

double small(void)
{
    shared();
    double spent = step();
    __asm__ volatile(""); /* not a tail call */
    return spent;
}
