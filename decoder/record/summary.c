#include "decoder/record/summary.h"

#include "decoder/model/figures.h"
#include "decoder/model/remarks.h"
#include "decoder/record/executable.h"
#include "decoder/record/mono.h"
#include "decoder/text/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* Of CPU time, in nanoseconds. */
#define EXIT_COST_MAX    3e6 /* what the kernel may take to end an ordinary process */
#define WORTH_EXPLAINING 20e6

static struct short_text duration(double nanoseconds)
{
    return metric_format(METRIC_TIME, nanoseconds);
}

static bool clears_environment(char **word)
{
    if (strcmp(basename(word[0]), "env") != 0 || !word[1])
        return false;
    return !strcmp(word[1], "-i") || !strcmp(word[1], "-") ||
           !strcmp(word[1], "--ignore-environment");
}

/* Wrappers such as env, nice and timeout name the real program in a later argument. */
static bool explain_by_program(const struct output *output, const char *lead, char **command,
                               bool any_argument)
{
    for (char **word = command; *word && (any_argument || word == command); word++) {
        const char *obstacle = executable_obstacle(*word);
        if (any_argument && clears_environment(word))
            obstacle = "ran a program with a cleared environment; use --sampler outside";
        if (obstacle) {
            output_note(output, "%s: '%s' %s", lead, *word, obstacle);
            return true;
        }
    }
    return false;
}

static void explain_no_samples(const struct output *output, const struct record_options *options,
                               const struct child *child)
{
    const char *name = options->command[0];
    double used = child->cpu_seconds * 1e9, elapsed = child->elapsed_seconds * 1e9;
    bool waited = !options->wall_clock && elapsed > 10 * used + 5 * WORTH_EXPLAINING;
    if (child->fatal_signal)
        output_note(output, "no samples: '%s' was ended by signal %d (%s) after %s of CPU time%s",
                    name, child->fatal_signal, strsignal(child->fatal_signal), duration(used).text,
                    waited ? "; --wall shows where it waits" : "");
    else if (waited)
        output_note(output,
                    "no samples: '%s' used only %s of CPU time in %s; --wall shows where it waits",
                    name, duration(used).text, duration(elapsed).text);
    else if (child->status)
        output_note(output, "no samples: '%s' failed with status %d after %s of CPU time", name,
                    child->status, duration(used).text);
    else
        output_note(output,
                    "no samples: '%s' ended too soon, after %s of CPU time, start-up included, "
                    "and a sample is due every %s; give it more work, or raise -F",
                    name, duration(used).text, duration(1e9 / options->frequency).text);
}

static void explain_empty_window(const struct output *output, const struct survey *survey,
                                 const struct record_options *options)
{
    double used = survey->losses.seen + losses_uncovered(&survey->losses);
    bool has_window = options->delay && !used;
    output_note(output, "no samples: %s used %s of CPU time while the recording ran; %s",
                options->command          ? "the command"
                : options->pids.count > 1 ? "the processes"
                                          : "the process",
                used ? duration(used).text : "none",
                has_window            ? "it was idle, or ended before --delay did"
                : options->wall_clock ? "it ended at once"
                                      : "--wall shows where it waits");
}

static bool explain_survivors(const struct output *output, const struct survey *survey)
{
    struct intern_table pids = {0};
    const struct profile_process *first = NULL;
    for (size_t i = 0; i < survey->streams.count; i++) {
        const struct profile_process *process = &survey->streams.items[i].recorded->process;
        if (!survey->streams.items[i].lives_on)
            continue;
        intern(&pids, &process->pid, sizeof process->pid);
        if (!first || (first->pid == process->pid && first->start_time < process->start_time))
            first = process;
    }
    uint32_t count = intern_count(&pids);
    intern_free(&pids);
    if (first)
        output_note(output,
                    "%s (pid %u) %s still running when the command ended, and the profile stops "
                    "there; to profile a server, run it in the foreground",
                    first->name, first->pid, count > 1 ? "and others were" : "was");
    return first;
}

/* Prints the obstacles, but adds no note: reports find them in the file by themselves. */
static bool tell_of_obstacles(const struct survey *survey)
{
    struct string_pool strings = {0};
    remark_list remarks = {0};
    remarks_on_losses(&remarks, &strings, &survey->losses);
    remarks_on_obstacles(&remarks, &strings, &survey->losses);
    for (size_t i = 0; i < remarks.count; i++)
        text_warn("%s", remarks.items[i].text);
    free(remarks.items);
    string_pool_free(&strings);
    return remarks.count;
}

/* CPU time that the kernel counted and that no process reported. */
static void explain_unreported(const struct output *output, const struct survey *survey,
                               const struct record_options *options)
{
    const struct losses *losses = &survey->losses;
    char lead[80];
    snprintf(lead, sizeof lead, "%s of CPU time", figure_seen(losses).text);
    double each = losses->unreported / fmax(survey->processes, 1);
    if (each < EXIT_COST_MAX)
        output_note(output,
                    "The kernel counted %s more for each of %s than they reported, which is about "
                    "what it takes to end one.",
                    duration(each).text, figure_counted(survey->processes, "process").text);
    else if (!explain_by_program(output, lead, options->command, true) &&
             !losses_have_dormant_process(losses))
        output_note(output,
                    "%s: no process reported the rest, and the cause is not known; libprof is not "
                    "loaded into a static or set-uid program, or into one without LD_PRELOAD; "
                    "--sampler outside sees every process from its start",
                    lead);
}

void summary_explain_missing_samples(const struct output *output, const struct survey *survey,
                                     const struct record_options *options,
                                     const struct child *child, bool is_explained)
{
    const struct losses *losses = &survey->losses;
    bool explained = tell_of_obstacles(survey);
    if (child)
        explained |= explain_survivors(output, survey);
    if (!child && !survey->samples && !explained && !is_explained)
        explain_empty_window(output, survey, options);
    if (!child || is_explained)
        return;
    /* A process that is killed before its first sample has had no occasion to report. */
    bool died_early = child->fatal_signal && !survey->reader.samples &&
                      child->cpu_seconds * options->frequency < 1;
    if (!died_early && losses_have_gap(losses) && losses->unreported > WORTH_EXPLAINING &&
        losses->unreported > losses_uncovered(losses) / 2)
        explain_unreported(output, survey, options);
    else if (!survey->reader.samples && !explained &&
             !explain_by_program(output, "no samples", options->command, false))
        explain_no_samples(output, options, child);
}

void summary_explain_missing_agents(const struct output *output, const struct survey *survey,
                                    const char *libraries)
{
    struct intern_table given = {0};
    for (size_t i = 0; i < survey->streams.count; i++) {
        const struct profile_process *process = &survey->streams.items[i].recorded->process;
        const char *reason =
            mono_explain_missing_agent(libraries, survey, &survey->streams.items[i]);
        uint32_t count = intern_count(&given);
        if (reason && intern(&given, reason, strlen(reason)) == count)
            output_note(output, "%s (pid %u) %s", process->name, process->pid, reason);
    }
    intern_free(&given);
}

void summary_print(const struct output *output, const struct survey *survey,
                   const struct record_options *options)
{
    char processes[32] = "", lost[32] = "", gap[80] = "";
    if (survey->processes > 1)
        snprintf(processes, sizeof processes, " in %u processes", survey->processes);
    if (losses_lost_samples(&survey->losses))
        snprintf(lost, sizeof lost, ", %" PRIu64 " lost", losses_lost_samples(&survey->losses));
    if (losses_have_gap(&survey->losses))
        snprintf(gap, sizeof gap, "; %s%s", figure_seen(&survey->losses).text,
                 options->wall_clock ? " on the CPU" : "");
    double size = (double)lseek(output->descriptor, 0, SEEK_END);
    text_warn("wrote %s (%s): %" PRIu64 " sample%s%s, %s of %s time%s%s", output->name,
              metric_format(METRIC_ALLOC, size).text, survey->samples,
              survey->samples == 1 ? "" : "s", lost, duration((double)survey->nanoseconds).text,
              options->wall_clock ? "wall-clock" : "CPU", processes, gap);
    if (options->allocations)
        text_warn("for memory, give 'prof report' --metric live, peak or alloc");
    if (options->locks)
        text_warn("for locks, give 'prof report' --metric lock or holder");
}
