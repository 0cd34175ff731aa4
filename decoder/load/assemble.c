#include "decoder/load/assemble.h"

#include "decoder/load/label_sets.h"
#include "decoder/model/managed.h"
#include "decoder/query/filter.h"

#include <stdlib.h>

#define NEW_ARRAY(type, count) ((type *)allocated(calloc((size_t)(count) + 1, sizeof(type))))

enum match {
    MATCHES_FOCUS = 1,
    MATCHES_IGNORE = 2,
};

struct assembly {
    struct profile *profile;
    const struct query *query;
    const struct sums *sums;
    const struct streams *streams;
    bool omits_waits;

    bool *thread_admitted;    /* by the streams' thread */
    uint32_t *thread_numbers; /* likewise: the profile's, plus one */
    uint32_t *label_sets;
    bool *labels_admitted; /* by the profile's label set */
    uint32_t *locations;   /* by the sums' address */
    uint8_t *matches;      /* by location */
    struct intern_table process_index;
    struct intern_table thread_index;
    struct intern_table row_index;
};

static const char *name_of(const struct assembly *assembly, const struct stream_thread *thread)
{
    return thread->name ? thread->name : string_pool_text(&assembly->profile->strings, "[unknown]");
}

static uint32_t label_set_of(const struct assembly *assembly, const struct sum_key *key)
{
    uint32_t labels = key->labels;
    if (labels & LABELS_UNDEFINED)
        labels = assembly->streams->label_sets.items[labels & ~LABELS_UNDEFINED];
    return assembly->label_sets[labels];
}

static void filter_threads_and_labels(struct assembly *assembly)
{
    const struct streams *streams = assembly->streams;
    const struct query *query = assembly->query;
    assembly->thread_admitted = NEW_ARRAY(bool, streams->threads.count);
    for (size_t i = 0; i < streams->threads.count; i++) {
        const struct stream_thread *thread = &streams->threads.items[i];
        assembly->thread_admitted[i] =
            filter_admits_process(query, &streams->streams.items[thread->stream].process) &&
            filter_admits_thread(query, thread->tid, name_of(assembly, thread));
    }
    assembly->labels_admitted = NEW_ARRAY(bool, assembly->profile->label_sets.count);
    for (size_t i = 0; i < assembly->profile->label_sets.count; i++)
        assembly->labels_admitted[i] = filter_admits_labels(query, assembly->profile, i);
}

static bool is_admitted(const struct assembly *assembly, const struct sum_key *key)
{
    if (key->thread == PROFILE_NONE)
        return true;
    return assembly->thread_admitted[key->thread] &&
           assembly->labels_admitted[label_set_of(assembly, key)] &&
           filter_admits_flags(assembly->query, key->flags);
}

/* Marks the addresses of admitted samples, so that no binary is opened for the others. */
static bool *wanted_addresses(const struct assembly *assembly)
{
    const struct sums *sums = assembly->sums;
    bool *wanted = NEW_ARRAY(bool, intern_count(&sums->addresses));
    bool *visited = NEW_ARRAY(bool, intern_count(&sums->callers));
    for (size_t i = 0; i < sums->weights.count; i++) {
        const struct sum_key *key = sums_key(sums, i);
        if (!is_admitted(assembly, key))
            continue;
        wanted[key->leaf] = true;
        struct profile_stack callers = sums_callers(sums, key->callers);
        for (size_t depth = 0; !visited[key->callers] && depth < callers.depth; depth++)
            wanted[callers.locations[depth]] = true;
        visited[key->callers] = true;
    }
    free(visited);
    return wanted;
}

static uint8_t *match_locations(const struct profile *profile, const struct query *query)
{
    uint8_t *functions = NEW_ARRAY(uint8_t, profile->functions.count);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const char *name = profile->functions.items[i].name;
        if (!query->focus.count || filter_any_matches(&query->focus, name))
            functions[i] |= MATCHES_FOCUS;
        if (filter_any_matches(&query->ignore, name))
            functions[i] |= MATCHES_IGNORE;
    }
    uint8_t *locations = NEW_ARRAY(uint8_t, profile->locations.count);
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        for (uint32_t frame = 0; frame < location->frame_count; frame++)
            locations[i] |=
                functions[profile->frames.items[location->first_frame + frame].function];
    }
    free(functions);
    return locations;
}

/* A process that stops sampling and starts again has several streams, and is listed once. */
static uint32_t process_of(struct assembly *assembly, uint32_t stream)
{
    struct profile *profile = assembly->profile;
    const struct profile_process *process = &assembly->streams->streams.items[stream].process;
    uintptr_t key[] = {process->pid,
                       process->parent_pid,
                       process->uid,
                       (uintptr_t)process->name,
                       (uintptr_t)process->service,
                       (uintptr_t)process->host};
    uint32_t number = intern(&assembly->process_index, key, sizeof key);
    if (number == profile->processes.count)
        ARRAY_PUSH(&profile->processes, *process);

    struct profile_process *listed = &profile->processes.items[number];
    listed->rate_changed |= process->rate_changed;
    listed->metrics |= process->metrics;
    listed->wall_clock |= process->wall_clock;
    if (!*listed->runtime)
        listed->runtime = process->runtime;
    profile->wall_clock |= process->wall_clock && !assembly->omits_waits;
    if (process->frequency > profile->frequency)
        profile->frequency = process->frequency;
    return number;
}

static uint32_t thread_of(struct assembly *assembly, uint32_t recorded)
{
    struct profile *profile = assembly->profile;
    if (assembly->thread_numbers[recorded])
        return assembly->thread_numbers[recorded] - 1;

    struct time_span span = assembly->sums->threads.items[recorded].span;
    if (!profile->first_time || span.first < profile->first_time)
        profile->first_time = span.first;
    if (span.last > profile->last_time)
        profile->last_time = span.last;

    const struct stream_thread *source = &assembly->streams->threads.items[recorded];
    struct profile_thread thread = {process_of(assembly, source->stream), source->tid,
                                    .name = name_of(assembly, source)};
    uintptr_t key[] = {thread.process, thread.tid, (uintptr_t)thread.name};
    uint32_t number = intern(&assembly->thread_index, key, sizeof key);
    if (number == profile->threads.count)
        ARRAY_PUSH(&profile->threads, thread);
    assembly->thread_numbers[recorded] = number + 1;
    return number;
}

/* PROFILE_NONE if --focus or --ignore leaves it out. */
static uint32_t stack_of(struct assembly *assembly, const struct sum_key *key)
{
    uint32_t locations[STACK_DEPTH_MAX];
    struct profile_stack callers = sums_callers(assembly->sums, key->callers);
    size_t depth = 0;
    uint8_t matches = 0;
    for (size_t i = 0; i <= callers.depth; i++) {
        uint32_t location = assembly->locations[i ? callers.locations[i - 1] : key->leaf];
        if (assembly->profile->locations.items[location].role == ROLE_HELPER && i < callers.depth)
            continue;
        locations[depth++] = location;
        matches |= assembly->matches[location];
    }
    if (assembly->query->managed == MANAGED_ONLY) {
        const char *thread =
            key->thread == PROFILE_NONE ? NULL : assembly->streams->threads.items[key->thread].name;
        depth = managed_trim(assembly->profile, locations, depth, thread);
        matches |= assembly->matches[locations[0]]; /* it may be a plain row */
    }
    if (matches != MATCHES_FOCUS)
        return PROFILE_NONE;
    return intern(&assembly->profile->stacks, locations, depth * sizeof *locations);
}

static uint32_t add_to_thread(struct assembly *assembly, uint32_t recorded,
                              const struct weight *weight, struct time_parts parts)
{
    uint32_t number = thread_of(assembly, recorded);
    struct profile_thread *thread = &assembly->profile->threads.items[number];
    weight_add(&thread->weight, weight);
    time_parts_add(&thread->parts, parts);
    weight_add(&assembly->profile->processes.items[thread->process].weight, weight);
    return number;
}

static void add_row(struct assembly *assembly, const struct sum_key *key,
                    const struct weight *weight)
{
    struct profile *profile = assembly->profile;
    uint32_t stack = is_admitted(assembly, key) ? stack_of(assembly, key) : PROFILE_NONE;
    if (stack == PROFILE_NONE) {
        profile->filtered_samples += weight->samples;
        return;
    }
    if (assembly->omits_waits && key->flags & SAMPLE_OFF_CPU) {
        profile->omitted_waits += weight->value;
        return;
    }
    struct profile_row row = {key->time, stack, PROFILE_NONE, label_set_of(assembly, key),
                              .flags = key->flags};
    if (key->thread != PROFILE_NONE)
        row.thread =
            add_to_thread(assembly, key->thread, weight, time_parts_of(row.flags, weight->value));
    uint32_t number = intern(&assembly->row_index, &row, offsetof(struct profile_row, weight));
    if (number == profile->rows.count)
        ARRAY_PUSH(&profile->rows, row);

    weight_add(&profile->rows.items[number].weight, weight);
    weight_add(&profile->total, weight);
    time_parts_add(&profile->parts, time_parts_of(row.flags, weight->value));
    if (row.flags & SAMPLE_OFF_CPU)
        weight_add(&profile->off_cpu, weight);
    if (weight_is_measured(weight))
        profile->startup += weight->value;
    uint32_t walk = row.flags & SAMPLE_WALK_MASK;
    profile->walks[walk < WALK_END_COUNT ? walk : WALK_BAD_FRAME] += weight->samples;
}

static void list_processes(struct assembly *assembly)
{
    for (size_t i = 0; i < assembly->streams->streams.count; i++) {
        const struct stream *stream = &assembly->streams->streams.items[i];
        if (stream->has_process && filter_admits_process(assembly->query, &stream->process))
            process_of(assembly, i);
    }
}

static struct assembly begin(struct profile *profile, const struct query *query,
                             const struct sums *sums, struct binaries *binaries)
{
    struct assembly assembly = {
        .profile = profile,
        .query = query,
        .sums = sums,
        .streams = sums->streams,
        .thread_numbers = NEW_ARRAY(uint32_t, sums->streams->threads.count),
        .label_sets = label_sets_enter(profile, sums->streams),
    };
    filter_threads_and_labels(&assembly);
    bool *wanted = wanted_addresses(&assembly);
    assembly.locations = naming_locate(profile, query, sums, wanted, binaries);
    if (query->managed == MANAGED_ONLY)
        managed_add_plain_rows(profile);
    assembly.matches = match_locations(profile, query);
    free(wanted);
    return assembly;
}

static void end(struct assembly *assembly)
{
    free(assembly->thread_admitted);
    free(assembly->thread_numbers);
    free(assembly->label_sets);
    free(assembly->labels_admitted);
    free(assembly->locations);
    free(assembly->matches);
    intern_free(&assembly->process_index);
    intern_free(&assembly->thread_index);
    intern_free(&assembly->row_index);
}

void assemble_profile(struct profile *profile, const struct query *query, const struct sums *sums,
                      struct binaries *binaries, bool omits_waits)
{
    struct assembly assembly = begin(profile, query, sums, binaries);
    assembly.omits_waits = omits_waits;
    if (!filter_looks_at_samples(query) && !query->since && !query->until)
        list_processes(&assembly);
    for (size_t i = 0; i < sums->threads.count; i++) {
        const struct thread_sum *thread = &sums->threads.items[i];
        const struct weight *running = &thread->merged[0], *waiting = &thread->merged[1];
        if (weight_exists(running))
            add_to_thread(&assembly, i, running, thread->merged_parts[0]);
        if (weight_exists(waiting) && !omits_waits)
            add_to_thread(&assembly, i, waiting, thread->merged_parts[1]);
    }
    for (size_t i = 0; i < sums->weights.count; i++)
        add_row(&assembly, sums_key(sums, i), &sums->weights.items[i]);
    profile->bucket_width = sums->bucket_width;
    profile->thinned = sums->thinned;
    end(&assembly);
}

bool *assemble_verdicts(struct profile *profile, const struct query *query, const struct sums *sums,
                        struct binaries *binaries)
{
    struct assembly assembly = begin(profile, query, sums, binaries);
    bool *admitted = NEW_ARRAY(bool, sums->weights.count);
    for (size_t i = 0; i < sums->weights.count; i++) {
        const struct sum_key *key = sums_key(sums, i);
        admitted[i] = is_admitted(&assembly, key) && stack_of(&assembly, key) != PROFILE_NONE;
    }
    end(&assembly);
    return admitted;
}
