#include "decoder/views/groups.h"

#include <assert.h>
#include <stdlib.h>

struct grouper {
    struct profile *profile;
    const struct grouping *grouping;
    group_list groups;
    struct intern_table index;
};

const char *group_kind_name(enum group_kind kind)
{
    static const char *const names[GROUP_KIND_COUNT] = {
        "function", "line", "file", "module", "thread", "process", "service", "host", "label"};
    return names[kind];
}

/* Groups are equal if they read the same and have the same `identity`. */
static uint32_t enter(struct grouper *grouper, const char *name, const char *detail,
                      uint32_t function, uintptr_t identity)
{
    uintptr_t key[] = {(uintptr_t)name, (uintptr_t)detail, function, identity};
    uint32_t number = intern(&grouper->index, key, sizeof key);
    if (number == grouper->groups.count)
        ARRAY_PUSH(&grouper->groups, ((struct group){name, detail, .function = function}));
    return number;
}

static uint32_t group_of_frame(struct grouper *grouper, const struct profile_frame *frame)
{
    struct profile *profile = grouper->profile;
    struct string_pool *strings = &profile->strings;
    const struct profile_function *function = &profile->functions.items[frame->function];
    const struct profile_module *module = &profile->modules.items[function->module];
    const char *no_source = *frame->file ? NULL : "[no source]";
    switch (grouper->grouping->kind) {
    case BY_LINE:
        return enter(grouper,
                     no_source ? string_pool_text(strings, no_source)
                               : string_pool_format(strings, "%s:%u", frame->file, frame->line),
                     profile_function_title(profile, function), frame->function, 0);
    case BY_FILE:
        return enter(grouper, string_pool_text(strings, no_source ? no_source : frame->file),
                     module->name, PROFILE_NONE, 0);
    case BY_MODULE:
        return enter(grouper, module->name, module->path, PROFILE_NONE, 0);
    default:
        return enter(grouper, profile_function_title(profile, function), module->name,
                     frame->function, 0);
    }
}

static void group_frames(struct grouper *grouper)
{
    const struct profile *profile = grouper->profile;
    uint32_t *numbers = allocated(calloc(profile->frames.count + 1, sizeof *numbers));
    for (size_t i = 0; i < profile->frames.count; i++)
        numbers[i] = group_of_frame(grouper, &profile->frames.items[i]);
    bool by_source = grouper->grouping->kind == BY_LINE || grouper->grouping->kind == BY_FILE;
    struct totals *totals =
        (by_source ? totals_by_source : totals_by_group)(profile, numbers, grouper->groups.count);
    for (size_t i = 0; i < grouper->groups.count; i++)
        grouper->groups.items[i].totals = totals[i];
    free(totals);
    free(numbers);
}

static uint32_t group_of_thread(struct grouper *grouper, uint32_t number)
{
    struct string_pool *strings = &grouper->profile->strings;
    const struct profile_thread *thread = &grouper->profile->threads.items[number];
    const struct profile_process *process = &grouper->profile->processes.items[thread->process];
    const char *none = string_pool_text(strings, "");
    switch (grouper->grouping->kind) {
    case BY_THREAD:
        return enter(
            grouper, thread->name,
            string_pool_format(strings, "%u in %s %u", thread->tid, process->name, process->pid),
            PROFILE_NONE, thread->process);
    case BY_PROCESS:
        return enter(grouper, process->name, string_pool_format(strings, "%u", process->pid),
                     PROFILE_NONE, thread->process);
    case BY_HOST:
        return enter(grouper, process->host, none, PROFILE_NONE, 0);
    default:
        return enter(grouper, process->service, none, PROFILE_NONE, 0);
    }
}

static uint32_t group_of_labels(struct grouper *grouper, uint32_t number)
{
    struct profile *profile = grouper->profile;
    struct string_pool *strings = &profile->strings;
    const char *key = grouper->grouping->label_key;
    struct profile_label_set set = profile->label_sets.items[number];
    const char *name = NULL;
    for (uint32_t i = set.first; i < set.first + set.count; i++) {
        const struct profile_label *label = &profile->labels.items[i];
        if (!key || !strcmp(key, label->key))
            name = string_pool_format(strings, "%s%s%s=%s", name ? name : "", name ? ", " : "",
                                      label->key, label->value);
    }
    return enter(grouper, name ? name : string_pool_text(strings, "[no label]"),
                 string_pool_text(strings, ""), PROFILE_NONE, 0);
}

static void add_to_group(struct grouper *grouper, uint32_t number, const struct weight *weight,
                         struct time_parts parts)
{
    assert(grouper->groups.items);
    struct totals *totals = &grouper->groups.items[number].totals;
    weight_add(&totals->self, weight);
    time_parts_add(&totals->self_parts, parts);
    totals->total = totals->self;
    totals->total_parts = totals->self_parts;
}

static void group_threads(struct grouper *grouper)
{
    for (size_t i = 0; i < grouper->profile->threads.count; i++) {
        const struct profile_thread *thread = &grouper->profile->threads.items[i];
        add_to_group(grouper, group_of_thread(grouper, i), &thread->weight, thread->parts);
    }
}

static void group_labels(struct grouper *grouper)
{
    const struct profile *profile = grouper->profile;
    uint32_t *numbers = allocated(calloc(profile->label_sets.count + 1, sizeof *numbers));
    for (size_t i = 0; i < profile->label_sets.count; i++)
        numbers[i] = group_of_labels(grouper, i);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        add_to_group(grouper, numbers[row->labels], &row->weight,
                     time_parts_of(row->flags, row->weight.value));
    }
    free(numbers);
}

static int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int heaviest_first(const void *left, const void *right, void *by_total)
{
    const struct group *a = left;
    const struct group *b = right;
    int self = descending(a->totals.self.value, b->totals.self.value);
    int total = descending(a->totals.total.value, b->totals.total.value);
    int order = (*(const bool *)by_total && total) || !self ? total : self;
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : strcmp(a->detail, b->detail);
}

group_list groups_of(struct profile *profile, const struct grouping *grouping)
{
    struct grouper grouper = {.profile = profile, .grouping = grouping};
    if (group_kind_is_code(grouping->kind))
        group_frames(&grouper);
    else if (grouping->kind == BY_LABEL)
        group_labels(&grouper);
    else
        group_threads(&grouper);
    intern_free(&grouper.index);

    group_list groups = grouper.groups;
    groups.count = 0;
    for (size_t i = 0; i < grouper.groups.count; i++) {
        if (weight_exists(&groups.items[i].totals.total))
            groups.items[groups.count++] = groups.items[i];
    }
    if (groups.count)
        qsort_r(groups.items, groups.count, sizeof *groups.items, heaviest_first,
                &(bool){grouping->by_total});
    return groups;
}
