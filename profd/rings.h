/*
 * Takes each byte of a client's rings once and in order, whether it comes in a message or is
 * salvaged from the shared memory. The client can change that memory at any moment, so it is
 * never mapped: it is copied, and only the copy is read.
 */
#ifndef PROFD_RINGS_H
#define PROFD_RINGS_H

#include "format/shared_memory.h"
#include "profd/stream.h"

struct ring_position {
    uint64_t taken;        /* the samples before this offset are in the stream */
    uint64_t batch;        /* the last start of a batch at or before `taken` */
    uint64_t acknowledged; /* what `stored` was last set to */
};

struct rings {
    int memfd; /* -1 if the client has none */
    struct hello geometry;
    ARRAY(struct ring_position) positions;
    uint32_t next_to_salvage;
};

/* Takes over the memfd and returns NULL; or returns why it is refused. */
const char *rings_open(struct rings *rings, struct hello geometry, int memfd);
void rings_close(struct rings *rings, struct collector *collector);

/* Takes a raw block. False if it is malformed, though the records before the damage are kept. */
bool rings_take(struct rings *rings, struct stream *stream, const struct block_header *header,
                struct bytes payload);

/*
 * Takes what was never sent, in steps of bounded cost: call it until it gives true.
 * `socket` is asked whether messages still wait that must come first; it may be -1.
 */
bool rings_salvage(struct rings *rings, struct stream *stream, int socket);

/* What the client has been asked. False if it takes no requests. */
bool rings_read_requests(const struct rings *rings, struct shared_requests *requests);

/* Sets the field of struct shared_requests at that offset. False if it cannot. */
bool rings_request(const struct rings *rings, size_t offset, uint32_t value);

/* Tells the client that what has been taken need not be sent again. Flush the stream first. */
void rings_acknowledge(struct rings *rings);

#endif
