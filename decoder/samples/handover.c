#include "decoder/samples/handover.h"

#include <stdlib.h>
#include <sys/param.h>

static int by_pid_and_start(const void *left, const void *right, void *context)
{
    const struct stream *all = context;
    const struct profile_process *a = &all[*(const uint32_t *)left].process;
    const struct profile_process *b = &all[*(const uint32_t *)right].process;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return (a->start_time > b->start_time) - (a->start_time < b->start_time);
}

/* A libprof that stood down cost the profile nothing if the outside sampler took its place. */
static void forgive_dormancy(struct stream_account *account)
{
    for (uint32_t kind = 0; kind < OBSTACLE_COUNT; kind++) {
        if (obstacle_ends_sampling(kind))
            account->losses.obstacles[kind].processes = 0;
    }
}

/*
 * After an exec from a program that libprof was not in, libprof counts that program's CPU time as
 * start-up. The outside sampler has sampled that time already.
 */
static void shorten_startup(struct stream_account *account, uint64_t sampled_outside)
{
    uint64_t counted_twice = MIN(account->startup, sampled_outside);
    account->startup -= counted_twice;
    account->losses.seen -= (double)counted_twice;
}

void handover_settle(const struct streams *streams, struct stream_account *accounts)
{
    const struct stream *all = streams->streams.items;
    size_t count = streams->streams.count, outside_count = 0;
    for (size_t i = 0; i < count; i++)
        outside_count += all[i].is_outside;
    if (!outside_count)
        return;
    uint32_t *order = allocated(calloc(count, sizeof *order));
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_pid_and_start, (void *)all);

    struct stream_account *last_inside = NULL;
    uint64_t sampled_outside = 0;
    for (size_t i = 0; i < count; i++) {
        struct stream_account *account = &accounts[order[i]];
        if (i && all[order[i]].process.pid != all[order[i - 1]].process.pid) {
            last_inside = NULL;
            sampled_outside = 0;
        }
        if (!all[order[i]].is_outside) {
            shorten_startup(account, sampled_outside);
            last_inside = account;
            sampled_outside = 0;
            continue;
        }
        account->losses.uncharged_outside = account->losses.uncharged;
        account->losses.dropped_outside = account->losses.counters[COUNTER_DROPPED_RING_FULL];
        sampled_outside += account->counters[COUNTER_CPU_NANOSECONDS];
        if (last_inside && account->counters[COUNTER_CHARGED_NANOSECONDS])
            forgive_dormancy(last_inside);
    }
    free(order);
}
