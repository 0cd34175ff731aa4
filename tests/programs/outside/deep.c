/*
 * Runs on a stack far deeper than the kernel copies.
 *
 * Usage: deep SECONDS FRAMES BYTES_A_FRAME [ONE_IN]
 *
 * With ONE_IN, it goes down again and again: one time in so many from `from_b` to `leaf_b`, and
 * otherwise from `from_a` to `leaf_a`. The frames between are the same, byte for byte.
 */
#include "burn.h"

#include <alloca.h>
#include <stdlib.h>

#define FUNCTION __attribute__((noinline, used)) static void
#define KEEP     __asm__ volatile("" ::: "memory")

static double seconds;
static int frame_bytes;
static void (*leaf)(void);

FUNCTION leaf_steady(void)
{
    BURN(seconds);
}

FUNCTION leaf_a(void)
{
    for (int i = 0; i < 100000; i++)
        KEEP;
}

FUNCTION leaf_b(void)
{
    for (int i = 0; i < 100001; i++)
        KEEP;
}

FUNCTION descend(int frames)
{
    __asm__ volatile("" : : "r"(alloca(frame_bytes)));
    if (frames > 1)
        descend(frames - 1);
    else
        leaf();
    KEEP;
}

FUNCTION from_a(int frames)
{
    leaf = leaf_a;
    descend(frames);
    KEEP;
}

FUNCTION from_b(int frames)
{
    leaf = leaf_b;
    descend(frames);
    KEEP;
}

int main(int argc, char **argv)
{
    seconds = strtod(argv[1], NULL);
    int frames = atoi(argv[2]), one_in = argc > 4 ? atoi(argv[4]) : 0;
    frame_bytes = atoi(argv[3]);
    leaf = leaf_steady;
    if (!one_in)
        descend(frames);
    for (int turn = 0; one_in && (turn % 64 || thread_seconds() < seconds); turn++)
        (rand() % one_in ? from_a : from_b)(frames);
    return 0;
}
