/* Prints what a process inherits: open descriptors, blocked and ignored signals, and its umask. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

int main(void)
{
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        if (fcntl(descriptor, F_GETFL) >= 0)
            printf("descriptor %d has flags %x\n", descriptor, fcntl(descriptor, F_GETFL));
    }
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;
        if (sigismember(&blocked, signal) == 1)
            printf("signal %d is blocked\n", signal);
        if (sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            printf("signal %d is ignored\n", signal);
    }
    printf("umask %o\n", umask(0));
    return 0;
}
