#include "libprof/signal/output/news.h"

#include "libprof/signal/modules/interpreter.h"
#include "libprof/signal/os/kernel.h"
#include "libprof/signal/output/binaries.h"
#include "libprof/signal/output/destination.h"
#include "libprof/signal/output/jit_names.h"
#include "libprof/signal/output/sharing.h"
#include "libprof/signal/output/sink.h"
#include "libprof/signal/run/run.h"

#define BALANCE_INTERVAL SECOND

/* What the sink has been told since it was last opened. */
static struct news {
    uint32_t sink_generation;
    uint32_t metrics;
    size_t runtime_size;
    uint32_t obstacles; /* a bit for each kind */
    struct tally_record tally;
} told;

static bool send_changes(bool even_if_none)
{
    if (told.sink_generation != sink_generation())
        told = (struct news){.sink_generation = sink_generation()};
    struct news now = told;
    struct writer writer = sink_scratch();
    /* A labels record with the id 0 is for the start-up, which has no thread. */
    struct labels_record labels = {0, bytes_of(settings.labels, settings.labels_size)};
    if (!told.tally.time && labels.pairs.size)
        record_put_labels(&writer, &labels);
    now.metrics = process_description.metrics;
    now.runtime_size = process_description.runtime_size;
    if (now.metrics != told.metrics || now.runtime_size != told.runtime_size)
        run_put_process(&writer);

    now.tally.time = record_time();
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        now.tally.counters[i] = run_counter(i);
    if (even_if_none ||
        memcmp(now.tally.counters, told.tally.counters, sizeof now.tally.counters) != 0)
        record_put_tally(&writer, &now.tally);

    if (own_interpreter && !own_interpreter->python.is_known)
        run_note_obstacle(OBSTACLE_PYTHON_VERSION, (int)own_interpreter->python.minor);
    for (uint32_t kind = 0; kind < OBSTACLE_COUNT; kind++) {
        struct obstacle_record obstacle;
        if (!(told.obstacles & 1u << kind) && run_obstacle(kind, &obstacle)) {
            record_put_obstacle(&writer, &obstacle);
            now.obstacles |= 1u << kind;
        }
    }
    if (writer.size &&
        !sink_send((struct block_header){.type = BLOCK_LOOSE}, writer_bytes(&writer), -1))
        return false;
    told = now;
    return true;
}

static void balance_if_due(bool insistent)
{
    static int64_t due_at;
    int64_t now = clock_read(CLOCK_MONOTONIC_COARSE);
    /* profd dates a new CPU reading by the tally that carries it, so one must not be sent stale. */
    if (insistent || now >= due_at || !sink_connected() ||
        told.sink_generation != sink_generation() ||
        told.tally.counters[COUNTER_CPU_NANOSECONDS] != run_counter(COUNTER_CPU_NANOSECONDS)) {
        run_balance();
        due_at = now + BALANCE_INTERVAL;
    }
}

bool news_send(bool insistent)
{
    balance_if_due(insistent);
    sharing_publish_counters();
    /* Only sending shows that profd has gone, and its successor should have the memfd. */
    if (insistent && !destination_is_file() && sink_connected())
        send_changes(true);
    if (sink_ready(insistent))
        return false;
    binaries_send(insistent);
    jit_names_send(insistent);
    return send_changes(false);
}
