/* Turns a thread's stack trace into records in its ring. Signal-safe; needs the thread's lock. */
#ifndef LIBPROF_SIGNAL_SAMPLE_H
#define LIBPROF_SIGNAL_SAMPLE_H

#include "libprof/signal/sampler.h"

#define LABELS_SIZE_MAX 1024
#define LEAF_SIZE_MAX   1024
#define BATCH_ID_SLOTS  1024

/* The most that one sample may write. Definitions that do not fit go with the next sample. */
#define SAMPLE_BYTES_MAX (40u << 10)

/* What samples say of their thread, beside its stack. */
struct identity {
    uint64_t id; /* of the thread record; 0 until one is needed, and after a change of name */
    bool named;  /* by the program, so the kernel's name is not used */
    uint32_t renamings_seen;
    int64_t name_due_at;
    int64_t name_lifetime;
    char name[NAME_SIZE];
    uint32_t leaf_id; /* if the trace's first frame is only a name */
    const char *leaf;
    uint64_t labels_id;
    size_t labels_size;
    uint8_t labels[LABELS_SIZE_MAX];
};

/* What the ring's last batch has defined so far. */
struct batch {
    bool open;
    uint64_t start;
    uint64_t ordinal; /* of the ring's next sample */
    uint64_t thread_id;
    uint64_t labels_id;
    uint32_t id_count;
    uint32_t ids[BATCH_ID_SLOTS];
    uint8_t scratch[SAMPLE_BYTES_MAX];
};

struct thread;

void identity_reset(struct identity *identity);

/* Fills the thread's trace from where a signal interrupted it. */
void sample_walk_signal(struct thread *thread, const void *context);

/* How far apart samples must be, so that walking a costly stack does not starve the program. */
int64_t sample_least_spacing(const struct thread *thread);

/* Fills it from the caller's own stack, under a leaf with this name, which is not copied. */
void sample_walk_here(struct thread *thread, const char *leaf);

/* Writes the trace as a sample, or counts it as dropped, and flushes if that is due. */
void sample_commit(struct thread *thread, enum metric metric, uint32_t flags, uint64_t value);

/* Unmaps the ring, unless a fork has left it behind, and forgets what it held. */
void sample_forget_ring(struct thread *thread, bool mapped);

#endif
