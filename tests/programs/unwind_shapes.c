/* unwind_shapes SHAPE [DEPTH]: burns CPU time at the end of a stack whose frames are known. */
#include "burn.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

#define FRAME          __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")
#define SECONDS        0.2

static char other_stack[1 << 17];

FRAME void leaf(void)
{
    BURN(SECONDS);
}

FRAME void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        leaf();
    NO_TAIL_CALL();
}

FRAME void inner_handler(int number)
{
    (void)number;
    leaf();
    NO_TAIL_CALL();
}

FRAME void outer_handler(int number)
{
    (void)number;
    raise(SIGUSR2);
    NO_TAIL_CALL();
}

FRAME void interrupted(void)
{
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = outer_handler}, NULL);
    /* Without SA_NODEFER, libprof keeps out of a handler on an alternate stack. */
    int flags = SA_ONSTACK | SA_NODEFER;
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = inner_handler, .sa_flags = flags}, NULL);
    raise(SIGUSR1);
    NO_TAIL_CALL();
}

FRAME void read_clock(void)
{
    struct timespec now;
    while (thread_seconds() < SECONDS)
        for (int count = 0; count < 100000; count++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

FRAME void coroutine(void)
{
    recurse(3);
    NO_TAIL_CALL();
}

static void switch_context(void)
{
    ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
    away.uc_link = &home;
    makecontext(&away, coroutine, 0);
    swapcontext(&home, &away);
}

int main(int argc, char **argv)
{
    if (argc == 3 && !strcmp(argv[1], "recursion"))
        recurse(atoi(argv[2]));
    else if (argc == 2 && !strcmp(argv[1], "signals"))
        interrupted();
    else if (argc == 2 && !strcmp(argv[1], "vdso"))
        read_clock();
    else if (argc == 2 && !strcmp(argv[1], "coroutine"))
        switch_context();
    else
        return 2;
    return 0;
}
