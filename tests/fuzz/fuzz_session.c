/* A client's messages, from its hello on. Each is a type, a ring, a sequence and a payload. */
#include "tests/fuzz/checked_collector.h"
#include "tests/fuzz/target.h"

static struct message next_message(struct cursor *input)
{
    struct message message = {.header.stream = 1};
    message.header.type = cursor_fixed(input, 1);
    message.header.ring = cursor_fixed(input, 2);
    message.header.sequence = cursor_varint(input);
    message.payload = cursor_string(input);
    return message;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct message message;
    if (message_parse(bytes_of(data, size), &message))
        assert(message.payload.size + sizeof message.header == size);

    struct cursor input = cursor_over(bytes_of(data, size));
    struct session session;
    message = next_message(&input);
    session_claimed_peer(&message);
    if (session_open(&session, checked_collector(), TRUE_PEER, &message))
        return 0;
    while (input.left) {
        message = next_message(&input);
        if (message.payload.size > BLOCK_MESSAGE_MAX)
            break;
        session_take(&session, &message);
        /* No message has type 0, so it stands for a disk that fills up or is cleared. */
        if (!message.header.type) {
            session_commit(&session);
            checked_disk_is_full = !checked_disk_is_full;
        }
    }
    checked_close(&session);
    return 0;
}
