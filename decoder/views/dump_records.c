#include "decoder/views/dump_records.h"

#include "common/array.h"
#include "decoder/model/metric.h"
#include "decoder/text/text.h"
#include "format/heap.h"

#include <inttypes.h>
#include <stdlib.h>

static void print_text(const char *key, struct bytes bytes)
{
    char *text = allocated(strndup(bytes.size ? (const char *)bytes.data : "", bytes.size));
    printf(" %s=\"", key);
    text_print(stdout, text, TEXT_UNLIMITED);
    putchar('"');
    free(text);
}

static bool print_process(const struct record *record)
{
    struct process_record process;
    if (!record_get_process(record, &process))
        return false;
    printf("process pid=%u parent=%u uid=%u start=%" PRIu64 " frequency=%u clock=%s metrics=%#x",
           process.pid, process.parent_pid, process.uid, process.start_time, process.frequency,
           process.wall_clock ? "wall" : "cpu", process.metrics);
    print_text("name", process.name);
    print_text("service", process.service);
    print_text("host", process.host);
    print_text("runtime", process.runtime);
    return true;
}

static bool print_thread(const struct record *record)
{
    struct thread_record thread;
    if (!record_get_thread(record, &thread))
        return false;
    printf("thread id=%" PRIu64 " tid=%u", thread.id, thread.tid);
    print_text("name", thread.name);
    return true;
}

static bool print_labels(const struct record *record)
{
    struct labels_record labels;
    if (!record_get_labels(record, &labels))
        return false;
    printf("labels id=%" PRIu64, labels.id);
    for (struct cursor pairs = cursor_over(labels.pairs); pairs.left;) {
        print_text("key", cursor_string(&pairs));
        print_text("value", cursor_string(&pairs));
    }
    return true;
}

static bool print_module(const struct record *record)
{
    struct module_record module;
    if (!record_get_module(record, &module))
        return false;
    printf("module id=%u address=%#" PRIx64 " size=%#" PRIx64 " link_address=%#" PRIx64
           " file_size=%" PRIu64 " modified=%" PRIu64 " build_id=",
           module.id, module.address, module.size, module.link_address, module.file_size,
           module.file_modified);
    for (size_t i = 0; i < module.build_id.size; i++)
        printf("%02x", module.build_id.data[i]);
    print_text("path", module.path);
    return true;
}

static bool print_code(const struct record *record)
{
    struct code_record code;
    if (!record_get_code(record, &code))
        return false;
    printf("code id=%u address=%#" PRIx64 " size=%#" PRIx64 " line=%u line_table_bytes=%zu",
           code.id, code.address, code.size, code.line, code.lines.size);
    print_text("name", code.name);
    print_text("module", code.module);
    print_text("file", code.file);
    return true;
}

static bool print_names(const struct record *record)
{
    struct names_record names;
    if (!record_get_names(record, &names))
        return false;
    size_t count = 0;
    for (struct cursor steps = cursor_over(names.addresses); steps.left; count++)
        cursor_varint(&steps);
    printf("names addresses=%zu bytes=%zu", count, record->whole.size);
    print_text("path", names.path);
    return true;
}

static bool print_tally(const struct record *record)
{
    static const char *const names[] = {
        "dropped_ring_full",    "dropped_no_ring",       "uncovered_nanoseconds",
        "threads_without_perf", "threads_without_clock", "cpu_nanoseconds",
        "charged_nanoseconds",  "startup_nanoseconds",   "paused_nanoseconds"};
    struct tally_record tally;
    if (!record_get_tally(record, &tally))
        return false;
    printf("tally time=%" PRIu64, tally.time);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        printf(" %s=%" PRIu64, i < COUNT_OF(names) ? names[i] : "other", tally.counters[i]);
    return true;
}

static bool print_note(const struct record *record)
{
    struct note_record note;
    if (!record_get_note(record, &note))
        return false;
    printf("note time=%" PRIu64, note.time);
    print_text("text", note.text);
    return true;
}

static bool print_obstacle(const struct record *record)
{
    struct obstacle_record obstacle;
    if (!record_get_obstacle(record, &obstacle))
        return false;
    printf("obstacle time=%" PRIu64 " kind=%u error=%u", obstacle.time, obstacle.kind,
           obstacle.error);
    return true;
}

static bool print_gap(const struct record *record)
{
    struct gap_record gap;
    if (!record_get_gap(record, &gap))
        return false;
    printf("gap time=%" PRIu64 " ring=%u first_ordinal=%" PRIu64 " count=%" PRIu64, gap.time,
           gap.ring, gap.first_ordinal, gap.count);
    return true;
}

static bool print_merged(const struct record *record)
{
    struct merged_record merged;
    if (!record_get_merged(record, &merged))
        return false;
    fputs("merged offset:samples", stdout);
    struct cursor parts = cursor_over(merged.parts);
    for (uint64_t offset = 0; parts.left;) {
        offset += cursor_varint(&parts);
        printf(" %" PRIu64 ":%" PRIu64, offset, cursor_varint(&parts));
    }
    return true;
}

static bool print_end(const struct record *record)
{
    struct end_record end;
    if (!record_get_end(record, &end))
        return false;
    printf("end time=%" PRIu64, end.time);
    return true;
}

static bool print_run(const struct record *record)
{
    struct run_record run;
    if (!record_get_run(record, &run))
        return false;
    printf("run start=%" PRIu64 " end=%" PRIu64 " cpu_nanoseconds=%" PRIu64
           " accounted_nanoseconds=%" PRIu64,
           run.start_time, run.end_time, run.cpu_nanoseconds, run.accounted_nanoseconds);
    return true;
}

void dump_record(__attribute__((unused)) void *context, const struct record *record)
{
    static bool (*const printers[])(const struct record *) = {
        [RECORD_PROCESS] = print_process, [RECORD_THREAD] = print_thread,
        [RECORD_LABELS] = print_labels,   [RECORD_MODULE] = print_module,
        [RECORD_CODE] = print_code,       [RECORD_TALLY] = print_tally,
        [RECORD_NOTE] = print_note,       [RECORD_OBSTACLE] = print_obstacle,
        [RECORD_GAP] = print_gap,         [RECORD_RUN] = print_run,
        [RECORD_NAMES] = print_names,     [RECORD_END] = print_end,
        [RECORD_MERGED] = print_merged,
    };
    bool known = record->type < COUNT_OF(printers) && printers[record->type];
    fputs("  ", stdout);
    if (!known || !printers[record->type](record))
        printf("%s type=%u bytes=%zu", known ? "malformed" : "unknown", record->type,
               record->whole.size);
    putchar('\n');
}

void dump_sample(__attribute__((unused)) void *context, uint16_t ring, const struct sample *sample,
                 __attribute__((unused)) uint32_t stack)
{
    static const char *const walks[WALK_END_COUNT] = {"complete",   "too_deep",  "no_rule",
                                                      "unreadable", "bad_frame", "changed"};
    uint32_t walk = sample->flags & SAMPLE_WALK_MASK;
    printf("  sample ring=%u ordinal=%" PRIu64 " time=%" PRIu64 " thread=%" PRIu64
           " labels=%" PRIu64 " metric=%s value=%" PRIu64 " walk=%s%s%s%s%s%s",
           ring, sample->ordinal, sample->time, sample->thread, sample->labels,
           sample->metric < METRIC_COUNT ? metric_info(sample->metric)->name : "other",
           sample->value, walk < WALK_END_COUNT ? walks[walk] : "other",
           sample->flags & SAMPLE_PERF_CLOCK ? " perf_clock" : "",
           sample->flags & SAMPLE_IN_KERNEL ? " in_kernel" : "",
           sample->flags & SAMPLE_PAGE_FAULT ? " page_fault" : "",
           sample->flags & SAMPLE_OFF_CPU ? " off_cpu" : "",
           sample->flags & SAMPLE_RUNNABLE ? " runnable" : "");
    if (sample->flags & SAMPLE_COUNTED)
        printf(" count=%" PRIu64 " summed=%" PRIu64 " detail=%" PRIu64 "%s%s%s", sample->count,
               sample->summed, sample->detail, sample->flags & SAMPLE_UNCHANGED ? " unchanged" : "",
               sample->flags & SAMPLE_BEGINS_SNAPSHOT ? " begins_snapshot" : "",
               sample->flags & SAMPLE_ENDS_SNAPSHOT ? " ends_snapshot" : "");
    fputs(" frames:", stdout);
    for (uint32_t i = 0; i < sample->depth; i++) {
        uint64_t frame = sample->frames[i];
        if (frame_id(frame))
            printf(" %u+%#" PRIx64, frame_id(frame), frame_offset(frame));
        else
            printf(" %#" PRIx64, frame);
    }
    putchar('\n');
}
