#include "libprof/signal/sink.h"

#include "libprof/signal/destination.h"
#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/probes.h"
#include "libprof/signal/say.h"
#include "libprof/signal/sharing.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

#define BACK_OFF_FIRST (10 * MILLISECOND)
#define BACK_OFF_MAX   SECOND

_Atomic bool sink_lock;

static struct {
    struct descriptor descriptor;
    _Atomic bool connected;
    _Atomic bool tried;
    bool complained;
    uint32_t generation;
    int error;
    int64_t back_off;
    int64_t retry_at;
} sink;

static bool to_file(void)
{
    return sampler.settings.output[0];
}

struct writer sink_scratch(void)
{
    static uint8_t scratch[16u << 10];
    return writer_over(scratch, sizeof scratch);
}

static void complain(int error)
{
    const struct settings *settings = &sampler.settings;
    if (to_file())
        SAY("cannot write ", output_path(), ": ",
            error == -ESPIPE ? "it is not a regular file" : error_text(error));
    else if (error == -EPERM)
        SAY(settings->socket, " belongs to another user and is not used; ",
            "PROF_SOCKET_OWNER=UID would trust it");
    else if (settings->default_socket || settings->debug)
        SAY("no profd answers at ", settings->socket, " (", error_text(error),
            "); start one, or set PROF_OUTPUT=FILE");
    else
        return;
    sink.complained = true;
}

static void fail(int error)
{
    descriptor_close(&sink.descriptor);
    sink.connected = false;
    sink.error = error;
    /* The first retry is free, since a profd that went away may have been replaced. */
    sink.retry_at = clock_read(CLOCK_MONOTONIC) + sink.back_off;
    sink.back_off = SMALLER(LARGER(sink.back_off * 2, BACK_OFF_FIRST), BACK_OFF_MAX);
}

static long send_message(struct iovec parts[static 2], const int *fds, size_t fd_count)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(BINARIES_MESSAGE_MAX * sizeof(int))];
    } control = {.space = {0}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    if (fd_count) {
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof *fds);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.space + CMSG_LEN(0), fds, fd_count * sizeof *fds);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof *fds);
    }
    return KERNEL(sendmsg, sink.descriptor.number, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool sink_send(struct block_header header, struct bytes payload, const int *fds, size_t fd_count)
{
    header.stream = sampler.run.stream;
    block_seal(&header, payload);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)payload.data, payload.size}};
    long sent = !descriptor_intact(&sink.descriptor) ? -EBADF
                : to_file()                          ? output_append(&sink.descriptor, parts)
                                                     : send_message(parts, fds, fd_count);
    if (sent >= 0) {
        if (header.type == BLOCK_RAW)
            sink.back_off = 0;
        return true;
    }
    if (sent == -EAGAIN || sent == -ENOBUFS || sent == -ENOMEM || sent == -ETOOMANYREFS)
        return false;
    fail(sent);
    if (to_file() && sent != -EBADF && !sink.complained)
        complain(sent);
    return false;
}

static bool introduce(void)
{
    struct writer writer = sink_scratch();
    int memfd = -1;
    if (!to_file()) {
        struct hello hello;
        memfd = sharing_offer(&hello);
        writer_put(&writer, &hello, sizeof hello);
    }
    run_put_process(&writer);
    struct block_header header = {.type = to_file() ? BLOCK_LOOSE : BLOCK_HELLO};
    return sink_send(header, writer_bytes(&writer), &memfd, memfd >= 0);
}

int sink_ready(bool insistent)
{
    if (sink.connected && descriptor_intact(&sink.descriptor) && !sharing_lost())
        return 0;
    if (!sink.connected && !insistent && clock_read(CLOCK_MONOTONIC) < sink.retry_at)
        return sink.error;
    sink.tried = true;
    descriptor_close(&sink.descriptor);
    int result = to_file() ? output_open(&sink.descriptor) : profd_connect(&sink.descriptor);
    if (result) {
        fail(result);
        if (!sink.complained)
            complain(result);
        return result;
    }
    if (!introduce()) {
        if (sink.descriptor.held)
            fail(-EAGAIN);
        return sink.error;
    }
    sink.connected = true;
    sink.generation++;
    const char *path = to_file() ? output_path() : sampler.settings.socket;
    PROBE(CONNECT, sampler.pid, path);
    SAY_DEBUG(to_file() ? "writing " : "connected to ", path);
    return 0;
}

uint32_t sink_generation(void)
{
    return sink.generation;
}

bool sink_tried(void)
{
    return sink.tried;
}

bool sink_connected(void)
{
    return sink.connected;
}

bool sink_drained(void)
{
    int unread = 1;
    KERNEL(ioctl, sink.descriptor.number, (long)TIOCOUTQ, &unread);
    return unread == 0;
}

void sink_close(void)
{
    descriptor_close(&sink.descriptor);
    sink.connected = sink.tried = false;
    sink.back_off = sink.retry_at = 0;
}
