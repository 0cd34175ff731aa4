/* The profile file of a recording, and the older one that it replaces. */
#ifndef DECODER_RECORD_OUTPUT_H
#define DECODER_RECORD_OUTPUT_H

#include "format/record.h"

#include <limits.h>

struct output {
    const char *name; /* as the user gave it */
    int descriptor;
    bool regular; /* false for a device such as /dev/null, which cannot be read back */
    uint64_t start_time;
    char path[PATH_MAX];
    char older[PATH_MAX + 16]; /* where the older profile waits; empty if there was none */
};

/* False, with a message, if NAME or NAME.old would be replaced and is no profile. */
bool output_may_replace(const char *name);

/* Makes an empty file and puts any older one aside. False, with a message, if it cannot. */
bool output_create(struct output *output, const char *name);

/* The command is running: the older profile becomes NAME.old. */
void output_commit(struct output *output);

/* The command did not start: all is put back as it was. */
void output_abandon(struct output *output);

/* False, with a message, if the command deleted the file. */
bool output_survives(const struct output *output);

/* Adds a loose block of records, once profd has finished. */
void output_append(const struct output *output, uint64_t stream, struct bytes records);

/* Each adds the run's record: before profd starts, and after it has finished. */
void output_begin_run(struct output *output);
void output_end_run(const struct output *output, double cpu_nanoseconds, double accounted);

/* Says something on standard error, and in the profile so that its reports repeat it. */
__attribute__((format(printf, 2, 3), nonnull(2))) void output_note(const struct output *output,
                                                                   const char *format, ...);

#endif
