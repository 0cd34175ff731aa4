#include "profd/store.h"

#include "profd/clock.h"
#include "profd/log.h"

#include <errno.h>
#include <sys/param.h>

#define SEGMENT_SIZE_MAX    (64u << 20)
#define SEGMENT_SECONDS_MAX 300
/* A limit removes a whole segment at a time, so a segment is a small part of either limit. */
#define SEGMENTS_AT_LEAST 16
/* The steady clock stops while the machine sleeps, and the wall clock can be set. */
#define AGE_CHECK_SECONDS_MAX 3600
#define CLOSING_PATIENCE_MS   20000

static uint64_t expires_at(const struct store *store)
{
    return store->segments.files.items[0].written_at + store->max_age + 1;
}

/* Makes room for `wanted` more bytes. */
static void trim(struct store *store, uint64_t wanted)
{
    struct segments *segments = &store->segments;
    uint64_t now = wall_time() / MICROSECONDS_PER_SECOND;
    wanted += store->merging.room;
    while (segments->files.count &&
           (store_size(store) + wanted > store->max_size || now >= expires_at(store))) {
        segments_remove_oldest(segments);
        /* Each new segment marks the held binaries as used, so no segment needs an older one. */
        binaries_expire(&store->binaries,
                        segments->files.count ? segments->files.items[0].name.from : now);
    }
}

int store_check(struct store *store)
{
    if (folder_is_gone(&store->folder)) {
        int error = folder_reopen(&store->folder);
        if (error)
            return error;
    } else if (!segments_newest_is_damaged(&store->segments)) {
        return 0;
    }
    log_sparingly("the store %s was removed or emptied; starting it again", store->folder.path);
    store->times_emptied++;
    store->emptied_at = wall_time();
    segments_rescan(&store->segments);
    binaries_rescan(&store->binaries);
    return 0;
}

void store_note_emptying(struct store *store, struct collector *collector)
{
    /* Only beside new samples, so that an idle profd leaves an emptied store empty. */
    if (!store->emptied_at || store->segments.newest < 0 || collector->write_error)
        return;
    char text[128];
    time_t seconds = store->emptied_at / MICROSECONDS_PER_SECOND;
    strftime(text, sizeof text, "profd found its store removed or emptied at %F %T UTC",
             gmtime(&seconds));
    store->emptied_at = 0;
    collector_note(collector, text);
}

static int append(void *context, const struct block_header *header, struct bytes payload,
                  uint64_t since)
{
    struct store *store = context;
    uint64_t size = sizeof *header + payload.size;
    int error = store_check(store);
    if (error)
        return error;
    if (store->binaries.size + size > store->max_size)
        return EFBIG;
    trim(store, size);
    uint64_t last_number = store->segments.last_number;
    error = segments_append(&store->segments, header, payload, since);
    if (store->segments.last_number != last_number) {
        binaries_check(&store->binaries);
        binaries_touch(&store->binaries);
    }
    return error;
}

struct destination store_open(struct store *store, const struct options *options)
{
    *store = (struct store){
        .folder = folder_open(options->store, options->group),
        .segments.folder = &store->folder,
        .segments.size_limit = MIN(options->max_size / SEGMENTS_AT_LEAST, SEGMENT_SIZE_MAX),
        .segments.lifetime = MIN(options->max_age / SEGMENTS_AT_LEAST + 1, SEGMENT_SECONDS_MAX),
        .binaries.folder = &store->folder,
        .binaries.size_limit = options->max_size / 2,
        .max_size = options->max_size,
        .max_age = options->max_age,
    };
    segments_open(&store->segments);
    merging_open(&store->merging, &store->segments);
    binaries_open(&store->binaries);
    trim(store, 0);
    return (struct destination){append, store, store->folder.path, true};
}

void store_take_binaries(struct store *store, binary_holds *holds, uint32_t uid,
                         struct message *message)
{
    store_check(store);
    struct cursor records = cursor_over(message->payload);
    for (size_t i = 0; i < message->descriptor_count; i++) {
        struct record record;
        struct module_record module;
        if (!record_next(&records, &record) || record.type != RECORD_MODULE ||
            !record_get_module(&record, &module))
            break;
        binaries_offer(&store->binaries, holds, uid, module.build_id, message->descriptors[i]);
        message->descriptors[i] = -1;
    }
    trim(store, 0);
}

void store_tend(struct store *store)
{
    segments_collect(&store->segments, 0);
    binaries_collect(&store->binaries, 0);
    if (steady_time() >= store->segments.sync_due_at)
        segments_sync(&store->segments);
    merging_tend(&store->merging);
    trim(store, 0);
}

uint64_t store_due_at(const struct store *store)
{
    if (!store->segments.files.count)
        return NO_DEADLINE;
    uint64_t now = wall_time(), second = MIN(expires_at(store), merging_due_at(&store->merging));
    uint64_t wait = MAX(second * MICROSECONDS_PER_SECOND, now) - now;
    return MIN(store->segments.sync_due_at,
               steady_time() + MIN(wait, AGE_CHECK_SECONDS_MAX * MICROSECONDS_PER_SECOND));
}

void store_close(struct store *store)
{
    merging_abandon(&store->merging);
    segments_collect(&store->segments, CLOSING_PATIENCE_MS);
    segments_sync(&store->segments);
    binaries_collect(&store->binaries, CLOSING_PATIENCE_MS);
    segments_collect(&store->segments, CLOSING_PATIENCE_MS);
}
