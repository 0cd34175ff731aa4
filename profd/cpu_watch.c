#include "profd/cpu_watch.h"

#include "format/shared_memory.h"
#include "profd/clock.h"

#include <sys/param.h>

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

/* How long a client must be silent before its clock is read. A busy one sends more often. */
#define SILENCE (32 * TICK)
/* An idle process is read ever less often, up to this. */
#define INTERVAL_MAX (8 * SILENCE)
/*
 * A process's clock vanishes when its parent reaps it, and the CPU time since the last reading is
 * then lost. To keep that loss small, a dormant process is read at intervals of its CPU time so
 * far, divided by this.
 */
#define DORMANT_PARTS 64
/* Even a healthy sampler lags the CPU clock, by up to a sample for each thread. */
#define USUAL_LAG_SAMPLES 4

struct cpu_watch cpu_watch_new(uint32_t pid, uint64_t origin)
{
    struct cpu_watch watch = {.due_at = NO_DEADLINE, .interval = SILENCE, .origin = origin};
    if (pid && origin != NO_CPU_CLOCK_ORIGIN && !clock_getcpuclockid(pid, &watch.clock))
        watch.due_at = next_tick(steady_time() + SILENCE);
    return watch;
}

void cpu_watch_stop(struct cpu_watch *watch)
{
    watch->due_at = NO_DEADLINE;
}

void cpu_watch_postpone(struct cpu_watch *watch, const struct stream *stream, uint64_t now)
{
    if (watch->due_at == NO_DEADLINE)
        return;
    watch->interval = stream_is_dormant(stream) ? TICK : SILENCE;
    watch->due_at = next_tick(now + watch->interval);
}

/* False if the stream's account was right already, or the process has gone. */
static bool update_tally(struct cpu_watch *watch, struct stream *stream)
{
    struct timespec clock;
    if (clock_gettime(watch->clock, &clock)) {
        cpu_watch_stop(watch);
        return false;
    }
    uint64_t reading = clock.tv_sec * NANOSECONDS_PER_SECOND + clock.tv_nsec;
    uint64_t cpu_time = reading - MIN(watch->origin, reading);
    uint64_t lag =
        USUAL_LAG_SAMPLES * NANOSECONDS_PER_SECOND / MAX(stream_process(stream).frequency, 1);
    return stream_take_cpu_time(stream, cpu_time, stream_is_dormant(stream) ? 0 : lag);
}

bool cpu_watch_read(struct cpu_watch *watch, struct stream *stream, uint64_t now)
{
    bool changed = update_tally(watch, stream);
    if (watch->due_at == NO_DEADLINE)
        return false;
    uint64_t part = stream->tally.counters[COUNTER_CPU_NANOSECONDS] / 1000 / DORMANT_PARTS;
    if (!changed)
        watch->interval = MIN(2 * watch->interval, INTERVAL_MAX);
    else if (stream_is_dormant(stream))
        watch->interval = next_tick(MIN(part + 1, SILENCE));
    else
        watch->interval = SILENCE;
    /* A multiple of the interval, so that all idle processes share one wake-up. */
    watch->due_at = roundup(now + 1, watch->interval);
    return changed;
}

void cpu_watch_finish(struct cpu_watch *watch, struct stream *stream)
{
    /* Any other stream reports as it ends, and after an exec the clock is the next stream's. */
    if (watch->due_at != NO_DEADLINE && stream_is_dormant(stream))
        update_tally(watch, stream);
    cpu_watch_stop(watch);
}
