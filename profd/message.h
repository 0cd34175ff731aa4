/* A block on the socket, with the descriptors that came with it. */
#ifndef PROFD_MESSAGE_H
#define PROFD_MESSAGE_H

#include "format/block.h"
#include "format/shared_memory.h"

/* As the kernel has it. `pid` is 0 for a process outside profd's pid namespace. */
struct peer {
    uint32_t pid;
    uint32_t uid;
};

struct message {
    struct block_header header;
    struct bytes payload;
    /* Whoever keeps one puts -1 in its place. */
    int descriptors[BINARIES_MESSAGE_MAX];
    size_t descriptor_count;
    struct peer sender; /* with its real uid */
    size_t size;        /* as it was sent */
};

enum reception {
    RECEIVED_MESSAGE,
    RECEIVED_NOTHING,
    RECEIVED_END,
    RECEIVED_GARBAGE
};

/* Has the kernel name the sender of each message. */
void message_ask_for_senders(int socket);

/* The sizes of all messages that wait to be received. */
size_t message_bytes_waiting(int socket);

/* Never waits. The payload is valid until the next call. Release the message in every case. */
enum reception message_receive(int socket, struct message *message);

/* Sets the header and the payload, if the bytes are exactly one intact block. */
bool message_parse(struct bytes bytes, struct message *message);

/* Closes the descriptors that nobody kept. */
void message_release(struct message *message);

/* Sends the payload and the descriptors, or fails to. Never waits. */
void message_pass_on(int socket, const struct message *message);

/* Sends a block with no payload and one descriptor, or fails to. Never waits. */
void message_send(int socket, enum block_type type, int descriptor);

#endif
