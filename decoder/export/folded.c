#include "decoder/export/folded.h"

#include "decoder/export/one_line.h"

#include <inttypes.h>
#include <stdlib.h>

struct line {
    uint32_t number; /* in `stacks` */
    uint64_t value;
};

/* Stacks that differ only in addresses or modules share a line. */
struct folding {
    struct string_pool names;
    struct intern_table stacks; /* of pointers into `names`, root first */
    ARRAY(struct line) lines;
};

static const char **name_functions(struct folding *folding, const struct profile *profile)
{
    const char **names = allocated(calloc(profile->functions.count + 1, sizeof *names));
    for (size_t i = 0; i < profile->functions.count; i++) {
        char *name = one_line(profile->functions.items[i].name);
        for (char *at = name; (at = strchr(at, ';'));)
            *at = ':';
        names[i] = string_pool_text(&folding->names, name);
        free(name);
    }
    return names;
}

static void fold(struct folding *folding, const struct profile *profile)
{
    const char **names = name_functions(folding, profile);
    struct weight *weights = profile_stack_weights(profile);
    frame_list frames = {0};
    ARRAY(const char *) key = {0};
    for (uint32_t stack = 0; stack < profile_stack_count(profile); stack++) {
        if (!weight_exists(&weights[stack]))
            continue;
        profile_stack_frames(profile, stack, &frames);
        key.count = 0;
        for (size_t i = 0; i < frames.count; i++)
            ARRAY_PUSH(&key, names[frames.items[i].function]);
        uint32_t number = intern(&folding->stacks, key.items, key.count * sizeof *key.items);
        if (number >= folding->lines.count)
            ARRAY_EXTEND(&folding->lines, 1)->number = number;
        folding->lines.items[number].value += weights[stack].value;
    }
    free(key.items);
    free(frames.items);
    free(weights);
    free(names);
}

static const char *const *names_of(const struct folding *folding, const struct line *line,
                                   size_t *depth)
{
    struct bytes key = intern_key(&folding->stacks, line->number);
    *depth = key.size / sizeof(char *);
    return (const void *)key.data;
}

static int compare_lines(const void *left_line, const void *right_line, void *folding)
{
    size_t left_depth, right_depth;
    const char *const *left = names_of(folding, left_line, &left_depth);
    const char *const *right = names_of(folding, right_line, &right_depth);
    for (size_t i = 0; i < left_depth && i < right_depth; i++) {
        if (left[i] != right[i])
            return strcmp(left[i], right[i]);
    }
    return (left_depth > right_depth) - (left_depth < right_depth);
}

void folded_write(FILE *stream, const struct profile *profile)
{
    struct folding folding = {0};
    fold(&folding, profile);
    if (folding.lines.count)
        qsort_r(folding.lines.items, folding.lines.count, sizeof(struct line), compare_lines,
                &folding);

    uint64_t unit = metric_info(profile->metric)->quantity == &quantity_time ? 1000 : 1;
    for (size_t i = 0; i < folding.lines.count; i++) {
        size_t depth;
        const char *const *names = names_of(&folding, &folding.lines.items[i], &depth);
        for (size_t level = 0; level < depth; level++) {
            fputs_unlocked(names[level], stream);
            fputc_unlocked(level + 1 < depth ? ';' : ' ', stream);
        }
        fprintf(stream, "%" PRIu64 "\n", (folding.lines.items[i].value + unit / 2) / unit);
    }
    free(folding.lines.items);
    intern_free(&folding.stacks);
    string_pool_free(&folding.names);
}
