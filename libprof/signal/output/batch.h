/* Encodes a sample, after the definitions that its batch still lacks. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OUTPUT_BATCH_H
#define LIBPROF_SIGNAL_OUTPUT_BATCH_H

#include "format/delta.h"
#include "libprof/signal/run/run.h"
#include "libprof/signal/stack/unwind.h"

#define LEAF_SIZE_MAX  1024
#define BATCH_ID_SLOTS 4096

/* The most that one sample may write. Definitions that do not fit go with the next sample. */
#define ADDITION_SIZE_MAX (40u << 10)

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

struct defined_id {
    uint32_t id;
    uint32_t batch; /* its number */
};

/* What the ring's last batch holds so far. What every sample touches comes last. */
struct batch {
    uint8_t labels[2 * LABELS_SIZE_MAX]; /* the process's and the thread's */
    /* From the end, so that modules share a page with what follows. An ousted id is defined again.
     */
    struct defined_id ids[BATCH_ID_SLOTS];
    struct last_code last_code;
    uint8_t definitions[ADDITION_SIZE_MAX];
    struct last_sample last_sample;
    bool open;
    bool writes_deltas;
    bool lacks_definitions; /* of the last sample's frames */
    uint32_t number;
    uint64_t thread_id;
    uint64_t labels_id;
};

/* What one sample adds to its batch. */
struct batch_addition {
    uint32_t definitions_size;
    uint32_t size_max;
    uint32_t new_frames;
};

/*
 * Completes the sample, and opens the batch if it is closed. The caller must then either write the
 * addition or close the batch.
 */
struct batch_addition batch_prepare(struct batch *batch, struct identity *identity,
                                    const struct named_trace *stack, struct sample *sample);

void batch_write(struct batch *batch, struct batch_addition addition, const struct sample *sample,
                 struct writer *writer);

#endif
