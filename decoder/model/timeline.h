/* A profile's load over time, service by service, and the stretches in which it was unusual. */
#ifndef DECODER_MODEL_TIMELINE_H
#define DECODER_MODEL_TIMELINE_H

#include "decoder/model/profile.h"

/* The profile must have buckets of a fixed width, and rows that tell their threads. */
struct timeline {
    const struct profile *profile;
    uint64_t start; /* of bucket 0 */
    size_t bucket_count;
    ARRAY(const char *) services;
    uint32_t *service_of_thread;
    uint32_t *rows;     /* the profile's, in the order of their buckets */
    size_t *first_rows; /* where each bucket begins in `rows`, and then the end */
};

/* Buckets `first` up to but not including `end`, of one service or of PROFILE_NONE for all. */
struct stretch {
    size_t first;
    size_t end;
    uint32_t service;
};

/* It covers `span`, from the last multiple of the bucket width before. Other rows are left out. */
struct timeline timeline_of(const struct profile *profile, struct time_span span);

static inline uint64_t timeline_time(const struct timeline *timeline, size_t bucket)
{
    return timeline->start + bucket * timeline->profile->bucket_width;
}

struct weight timeline_weight(const struct timeline *timeline, struct stretch stretch);

/* The stretch's value for each service, and each function's self or total value. free() them. */
double *timeline_by_service(const struct timeline *timeline, struct stretch stretch);
double *timeline_by_function(const struct timeline *timeline, struct stretch stretch,
                             bool with_callees);

void timeline_free(struct timeline *timeline);

/* A stretch in which one service did much more than is usual for it, or much less. */
struct episode {
    struct stretch stretch;
    double load; /* like the next, a value for each second */
    double usual_load;
    uint32_t function; /* that explains the change best; or PROFILE_NONE */
    bool with_callees;
    double function_share; /* of the change */
};

typedef ARRAY(struct episode) episode_list;

/* The largest first, and at most `limit`. free() the items. */
episode_list timeline_episodes(const struct timeline *timeline, size_t limit);

#endif
