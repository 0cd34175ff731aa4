/* A library with one function, named by -DNAME. */
#include "burn.h"

double NAME(double seconds);

double NAME(double seconds)
{
    return BURN(seconds);
}
