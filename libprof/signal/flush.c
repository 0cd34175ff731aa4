#include "libprof/signal/flush.h"

#include "libprof/signal/binaries.h"
#include "libprof/signal/os/probes.h"
#include "libprof/signal/os/text.h"
#include "libprof/signal/say.h"
#include "libprof/signal/sharing.h"
#include "libprof/signal/sink.h"
#include "libprof/signal/thread.h"

#define FLUSH_INTERVAL (FLUSH_INTERVAL_MS * MILLISECOND)
#define NOTE_SIZE_MAX  256

/* One that ends in a space is followed by the error. */
static const char *const refusal_texts[REFUSAL_COUNT] = {
    [REFUSED_PERF] = "The perf clock was refused, so some threads were sampled only at the "
                     "kernel's tick rate. perf_event_open: ",
    [REFUSED_BY_FILTER] = "The perf clock was not tried under a seccomp filter, so threads were "
                          "sampled only at the kernel's tick rate. PROF_PERF=always would try it.",
    [REFUSED_FOR_SIGNAL] = "The perf clock is not used with a real-time signal, so threads were "
                           "sampled only at the kernel's tick rate.",
    [REFUSED_BY_SANDBOX] = "A process was sampled only until it installed a seccomp filter, which "
                           "might have killed it for our calls. PROF_SECCOMP=sample would go on.",
    [REFUSED_TIMER] = "Some threads could not be sampled. timer_create: ",
    [REFUSED_MEMORY] = "Some threads could not be sampled. mmap: ",
    [REFUSED_MEMFD] = "The rings could not be shared with profd, so a process that was killed "
                      "lost its last samples. memfd_create: ",
};

/* What the sink has been told since it was last opened. */
struct news {
    uint32_t sink_generation;
    uint32_t metrics;
    size_t runtime_size;
    int refusals[REFUSAL_COUNT];
    struct tally_record tally;
};

static struct news told;

static void put_note(struct writer *writer, enum refusal refusal, int error)
{
    static char text[NOTE_SIZE_MAX];
    struct writer note = writer_over(text, sizeof text);
    text_put(&note, refusal_texts[refusal]);
    if (note.data[note.size - 1] == ' ')
        text_put(&note, error_text(error));
    record_put_note(writer, &(struct note_record){record_time(), writer_bytes(&note)});
    if (text_end(&note))
        SAY_DEBUG(text);
}

static bool send_news(bool even_if_none)
{
    if (told.sink_generation != sink_generation())
        told = (struct news){.sink_generation = sink_generation()};
    struct news now = {told.sink_generation, sampler.metrics, sampler.runtime_size, {0}, {0}};
    struct writer writer = sink_scratch();
    if (now.metrics != told.metrics || now.runtime_size != told.runtime_size)
        run_put_process(&writer);
    for (size_t i = 0; i < REFUSAL_COUNT; i++) {
        now.refusals[i] = sampler.run.refusals[i];
        if (now.refusals[i] && !told.refusals[i])
            put_note(&writer, i, now.refusals[i]);
    }
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        now.tally.counters[i] = sampler.run.counters[i];
    now.tally.time = record_time();
    if (even_if_none ||
        memcmp(now.tally.counters, told.tally.counters, sizeof now.tally.counters) != 0)
        record_put_tally(&writer, &now.tally);
    if (writer.size &&
        !sink_send((struct block_header){.type = BLOCK_LOOSE}, writer_bytes(&writer), NULL, 0))
        return false;
    told = now;
    return true;
}

bool flush_news(bool insistent)
{
    /* Only sending shows that profd has gone, and its successor should have the memfd. */
    bool probe = insistent && !sampler.settings.output[0];
    if (probe && sink_connected())
        send_news(true);
    if (sink_ready(insistent))
        return false;
    binaries_send(insistent);
    sharing_publish_counters();
    return send_news(false);
}

bool flush_ring(struct thread *thread)
{
    struct ring *ring = &thread->ring;
    struct outbox *outbox = &thread->outbox;
    if (!ring->control)
        return true;
    sharing_admit(ring, thread->index, &outbox->memfd_generation);
    if (outbox->sink_generation != sink_generation() && !sampler.settings.output[0])
        ring_rewind(ring);
    outbox->sink_generation = sink_generation();
    while (ring->sent != ring->head) {
        struct bytes batch = ring_unsent_batch(ring);
        struct block_header header = {
            .type = BLOCK_RAW, .ring = thread->index, .sequence = ring->sent};
        if (!sink_connected() || !sink_send(header, batch, NULL, 0))
            return false;
        ring_mark_sent(ring, batch.size);
        PROBE(FLUSH, thread->index, batch.size);
    }
    thread->batch.open = false;
    outbox->unsent_since = 0;
    return true;
}

/* A thread that has gone quiet, or has ended, takes no sample that could flush its ring. */
static void flush_quiet_rings(int64_t now)
{
    static int64_t due_at;
    if (now < due_at)
        return;
    due_at = now + FLUSH_INTERVAL;
    FOR_EACH_SLOT (thread) {
        int64_t since = thread->outbox.unsent_since;
        if (!since || now - since < FLUSH_INTERVAL || !try_lock(&thread->locked))
            continue;
        bool taken = flush_ring(thread);
        unlock(&thread->locked);
        if (!taken)
            return;
    }
}

void flush_if_due(struct thread *thread, bool batch_filled)
{
    struct outbox *outbox = &thread->outbox;
    int64_t now = clock_read(CLOCK_MONOTONIC_COARSE);
    if (!outbox->unsent_since)
        outbox->unsent_since = now;
    if (batch_filled || sampler.run.exiting)
        outbox->due_at = now;
    if (now < outbox->due_at || !try_lock(&sink_lock))
        return;
    outbox->due_at = now + FLUSH_INTERVAL;
    flush_news(false);
    bool was_connected = sink_connected();
    if (flush_ring(thread))
        flush_quiet_rings(now);
    else if (was_connected && !sink_connected())
        outbox->due_at = now;
    unlock(&sink_lock);
}
