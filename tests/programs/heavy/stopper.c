/* Preloaded under gdb. Now and then it walks the running thread, and stops for gdb to compare. */
#include "libprof/signal/stack/unwind.h"

#include <sys/time.h>

static struct unwinder unwinder;
uintptr_t walked_stack_pointers[STACK_DEPTH_MAX];
struct stack_trace walked = {.stack_pointers = walked_stack_pointers};
volatile bool is_paused; /* gdb sets this while it waits for a frame to return */

__attribute__((noinline)) void after_walk(void)
{
    __asm__ volatile("");
}

/* gdb puts this in place of a return address, and never lets it run. */
void on_return(void)
{
    __builtin_trap();
}

static void set_timer(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (!is_paused) {
        unwinder_reset(&unwinder);
        unwind_signal(&unwinder, context, STACK_DEPTH_MAX, &walked);
        after_walk();
    }
    set_timer();
}

__attribute__((constructor)) static void start(void)
{
    modules_init();
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
    set_timer();
}
