/* Encodes a sample, after the definitions that its batch still lacks. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OUTPUT_BATCH_H
#define LIBPROF_SIGNAL_OUTPUT_BATCH_H

#include "libprof/signal/run/run.h"
#include "libprof/signal/stack/unwind.h"

#define LEAF_SIZE_MAX  1024
#define BATCH_ID_SLOTS 1024

/* The most that one sample may write. Definitions that do not fit go with the next sample. */
#define SAMPLE_BYTES_MAX (40u << 10)

/* What samples say of their thread, beside its stack. */
struct identity {
    uint64_t id; /* of the thread record; 0 until one is needed, and after a change of name */
    pid_t tid;
    char name[NAME_SIZE];
    uint64_t labels_id;
    size_t labels_size;
    uint8_t labels[LABELS_SIZE_MAX];
};

/* A stack whose first frame may be only a name, such as a class that was allocated. */
struct named_trace {
    uint32_t leaf_id; /* 0 if the first frame is code */
    const char *leaf;
    struct stack_trace trace;
};

/* What the ring's last batch has defined so far. */
struct batch {
    bool open;
    uint64_t thread_id;
    uint64_t labels_id;
    uint32_t id_count;
    uint32_t ids[BATCH_ID_SLOTS];
    uint8_t encoded[SAMPLE_BYTES_MAX];
    uint8_t labels[2 * LABELS_SIZE_MAX]; /* the process's and the thread's */
};

/* Opens the batch if it is closed. The result lasts until the next call. */
struct bytes batch_encode(struct batch *batch, struct identity *identity,
                          const struct named_trace *stack, struct sample *sample);

#endif
