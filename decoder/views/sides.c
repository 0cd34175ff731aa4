#include "decoder/views/sides.h"

#include "decoder/commands.h"
#include "decoder/input/source.h"
#include "decoder/input/span.h"
#include "decoder/load/load.h"
#include "decoder/model/remarks.h"
#include "decoder/query/times.h"
#include "decoder/text/text.h"

#include <err.h>
#include <stdlib.h>
#include <sys/param.h>

static bool has_remark(struct profile *profile, const char *text)
{
    remark_list remarks = remarks_on(profile);
    bool found = false;
    for (size_t i = 0; i < remarks.count; i++)
        found |= !strcmp(remarks.items[i].text, text);
    free(remarks.items);
    return found;
}

/* Only a side's first run gets remarks, and a remark on OLD is not repeated for NEW. */
static void warn_about(const struct side *sides, int which, const char *name)
{
    struct profile *profile = sides[which].runs.items[sides[which].runs.count - 1];
    if (*profile->why_empty)
        text_warn("%s: %s", name, profile->why_empty);
    if (sides[which].runs.count > 1)
        return;
    remark_list remarks = remarks_on(profile);
    for (size_t i = 0; i < remarks.count; i++) {
        const struct remark *remark = &remarks.items[i];
        if (remark->kind == REMARK_WARNING &&
            (which == OLD || !has_remark(sides[OLD].runs.items[0], remark->text)))
            text_warn("%s: %s", name, remark->text);
    }
    free(remarks.items);
}

static struct profile *add_run(struct side *sides, int which, const char *name,
                               const struct query *query, int count, char *const *paths)
{
    struct profile *profile = query_load(query, count, paths);
    if (profile) {
        ARRAY_PUSH(&sides[which].runs, profile);
        warn_about(sides, which, name);
    }
    return profile;
}

/* An empty period counts as a microsecond, so its rates are 0. */
static void set_period(struct side *side, const char *what, uint64_t microseconds)
{
    /* What is in use at one moment has no rate. */
    if (metric_info(side->runs.items[0]->metric)->is_level) {
        side->title = what;
        return;
    }
    side->period = (double)MAX(microseconds, 1) / 1e6;
    side->title = string_pool_format(&side->runs.items[0]->strings, "%s, for %s", what,
                                     time_format_length(microseconds).text);
}

bool sides_of_runs(struct side sides[static 2], const struct query *query, int count,
                   char *const *paths, int old_count, bool as_rates)
{
    for (int i = 0; i < count; i++) {
        int which = i < old_count ? OLD : NEW;
        const struct profile *run = add_run(sides, which, paths[i], query, 1, &paths[i]);
        if (!run)
            return false;
        if (as_rates)
            set_period(&sides[which], paths[i], run->last_time - run->first_time);
    }
    return true;
}

bool sides_around_time(struct side sides[static 2], const struct query *query, int count,
                       char *const *paths, const char *time)
{
    struct time_span input;
    if (!span_of_inputs(count, paths, &input))
        return false;
    struct query whole = *query;
    query_set_input_start(&whole, input.first);
    uint64_t split = query_time(&whole, "--split", time, whole.since);
    uint64_t start = MAX(whole.since, input.first),
             end = MIN(whole.until ?: UINT64_MAX, input.last);
    if (split <= start || split >= end) {
        warnx("--split (%s) must lie between %s and %s", time_format(split).text,
              time_format(start).text, time_format(end).text);
        return false;
    }

    struct query before = whole, after = whole;
    before.until = after.since = split;
    struct profile *old = add_run(sides, OLD, "before", &before, count, paths);
    struct profile *new = old ? add_run(sides, NEW, "after", &after, count, paths) : NULL;
    if (!new)
        return false;
    /* A service need not have run for as long as the input does. */
    if (!whole.since && old->rows.count)
        start = MAX(start, old->first_time);
    if (!whole.until && new->rows.count)
        end = new->last_time;
    struct short_text moment = time_format(split);
    set_period(&sides[OLD], string_pool_format(&old->strings, "before %s", moment.text),
               split - start);
    set_period(&sides[NEW], string_pool_format(&old->strings, "from %s", moment.text), end - split);
    return true;
}

static struct bytes trimmed(const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return bytes_of(start, end - start);
}

static bool add_labelled(struct side *sides, int which, const struct query *query, int count,
                         char *const *paths, const char *label)
{
    struct query labelled = *query;
    labelled.measures_period = true;
    labelled.labels = (text_list){0};
    for (size_t i = 0; i < query->labels.count; i++)
        ARRAY_PUSH(&labelled.labels, query->labels.items[i]);
    ARRAY_PUSH(&labelled.labels, label);
    const struct profile *profile = add_run(sides, which, label, &labelled, count, paths);
    free(labelled.labels.items);
    if (profile)
        set_period(&sides[which], label, profile->period);
    return profile && profile->rows.count;
}

bool sides_by_label(struct side sides[static 2], const struct query *query, int count,
                    char *const *paths, const char *values)
{
    const char *sign = strchr(values, '='), *comma = sign ? strchr(sign, ',') : NULL;
    if (!comma || sign == values || strchr(comma + 1, ','))
        errx(EXIT_USAGE, "--by-label takes a key and two values, such as version=1,2, not '%s'",
             values);
    struct bytes key = trimmed(values, sign);
    struct bytes each[] = {trimmed(sign + 1, comma), trimmed(comma + 1, strchr(comma, '\0'))};
    struct string_pool strings = {0};
    bool ok = source_allow_rereading(count, paths);
    for (int which = OLD; ok && which <= NEW; which++)
        ok = add_labelled(sides, which, query, count, paths,
                          string_pool_format(&strings, "%.*s=%.*s", (int)key.size, key.data,
                                             (int)each[which].size, each[which].data));
    string_pool_free(&strings);
    return ok;
}

void sides_free(struct side sides[static 2])
{
    for (int which = OLD; which <= NEW; which++) {
        for (size_t i = 0; i < sides[which].runs.count; i++)
            profile_free(sides[which].runs.items[i]);
        free(sides[which].runs.items);
    }
}
