/* Runs until it has had 20 ms of CPU time, start-up included, and then until its input ends. */
#include "burn.h"

#include <unistd.h>

int main(void)
{
    double left = 0.02 - thread_seconds();
    BURN(left);
    char byte;
    return read(STDIN_FILENO, &byte, 1) < 0;
}
