/* Writes Protocol Buffers, as far as pprof and Pyroscope use them: varints and nested bytes. */
#ifndef DECODER_EXPORT_PROTOBUF_H
#define DECODER_EXPORT_PROTOBUF_H

#include "common/array.h"
#include "format/cursor.h"

/* Starts as all zeros. free() its items. */
typedef ARRAY(uint8_t) protobuf;

static inline struct bytes protobuf_contents(const protobuf *message)
{
    return bytes_of(message->items, message->count);
}

/* With no tag: an element of a packed field. */
void protobuf_varint(protobuf *message, uint64_t value);

/* Zero is the default, and is left out. */
void protobuf_number(protobuf *message, unsigned field, uint64_t value);

void protobuf_bytes(protobuf *message, unsigned field, struct bytes bytes);

/* Moves a finished message or packed field into `message`, which leaves `inner` empty for reuse. */
void protobuf_nest(protobuf *message, unsigned field, protobuf *inner);

#endif
