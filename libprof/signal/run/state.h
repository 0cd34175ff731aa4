/* What libprof is doing in this process. Signal-safe. */
#ifndef LIBPROF_SIGNAL_RUN_STATE_H
#define LIBPROF_SIGNAL_RUN_STATE_H

#include <stdatomic.h>
#include <stdbool.h>

enum state {
    STATE_IDLE,
    STATE_CPU_CLOCK,
    STATE_WALL_CLOCK,
    STATE_DORMANT, /* for safety: no clock, no system call, and wrappers only pass calls on */
};

/*
 * Sampling is turned on after the settings and the run are ready. Whoever finds it on while holding
 * a thread's lock may use them until the unlock, since stopping takes every such lock.
 */
extern _Atomic enum state libprof_state;

/* Whether the program's calls of libc reach our wrappers. They do not if we were dlopened. */
extern bool wrappers_are_reached;

static inline bool is_sampling(void)
{
    enum state state = libprof_state;
    return state == STATE_CPU_CLOCK || state == STATE_WALL_CLOCK;
}

static inline bool is_dormant(void)
{
    return libprof_state == STATE_DORMANT;
}

static inline bool state_change(enum state from, enum state to)
{
    return atomic_compare_exchange_strong(&libprof_state, &from, to);
}

/* Gives the state before. */
static inline enum state state_go_dormant(void)
{
    return atomic_exchange(&libprof_state, STATE_DORMANT);
}

#endif
