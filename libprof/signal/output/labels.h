/* Label sets, as records hold them: a key string and a value string, over and over. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OUTPUT_LABELS_H
#define LIBPROF_SIGNAL_OUTPUT_LABELS_H

#include "format/block.h"
#include "format/cursor.h"
#include "format/writer.h"

static inline uint64_t labels_id(struct bytes pairs)
{
    return pairs.size ? block_checksum(pairs) | UINT64_C(1) << 63 : 0;
}

bool labels_have_key(struct bytes pairs, struct bytes key);

/* Appends those of `pairs` whose keys are not among those of `replacing`. */
void labels_put_except(struct writer *writer, struct bytes pairs, struct bytes replacing);

#endif
