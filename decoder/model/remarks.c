#include "decoder/model/remarks.h"

#include "decoder/model/figures.h"

#define FEW_SAMPLES 100

/* The time of the on-CPU samples for which (flags & mask) == wanted. */
static double time_with_flags(const struct profile *profile, uint32_t mask, uint32_t wanted)
{
    double time = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        if (!weight_is_measured(&row->weight) && (row->flags & (mask | SAMPLE_OFF_CPU)) == wanted)
            time += (double)row->weight.value;
    }
    return time;
}

/* Says why the rate is the kernel's tick rate, unless an obstacle has said so. */
static void remark_on_rate(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    double total = (double)profile->total.value;
    double in_kernel = time_with_flags(profile, SAMPLE_IN_KERNEL, SAMPLE_IN_KERNEL);
    if (profile->losses.counters[COUNTER_THREADS_WITHOUT_PERF] ||
        profile->total.samples < FEW_SAMPLES)
        return;
    if (!profile->wall_clock && time_with_flags(profile, SAMPLE_PERF_CLOCK, 0) > total / 2)
        REMARK(REMARK_HINT, "These samples were taken on the kernel's tick, so work that repeats "
                            "in step with the tick can be overstated or missed.");
    else if (figure_rate_falls_short(profile) && in_kernel > total / 10)
        REMARK(REMARK_HINT,
               "%s of the time was in the kernel, and is charged to the code that entered it. "
               "Only the kernel's tick samples it, which lowers the rate.",
               figure_share(in_kernel, total).text);
    else if (figure_rate_falls_short(profile) &&
             profile->threads.count > profile->total.samples / 10)
        REMARK(REMARK_HINT, "The rate is low because the threads were brief: until its first "
                            "kernel tick, a thread has no faster clock.");
}

static void remark_on_few_samples(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    uint64_t samples = profile->total.samples;
    bool has_long_waits =
        figure_rate(profile) * (double)profile->off_cpu.value >= 1e9 * FEW_SAMPLES;
    if (samples && samples < FEW_SAMPLES && !has_long_waits &&
        metric_info(profile->metric)->sampled)
        REMARK(REMARK_HINT, "With only %s the shares are rough: give the program more work%s.",
               figure_counted(samples, "sample").text,
               profile->metric == METRIC_TIME ? ", or sample faster with 'prof record -F'" : "");
}

remark_list remarks_on(struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    remark_list list = {0};
    remark_list *remarks = &list;
    remarks_on_losses(remarks, strings, &profile->losses);
    remarks_on_obstacles(remarks, strings, &profile->losses);
    for (size_t i = 0; i < profile->notes.count; i++)
        REMARK(REMARK_WARNING, "%s", profile->notes.items[i]);
    remarks_on_heap(remarks, profile);
    remarks_on_code(remarks, profile);
    if (profile->metric == METRIC_TIME) {
        remarks_on_perf_clock(remarks, strings, &profile->losses);
        remark_on_rate(remarks, profile);
    }
    remark_on_few_samples(remarks, profile);
    uint64_t paused = profile->losses.counters[COUNTER_PAUSED_NANOSECONDS];
    if (paused && (double)paused >= profile->losses.seen / 100)
        REMARK(REMARK_HINT, "Sampling was paused for another %s of CPU time.",
               metric_format(METRIC_TIME, (double)paused).text);
    if (profile->omitted_waits)
        REMARK(REMARK_HINT,
               "Services on the wall clock also waited for %s, which is left out so that all "
               "compare by CPU time. --wall adds it.",
               metric_format(METRIC_TIME, (double)profile->omitted_waits).text);
    return list;
}
