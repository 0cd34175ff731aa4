#include "decoder/model/metric.h"

#include <math.h>
#include <stdio.h>

#define HOURS_FROM 1e13 /* nanoseconds */

struct short_text metric_format(enum metric metric, double value)
{
    const struct quantity *quantity = metric_info(metric)->quantity;
    struct short_text result;
    if (quantity == &quantity_time && fabs(value) >= HOURS_FROM) {
        double hours = value / 3600e9;
        snprintf(result.text, sizeof result.text, "%.*f h",
                 fabs(hours) >= 99.95   ? 0
                 : fabs(hours) >= 9.995 ? 1
                                        : 2,
                 hours);
        return result;
    }
    size_t scale = 0;
    for (; fabs(value) >= 999.5 && quantity->symbols[scale + 1]; scale++)
        value /= quantity->step;
    int decimals = !scale || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    const char *symbol = !value && quantity == &quantity_time ? "s" : quantity->symbols[scale];

    snprintf(result.text, sizeof result.text, "%.*f%s%s", decimals, value, *symbol ? " " : "",
             symbol);
    return result;
}
