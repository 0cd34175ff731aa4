#include "decoder/export/push/sender.h"

#include "decoder/export/pprof.h"
#include "decoder/export/push/delivery.h"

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

#define BUCKET_MILLISECONDS (SENDER_BUCKET_WIDTH / 1000)
#define TIMESTAMPS_KEPT     250000

enum {
    SERIES_SAMPLE = 2
};
enum {
    SAMPLE_PROFILE = 1,
    SAMPLE_ID
};

/* A profile's samples of one series and one time bucket. */
struct group {
    uint64_t time;
    uint64_t series;
};

/* One profile on its way out. Its rows are merged across threads, and `labels` is their series. */
struct batch {
    struct sender *sender;
    const struct profile *profile;
    struct intern_table series; /* a wall-clock byte, then the encoded labels */
    ARRAY(struct profile_row) rows;
    struct intern_table groups;
    ARRAY(uint64_t) fingerprints; /* by group */

    ARRAY(struct upload) request;
    size_t request_size;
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

/* A sum, so that it depends on each process's time in the group, and not on the order of rows. */
static void add_to_fingerprint(struct batch *batch, const struct profile_row *row,
                               const struct profile_process *process)
{
    uint32_t group =
        intern(&batch->groups, &(struct group){row->time, row->labels}, sizeof(struct group));
    if (group == batch->fingerprints.count)
        ARRAY_PUSH(&batch->fingerprints, row->time);
    uint64_t identity[] = {process->pid, process->start_time};
    batch->fingerprints.items[group] += XXH3_64bits(identity, sizeof identity) * row->weight.value;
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
        add_to_fingerprint(batch, &row, &profile->processes.items[origin[0]]);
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
    if (!batch->failed && batch->request.count) {
        uint64_t now = sender_now();
        if (sender->ready_time > now && sender->ready_time - now < 1000000)
            usleep(sender->ready_time - now);
        batch->failed = !deliver(sender->server, sender->server_options, batch->request.items,
                                 batch->request.count);
        sender->ready_time = sender_now() + batch->request_size / BYTES_PER_MICROSECOND;
    }
    for (size_t i = 0; i < batch->request.count; i++) {
        struct upload *upload = &batch->request.items[i];
        sender->accepted += upload->state == UPLOAD_ACCEPTED ? upload->samples : 0;
        sender->rejected += upload->state == UPLOAD_REJECTED ? upload->samples : 0;
        free(upload->series.items);
    }
    batch->request.count = batch->request_size = 0;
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

static void add_to_request(struct batch *batch, struct bytes labels, const protobuf *encoded,
                           uint64_t samples)
{
    if (batch->request_size + labels.size + encoded->count > REQUEST_SIZE_MAX)
        send_request(batch);
    protobuf series = {0}, sample = {0}, compressed = pprof_compress(encoded);
    protobuf_nest(&sample, SAMPLE_PROFILE, &compressed);
    put_id(&sample, labels, encoded);
    memcpy(ARRAY_EXTEND(&series, labels.size), labels.data, labels.size);
    protobuf_nest(&series, SERIES_SAMPLE, &sample);
    ARRAY_PUSH(&batch->request, ((struct upload){series, samples, UPLOAD_PENDING}));
    batch->request_size += labels.size + encoded->count;
    free(compressed.items);
    free(sample.items);
}

/*
 * The server takes two profiles of one series and one millisecond for replicas, and shows only one.
 * So a profile's millisecond within its bucket is chosen by its fingerprint: other samples get
 * another time, while the same samples, pushed again, get the same time and count once.
 */
static uint64_t choose_time(struct batch *batch, const struct profile_row *row)
{
    uint32_t group =
        intern_find(&batch->groups, &(struct group){row->time, row->labels}, sizeof(struct group));
    uint64_t offset = XXH3_64bits(&batch->fingerprints.items[group], sizeof(uint64_t));
    struct bytes series = intern_key(&batch->series, row->labels);
    uint64_t stamp[] = {row->time + offset % BUCKET_MILLISECONDS * 1000,
                        XXH3_64bits(series.data, series.size)};

    /* A bucket that is split, or that --follow sends in pieces, takes the next free time. */
    struct intern_table *used = &batch->sender->timestamps;
    for (uint32_t count = intern_count(used); intern(used, stamp, sizeof stamp) < count;)
        stamp[0] += 1000;
    return stamp[0];
}

/* Sends as many of the rows as one profile can hold, and gives that number. */
static size_t put_profile(struct batch *batch, const struct profile_row *rows, size_t count)
{
    struct cursor series = cursor_over(intern_key(&batch->series, rows->labels));
    struct pprof_part part = {
        .rows = rows,
        .row_count = count < PROFILE_ROWS_MAX ? count : PROFILE_ROWS_MAX,
        .time = choose_time(batch, rows),
        .duration = SENDER_BUCKET_WIDTH,
        .wall_clock = cursor_fixed(&series, 1),
        .omits_counts = batch->sender->series->omits_counts,
        .depth_limit = STACK_DEPTH_LIMIT,
    };
    protobuf encoded = pprof_encode(batch->profile, &part);
    while (encoded.count > REQUEST_SIZE_MAX && part.row_count > 1) {
        free(encoded.items);
        part.row_count /= 2;
        encoded = pprof_encode(batch->profile, &part);
    }
    uint64_t samples = 0;
    for (size_t i = 0; i < part.row_count; i++)
        samples += rows[i].weight.samples;
    add_to_request(batch, cursor_take(&series, series.left), &encoded, samples);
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
        while (first < end && !batch->failed)
            first += put_profile(batch, rows + first, end - first);
    }
}

bool sender_send(struct sender *sender, const struct profile *profile)
{
    struct batch batch = {.sender = sender, .profile = profile};
    assign_series(&batch);
    merge_rows(&batch);
    put_profiles(&batch);
    send_request(&batch);
    if (intern_count(&sender->timestamps) > TIMESTAMPS_KEPT)
        intern_free(&sender->timestamps);

    free(batch.request.items);
    free(batch.rows.items);
    free(batch.fingerprints.items);
    intern_free(&batch.groups);
    intern_free(&batch.series);
    return !batch.failed;
}

void sender_close(struct sender *sender)
{
    server_free(sender->server);
    intern_free(&sender->timestamps);
}
