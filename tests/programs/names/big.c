/* With small.c: two static functions of one name. Prints the seconds that each took. */
#include "shared.h"

#include <stdio.h>

double small(void);

static __attribute__((noinline)) double step(void)
{
    return BURN(0.3);
}

int main(void)
{
    shared();
    printf("%f %f\n", step(), small());
    return 0;
}
