/* Burns CPU at the bottom of a mutual recursion and outside it, and prints both times. */
#include "burn.h"

#include <stdio.h>

#define DEPTH 300

static volatile int returns; /* counted after each call, so that none becomes a jump */

static double ping(int depth);

__attribute__((noinline)) static double pong(int depth)
{
    double spent = depth ? ping(depth - 1) : BURN(0.8);
    returns++;
    return spent;
}

__attribute__((noinline)) static double ping(int depth)
{
    double spent = pong(depth);
    returns--;
    return spent;
}

int main(void)
{
    printf("ping %f\n", ping(DEPTH - 1));
    printf("outside %f\n", BURN(0.3));
    return 0;
}
