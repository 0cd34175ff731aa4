#include "common/duration.h"

#include "common/units.h"

#include <string.h>

static const struct unit_names units[] = {
    {"ms msec msecs millisecond milliseconds ", 0.001},
    {"s sec secs second seconds ", 1},
    {"m min mins minute minutes ", 60},
    {"h hr hrs hour hours ", 3600},
    {"d day days ", 86400},
    {"w wk week weeks ", 7 * 86400},
    {"y yr year years ", 365 * 86400},
    {0},
};

bool duration_take(const char **text, double *seconds)
{
    if (!units_take(text, units, seconds))
        return false;
    for (double more; units_take(text, units, &more);)
        *seconds += more;
    return true;
}

const char *duration_parse(const char *text, double *seconds)
{
    if (strchr(text, ','))
        return AMBIGUOUS_COMMA;
    if (!duration_take(&text, seconds) || *text)
        return "expected a number and a unit (ms, s, m, h, d, w or y), such as 7d or 1h30m";
    return *seconds > DURATION_SECONDS_MAX ? "that is too long" : NULL;
}
