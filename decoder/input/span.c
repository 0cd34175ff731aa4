#include "decoder/input/span.h"

#include "common/microseconds.h"
#include "decoder/input/contents.h"
#include "decoder/input/segments.h"
#include "decoder/input/source.h"
#include "decoder/query/query.h"

#include <stdlib.h>

static void take_sample(void *span, __attribute__((unused)) uint16_t ring,
                        const struct sample *sample, __attribute__((unused)) uint32_t stack)
{
    time_span_stretch(span, sample->time);
}

static void take_record(void *span, const struct record *record)
{
    struct run_record run;
    struct process_record process;
    if (record->type == RECORD_RUN && record_get_run(record, &run))
        time_span_stretch(span, run.start_time);
    else if (record->type == RECORD_PROCESS && record_get_process(record, &process))
        time_span_stretch(span, process.start_time);
}

/* A packed block tells its times without being unpacked. */
static void visit(void *span, __attribute__((unused)) const struct source_file *file,
                  const struct scan_item *item)
{
    struct packed_summary summary;
    if (item->kind != SCAN_BLOCK)
        return;
    if (item->header.type != BLOCK_PACKED) {
        contents_read(NULL, item, &(struct packed_visitor){span, take_record, take_sample});
    } else if (packed_summarize(item->payload, &summary) && summary.samples) {
        time_span_stretch(span, summary.first_time);
        time_span_stretch(span, summary.last_time);
    }
}

/* Reads inwards from both ends, and only the segments whose names allow a wider span. */
static void span_of_store(struct source *source, const char *store, const segment_list *list)
{
    const struct time_span *span = source->context;
    for (size_t i = 0; i < list->count; i++) {
        const struct listed_segment *next = &list->items[i % 2 ? list->count - 1 - i / 2 : i / 2];
        if (span->last && next->segment.from * MICROSECONDS_PER_SECOND >= span->first &&
            (next->segment.until + 1) * MICROSECONDS_PER_SECOND <= span->last)
            continue;
        source_read_segment(source, store, next->name);
    }
}

bool span_of_inputs(int count, char *const *paths, struct time_span *span)
{
    *span = (struct time_span){0};
    struct source source = {.context = span, .visit = visit};
    if (!source_allow_rereading(count, paths))
        return false;
    bool ok = count || source_read(&source, DEFAULT_INPUT);
    for (int i = 0; ok && i < count; i++) {
        segment_list list = {0};
        if (strcmp(paths[i], "-") != 0 && segments_list(paths[i], &list) && list.count)
            span_of_store(&source, paths[i], &list);
        else
            ok = source_read(&source, paths[i]);
        free(list.items);
    }
    return ok;
}
