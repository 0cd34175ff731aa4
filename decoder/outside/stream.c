#include "decoder/outside/stream.h"

#include "decoder/outside/kernel/clock.h"
#include "format/block.h"
#include "format/record_decode.h"
#include "format/shared_memory.h"
#include "unwind/rule_cache.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define FIRST_CODE_ID     (RULE_CACHE_ID_MAX + 1)
#define SEND_BUFFER_SIZE  (4 << 20)
#define SHORT_RECORD_SIZE 2048

void uplink_init(struct uplink *uplink, const struct files *files)
{
    *uplink = (struct uplink){
        .socket = -1,
        .clock_offset = clock_nanoseconds(CLOCK_REALTIME) - monotonic_now(),
        .files = files,
    };
}

bool uplink_connect(struct uplink *uplink)
{
    if (uplink->socket >= 0)
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", uplink->path);
    uplink->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    /* While we wait for profd, the kernel's rings fill. */
    setsockopt(uplink->socket, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_SIZE}, sizeof(int));
    return !getentropy(&uplink->next_stream, sizeof uplink->next_stream) &&
           !connect(uplink->socket, (struct sockaddr *)&address, sizeof address);
}

void uplink_close(struct uplink *uplink)
{
    if (uplink->socket >= 0)
        close(uplink->socket);
    intern_free(&uplink->code);
}

uint64_t uplink_time(const struct uplink *uplink, int64_t time)
{
    return (time + uplink->clock_offset) / NS_PER_US;
}

uint32_t uplink_code_id(struct uplink *uplink, struct code_record code)
{
    static uint8_t buffer[RECORD_SIZE_MAX];
    struct writer record = writer_over(buffer, sizeof buffer);
    code.id = 0;
    record_put_code(&record, &code);
    return FIRST_CODE_ID + intern(&uplink->code, buffer, record.size);
}

uint64_t uplink_name_frame(struct uplink *uplink, const char *name, const char *module)
{
    struct code_record code = {.name = bytes_of_text(name, SHORT_RECORD_SIZE),
                               .module = bytes_of_text(module, SHORT_RECORD_SIZE)};
    return frame_make(uplink_code_id(uplink, code), 0);
}

/* If profd has died, the recorder learns that from its exit status. */
static void send_with_file(const struct uplink *uplink, struct block_header header,
                           struct bytes payload, int file)
{
    block_seal(&header, payload);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)payload.data, payload.size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof file)];
    } control = {.room = ""};
    if (file >= 0) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &file, sizeof file);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    while (sendmsg(uplink->socket, &message, MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
}

static void send_block(const struct uplink *uplink, struct block_header header,
                       struct bytes payload)
{
    send_with_file(uplink, header, payload, -1);
}

void stream_open(struct uplink *uplink, struct outside_stream *stream,
                 const struct process_record *process)
{
    uint8_t buffer[SHORT_RECORD_SIZE];
    struct writer hello = writer_over(buffer, sizeof buffer);
    writer_put(&hello, &(struct hello){0}, sizeof(struct hello));
    record_put_process(&hello, process);
    size_t size = hello.size - sizeof(struct hello);
    memcpy(ARRAY_EXTEND(&stream->process_record, size), buffer + sizeof(struct hello), size);
    stream->id = (uplink->next_stream += 2) | 1;
    send_block(uplink, (struct block_header){.type = BLOCK_HELLO, .stream = stream->id},
               writer_bytes(&hello));
}

static void send_batch(const struct uplink *uplink, struct outside_stream *stream)
{
    struct block_header header = {
        .type = BLOCK_RAW, .stream = stream->id, .sequence = stream->sent};
    if (stream->batch.size)
        send_block(uplink, header, writer_bytes(&stream->batch));
    stream->sent += stream->batch.size;
    free(stream->batch.data);
    stream->batch = (struct writer){0};
    intern_free(&stream->defined);
}

/* Whether the batch lacks this definition, which it is then taken to have. */
static bool is_new(struct outside_stream *stream, enum record_type type, uint64_t id)
{
    uint64_t key = id << 8 | type;
    uint32_t count = intern_count(&stream->defined);
    return intern(&stream->defined, &key, sizeof key) == count;
}

/* The file goes along once, so that its code can be named when its path leads elsewhere. */
static bool define_module(const struct uplink *uplink, struct outside_stream *stream, uint32_t id,
                          const struct modules *modules)
{
    struct code_file *file = uplink->files->by_id.items[id - 1];
    struct module_record record = file->record;
    record.address = record.link_address;
    for (size_t i = 0; i < modules->loaded.count; i++) {
        if (modules->loaded.items[i].file == file)
            record.address = modules->loaded.items[i].start;
    }
    size_t start = stream->batch.size;
    if (!record_put_module(&stream->batch, &record))
        return false;
    if (!file->was_sent && file->descriptor >= 0)
        send_with_file(uplink, (struct block_header){.type = BLOCK_BINARIES, .stream = stream->id},
                       bytes_of(stream->batch.data + start, stream->batch.size - start),
                       file->descriptor);
    file->was_sent = true;
    return true;
}

static bool define_code(const struct uplink *uplink, struct writer *batch, uint32_t id)
{
    struct record record = {RECORD_CODE, intern_key(&uplink->code, id - FIRST_CODE_ID)};
    struct code_record code;
    if (!record.whole.size || !record_get_code(&record, &code))
        return true;
    code.id = id;
    return record_put_code(batch, &code);
}

/* False if any did not fit. */
static bool define_frames(const struct uplink *uplink, struct outside_stream *stream,
                          const struct modules *modules, const struct sample *sample)
{
    bool all_fit = true;
    for (uint32_t i = 0, previous = 0; i < sample->depth; i++) {
        uint32_t id = frame_id(sample->frames[i]);
        if (id && id != previous && is_new(stream, RECORD_CODE, id))
            all_fit &= id < FIRST_CODE_ID ? define_module(uplink, stream, id, modules)
                                          : define_code(uplink, &stream->batch, id);
        previous = id;
    }
    return all_fit;
}

static bool define_identity(struct outside_stream *stream, const struct outside_sample *given,
                            struct sample *sample)
{
    struct bytes name = bytes_of_text(given->thread_name, TASK_NAME_SIZE);
    uint8_t key[sizeof(uint64_t) + TASK_NAME_SIZE];
    struct writer thread = writer_over(key, sizeof key);
    writer_fixed(&thread, (uint64_t)given->tid << 8, sizeof(uint64_t)); /* no label set starts so */
    writer_put(&thread, name.data, name.size);
    sample->thread = intern(&stream->identities, key, thread.size) + 1;
    if (given->labels.size)
        sample->labels = intern(&stream->identities, given->labels.data, given->labels.size) + 1;
    return (!is_new(stream, RECORD_THREAD, sample->thread) ||
            record_put_thread(&stream->batch,
                              &(struct thread_record){sample->thread, given->tid, name})) &&
           (!sample->labels || !is_new(stream, RECORD_LABELS, sample->labels) ||
            record_put_labels(&stream->batch,
                              &(struct labels_record){sample->labels, given->labels}));
}

/* An empty batch always takes the sample, if need be without some of its definitions. */
static bool try_to_add(const struct uplink *uplink, struct outside_stream *stream,
                       const struct modules *modules, const struct outside_sample *given)
{
    struct sample sample = {.ordinal = stream->ordinal,
                            .time = uplink_time(uplink, given->time),
                            .metric = METRIC_TIME,
                            .flags = given->flags,
                            .value = given->value,
                            .depth = given->depth,
                            .frames = given->frames};
    struct writer *batch = &stream->batch;
    size_t room = BLOCK_MESSAGE_MAX - sample_size_max(sample.depth);
    bool is_first = !batch->size;
    if (batch->size > room)
        return false;
    if (is_first) {
        *batch = writer_over(allocated(malloc(BLOCK_MESSAGE_MAX)), room);
        writer_put(batch, stream->process_record.items, stream->process_record.count);
    }
    batch->capacity = room;
    bool all_fit = define_identity(stream, given, &sample);
    all_fit &= define_frames(uplink, stream, modules, &sample);
    batch->capacity = BLOCK_MESSAGE_MAX;
    return (all_fit || is_first) && record_put_sample(batch, &sample);
}

void stream_add(struct uplink *uplink, struct outside_stream *stream, const struct modules *modules,
                const struct outside_sample *sample)
{
    if (!try_to_add(uplink, stream, modules, sample)) {
        send_batch(uplink, stream);
        try_to_add(uplink, stream, modules, sample);
    }
    stream->ordinal++;
}

void stream_count(struct outside_stream *stream, enum counter counter, uint64_t value)
{
    if (value > stream->tally.counters[counter]) {
        stream->tally.counters[counter] = value;
        stream->has_new_tally = true;
    }
}

void stream_flush(struct uplink *uplink, struct outside_stream *stream, int64_t now)
{
    if (!stream->id)
        return;
    send_batch(uplink, stream);
    if (!stream->has_new_tally)
        return;
    uint8_t buffer[SHORT_RECORD_SIZE];
    struct writer record = writer_over(buffer, sizeof buffer);
    stream->tally.time = uplink_time(uplink, now);
    stream->has_new_tally = false;
    record_put_tally(&record, &stream->tally);
    send_block(uplink, (struct block_header){.type = BLOCK_LOOSE, .stream = stream->id},
               writer_bytes(&record));
}

void stream_close(struct uplink *uplink, struct outside_stream *stream, int64_t now)
{
    stream_flush(uplink, stream, now);
    if (stream->id)
        send_block(uplink, (struct block_header){.type = BLOCK_GOODBYE, .stream = stream->id},
                   bytes_of("", 0));
    free(stream->process_record.items);
    intern_free(&stream->identities);
}
