#include "decoder/export/push/sender.h"

#include "decoder/export/pprof.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

/* Sizes are of profiles before compression, as the server counts them. */
#define PROFILE_ROWS_MAX      16000
#define STACK_DEPTH_LIMIT     1000
#define REQUEST_SIZE_MAX      1000000 /* half of the burst that a tenant is allowed */
#define BYTES_PER_MICROSECOND 3       /* and three quarters of its rate */

enum {
    REQUEST_SERIES = 1
};
enum {
    SERIES_SAMPLE = 2
};
enum {
    SAMPLE_PROFILE = 1,
    SAMPLE_ID
};

/* One profile on its way out. Its rows are merged across threads, and `labels` is their series. */
struct batch {
    struct sender *sender;
    const struct profile *profile;
    struct intern_table series; /* a wall-clock byte, then the encoded labels */
    ARRAY(struct profile_row) rows;
    uint32_t ticks_used;

    protobuf request;
    size_t request_size;
    uint64_t request_samples;
    bool failed;
};

uint64_t sender_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static uint32_t find_series(struct batch *batch, uint32_t process_index, uint32_t label_set)
{
    struct sender *sender = batch->sender;
    const struct profile_process *process = &batch->profile->processes.items[process_index];
    protobuf key = {0};
    ARRAY_PUSH(&key, batch->profile->metric == METRIC_TIME && process->wall_clock);
    if (!series_put_labels(&key, sender->series, batch->profile, process, label_set) &&
        !sender->warned_of_labels) {
        warnx("a series takes %d labels, and the rest are left out; choose with --drop-label",
              SERIES_LABELS_MAX);
        sender->warned_of_labels = true;
    }
    uint32_t series = intern(&batch->series, key.items, key.count);
    free(key.items);
    return series;
}

static void assign_series(struct batch *batch)
{
    const struct profile *profile = batch->profile;
    uint64_t oldest = batch->sender->backfill ? 0 : sender_now() - SENDER_AGE_MAX;
    struct intern_table origins = {0};
    ARRAY(uint32_t) series_of_origin = {0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        struct profile_row row = profile->rows.items[i];
        if (row.time < oldest) {
            batch->sender->too_old += row.weight.samples;
            continue;
        }
        uint32_t origin[] = {profile->threads.items[row.thread].process, row.labels};
        uint32_t number = intern(&origins, origin, sizeof origin);
        if (number >= series_of_origin.count)
            ARRAY_PUSH(&series_of_origin, find_series(batch, origin[0], origin[1]));
        row.labels = series_of_origin.items[number];
        ARRAY_PUSH(&batch->rows, row);
    }
    free(series_of_origin.items);
    intern_free(&origins);
}

static int compare_rows(const void *left_row, const void *right_row)
{
    const struct profile_row *left = left_row, *right = right_row;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    if (left->labels != right->labels)
        return left->labels < right->labels ? -1 : 1;
    return (left->stack > right->stack) - (left->stack < right->stack);
}

static void merge_rows(struct batch *batch)
{
    struct profile_row *rows = batch->rows.items;
    if (!batch->rows.count)
        return;
    qsort(rows, batch->rows.count, sizeof *rows, compare_rows);
    size_t last = 0;
    for (size_t i = 1; i < batch->rows.count; i++) {
        if (compare_rows(&rows[last], &rows[i]))
            rows[++last] = rows[i];
        else
            weight_add(&rows[last].weight, &rows[i].weight);
    }
    batch->rows.count = last + 1;
}

static void send_request(struct batch *batch)
{
    struct sender *sender = batch->sender;
    if (batch->failed || !batch->request.count)
        return;
    uint64_t now = sender_now();
    if (sender->ready_time > now && sender->ready_time - now < 1000000)
        usleep(sender->ready_time - now);

    enum delivery delivery = server_send(sender->server, protobuf_contents(&batch->request));
    if (delivery == DELIVERY_ACCEPTED)
        sender->accepted += batch->request_samples;
    else if (delivery == DELIVERY_REJECTED)
        sender->rejected += batch->request_samples;
    batch->failed = delivery == DELIVERY_FAILED;
    sender->ready_time = sender_now() + batch->request_size / BYTES_PER_MICROSECOND;
    batch->request.count = batch->request_size = batch->request_samples = 0;
}

/* A UUID of version 8, from the content, so that a profile sent twice can be recognised. */
static void put_id(protobuf *sample, struct bytes labels, const protobuf *encoded)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(encoded->items, encoded->count,
                                               XXH3_64bits(labels.data, labels.size));
    char id[37];
    snprintf(id, sizeof id, "%08" PRIx32 "-%04x-8%03x-a%03x-%012" PRIx64,
             (uint32_t)(hash.high64 >> 32), (uint16_t)(hash.high64 >> 16),
             (unsigned)hash.high64 & 0xfff, (unsigned)(hash.low64 >> 52),
             hash.low64 & 0xffffffffffff);
    protobuf_bytes(sample, SAMPLE_ID, bytes_of_text(id, sizeof id));
}

static void add_to_request(struct batch *batch, struct bytes labels, const protobuf *encoded)
{
    if (batch->request_size + labels.size + encoded->count > REQUEST_SIZE_MAX)
        send_request(batch);
    protobuf series = {0}, sample = {0}, compressed = pprof_compress(encoded);
    protobuf_nest(&sample, SAMPLE_PROFILE, &compressed);
    put_id(&sample, labels, encoded);
    memcpy(ARRAY_EXTEND(&series, labels.size), labels.data, labels.size);
    protobuf_nest(&series, SERIES_SAMPLE, &sample);
    protobuf_nest(&batch->request, REQUEST_SERIES, &series);
    batch->request_size += labels.size + encoded->count;
    free(compressed.items);
    free(sample.items);
    free(series.items);
}

/*
 * Sends as many of the rows as one profile can hold, and gives that number. The server takes two
 * profiles of one series and one millisecond for replicas and shows one, so each piece of a bucket
 * is dated a tick later than the last, in this batch and in those that follow.
 */
static size_t put_profile(struct batch *batch, const struct profile_row *rows, size_t count,
                          uint32_t tick)
{
    struct cursor series = cursor_over(intern_key(&batch->series, rows->labels));
    struct pprof_part part = {
        .rows = rows,
        .row_count = count < PROFILE_ROWS_MAX ? count : PROFILE_ROWS_MAX,
        .time = rows->time + (batch->sender->next_tick + tick) % 1000 * 1000,
        .duration = SENDER_BUCKET_WIDTH,
        .wall_clock = cursor_fixed(&series, 1),
        .depth_limit = STACK_DEPTH_LIMIT,
    };
    protobuf encoded = pprof_encode(batch->profile, &part);
    while (encoded.count > REQUEST_SIZE_MAX && part.row_count > 1) {
        free(encoded.items);
        part.row_count /= 2;
        encoded = pprof_encode(batch->profile, &part);
    }
    add_to_request(batch, cursor_take(&series, series.left), &encoded);
    for (size_t i = 0; i < part.row_count; i++)
        batch->request_samples += rows[i].weight.samples;
    free(encoded.items);
    return part.row_count;
}

static void put_profiles(struct batch *batch)
{
    const struct profile_row *rows = batch->rows.items;
    for (size_t first = 0, end = 0; first < batch->rows.count && !batch->failed;) {
        while (end < batch->rows.count && rows[end].time == rows[first].time &&
               rows[end].labels == rows[first].labels)
            end++;
        uint32_t tick = 0;
        while (first < end && !batch->failed)
            first += put_profile(batch, rows + first, end - first, tick++);
        if (tick > batch->ticks_used)
            batch->ticks_used = tick;
    }
}

bool sender_send(struct sender *sender, const struct profile *profile)
{
    struct batch batch = {.sender = sender, .profile = profile};
    assign_series(&batch);
    merge_rows(&batch);
    put_profiles(&batch);
    send_request(&batch);
    sender->next_tick += batch.ticks_used;

    free(batch.request.items);
    free(batch.rows.items);
    intern_free(&batch.series);
    return !batch.failed;
}
