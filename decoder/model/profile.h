/*
 * The one model that every view and export reads: named, filtered samples of one metric.
 *
 * Things refer to one another by their index in the profile's arrays. Every string is valid UTF-8,
 * never NULL ("" if unknown), and owned by the profile; equal strings are the same pointer. They
 * may still hold control characters: see decoder/text/text.h for a terminal.
 */
#ifndef DECODER_MODEL_PROFILE_H
#define DECODER_MODEL_PROFILE_H

#include "decoder/model/losses.h"
#include "decoder/model/metric.h"
#include "decoder/model/strings.h"
#include "decoder/model/time_parts.h"

#define PROFILE_NONE UINT32_MAX

/* What a set of samples adds up to. Samples need not weigh the same. */
struct weight {
    uint64_t samples;
    uint64_t value;   /* in the metric's unit: nanoseconds or bytes */
    double squares;   /* of each sample's value, summed: it gives the sampling error */
    uint64_t count;   /* of objects or waits: see metric_info.counted */
    uint64_t longest; /* of the waits */
};

/* A process's start-up is measured, not sampled: its weight has a value and no samples. */
static inline bool weight_exists(const struct weight *weight)
{
    return weight->samples || weight->value;
}

static inline void weight_add(struct weight *sum, const struct weight *added)
{
    sum->samples += added->samples;
    sum->value += added->value;
    sum->squares += added->squares;
    sum->count += added->count;
    sum->longest = added->longest > sum->longest ? added->longest : sum->longest;
}

/* Whether it was read from a clock, and so has no sampling error. */
static inline bool weight_is_measured(const struct weight *weight)
{
    return !weight->samples && !weight->squares;
}

/* Of a part's value, given the whole's. For samples of equal weight it is binomial. */
double weight_variance_within(const struct weight *part, const struct weight *whole);

/* Both times belong to it. All zeros is empty. */
struct time_span {
    uint64_t first;
    uint64_t last;
};

static inline void time_span_stretch(struct time_span *span, uint64_t time)
{
    if (!span->last || time < span->first)
        span->first = time;
    if (time > span->last)
        span->last = time;
}

/* Every process that passed the filters is listed, with samples or without. */
struct profile_process {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t uid;
    uint32_t frequency;  /* that was asked for */
    bool rate_changed;   /* while it ran; `frequency` is then the highest */
    uint32_t metrics;    /* a bit for each enum metric that it recorded */
    bool wall_clock;     /* time off the CPU was sampled too */
    uint64_t start_time; /* like every time, in microseconds since 1970 UTC */
    const char *name;
    const char *service;
    const char *host;
    const char *runtime;
    struct weight weight;
};

struct profile_thread {
    uint32_t process;
    uint32_t tid;
    const char *name;
    struct weight weight;
    struct time_parts parts; /* of its value */
};

struct profile_label {
    const char *key;
    const char *value;
};

/* A run of profile.labels, sorted by key, with each key once. Set 0 is the empty one. */
struct profile_label_set {
    uint32_t first;
    uint32_t count;
};

enum module_kind {
    MODULE_BINARY,  /* an ELF file, or the vDSO */
    MODULE_RUNTIME, /* code or events that a runtime named; only `name` and `path` are set */
    MODULE_UNKNOWN, /* addresses that nothing names */
};

/* One for each distinct binary, however many processes had it loaded. */
struct profile_module {
    enum module_kind kind;
    const char *name;     /* to show: the last part of the path */
    const char *path;     /* as recorded */
    const char *build_id; /* in hexadecimal */
    uint64_t address;     /* where the first process seen with it had loaded it */
    uint64_t size;
    uint64_t link_address; /* the ELF file's own address for what was loaded at `address` */
    uint64_t file_size;    /* this and the next identify a binary that has no build id */
    uint64_t file_modified;
    const char *kept_path; /* where a store would have a copy, or "" */
    bool lost;           /* it was gone or had been built over, and the input has no names for it */
    const char *problem; /* why names are missing and what to do about it, or "" */
    const char *advice;  /* the end of `problem` that says what to do, which many may share */
};

/* One for each distinct function in a module. Builds of one path share their named functions. */
struct profile_function {
    const char *name;         /* demangled; MODULE+0xSTART for code with no symbol */
    const char *mangled_name; /* the same as `name` if there is no other */
    const char *file;
    uint32_t line; /* where it starts; 0 if unknown */
    uint32_t module;
    bool inlined;          /* into its caller, wherever it was seen */
    bool named;            /* false if the name was made up for want of a symbol */
    const char *origin;    /* mostly the source file that it is private to; "" if it is global */
    const char *qualifier; /* to show, if its module has another of that name: "big.c"; or "" */
};

/* A line of a function's source. */
struct profile_frame {
    uint32_t function;
    uint32_t line; /* 0 if unknown */
    const char *file;
};

/* What the managed view makes of a location: see managed.h. */
enum location_role {
    ROLE_NATIVE,
    ROLE_COLLECTOR, /* native code of a garbage collector */
    ROLE_COMPILER,  /* or of a JIT compiler */
    ROLE_HELPER,    /* does its caller's work, and is left out of every view's stacks */
    ROLE_MANAGED,   /* a runtime's own function */
    ROLE_ANONYMOUS, /* stands for one that has no name, as an interpreter's frame does */
    ROLE_EVENT,     /* no code, but the subject of an event: a class, say */
};

/* One instruction. It has a run of profile.frames: inlined functions first, their host last. */
struct profile_location {
    uint32_t module;
    uint32_t first_frame;
    uint32_t frame_count; /* at least 1 */
    uint64_t address;     /* in a binary, as the ELF file has it; otherwise 0 */
    enum location_role role;
};

/* The samples that agree in all of the fields before `weight`. */
struct profile_row {
    uint64_t time; /* the start of its time bucket; 0 if there are no buckets */
    uint32_t stack;
    uint32_t thread; /* can be PROFILE_NONE if the query merges threads */
    uint32_t labels; /* a label set */
    uint32_t flags;  /* enum sample_flags: SAMPLE_OFF_CPU, SAMPLE_WALK_MASK... */
    struct weight weight;
};

/* Indexes of locations, leaf first. Never empty. */
struct profile_stack {
    const uint32_t *locations;
    size_t depth;
};

struct heap_point {
    uint64_t time;
    uint64_t bytes;
    uint64_t resident;
};

/* Of the processes whose heaps are in a profile of `live` or `peak`. */
struct heap_summary {
    uint32_t processes;
    uint32_t ended;      /* before the moment that was asked for */
    uint32_t incomplete; /* the input lacks some of their samples */
    uint64_t resident;   /* bytes, by the kernel's count */
    /* With query.bucket_limit: the highest of their sum in even steps. Only whole processes count.
     */
    ARRAY(struct heap_point) points;
};

struct profile {
    enum metric metric;
    ARRAY(struct profile_process) processes;
    ARRAY(struct profile_thread) threads;
    ARRAY(struct profile_label) labels;
    ARRAY(struct profile_label_set) label_sets;
    ARRAY(struct profile_module) modules;
    ARRAY(struct profile_function) functions;
    ARRAY(struct profile_frame) frames;
    ARRAY(struct profile_location) locations;
    struct intern_table stacks; /* read with profile_stack() */
    ARRAY(struct profile_row) rows;
    /* Filters may leave a few stacks, locations, functions and modules that no row uses. */

    struct weight total;
    struct weight off_cpu;          /* the part of the total with SAMPLE_OFF_CPU */
    struct time_parts parts;        /* of the total */
    uint64_t startup;               /* the part of its value that is the processes' start-up */
    uint64_t omitted_waits;         /* nanoseconds off the CPU, left out for query.prefers_cpu */
    uint64_t walks[WALK_END_COUNT]; /* samples, by why the walk of their stack ended */
    uint64_t first_time;            /* of the first sample, and of the last; 0 if there is none */
    uint64_t last_time;
    uint64_t period; /* with query.measures_period: the microseconds that its labels were in use */
    uint64_t bucket_width;     /* in microseconds; 0 if there are no buckets */
    uint32_t frequency;        /* the highest that any process asked for */
    bool wall_clock;           /* in any process */
    uint32_t recorded_metrics; /* a bit for each enum metric, whatever the filters */
    uint64_t filtered_samples; /* of this metric, left out by the filters */
    bool from_store;           /* any of its input was */
    bool thinned;              /* its rows are a sample of the real ones: see query.row_limit */
    struct losses losses;
    struct heap_summary heap;
    ARRAY(const char *) notes; /* what the recorder wants its reader to know, each once */
    const char *why_empty;     /* if there are no rows: a sentence on why that may be */

    uint32_t plain_rows_end; /* after the managed view's own locations; 0 if it has none yet */
    struct string_pool strings;
};

static inline uint32_t profile_stack_count(const struct profile *profile)
{
    return intern_count(&profile->stacks);
}

static inline struct profile_stack profile_stack(const struct profile *profile, uint32_t stack)
{
    struct bytes key = intern_key(&profile->stacks, stack);
    return (struct profile_stack){(const void *)key.data, key.size / sizeof(uint32_t)};
}

/* Starts as all zeros and can be filled again and again. free() its items. */
typedef ARRAY(struct profile_frame) frame_list;

/* Fills `frames` with the stack's functions, inlined ones included, ROOT FIRST. Never empty. */
void profile_stack_frames(const struct profile *profile, uint32_t stack, frame_list *frames);

/* The innermost frame of a stack: where its time is self time. */
const struct profile_frame *profile_stack_leaf(const struct profile *profile, uint32_t stack);

/* What the rows add up to for each stack, by its index; some may be zero. free() it. */
struct weight *profile_stack_weights(const struct profile *profile);

/* "step [big.c]" if the function has a qualifier, and otherwise its name. */
const char *profile_function_title(struct profile *profile,
                                   const struct profile_function *function);

/* The value that a label set has for a key, or NULL. */
const char *profile_label(const struct profile *profile, uint32_t label_set, const char *key);

/* Adds a module that is no file, but only a name that code is grouped under. Gives its index. */
uint32_t profile_add_named_module(struct profile *profile, enum module_kind kind, const char *name);

void profile_free(struct profile *profile);

#endif
