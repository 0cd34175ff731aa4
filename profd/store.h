/* The writer's side of a store: its segments and binaries, kept within their size and age. */
#ifndef PROFD_STORE_H
#define PROFD_STORE_H

#include "profd/binaries.h"
#include "profd/collector.h"
#include "profd/merging.h"
#include "profd/message.h"
#include "profd/options.h"
#include "profd/segments.h"

struct store {
    struct folder folder;
    struct segments segments;
    struct merging merging;
    struct kept_binaries binaries;
    uint64_t max_size;
    uint64_t max_age;
    uint64_t times_emptied;
    uint64_t emptied_at; /* until a note has told readers; otherwise 0 */
};

/* Exits with a message if it cannot. The store must not move. */
struct destination store_open(struct store *store, const struct options *options);

/* Starts afresh if someone has removed, moved or emptied the store. Gives 0 or an errno. */
int store_check(struct store *store);

/* Tells readers that the store was emptied, if that is due. */
void store_note_emptying(struct store *store, struct collector *collector);

/* Takes a BLOCK_BINARIES message and its descriptors. */
void store_take_binaries(struct store *store, binary_holds *holds, uint32_t uid,
                         struct message *message);

/* Call it when a worker is done, and by the steady time that store_due_at gives. */
void store_tend(struct store *store);
uint64_t store_due_at(const struct store *store);

/* Waits for the copies and for the disk. */
void store_close(struct store *store);

static inline uint64_t store_size(const struct store *store)
{
    return store->segments.size + store->binaries.size;
}

#endif
