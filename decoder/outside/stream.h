/* Writes each process's samples as a stream of blocks, to the private profd. */
#ifndef DECODER_OUTSIDE_STREAM_H
#define DECODER_OUTSIDE_STREAM_H

#include "common/intern.h"
#include "decoder/outside/target/modules.h"

#include <limits.h>

/* What all streams share. */
struct uplink {
    const char *path;     /* of profd's socket */
    int socket;           /* -1 until it is needed */
    int64_t clock_offset; /* from the monotonic clock to the time of day */
    uint64_t next_stream;
    const struct files *files;
    struct intern_table code; /* records of named code, each with the id 0 */
};

/* Starts as all zeros, and opens at the first thing that it is given. */
struct outside_stream {
    uint64_t id;
    ARRAY(uint8_t) process_record;
    uint64_t ordinal;
    uint64_t sent; /* bytes of batches */
    struct writer batch;
    struct intern_table defined;    /* the ids that the batch has defined */
    struct intern_table identities; /* of threads and of label sets */
    struct tally_record tally;
    bool has_new_tally;
};

/* Times are nanoseconds. */
struct outside_sample {
    int64_t time;
    uint64_t value;
    uint32_t flags;
    pid_t tid;
    const char *thread_name;
    struct bytes labels;
    uint32_t depth;
    const uint64_t *frames;
};

void uplink_init(struct uplink *uplink, const struct files *files);

/* Unless that is done. False, with errno set, if profd cannot be reached. */
bool uplink_connect(struct uplink *uplink);
void uplink_close(struct uplink *uplink);

/* In microseconds since 1970, as records have it. */
uint64_t uplink_time(const struct uplink *uplink, int64_t time);

/* The id under which any stream can use this code, whose own id is ignored. */
uint32_t uplink_code_id(struct uplink *uplink, struct code_record code);

/* A frame that is only a name. */
uint64_t uplink_name_frame(struct uplink *uplink, const char *name, const char *module);

void stream_open(struct uplink *uplink, struct outside_stream *stream,
                 const struct process_record *process);

/* `modules` tell where the process has the files of the sample's frames. */
void stream_add(struct uplink *uplink, struct outside_stream *stream, const struct modules *modules,
                const struct outside_sample *sample);

/* Raises a counter to `value`. */
void stream_count(struct outside_stream *stream, enum counter counter, uint64_t value);

/* These do nothing to a stream that is not open. */
void stream_flush(struct uplink *uplink, struct outside_stream *stream, int64_t now);
void stream_close(struct uplink *uplink, struct outside_stream *stream, int64_t now);

#endif
