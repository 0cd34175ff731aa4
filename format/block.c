#include "format/block.h"

/* Inlined, so that libprof links only libc. */
#define XXH_INLINE_ALL
#define XXH_NO_STREAM
#include <xxhash.h>

uint64_t block_checksum(struct bytes bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

static uint32_t header_checksum(const struct block_header *header)
{
    return block_checksum(bytes_of(header, offsetof(struct block_header, header_checksum)));
}

void block_seal(struct block_header *header, struct bytes payload)
{
    header->magic = BLOCK_MAGIC;
    header->version = header->version ?: BLOCK_VERSION_FIRST;
    header->length = payload.size;
    header->payload_checksum = block_checksum(payload);
    header->header_checksum = header_checksum(header);
}

bool block_header_intact(const struct block_header *header)
{
    return header->magic == BLOCK_MAGIC && header->length <= BLOCK_PAYLOAD_MAX &&
           header->header_checksum == header_checksum(header);
}

bool block_payload_intact(const struct block_header *header, const uint8_t *payload)
{
    return header->payload_checksum == block_checksum(bytes_of(payload, header->length));
}
