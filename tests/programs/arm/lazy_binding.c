/* Under LD_BIND_NOT, spends its time in the PLT and in the loader, which binds each call anew. */
#include "burn.h"

#include <stdlib.h>

__attribute__((noinline)) static void call_libc(void)
{
    for (int count = 0; count < 1000; count++)
        srand48(count);
}

int main(void)
{
    while (thread_seconds() < 0.3)
        call_libc();
}
