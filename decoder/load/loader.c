#include "decoder/load/loader.h"

#include "decoder/input/contents.h"
#include "decoder/load/assemble.h"
#include "decoder/load/label_spans.h"
#include "decoder/load/why_empty.h"
#include "decoder/query/filter.h"
#include "decoder/samples/subsample.h"

#include <stdlib.h>

struct loader {
    const struct query *query;
    struct profile *profile;
    struct source source;
    struct ordinals ordinals;
    struct sample_reader reader;
    struct sums sums;
    struct subsample subsample;
    struct heaps heaps;
    struct levels levels; /* it has a query only if the metric is a level */
    struct label_spans label_spans;
    uint32_t checked_stream; /* the last stream that was checked against the process filters */
    bool stream_admitted;
    bool may_merge;
    bool filtered_heaps;
};

/* Filtering processes this early keeps a store's other services out of memory. */
static bool may_admit(struct loader *loader, uint32_t stream)
{
    const struct stream *recorded = &loader->reader.streams.streams.items[stream];
    if (!recorded->has_process)
        return true;
    if (loader->checked_stream != stream) {
        loader->checked_stream = stream;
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
    if (loader->levels.query) {
        if (may_admit(loader, stream))
            levels_take_sample(&loader->levels, stream, sample);
        else if (sample->metric == METRIC_LIVE)
            loader->filtered_heaps = true;
        return;
    }
    if (sample->metric != loader->query->metric)
        return;
    if (loader->query->measures_period)
        label_spans_add(&loader->label_spans, stream, sample);
    bool is_checked = loader->reader.streams.streams.items[stream].has_process;
    if (!may_admit(loader, stream))
        loader->profile->filtered_samples++;
    else if (loader->subsample.sums && is_checked)
        subsample_add(&loader->subsample, stream, sample, stack);
    else
        sums_add(&loader->sums, stream, sample, stack, loader->may_merge && is_checked);
}

static void receive_record(void *context, uint32_t stream, const struct record *record)
{
    struct loader *loader = context;
    if (may_admit(loader, stream))
        levels_take_record(&loader->levels, stream, record);
}

/* Levels come from any stream, and at any time. */
static void receive_level(void *context, uint32_t stream, const struct sample *sample)
{
    struct loader *loader = context;
    sums_begin_block(&loader->sums);
    sums_add(&loader->sums, stream, sample, STACK_UNNUMBERED, false);
}

/* What is live at one moment depends on all that came before. */
static void load_levels(struct loader *loader, struct heaps *earlier)
{
    const struct query *query = loader->query;
    loader->levels = (struct levels){query,
                                     &loader->reader.streams,
                                     &loader->reader.block.store,
                                     earlier ?: &loader->heaps,
                                     earlier,
                                     loader,
                                     receive_level};
    loader->source.since = loader->reader.since = 0;
    loader->source.until = loader->reader.until = levels_read_until(query);
    loader->reader.receive_record = receive_record;
}

static void visit_item(void *context, const struct source_file *file, const struct scan_item *item)
{
    struct loader *loader = context;
    sums_begin_block(&loader->sums);
    reader_take(&loader->reader, file, item);
}

struct loader *loader_new(const struct query *query, struct loader_memory *earlier)
{
    struct loader *loader = allocated(malloc(sizeof *loader));
    struct profile *profile = allocated(calloc(1, sizeof *profile));
    profile->metric = query->metric;
    *loader = (struct loader){
        .query = query,
        .profile = profile,
        .source = {loader, visit_item, .since = query->since, .until = query->until},
        .reader = {.streams = {.strings = &profile->strings},
                   .ordinals = earlier ? &earlier->ordinals : &loader->ordinals,
                   .unpacker = packed_reader_new(),
                   .receive = receive_sample,
                   .context = loader,
                   .since = query->since,
                   .until = query->until,
                   .resumes = earlier},
        .sums = {&loader->reader.streams, query->bucket_width, .bucket_limit = query->bucket_limit,
                 .row_limit = query->row_limit,
                 .ignores_labels = query->row_limit && !query->labels.count,
                 .spreads_samples = query->spreads_samples &&
                                    metric_info(query->metric)->quantity == &quantity_time,
                 .since = query->since},
        .checked_stream = PROFILE_NONE,
        .may_merge = query->merges_threads && !filter_looks_at_samples(query),
    };
    if (metric_info(query->metric)->is_level)
        load_levels(loader, earlier ? &earlier->heaps : NULL);
    else if (query->subsamples && !filter_looks_at_stacks_or_threads(query))
        loader->subsample.sums = &loader->sums;
    return loader;
}

struct source *loader_source(struct loader *loader)
{
    return &loader->source;
}

static void enter_losses_and_notes(struct profile *profile, const struct loader *loader)
{
    const struct sample_reader *reader = &loader->reader;
    profile->losses = reader_losses(reader, loader->query);
    profile->losses.unreadable_files = loader->source.unreadable_files;
    for (size_t i = 0; i < reader->accounts.count; i++) {
        profile->recorded_metrics |= reader->streams.streams.items[i].process.metrics;
        profile->from_store |= reader->accounts.items[i].in_store;
    }
    for (size_t i = 0; i < reader->notes.count; i++)
        ARRAY_PUSH(&profile->notes, reader->notes.items[i]);
}

static void add_startups(struct loader *loader)
{
    struct sample_reader *reader = &loader->reader;
    for (size_t i = 0; i < reader->accounts.count; i++) {
        if (!reader->accounts.items[i].startup || !reader->streams.streams.items[i].has_process ||
            !may_admit(loader, i))
            continue;
        struct sample startup = streams_startup(&reader->streams, i);
        startup.value = reader->accounts.items[i].startup;
        sums_add_measured(&loader->sums, i, &startup, loader->may_merge);
    }
}

/*
 * An idle service on the wall clock would outweigh a busy one. So waits are left out where the
 * clocks differ, and among the services of a store. One run of prof record is one job, and keeps
 * them.
 */
static bool should_omit_waits(struct loader *loader)
{
    const struct query *query = loader->query;
    if (query->only_off_cpu || query->keeps_waits)
        return false;
    if (query->omits_waits || !query->prefers_cpu || loader->reader.runs.count == 1)
        return query->omits_waits;
    const struct profile_process *first = NULL;
    for (size_t i = 0; i < loader->reader.accounts.count; i++) {
        const struct stream_account *account = &loader->reader.accounts.items[i];
        const struct profile_process *process = &loader->reader.streams.streams.items[i].process;
        if (!account->samples || !may_admit(loader, i))
            continue;
        first = first ?: process;
        if (process->wall_clock != first->wall_clock ||
            (account->in_store && process->service != first->service))
            return true;
    }
    return false;
}

struct profile *loader_finish(struct loader *loader, struct binaries *binaries)
{
    struct profile *profile = loader->profile;
    subsample_finish(&loader->subsample);
    if (loader->levels.query)
        profile->heap = levels_finish(&loader->levels, loader->reader.last_time);
    reader_finish(&loader->reader);
    enter_losses_and_notes(profile, loader);
    if (loader->query->metric == METRIC_TIME)
        add_startups(loader);
    assemble_profile(profile, loader->query, &loader->sums, binaries, should_omit_waits(loader));
    if (loader->levels.query && loader->query->bucket_width)
        levels_total_last_bucket(profile);
    /* So that the filter on processes is named as the reason. */
    profile->filtered_samples += loader->filtered_heaps && !profile->heap.processes;
    profile->why_empty = profile->rows.count
                             ? string_pool_text(&profile->strings, "")
                             : why_empty_explain(profile, loader->query, &loader->reader);

    if (loader->query->measures_period)
        profile->period =
            label_spans_finish(&loader->label_spans, &loader->reader.streams, loader->query);

    sums_free(&loader->sums);
    reader_free(&loader->reader);
    ordinals_free(&loader->ordinals);
    heaps_free(&loader->heaps);
    free(loader);
    return profile;
}
