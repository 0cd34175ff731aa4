#include "decoder/model/losses.h"

#include <math.h>

#define GAP_SHARE 0.02

void losses_add(struct losses *sum, const struct losses *added)
{
    sum->torn_tails += added->torn_tails;
    sum->corrupt_blocks += added->corrupt_blocks;
    sum->newer_blocks += added->newer_blocks;
    sum->damaged_bytes += added->damaged_bytes;
    sum->unreadable_files += added->unreadable_files;
    sum->missing_blocks += added->missing_blocks;
    sum->missing_samples += added->missing_samples;
    sum->duplicate_samples += added->duplicate_samples;
    sum->unfinished_runs += added->unfinished_runs;
    sum->dropped_outside += added->dropped_outside;
    sum->uncharged_outside += added->uncharged_outside;
    sum->seen += added->seen;
    sum->uncharged += added->uncharged;
    sum->missing += added->missing;
    sum->unreported += added->unreported;
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        sum->counters[i] += added->counters[i];
    for (size_t i = 0; i < OBSTACLE_COUNT; i++) {
        if (sum->obstacles[i].processes)
            sum->obstacles[i].processes += added->obstacles[i].processes;
        else
            sum->obstacles[i] = added->obstacles[i];
    }
}

/*
 * A short process is charged too much or too little by chance, so only the sum over processes is
 * kept from going below zero. The counter of blocked time is a lower bound: in a process that was
 * killed it is more recent than the CPU clock's reading, and a stream of release 0.1 has nothing
 * else.
 */
double losses_uncovered(const struct losses *losses)
{
    double blocked = (double)losses->counters[COUNTER_UNCOVERED_NANOSECONDS];
    return fmax(losses->uncharged, blocked) + losses->missing + losses->unreported;
}

double losses_cpu_time(const struct losses *losses)
{
    return losses->seen + losses_uncovered(losses) +
           (double)losses->counters[COUNTER_PAUSED_NANOSECONDS];
}

bool losses_have_gap(const struct losses *losses)
{
    double uncovered = losses_uncovered(losses);
    return uncovered > GAP_SHARE * (losses->seen + uncovered);
}

bool losses_have_dormant_process(const struct losses *losses)
{
    for (uint32_t kind = 0; kind < OBSTACLE_COUNT; kind++) {
        if (losses->obstacles[kind].processes && obstacle_ends_sampling(kind))
            return true;
    }
    return false;
}

bool losses_input_is_complete(const struct losses *losses)
{
    return !losses_damaged_blocks(losses) && !losses->newer_blocks && !losses->unreadable_files &&
           !losses->missing_blocks && !losses->missing_samples && !losses->unfinished_runs;
}
