/* A library for loses_its_file.c, with one exported function and one that is not. */
#include "burn.h"

static __attribute__((noinline)) void PRIVATE_NAME(void)
{
    BURN(0.15);
}

void plugin_serve(void)
{
    PRIVATE_NAME();
    BURN(0.15);
}
