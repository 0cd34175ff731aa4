#include "decoder/load/load.h"

#include "decoder/input/span.h"
#include "decoder/load/loader.h"
#include "decoder/model/remarks.h"
#include "decoder/text/text.h"

#include <stdlib.h>

static void print_remarks(const struct query *query, struct profile *profile)
{
    remark_list remarks = remarks_on(profile);
    for (size_t i = 0; i < remarks.count; i++) {
        enum remark_kind kind = remarks.items[i].kind;
        if (kind == REMARK_LOSS || (kind == REMARK_WARNING && !query->shows_remarks))
            text_warn("%s", remarks.items[i].text);
    }
    free(remarks.items);
    if (*profile->why_empty && !query->shows_remarks)
        text_warn("%s", profile->why_empty);
}

static bool lacks_metric(const struct profile *profile)
{
    return profile->metric != METRIC_TIME && profile->recorded_metrics &&
           !(profile->recorded_metrics & 1u << profile->metric);
}

bool query_resolve_times(struct query *query, int input_count, char *const *inputs)
{
    struct time_span span;
    if (!query_needs_input_start(query))
        return true;
    if (!span_of_inputs(input_count, inputs, &span))
        return false;
    query_set_input_start(query, span.first);
    return true;
}

struct profile *query_load(const struct query *query, int input_count, char *const *inputs)
{
    struct query resolved = *query;
    query = &resolved;
    if (!query_resolve_times(&resolved, input_count, inputs))
        return NULL;
    struct loader *loader = loader_new(query, NULL);
    bool ok = source_read_all(loader_source(loader), input_count, inputs);

    struct binaries binaries = {
        .search = {query->symbol_folders.items, query->symbol_folders.count, false}};
    struct profile *profile = loader_finish(loader, ok ? &binaries : NULL);
    binaries_close(&binaries);

    if (ok && lacks_metric(profile)) {
        const struct metric_info *metric = metric_info(query->metric);
        text_warn("this profile has no record of %s: %s", metric->title, metric->how_to_record);
        ok = false;
    }
    if (!ok) {
        profile_free(profile);
        return NULL;
    }
    print_remarks(query, profile);
    return profile;
}
