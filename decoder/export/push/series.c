#include "decoder/export/push/series.h"

#include <stdlib.h>

#define NAME_SIZE_MAX  1024
#define VALUE_SIZE_MAX 2048

enum {
    SERIES_LABEL = 1
};
enum {
    LABEL_NAME = 1,
    LABEL_VALUE
};

struct labels {
    struct label {
        char name[NAME_SIZE_MAX + 1];
        const char *value;
    } items[SERIES_LABELS_MAX];
    size_t count;
    bool overflowed;
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Letters, digits and _. None may begin with a digit, and those that begin with __ are special. */
static void make_name(char name[static NAME_SIZE_MAX + 1], const char *key, size_t key_size)
{
    size_t size = 0;
    if (is_digit(*key))
        name[size++] = '_';
    for (size_t i = 0; i < key_size && size < NAME_SIZE_MAX; i++) {
        char lower = key[i] | 0x20;
        if ((lower >= 'a' && lower <= 'z') || is_digit(key[i]))
            name[size++] = key[i];
        else if (size != 1 || name[0] != '_')
            name[size++] = '_';
    }
    name[size] = '\0';
}

/* If two labels have the same name, the first is kept. To the server an empty value is no label. */
static void add(struct labels *labels, const char *key, size_t key_size, const char *value)
{
    struct label label = {.value = value};
    make_name(label.name, key, key_size);
    if (!*label.name || !*value)
        return;
    for (size_t i = 0; i < labels->count; i++) {
        if (!strcmp(labels->items[i].name, label.name))
            return;
    }
    if (labels->count == SERIES_LABELS_MAX)
        labels->overflowed = true;
    else
        labels->items[labels->count++] = label;
}

static void add_unless_dropped(struct labels *labels, const struct series_options *options,
                               const char *key, const char *value)
{
    for (size_t i = 0; i < options->dropped_labels.count; i++) {
        if (!strcmp(options->dropped_labels.items[i], key))
            return;
    }
    add(labels, key, strlen(key), value);
}

static const char *kind_of_profile(enum metric metric, const struct profile_process *process)
{
    if (metric == METRIC_TIME)
        return process->wall_clock ? "wall" : "process_cpu";
    return metric_info(metric)->pyroscope_name ?: metric_info(metric)->name;
}

static struct bytes cut_between_characters(const char *text, size_t limit)
{
    struct bytes cut = bytes_of_text(text, limit);
    while (cut.size && (text[cut.size] & 0xc0) == 0x80)
        cut.size--;
    return cut;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct label *)left)->name, ((const struct label *)right)->name);
}

bool series_put_labels(protobuf *series, const struct series_options *options,
                       const struct profile *profile, const struct profile_process *process,
                       uint32_t label_set)
{
    struct labels labels = {{{"__name__", kind_of_profile(profile->metric, process)}}, .count = 1};
    /* Without this the server takes allocations for running totals, as Go's are, and subtracts. */
    if (!strcmp(labels.items[0].value, "memory"))
        labels.items[labels.count++] = (struct label){"__delta__", "false"};
    for (size_t i = 0; i < options->tags.count; i++) {
        const char *tag = options->tags.items[i], *equals = strchr(tag, '=');
        add(&labels, tag, equals - tag, equals + 1);
    }
    const char *service = *process->service ? process->service : process->name;
    add(&labels, "service_name", strlen("service_name"), *service ? service : "unknown");
    add_unless_dropped(&labels, options, "host", process->host);
    const struct profile_label_set *set = &profile->label_sets.items[label_set];
    for (uint32_t i = set->first; i < set->first + set->count; i++)
        add_unless_dropped(&labels, options, profile->labels.items[i].key,
                           profile->labels.items[i].value);

    qsort(labels.items, labels.count, sizeof *labels.items, compare_names);
    protobuf pair = {0};
    for (size_t i = 0; i < labels.count; i++) {
        protobuf_bytes(&pair, LABEL_NAME, bytes_of_text(labels.items[i].name, NAME_SIZE_MAX));
        protobuf_bytes(&pair, LABEL_VALUE,
                       cut_between_characters(labels.items[i].value, VALUE_SIZE_MAX));
        protobuf_nest(series, SERIES_LABEL, &pair);
    }
    free(pair.items);
    return !labels.overflowed;
}
