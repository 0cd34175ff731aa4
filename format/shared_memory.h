/*
 * What libprof and profd share: the memfd that holds the rings, and the messages on the
 * SOCK_SEQPACKET socket. Each message is one block, and profd sends libprof none.
 *
 *   BLOCK_HELLO     opens a stream: a struct hello, a process record, and eight bytes that hold
 *                   what the process's CPU clock read when COUNTER_CPU_NANOSECONDS was 0 (version
 *                   0.1 leaves these out). The memfd comes with it, sealed against shrinking and
 *                   growing, unless the kernel refused to make one.
 *   BLOCK_RAW       one or more batches of a ring.
 *   BLOCK_LOOSE     tallies, obstacles and notes.
 *   BLOCK_BINARIES  module records, and for each a read-only descriptor of its file, in order.
 *   BLOCK_PERF_MAP  no payload, and a read-only descriptor of the process's perf map.
 *   BLOCK_GOODBYE   closes a stream, as the end of its process or of its connection also does.
 *
 * A forked child may go on using its parent's socket, so one connection can carry many streams.
 * The kernel names each message's sender, and a stream belongs to the process that opened it.
 * The one exception is the parent of a `profd --output`, which is `prof record`. It samples other
 * processes from outside, so its process records are believed.
 *
 * A ring holds *batches*. A batch opens with a process record and defines all that its samples
 * refer to, so it can be read alone. No batch and no record crosses the end of the ring:
 * padding fills the gap, and is not sent. A stream may say hello many times, and resends after
 * each.
 *
 * A sample is sent at once if its ring has sent nothing for a flush interval. So whatever is
 * unsent was taken that soon after a message, and profd need not poll a silent client.
 */
#ifndef FORMAT_SHARED_MEMORY_H
#define FORMAT_SHARED_MEMORY_H

#include "format/record.h"

#include <stdatomic.h>

#define FLUSH_INTERVAL_MS      250
#define SLOW_FLUSH_INTERVAL_MS 1000 /* for a profd that reads BLOCK_VERSION_DELTAS */
#define RING_COUNT_MAX         16384
#define RING_SLOT_SIZE_MAX     (1u << 20)
#define BINARIES_MESSAGE_MAX   16 /* descriptors in one message */
#define SHARED_HEADER_SIZE     4096

#define NO_CPU_CLOCK_ORIGIN UINT64_MAX

struct hello {
    uint32_t slot_size;  /* a ring with its control block; a multiple of 4096 */
    uint32_t slot_count; /* that the memfd has room for; 0 if there is none */
};

/* At offset 0. Slot N follows at SHARED_HEADER_SIZE + N * slot_size. */
struct shared_header {
    _Atomic uint64_t slots_used;
    _Atomic uint64_t counters[COUNTER_COUNT];
};

/*
 * At SHARED_REQUESTS_OFFSET: how profd asks things of a client, which looks whenever its clock
 * fires. The client first fills it in with its present state. Version 0.1 leaves it all zeros.
 */
struct shared_requests {
    _Atomic uint32_t frequency;
    _Atomic uint32_t paused;
    _Atomic uint32_t binaries_round; /* changed to ask for all binaries again */
    _Atomic uint32_t not_sampling;   /* set by the client while it is paused, for whatever reason */
    /* The newest that profd reads. The client clears it before a hello, and profd 0.1 leaves it so.
     */
    _Atomic uint32_t block_version;
};

#define SHARED_REQUESTS_OFFSET 2048
_Static_assert(sizeof(struct shared_header) <= SHARED_REQUESTS_OFFSET, "the counters may grow");

/*
 * Opens a slot; the ring is the rest of it. Offsets count bytes since the stream began and are
 * never reset: a byte lies at its offset modulo the ring's size. No offset passes `head`.
 */
struct ring_control {
    /* The end of the last whole record. Stored with release order, after the record. */
    _Atomic uint64_t head;
    /* The start of the oldest batch that is whole. Moved before any byte of it is reused, so a
     * copy is good if `tail`, read after copying, has not passed its start. */
    _Atomic uint64_t tail;
    /* The start of the first batch that has not been sent. */
    _Atomic uint64_t sent;
    uint64_t unused[5];
    /* The only word that profd writes: the start of the first batch that is not yet stored. */
    _Atomic uint64_t stored;
    uint64_t rest_of_cache_line[7];
};

_Static_assert(sizeof(struct ring_control) == 128, "the struct is the layout");

static inline uint64_t shared_slot_offset(uint32_t slot_size, uint32_t slot)
{
    return SHARED_HEADER_SIZE + (uint64_t)slot * slot_size;
}

#endif
