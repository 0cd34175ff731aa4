#include "decoder/record/recording.h"

#include "decoder/record/jit_names.h"
#include "decoder/record/name_step.h"
#include "decoder/record/summary.h"

#include <stdlib.h>

bool recording_open(struct recording *recording)
{
    struct output *output = &recording->output;
    if (!output_create(output, recording->options.output))
        return false;
    output_begin_run(output);
    if (collector_start(&recording->collector, recording->installation.profd, output->descriptor,
                        mapped_files_open(&recording->files)))
        return true;
    output_abandon(output);
    return false;
}

void recording_make_outside(struct recording *recording, enum outside_scope scope, bool waits,
                            bool perf_is_filtered)
{
    const struct record_options *options = &recording->options;
    recording->outside = outside_new(&(struct outside_settings){
        .scope = scope,
        .frequency = options->frequency,
        .waits = waits,
        .perf_is_filtered = perf_is_filtered,
        .delay = (int64_t)(options->delay * 1e9),
        .duration = (int64_t)(options->duration * 1e9),
        .service = options->command ? getenv("PROF_SERVICE") : NULL,
        .arguments = options->arguments,
    });
}

bool recording_begin(struct recording *recording)
{
    output_commit(&recording->output);
    mapped_files_start(&recording->files);
    return !recording->outside || outside_start(recording->outside, recording->collector.socket);
}

void recording_abandon(struct recording *recording)
{
    collector_stop(&recording->collector);
    output_abandon(&recording->output);
    if (recording->outside)
        outside_free(recording->outside);
}

/* Adds what profd cannot know. */
static void finish_profile(const struct recording *recording, const struct child *child)
{
    const struct output *output = &recording->output;
    const struct record_options *options = &recording->options;
    const struct outside *outside = recording->outside;
    struct survey survey;
    survey_read(&survey, output);
    if (child)
        survey_settle(&survey, output, child->cpu_seconds * 1e9 + survey_find_survivors(&survey));
    else
        survey_settle(&survey, output, outside ? outside_cpu_time(outside) : 0);

    bool is_explained = outside && outside_explains_gap(outside);
    const char *note;
    for (size_t i = 0; outside && (note = outside_note(outside, i)); i++)
        output_note(output, "%s", note);
    summary_explain_missing_samples(output, &survey, options, child, is_explained);
    if (options->sampler != SAMPLER_OUTSIDE)
        summary_explain_missing_agents(output, &survey, recording->installation.libraries);
    jit_names_add(output, &survey, outside);
    if (survey.reader.samples && !options->no_names)
        name_step_run(output, &recording->files);
    if (survey.reader.samples && !options->quiet)
        summary_print(output, &survey, options);
    survey_free(&survey);
}

bool recording_finish(struct recording *recording, const struct child *child)
{
    if (recording->outside)
        outside_stop(recording->outside);
    bool stored = collector_stop(&recording->collector) && output_survives(&recording->output);
    mapped_files_stop(&recording->files);
    if (stored && recording->output.regular)
        finish_profile(recording, child);
    mapped_files_free(&recording->files);
    if (recording->outside)
        outside_free(recording->outside);
    return stored;
}
