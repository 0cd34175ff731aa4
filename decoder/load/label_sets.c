#include "decoder/load/label_sets.h"

#include <stdlib.h>

static int by_key(const void *left, const void *right)
{
    return strcmp(((const struct profile_label *)left)->key,
                  ((const struct profile_label *)right)->key);
}

/* Appends to profile.labels. Of two values for one key, the later holds. */
static struct profile_label_set append_pairs(struct profile *profile, struct bytes recorded)
{
    size_t first = ARRAY_EXTEND(&profile->labels, 0) - profile->labels.items;
    for (struct cursor pairs = cursor_over(recorded); pairs.left;) {
        struct profile_label label;
        label.key = string_pool_bytes(&profile->strings, cursor_string(&pairs));
        label.value = string_pool_bytes(&profile->strings, cursor_string(&pairs));
        if (pairs.failed)
            break;
        size_t at = first;
        while (at < profile->labels.count && profile->labels.items[at].key != label.key)
            at++;
        ARRAY_EXTEND(&profile->labels, at == profile->labels.count);
        profile->labels.items[at] = label;
    }
    struct profile_label_set set = {first, profile->labels.count - first};
    qsort(profile->labels.items + first, set.count, sizeof(struct profile_label), by_key);
    return set;
}

uint32_t *label_sets_enter(struct profile *profile, const struct streams *streams)
{
    uint32_t count = intern_count(&streams->label_pairs);
    uint32_t *sets = allocated(calloc(count + 1, sizeof *sets));
    struct intern_table index = {0};
    for (uint32_t i = 0; i <= count; i++) {
        struct profile_label_set set =
            append_pairs(profile, i ? intern_key(&streams->label_pairs, i - 1) : bytes_of("", 0));
        sets[i] = intern(&index, profile->labels.items + set.first,
                         set.count * sizeof(struct profile_label));
        if (sets[i] == profile->label_sets.count)
            ARRAY_PUSH(&profile->label_sets, set);
        else
            profile->labels.count = set.first;
    }
    intern_free(&index);
    return sets;
}
