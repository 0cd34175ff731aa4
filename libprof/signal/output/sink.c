#include "libprof/signal/output/sink.h"

#include "libprof/signal/os/lock.h"
#include "libprof/signal/os/probes.h"
#include "libprof/signal/os/say.h"
#include "libprof/signal/output/destination.h"
#include "libprof/signal/output/sharing.h"
#include "libprof/signal/run/run.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

#define BACK_OFF_FIRST (10 * MILLISECOND)
#define BACK_OFF_MAX   SECOND

_Atomic bool sink_lock;

static struct {
    struct descriptor descriptor;
    _Atomic bool connected; /* this stream has been introduced on the descriptor */
    _Atomic bool tried;
    bool complained;
    uint32_t generation;
    int error;
    int64_t back_off;
    int64_t retry_at;
    int64_t connected_at;
} sink;

struct writer sink_scratch(void)
{
    static uint8_t scratch[16u << 10];
    return writer_over(scratch, sizeof scratch);
}

static void complain_once(int error)
{
    sink.complained = sink.complained || destination_explain(error);
}

static void back_off(int error)
{
    sink.connected = false;
    sink.error = error;
    /* The first retry is free, since a profd that went away may have been replaced. */
    sink.retry_at = clock_read(CLOCK_MONOTONIC) + sink.back_off;
    sink.back_off = SMALLER(LARGER(sink.back_off * 2, BACK_OFF_FIRST), BACK_OFF_MAX);
}

static long send_message(struct iovec parts[static 2], int fd)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof fd)];
    } control = {.space = {0}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.space + CMSG_LEN(0), &fd, sizeof fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return KERNEL(sendmsg, sink.descriptor.number, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool sink_send(struct block_header header, struct bytes payload, int fd)
{
    header.stream = run_stream();
    block_seal(&header, payload);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)payload.data, payload.size}};
    long sent = !descriptor_intact(&sink.descriptor) ? -EBADF
                : destination_is_file()              ? destination_append(&sink.descriptor, parts)
                                                     : send_message(parts, fd);
    if (sent >= 0) {
        if (header.type == BLOCK_RAW)
            sink.back_off = 0;
        return true;
    }
    if (sent == -EAGAIN || sent == -ENOBUFS || sent == -ENOMEM || sent == -ETOOMANYREFS)
        return false;
    descriptor_close(&sink.descriptor);
    back_off(sent);
    if (destination_is_file() && sent != -EBADF)
        complain_once(sent);
    return false;
}

static bool introduce(void)
{
    struct writer writer = sink_scratch();
    int memfd = -1;
    if (!destination_is_file()) {
        struct hello hello;
        memfd = sharing_offer(&hello);
        writer_put(&writer, &hello, sizeof hello);
    }
    run_put_process(&writer);
    if (!destination_is_file())
        writer_fixed(&writer, run_cpu_origin(), sizeof(uint64_t));
    struct block_header header = {.type = destination_is_file() ? BLOCK_LOOSE : BLOCK_HELLO};
    return sink_send(header, writer_bytes(&writer), memfd);
}

/*
 * A worker may have changed its user or its root, or have no descriptor to spare. It then goes on
 * with the descriptor that it has, which its parent may be using too.
 */
static int reopen(void)
{
    struct descriptor fresh = {0};
    int result = destination_open(&fresh);
    if (!result) {
        if (fresh.number != sink.descriptor.number)
            descriptor_close(&sink.descriptor);
        sink.descriptor = fresh;
    }
    return result;
}

int sink_ready(bool insistent)
{
    if (sink.connected && descriptor_intact(&sink.descriptor) && !sharing_lost())
        return 0;
    if (!sink.connected && !insistent && clock_read(CLOCK_MONOTONIC) < sink.retry_at)
        return sink.error;
    sink.tried = true;
    int result = reopen();
    if (!descriptor_intact(&sink.descriptor) || !introduce()) {
        if (result)
            complain_once(result);
        /* A send that broke the sink has backed off already. */
        if (result || sink.descriptor.held)
            back_off(result ?: -EAGAIN);
        return sink.error;
    }
    sink.connected = true;
    sink.connected_at = clock_read(CLOCK_MONOTONIC_COARSE);
    sink.generation++;
    const char *path = destination_path();
    PROBE(CONNECT, run_pid(), path);
    if (settings.debug)
        SAY(destination_is_file() ? "writing " : "connected to ", path);
    return 0;
}

uint32_t sink_generation(void)
{
    return sink.generation;
}

int64_t sink_flush_interval(int64_t now)
{
    /* It grows slowly, since a program that closes our socket mostly does so as it starts. */
    bool may_wait = sink.connected && sharing_block_version() >= BLOCK_VERSION_DELTAS;
    int64_t interval = may_wait ? (now - sink.connected_at) / 2 : 0;
    return SMALLER(LARGER(interval, FLUSH_INTERVAL_MS * MILLISECOND),
                   SLOW_FLUSH_INTERVAL_MS * MILLISECOND);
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

static void forget_run(void)
{
    sink.connected = sink.tried = false;
    sink.back_off = sink.retry_at = 0;
}

void sink_close(void)
{
    /* A parent or a child may hold the same socket open. */
    if (sink.connected && !destination_is_file())
        sink_send((struct block_header){.type = BLOCK_GOODBYE}, bytes_of("", 0), -1);
    descriptor_close(&sink.descriptor);
    sharing_close(true);
    forget_run();
}

void sink_after_fork(void)
{
    unlock(&sink_lock);
    sharing_inherit_requests();
    sharing_close(false);
    forget_run();
}
