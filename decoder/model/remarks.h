/* What a profile's reader should know before trusting it, and what to do about each thing. */
#ifndef DECODER_MODEL_REMARKS_H
#define DECODER_MODEL_REMARKS_H

#include "decoder/model/profile.h"

/* Phrases of prof record's notes. A report that has such a note does not add its own. */
#define NOTE_ON_GENERATED_CODE "ran generated code that has no names"
#define NOTE_ON_MONO           "ran Mono without the agent"

enum remark_kind {
    REMARK_LOSS,    /* something is missing; always said on standard error */
    REMARK_WARNING, /* the figures or names are not all that they could be */
    REMARK_HINT,    /* how to read the figures; only the report says it */
};

struct remark {
    enum remark_kind kind;
    const char *text; /* the profile owns it */
};

typedef ARRAY(struct remark) remark_list;

/* free() its items. */
remark_list remarks_on(struct profile *profile);

/* Only those of kind REMARK_LOSS. */
void remarks_on_losses(remark_list *remarks, struct string_pool *strings,
                       const struct losses *losses);

/* On processes and threads that libprof could not sample, and on CPU time that is in no sample. */
void remarks_on_obstacles(remark_list *remarks, struct string_pool *strings,
                          const struct losses *losses);

/* On threads that had only the CPU timer. */
void remarks_on_perf_clock(remark_list *remarks, struct string_pool *strings,
                           const struct losses *losses);

/* On what a profile of memory or of locks leaves out. */
void remarks_on_heap(remark_list *remarks, struct profile *profile);

/* On code with no names, and on stacks that are not whole. */
void remarks_on_code(remark_list *remarks, struct profile *profile);

/* For those functions: adds a remark to `remarks`, with its text in `strings`. */
#define REMARK(kind, ...)                                                                          \
    ARRAY_PUSH(remarks, ((struct remark){kind, string_pool_format(strings, __VA_ARGS__)}))

#endif
