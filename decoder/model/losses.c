#include "decoder/model/losses.h"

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
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        sum->counters[i] += added->counters[i];
}
