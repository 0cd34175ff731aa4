#include "decoder/export/slice.h"

#include "decoder/export/slice_heaps.h"
#include "decoder/export/slice_writer.h"
#include "decoder/load/assemble.h"
#include "decoder/load/load.h"
#include "decoder/model/figures.h"
#include "decoder/model/remarks.h"
#include "decoder/naming/embed.h"
#include "decoder/query/filter.h"
#include "decoder/samples/reader.h"
#include "decoder/text/text.h"

#include <err.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define BINARIES_KEPT_OPEN 32

/*
 * A filter on stacks needs names, which come only when all has been read. So with any filter on
 * samples the input is read twice: first into sums that get a verdict, and then to be copied. Heaps
 * that are cut or filtered take the same again, from the start of the input.
 */
struct slicer {
    const struct query *query;
    int input_count;
    char *const *inputs;
    struct profile *profile; /* only for its strings, and to reach the verdicts */
    struct binaries binaries;
    struct ordinals ordinals;
    struct sample_reader reader;
    struct sums sums;
    bool *verdicts; /* for each key of the sums; NULL if no filter looks at samples */
    struct slice_writer writer;
    struct slice_heaps heaps; /* it has a receiver only while they are read */
    struct needed_names needed;
    struct time_span kept;
};

static bool admits_stream(const struct slicer *slicer, uint32_t number)
{
    const struct stream *stream = &slicer->reader.streams.streams.items[number];
    return stream->id &&
           (stream->has_process ? filter_admits_process(slicer->query, &stream->process)
                                : !filter_looks_at_processes(slicer->query));
}

static bool cuts_heaps(const struct query *query)
{
    return query->since || filter_looks_at_samples(query);
}

/* METRIC_TIME is what a query has with no --metric, so it keeps samples of every metric. */
static bool may_admit(const struct slicer *slicer, uint32_t stream, const struct sample *sample)
{
    enum metric metric = slicer->query->metric == METRIC_PEAK ? METRIC_LIVE : slicer->query->metric;
    if (sample->metric == METRIC_LIVE && cuts_heaps(slicer->query) && !slicer->heaps.receive)
        return false;
    return (metric == METRIC_TIME || sample->metric == metric) && admits_stream(slicer, stream);
}

static bool admits(struct slicer *slicer, uint32_t stream, const struct sample *sample,
                   uint32_t stack)
{
    if (!may_admit(slicer, stream, sample))
        return false;
    if (!slicer->verdicts || (sample->metric == METRIC_LIVE && !sample->detail))
        return true;
    /* A store can have grown since the first reading. */
    if (sample->time > slicer->sums.span.last)
        return false;
    uint32_t key = sums_find(&slicer->sums, stream, sample, stack);
    return key != INTERN_ABSENT && slicer->verdicts[key];
}

static void sum_sample(void *context, uint32_t stream, const struct sample *sample, uint32_t stack)
{
    struct slicer *slicer = context;
    if (may_admit(slicer, stream, sample))
        sums_add(&slicer->sums, stream, sample, stack, false);
}

static void copy_sample(void *context, uint32_t stream, const struct sample *sample, uint32_t stack)
{
    struct slicer *slicer = context;
    if (!admits(slicer, stream, sample, stack))
        return;
    slice_writer_sample(&slicer->writer, stream, sample);
    needed_names_add(&slicer->needed, stream, sample);
    time_span_stretch(&slicer->kept, sample->time);
}

static void copy_record(void *context, uint32_t stream, const struct record *record)
{
    struct slicer *slicer = context;
    if (admits_stream(slicer, stream))
        slice_writer_record(&slicer->writer, stream, record);
    /* The recorder's notes can name any process. */
    else if (record->type == RECORD_NOTE && !slicer->heaps.receive &&
             !filter_looks_at_processes(slicer->query))
        slice_writer_loose(&slicer->writer, record->whole);
}

static void visit_item(void *context, const struct source_file *file, const struct scan_item *item)
{
    struct slicer *slicer = context;
    sums_begin_block(&slicer->sums);
    reader_take(&slicer->reader, file, item);
}

static void take_heap_sample(void *context, uint32_t stream, const struct sample *sample,
                             __attribute__((unused)) uint32_t stack)
{
    slice_heaps_take(&((struct slicer *)context)->heaps, stream, sample);
}

/* The streams stay from one reading to the next, since the sums refer to them. */
static bool read_inputs(struct slicer *slicer, sample_receiver *receive)
{
    const struct query *query = slicer->query;
    uint64_t since = slicer->heaps.receive ? 0 : query->since;
    struct streams streams = slicer->reader.streams;
    slicer->reader.streams = (struct streams){0};
    reader_free(&slicer->reader);
    ordinals_free(&slicer->ordinals);
    slicer->reader =
        (struct sample_reader){.streams = streams,
                               .ordinals = &slicer->ordinals,
                               .unpacker = packed_reader_new(),
                               .receive = slicer->heaps.receive ? take_heap_sample : receive,
                               .receive_record = receive == copy_sample ? copy_record : NULL,
                               .context = slicer,
                               .since = since,
                               .until = query->until};
    struct source source = {slicer, visit_item, .since = since, .until = query->until};
    bool ok = source_read_all(&source, slicer->input_count, slicer->inputs);
    reader_finish(&slicer->reader);
    slicer->reader.damage.unreadable_files = source.unreadable_files;
    return ok;
}

static bool reach_verdicts(struct slicer *slicer)
{
    if (!read_inputs(slicer, sum_sample))
        return false;
    for (size_t i = 0; i < slicer->reader.accounts.count; i++) {
        if (slicer->reader.accounts.items[i].startup && admits_stream(slicer, i)) {
            struct sample startup = streams_startup(&slicer->reader.streams, i);
            sums_add_measured(&slicer->sums, i, &startup, false);
        }
    }
    slicer->verdicts =
        assemble_verdicts(slicer->profile, slicer->query, &slicer->sums, &slicer->binaries);
    return true;
}

/* What a process lost is not known by thread or stack, so with those filters it is left out. */
static void close_stream(struct slicer *slicer, uint32_t stream)
{
    const struct stream_account *account = &slicer->reader.accounts.items[stream];
    struct sample startup = streams_startup(&slicer->reader.streams, stream);
    sums_begin_block(&slicer->sums);
    bool has_startup = account->startup && admits(slicer, stream, &startup, STACK_UNNUMBERED);
    struct losses losses = slicer->verdicts ? (struct losses){0} : account->losses;
    uint64_t *counters = losses.counters;
    counters[COUNTER_STARTUP_NANOSECONDS] = has_startup ? account->startup : 0;
    if (slicer->verdicts)
        counters[COUNTER_CPU_NANOSECONDS] = counters[COUNTER_CHARGED_NANOSECONDS] =
            counters[COUNTER_STARTUP_NANOSECONDS];
    if (has_startup)
        time_span_stretch(&slicer->kept, startup.time);
    slice_writer_close(&slicer->writer, stream, &losses, has_startup ? &startup : NULL,
                       slicer->kept.last);
}

/*
 * Carries over the run record. It holds the CPU time that no process reported, and tells reports
 * that this is one job, whose waits they should keep.
 */
static void write_run(struct slicer *slicer, const struct losses *losses)
{
    const struct sample_reader *reader = &slicer->reader;
    if (reader->runs.count != 1)
        return;
    uint8_t buffer[RECORD_HEADER_SIZE + 4 * VARINT_SIZE_MAX];
    struct writer record = writer_over(buffer, sizeof buffer);
    struct run_record run = {
        MAX(reader->runs.items[0].start_time, reader->since), slicer->kept.last,
        .cpu_nanoseconds = slicer->verdicts ? 0 : (uint64_t)losses->unreported};
    record_put_run(&record, &run);
    slice_writer_loose(&slicer->writer, writer_bytes(&record));
}

static void pass_on_losses(struct slicer *slicer, const struct losses *losses)
{
    remark_list remarks = {0};
    remarks_on_losses(&remarks, &slicer->profile->strings, losses);
    for (size_t i = 0; i < remarks.count; i++)
        text_warn("%s", remarks.items[i].text);
    free(remarks.items);

    struct losses uncopied = *losses;
    uncopied.missing_samples = 0;
    if (losses_input_is_complete(&uncopied) && !(slicer->verdicts && losses_lost_samples(losses)))
        return;
    const char *text = "This was exported from an input that had lost some of its samples.";
    uint8_t buffer[128];
    struct writer record = writer_over(buffer, sizeof buffer);
    record_put_note(&record,
                    &(struct note_record){slicer->kept.last, bytes_of_text(text, SIZE_MAX)});
    slice_writer_loose(&slicer->writer, writer_bytes(&record));
}

/* A heap with no sample in the slice is kept if its process `was_seen` there. */
static bool read_heaps(struct slicer *slicer, sample_receiver *receive, const bool *was_seen,
                       size_t count)
{
    slicer->heaps = (struct slice_heaps){slicer->query->since, receive, .context = slicer};
    bool ok = read_inputs(slicer, receive);
    for (size_t i = 0; i < count; i++) {
        sums_begin_block(&slicer->sums);
        if (was_seen[i])
            slice_heaps_open(&slicer->heaps, i);
    }
    slice_heaps_free(&slicer->heaps);
    return ok;
}

static bool write_heaps(struct slicer *slicer)
{
    const struct streams *streams = &slicer->reader.streams;
    size_t count = streams->streams.count;
    bool *was_seen = allocated(calloc(count + 1, sizeof(bool))), has_heap = false, ok = true;
    for (size_t i = 0; i < count; i++)
        has_heap |= was_seen[i] = streams->streams.items[i].process.metrics & 1u << METRIC_LIVE;
    if (has_heap && slicer->verdicts) {
        ok = read_heaps(slicer, sum_sample, was_seen, count);
        struct profile *named = allocated(calloc(1, sizeof *named));
        named->metric = METRIC_LIVE;
        free(slicer->verdicts);
        slicer->verdicts =
            assemble_verdicts(named, slicer->query, &slicer->sums, &slicer->binaries);
        profile_free(named);
    }
    ok = ok && (!has_heap || read_heaps(slicer, copy_sample, was_seen, count));
    slice_writer_flush(&slicer->writer, slicer->kept.last);
    free(was_seen);
    return ok;
}

static bool write_slice(struct slicer *slicer)
{
    if (!read_inputs(slicer, copy_sample))
        return false;
    for (size_t i = 0; i < slicer->reader.accounts.count; i++) {
        if (admits_stream(slicer, i))
            close_stream(slicer, i);
    }
    struct losses losses = reader_losses(&slicer->reader, slicer->query);
    write_run(slicer, &losses);
    pass_on_losses(slicer, &losses);
    if (cuts_heaps(slicer->query) && !write_heaps(slicer))
        return false;
    needed_names_write(&slicer->needed, &slicer->reader.streams, &slicer->binaries,
                       slice_writer_block, &slicer->writer);
    if (!slicer->kept.last)
        warnx("there is nothing to export; 'prof report' with the same options says why");
    return slicer->kept.last;
}

/* Standard output is checked by main. */
static bool close_output(const struct slicer *slicer, const char *output, bool ok)
{
    struct stat status;
    FILE *out = slicer->writer.out;
    bool is_file = !fstat(fileno(out), &status) && S_ISREG(status.st_mode), failed = ferror(out);
    if (fclose(out) || failed) {
        warn("cannot write '%s'", output);
        ok = false;
    }
    if (ok)
        text_warn("wrote %s (%s): %s", output,
                  metric_format(METRIC_ALLOC, (double)slicer->writer.bytes).text,
                  figure_counted(slicer->writer.samples, "sample").text);
    else if (is_file)
        unlink(output);
    return ok;
}

bool slice_export(const char *output, struct query *query, int input_count, char *const *inputs)
{
    if (!query_resolve_times(query, input_count, inputs))
        return false;
    struct slicer slicer = {
        query,
        input_count,
        inputs,
        allocated(calloc(1, sizeof(struct profile))),
        .binaries = {{query->symbol_folders.items, query->symbol_folders.count, false},
                     .keep = BINARIES_KEPT_OPEN},
        .sums = {.streams = &slicer.reader.streams},
    };
    slicer.reader.streams.strings = &slicer.profile->strings;

    bool ok = !cuts_heaps(query) || source_allow_rereading(input_count, inputs);
    ok = ok && (!filter_looks_at_samples(query) || reach_verdicts(&slicer));
    if (ok) {
        slicer.writer.out = output ? fopen(output, "wbe") : stdout;
        if (!slicer.writer.out)
            warn("cannot write '%s'", output);
        ok = slicer.writer.out && write_slice(&slicer);
    }
    if (output && slicer.writer.out)
        ok = close_output(&slicer, output, ok);

    slice_writer_free(&slicer.writer);
    free(slicer.verdicts);
    sums_free(&slicer.sums);
    reader_free(&slicer.reader);
    ordinals_free(&slicer.ordinals);
    binaries_close(&slicer.binaries);
    profile_free(slicer.profile);
    return ok;
}
