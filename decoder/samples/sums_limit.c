/* Keeps the sums within a fixed amount of memory, however many samples there are. */
#include "decoder/model/thinning.h"
#include "decoder/samples/sums.h"

#include <stdlib.h>

#define CALLER_BYTES_A_ROW 80  /* the callers may take this much for each row of the limit */
#define SHARE_KEPT         0.6 /* of the rows, each time */
#define FEWEST_BUCKETS     32

/* A group is what the timeline and the filters on samples can tell apart. free() the result. */
static uint32_t *group_rows(const struct sums *sums, uint32_t *group_count)
{
    struct intern_table groups = {0};
    uint32_t *group_of = allocated(calloc(sums->weights.count + 1, sizeof *group_of));
    for (size_t i = 0; i < sums->weights.count; i++) {
        struct sum_key key = *sums_key(sums, i);
        key.leaf = weight_is_measured(&sums->weights.items[i]);
        key.callers = 0;
        key.flags &= SAMPLE_OFF_CPU;
        group_of[i] = intern(&groups, &key, sizeof key);
    }
    *group_count = intern_count(&groups);
    intern_free(&groups);
    return group_of;
}

/* Forgets the rows that have no weight, and the callers that only they had. */
static void drop_empty_rows(struct sums *sums)
{
    struct intern_table keys = {0}, callers = {0};
    for (size_t i = 0; i < sums->weights.count; i++) {
        if (!weight_exists(&sums->weights.items[i]))
            continue;
        struct sum_key key = *sums_key(sums, i);
        struct bytes addresses = intern_key(&sums->callers, key.callers);
        key.callers = intern(&callers, addresses.data, addresses.size);
        sums->weights.items[intern(&keys, &key, sizeof key)] = sums->weights.items[i];
    }
    sums->weights.count = intern_count(&keys);
    intern_free(&sums->keys);
    intern_free(&sums->callers);
    sums->keys = keys;
    sums->callers = callers;
}

/* 1 at the limit. */
static double fullness(const struct sums *sums)
{
    size_t by_callers = sums->callers.keys.count / CALLER_BYTES_A_ROW;
    size_t rows = sums->weights.count > by_callers ? sums->weights.count : by_callers;
    return (double)rows / (double)sums->row_limit;
}

void sums_keep_within_limit(struct sums *sums)
{
    if (fullness(sums) <= 1)
        return;
    size_t target = (size_t)((double)sums->weights.count * SHARE_KEPT);
    uint32_t group_count, *group_of = group_rows(sums, &group_count);
    thin_weights(sums->weights.items, group_of, sums->weights.count, group_count, target);
    free(group_of);
    drop_empty_rows(sums);
    sums->thinned = true;

    /* Each group keeps a row. If that leaves little room, wider buckets make fewer groups. */
    if (group_count > target / 2 && group_count > 2 * sums->threads.count &&
        sums->bucket_limit > FEWEST_BUCKETS)
        sums->bucket_limit /= 2;
    else if (fullness(sums) > (1 + SHARE_KEPT) / 2)
        sums->row_limit += sums->row_limit / 2;
}
