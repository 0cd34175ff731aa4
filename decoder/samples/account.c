#include "decoder/samples/account.h"

#include <sys/param.h>

void account_take_sample(struct stream_account *account, const struct sample *sample)
{
    account->samples++;
    if (sample->metric == METRIC_TIME && !(sample->flags & SAMPLE_OFF_CPU))
        account->losses.seen += (double)sample->value;
}

void account_take_tally(struct stream_account *account, const struct tally_record *tally,
                        uint64_t since)
{
    bool is_baseline = !account->has_baseline || tally->time < since;
    account->has_baseline = true;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        account->counters[i] = MAX(account->counters[i], tally->counters[i]);
        if (is_baseline)
            account->baseline[i] = MAX(account->baseline[i], tally->counters[i]);
    }
}

/* A sample that is gone is taken to have weighed what the stream's others do. */
static double weight_of_missing(const struct stream_account *account, uint32_t frequency)
{
    double each = account->samples ? account->losses.seen / (double)account->samples
                                   : 1e9 / MAX(frequency, 1);
    return each * (double)account->losses.missing_samples;
}

void account_close(struct stream_account *account, const struct profile_process *process,
                   bool from_start, bool with_startup)
{
    struct losses *losses = &account->losses;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        bool lasts = i == COUNTER_THREADS_WITHOUT_PERF || i == COUNTER_THREADS_WITHOUT_CLOCK;
        losses->counters[i] =
            account->counters[i] - (from_start || lasts ? 0 : account->baseline[i]);
    }
    for (size_t i = 0; i < OBSTACLE_COUNT; i++)
        losses->obstacles[i].program = process->name;

    /* Release 0.1 did not write the process's CPU clock. */
    if (!account->counters[COUNTER_CPU_NANOSECONDS]) {
        losses->uncharged = (double)losses->counters[COUNTER_UNCOVERED_NANOSECONDS];
        return;
    }
    losses->uncharged = (double)losses->counters[COUNTER_CPU_NANOSECONDS] -
                        (double)losses->counters[COUNTER_CHARGED_NANOSECONDS];
    losses->missing = weight_of_missing(account, process->frequency);
    account->startup = with_startup ? losses->counters[COUNTER_STARTUP_NANOSECONDS] : 0;
    losses->seen += (double)account->startup;
}
