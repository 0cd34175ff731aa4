/* Keeps borrowed signals unblocked, and shows the program the mask that it asked for. */
#ifndef LIBPROF_WRAP_MASKS_H
#define LIBPROF_WRAP_MASKS_H

#include "libprof/section.h"

/* What a program can block: glibc keeps 32 and 33 for cancellation and for setuid. */
#define BLOCKABLE_SIGNALS                                                                          \
    (~(signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(32) | signal_bit(33)))

/* The mask that the calling thread believes it has. */
signal_mask mask_as_wished(signal_mask real_mask);

/* Turns the borrowed part of the caller's real mask into a wish, and gives the mask to use. */
signal_mask mask_take_over(struct thread *self, signal_mask real_mask);

#endif
