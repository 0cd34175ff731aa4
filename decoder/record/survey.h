/* A first reading of a finished recording: what it holds of each stream, with nothing named. */
#ifndef DECODER_RECORD_SURVEY_H
#define DECODER_RECORD_SURVEY_H

#include "decoder/record/output.h"
#include "decoder/samples/reader.h"

struct surveyed_stream {
    const struct stream *recorded;
    uint64_t samples;     /* of time, like the next two */
    uint64_t bare_leaves; /* samples that were running at a bare address */
    uint64_t cpu_nanoseconds;
    bool lives_on;                      /* its process still runs; set by survey_settle() */
    struct intern_table bare_addresses; /* of any frame */
};

struct survey {
    ARRAY(struct surveyed_stream) streams;
    uint64_t samples;     /* of time */
    uint64_t nanoseconds; /* that they weigh, with the processes' start-up */
    uint32_t processes;   /* that have any time */
    struct losses losses;

    struct string_pool strings;
    struct ordinals ordinals;
    struct sample_reader reader;
};

void survey_read(struct survey *survey, const struct output *output);

/* Marks the processes that still run, and gives their CPU time, which the command's lacks. */
double survey_find_survivors(struct survey *survey);

/*
 * Compares the recording with the kernel's count of the processes' CPU time, notes the difference
 * in `losses`, and writes the record that ends the run.
 */
void survey_settle(struct survey *survey, const struct output *output, double cpu_nanoseconds);

/* Whether the stream's samples touch a binary whose file name matches, as by FNM_EXTMATCH. */
bool survey_has_binary(const struct survey *survey, const struct surveyed_stream *stream,
                       const char *pattern);

void survey_free(struct survey *survey);

#endif
