/*
 * Chooses the signal that our clocks raise.
 *
 * SIGPROF kills a process that has reset it, so we hold it only while the program shows no interest
 * in it. When the program *claims* it, by setting its action or blocking it, it is handed back
 * whole and we move to SIGURG, or from there to SIGWINCH. Those two do nothing by default, so
 * neither can kill. If the program claims them both, we share one with it: see deliver.h.
 */
#ifndef LIBPROF_SAMPLING_SIGNAL_H
#define LIBPROF_SAMPLING_SIGNAL_H

#include "libprof/section.h"
#include "libprof/signal/program/mask.h"

#define FATAL_SIGNALS (~QUIET_SIGNALS)

/*
 * What a program claims by blocking these. Blocking every signal does not claim SIGURG or SIGWINCH:
 * see signal/program/mask.h.
 */
static inline signal_mask claims_of(signal_mask blocked)
{
    return blocked & MARKER_BIT ? blocked & FATAL_SIGNALS : blocked;
}

/* The program is about to use these signals. Moves away from them, as far as that can be done. */
void sampling_signal_yield(signal_mask signals);

/* The rest need a section, whose mask they may edit. */

/* Takes `wanted` if it is free, or the default if that is 0. Done again at each start. */
void sampling_signal_take(int wanted, struct section *section);

/* For a thread that we have not seen before: honours the mask that it has. */
void sampling_signal_enter(struct section *section);

/* A child of fork is likely to reset its signals in ways that we cannot see. */
void sampling_signal_after_fork(struct section *section);

/* Gives the signal back for good. The clocks have stopped. */
void sampling_signal_release(bool clocks_have_run, struct section *section);

#endif
