/* The pieces that the JSON of report, diff and check is made of. doc/reports.md has the fields. */
#ifndef DECODER_VIEWS_JSON_H
#define DECODER_VIEWS_JSON_H

#include "decoder/model/call_tree.h"
#include "decoder/views/groups.h"

#include <jansson.h>

json_t *json_of_count(uint64_t count);

/* Sets PREFIXseconds, or PREFIXbytes if the metric is in those. */
void json_set_amount(json_t *object, const char *prefix, enum metric metric, double value);

/* Sets "lost_samples", "damaged_blocks" and "losses". */
void json_set_losses(json_t *object, const struct losses *losses);

/* What was measured, and how well: all of a report but its lists. */
json_t *json_of_summary(struct profile *profile);

/* The summary, with processes, threads, modules and functions. */
json_t *json_of_profile(struct profile *profile);

json_t *json_of_groups(struct profile *profile, const struct grouping *grouping);

/* A list of the nodes, depth first: a tree can be deeper than JSON readers allow. */
json_t *json_of_tree(const struct profile *profile, const struct call_tree *tree);

/* On standard output. It releases the document. */
void json_print(json_t *document);

#endif
