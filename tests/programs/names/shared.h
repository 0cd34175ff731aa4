/* A static function that every file which includes this has a copy of. */
#include "burn.h"

static __attribute__((noinline)) double shared(void)
{
    return BURN(0.05);
}
