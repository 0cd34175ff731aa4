/* The one reader of records, for profd and the decoder. Results point into the record's bytes. */
#ifndef FORMAT_RECORD_DECODE_H
#define FORMAT_RECORD_DECODE_H

#include "format/record.h"

struct record {
    uint16_t type;
    struct bytes whole; /* with its header */
};

/* False at the end, and at a record with an impossible size, which also sets records->failed. */
bool record_next(struct cursor *records, struct record *record);

static inline struct cursor record_fields(const struct record *record)
{
    struct cursor fields = cursor_over(record->whole);
    cursor_take(&fields, RECORD_HEADER_SIZE);
    return fields;
}

/* Each takes a record of its own type, and is false if that is malformed. */
bool record_get_process(const struct record *record, struct process_record *process);
bool record_get_thread(const struct record *record, struct thread_record *thread);
bool record_get_labels(const struct record *record, struct labels_record *labels);
bool record_get_module(const struct record *record, struct module_record *module);
bool record_get_code(const struct record *record, struct code_record *code);
bool record_get_names(const struct record *record, struct names_record *names);
bool record_get_tally(const struct record *record, struct tally_record *tally);
bool record_get_note(const struct record *record, struct note_record *note);
bool record_get_obstacle(const struct record *record, struct obstacle_record *obstacle);
bool record_get_gap(const struct record *record, struct gap_record *gap);
bool record_get_merged(const struct record *record, struct merged_record *merged);
bool record_get_end(const struct record *record, struct end_record *end);
bool record_get_run(const struct record *record, struct run_record *run);

/* The frames are copied to `frames`, since a record does not align them. */
bool record_get_sample(const struct record *record, struct sample *sample,
                       uint64_t frames[static STACK_DEPTH_MAX]);

#endif
