#include "decoder/export/protobuf.h"

#include "format/writer.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
};

void protobuf_varint(protobuf *message, uint64_t value)
{
    struct writer writer = writer_over(ARRAY_EXTEND(message, VARINT_SIZE_MAX), VARINT_SIZE_MAX);
    writer_varint(&writer, value);
    message->count -= writer.capacity - writer.size;
}

void protobuf_number(protobuf *message, unsigned field, uint64_t value)
{
    if (value) {
        protobuf_varint(message, field << 3 | WIRE_VARINT);
        protobuf_varint(message, value);
    }
}

void protobuf_bytes(protobuf *message, unsigned field, struct bytes bytes)
{
    protobuf_varint(message, field << 3 | WIRE_BYTES);
    protobuf_varint(message, bytes.size);
    if (bytes.size)
        memcpy(ARRAY_EXTEND(message, bytes.size), bytes.data, bytes.size);
}

void protobuf_nest(protobuf *message, unsigned field, protobuf *inner)
{
    protobuf_bytes(message, field, protobuf_contents(inner));
    inner->count = 0;
}
