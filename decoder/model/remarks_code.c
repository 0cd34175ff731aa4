/* Remarks on the profiled code: names that are missing, and stacks that are not whole. */
#include "decoder/model/figures.h"
#include "decoder/model/remarks.h"
#include "decoder/model/totals.h"

#include <stdlib.h>

#define NAME_REMARKS_MAX 3
#define MODULES_A_REMARK 4
#define NOTABLE_SHARE    0.02
#define INCOMPLETE_SHARE 0.01

static bool is_program(const struct profile *profile, const struct profile_module *module)
{
    for (size_t i = 0; i < profile->processes.count; i++) {
        if (profile->processes.items[i].name == module->name)
            return true;
    }
    return false;
}

/* prof record knows more: which runtime it was, and what became of its perf map. */
static bool has_note_on_generated_code(const struct profile *profile)
{
    for (size_t i = 0; i < profile->notes.count; i++) {
        if (strstr(profile->notes.items[i], NOTE_ON_GENERATED_CODE) ||
            strstr(profile->notes.items[i], NOTE_ON_MONO))
            return true;
    }
    return false;
}

/* For live memory over time the rows are of many moments, and add up to more than the total. */
static double sum_of_rows(const struct profile *profile)
{
    double sum = 0;
    for (size_t i = 0; i < profile->rows.count; i++)
        sum += (double)profile->rows.items[i].weight.value;
    return sum;
}

/* A stripped libc is under nearly every stack, so a library counts only for its own time. */
static bool lack_matters(const struct profile *profile, const struct profile_module *module,
                         const struct totals *unnamed, double whole)
{
    double notable = NOTABLE_SHARE * whole;
    if (!*module->problem || !unnamed->total.samples ||
        (module->kind == MODULE_UNKNOWN && has_note_on_generated_code(profile)))
        return false;
    if (module->lost)
        return (double)unnamed->total.value >= notable / 2;
    return (double)unnamed->self.value >= notable ||
           ((double)unnamed->total.value >= notable && is_program(profile, module));
}

static int most_unnamed_first(const void *left, const void *right, void *context)
{
    const struct totals *unnamed = context;
    uint64_t a = unnamed[*(const uint32_t *)left].self.value;
    uint64_t b = unnamed[*(const uint32_t *)right].self.value;
    return (a < b) - (a > b);
}

/* By module: the weight of its functions that have no name. free() it. */
static struct totals *unnamed_by_module(const struct profile *profile)
{
    uint32_t all_named = profile->modules.count;
    uint32_t *groups = allocated(calloc(profile->frames.count + 1, sizeof *groups));
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct profile_function *function =
            &profile->functions.items[profile->frames.items[i].function];
        groups[i] = function->named ? all_named : function->module;
    }
    struct totals *unnamed = totals_by_group(profile, groups, all_named + 1);
    free(groups);
    return unnamed;
}

/* "libc.so.6 (12.0% of the profile)" */
static const char *with_share(struct profile *profile, uint32_t module,
                              const struct totals *unnamed)
{
    const struct totals *totals = &unnamed[module];
    double whole = sum_of_rows(profile);
    bool is_hot = (double)totals->self.value >= NOTABLE_SHARE * whole;
    double part = (double)(is_hot ? totals->self.value : totals->total.value);
    return string_pool_format(&profile->strings, "%s (%s of the %s)",
                              profile->modules.items[module].name, figure_share(part, whole).text,
                              is_hot ? "profile" : "stacks");
}

typedef ARRAY(uint32_t) module_list;

/* Remarks on the first module and those that need the same remedy, and takes them off the list. */
static void remark_on_first(remark_list *remarks, struct profile *profile, module_list *lacking,
                            const struct totals *unnamed)
{
    struct string_pool *strings = &profile->strings;
    const struct profile_module *first = &profile->modules.items[lacking->items[0]];
    const char *text =
        string_pool_format(strings, "Names are missing in %s: %s",
                           with_share(profile, lacking->items[0], unnamed), first->problem);
    size_t alike = 1, left = 0;
    for (size_t i = 1; i < lacking->count; i++) {
        uint32_t module = lacking->items[i];
        if (!*first->advice || profile->modules.items[module].advice != first->advice)
            lacking->items[left++] = module;
        else if (++alike <= MODULES_A_REMARK)
            text = string_pool_format(strings, "%s%s %s", text, alike == 2 ? " Likewise in" : ",",
                                      with_share(profile, module, unnamed));
    }
    lacking->count = left;
    if (alike > MODULES_A_REMARK)
        text = string_pool_format(strings, "%s and %zu more", text, alike - MODULES_A_REMARK);
    REMARK(REMARK_WARNING, "%s%s", text, alike > 1 ? "." : "");
}

static void remark_on_names(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    struct totals *unnamed = unnamed_by_module(profile);
    module_list lacking = {0};
    double whole = sum_of_rows(profile);
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        if (lack_matters(profile, &profile->modules.items[i], &unnamed[i], whole))
            ARRAY_PUSH(&lacking, i);
    }
    if (lacking.count)
        qsort_r(lacking.items, lacking.count, sizeof *lacking.items, most_unnamed_first, unnamed);
    for (size_t i = 0; i < NAME_REMARKS_MAX && lacking.count; i++)
        remark_on_first(remarks, profile, &lacking, unnamed);
    if (lacking.count)
        REMARK(REMARK_WARNING, "Names are missing in %s; 'prof report --json' lists them.",
               figure_counted(lacking.count, "more module").text);
    free(lacking.items);
    free(unnamed);
}

static bool ends_early(const struct profile_row *row)
{
    uint32_t walk = row->flags & SAMPLE_WALK_MASK;
    return walk != WALK_COMPLETE && walk != WALK_TOO_DEEP;
}

/* The module in which the most walks ended early. */
static uint32_t where_walks_end(const struct profile *profile)
{
    uint64_t *ended = allocated(calloc(profile->modules.count + 1, sizeof *ended));
    uint32_t most = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        struct profile_stack stack = profile_stack(profile, row->stack);
        uint32_t module = profile->locations.items[stack.locations[stack.depth - 1]].module;
        ended[module] += ends_early(row) ? row->weight.samples : 0;
        most = ended[module] > ended[most] ? module : most;
    }
    free(ended);
    return most;
}

static bool has_module(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->modules.count; i++) {
        if (!strcmp(profile->modules.items[i].name, name))
            return true;
    }
    return false;
}

static bool is_go(const struct profile *profile, uint32_t module)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        if (function->module == module &&
            (!strncmp(function->name, "runtime.", 8) || !strncmp(function->name, "main.main", 9)))
            return true;
    }
    return false;
}

/* A sentence with a leading space, or "" if there is nothing that a user can do. */
static const char *remedy_for_stacks(const struct profile *profile, uint32_t module)
{
    const struct profile_module *culprit = &profile->modules.items[module];
    if (culprit->kind != MODULE_BINARY || !strcmp(culprit->name, "libjvm.so"))
        return has_module(profile, "libjvm.so")
                   ? " Run java with -XX:+PreserveFramePointer, if you have not."
                   : "";
    if (is_go(profile, module))
        return "";
    return " If it is yours, compile it with -fasynchronous-unwind-tables.";
}

static void remark_on_stacks(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    double samples = (double)profile->total.samples;
    double too_deep = (double)profile->walks[WALK_TOO_DEEP];
    double changed = (double)profile->walks[WALK_CHANGED];
    double broken = samples - too_deep - changed - (double)profile->walks[WALK_COMPLETE];
    if (changed > INCOMPLETE_SHARE * samples)
        REMARK(
            REMARK_WARNING,
            "%s of the stacks were cut where the kernel's copy ends, since the rest was changing "
            "or could not be read. The totals of outer functions are too low; sampling from "
            "inside has no such limit.",
            figure_share(changed, samples).text);
    if (too_deep > INCOMPLETE_SHARE * samples)
        REMARK(REMARK_WARNING,
               "%s of the stacks were too deep and were cut, so the totals of outer functions are "
               "too low.",
               figure_share(too_deep, samples).text);
    if (broken <= INCOMPLETE_SHARE * samples)
        return;
    uint32_t module = where_walks_end(profile);
    const struct profile_module *culprit = &profile->modules.items[module];
    REMARK(REMARK_WARNING,
           "%s of the stacks end early, mostly in %s, so the totals of outer functions are too "
           "low.%s",
           figure_share(broken, samples).text,
           culprit->kind == MODULE_UNKNOWN ? "generated code" : culprit->name,
           remedy_for_stacks(profile, module));
}

void remarks_on_code(remark_list *remarks, struct profile *profile)
{
    remark_on_names(remarks, profile);
    remark_on_stacks(remarks, profile);
}
