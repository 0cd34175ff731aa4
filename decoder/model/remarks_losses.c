/* Remarks on what a profile lacks: damage, dropped samples, and libprof's obstacles. */
#include "decoder/model/figures.h"
#include "decoder/model/remarks.h"

#include <errno.h>

/* In nanoseconds. A smaller gap is in the headline, and needs no remark. */
#define GAP_WORTH_A_REMARK 20e6

void remarks_on_losses(remark_list *remarks, struct string_pool *strings,
                       const struct losses *losses)
{
    if (losses->corrupt_blocks)
        REMARK(REMARK_LOSS, "The input is damaged: skipped %s; 'prof check' says where.",
               figure_counted(losses->corrupt_blocks, "corrupt block").text);
    if (losses->torn_tails)
        REMARK(REMARK_LOSS, "The input was cut short: lost %s at the end; all before is intact.",
               figure_counted(losses->torn_tails, "torn block").text);
    else if (losses->unfinished_runs)
        REMARK(REMARK_LOSS, "The recording has no end: prof record is still running or was "
                            "killed, or the file was cut short.");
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
    if (losses->dropped_outside)
        REMARK(REMARK_LOSS,
               "The kernel dropped %s because prof record was stopped or too slow to take them. A "
               "lower frequency needs less of it.",
               figure_counted(losses->dropped_outside, "sample").text);
    uint64_t ring_full = losses->counters[COUNTER_DROPPED_RING_FULL] - losses->dropped_outside;
    if (ring_full)
        REMARK(REMARK_LOSS,
               "The program dropped %s because its buffers were full: profd or the disk was "
               "absent or too slow. A lower frequency needs less of both.",
               figure_counted(ring_full, "sample").text);
    if (losses->counters[COUNTER_DROPPED_NO_RING] &&
        !losses->obstacles[OBSTACLE_NO_MEMORY].processes)
        REMARK(REMARK_LOSS,
               "The program dropped %s because it had no buffer for them: it was refused memory, "
               "or has too many threads.",
               figure_counted(losses->counters[COUNTER_DROPPED_NO_RING], "sample").text);
}

/* "nginx", or "nginx and 3 other processes" */
static const char *who_met(struct string_pool *strings, const struct obstacle_count *met)
{
    if (met->processes == 1)
        return met->program;
    return string_pool_format(strings, "%s and %s", met->program,
                              figure_counted(met->processes - 1, "other process").text);
}

static void remark_on_dormant_processes(remark_list *remarks, struct string_pool *strings,
                                        const struct losses *losses)
{
    /* What comes before the programs' names, and after them. */
    static const char *const words[OBSTACLE_COUNT][2] = {
        [OBSTACLE_SECCOMP] = {"Sampled",
                              " only until it installed a seccomp filter, which might kill it for "
                              "libprof's system calls. PROF_SECCOMP=sample takes that risk."},
        [OBSTACLE_NO_COUNTER] = {"Sampled", " only until it forbade reading the time stamp "
                                            "counter, which libprof needs for its clock."},
        [OBSTACLE_OWN_RUNTIME] = {"Sampled", " only until its runtime took over from libc, after "
                                             "which libprof's signal handler is not safe in it."},
        [OBSTACLE_SANITIZER] = {"Could not sample",
                                ": its sanitizer would trip on libprof's signal handler."},
    };
    for (size_t kind = 0; kind < OBSTACLE_COUNT; kind++) {
        const struct obstacle_count *met = &losses->obstacles[kind];
        if (met->processes && words[kind][0])
            REMARK(REMARK_WARNING, "%s %s%s prof record can sample it from outside.",
                   words[kind][0], who_met(strings, met), words[kind][1]);
    }
}

/* prof record knows the time of such children, and says so itself. */
static void remark_on_bare_clones(remark_list *remarks, struct string_pool *strings,
                                  const struct losses *losses)
{
    const struct obstacle_count *met = &losses->obstacles[OBSTACLE_BARE_CLONE];
    if (met->processes && !losses->unreported)
        REMARK(REMARK_WARNING,
               "Children that %s made by clone, as sandboxes do, are neither sampled nor counted "
               "until they exec. 'prof record --sampler outside' samples them.",
               who_met(strings, met));
}

static const char *remedy_for_perf(uint32_t error)
{
    switch (error) {
    case EACCES:
        return "Set the sysctl kernel.perf_event_paranoid to 2 or less";
    case EPERM:
        return "Allow that call in the container's seccomp profile, or raise 'ulimit -l'";
    case EMFILE:
        return "Raise 'ulimit -n'";
    case ENFILE:
    case ENOMEM:
    case ENOSPC:
        return "The machine has run short of files or memory";
    default:
        return "The perf clock needs Linux 5.13 with perf events";
    }
}

void remarks_on_perf_clock(remark_list *remarks, struct string_pool *strings,
                           const struct losses *losses)
{
    const struct obstacle_count *refused = &losses->obstacles[OBSTACLE_PERF_REFUSED];
    uint64_t threads = losses->counters[COUNTER_THREADS_WITHOUT_PERF];
    const char *whom =
        string_pool_format(strings, "%s, which fell back to the kernel's tick rate",
                           threads ? figure_counted(threads, "thread").text : "some threads");
    if (refused->processes)
        REMARK(REMARK_WARNING, "The perf clock was refused to %s (perf_event_open: %s). %s.", whom,
               strerror((int)refused->error), remedy_for_perf(refused->error));
    else if (losses->obstacles[OBSTACLE_PERF_FILTERED].processes)
        REMARK(REMARK_WARNING,
               "The perf clock was not tried under a seccomp filter for %s. If the filter allows "
               "perf_event_open, set PROF_PERF=always.",
               whom);
    else if (losses->obstacles[OBSTACLE_PERF_SIGNAL].processes)
        REMARK(REMARK_WARNING,
               "The perf clock is not used with a real-time signal, for %s. Give PROF_SIGNAL an "
               "ordinary signal.",
               whom);
    else if (threads)
        REMARK(REMARK_WARNING,
               "The perf clock was refused to %s. It needs kernel.perf_event_paranoid at 2 or "
               "less, and no seccomp rule against perf_event_open.",
               whom);
}

static void remark_on_resources(remark_list *remarks, struct string_pool *strings,
                                const struct losses *losses)
{
    const struct obstacle_count *timer = &losses->obstacles[OBSTACLE_NO_TIMER];
    const struct obstacle_count *memory = &losses->obstacles[OBSTACLE_NO_MEMORY];
    const struct obstacle_count *memfd = &losses->obstacles[OBSTACLE_NO_MEMFD];
    const struct obstacle_count *python = &losses->obstacles[OBSTACLE_PYTHON_VERSION];
    if (python->processes)
        REMARK(REMARK_WARNING,
               "Only native frames are shown for %s, which runs Python 3.%u%s. prof reads the "
               "frames of the releases from 3.10 to 3.15.",
               who_met(strings, python), python->error, python->error == 9 ? " or older" : "");
    uint64_t threads = losses->counters[COUNTER_THREADS_WITHOUT_CLOCK];
    const char *whose = string_pool_text(strings, threads ? figure_counted(threads, "thread").text
                                                          : "some threads");
    if (timer->processes)
        REMARK(REMARK_LOSS, "The time of %s is missing (timer_create: %s). %s.", whose,
               strerror((int)timer->error),
               timer->error == EAGAIN ? "Raise 'ulimit -i'" : "Allow that call in the sandbox");
    else if (threads && !memory->processes)
        REMARK(REMARK_LOSS,
               "The time of %s is missing: the kernel refused a timer. Raise 'ulimit -i'.", whose);
    if (memory->processes)
        REMARK(REMARK_LOSS,
               "Some threads of %s had no buffer for their samples (mmap: %s). Raise the limit "
               "on memory, such as 'ulimit -v'.",
               who_met(strings, memory), strerror((int)memory->error));
    if (memfd->processes)
        REMARK(REMARK_WARNING,
               "profd could not share the buffers of %s (memfd_create: %s), so a crash or a kill "
               "loses the last quarter second of samples.",
               who_met(strings, memfd), strerror((int)memfd->error));
}

/* The other causes of a gap have their own remarks, or a note from prof record. */
static void remark_on_uncharged_time(remark_list *remarks, struct string_pool *strings,
                                     const struct losses *losses)
{
    double blocked = (double)losses->counters[COUNTER_UNCOVERED_NANOSECONDS];
    double uncharged =
        losses_uncovered(losses) - losses->missing - losses->unreported - losses->uncharged_outside;
    bool has_other_cause = losses_dropped_samples(losses) || losses_have_dormant_process(losses) ||
                           losses->counters[COUNTER_THREADS_WITHOUT_CLOCK];
    if (!losses_have_gap(losses) || uncharged < GAP_WORTH_A_REMARK)
        return;
    if (blocked > uncharged / 2)
        REMARK(REMARK_WARNING,
               "Another %s of CPU time is in no sample: the program blocked the profiler's "
               "signal. PROF_SIGNAL picks another.",
               metric_format(METRIC_TIME, blocked).text);
    else if (!has_other_cause && uncharged > losses->missing + losses->unreported)
        REMARK(REMARK_WARNING,
               "Another %s of CPU time is in no sample, for a reason that libprof did not see. "
               "The shares are of the time that was sampled.",
               metric_format(METRIC_TIME, uncharged).text);
}

void remarks_on_obstacles(remark_list *remarks, struct string_pool *strings,
                          const struct losses *losses)
{
    remark_on_dormant_processes(remarks, strings, losses);
    remark_on_bare_clones(remarks, strings, losses);
    remark_on_resources(remarks, strings, losses);
    remark_on_uncharged_time(remarks, strings, losses);
}
