/* A library of one function, whose NAME and FRAME_SIZE are given when it is built. */
#include "burn.h"

__attribute__((noinline)) double NAME(double seconds)
{
    volatile char locals[FRAME_SIZE];
    locals[0] = 0;
    return BURN(seconds) + locals[0];
}

double (*const work)(double seconds) = NAME;
