#include "decoder/samples/streams.h"

#include "decoder/input/segments.h"
#include "decoder/model/managed.h"
#include "format/block.h"

#include <stdlib.h>

/* Ids are handed out in order, and each event can take one, so bindings are kept by the page. */
#define PAGE_IDS 16

/* For the thread and the labels of a start-up. libprof counts its ids from 1. */
#define STARTUP_ID UINT64_MAX

uint32_t streams_stream(struct streams *streams, uint64_t id)
{
    uint32_t number = intern(&streams->stream_index, &id, sizeof id);
    if (number == streams->streams.count) {
        const char *empty = string_pool_text(streams->strings, "");
        const char *unknown = string_pool_text(streams->strings, "[unknown]");
        *ARRAY_EXTEND(&streams->streams, 1) = (struct stream){
            .id = id,
            .process = {.uid = UID_UNKNOWN,
                        .name = unknown,
                        .service = unknown,
                        .host = empty,
                        .runtime = empty},
        };
    }
    return number;
}

uint32_t streams_thread(struct streams *streams, uint32_t stream, uint64_t id)
{
    uint64_t key[] = {stream, id};
    uint32_t number = intern(&streams->thread_index, key, sizeof key);
    if (number == streams->threads.count)
        ARRAY_EXTEND(&streams->threads, 1)->stream = stream;
    return number;
}

uint32_t streams_label_set(struct streams *streams, uint32_t stream, uint64_t id)
{
    uint64_t key[] = {stream, id};
    uint32_t number = intern(&streams->label_index, key, sizeof key);
    if (number == streams->label_sets.count)
        ARRAY_EXTEND(&streams->label_sets, 1);
    return number;
}

binding streams_binding(const struct streams *streams, uint32_t stream, uint32_t id)
{
    uint32_t key[] = {stream, id / PAGE_IDS};
    size_t page = intern_find(&streams->page_index, key, sizeof key);
    return page == INTERN_ABSENT ? 0 : streams->bindings.items[page * PAGE_IDS + id % PAGE_IDS];
}

static void bind_id(struct streams *streams, uint32_t stream, uint32_t id, binding target)
{
    uint32_t key[] = {stream, id / PAGE_IDS};
    size_t first = (size_t)intern(&streams->page_index, key, sizeof key) * PAGE_IDS;
    if (first == streams->bindings.count)
        ARRAY_EXTEND(&streams->bindings, PAGE_IDS);
    streams->bindings.items[first + id % PAGE_IDS] = target;
}

/* The copy has a terminator too. */
static struct bytes copy_of(struct streams *streams, struct bytes bytes)
{
    if (!bytes.size)
        return bytes_of("", 0);
    void *copy = memcpy(allocated(calloc(bytes.size + 1, 1)), bytes.data, bytes.size);
    ARRAY_PUSH(&streams->copies, copy);
    return bytes_of(copy, bytes.size);
}

static bool define_process(struct streams *streams, struct stream *stream,
                           const struct record *record)
{
    struct process_record fields;
    if (!record_get_process(record, &fields))
        return false;
    struct profile_process *process = &stream->process;
    if (!stream->has_process) {
        stream->has_process = true;
        stream->is_outside = fields.is_outside;
        process->pid = fields.pid;
        process->parent_pid = fields.parent_pid;
        process->uid = fields.uid;
        process->frequency = fields.frequency;
        process->wall_clock = fields.wall_clock;
        process->start_time = fields.start_time;
        process->name = string_pool_bytes(streams->strings, fields.name);
        process->service = fields.service.size ? string_pool_bytes(streams->strings, fields.service)
                                               : process->name;
        process->host = string_pool_bytes(streams->strings, fields.host);
    }
    process->rate_changed |= fields.frequency != process->frequency;
    if (fields.frequency > process->frequency)
        process->frequency = fields.frequency;
    process->metrics |= fields.metrics;
    if (fields.runtime.size && !*process->runtime)
        process->runtime = string_pool_bytes(streams->strings, fields.runtime);
    return true;
}

static bool define_thread(struct streams *streams, uint32_t stream, const struct record *record)
{
    struct thread_record fields;
    if (!record_get_thread(record, &fields))
        return false;
    uint32_t number = streams_thread(streams, stream, fields.id);
    struct stream_thread *thread = &streams->threads.items[number];
    if (!thread->name) {
        thread->tid = fields.tid;
        thread->name = string_pool_bytes(streams->strings, fields.name);
        thread->serves_runtime = managed_role_of_thread(thread->name) != ROLE_NATIVE;
    }
    struct stream *owner = &streams->streams.items[stream];
    if (!owner->main_thread && fields.tid == owner->process.pid)
        owner->main_thread = fields.id;
    return true;
}

static bool define_labels(struct streams *streams, uint32_t stream, const struct record *record)
{
    struct labels_record fields;
    if (!record_get_labels(record, &fields))
        return false;
    uint32_t number = streams_label_set(streams, stream, fields.id ?: STARTUP_ID);
    streams->label_sets.items[number] =
        intern(&streams->label_pairs, fields.pairs.data, fields.pairs.size) + 1;
    return true;
}

static const char *kept_path_of(struct streams *streams, const char *store, uint32_t uid,
                                struct bytes build_id)
{
    char relative[STORE_NAME_SIZE];
    if (!store || uid == UID_UNKNOWN || !store_binary_path(uid, build_id, relative))
        return NULL;
    char *path = path_join(store, relative);
    ARRAY_PUSH(&streams->copies, path);
    return path;
}

/* In a store the owner is part of a binary's identity: anyone can claim another's build id. */
static uint32_t binary_of(struct streams *streams, const struct module_record *module,
                          const char *store, uint32_t uid)
{
    bool by_file = !module->build_id.size;
    uint64_t key[] = {block_checksum(module->path),
                      block_checksum(module->build_id),
                      by_file ? module->file_size : 0,
                      by_file ? module->file_modified : 0,
                      module->link_address,
                      block_checksum(bytes_of_text(store, SIZE_MAX)),
                      store ? uid : 0};
    uint32_t number = intern(&streams->binary_index, key, sizeof key);
    if (number == streams->binaries.count) {
        ARRAY_PUSH(&streams->binaries,
                   ((struct binary_definition){
                       .path = (const char *)copy_of(streams, module->path).data,
                       .kept_path = kept_path_of(streams, store, uid, module->build_id),
                       .build_id = copy_of(streams, module->build_id),
                       .module = *module,
                   }));
    }
    return number;
}

static bool define_module(struct streams *streams, uint32_t stream, const struct record *record,
                          const char *store)
{
    struct module_record module;
    if (!record_get_module(record, &module))
        return false;
    if (module.id && !streams_binding(streams, stream, module.id)) {
        struct stream *owner = &streams->streams.items[stream];
        uint32_t binary = binary_of(streams, &module, store, owner->process.uid);
        ARRAY_PUSH(&owner->binaries, binary);
        bind_id(streams, stream, module.id, BINDING_BINARY | binary);
    }
    return true;
}

static uint32_t code_of(struct streams *streams, const struct code_record *record)
{
    struct code_definition code = {
        .name = string_pool_bytes(streams->strings, record->name),
        .module = string_pool_bytes(streams->strings, record->module),
        .file = string_pool_bytes(streams->strings, record->file),
        .line = record->line,
        .is_event = !record->size,
        .offsets_are_lines = record->offsets_are_lines,
    };
    uint64_t key[] = {(uintptr_t)code.name,
                      (uintptr_t)code.module,
                      (uintptr_t)code.file,
                      code.line,
                      code.is_event | code.offsets_are_lines << 1,
                      block_checksum(record->lines)};
    uint32_t number = intern(&streams->code_index, key, sizeof key);
    if (number == streams->code.count) {
        code.lines = copy_of(streams, record->lines);
        ARRAY_PUSH(&streams->code, code);
    }
    return number;
}

static bool define_code(struct streams *streams, uint32_t stream, const struct record *record)
{
    struct code_record code;
    if (!record_get_code(record, &code))
        return false;
    if (!code.id) {
        ARRAY_PUSH(&streams->ranges,
                   ((struct code_range){stream, code_of(streams, &code), code.address, code.size}));
    } else if (!streams_binding(streams, stream, code.id)) {
        bind_id(streams, stream, code.id, BINDING_CODE | code_of(streams, &code));
    }
    return true;
}

/* Only a recorder writes stream 0. A profiled program must not name another program's code. */
static bool define_names(struct streams *streams, uint32_t stream, const struct record *record,
                         const char *store)
{
    if (store || streams->streams.items[stream].id)
        return true;
    struct names_record names;
    if (!record_get_names(&(struct record){record->type, copy_of(streams, record->whole)}, &names))
        return false;
    ARRAY_PUSH(&streams->names, names);
    return true;
}

bool streams_define(struct streams *streams, uint32_t stream, const struct record *record,
                    const char *store)
{
    switch (record->type) {
    case RECORD_PROCESS:
        return define_process(streams, &streams->streams.items[stream], record);
    case RECORD_THREAD:
        return define_thread(streams, stream, record);
    case RECORD_LABELS:
        return define_labels(streams, stream, record);
    case RECORD_MODULE:
        return define_module(streams, stream, record, store);
    case RECORD_NAMES:
        return define_names(streams, stream, record, store);
    case RECORD_CODE:
        return define_code(streams, stream, record);
    default:
        return true;
    }
}

struct sample streams_startup(struct streams *streams, uint32_t stream)
{
    static const uint64_t frame = FRAME_HAS_ID | (uint64_t)FRAME_ID_MAX << 32;
    struct code_record code = {.name = bytes_of_text("[exec and loader]", SIZE_MAX),
                               .module = bytes_of_text("[start-up]", SIZE_MAX)};
    bind_id(streams, stream, frame_id(frame), BINDING_CODE | code_of(streams, &code));

    const struct stream *owner = &streams->streams.items[stream];
    if (!owner->main_thread) {
        uint32_t number = streams_thread(streams, stream, STARTUP_ID);
        streams->threads.items[number] =
            (struct stream_thread){stream, owner->process.pid, owner->process.name, false};
    }
    return (struct sample){.time = owner->process.start_time,
                           .thread = owner->main_thread ?: STARTUP_ID,
                           .labels = STARTUP_ID,
                           .depth = 1,
                           .frames = &frame};
}

void streams_name_stack(struct streams *streams, uint32_t stream, struct sample *sample)
{
    static const uint64_t frame = FRAME_HAS_ID | (uint64_t)(FRAME_ID_MAX - 1) << 32;
    struct code_record code = {.name = bytes_of_text("[stack not in the input]", SIZE_MAX),
                               .module = bytes_of_text("[unknown]", SIZE_MAX)};
    bind_id(streams, stream, frame_id(frame), BINDING_CODE | code_of(streams, &code));
    sample->depth = 1;
    sample->frames = &frame;
}

void streams_free(struct streams *streams)
{
    for (size_t i = 0; i < streams->copies.count; i++)
        free(streams->copies.items[i]);
    free(streams->copies.items);
    for (size_t i = 0; i < streams->streams.count; i++)
        free(streams->streams.items[i].binaries.items);
    free(streams->streams.items);
    free(streams->threads.items);
    free(streams->label_sets.items);
    free(streams->binaries.items);
    free(streams->code.items);
    free(streams->ranges.items);
    free(streams->names.items);
    free(streams->bindings.items);
    intern_free(&streams->stream_index);
    intern_free(&streams->thread_index);
    intern_free(&streams->label_index);
    intern_free(&streams->label_pairs);
    intern_free(&streams->binary_index);
    intern_free(&streams->code_index);
    intern_free(&streams->page_index);
}
