/* Kernel timers that signal one thread, and how their signals are told from the program's. */
#ifndef LIBPROF_SIGNAL_TIMER_H
#define LIBPROF_SIGNAL_TIMER_H

#include "libprof/signal/os/kernel.h"

enum signal_source {
    SOURCE_PROGRAM,
    SOURCE_CPU_TIMER,
    SOURCE_WALL_TIMER,
    SOURCE_PERF,
};

/* All zeros is no timer. */
struct timer {
    bool exists;
    int id;
};

struct thread;

/* Makes an unarmed timer. A refusal is noted in the profile. */
bool timer_open(struct timer *timer, const struct thread *thread, clockid_t clock,
                enum signal_source source);

/* In nanoseconds from now; a `first` of 0 disarms it. */
void timer_arm(const struct timer *timer, int64_t first, int64_t interval);

void timer_close(struct timer *timer);

enum signal_source signal_source(const siginfo_t *info);

/* The index of the thread that a timer's signal was meant for. */
uint32_t signal_thread_index(const siginfo_t *info);

#endif
