#include "libprof/signal/threads/flush.h"

#include "libprof/signal/output/news.h"
#include "libprof/signal/output/sink.h"

/* Waiting longer with this much would save little time, and would take more of the ring. */
#define WORTH_SENDING (5u << 10)

static _Atomic bool every_sample;

static bool is_due(const struct outbox *outbox, int64_t now)
{
    return now >= outbox->due_at || every_sample ||
           (outbox->ring.head - outbox->ring.sent >= WORTH_SENDING &&
            now >= outbox->flushed_at + FLUSH_INTERVAL_MS * MILLISECOND);
}

/* A thread that has gone quiet, or has ended, takes no sample that could flush its ring. */
static void flush_quiet_rings(int64_t now, int64_t interval)
{
    static int64_t due_at;
    if (now < due_at)
        return;
    due_at = now + interval;
    FOR_EACH_SLOT (thread) {
        int64_t since = thread->outbox.unsent_since;
        if (!since || now - since < interval || !try_lock(&thread->locked))
            continue;
        bool taken = outbox_send(&thread->outbox, thread->index);
        unlock(&thread->locked);
        if (!taken)
            return;
    }
}

void flush_if_due(struct thread *thread)
{
    struct outbox *outbox = &thread->outbox;
    int64_t now = clock_read(CLOCK_MONOTONIC_COARSE);
    if (!outbox->unsent_since)
        outbox->unsent_since = now;
    if (!is_due(outbox, now) || !try_lock(&sink_lock))
        return;
    news_send(false);
    int64_t interval = sink_flush_interval(now);
    outbox->flushed_at = now;
    outbox->due_at = now + interval;
    bool was_connected = sink_connected();
    if (outbox_send(outbox, thread->index))
        flush_quiet_rings(now, interval);
    else if (was_connected && !sink_connected())
        outbox->due_at = now;
    unlock(&sink_lock);
}

bool flush_all(int64_t deadline)
{
    if (!lock_by(&sink_lock, deadline))
        return false;
    bool taken = news_send(true);
    unlock(&sink_lock);
    FOR_EACH_SLOT (thread) {
        bool locked = lock_by(&thread->locked, deadline);
        bool both_locked = locked && lock_by(&sink_lock, deadline);
        taken &= both_locked && outbox_send(&thread->outbox, thread->index);
        if (both_locked)
            unlock(&sink_lock);
        if (locked)
            unlock(&thread->locked);
    }
    return taken;
}

void flush_every_sample(bool wanted)
{
    every_sample = wanted;
}
