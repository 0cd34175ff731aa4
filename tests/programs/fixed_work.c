/*
 * Gives each of three functions a set CPU time. -DSLOWER=1.25 plants a slowdown in one of them, and
 * -DPADDING moves them all to other addresses.
 */
#include "burn.h"

#ifndef SLOWER
#define SLOWER 1
#endif

#ifdef PADDING
__asm__(".text; .skip 12288");
#endif

__attribute__((noinline)) static void parse(void)
{
    BURN(0.020);
}

__attribute__((noinline)) static void compress(void)
{
    BURN(0.040 * SLOWER);
}

__attribute__((noinline)) static void send(void)
{
    BURN(0.010);
}

int main(void)
{
    for (int request = 0; request < 10; request++) {
        parse();
        compress();
        send();
    }
    return 0;
}
