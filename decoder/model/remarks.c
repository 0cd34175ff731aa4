#include "decoder/model/remarks.h"

#include "decoder/model/figures.h"
#include "decoder/model/totals.h"

#include <stdlib.h>

#define FEW_SAMPLES            100
#define MODULES_NAMED_MAX      5
#define NOTABLE_SHARE          0.02
#define INCOMPLETE_SHARE_WORTH 0.01

#define REMARK(kind, ...)                                                                          \
    ARRAY_PUSH(remarks, ((struct remark){kind, string_pool_format(strings, __VA_ARGS__)}))

void remarks_on_losses(remark_list *remarks, struct string_pool *strings,
                       const struct losses *losses)
{
    if (losses->corrupt_blocks)
        REMARK(REMARK_LOSS, "The input is damaged: skipped %s; 'prof check' says where.",
               figure_counted(losses->corrupt_blocks, "corrupt block").text);
    if (losses->torn_tails)
        REMARK(REMARK_LOSS, "The input was cut short: lost %s at the end; all before is intact.",
               figure_counted(losses->torn_tails, "torn block").text);
    if (losses->newer_blocks)
        REMARK(REMARK_LOSS, "Skipped %s that only a newer release of prof can read.",
               figure_counted(losses->newer_blocks, "block").text);
    if (losses->unreadable_files)
        REMARK(REMARK_LOSS, "Could not read all of %s.",
               figure_counted(losses->unreadable_files, "file").text);
    if (losses->missing_samples)
        REMARK(REMARK_LOSS, "Lost %s that the program took and the input does not hold.",
               figure_counted(losses->missing_samples, "sample").text);
    else if (losses->missing_blocks)
        REMARK(REMARK_LOSS, "Lost %s that profd wrote and the input does not hold.",
               figure_counted(losses->missing_blocks, "block").text);
    if (losses->counters[COUNTER_DROPPED_RING_FULL])
        REMARK(REMARK_LOSS,
               "The program dropped %s because its buffers were full: profd or the disk was "
               "absent or too slow. A lower frequency needs less of both.",
               figure_counted(losses->counters[COUNTER_DROPPED_RING_FULL], "sample").text);
    if (losses->counters[COUNTER_DROPPED_NO_RING])
        REMARK(REMARK_LOSS,
               "The program dropped %s because it had no buffer for them: it was refused memory, "
               "or has too many threads.",
               figure_counted(losses->counters[COUNTER_DROPPED_NO_RING], "sample").text);
}

/* Time in the kernel is the timer's even in a thread that has the perf clock. */
static uint64_t time_on_timer_alone(const struct profile *profile)
{
    uint64_t time = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        if (!(row->flags & (SAMPLE_PERF_CLOCK | SAMPLE_OFF_CPU)))
            time += row->weight.value;
    }
    return time;
}

static void remark_on_clocks(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    const uint64_t *counters = profile->losses.counters;
    double total = (double)profile->total.value;
    double uncovered = (double)counters[COUNTER_UNCOVERED_NANOSECONDS];
    if (counters[COUNTER_THREADS_WITHOUT_CLOCK])
        REMARK(REMARK_LOSS,
               "The time of %s is missing: the kernel refused a timer. Raise 'ulimit -i'.",
               figure_counted(counters[COUNTER_THREADS_WITHOUT_CLOCK], "thread").text);
    if (!profile->filtered_samples && uncovered > NOTABLE_SHARE * total && uncovered > 2e7)
        REMARK(
            REMARK_WARNING,
            "Another %s of CPU time is in no sample, as when a program blocks the profiler's "
            "signal (PROF_SIGNAL picks another), or a thread runs only between the kernel's ticks.",
            metric_format(METRIC_TIME, uncovered).text);

    const char *aliasing = "which fires only on the kernel's tick, so work that repeats in step "
                           "with the tick can be overstated or missed";
    if (counters[COUNTER_THREADS_WITHOUT_PERF])
        REMARK(REMARK_WARNING,
               "The perf clock was refused to %s, which fell back to the CPU timer, %s. For the "
               "full rate, allow perf_event_open (kernel.perf_event_paranoid at 2 or less, and no "
               "seccomp rule against it) and raise 'ulimit -l'.",
               figure_counted(counters[COUNTER_THREADS_WITHOUT_PERF], "thread").text, aliasing);
    else if (!profile->wall_clock && (double)time_on_timer_alone(profile) > total / 2 &&
             profile->total.samples >= FEW_SAMPLES)
        REMARK(REMARK_HINT,
               "The samples are from the CPU timer, %s. A frequency above the tick rate uses the "
               "perf clock, which has no such bias.",
               aliasing);
}

static void remark_on_rate(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    double in_kernel = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (profile->rows.items[i].flags & SAMPLE_IN_KERNEL)
            in_kernel += (double)profile->rows.items[i].weight.value;
    }
    double total = (double)profile->total.value;
    if (figure_rate_falls_short(profile) && in_kernel > NOTABLE_SHARE * total)
        REMARK(REMARK_HINT,
               "%s of the time was in the kernel, and is charged to the code that entered it. It "
               "is sampled only on the kernel's tick: those samples are fewer and weigh more.",
               figure_share(in_kernel, total).text);
}

static void remark_on_stacks(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    double samples = (double)profile->total.samples;
    double too_deep = (double)profile->walks[WALK_TOO_DEEP];
    double broken = samples - too_deep - (double)profile->walks[WALK_COMPLETE];
    if (too_deep > INCOMPLETE_SHARE_WORTH * samples)
        REMARK(REMARK_WARNING,
               "%s of the stacks were too deep and were cut: the totals of outer functions are "
               "too low. Self figures are right.",
               figure_share(too_deep, samples).text);
    if (broken > INCOMPLETE_SHARE_WORTH * samples)
        REMARK(REMARK_WARNING,
               "%s of the stacks end early, in code with no usable unwind table or frame pointer: "
               "the totals of outer functions are too low. Self figures are right. Build that "
               "code with -fasynchronous-unwind-tables.",
               figure_share(broken, samples).text);
}

static bool is_program(const struct profile *profile, const struct profile_module *module)
{
    for (size_t i = 0; i < profile->processes.count; i++) {
        if (profile->processes.items[i].name == module->name)
            return true;
    }
    return false;
}

/* A stripped libc is under nearly every stack, so a library counts only for its own time. */
static bool lack_matters(const struct profile *profile, const struct profile_module *module,
                         const struct totals *unnamed)
{
    double notable = NOTABLE_SHARE * (double)profile->total.value;
    if (!*module->problem || !unnamed->total.samples)
        return false;
    if (module_is_lost(module))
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

static void remark_on_names(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    uint32_t all_named = profile->modules.count;
    uint32_t *groups = allocated(calloc(profile->frames.count + 1, sizeof *groups));
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct profile_function *function =
            &profile->functions.items[profile->frames.items[i].function];
        groups[i] = function->named ? all_named : function->module;
    }
    struct totals *unnamed = totals_by_group(profile, groups, all_named + 1);

    ARRAY(uint32_t) lacking = {0};
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        if (lack_matters(profile, &profile->modules.items[i], &unnamed[i]))
            ARRAY_PUSH(&lacking, i);
    }
    if (lacking.count)
        qsort_r(lacking.items, lacking.count, sizeof *lacking.items, most_unnamed_first, unnamed);
    for (size_t i = 0; i < lacking.count && i < MODULES_NAMED_MAX; i++) {
        const struct profile_module *module = &profile->modules.items[lacking.items[i]];
        const struct totals *totals = &unnamed[lacking.items[i]];
        double whole = (double)profile->total.value;
        bool is_hot = (double)totals->self.value >= NOTABLE_SHARE * whole;
        double part = (double)(is_hot ? totals->self.value : totals->total.value);
        bool repeats = i && profile->modules.items[lacking.items[i - 1]].advice == module->advice;
        size_t unsaid = repeats && *module->advice ? strlen(module->advice) + 1 : 0;
        REMARK(REMARK_WARNING, "Names are missing in %s (%s of the %s): %.*s", module->name,
               figure_share(part, whole).text, is_hot ? "profile" : "stacks",
               (int)(strlen(module->problem) - unsaid), module->problem);
    }
    if (lacking.count > MODULES_NAMED_MAX)
        REMARK(REMARK_WARNING, "Names are missing in %s; 'prof report --json' lists them.",
               figure_counted(lacking.count - MODULES_NAMED_MAX, "more module").text);
    free(lacking.items);
    free(unnamed);
    free(groups);
}

remark_list remarks_on(struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    remark_list list = {0};
    remark_list *remarks = &list;
    remarks_on_losses(remarks, strings, &profile->losses);
    for (size_t i = 0; i < profile->notes.count; i++)
        REMARK(REMARK_WARNING, "%s", profile->notes.items[i]);
    remark_on_names(remarks, profile);
    remark_on_stacks(remarks, profile);
    if (profile->metric == METRIC_TIME) {
        remark_on_clocks(remarks, profile);
        remark_on_rate(remarks, profile);
    }

    uint64_t samples = profile->total.samples;
    bool has_long_waits = figure_rate(profile) * (double)profile->total.value >= 1e9 * FEW_SAMPLES;
    if (samples && samples < FEW_SAMPLES && !has_long_waits &&
        metric_info(profile->metric)->sampled)
        REMARK(REMARK_HINT, "With only %s the shares are rough: give the program more work%s.",
               figure_counted(samples, "sample").text,
               profile->metric == METRIC_TIME ? ", or sample faster with 'prof record -F'" : "");
    return list;
}
