#include "decoder/record/summary.h"

#include "decoder/model/metric.h"
#include "decoder/record/executable.h"
#include "decoder/record/mono.h"
#include "decoder/text/text.h"

#include <inttypes.h>
#include <unistd.h>

/* Of CPU time, in nanoseconds. An exec, the loader and the exit all lie outside libprof's reach. */
#define PROCESS_OVERHEAD 3e6
#define WORTH_EXPLAINING 20e6

static struct short_text duration(double nanoseconds)
{
    return metric_format(METRIC_TIME, nanoseconds);
}

/* Whether most of the CPU time that the kernel counted went where libprof never was. */
static bool ran_elsewhere(const struct survey *survey, unsigned frequency, double used)
{
    double seen = (double)survey->cpu_nanoseconds +
                  (double)survey->losses.counters[COUNTER_UNCOVERED_NANOSECONDS];
    double allowance = (double)survey->streams.count * (PROCESS_OVERHEAD + 1e9 / frequency);
    return !losses_lost_samples(&survey->losses) && used > 2 * seen + allowance + WORTH_EXPLAINING;
}

/* Wrappers such as env, nice and timeout name the real program in a later argument. */
static bool explain_by_program(const struct output *output, const char *lead, char **command,
                               bool any_argument)
{
    for (char **word = command; *word && (any_argument || word == command); word++) {
        const char *obstacle = executable_obstacle(*word);
        if (obstacle) {
            output_note(output, "%s: '%s' %s", lead, *word, obstacle);
            return true;
        }
    }
    return false;
}

static void explain_by_time(const struct output *output, const struct record_options *options,
                            const struct child *child)
{
    const char *name = options->command[0];
    double used = child->cpu_seconds * 1e9, elapsed = child->elapsed_seconds * 1e9;
    if (!options->wall_clock && elapsed > 10 * used + 5 * WORTH_EXPLAINING)
        output_note(output,
                    "no samples: '%s' used only %s of CPU time in %s; --wall shows where it waits",
                    name, duration(used).text, duration(elapsed).text);
    else
        output_note(output,
                    "no samples: '%s' ended too soon, after %s of CPU time, start-up included, "
                    "and a sample is due every %s; give it more work, or raise -F",
                    name, duration(used).text, duration(1e9 / options->frequency).text);
}

void summary_explain_missing_samples(const struct output *output, const struct survey *survey,
                                     const struct record_options *options,
                                     const struct child *child)
{
    double used = child->cpu_seconds * 1e9;
    bool elsewhere = ran_elsewhere(survey, options->frequency, used);
    if (survey->samples && !elsewhere)
        return;
    char lead[160] = "no samples";
    if (survey->samples)
        snprintf(lead, sizeof lead, "only %s of the command's %s of CPU time was sampled",
                 duration((double)survey->cpu_nanoseconds).text, duration(used).text);

    if (explain_by_program(output, lead, options->command, elsewhere))
        return;
    if (elsewhere)
        output_note(output,
                    "%s: the work was done without libprof, by a program that was started with a "
                    "cleared environment (keep LD_PRELOAD and PROF_*), or by one that is static or "
                    "set-uid",
                    lead);
    else if (losses_lost_samples(&survey->losses) ||
             (double)survey->losses.counters[COUNTER_UNCOVERED_NANOSECONDS] > used / 2)
        output_note(output, "no samples: libprof was loaded, but had no memory, clock or signal");
    else
        explain_by_time(output, options, child);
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
    char processes[32] = "", lost[32] = "";
    if (survey->processes > 1)
        snprintf(processes, sizeof processes, " in %u processes", survey->processes);
    if (losses_lost_samples(&survey->losses))
        snprintf(lost, sizeof lost, ", %" PRIu64 " lost", losses_lost_samples(&survey->losses));
    double size = (double)lseek(output->descriptor, 0, SEEK_END);
    text_warn("wrote %s (%s): %" PRIu64 " sample%s%s, %s of %s time%s", output->name,
              metric_format(METRIC_ALLOC, size).text, survey->samples,
              survey->samples == 1 ? "" : "s", lost, duration((double)survey->nanoseconds).text,
              options->wall_clock ? "wall-clock" : "CPU", processes);
}
