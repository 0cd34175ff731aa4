/*
 * The options that every view and export shares.
 *
 *     static const struct option options[] = {..., QUERY_OPTIONS, {0}};
 *     struct query query = {0};
 *     ... in the getopt_long loop:  default: if (!query_option(&query, option, optarg)) usage...
 *     struct profile *profile = query_load(&query, argc - optind, argv + optind);
 */
#ifndef DECODER_QUERY_QUERY_H
#define DECODER_QUERY_QUERY_H

#include "decoder/model/profile.h"

#include <getopt.h>
#include <regex.h>

#define DEFAULT_INPUT "prof.data"

/* A command's own long options can take any value below these. */
enum query_option {
    QUERY_PID = 0x1000,
    QUERY_THREAD,
    QUERY_SERVICE,
    QUERY_LABEL,
    QUERY_SINCE,
    QUERY_UNTIL,
    QUERY_FOCUS,
    QUERY_IGNORE,
    QUERY_ON_CPU,
    QUERY_OFF_CPU,
    QUERY_WALL,
    QUERY_METRIC,
    QUERY_SYMBOLS,
    QUERY_NO_INLINES,
    QUERY_MANAGED,
    QUERY_NO_MANAGED,
};

/* clang-format off */
#define QUERY_OPTIONS                                     \
    {"pid", required_argument, NULL, QUERY_PID},          \
    {"thread", required_argument, NULL, QUERY_THREAD},    \
    {"service", required_argument, NULL, QUERY_SERVICE},  \
    {"label", required_argument, NULL, QUERY_LABEL},      \
    {"since", required_argument, NULL, QUERY_SINCE},      \
    {"until", required_argument, NULL, QUERY_UNTIL},      \
    {"focus", required_argument, NULL, QUERY_FOCUS},      \
    {"ignore", required_argument, NULL, QUERY_IGNORE},    \
    {"on-cpu", no_argument, NULL, QUERY_ON_CPU},          \
    {"off-cpu", no_argument, NULL, QUERY_OFF_CPU},        \
    {"wall", no_argument, NULL, QUERY_WALL},              \
    {"metric", required_argument, NULL, QUERY_METRIC},    \
    {"symbols", required_argument, NULL, QUERY_SYMBOLS},  \
    {"managed", no_argument, NULL, QUERY_MANAGED},        \
    {"no-managed", no_argument, NULL, QUERY_NO_MANAGED},  \
    {"no-inlines", no_argument, NULL, QUERY_NO_INLINES}
/* clang-format on */

/* Those options, for the end of a command's --help. Descriptions start in column 26. */
extern const char query_help[];

/* A paragraph for --help on what INPUT can be. */
extern const char query_input_help[];

struct pattern {
    const char *text;
    regex_t *regex;
};

typedef ARRAY(const char *) text_list;
typedef ARRAY(struct pattern) pattern_list;

/* What tells one location from another. Less detail makes fewer stacks, and a quicker load. */
enum query_detail {
    DETAIL_ADDRESSES,
    DETAIL_LINES,     /* locations have no address, and functions no first line */
    DETAIL_FUNCTIONS, /* nor have frames a file or line */
};

enum managed_choice {
    MANAGED_UNASKED, /* all code, though a text report may choose the managed view */
    MANAGED_ONLY,
    MANAGED_NEVER,
};

/* A zeroed query asks for all sampled time. It points into the text of its options. */
struct query {
    enum metric metric;
    ARRAY(uint32_t) pids;
    text_list threads; /* names, patterns or ids */
    text_list services;
    text_list labels; /* KEY=VALUE */
    uint64_t since;   /* microseconds since 1970 UTC; 0 for no limit */
    uint64_t until;   /* the first time that is left out */
    const char *since_text;
    const char *until_text;
    uint64_t input_start; /* what "+3s" counts from; 0 until query_set_input_start() */
    pattern_list focus;
    pattern_list ignore;
    bool only_on_cpu;
    bool only_off_cpu;
    bool keeps_waits;
    text_list symbol_folders;
    bool no_inlines;
    enum managed_choice managed;

    /* The rest is for the command to set. With neither of the first two, rows have no time. */
    uint64_t bucket_width; /* keep rows apart by time, in multiples of this many microseconds */
    uint32_t bucket_limit; /* or by a width, 1 ms or more, that gives at most about this many */
    bool spreads_samples;  /* divide a sample of time among the buckets that it covers */
    /* Past this many rows they are thinned: see model/thinning.h. Rows then need have no labels. */
    size_t row_limit;
    enum query_detail detail;
    bool merges_threads; /* rows need not tell threads apart, which saves time and memory */
    bool subsamples;     /* only the totals of each service in each bucket need be exact */
    bool measures_period;
    bool omits_waits;   /* unless the options ask for them */
    bool prefers_cpu;   /* the same, but only where waiting services would drown the others */
    bool shows_remarks; /* its own output has the notes and missing names: do not print them */
};

/* False if `option` is not one of these. A bad value ends the program with a message and status 2.
 */
bool query_option(struct query *query, int option, const char *argument);

/* Whether it has a time such as "+3s", and does not yet know what that counts from. */
bool query_needs_input_start(const struct query *query);

void query_set_input_start(struct query *query, uint64_t start);

/*
 * Reads the value of an option such as --since; `after` is as for time_parse(). Gives 0 for NULL,
 * and for "+3s" until the start is known. A bad value ends the program with status 2.
 */
uint64_t query_time(const struct query *query, const char *option, const char *text,
                    uint64_t after);

void query_free(struct query *query);

#endif
