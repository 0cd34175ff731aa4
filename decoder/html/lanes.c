#include "decoder/html/lanes.h"

#include <stdlib.h>

struct chooser {
    const struct profile *profile;
    struct lanes lanes;
    struct intern_table processes, threads;
};

static int busiest_first(const void *left, const void *right, void *threads)
{
    const struct profile_thread *a = (struct profile_thread *)threads + *(const uint32_t *)left;
    const struct profile_thread *b = (struct profile_thread *)threads + *(const uint32_t *)right;
    uint64_t a_running = a->weight.value - a->parts.of[PART_OFF_CPU],
             b_running = b->weight.value - b->parts.of[PART_OFF_CPU];
    if (a_running != b_running)
        return a_running > b_running ? -1 : 1;
    if (a->weight.value != b->weight.value)
        return a->weight.value > b->weight.value ? -1 : 1;
    return (a > b) - (a < b);
}

/* A process has a lane of its own if any of its threads has. Those come first. */
static uint32_t lane_of_process(struct chooser *chooser, uint32_t index, bool may_add)
{
    const struct profile_process *process = &chooser->profile->processes.items[index];
    struct process_lane lane = {process->name, process->service, process->pid, process->wall_clock};
    uintptr_t key[] = {index, (uintptr_t)process->service, process->wall_clock};
    if (!may_add && intern_find(&chooser->processes, key, sizeof key) == INTERN_ABSENT) {
        key[0] = PROFILE_NONE;
        lane.name = "other processes";
        lane.pid = 0;
    }
    uint32_t number = intern(&chooser->processes, key, sizeof key);
    if (number == chooser->lanes.processes.count)
        ARRAY_PUSH(&chooser->lanes.processes, lane);
    return number;
}

static uint32_t lane_of_thread(struct chooser *chooser, uint32_t index, bool is_own)
{
    const struct profile_thread *thread = &chooser->profile->threads.items[index];
    struct thread_lane lane = {is_own ? thread->name : "other threads", is_own ? thread->tid : 0,
                               lane_of_process(chooser, thread->process, is_own)};
    uint32_t key[] = {lane.process, is_own ? index : PROFILE_NONE};
    uint32_t number = intern(&chooser->threads, key, sizeof key);
    if (number == chooser->lanes.threads.count)
        ARRAY_PUSH(&chooser->lanes.threads, lane);
    chooser->lanes.merged_threads += !is_own;
    return number;
}

struct lanes lanes_choose(const struct profile *profile)
{
    size_t count = profile->threads.count;
    uint32_t *order = allocated(calloc(count + 1, sizeof *order));
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, busiest_first, profile->threads.items);

    struct chooser chooser = {.profile = profile};
    chooser.lanes.of_thread = allocated(calloc(count + 1, sizeof(uint32_t)));
    for (size_t i = 0; i < count; i++) {
        if (weight_exists(&profile->threads.items[order[i]].weight))
            chooser.lanes.of_thread[order[i]] =
                lane_of_thread(&chooser, order[i], i < LANES_THREADS_MAX);
    }
    free(order);
    intern_free(&chooser.processes);
    intern_free(&chooser.threads);
    return chooser.lanes;
}

void lanes_free(struct lanes *lanes)
{
    free(lanes->processes.items);
    free(lanes->threads.items);
    free(lanes->of_thread);
}
