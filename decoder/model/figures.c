#include "decoder/model/figures.h"

#include "decoder/text/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define PART_WORTH_TELLING 10 /* one in so many */

struct short_text figure_count(uint64_t count)
{
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct short_text result = {""};
    char *next = result.text;
    for (int i = 0; i < size; i++) {
        if (i && (size - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}

struct short_text figure_counted(uint64_t count, const char *noun)
{
    const char *ending = count == 1 ? "" : noun[strlen(noun) - 1] == 's' ? "es" : "s";
    struct short_text result = figure_count(count);
    size_t size = strlen(result.text);
    snprintf(result.text + size, sizeof result.text - size, " %s%s", noun, ending);
    return result;
}

struct short_text figure_share(double part, double whole)
{
    double percent = whole ? 100 * part / whole : 0;
    if (percent > 0 && percent < 0.05)
        return (struct short_text){"<0.1%"};
    if (part < whole && percent > 99.9)
        percent = 99.9;
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.1f%%", percent);
    return result;
}

const char *figure_plus_minus(void)
{
    return terminal_has_unicode() ? "\u00b1" : "+-";
}

double figure_share_error(const struct weight *part, const struct weight *whole)
{
    double error = CONFIDENCE_95 * sqrt(weight_variance_within(part, whole));
    return whole->value ? error / (double)whole->value : 0;
}

double figure_rate(const struct profile *profile)
{
    uint64_t sampled = profile->total.value - profile->startup;
    if (profile->metric != METRIC_TIME || !sampled)
        return 0;
    double on_cpu = (double)(profile->total.samples - profile->off_cpu.samples);
    double waits = (double)profile->off_cpu.value;
    double off_cpu = profile->off_cpu.squares ? waits * waits / profile->off_cpu.squares : 0;
    return (on_cpu + off_cpu) * 1e9 / (double)sampled;
}

struct short_text figure_seen(const struct losses *losses)
{
    struct short_text result;
    snprintf(result.text, sizeof result.text, "saw %.18s of %.18s",
             metric_format(METRIC_TIME, losses->seen).text,
             metric_format(METRIC_TIME, losses->seen + losses_uncovered(losses)).text);
    return result;
}

bool figure_rate_falls_short(const struct profile *profile)
{
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        if (process->rate_changed ||
            (process->weight.samples && process->frequency != profile->frequency))
            return false;
    }
    return figure_rate(profile) < 0.9 * profile->frequency;
}

bool figure_tells_part(const struct profile *profile, enum time_part part)
{
    if (profile->metric != METRIC_TIME || part == PART_OFF_CPU)
        return profile->metric == METRIC_TIME && profile->wall_clock;
    /* Each is measured against the time on the CPU, since idle threads would dwarf it. */
    uint64_t on_cpu = profile->total.value - profile->off_cpu.value;
    return profile->parts.of[part] > on_cpu / PART_WORTH_TELLING;
}
