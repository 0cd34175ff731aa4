/*
 * Keeps what each site holds, and writes it as format/heap.h describes. Signal-safe.
 *
 * The process may be killed at any moment, so a level that falls is written at once. One that rises
 * can wait, which saves writing the many blocks that are soon freed. Whatever finds the ring full
 * is written later.
 *
 * It all goes through one ring, in order: that of a slot which has no thread. The slot's lock
 * guards the heap. It is taken after a thread's lock, and before the sink's.
 */
#ifndef LIBPROF_SIGNAL_HEAP_LEVELS_H
#define LIBPROF_SIGNAL_HEAP_LEVELS_H

#include "libprof/signal/heap/sites.h"
#include "libprof/signal/threads/thread.h"

/* Times are of the coarse monotonic clock. */
struct levels {
    struct thread *slot;
    struct site *changed; /* a list of those with something to write */
    uint32_t changed_count;
    uint64_t live;      /* bytes, of all sites */
    uint64_t written;   /* the same, by their last samples */
    uint64_t allocated; /* ever */
    uint64_t allocated_unwritten;
    uint64_t moved_unsent; /* by how much the levels in the ring have changed */
    bool emptied_unsent;   /* and whether one has fallen to nothing */
    uint64_t slack;        /* bytes that are not worth writing early */
    uint64_t resident;     /* as last written */
    int64_t resident_due_at;
    int64_t levels_due_at;
    _Atomic int64_t due_at; /* of anything */

    uint64_t stream;
    uint32_t sink_generation;
    struct {
        uint32_t number;
        uint32_t first_of_stream;
        bool is_open;
        uint32_t bucket; /* the next to write */
        int64_t due_at;
    } snapshot;

    struct identity identity; /* these two are scratch space */
    struct named_trace stack;
    struct sites sites;
};

/* Those of this process; NULL before its first sampled allocation. */
extern struct levels *_Atomic process_levels;

/* Both need the lock. A site that no block refers to may be removed by the next levels_write. */
void levels_allocate(struct levels *levels, struct site *site, struct amount amount);
void levels_change(struct levels *levels, struct site *site, struct amount amount, int sign);

/* After changes, with the lock: writes and sends what is due. */
void levels_write(struct levels *levels);

/* For the handler: does the same, if the lock is free. */
void levels_tick(void);

/* With no lock held: writes all that is owed. `is_last` if the process is ending. */
void levels_settle(bool is_last, int64_t deadline);

#endif
