/*
 * A client's shared memory, which it changes between salvages. The input is a run of changes, each
 * an offset in the memory and a string to put there.
 */
#include "tests/fuzz/checked_collector.h"
#include "tests/fuzz/target.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define SLOT_SIZE   4096
#define SLOT_COUNT  2
#define CHANGES_MAX 32

static int open_session(struct session *session)
{
    int memfd = memfd_create("rings", MFD_ALLOW_SEALING);
    assert(!ftruncate(memfd, shared_slot_offset(SLOT_SIZE, SLOT_COUNT)));
    assert(!fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW));

    uint8_t payload[64];
    struct writer writer = writer_over(payload, sizeof payload);
    writer_put(&writer, &(struct hello){SLOT_SIZE, SLOT_COUNT}, sizeof(struct hello));
    record_put_process(&writer, &(struct process_record){0});
    struct message hello = {.header = {.type = BLOCK_HELLO, .stream = 1},
                            .payload = writer_bytes(&writer),
                            .descriptors = {memfd},
                            .descriptor_count = 1};
    assert(!session_open(session, checked_collector(), TRUE_PEER, &hello));
    return memfd;
}

static void salvage(struct session *session)
{
    while (!rings_salvage(&session->rings, &session->stream, -1))
        continue;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct session session;
    int memfd = open_session(&session);
    struct cursor input = cursor_over(bytes_of(data, size));
    for (int change = 0; input.left && change < CHANGES_MAX; change++) {
        off_t offset = cursor_fixed(&input, 2);
        struct bytes bytes = cursor_string(&input);
        if (pwrite(memfd, bytes.data, bytes.size, offset) < 0)
            break;
        salvage(&session);
        uint64_t samples = session.stream.samples;
        salvage(&session);
        assert(session.stream.samples == samples);
        session_commit(&session);
    }
    checked_close(&session);
    return 0;
}
