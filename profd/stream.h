/* Checks the records of one process, and gathers them into packed blocks. */
#ifndef PROFD_STREAM_H
#define PROFD_STREAM_H

#include "profd/collector.h"
#include "profd/jit_frames.h"
#include "profd/message.h"

#define PROCESS_TEXT_MAX    255 /* bytes of a name, service, host or runtime */
#define STREAM_BINARIES_MAX 4096

/* The client's own last account of its CPU time. */
struct cpu_report {
    uint64_t time;
    uint64_t cpu_nanoseconds;
    uint64_t charged_nanoseconds; /* with the samples that it has taken since */
};

struct stream {
    struct collector *collector;
    struct peer peer;
    struct numbering *numbering;
    ARRAY(uint8_t) process;                  /* the latest process record */
    ARRAY(struct obstacle_record) obstacles; /* the first of each kind */
    struct tally_record tally;
    struct cpu_report reported;
    struct pack pack;
    struct jit_frames jit;
    uint64_t samples;              /* taken so far, of time */
    uint64_t events;               /* and of any other metric */
    struct sample_counts *service; /* to add to; or NULL */
    struct intern_table build_ids; /* of the binaries that its samples touch */
};

/* `record` is the process record that the client says hello with. False if it is malformed. */
bool stream_open(struct stream *stream, struct collector *collector, struct peer peer,
                 uint64_t claimed_id, const struct record *record);

/* Writes what is left. */
void stream_close(struct stream *stream);

/* Continues the block numbers and the tally of the same stream's earlier connection. */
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

/*
 * Puts a reading of the process's CPU time in the tally, if the time that no sample accounts for
 * has grown by more than `tolerance`. Both are in nanoseconds. True if it did.
 */
bool stream_take_cpu_time(struct stream *stream, uint64_t cpu_time, uint64_t tolerance);

/* Whether libprof has said that it will take no more samples. */
bool stream_is_dormant(const struct stream *stream);

void stream_flush(struct stream *stream);

/* Writes the names that its perf map has gained for samples that were flushed before. */
void stream_flush_late_names(struct stream *stream);

/* Its texts point into the stream. */
struct process_record stream_process(const struct stream *stream);

uint64_t stream_dropped_samples(const struct stream *stream);

#endif
