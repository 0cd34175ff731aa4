/* The stacks that have allocated, each kept once with what it holds. Signal-safe; needs a lock. */
#ifndef LIBPROF_SIGNAL_HEAP_SITES_H
#define LIBPROF_SIGNAL_HEAP_SITES_H

#include "libprof/signal/output/batch.h"

#define SITE_BUCKETS 8192
#define SITE_SIZES   64

struct amount {
    uint64_t bytes;
    uint64_t objects;
    uint64_t samples;
};

struct site {
    struct site *next; /* in its bucket, or among the spare */
    uint64_t id;
    uint64_t hash; /* of all that tells it from others */

    /* For levels.c. They start as zeros. */
    struct site *next_changed;
    struct amount live;
    struct amount written;   /* the level that its last sample gave */
    struct amount allocated; /* and not yet written */
    uint32_t blocks;         /* that refer to it */
    uint32_t snapshot;       /* the last one that has its stack; 0 if none has */
    bool is_changed;

    uint8_t end;
    uint16_t depth;
    uint16_t labels_size;
    uint16_t size_class;
    pid_t tid;
    uint32_t leaf_id;
    uint64_t thread_id;
    uint64_t labels_id;
    uint64_t frames[]; /* then the labels, the thread's name and the leaf's */
};

/* It starts as all zeros. */
struct sites {
    uint32_t numbered;
    uint32_t count;
    uint32_t chunks;
    uint8_t *unused; /* of the last chunk */
    size_t unused_size;
    struct site *spare[SITE_SIZES];
    struct site *buckets[SITE_BUCKETS];
};

/* Finds or adds it. NULL if the table is full. */
struct site *site_find(struct sites *sites, struct identity *identity,
                       const struct named_trace *stack);

void site_remove(struct sites *sites, struct site *site);

/* The stack's leaf then points into the site. */
void site_read(const struct site *site, struct identity *identity, struct named_trace *stack);

/* Zeroed memory that is never given back, or NULL. */
void *heap_map(size_t size);

#endif
