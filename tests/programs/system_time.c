/* Spends half its CPU time in system calls and half outside them, and prints both times. */
#include "burn.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define SECONDS 0.6

__attribute__((noinline)) static double in_kernel(void)
{
    static char bytes[1 << 16];
    int source = open("/dev/urandom", O_RDONLY);
    double start = thread_seconds();
    while (thread_seconds() - start < SECONDS && read(source, bytes, sizeof bytes) > 0)
        continue;
    return thread_seconds() - start;
}

__attribute__((noinline)) static double in_program(void)
{
    return BURN(SECONDS);
}

int main(void)
{
    printf("in_kernel %f\n", in_kernel());
    printf("in_program %f\n", in_program());
    return 0;
}
