#include "decoder/views/heading.h"

#include "decoder/model/figures.h"
#include "decoder/model/managed.h"
#include "decoder/model/remarks.h"
#include "decoder/query/times.h"
#include "decoder/text/terminal.h"

#include <stdio.h>
#include <stdlib.h>

static const char *subject_of(struct profile *profile)
{
    const struct profile_process *busiest = NULL;
    struct intern_table pids = {0}; /* a process is listed once for each program that it ran */
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        uintptr_t key[] = {process->pid ?: ~i, (uintptr_t)process->host};
        if (weight_exists(&process->weight))
            intern(&pids, key, sizeof key);
        if (!busiest || process->weight.value > busiest->weight.value)
            busiest = process;
    }
    size_t sampled = intern_count(&pids);
    intern_free(&pids);
    if (!busiest)
        return "no process";

    /* A thread that changed its name is listed once for each. */
    struct intern_table threads = {0};
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        const struct profile_process *process = &profile->processes.items[thread->process];
        uintptr_t key[] = {process->pid ?: ~thread->process, (uintptr_t)process->host, thread->tid};
        intern(&threads, key, sizeof key);
    }
    struct short_text thread_count = figure_counted(intern_count(&threads), "thread");
    intern_free(&threads);
    if (sampled <= 1)
        return string_pool_format(&profile->strings, "%s (%s)", busiest->name, thread_count.text);
    return string_pool_format(&profile->strings, "%s and %s (%s)", busiest->name,
                              figure_counted(sampled - 1, "other process").text, thread_count.text);
}

const char *heading_amount(struct profile *profile)
{
    const char *what = profile->metric != METRIC_TIME ? metric_info(profile->metric)->title
                       : profile->wall_clock          ? "wall-clock time"
                                                      : "CPU time";
    bool is_count = metric_info(profile->metric)->quantity == &quantity_events;
    return string_pool_format(&profile->strings, "%s %s%s in %s",
                              metric_format(profile->metric, (double)profile->total.value).text,
                              is_count ? "" : "of ", what, subject_of(profile));
}

const char *heading_choose_managed(struct profile *profile)
{
    const struct profile_module *runtime = managed_should_lead(profile);
    if (!runtime)
        return NULL;
    const char *text = string_pool_format(
        &profile->strings,
        "This is the --managed view, in which native time goes to the function that caused it. "
        "--no-managed shows all code, and would lead with the internals of %s.%s%s",
        runtime->name, *runtime->advice ? " " : "", runtime->advice);
    managed_apply(profile);
    return text;
}

static const char *rate_of(struct profile *profile)
{
    double rate = figure_rate(profile);
    if (!rate)
        return "";
    if (figure_rate_falls_short(profile))
        return string_pool_format(&profile->strings, " at %.0f Hz (%u Hz asked for)", rate,
                                  profile->frequency);
    return string_pool_format(&profile->strings, " at %.0f Hz", rate);
}

static void add_phrase(struct profile *profile, const char **phrases, const char *phrase)
{
    *phrases =
        string_pool_format(&profile->strings, "%s%s%s", *phrases, **phrases ? ", " : "", phrase);
}

static const char *losses_of(struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    const struct losses *losses = &profile->losses;
    const char *phrases = "";
    if (losses_lost_samples(losses))
        phrases =
            string_pool_format(strings, "%s lost", figure_count(losses_lost_samples(losses)).text);
    if (losses_damaged_blocks(losses))
        add_phrase(profile, &phrases,
                   figure_counted(losses_damaged_blocks(losses), "damaged block").text);
    if (!*phrases && !losses_input_is_complete(losses))
        phrases = losses->unfinished_runs ? "unfinished" : "some blocks missing";
    if (profile->metric == METRIC_TIME && losses_have_gap(losses))
        add_phrase(profile, &phrases,
                   string_pool_format(strings, "%s%s", figure_seen(losses).text,
                                      profile->wall_clock ? " on the CPU" : ""));
    if (!*phrases &&
        (losses_have_dormant_process(losses) || losses->counters[COUNTER_THREADS_WITHOUT_CLOCK]))
        phrases = "some threads not sampled";
    return *phrases ? phrases : "none lost";
}

const char *heading_quality(struct profile *profile)
{
    double samples = (double)profile->total.samples;
    if (!samples)
        return string_pool_format(&profile->strings, "No samples, %s", losses_of(profile));
    return string_pool_format(
        &profile->strings, "%s%s, %s of stacks complete, %s",
        figure_counted(profile->total.samples, metric_info(profile->metric)->sample).text,
        rate_of(profile), figure_share((double)profile->walks[WALK_COMPLETE], samples).text,
        losses_of(profile));
}

static void print_parts(struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    double total = (double)profile->total.value;
    double runnable = (double)profile->parts.of[PART_RUNNABLE];
    double kernel = (double)profile->parts.of[PART_KERNEL];
    double faults = (double)profile->parts.of[PART_PAGE_FAULT];
    if (figure_tells_part(profile, PART_RUNNABLE))
        terminal_paragraph(
            "", string_pool_format(
                    strings, "Off the CPU: %s asleep, %s waiting for a CPU",
                    metric_format(METRIC_TIME, (double)profile->off_cpu.value - runnable).text,
                    metric_format(METRIC_TIME, runnable).text));
    if (figure_tells_part(profile, PART_KERNEL))
        terminal_paragraph(
            "", string_pool_format(
                    strings, "%s in the kernel (%s): %s in system calls, %s in page faults",
                    metric_format(METRIC_TIME, kernel).text, figure_share(kernel, total).text,
                    metric_format(METRIC_TIME, kernel - faults).text,
                    metric_format(METRIC_TIME, faults).text));
}

/* A level is of one moment, and is set beside the kernel's count. */
static const char *moment_of(struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    double total = (double)profile->total.value, resident = (double)profile->heap.resident;
    const char *when =
        string_pool_format(strings, "%s at %s", figure_counted(profile->total.count, "object").text,
                           time_format(profile->last_time).text);
    if (!resident)
        return when;
    return string_pool_format(
        strings, "%s; %s the %s that was resident%s", when,
        total > resident ? "more than"
                         : string_pool_format(strings, "%.0f%% of", 100 * total / resident),
        metric_format(profile->metric, resident).text,
        profile->metric == METRIC_PEAK ? " at most" : "");
}

void heading_print(struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    double total = (double)profile->total.value;
    double off_cpu = (double)profile->off_cpu.value;
    fputs(terminal_style(STYLE_BOLD), stdout);
    terminal_paragraph("", heading_amount(profile));
    fputs(terminal_style(STYLE_PLAIN), stdout);
    if (profile->wall_clock && profile->metric == METRIC_TIME)
        terminal_paragraph("", string_pool_format(strings, "%s on the CPU (%s), %s off it (%s)",
                                                  metric_format(METRIC_TIME, total - off_cpu).text,
                                                  figure_share(total - off_cpu, total).text,
                                                  metric_format(METRIC_TIME, off_cpu).text,
                                                  figure_share(off_cpu, total).text));
    print_parts(profile);
    terminal_paragraph("", heading_quality(profile));

    double span = 1e3 * (double)(profile->last_time - profile->first_time);
    const char *when = string_pool_format(strings, "Recorded over %s from %s",
                                          metric_format(METRIC_TIME, span).text,
                                          time_format(profile->first_time).text);
    if (metric_info(profile->metric)->is_level)
        when = moment_of(profile);
    if (profile->filtered_samples)
        when = string_pool_format(strings, "%s; the filters leave out %s more", when,
                                  figure_count(profile->filtered_samples).text);
    terminal_paragraph("", when);
}

void heading_print_remarks(struct profile *profile)
{
    remark_list remarks = remarks_on(profile);
    for (size_t i = 0; i < remarks.count; i++) {
        const struct remark *remark = &remarks.items[i];
        if (remark->kind == REMARK_LOSS)
            continue;
        printf("\n%s", terminal_style(remark->kind == REMARK_HINT ? STYLE_DIM : STYLE_WARM));
        terminal_paragraph("Note: ", remark->text);
        fputs(terminal_style(STYLE_PLAIN), stdout);
    }
    free(remarks.items);
}
