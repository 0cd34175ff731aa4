#include "libprof/signal/heap/levels.h"

#include "format/heap.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/os/machine.h"
#include "libprof/signal/os/tasks.h"
#include "libprof/signal/output/destination.h"
#include "libprof/signal/output/sink.h"
#include "libprof/signal/run/state.h"
#include "libprof/signal/threads/flush.h"

#define WRITE_INTERVAL    (FLUSH_INTERVAL_MS * MILLISECOND)
#define RESIDENT_INTERVAL (50 * MILLISECOND)
#define CHANGED_SITES_MAX 64  /* so that what is owed at exit fits in the ring */
#define PRECISION         128 /* a change of less than this part of the whole can wait */

/* A site takes some 30 bytes in a store, so snapshots add about 300 bytes a second. */
#define SNAPSHOT_INTERVAL_A_SITE (100 * MILLISECOND)
#define SNAPSHOT_INTERVAL_MIN    (2 * SECOND)
#define SNAPSHOT_SITES_A_TURN    256

struct levels *_Atomic process_levels;

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* With no `site` it has no stack, and the thread of the sample before. */
static bool put(struct levels *levels, const struct site *site, struct sample sample)
{
    struct outbox *outbox = &levels->slot->outbox;
    if (site)
        site_read(site, &levels->identity, &levels->stack);
    else
        levels->stack.trace.depth = levels->stack.trace.end = 0;
    sample.flags |= SAMPLE_COUNTED;
    unsigned ticket = jit_read_begin();
    bool added = outbox_offer(outbox, &levels->identity, &levels->stack, &sample);
    jit_read_end(ticket);
    if (!added)
        outbox->due_at = 0;
    if (!outbox->due_at)
        flush_if_due(levels->slot);
    return added;
}

static bool is_written(const struct site *site)
{
    return !memcmp(&site->live, &site->written, sizeof site->live);
}

static bool write_level(struct levels *levels, struct site *site, bool with_stack)
{
    bool is_known = site->snapshot >= levels->snapshot.first_of_stream;
    with_stack |= !is_known;
    struct sample sample = {.metric = METRIC_LIVE,
                            .flags = is_known && is_written(site) ? SAMPLE_UNCHANGED : 0,
                            .value = site->live.bytes,
                            .count = site->live.objects,
                            .summed = site->live.samples,
                            .detail = site->id};
    if (!put(levels, with_stack ? site : NULL, sample))
        return false;
    if (with_stack)
        site->snapshot = levels->snapshot.number;
    levels->written += site->live.bytes - site->written.bytes;
    levels->moved_unsent += distance(site->live.bytes, site->written.bytes);
    site->written = site->live;
    levels->emptied_unsent |= !site->live.bytes;
    return true;
}

static bool write_allocated(struct levels *levels, struct site *site)
{
    struct sample sample = {.metric = METRIC_ALLOC,
                            .value = site->allocated.bytes,
                            .count = site->allocated.objects,
                            .summed = site->allocated.samples};
    if (!put(levels, site, sample))
        return false;
    levels->allocated_unwritten -= site->allocated.bytes;
    site->allocated = (struct amount){0};
    return true;
}

static void write_changed(struct levels *levels)
{
    for (struct site *site; (site = levels->changed);) {
        if ((site->allocated.samples && !write_allocated(levels, site)) ||
            (!is_written(site) && !write_level(levels, site, false)))
            return;
        levels->changed = site->next_changed;
        levels->changed_count--;
        site->is_changed = false;
        if (!site->blocks)
            site_remove(&levels->sites, site);
    }
}

/* With no `flags`, only if it has changed. */
static bool write_resident(struct levels *levels, uint32_t flags)
{
    uint64_t resident = task_resident_pages() * machine.page_size;
    if (!flags && distance(resident, levels->resident) <= resident / PRECISION)
        return true;
    if (!put(levels, NULL,
             (struct sample){.metric = METRIC_LIVE, .flags = flags, .value = resident}))
        return false;
    levels->resident = resident;
    return true;
}

static void continue_snapshot(struct levels *levels, int64_t now, uint32_t sites_left)
{
    __auto_type snapshot = &levels->snapshot;
    if (!snapshot->is_open) {
        if (!write_resident(levels, SAMPLE_BEGINS_SNAPSHOT))
            return;
        snapshot->is_open = true;
        snapshot->number++;
        snapshot->bucket = 0;
    }
    for (; snapshot->bucket < SITE_BUCKETS; snapshot->bucket++) {
        for (struct site *site = levels->sites.buckets[snapshot->bucket]; site; site = site->next) {
            if (site->live.bytes && site->snapshot != snapshot->number &&
                (!sites_left-- || !write_level(levels, site, true)))
                return;
        }
    }
    if (!write_resident(levels, SAMPLE_ENDS_SNAPSHOT))
        return;
    int64_t interval =
        LARGER(levels->sites.count * SNAPSHOT_INTERVAL_A_SITE, SNAPSHOT_INTERVAL_MIN);
    snapshot->is_open = false;
    snapshot->due_at = now + SMALLER(interval, SNAPSHOT_SECONDS_MAX * SECOND);
}

/* A new stream has no site yet, and a new profd may be writing to a new store. */
static void follow_reader(struct levels *levels)
{
    bool is_new_stream = levels->stream != run_stream();
    if (is_new_stream)
        levels->snapshot.first_of_stream = ++levels->snapshot.number;
    if (is_new_stream || levels->sink_generation != sink_generation()) {
        levels->snapshot.is_open = false;
        levels->snapshot.due_at = 0;
    }
    levels->stream = run_stream();
    levels->sink_generation = sink_generation();
}

static void note_changed(struct levels *levels, struct site *site)
{
    if (site->is_changed)
        return;
    site->is_changed = true;
    site->next_changed = levels->changed;
    levels->changed = site;
    levels->changed_count++;
}

void levels_allocate(struct levels *levels, struct site *site, struct amount amount)
{
    site->allocated.bytes += amount.bytes;
    site->allocated.objects += amount.objects;
    site->allocated.samples += amount.samples;
    levels->allocated += amount.bytes;
    levels->allocated_unwritten += amount.bytes;
    note_changed(levels, site);
}

void levels_change(struct levels *levels, struct site *site, struct amount amount, int sign)
{
    site->live.bytes += sign * amount.bytes;
    site->live.objects += sign * amount.objects;
    site->live.samples += sign * amount.samples;
    levels->live += sign * amount.bytes;
    note_changed(levels, site);
    if (site->live.bytes < site->written.bytes && is_sampling()) {
        follow_reader(levels);
        write_level(levels, site, false);
    }
}

static bool owes_much(const struct levels *levels)
{
    return levels->changed_count >= CHANGED_SITES_MAX ||
           distance(levels->live, levels->written) > levels->slack + levels->live / PRECISION ||
           levels->allocated_unwritten > levels->slack + levels->allocated / PRECISION;
}

/* profd can read the ring of a process that is killed. A file has only what was sent. */
static void send(struct levels *levels)
{
    struct outbox *outbox = &levels->slot->outbox;
    if (outbox->ring.head != outbox->ring.sent) {
        if (destination_is_file() &&
            (levels->emptied_unsent ||
             levels->moved_unsent > levels->slack + levels->live / PRECISION))
            outbox->due_at = 0;
        flush_if_due(levels->slot);
    }
    if (outbox->ring.head == outbox->ring.sent) {
        levels->moved_unsent = 0;
        levels->emptied_unsent = false;
    }
}

void levels_write(struct levels *levels)
{
    if (!is_sampling())
        return;
    int64_t now = clock_read(CLOCK_MONOTONIC_COARSE);
    follow_reader(levels);
    if (now >= levels->snapshot.due_at)
        continue_snapshot(levels, now, SNAPSHOT_SITES_A_TURN);
    if (now >= levels->levels_due_at || owes_much(levels)) {
        write_changed(levels);
        if (!levels->changed)
            levels->levels_due_at = now + WRITE_INTERVAL;
    }
    if (now >= levels->resident_due_at) {
        write_resident(levels, 0);
        levels->resident_due_at = now + RESIDENT_INTERVAL;
    }
    send(levels);
    levels->due_at = levels->snapshot.is_open ? now : levels->resident_due_at;
}

void levels_tick(void)
{
    struct levels *levels = process_levels;
    if (!levels || clock_read(CLOCK_MONOTONIC_COARSE) < levels->due_at ||
        !try_lock(&levels->slot->locked))
        return;
    levels_write(levels);
    unlock(&levels->slot->locked);
}

/* profd writes this itself, since it also sees a process that is killed. */
static void write_end(int64_t deadline)
{
    if (!destination_is_file() || !lock_by(&sink_lock, deadline))
        return;
    struct writer writer = sink_scratch();
    record_put_end(&writer, &(struct end_record){record_time()});
    if (sink_connected())
        sink_send((struct block_header){.type = BLOCK_LOOSE}, writer_bytes(&writer), -1);
    unlock(&sink_lock);
}

void levels_settle(bool is_last, int64_t deadline)
{
    struct levels *levels = process_levels;
    if (!levels || !lock_by(&levels->slot->locked, deadline))
        return;
    follow_reader(levels);
    write_changed(levels);
    if (levels->changed) /* the ring may have been sent since it was found full */
        write_changed(levels);
    write_resident(levels, 0);
    if (is_last) {
        run_count(COUNTER_DROPPED_RING_FULL, levels->changed_count);
        write_end(deadline);
    }
    unlock(&levels->slot->locked);
}
