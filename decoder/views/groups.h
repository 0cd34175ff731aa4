/* A profile broken down by function, line, thread, label or the like: the rows of a flat report. */
#ifndef DECODER_VIEWS_GROUPS_H
#define DECODER_VIEWS_GROUPS_H

#include "decoder/model/totals.h"

enum group_kind {
    /* What a frame belongs to. These have a self and a total weight. */
    BY_FUNCTION,
    BY_LINE,
    BY_FILE,
    BY_MODULE,
    /* What a whole sample belongs to. Self and total are the same. */
    BY_THREAD,
    BY_PROCESS,
    BY_SERVICE,
    BY_HOST,
    BY_LABEL,
    GROUP_KIND_COUNT
};

struct grouping {
    enum group_kind kind;
    const char *label_key; /* with BY_LABEL; NULL for whole label sets */
    bool by_total;         /* the order; otherwise by self */
};

struct group {
    const char *name;
    const char *detail; /* what tells it from others of that name, such as a function's module */
    uint32_t function;  /* with BY_FUNCTION and BY_LINE; otherwise PROFILE_NONE */
    struct totals totals;
};

typedef ARRAY(struct group) group_list;

/* Those with samples, heaviest first. The profile owns their strings. free() the items. */
group_list groups_of(struct profile *profile, const struct grouping *grouping);

/* As --by takes it: "thread". */
const char *group_kind_name(enum group_kind kind);

static inline bool group_kind_is_code(enum group_kind kind)
{
    return kind < BY_THREAD;
}

static inline bool grouping_needs_lines(const struct grouping *grouping)
{
    return grouping->kind == BY_LINE || grouping->kind == BY_FILE;
}

#endif
