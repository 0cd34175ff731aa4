/*
 * The memfd through which profd can read the rings after the process has died. Signal-safe. Unless
 * it says otherwise, each function needs the sink's lock.
 */
#ifndef LIBPROF_SIGNAL_OUTPUT_SHARING_H
#define LIBPROF_SIGNAL_OUTPUT_SHARING_H

#include "libprof/signal/output/ring.h"

/* One for each thread. A thread can take four mappings, and this leaves the program half of the
 * kernel's usual 65530. */
#define RINGS_MAX 8192

/* A ring touches only as much of this as it needs: see ring_should_wrap_early. */
#define RING_SLOT_SIZE (128u << 10)

/* As kernel_map. The memory is private if `fd` is -1, and no child inherits it. It needs no lock.
 */
long ring_slot_map(int fd, uint64_t offset);
void ring_slot_unmap(void *slot);

/* Frees the whole pages within this part of a slot. */
void ring_slot_discard(uint8_t *start, size_t size);

/* Fills in a hello and gives the memfd, made anew if the program has closed it; or -1. */
int sharing_offer(struct hello *hello);

/* Whether there was a memfd and the program has closed it. */
bool sharing_lost(void);

/* Moves a ring into the memfd, unless `generation` shows that it is there. */
void sharing_admit(struct ring *ring, uint32_t index, uint32_t *generation);

/* Lets profd see the counters. Any thread's lock will do for this. */
void sharing_publish_counters(void);

/* Where profd puts its requests, or NULL. Any thread's lock will do for this too. */
struct shared_requests *sharing_requests(void);

/* The newest that profd has said it reads; 0 if it has not. Likewise. */
uint32_t sharing_block_version(void);

/* In the child of a fork: applies any request of profd's that the parent has not yet noticed. */
void sharing_inherit_requests(void);

/* `mapped` is false in the child of a fork, which does not inherit the header's mapping. */
void sharing_close(bool mapped);

#endif
