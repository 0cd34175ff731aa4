/* What each stream has defined: its process, threads, label sets, modules and code. */
#ifndef DECODER_SAMPLES_STREAMS_H
#define DECODER_SAMPLES_STREAMS_H

#include "decoder/model/profile.h"
#include "format/record_decode.h"

#define UID_UNKNOWN UINT32_MAX

struct stream {
    uint64_t id;
    bool is_outside; /* prof record took its samples, and not libprof */
    bool has_process;
    struct profile_process process;
    uint64_t main_thread;     /* the first id of the thread whose tid is the pid; or 0 */
    ARRAY(uint32_t) binaries; /* those that its samples touch, as indexes into streams.binaries */
};

/* A binary, as one user's processes ran it. */
struct binary_definition {
    const char *path;      /* the recorded bytes, which need not be UTF-8 */
    const char *kept_path; /* where a store would have a copy; or NULL */
    struct bytes build_id;
    struct module_record module; /* the first that named it; only its numbers are valid */
};

struct code_definition {
    const char *name;
    const char *module;
    const char *file;
    uint32_t line;
    struct bytes lines;
    bool is_event; /* only a name, for the leaf of an event */
    bool offsets_are_lines;
};

/* Code of id 0, which names bare addresses. */
struct code_range {
    uint32_t stream;
    uint32_t code;
    uint64_t address;
    uint64_t size;
};

/* A thread that samples refer to. `name` is NULL until its definition has been read. */
struct stream_thread {
    uint32_t stream;
    uint32_t tid;
    const char *name;
    bool serves_runtime; /* as its collector or compiler, which the managed view must know */
};

/* What a frame's id stands for: 0 if nothing yet, or else an index and which array it is into. */
typedef uint32_t binding;
#define BINDING_BINARY     (UINT32_C(1) << 30)
#define BINDING_CODE       (UINT32_C(1) << 31)
#define BINDING_INDEX_MASK (BINDING_BINARY - 1)

/* Starts as all zeros but for `strings`. Equal binaries and code are kept once for all streams. */
struct streams {
    struct string_pool *strings;
    ARRAY(struct stream) streams;
    ARRAY(struct stream_thread) threads;
    ARRAY(uint32_t) label_sets; /* for each that a stream uses: its key in `label_pairs`, plus 1 */
    ARRAY(struct binary_definition) binaries;
    ARRAY(struct code_definition) code;
    ARRAY(struct code_range) ranges; /* in the order of their records */
    ARRAY(struct names_record) names;
    ARRAY(binding) bindings; /* in pages of consecutive ids */
    ARRAY(void *) copies;

    struct intern_table stream_index;
    struct intern_table thread_index;
    struct intern_table label_index;
    struct intern_table label_pairs;
    struct intern_table binary_index;
    struct intern_table code_index;
    struct intern_table page_index;
};

/* Each gives an index into the array of its name, adding an undefined entry if need be. */
uint32_t streams_stream(struct streams *streams, uint64_t id);
uint32_t streams_thread(struct streams *streams, uint32_t stream, uint64_t id);
uint32_t streams_label_set(struct streams *streams, uint32_t stream, uint64_t id);

binding streams_binding(const struct streams *streams, uint32_t stream, uint32_t id);

/* Takes in a definition and ignores any other record. False if it is malformed. */
bool streams_define(struct streams *streams, uint32_t stream, const struct record *record,
                    const char *store);

/* Defines a frame and a thread for a stream's start-up, and gives a sample of it with no value. */
struct sample streams_startup(struct streams *streams, uint32_t stream);

/* Gives a sample that has no stack a frame that says so. */
void streams_name_stack(struct streams *streams, uint32_t stream, struct sample *sample);

void streams_free(struct streams *streams);

#endif
