/*
 * Samples and code records, each written as its difference from the last in its batch. Most of a
 * stack stays from one sample to the next, and a method's name is much like its neighbour's.
 * doc/format.md specifies the encoding. Signal-safe.
 */
#ifndef FORMAT_DELTA_H
#define FORMAT_DELTA_H

#include "format/record.h"

/* These two bound what a reader can be made to expand. Other code is written in full. */
#define DELTA_CODE_SIZE_MAX  512          /* of one record, in full */
#define DELTA_CODE_BYTES_MAX (256u << 10) /* of a batch's */

/* Those that change most come first, so that their bits fit one byte. */
enum delta_field {
    DELTA_TIME,
    DELTA_VALUE,
    DELTA_FLAGS,
    DELTA_METRIC,
    DELTA_COUNT,
    DELTA_SUMMED,
    DELTA_DETAIL,
    DELTA_THREAD,
    DELTA_LABELS,
    DELTA_ORDINAL,
    DELTA_FIELD_COUNT
};

/* The last sample that was written as a difference. */
struct last_sample {
    uint64_t frames[STACK_DEPTH_MAX]; /* leaf first, up to the end of the array */
    uint32_t depth;
    uint64_t fields[DELTA_FIELD_COUNT];
};

/* The same for code. */
struct last_code {
    uint32_t bytes_so_far;
    uint32_t size;
    uint8_t record[DELTA_CODE_SIZE_MAX];
};

static inline void delta_begin_batch(struct last_sample *sample, struct last_code *code)
{
    sample->depth = code->bytes_so_far = code->size = 0;
    memset(sample->fields, 0, sizeof sample->fields);
}

static inline uint64_t *last_sample_leaf(struct last_sample *last)
{
    return last->frames + STACK_DEPTH_MAX - last->depth;
}

/* All zeros at the start of a batch. Its strings point into `last`. */
struct code_record last_code_get(const struct last_code *last);

/* False, with nothing changed, if the record passes either limit. */
bool last_code_set(struct last_code *last, struct bytes record);

/* How many frames at the sample's leaf end are not those of the last sample. */
uint32_t delta_new_frames(const struct last_sample *last, const struct sample *sample);

/* The writer must have room for sample_size_max(new_frames). */
void delta_put_sample(struct writer *writer, struct last_sample *last, const struct sample *sample,
                      uint32_t new_frames);

/* Rewrites the code record from `start` to the end of the writer, if the limits allow. */
void delta_shorten_code(struct writer *writer, size_t start, struct last_code *last);

#endif
