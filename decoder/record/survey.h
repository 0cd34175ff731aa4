/* A first reading of a finished recording: what it holds of each stream, with nothing named. */
#ifndef DECODER_RECORD_SURVEY_H
#define DECODER_RECORD_SURVEY_H

#include "common/intern.h"
#include "decoder/record/output.h"

struct surveyed_stream {
    uint64_t id;
    struct process_record process; /* the latest; all zeros if there was none */
    char *process_bytes;           /* what that borrows */
    uint64_t samples;              /* of time, like the next two */
    uint64_t bare_leaves;          /* samples that were running at a bare address */
    uint64_t cpu_nanoseconds;
    uint64_t counters[COUNTER_COUNT];
    struct intern_table module_paths;
    struct intern_table bare_addresses; /* of any frame */
};

struct survey {
    ARRAY(struct surveyed_stream) streams;
    uint64_t samples;         /* of time */
    uint64_t nanoseconds;     /* that they weigh */
    uint64_t cpu_nanoseconds; /* the part of that on the CPU */
    uint64_t uncovered_nanoseconds;
    uint64_t lost_samples;
    uint32_t processes; /* that have samples */
};

struct survey survey_read(const struct output *output);

void survey_free(struct survey *survey);

#endif
