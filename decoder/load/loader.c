#include "decoder/load/loader.h"

#include "decoder/load/assemble.h"
#include "decoder/load/why_empty.h"
#include "decoder/query/filter.h"

#include <stdlib.h>

struct loader {
    const struct query *query;
    struct profile *profile;
    struct source source;
    struct ledger ledger;
    struct intake intake;
    struct sums sums;
    uint32_t judged_stream; /* the last whose process was put to the filters */
    bool stream_admitted;
    bool may_merge;
};

/* Filtering processes this early keeps a store's other services out of memory. */
static bool may_admit(struct loader *loader, uint32_t stream)
{
    const struct stream *recorded = &loader->intake.streams.streams.items[stream];
    if (!recorded->has_process)
        return true;
    if (loader->judged_stream != stream) {
        loader->judged_stream = stream;
        loader->stream_admitted = filter_admits_process(loader->query, &recorded->process);
    }
    return loader->stream_admitted;
}

static void receive_sample(void *context, uint32_t stream, const struct sample *sample,
                           uint32_t stack)
{
    struct loader *loader = context;
    if (sample->metric < METRIC_COUNT)
        loader->profile->recorded_metrics |= 1u << sample->metric;
    if (sample->metric != loader->query->metric)
        return;
    bool is_judged = loader->intake.streams.streams.items[stream].has_process;
    if (may_admit(loader, stream))
        sums_add(&loader->sums, stream, sample, stack, loader->may_merge && is_judged);
    else
        loader->profile->filtered_samples++;
}

static void visit_item(void *context, const struct source_file *file, const struct scan_item *item)
{
    struct loader *loader = context;
    sums_begin_block(&loader->sums);
    intake_item(&loader->intake, file, item);
}

struct loader *loader_new(const struct query *query, struct ledger *earlier)
{
    struct loader *loader = allocated(malloc(sizeof *loader));
    struct profile *profile = allocated(calloc(1, sizeof *profile));
    profile->metric = query->metric;
    *loader = (struct loader){
        .query = query,
        .profile = profile,
        .source = {loader, visit_item, .since = query->since, .until = query->until},
        .intake = {.streams = {.strings = &profile->strings},
                   .ledger = earlier ? earlier : &loader->ledger,
                   .reader = packed_reader_new(),
                   .receive = receive_sample,
                   .context = loader,
                   .since = query->since,
                   .until = query->until,
                   .resumes = earlier},
        .sums = {&loader->intake.streams, query->bucket_width, .bucket_limit = query->bucket_limit},
        .judged_stream = PROFILE_NONE,
        .may_merge = query->merges_threads && !filter_looks_at_samples(query),
    };
    return loader;
}

struct source *loader_source(struct loader *loader)
{
    return &loader->source;
}

static void enter_losses_and_notes(struct profile *profile, const struct loader *loader)
{
    const struct intake *intake = &loader->intake;
    profile->losses = intake->damage;
    profile->losses.unreadable_files = loader->source.unreadable_files;
    for (size_t i = 0; i < intake->accounts.count; i++) {
        const struct stream *stream = &intake->streams.streams.items[i];
        profile->recorded_metrics |= stream->process.metrics;
        if (!stream->has_process || filter_admits_process(loader->query, &stream->process))
            losses_add(&profile->losses, &intake->accounts.items[i].losses);
    }
    for (size_t i = 0; i < intake->notes.count; i++)
        ARRAY_PUSH(&profile->notes, intake->notes.items[i]);
}

struct profile *loader_finish(struct loader *loader, struct binaries *binaries)
{
    struct profile *profile = loader->profile;
    intake_finish(&loader->intake);
    enter_losses_and_notes(profile, loader);
    assemble_profile(profile, loader->query, &loader->sums, binaries);
    profile->why_empty = profile->rows.count
                             ? string_pool_text(&profile->strings, "")
                             : emptiness_explain(profile, loader->query, &loader->intake);

    sums_free(&loader->sums);
    packed_reader_free(loader->intake.reader);
    intake_free(&loader->intake);
    ledger_free(&loader->ledger);
    free(loader);
    return profile;
}
