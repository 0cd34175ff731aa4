/* The framed, checksummed block: the unit of a file, of a store and of a message to profd. */
#ifndef FORMAT_BLOCK_H
#define FORMAT_BLOCK_H

#include "format/cursor.h"

#define BLOCK_MAGIC       UINT32_C(0x465250b7) /* b7 'P' 'R' 'F' */
#define BLOCK_PAYLOAD_MAX (1u << 20)
/* The largest payload on the socket, well inside the kernel's default send buffer. */
#define BLOCK_MESSAGE_MAX (64u << 10)

/* A block has the lowest version that can describe it, so that older readers can read it. */
enum block_version {
    BLOCK_VERSION_FIRST = 1,
    BLOCK_VERSION_DELTAS = 2, /* a raw block that may hold the records of delta.h */
};

enum block_type {
    BLOCK_RAW = 1,    /* records, copied from one ring */
    BLOCK_PACKED = 2, /* records and samples of one stream, compressed: see packed.h */
    BLOCK_LOOSE = 3,  /* records from no ring, and never samples */

    /* These are sent on the socket, and never stored: see shared_memory.h and query.h. */
    BLOCK_HELLO = 16,
    BLOCK_BINARIES = 17,
    BLOCK_QUERY = 18,
    BLOCK_GOODBYE = 19,
    BLOCK_CONTROL = 20,
    BLOCK_PERF_MAP = 21,
};

struct block_header {
    uint32_t magic;
    uint8_t version;
    uint8_t type;
    uint16_t ring;   /* of a raw block; for a packed one, see block_merged_parts */
    uint64_t stream; /* one run of the sampler in one process image */
    /* Raw: the ring offset of the payload's first byte. Packed: how many packed blocks of this
     * stream its writer wrote before. Otherwise 0. */
    uint64_t sequence;
    uint64_t payload_checksum;
    uint32_t length;          /* of the payload, which follows at once */
    uint32_t header_checksum; /* of the bytes before it */
};

_Static_assert(sizeof(struct block_header) == 40, "the struct is the layout");

/* How many blocks, of sequence numbers from its own on, were merged into this one; or 0. */
static inline uint16_t block_merged_parts(const struct block_header *header)
{
    return header->type == BLOCK_PACKED ? header->ring : 0;
}

static inline bool block_version_is_known(const struct block_header *header)
{
    return header->version == BLOCK_VERSION_FIRST ||
           (header->version == BLOCK_VERSION_DELTAS && header->type == BLOCK_RAW);
}

/* Completes a header whose type, ring, stream, sequence and any later version are set. Signal-safe.
 */
void block_seal(struct block_header *header, struct bytes payload);

/* Whether the magic and the checksum hold and the length is in bounds. Any version passes. */
bool block_header_intact(const struct block_header *header);

/* `payload` has header->length bytes. */
bool block_payload_intact(const struct block_header *header, const uint8_t *payload);

/* The format's checksum, XXH3-64 with no seed. Signal-safe. */
uint64_t block_checksum(struct bytes bytes);

#endif
