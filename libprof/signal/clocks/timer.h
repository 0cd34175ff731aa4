/* Kernel timers that signal one thread, and how their signals are told from the program's. */
#ifndef LIBPROF_SIGNAL_CLOCKS_TIMER_H
#define LIBPROF_SIGNAL_CLOCKS_TIMER_H

#include "libprof/signal/os/kernel.h"

#include <stdatomic.h>

/* The signal that our clocks raise, or 0 while we hold none. sampling_signal.c chooses it. */
extern _Atomic int sampling_signal;

enum signal_source {
    SOURCE_PROGRAM,
    SOURCE_CPU_TIMER,
    SOURCE_WALL_TIMER,
    SOURCE_PERF,
};

/* Whom a timer signals. */
struct timer_target {
    pid_t tid;
    uint32_t index; /* in the table of threads */
};

/* All zeros is no timer. */
struct timer {
    bool exists;
    bool refused; /* by the kernel, which is not asked again until timer_close */
    int id;
};

/* Makes an unarmed timer. A refusal is noted in the profile. */
bool timer_open(struct timer *timer, struct timer_target target, clockid_t clock,
                enum signal_source source);

/* In nanoseconds from now; a `first` of 0 disarms it. */
void timer_arm(const struct timer *timer, int64_t first, int64_t interval);

void timer_close(struct timer *timer);

enum signal_source signal_source(const siginfo_t *info);

/* The index of the thread that a timer's signal was meant for. */
uint32_t signal_thread_index(const siginfo_t *info);

#endif
