/* Checks the records of one process, and gathers them into packed blocks. */
#ifndef PROFD_STREAM_H
#define PROFD_STREAM_H

#include "profd/collector.h"

#define PROCESS_TEXT_MAX 255 /* bytes of a name, service, host or runtime */

/* As the kernel has it. `pid` is 0 for a process outside profd's pid namespace. */
struct peer {
    uint32_t pid;
    uint32_t uid;
};

/* Two connections of one process can overlap, and must number their blocks as one. */
struct numbering {
    uint64_t next;
    unsigned users;
};

struct stream {
    struct collector *collector;
    struct peer peer;
    uint64_t id; /* as it is stored */
    struct numbering *numbering;
    ARRAY(uint8_t) process; /* the latest process record */
    struct tally_record tally;
    struct pack pack;
    uint64_t samples;
};

/* `record` is the process record that the client says hello with. False if it is malformed. */
bool stream_open(struct stream *stream, struct collector *collector, struct peer peer,
                 uint64_t claimed_id, const struct record *record);

/* Writes what is left. */
void stream_close(struct stream *stream);

/* Numbers this stream's blocks on from those of an earlier connection. */
void stream_continue(struct stream *stream, const struct stream *earlier);

struct batches_taken {
    size_t size;       /* up to the first malformed record, or all */
    size_t last_batch; /* where the last batch in it starts */
};

/* Takes batches of a ring. The samples in the first `known` bytes were taken before. */
struct batches_taken stream_take_batches(struct stream *stream, uint16_t ring, struct bytes batches,
                                         size_t known);

/* Takes records from no ring. False at a malformed one. */
bool stream_take_loose(struct stream *stream, struct bytes records);

void stream_take_tally(struct stream *stream, const struct tally_record *tally);

void stream_flush(struct stream *stream);

/* Borrows from the stream. */
struct process_record stream_process(const struct stream *stream);

uint64_t stream_dropped_samples(const struct stream *stream);

#endif
