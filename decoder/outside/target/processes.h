/* The processes and threads that are being recorded. Each exec makes a new process here. */
#ifndef DECODER_OUTSIDE_PROCESSES_H
#define DECODER_OUTSIDE_PROCESSES_H

#include "decoder/outside/stack/watched_pages.h"
#include "decoder/outside/target/libprof_view.h"
#include "unwind/python/layout.h"

/* A stack that is kept for time that is not yet written. */
struct kept_stack {
    ARRAY(uint64_t) frames;
    ARRAY(uint8_t) labels;
    enum walk_end end;
};

/* From /proc/PID/task/TID/schedstat. */
struct schedule {
    int64_t ran;
    int64_t queued; /* waiting for a CPU */
    int64_t turns;
};

/* What waiting.c knows of a thread. */
struct waits {
    bool is_watched;
    bool is_asleep;
    int schedule_file;
    int call_file;
    struct schedule last;
    int64_t looked_at;
    int64_t due_at;
    int64_t since;          /* when it fell asleep, or woke */
    int64_t sleep_mark;     /* the clock, less the time that it ran and queued, as far as written */
    int64_t queued_written; /* likewise */
    int64_t pending;        /* sleep that belongs to `stack`, and is not yet written */
    struct kept_stack stack;
};

struct thread {
    pid_t tid;
    pid_t inner_tid; /* in its own namespace; 0 until that is needed */
    struct process *process;
    char name[TASK_NAME_SIZE];
    int64_t born_at; /* 0 if that was before the recording */
    bool has_ended;
    /* It can have two sets of perf events, its own and inherited ones. Only this origin's count. */
    pid_t origin;
    int64_t gaps_closed_at; /* see stacks.c */
    uintptr_t libprof_slot;
    uintptr_t python_state; /* where it was last found */
    struct kept_stack last_running;
    struct waits waits;
};

/* Who samples a process's CPU time. */
enum sampled_by {
    SAMPLED_BY_UNDECIDED,
    SAMPLED_BY_LIBPROF,
    SAMPLED_FROM_OUTSIDE,
};

struct process {
    pid_t pid;
    pid_t parent;
    uid_t uid;
    char name[TASK_NAME_SIZE];
    uintptr_t start_code; /* as in struct task_stat; 0 until they are known */
    uintptr_t start_stack;
    bool start_sought;
    int64_t seen_at; /* first */
    int64_t ended_at;
    ARRAY(struct thread *) threads;
    size_t living_threads;

    enum sampled_by sampled_by;
    bool has_events;      /* perf events, in every thread */
    bool is_missing;      /* it was gone at the last flush, with no exit record */
    bool is_in_exec;      /* it has not yet been seen to run its new program */
    bool libprof_is_ours; /* it has been seen sampling for this recording */
    bool was_taken_over;  /* from a libprof that stood down */
    unsigned children_without_libprof;
    int64_t check_at;

    struct modules modules;
    int64_t modules_read_at; /* 0 if they must be read */
    struct watched_pages watched;
    struct python python;    /* see python_in */
    size_t modules_searched; /* for it */
    struct libprof_view libprof;
    int64_t libprof_sought_at; /* the `modules_read_at` of the last search for it */

    struct outside_stream stream;
    ARRAY(struct held_sample *) held;
    int64_t cpu_origin; /* its CPU clock when sampling from outside began; -1 until that is read */
    int64_t cpu_time;   /* since then */
    int64_t charged;
    uint64_t dropped;
    bool has_perf_map;
};

/* Starts as all zeros. */
struct processes {
    struct files files;
    ARRAY(struct process *) all;
    size_t living;
    struct intern_table numbers;
    ARRAY(struct numbered) by_number;
};

/* The latest with that number, even if it has just ended; or NULL. */
struct process *processes_find(const struct processes *processes, pid_t pid);
struct thread *processes_find_thread(const struct processes *processes, pid_t tid);

/* With no thread yet. Any earlier one with that number ends. */
struct process *processes_add(struct processes *processes, pid_t pid, int64_t now);
struct thread *processes_add_thread(struct processes *processes, struct process *process, pid_t tid,
                                    const char *name);

/* Adds a running process with its threads, as /proc has it. NULL if there is none. */
struct process *processes_add_running(struct processes *processes, pid_t pid, int64_t now);

/* Adds the threads that /proc lists and the process lacks. */
void processes_list_threads(struct processes *processes, struct process *process);

/* Ends the process, and gives the one that takes its place after an exec. */
struct process *processes_exec(struct processes *processes, struct process *old, const char *name,
                               int64_t now);

/* The end of its last thread is the end of the process. */
void processes_end_thread(struct processes *processes, struct thread *thread, int64_t now);
void processes_end(struct processes *processes, struct process *process, int64_t now);

/* A thread through which the process can be read: its first may have ended before the others. */
pid_t process_living_tid(const struct process *process);

/* 0 if it has gone. */
pid_t thread_inner_tid(struct thread *thread);

void kept_stack_set(struct kept_stack *kept, const uint64_t *frames, uint32_t depth,
                    enum walk_end end);

/* Frees the threads that have ended and are watched no longer. */
void processes_prune_threads(struct processes *processes, struct process *process);

/* Its stream must be closed. The last process takes its index. */
void processes_remove(struct processes *processes, size_t index);

void processes_free(struct processes *processes);

#endif
