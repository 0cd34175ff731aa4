/* prof report --by time: the load in each interval, what led it, and what was unusual. */
#ifndef DECODER_VIEWS_BY_TIME_H
#define DECODER_VIEWS_BY_TIME_H

#include "decoder/model/timeline.h"
#include "decoder/query/query.h"

struct by_time {
    /* What is asked for. */
    struct query query;
    int input_count;
    char *const *inputs;
    uint64_t interval; /* in microseconds; 0 to choose one */
    size_t rows;       /* at most, if it is chosen */
    bool is_text;      /* so it may choose the managed view */

    /* What by_time_load() finds. */
    struct profile *profile;
    const char *managed_choice; /* a paragraph, if it chose that view */
    struct time_span span;
    struct timeline timeline;
    ARRAY(struct stretch) intervals;
    episode_list episodes;
};

/* False, after a message, on failure. If the profile has no rows there are no intervals. */
bool by_time_load(struct by_time *view);

/* When a stretch starts and ends, within the span. */
uint64_t by_time_start(const struct by_time *view, struct stretch stretch);
uint64_t by_time_end(const struct by_time *view, struct stretch stretch);

bool by_time_is_unusual(const struct by_time *view, struct stretch interval);

/*
 * The command that reports on an episode; or with `compares`, the one that compares it with the
 * time next to it. The profile owns the text.
 */
const char *by_time_command(const struct by_time *view, const struct episode *episode,
                            bool compares);

void by_time_print(const struct by_time *view);
void by_time_print_json(const struct by_time *view);

/* All but the query. */
void by_time_free(struct by_time *view);

#endif
