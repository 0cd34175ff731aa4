#include "decoder/load/levels.h"

#include "common/microseconds.h"
#include "format/heap.h"

#include <stdlib.h>
#include <sys/param.h>

/* Destructors go on freeing after libprof has said that the process ends. */
#define END_GRACE MICROSECONDS_PER_SECOND
/* A process that is silent for longer is left out of the buckets between, which bounds the work. */
#define SILENT_BUCKETS_MAX 10000
#define CURVE_POINTS       600

uint64_t levels_read_until(const struct query *query)
{
    return query->until ? query->until + 2 * SNAPSHOT_SECONDS_MAX * MICROSECONDS_PER_SECOND : 0;
}

static bool has_buckets(const struct query *query)
{
    return query->bucket_width && query->metric == METRIC_LIVE;
}

static void define_again(struct levels *levels, uint32_t stream, const struct process_heap *process,
                         const char *store)
{
    for (uint32_t i = 0; i < intern_count(&process->definitions); i++) {
        struct cursor bytes = cursor_over(intern_key(&process->definitions, i));
        struct record record;
        if (record_next(&bytes, &record))
            streams_define(levels->streams, stream, &record, store);
    }
}

static struct process_heap *heap_of(struct levels *levels, uint32_t stream)
{
    struct heaps *heaps = levels->heaps;
    uint32_t index =
        intern(&heaps->ids, &levels->streams->streams.items[stream].id, sizeof(uint64_t));
    if (index == heaps->items.count)
        ARRAY_EXTEND(&heaps->items, 1);
    struct process_heap *process = &heaps->items.items[index];
    if (!process->stream_plus_one)
        define_again(levels, stream, process, *levels->store);
    process->stream_plus_one = stream + 1;
    return process;
}

static void pass_on(struct levels *levels, const struct process_heap *process,
                    const level_list *list, uint64_t time)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!list->items[i].bytes)
            continue;
        struct sample sample = heap_sample(&process->heap, &list->items[i]);
        sample.time = time;
        if (!sample.depth)
            streams_name_stack(levels->streams, process->stream_plus_one - 1, &sample);
        levels->receive(levels->context, process->stream_plus_one - 1, &sample);
    }
}

/* Passes on the buckets that begin before `end`. A follower's heap must be whole, or it would dip.
 */
static void pass_on_buckets(struct levels *levels, struct process_heap *process, uint64_t end)
{
    const struct query *query = levels->query;
    uint64_t width = query->bucket_width, first = MAX(process->first_time, query->since);
    end = MIN(end, query->until ?: UINT64_MAX);
    process->next_bucket = MAX(process->next_bucket, first - first % width);
    for (int count = 0; process->next_bucket < end; process->next_bucket += width) {
        if (count++ == SILENT_BUCKETS_MAX)
            process->next_bucket = (end - 1) - (end - 1) % width;
        if (process->heap.is_whole || !levels->follows)
            pass_on(levels, process, &process->heap.levels, MAX(process->next_bucket, first));
        if (process->next_bucket + width < width)
            break;
    }
}

void levels_take_sample(struct levels *levels, uint32_t stream, const struct sample *sample)
{
    const struct query *query = levels->query;
    if (!sample_is_of_heap(sample))
        return;
    struct process_heap *process = heap_of(levels, stream);
    process->first_time = process->first_time ?: sample->time;
    process->last_seen = MAX(process->last_seen, sample->time);
    if (has_buckets(query))
        pass_on_buckets(levels, process, sample->time - sample->time % query->bucket_width);
    if (query->until && (sample->time >= query->until || process->heap.sees_ahead)) {
        heap_look_ahead(&process->heap, sample);
        return;
    }
    bool seeks_peak = query->metric == METRIC_PEAK && sample->time >= query->since;
    if (seeks_peak)
        heap_note_peak(&process->heap);
    struct heap *heap = &process->heap;
    heap_take(heap, sample);
    if (query->bucket_limit)
        heap_curve_add(&process->curve,
                       (struct heap_point){heap->time, heap->bytes, heap->resident});
}

void levels_take_record(struct levels *levels, uint32_t stream, const struct record *record)
{
    struct end_record end;
    if (!(levels->streams->streams.items[stream].process.metrics & 1u << METRIC_LIVE))
        return;
    if (record->type == RECORD_END && record_get_end(record, &end)) {
        struct process_heap *process = heap_of(levels, stream);
        process->end_time = MAX(process->end_time, end.time);
    }
    if (levels->follows && record->type >= RECORD_THREAD && record->type <= RECORD_CODE)
        intern(&heap_of(levels, stream)->definitions, record->whole.data, record->whole.size);
}

static bool ended_before(const struct process_heap *process, uint64_t time)
{
    return process->end_time && process->end_time < time &&
           process->last_seen <= process->end_time + END_GRACE;
}

static const struct profile_process *described(const struct levels *levels,
                                               const struct process_heap *process)
{
    return &levels->streams->streams.items[process->stream_plus_one - 1].process;
}

/* Whether it had a heap at some time in the query's window. */
static bool is_in_window(const struct levels *levels, const struct process_heap *process)
{
    const struct query *query = levels->query;
    return process->stream_plus_one && process->first_time &&
           !ended_before(process, query->since) &&
           (!query->until || described(levels, process)->start_time < query->until);
}

/* An exec, or a second prof_start, gives a process another stream. free() the result. */
static bool *find_replaced(const struct levels *levels)
{
    const struct heaps *heaps = levels->heaps;
    bool *is_replaced = allocated(calloc(heaps->items.count + 1, sizeof(bool)));
    struct intern_table processes = {0};
    ARRAY(size_t) latest = {0};
    for (size_t i = 0; i < heaps->items.count; i++) {
        if (!is_in_window(levels, &heaps->items.items[i]))
            continue;
        const struct profile_process *process = described(levels, &heaps->items.items[i]);
        uintptr_t key[] = {process->pid, process->parent_pid, (uintptr_t)process->host};
        uint32_t number = intern(&processes, key, sizeof key);
        if (number >= latest.count) {
            ARRAY_PUSH(&latest, i);
            continue;
        }
        size_t other = latest.items[number];
        bool is_later =
            process->start_time > described(levels, &heaps->items.items[other])->start_time;
        is_replaced[is_later ? other : i] = true;
        latest.items[number] = is_later ? i : other;
    }
    intern_free(&processes);
    free(latest.items);
    return is_replaced;
}

static void finish_process(struct levels *levels, struct process_heap *process, uint64_t moment,
                           struct heap_summary *summary)
{
    const struct query *query = levels->query;
    struct heap *heap = &process->heap;
    bool has_ended = ended_before(process, query->until ?: UINT64_MAX);
    if (has_ended)
        moment = MIN(moment, process->end_time);
    moment = MAX(moment, heap->time);
    bool is_peak = query->metric == METRIC_PEAK;
    if (is_peak) {
        heap_note_peak(heap);
        pass_on(levels, process, &heap->peak, MAX(heap->peak_time, query->since));
    } else if (!has_buckets(query)) {
        pass_on(levels, process, &heap->levels, moment);
    } else if (!levels->follows || has_ended) {
        pass_on_buckets(levels, process, moment + 1);
    }
    summary->processes++;
    summary->ended += has_ended;
    summary->incomplete += !(is_peak ? heap->peak_is_whole || !heap->peak_bytes : heap->is_whole);
    summary->resident += is_peak ? heap->peak_resident : heap->resident;
}

static void sum_curves(const struct levels *levels, uint64_t last, struct heap_summary *summary)
{
    const struct process_heap *all = levels->heaps->items.items;
    size_t count = levels->heaps->items.count;
    uint64_t first = last;
    for (size_t i = 0; i < count; i++)
        first = MIN(first, all[i].first_time ?: last);
    first = MIN(MAX(first, levels->query->since), last);
    uint64_t width = (last - first) / CURVE_POINTS + 1;
    for (uint64_t i = 0; i <= (last - first) / width; i++)
        ARRAY_PUSH(&summary->points, ((struct heap_point){.time = first + i * width}));
    for (size_t i = 0; i < count; i++)
        heap_curve_sum(&all[i].curve,
                       ended_before(&all[i], last) ? MAX(all[i].end_time, all[i].last_seen) + 1
                                                   : UINT64_MAX,
                       summary->points.items, summary->points.count, width);
}

struct heap_summary levels_finish(struct levels *levels, uint64_t last_time)
{
    const struct query *query = levels->query;
    struct process_heap *all = levels->heaps->items.items;
    size_t count = levels->heaps->items.count;
    bool is_one_moment = query->metric == METRIC_LIVE && !has_buckets(query);
    /* At a given moment only running processes count. If none ran, each counts as it ended. */
    bool any_runs = false;
    for (size_t i = 0; i < count; i++)
        any_runs |=
            query->until && is_in_window(levels, &all[i]) && !ended_before(&all[i], query->until);

    struct heap_summary summary = {0};
    bool *is_replaced = find_replaced(levels);
    uint64_t moment = query->until ? MIN(query->until - 1, last_time) : last_time;
    for (size_t i = 0; i < count; i++) {
        bool is_gone = is_replaced[i] || (any_runs && ended_before(&all[i], query->until));
        if (is_in_window(levels, &all[i]) && !(is_one_moment && is_gone))
            finish_process(levels, &all[i], moment, &summary);
    }
    free(is_replaced);
    if (query->bucket_limit && summary.processes)
        sum_curves(levels, moment, &summary);
    for (size_t i = 0; i < count; i++) {
        all[i].stream_plus_one = 0;
        /* profd also writes an end when it stops itself, so a heap is kept for a while after one.
         */
        if (ended_before(&all[i], last_time - MIN(last_time, 3600 * MICROSECONDS_PER_SECOND))) {
            heap_free(&all[i].heap);
            intern_free(&all[i].definitions);
        }
    }
    return summary;
}

void levels_total_last_bucket(struct profile *profile)
{
    uint64_t last = 0;
    for (size_t i = 0; i < profile->rows.count; i++)
        last = MAX(last, profile->rows.items[i].time);
    profile->total = (struct weight){0};
    memset(profile->walks, 0, sizeof profile->walks);
    for (size_t i = 0; i < profile->threads.count; i++)
        profile->threads.items[i].weight = (struct weight){0};
    for (size_t i = 0; i < profile->processes.count; i++)
        profile->processes.items[i].weight = (struct weight){0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        if (row->time != last)
            continue;
        weight_add(&profile->total, &row->weight);
        profile->walks[MIN(row->flags & SAMPLE_WALK_MASK, WALK_END_COUNT - 1)] +=
            row->weight.samples;
        if (row->thread != PROFILE_NONE) {
            struct profile_thread *thread = &profile->threads.items[row->thread];
            weight_add(&thread->weight, &row->weight);
            weight_add(&profile->processes.items[thread->process].weight, &row->weight);
        }
    }
}

void heaps_free(struct heaps *heaps)
{
    for (size_t i = 0; i < heaps->items.count; i++) {
        heap_free(&heaps->items.items[i].heap);
        intern_free(&heaps->items.items[i].definitions);
        free(heaps->items.items[i].curve.steps.items);
    }
    free(heaps->items.items);
    intern_free(&heaps->ids);
}
