/* Burns a little CPU, then prints the number of each signal that it gets, until SIGTERM. */
#include "burn.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGPROF);
    sigprocmask(SIG_BLOCK, &all, NULL);
    BURN(0.05);
    dprintf(STDOUT_FILENO, "ready\n");
    for (int signal = 0; signal != SIGTERM;) {
        if (sigwait(&all, &signal) == 0)
            dprintf(STDOUT_FILENO, "%d\n", signal);
    }
    return 0;
}
