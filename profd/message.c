#include "profd/message.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

bool message_parse(struct bytes bytes, struct message *message)
{
    struct block_header *header = &message->header;
    if (bytes.size < sizeof *header)
        return false;
    memcpy(header, bytes.data, sizeof *header);
    message->payload = bytes_of(bytes.data + sizeof *header, bytes.size - sizeof *header);
    return block_header_intact(header) && block_version_is_known(header) &&
           header->length == message->payload.size && header->length <= BLOCK_MESSAGE_MAX &&
           block_payload_intact(header, message->payload.data);
}

void message_ask_for_senders(int socket)
{
    setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
}

size_t message_bytes_waiting(int socket)
{
    int size = 0;
    ioctl(socket, FIONREAD, &size);
    return size;
}

/* False if no credentials came, which happens only at the end of the connection. */
static bool take_control(struct msghdr *parts, struct message *message)
{
    bool has_sender = false;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(parts); part; part = CMSG_NXTHDR(parts, part)) {
        if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS) {
            size_t count = (part->cmsg_len - CMSG_LEN(0)) / sizeof(int);
            message->descriptor_count = MIN(count, BINARIES_MESSAGE_MAX);
            memcpy(message->descriptors, CMSG_DATA(part), message->descriptor_count * sizeof(int));
        } else if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_CREDENTIALS) {
            struct ucred sender;
            memcpy(&sender, CMSG_DATA(part), sizeof sender);
            message->sender = (struct peer){sender.pid, sender.uid};
            has_sender = true;
        }
    }
    return has_sender;
}

enum reception message_receive(int socket, struct message *message)
{
    static uint8_t buffer[sizeof message->header + BLOCK_MESSAGE_MAX];
    /* The sender comes first, and the kernel closes any descriptors that do not fit after it. */
    _Alignas(struct cmsghdr) char
        control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof message->descriptors)];
    struct msghdr parts = {
        .msg_iov = &(struct iovec){buffer, sizeof buffer},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    *message = (struct message){.sender.uid = -1};
    ssize_t size = recvmsg(socket, &parts, MSG_DONTWAIT | MSG_CMSG_CLOEXEC | MSG_TRUNC);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? RECEIVED_NOTHING : RECEIVED_END;
    if (!take_control(&parts, message) && !size)
        return RECEIVED_END;
    message->size = size;
    bool whole = message->size <= sizeof buffer && message_parse(bytes_of(buffer, size), message);
    return whole ? RECEIVED_MESSAGE : RECEIVED_GARBAGE;
}

void message_release(struct message *message)
{
    for (size_t i = 0; i < message->descriptor_count; i++) {
        if (message->descriptors[i] >= 0)
            close(message->descriptors[i]);
    }
}

static void send_with_descriptors(int socket, struct bytes bytes, const int *descriptors,
                                  size_t count)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(BINARIES_MESSAGE_MAX * sizeof(int))] = {0};
    struct msghdr parts = {
        .msg_iov = &(struct iovec){(void *)bytes.data, bytes.size},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = CMSG_SPACE(count * sizeof(int)),
    };
    struct cmsghdr *rights = CMSG_FIRSTHDR(&parts);
    rights->cmsg_len = CMSG_LEN(count * sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), descriptors, count * sizeof(int));
    sendmsg(socket, &parts, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Its receiver would take an empty message for the end. */
void message_pass_on(int socket, const struct message *message)
{
    if (message->payload.size && message->descriptor_count)
        send_with_descriptors(socket, message->payload, message->descriptors,
                              message->descriptor_count);
}

void message_send(int socket, enum block_type type, int descriptor)
{
    struct block_header header = {.type = type};
    block_seal(&header, bytes_of("", 0));
    send_with_descriptors(socket, bytes_of(&header, sizeof header), &descriptor, 1);
}
