/*
 * The outside sampler. It runs on a thread of prof record, takes running threads from perf events
 * and waiting ones from /proc, and writes to the private profd. It never stops, signals or writes
 * to a process. See doc/outside.md.
 */
#ifndef DECODER_OUTSIDE_OUTSIDE_H
#define DECODER_OUTSIDE_OUTSIDE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whose CPU time it samples. */
enum outside_scope {
    OUTSIDE_ALL_GIVEN,
    OUTSIDE_WHERE_NEEDED, /* of the processes that libprof does not sample */
};

struct outside_settings {
    enum outside_scope scope;
    unsigned frequency;
    bool waits;
    bool
        perf_is_filtered; /* our seccomp filter refuses perf events, and may kill for the attempt */
    int64_t delay;        /* in nanoseconds */
    int64_t duration;     /* 0 for no limit */
    const char *service;  /* NULL for each process's name */
    char **arguments;     /* of prof record, for advice */
};

struct outside;

/* Nothing is sampled until outside_start. */
struct outside *outside_new(const struct outside_settings *settings);

/* Each of these three is false, with a message, if nothing of the target could be recorded. */
bool outside_add_process(struct outside *outside, pid_t pid);
bool outside_add_machine(struct outside *outside);
/* A child that has yet to exec. With `lacks_libprof` it is sampled from its first instruction. */
bool outside_add_command(struct outside *outside, pid_t pid, bool lacks_libprof);

/* After the last outside_add_process. */
void outside_note_older_children(struct outside *outside);

/* Whether the waits of our children can be read at all. `pid` is one of them. */
bool outside_can_read_waits(pid_t pid);

/* If not, tells the user why libprof samples them instead. */
void outside_note_waits_inside(struct outside *outside, pid_t pid);

/* `socket` is the path of profd's. False, with a message, on failure. */
bool outside_start(struct outside *outside, const char *socket);

/* It becomes readable once the duration is over or every process has ended. */
int outside_end_descriptor(const struct outside *outside);

struct outside_progress {
    uint64_t samples;
    double seconds; /* since the delay ended; negative before that */
};

struct outside_progress outside_progress(const struct outside *outside);

/* Writes all that is left. The rest of this file is for afterwards. */
void outside_stop(struct outside *outside);

/* What the kernel counted for the processes that were attached to, in nanoseconds. */
double outside_cpu_time(const struct outside *outside);

/* What the user should be told. NULL after the last. */
const char *outside_note(const struct outside *outside, size_t index);

/* Whether one of those says why CPU time is in no sample. */
bool outside_explains_gap(const struct outside *outside);

/* Where the process of a stream keeps its perf map, which may be in a container. */
struct outside_perf_map {
    uint64_t stream;
    int folder;       /* its /tmp */
    pid_t pid;        /* in its own namespace */
    uint64_t born_at; /* in microseconds since 1970 */
};

/* NULL if the stream is not of this sampler, or ran no generated code. */
const struct outside_perf_map *outside_perf_map(const struct outside *outside, uint64_t stream);

void outside_free(struct outside *outside);

#endif
