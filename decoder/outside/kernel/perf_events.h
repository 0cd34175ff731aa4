/*
 * Perf events that sample threads with a copy of their stack, and report what those threads start
 * and map. New threads and children inherit them. All write to one ring for each CPU.
 */
#ifndef DECODER_OUTSIDE_PERF_EVENTS_H
#define DECODER_OUTSIDE_PERF_EVENTS_H

#include "common/intern.h"
#include "decoder/outside/kernel/proc.h"
#include "unwind/processor.h"
#include "unwind/view.h"

#include <linux/perf_event.h>
#include <poll.h>

#define EVERY_THREAD (-1)

/* What every sample opens with, and every other record closes with. */
struct record_source {
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
    uint64_t id;
};

struct perf_ring {
    int cpu;
    struct perf_event_mmap_page *control;
    uint64_t head; /* as far as this drain reads */
    uint64_t tail;
    struct record_source next; /* of the record at the tail */
};

/* Starts as all zeros but for the period. */
struct perf_events {
    int64_t period;
    bool sees_kernel;
    bool counts_losses; /* an event can be asked how many records it dropped: Linux 6.0 */
    size_t ring_size;
    uint32_t copy_size;
    ARRAY(struct perf_ring) rings;
    ARRAY(struct pollfd) ring_owners;
    ARRAY(int) descriptors;
    struct intern_table ids;
    pid_list origins; /* for each id */
};

enum perf_start {
    PERF_START_NOW,
    PERF_START_AT_EXEC,
    PERF_START_LATER, /* at perf_events_enable */
};

/* Return addresses, the innermost first. The first is where the thread was interrupted. */
struct call_chain {
    const uint64_t *addresses;
    size_t count;
};

struct perf_sample {
    struct registers registers;   /* the user's; none is known for a kernel thread */
    struct view stack;            /* from the stack pointer up */
    size_t stack_room;            /* how much the kernel tried to copy */
    struct call_chain kernel;     /* empty unless the thread was in the kernel */
    struct call_chain user_chain; /* as frame pointers give it */
    bool in_kernel;
};

enum perf_record_kind {
    PERF_SAMPLED,
    PERF_MAPPED,
    PERF_RENAMED,
    PERF_EXECUTED,
    PERF_FORKED, /* a thread or a process */
    PERF_EXITED,
    PERF_DROPPED,
};

/* It lasts until the receiver returns. */
struct perf_record {
    enum perf_record_kind kind;
    int64_t time;
    pid_t pid; /* of the thread that was running */
    pid_t tid;
    pid_t origin; /* the thread that the event was first attached to */
    union {
        struct perf_sample sample;
        struct mapping mapping;
        struct {
            pid_t pid;
            pid_t tid;
            const char *name;
        } subject; /* that was renamed, forked or exited */
        uint64_t dropped;
    };
};

/* Makes the rings, unless that is done. Each of these gives 0 or an errno value. */
int perf_events_open(struct perf_events *events);
int perf_events_attach(struct perf_events *events, pid_t tid, enum perf_start start);

void perf_events_enable(const struct perf_events *events, bool enabled);

/* Waits until `time`, or until a ring is filling up. False if `stop` has become readable. */
bool perf_events_wait(struct perf_events *events, int64_t time, int stop);

/* Hands over the records up to `time`, in order of time. */
void perf_events_drain(struct perf_events *events, int64_t time,
                       void (*receive)(void *context, const struct perf_record *record),
                       void *context);

struct perf_totals {
    uint64_t cpu_time; /* of every thread that had an event, in the kernel too */
    uint64_t dropped;
};

struct perf_totals perf_events_totals(const struct perf_events *events);

void perf_events_close(struct perf_events *events);

#endif
