/* The flat view: one row for each function, or other group, with its self and total weight. */
#ifndef DECODER_VIEWS_FLAT_H
#define DECODER_VIEWS_FLAT_H

#include "decoder/text/table.h"
#include "decoder/views/groups.h"

/* What is too small or too far down to get a row of its own. */
struct folding {
    size_t rows;      /* of a flat view */
    double min_share; /* as a fraction */
    uint32_t depth;   /* of a tree */
};

/* Fills an empty table. A last row stands for all that was folded. */
void flat_fill(struct table *table, struct profile *profile, const struct grouping *grouping,
               const struct folding *folding);

/* The columns of a share, its amount and its sampling error, and their cells. */
void flat_weight_columns(struct table *table, const char *title, const struct profile *profile);
void flat_weight_cells(struct table *table, const struct profile *profile,
                       const struct weight *weight);

#endif
