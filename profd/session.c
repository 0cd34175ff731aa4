#include "profd/session.h"

#include "profd/log.h"

const char *session_open(struct session *session, struct collector *collector, struct peer peer,
                         struct message *hello)
{
    if (hello->header.type != BLOCK_HELLO)
        return "it did not begin with a hello";
    struct cursor payload = cursor_over(hello->payload);
    struct hello geometry;
    geometry.slot_size = cursor_fixed(&payload, sizeof geometry.slot_size);
    geometry.slot_count = cursor_fixed(&payload, sizeof geometry.slot_count);
    struct record process;
    if (!record_next(&payload, &process) || !hello->header.stream || hello->descriptor_count > 1)
        return "its hello is malformed";

    uint64_t origin = cursor_fixed(&payload, sizeof origin);
    session->cpu_clock_origin = payload.failed ? NO_CPU_CLOCK_ORIGIN : origin;

    int memfd = hello->descriptor_count ? hello->descriptors[0] : -1;
    const char *refusal = rings_open(&session->rings, geometry, memfd);
    if (refusal)
        return refusal;
    session->claimed_id = hello->header.stream;
    if (!stream_open(&session->stream, collector, peer, session->claimed_id, &process))
        return "its hello is malformed";
    hello->descriptor_count = 0;
    struct shared_requests requests;
    if (rings_read_requests(&session->rings, &requests))
        rings_request(&session->rings, offsetof(struct shared_requests, block_version),
                      BLOCK_VERSION_DELTAS);
    return NULL;
}

struct peer session_claimed_peer(const struct message *hello)
{
    struct cursor payload = cursor_over(hello->payload);
    cursor_take(&payload, sizeof(struct hello));
    struct record record;
    struct process_record process = {0};
    if (record_next(&payload, &record))
        record_get_process(&record, &process);
    return (struct peer){process.pid, process.uid};
}

static bool take_perf_map(struct stream *stream, struct message *message)
{
    if (message->descriptor_count != 1)
        return false;
    struct perf_map_index *map =
        perf_map_index_open(message->descriptors[0], &stream->collector->perf_map_lines);
    if (map) {
        message->descriptors[0] = -1;
        jit_frames_set_map(&stream->jit, map);
    }
    return map;
}

void session_take(struct session *session, struct message *message)
{
    struct stream *stream = &session->stream;
    /* A program that overwrote its ring by mistake still has good samples to come. */
    bool whole = true;
    if (message->header.type == BLOCK_RAW)
        whole = rings_take(&session->rings, stream, &message->header, message->payload);
    else if (message->header.type == BLOCK_LOOSE)
        whole = stream_take_loose(stream, message->payload);
    else if (message->header.type == BLOCK_PERF_MAP)
        whole = take_perf_map(stream, message);
    if (!whole) {
        stream->collector->totals.malformed_blocks++;
        log_sparingly("pid %u of uid %u sent a malformed block", stream->peer.pid,
                      stream->peer.uid);
    }
}

bool session_gather(struct session *session, int socket)
{
    struct perf_map_index *map = session->stream.jit.map;
    return (!map || perf_map_index_update(map)) &&
           rings_salvage(&session->rings, &session->stream, socket);
}

void session_commit(struct session *session)
{
    stream_flush(&session->stream);
    stream_flush_late_names(&session->stream);
    rings_acknowledge(&session->rings);
}

void session_close(struct session *session)
{
    session_commit(session);
    rings_close(&session->rings, session->stream.collector);
    stream_close(&session->stream);
}
