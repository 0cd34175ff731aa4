#include "decoder/views/json.h"

#include "decoder/model/figures.h"
#include "decoder/model/remarks.h"
#include "decoder/query/times.h"

#include <math.h>
#include <stdlib.h>

json_t *json_of_count(uint64_t count)
{
    return json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count);
}

void json_set_amount(json_t *object, const char *prefix, enum metric metric, double value)
{
    char key[48];
    const struct quantity *quantity = metric_info(metric)->quantity;
    unsigned divisor = quantity->json_divisor;
    snprintf(key, sizeof key, "%s%s", prefix, quantity->json_name);
    json_object_set_new(object, key,
                        divisor == 1 ? json_integer(llround(value))
                                     : json_real(round(value) / divisor));
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_of_count(count));
}

static void set_parts(json_t *object, const char *prefix, const struct profile *profile,
                      struct time_parts parts)
{
    static const char *const names[PART_COUNT] = {"off_cpu", "runnable", "kernel", "page_fault"};
    int first = profile->wall_clock ? PART_OFF_CPU : PART_KERNEL;
    for (int part = first; profile->metric == METRIC_TIME && part < PART_COUNT; part++) {
        char key[32];
        snprintf(key, sizeof key, "%s%s_", prefix, names[part]);
        json_set_amount(object, key, METRIC_TIME, (double)parts.of[part]);
    }
}

/* "self_objects", or "waits" and "longest_seconds". */
static void set_counted(json_t *object, const char *prefix, enum metric metric,
                        const struct weight *weight)
{
    const struct metric_info *info = metric_info(metric);
    char key[32];
    if (info->counted) {
        snprintf(key, sizeof key, "%s%s", prefix, info->counted);
        set_count(object, key, weight->count);
    }
    if (info->has_longest) {
        snprintf(key, sizeof key, "%slongest_", prefix);
        json_set_amount(object, key, metric, (double)weight->longest);
    }
}

static json_t *with_weight(json_t *object, enum metric metric, const struct weight *weight)
{
    set_count(object, "samples", weight->samples);
    json_set_amount(object, "", metric, (double)weight->value);
    set_counted(object, "", metric, weight);
    return object;
}

void json_set_losses(json_t *object, const struct losses *losses)
{
    json_t *causes = json_object();
    set_count(causes, "torn_tails", losses->torn_tails);
    set_count(causes, "corrupt_blocks", losses->corrupt_blocks);
    set_count(causes, "damaged_bytes", losses->damaged_bytes);
    set_count(causes, "newer_blocks", losses->newer_blocks);
    set_count(causes, "unreadable_files", losses->unreadable_files);
    set_count(causes, "missing_blocks", losses->missing_blocks);
    set_count(causes, "missing_samples", losses->missing_samples);
    set_count(causes, "dropped_samples", losses_dropped_samples(losses));
    set_count(causes, "duplicate_samples", losses->duplicate_samples);
    set_count(causes, "threads_without_perf", losses->counters[COUNTER_THREADS_WITHOUT_PERF]);
    set_count(causes, "threads_without_clock", losses->counters[COUNTER_THREADS_WITHOUT_CLOCK]);
    set_count(causes, "unfinished_recordings", losses->unfinished_runs);
    json_set_amount(causes, "uncovered_", METRIC_TIME, losses_uncovered(losses));
    json_set_amount(causes, "paused_", METRIC_TIME,
                    (double)losses->counters[COUNTER_PAUSED_NANOSECONDS]);
    set_count(object, "lost_samples", losses_lost_samples(losses));
    set_count(object, "damaged_blocks", losses_damaged_blocks(losses));
    json_object_set_new(object, "losses", causes);
}

static json_t *of_time(uint64_t time)
{
    return time ? json_string(time_format_iso(time).text) : json_null();
}

static json_t *of_notes(struct profile *profile)
{
    json_t *notes = json_array();
    remark_list remarks = remarks_on(profile);
    for (size_t i = 0; i < remarks.count; i++)
        json_array_append_new(notes, json_string(remarks.items[i].text));
    free(remarks.items);
    if (*profile->why_empty)
        json_array_append_new(notes, json_string(profile->why_empty));
    return notes;
}

static json_t *of_incomplete_stacks(const struct profile *profile)
{
    json_t *causes = json_object();
    set_count(causes, "too_deep", profile->walks[WALK_TOO_DEEP]);
    set_count(causes, "no_rule", profile->walks[WALK_NO_RULE]);
    set_count(causes, "unreadable", profile->walks[WALK_UNREADABLE]);
    set_count(causes, "bad_frame", profile->walks[WALK_BAD_FRAME]);
    set_count(causes, "changed", profile->walks[WALK_CHANGED]);
    return causes;
}

json_t *json_of_summary(struct profile *profile)
{
    json_t *summary = json_pack("{ss}", "metric", metric_info(profile->metric)->name);
    with_weight(summary, profile->metric, &profile->total);
    if (profile->metric == METRIC_TIME) {
        json_object_update_new(summary, json_pack("{ss sI sf}", "clock",
                                                  profile->wall_clock ? "wall" : "cpu", "frequency",
                                                  (json_int_t)profile->frequency, "rate",
                                                  round(10 * figure_rate(profile)) / 10));
        json_set_amount(summary, "off_cpu_", METRIC_TIME, (double)profile->off_cpu.value);
        set_parts(summary, "", profile, profile->parts);
        json_set_amount(summary, "startup_", METRIC_TIME, (double)profile->startup);
        json_set_amount(summary, "omitted_wait_", METRIC_TIME, (double)profile->omitted_waits);
    }
    if (metric_info(profile->metric)->is_level) {
        set_count(summary, "resident_bytes", profile->heap.resident);
        set_count(summary, "untracked_bytes", profile->losses.counters[COUNTER_UNTRACKED_BYTES]);
        set_count(summary, "incomplete_heaps", profile->heap.incomplete);
    }
    json_object_set_new(summary, "start", of_time(profile->first_time));
    json_object_set_new(summary, "end", of_time(profile->last_time));
    set_count(summary, "filtered_samples", profile->filtered_samples);
    set_count(summary, "complete_stacks", profile->walks[WALK_COMPLETE]);
    json_object_set_new(summary, "incomplete_stacks", of_incomplete_stacks(profile));
    json_set_losses(summary, &profile->losses);
    json_object_set_new(summary, "notes", of_notes(profile));
    return summary;
}

static json_t *of_processes(const struct profile *profile)
{
    json_t *list = json_array();
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        json_t *entry =
            json_pack("{sI sI ss ss ss ss}", "pid", (json_int_t)process->pid, "parent_pid",
                      (json_int_t)process->parent_pid, "name", process->name, "service",
                      process->service, "host", process->host, "runtime", process->runtime);
        json_array_append_new(list, with_weight(entry, profile->metric, &process->weight));
    }
    return list;
}

static json_t *of_threads(const struct profile *profile)
{
    json_t *list = json_array();
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        json_t *entry = json_pack("{sI sI ss}", "pid",
                                  (json_int_t)profile->processes.items[thread->process].pid, "tid",
                                  (json_int_t)thread->tid, "name", thread->name);
        json_array_append_new(list, with_weight(entry, profile->metric, &thread->weight));
    }
    return list;
}

static json_t *of_modules(const struct profile *profile)
{
    json_t *list = json_array();
    for (size_t i = 0; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        json_array_append_new(list, json_pack("{ss ss ss ss?}", "name", module->name, "path",
                                              module->path, "build_id", module->build_id, "problem",
                                              *module->problem ? module->problem : NULL));
    }
    return list;
}

static json_t *of_function(const struct profile *profile, uint32_t number)
{
    const struct profile_function *function = &profile->functions.items[number];
    return json_pack("{ss ss}", "name", function->name, "module",
                     profile->modules.items[function->module].name);
}

static json_t *of_group(const struct profile *profile, enum group_kind kind,
                        const struct group *group)
{
    const struct totals *totals = &group->totals;
    json_t *entry = kind == BY_FUNCTION
                        ? of_function(profile, group->function)
                        : json_pack("{ss ss}", "name", group->name, "detail", group->detail);
    if (kind == BY_FUNCTION) {
        const struct profile_function *function = &profile->functions.items[group->function];
        json_object_set_new(entry, "file", json_string(function->file));
        set_count(entry, "line", function->line);
        json_object_set_new(entry, "inlined", json_boolean(function->inlined));
    }
    json_set_amount(entry, "self_", profile->metric, (double)totals->self.value);
    json_set_amount(entry, "total_", profile->metric, (double)totals->total.value);
    set_counted(entry, "self_", profile->metric, &totals->self);
    set_counted(entry, "total_", profile->metric, &totals->total);
    set_count(entry, "self_samples", totals->self.samples);
    set_count(entry, "total_samples", totals->total.samples);
    set_parts(entry, "self_", profile, totals->self_parts);
    set_parts(entry, "total_", profile, totals->total_parts);
    return entry;
}

json_t *json_of_groups(struct profile *profile, const struct grouping *grouping)
{
    json_t *list = json_array();
    group_list groups = groups_of(profile, grouping);
    for (size_t i = 0; i < groups.count; i++)
        json_array_append_new(list, of_group(profile, grouping->kind, &groups.items[i]));
    free(groups.items);
    return list;
}

json_t *json_of_profile(struct profile *profile)
{
    json_t *document = json_of_summary(profile);
    json_object_set_new(document, "processes", of_processes(profile));
    json_object_set_new(document, "threads", of_threads(profile));
    json_object_set_new(document, "modules", of_modules(profile));
    json_object_set_new(document, "functions",
                        json_of_groups(profile, &(struct grouping){.kind = BY_FUNCTION}));
    return document;
}

json_t *json_of_tree(const struct profile *profile, const struct call_tree *tree)
{
    json_t *list = json_array();
    for (uint32_t at = 0; (at = call_tree_next(tree, at)) != PROFILE_NONE;) {
        const struct call_node *node = &tree->nodes.items[at];
        json_t *entry = of_function(profile, node->function);
        set_count(entry, "depth", node->depth - 1);
        json_array_append_new(list, with_weight(entry, profile->metric, &node->total));
    }
    return list;
}

void json_print(json_t *document)
{
    json_dumpf(allocated(document), stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(document);
}
