/*
 * Records, and how they are written. Every function here is signal-safe.
 *
 * A record is a 16-bit type, a 16-bit size that counts these four bytes, and its fields in the
 * order of its struct: integers as varints, `struct bytes` as a length and the bytes. Zeros pad it
 * to a multiple of four. Readers skip unknown types and trailing fields, so both can be added.
 *
 * Threads, label sets, modules and code are *definitions*: samples refer to them by an id that
 * its stream never uses for anything else. Repeating any record changes nothing.
 */
#ifndef FORMAT_RECORD_H
#define FORMAT_RECORD_H

#include "format/metric.h"
#include "format/writer.h"

#define RECORD_HEADER_SIZE 4
#define RECORD_SIZE_MAX    65532
#define STACK_DEPTH_MAX    2048

enum record_type {
    RECORD_PADDING = 1, /* fills the end of a ring; its bytes mean nothing */
    RECORD_PROCESS = 2,
    RECORD_THREAD = 3,
    RECORD_LABELS = 4,
    RECORD_MODULE = 5,
    RECORD_CODE = 6,
    RECORD_SAMPLE = 7,
    RECORD_TALLY = 8,
    RECORD_NOTE = 9,
    RECORD_OBSTACLE = 10,
    RECORD_GAP = 11,
    RECORD_NAMES = 12,
    RECORD_SAMPLE_DELTA = 13, /* these two are in delta.h */
    RECORD_CODE_DELTA = 14,
    RECORD_MERGED = 15,
    RECORD_END = 22,
    RECORD_RUN = 33,
};

/* Later copies may differ in `metrics` and `runtime`, which a reader accumulates, and in rate. */
struct process_record {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t uid;
    uint64_t start_time; /* of the stream; like every time, in microseconds since 1970 UTC */
    uint32_t frequency;  /* in Hz, as requested */
    uint32_t wall_clock; /* 1 if time off the CPU is sampled too */
    uint32_t metrics;    /* a bit for each enum metric that is being recorded */
    struct bytes name;
    struct bytes service;
    struct bytes host;
    struct bytes runtime; /* the agent that names its code, such as "mono"; or empty */
    uint32_t is_outside;  /* 1 if prof record took the samples, and not libprof; left out if 0 */
};

/* A thread that changes its name gets a new id. */
struct thread_record {
    uint64_t id;
    uint32_t tid;
    struct bytes name;
};

struct labels_record {
    uint64_t id;
    struct bytes pairs; /* a key string and a value string, over and over */
};

/* A frame's offset plus `link_address` is an address as the ELF file has it. */
struct module_record {
    uint32_t id;
    uint64_t address; /* where offset 0 was in the process */
    uint64_t size;
    uint64_t link_address;
    uint64_t file_size; /* this and the next identify a file that has no build id */
    uint64_t file_modified;
    struct bytes build_id;
    struct bytes path; /* absolute, or "[vdso]" */
};

/*
 * Code that a runtime named. It shares its ids with modules. With size 0 it is only a name, for
 * the leaf of an event. With id 0 it names the stream's bare addresses that lie in its range.
 */
struct code_record {
    uint32_t id;
    uint64_t address;
    uint64_t size;
    uint32_t line; /* where the function starts; 0 if unknown */
    struct bytes name;
    struct bytes module;
    struct bytes file;
    struct bytes lines;         /* varint pairs: from this offset on, this line; offsets ascend */
    uint32_t offsets_are_lines; /* 1 for an interpreted function; written only then */
};

/*
 * Functions, files and lines for some addresses of the binary that the first four fields identify.
 * doc/format.md gives the layout of the rest. Only stream 0 has these.
 */
struct names_record {
    uint64_t file_size;
    uint64_t file_modified;
    struct bytes build_id;
    struct bytes path;
    struct bytes strings;
    struct bytes symbols;
    struct bytes functions;
    struct bytes addresses;
    struct bytes chains;
};

/* Why a walk of the stack ended. */
enum walk_end {
    WALK_COMPLETE,   /* at the thread's outermost frame */
    WALK_TOO_DEEP,   /* cut at the limit; the leaf end is kept */
    WALK_NO_RULE,    /* in code with no unwind information or usable frame pointer */
    WALK_UNREADABLE, /* a rule pointed at memory that cannot be read */
    WALK_BAD_FRAME,  /* a rule gave a caller that cannot be one */
    WALK_CHANGED,    /* at the end of a copy of the stack, beyond which it may have changed */
    WALK_END_COUNT
};

enum sample_flags {
    SAMPLE_WALK_MASK = 0x07,  /* an enum walk_end */
    SAMPLE_PERF_CLOCK = 0x08, /* its thread was on the perf clock, not on the CPU timer alone */
    SAMPLE_IN_KERNEL = 0x10,  /* known to be time in the kernel, on behalf of the leaf */
    SAMPLE_OFF_CPU = 0x20,
    SAMPLE_PAGE_FAULT = 0x40, /* with SAMPLE_IN_KERNEL: for a page fault, not a system call */
    SAMPLE_RUNNABLE = 0x80,   /* with SAMPLE_OFF_CPU: waiting for a CPU, not asleep */
    SAMPLE_COUNTED = 0x100,   /* it has `count`, `summed` and `detail` */
    /* Those from 0x200 to 0x800 are in format/heap.h. */
};

/*
 * `ordinal` counts the samples that the ring held before this one. With the stream and the ring it
 * identifies the sample: a reader drops one that it has seen, and a gap is an exact count of loss.
 */
struct sample {
    uint64_t ordinal;
    uint64_t time;
    uint64_t thread;
    uint64_t labels; /* 0 for none */
    uint32_t metric;
    uint32_t flags;
    uint64_t value; /* what the sample weighs, in its metric's unit */
    uint32_t depth;
    const uint64_t *frames; /* leaf first, eight bytes each */
    uint64_t count;         /* of the objects or waits that it stands for */
    uint64_t summed;        /* how many samples it adds up, if it is several */
    uint64_t detail;        /* of live memory, the site; of a wait for a lock, the length of one */
};

/*
 * A frame is an offset in a module or in named code, or else a bare address. It points into the
 * instruction that was running: for a caller, one byte before the return address.
 */
#define FRAME_HAS_ID (UINT64_C(1) << 63)
#define FRAME_ID_MAX INT32_MAX
/* Higher ids are those that profd gives to the lines of a perf map. */
#define CLIENT_ID_MAX (FRAME_ID_MAX - (1 << 28))

static inline uint64_t frame_make(uint32_t id, uint32_t offset)
{
    return FRAME_HAS_ID | (uint64_t)id << 32 | offset;
}

/* 0 for a bare address. */
static inline uint32_t frame_id(uint64_t frame)
{
    return frame & FRAME_HAS_ID ? (frame & ~FRAME_HAS_ID) >> 32 : 0;
}

static inline uint64_t frame_offset(uint64_t frame)
{
    return frame & FRAME_HAS_ID ? (uint32_t)frame : frame;
}

/* Counted from the start of a stream. They only grow, so a reader keeps the largest of each. */
enum counter {
    COUNTER_DROPPED_RING_FULL,     /* samples */
    COUNTER_DROPPED_NO_RING,       /* samples: memory was refused, or all rings were taken */
    COUNTER_UNCOVERED_NANOSECONDS, /* CPU time with our signal blocked */
    COUNTER_THREADS_WITHOUT_PERF,  /* fell back to the CPU timer, and so to the tick rate */
    COUNTER_THREADS_WITHOUT_CLOCK, /* could not be sampled at all */
    COUNTER_CPU_NANOSECONDS, /* the process's CPU time by the kernel's count, start-up included */
    COUNTER_CHARGED_NANOSECONDS, /* start-up, and the CPU time of the samples that rings took */
    COUNTER_STARTUP_NANOSECONDS, /* CPU time of exec and the loader, before sampling began */
    COUNTER_PAUSED_NANOSECONDS,  /* CPU time while paused, which counts as charged too */
    COUNTER_UNTRACKED_BYTES,     /* allocated while a table of the heap was full */
    COUNTER_COUNT
};

/* On disk the counters are preceded by their number. */
struct tally_record {
    uint64_t time;
    uint64_t counters[COUNTER_COUNT];
};

/* Something about the recording that its reader should be told. Stream 0 is the recorder's. */
struct note_record {
    uint64_t time;
    struct bytes text;
};

/* What can keep libprof from sampling a process fully. */
enum obstacle {
    /* Sampling goes on, less well. */
    OBSTACLE_PERF_REFUSED,  /* perf_event_open failed */
    OBSTACLE_PERF_FILTERED, /* it was not tried, under an inherited seccomp filter */
    OBSTACLE_PERF_SIGNAL,   /* it was not tried, with a real-time signal */
    OBSTACLE_NO_TIMER,      /* timer_create failed for a thread */
    OBSTACLE_NO_MEMORY,     /* mmap failed for a thread */
    OBSTACLE_NO_MEMFD,      /* profd cannot read the rings if the process is killed */
    /* libprof is dormant from then on. */
    OBSTACLE_SECCOMP,     /* the program installed a seccomp filter */
    OBSTACLE_NO_COUNTER,  /* it forbade reading the time stamp counter */
    OBSTACLE_OWN_RUNTIME, /* it runs without libc, or has replaced the thread pointer */
    OBSTACLE_SANITIZER,   /* it was built with a sanitizer that would see our handler */
    /* Sampling goes on. */
    OBSTACLE_PYTHON_VERSION, /* Python's frames cannot be read; the error is its minor version */
    OBSTACLE_OWN_ALLOCATOR,  /* the program's malloc comes before our wrapper */
    OBSTACLE_BARE_CLONE,     /* it made a process by clone, which is not sampled until it execs */
    OBSTACLE_COUNT
};

static inline bool obstacle_ends_sampling(uint32_t obstacle)
{
    return obstacle >= OBSTACLE_SECCOMP && obstacle <= OBSTACLE_SANITIZER;
}

struct obstacle_record {
    uint64_t time;
    uint32_t kind;  /* an enum obstacle */
    uint32_t error; /* an errno value, or 0 */
};

/* profd was given these samples of a ring and could not store them. `time` is the last one's. */
struct gap_record {
    uint64_t time;
    uint32_t ring;
    uint64_t first_ordinal;
    uint64_t count;
};

/* Opens a block that profd has made of several, and lets a follower find its place again. */
struct merged_record {
    struct bytes parts; /* varint pairs: the step to its old offset in the segment; its samples */
};

/* The process has ended, unless later samples show otherwise. Its heap is then gone. */
struct end_record {
    uint64_t time;
};

/* One run of `prof record`, in stream 0. It is written at the start, and in full at the end. */
struct run_record {
    uint64_t start_time;            /* which identifies the run */
    uint64_t end_time;              /* 0 in the first copy */
    uint64_t cpu_nanoseconds;       /* that the kernel counted for the command */
    uint64_t accounted_nanoseconds; /* the part of that which samples and tallies account for */
};

/* Returns where the record starts, for record_end. */
static inline size_t record_begin(struct writer *writer, enum record_type type)
{
    size_t start = writer->size;
    writer_fixed(writer, type, RECORD_HEADER_SIZE);
    return start;
}

/* If the record did not fit, takes it back, leaves the writer usable and returns false. */
static inline bool record_end(struct writer *writer, size_t start)
{
    while ((writer->size - start) % RECORD_HEADER_SIZE && !writer->failed)
        writer_fixed(writer, 0, 1);
    if (writer->failed || writer->size - start > RECORD_SIZE_MAX) {
        writer->size = start;
        writer->failed = false;
        return false;
    }
    uint16_t size = writer->size - start;
    memcpy(writer->data + start + sizeof(uint16_t), &size, sizeof size);
    return true;
}

/* Of a sample's record that has this many frames, in full or as a difference. */
static inline size_t sample_size_max(uint32_t frames)
{
    return 2 * RECORD_HEADER_SIZE + (13 + frames) * VARINT_SIZE_MAX;
}

/* Each appends one record; or else writes nothing, leaves the writer usable and returns false. */
bool record_put_process(struct writer *writer, const struct process_record *process);
bool record_put_thread(struct writer *writer, const struct thread_record *thread);
bool record_put_labels(struct writer *writer, const struct labels_record *labels);
bool record_put_module(struct writer *writer, const struct module_record *module);
bool record_put_code(struct writer *writer, const struct code_record *code);
bool record_put_names(struct writer *writer, const struct names_record *names);
bool record_put_sample(struct writer *writer, const struct sample *sample);
bool record_put_tally(struct writer *writer, const struct tally_record *tally);
bool record_put_note(struct writer *writer, const struct note_record *note);
bool record_put_obstacle(struct writer *writer, const struct obstacle_record *obstacle);
bool record_put_gap(struct writer *writer, const struct gap_record *gap);
bool record_put_merged(struct writer *writer, const struct merged_record *merged);
bool record_put_end(struct writer *writer, const struct end_record *end);
bool record_put_run(struct writer *writer, const struct run_record *run);

#endif
