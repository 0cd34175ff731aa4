#include "decoder/views/values.h"

#include "common/duration.h"
#include "common/microseconds.h"
#include "decoder/commands.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

#define SPACES " \t\r\n"

bool value_is_word(const char *text, const char *word)
{
    text += strspn(text, SPACES);
    size_t size = strlen(word);
    return !strncasecmp(text, word, size) && !text[size + strspn(text + size, SPACES)];
}

double value_percent(const char *option, const char *text)
{
    const char *number = text + strspn(text, SPACES "+");
    char *end;
    double percent = strtod(number, &end);
    if (end == number || end != number + strspn(number, "0123456789.") ||
        !(value_is_word(end, "") || value_is_word(end, "%")))
        errx(EXIT_USAGE, "%s takes a percentage such as 5 or 0.5%%, not '%s'", option, text);
    return percent / 100;
}

uint32_t value_limit(const char *option, const char *text)
{
    if (value_is_word(text, "all"))
        return UINT32_MAX;
    char *end;
    long long number = strtoll(text, &end, 10);
    if (end == text || number < 0 || !value_is_word(end, ""))
        errx(EXIT_USAGE, "%s takes a whole number or 'all', not '%s'", option, text);
    return number && number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
}

uint64_t value_interval(const char *text)
{
    double seconds;
    const char *problem = duration_parse(text, &seconds);
    if (problem || seconds < 0.001)
        errx(EXIT_USAGE, "--interval '%s': %s", text, problem ?: "it must be 1ms or more");
    return (uint64_t)llround(seconds * 1e3) * MICROSECONDS_PER_MILLISECOND;
}

void value_grouping(const char *text, struct grouping *grouping)
{
    static const char *const plurals[GROUP_KIND_COUNT] = {"functions", "lines",   "files",
                                                          "modules",   "threads", "processes",
                                                          "services",  "hosts",   "labels"};
    size_t key_start = strlen("label=");
    grouping->label_key = NULL;
    for (grouping->kind = 0; grouping->kind < GROUP_KIND_COUNT; grouping->kind++) {
        if (value_is_word(text, group_kind_name(grouping->kind)) ||
            value_is_word(text, plurals[grouping->kind]))
            return;
    }
    if ((strncasecmp(text, "label=", key_start) != 0 &&
         strncasecmp(text, "label:", key_start) != 0) ||
        !text[key_start])
        errx(EXIT_USAGE,
             "--by takes function, line, file, module, thread, process, service, host, label or "
             "label=KEY, and in a report also time; not '%s'",
             text);
    grouping->kind = BY_LABEL;
    grouping->label_key = text + key_start;
}

void value_order(const char *text, struct grouping *grouping)
{
    grouping->by_total = value_is_word(text, "total");
    if (!grouping->by_total && !value_is_word(text, "self"))
        errx(EXIT_USAGE, "--sort takes self or total, not '%s'", text);
}
