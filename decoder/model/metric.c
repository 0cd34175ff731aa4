#include "decoder/model/metric.h"

#include <math.h>
#include <stdio.h>

struct short_text metric_format(enum metric metric, double value)
{
    const struct quantity *quantity = metric_info(metric)->quantity;
    size_t scale = 0;
    for (; fabs(value) >= 999.5 && quantity->symbols[scale + 1]; scale++)
        value /= quantity->step;
    int decimals = !scale || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    const char *symbol = !value && quantity == &quantity_time ? "s" : quantity->symbols[scale];

    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f%s%s", decimals, value, *symbol ? " " : "",
             symbol);
    return result;
}
