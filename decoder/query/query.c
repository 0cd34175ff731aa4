#include "decoder/query/query.h"

#include "common/duration.h"
#include "decoder/commands.h"
#include "decoder/query/times.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PATTERN_OPERATORS_MAX 2000
#define PATTERN_COPIES_MAX    5000

const char query_help[] =
    "\n"
    "What to read:\n"
    "  --metric NAME          time (the default), alloc, live, peak, lock, holder,\n"
    "                         jit, gc or exception\n"
    "  --pid PID[,PID...]     only these processes\n"
    "  --thread NAME|TID      only these threads; a name can have * and ?\n"
    "  --service NAME         only this service; by default a program's own name\n"
    "  --label KEY=VALUE      only samples with this label\n"
    "  --since TIME           only from then on: 10m (ago), 14:00, 'yesterday 2pm',\n"
    "                         2024-05-01 or ISO 8601; local time unless it has a zone;\n"
    "                         or +3s, from the start of the input\n"
    "  --until TIME           only before then\n"
    "  --focus REGEX          only stacks that have a function that matches\n"
    "  --ignore REGEX         no stacks that have a function that matches\n"
    "  --on-cpu, --off-cpu    only that part of a wall-clock profile\n"
    "  --wall                 keep the waits of wall-clock services among others\n"
    "  --managed              only a runtime's own functions: native time goes to the\n"
    "                         nearest such caller\n"
    "  --no-managed           all code, even where the runtime's has no names\n"
    "  --symbols DIR          also look here for binaries and debug files\n"
    "  --no-inlines           read no debug information: quicker, but no inlined\n"
    "                         functions, files or lines\n"
    "A filter that is repeated admits any of its values.\n";

const char query_input_help[] =
    "INPUT is a profile, a profd store, or - for standard input. Several are merged.\n"
    "The default is " DEFAULT_INPUT ".\n";

static void add_pids(struct query *query, const char *list)
{
    const char *at = list;
    do {
        char *end;
        at += strspn(at, " \t\n");
        unsigned long pid = strtoul(at, &end, 10);
        if (*at < '0' || *at > '9' || pid > UINT32_MAX)
            errx(EXIT_USAGE, "--pid takes numbers, not '%s'; --service picks a program by name",
                 list);
        ARRAY_PUSH(&query->pids, pid);
        at = end + strspn(end, ", \t\n");
    } while (*at);
}

/* glibc's regex recurses without limit on these, or takes gigabytes. Gives the fault, or NULL. */
static const char *danger_in(const char *pattern)
{
    size_t operators = 0;
    double copies = 1;
    bool has_back_reference = false;
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
            has_back_reference |= *at >= '1' && *at <= '9';
            continue;
        }
        if (has_back_reference && strchr("*+{", *at))
            return "a back-reference cannot be followed by *, + or {";
        operators += strchr("(*+?", *at) != NULL;
        if (*at == '+' && at > pattern && strchr(")+}", at[-1]))
            copies *= 2;
        if (*at == '{') {
            char *end;
            double least = (double)strtoul(at + 1, &end, 10);
            copies *= fmax(1, fmax(least, *end == ',' ? (double)strtoul(end + 1, NULL, 10) : 0));
        }
    }
    if (operators > PATTERN_OPERATORS_MAX)
        return "it has more than 2,000 groups and repeats";
    return copies > PATTERN_COPIES_MAX ? "its repeats multiply to more than 5,000" : NULL;
}

/* A name with its parameters, as a report prints it, also matches just as it is. */
static void add_pattern(pattern_list *patterns, const char *option, const char *text)
{
    const char *danger = danger_in(text);
    if (danger)
        errx(EXIT_USAGE, "%s '%.80s' is refused: %s", option, text, danger);
    regex_t *regex = allocated(malloc(sizeof *regex));
    int error = regcomp(regex, text, REG_EXTENDED | REG_NOSUB);
    if (error) {
        char reason[128];
        regerror(error, regex, reason, sizeof reason);
        errx(EXIT_USAGE, "%s '%s' is not a regular expression: %s", option, text, reason);
    }
    ARRAY_PUSH(patterns, ((struct pattern){text, regex}));
}

/* "time, alloc or gc" */
static const char *metric_names(void)
{
    static char names[16 * METRIC_COUNT];
    size_t size = 0;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *joint = !metric ? "" : metric + 1 < METRIC_COUNT ? ", " : " or ";
        size +=
            snprintf(names + size, sizeof names - size, "%s%s", joint, metric_info(metric)->name);
    }
    return names;
}

static enum metric metric_named(const char *name)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!strcasecmp(name, metric_info(metric)->name))
            return metric;
    }
    errx(EXIT_USAGE, "--metric takes %s, not '%s'", metric_names(), name);
}

static const char *offset_in(const char *text)
{
    text = text ? text + strspn(text, " \t") : "";
    return *text == '+' ? text + 1 : NULL;
}

uint64_t query_time(const struct query *query, const char *option, const char *text, uint64_t after)
{
    uint64_t time = 0;
    if (offset_in(text)) {
        double seconds;
        const char *problem = duration_parse(offset_in(text), &seconds);
        if (problem)
            errx(EXIT_USAGE, "%s '%s' is not a time from the start: %s", option, text, problem);
        return query->input_start ? query->input_start + (uint64_t)llround(seconds * 1e6) : 0;
    }
    const char *problem = text ? time_parse(text, time_now(), after, &time) : NULL;
    if (problem)
        errx(EXIT_USAGE, "%s '%s' %s", option, text, problem);
    return time;
}

/* Both are read again when either is given, since "--until 14:05" depends on --since. */
static void set_window(struct query *query)
{
    query->since = query_time(query, "--since", query->since_text, 0);
    query->until = query_time(query, "--until", query->until_text, query->since);
    if (query->until && query->since >= query->until)
        errx(EXIT_USAGE, "--since (%s) is not before --until (%s)", time_format(query->since).text,
             time_format(query->until).text);
}

bool query_needs_input_start(const struct query *query)
{
    return !query->input_start && (offset_in(query->since_text) || offset_in(query->until_text));
}

void query_set_input_start(struct query *query, uint64_t start)
{
    query->input_start = start ?: 1;
    set_window(query);
}

bool query_option(struct query *query, int option, const char *argument)
{
    switch (option) {
    case QUERY_PID:
        add_pids(query, argument);
        break;
    case QUERY_THREAD:
        ARRAY_PUSH(&query->threads, argument);
        break;
    case QUERY_SERVICE:
        ARRAY_PUSH(&query->services, argument);
        break;
    case QUERY_LABEL:
        if (!strchr(argument, '=') || *argument == '=')
            errx(EXIT_USAGE, "--label takes KEY=VALUE, not '%s'", argument);
        ARRAY_PUSH(&query->labels, argument);
        break;
    case QUERY_SINCE:
    case QUERY_UNTIL:
        *(option == QUERY_SINCE ? &query->since_text : &query->until_text) = argument;
        set_window(query);
        break;
    case QUERY_FOCUS:
        add_pattern(&query->focus, "--focus", argument);
        break;
    case QUERY_IGNORE:
        add_pattern(&query->ignore, "--ignore", argument);
        break;
    case QUERY_ON_CPU:
    case QUERY_OFF_CPU:
        *(option == QUERY_ON_CPU ? &query->only_on_cpu : &query->only_off_cpu) = true;
        if (query->only_on_cpu && query->only_off_cpu)
            errx(EXIT_USAGE, "--on-cpu and --off-cpu exclude each other; with neither, both show");
        break;
    case QUERY_WALL:
        query->keeps_waits = true;
        break;
    case QUERY_METRIC:
        query->metric = metric_named(argument);
        break;
    case QUERY_SYMBOLS:
        if (access(argument, X_OK))
            err(EXIT_USAGE, "--symbols %s", argument);
        ARRAY_PUSH(&query->symbol_folders, argument);
        break;
    case QUERY_MANAGED:
    case QUERY_NO_MANAGED:
        query->managed = option == QUERY_MANAGED ? MANAGED_ONLY : MANAGED_NEVER;
        break;
    case QUERY_NO_INLINES:
        query->no_inlines = true;
        break;
    default:
        return false;
    }
    return true;
}

static void free_patterns(pattern_list *patterns)
{
    for (size_t i = 0; i < patterns->count; i++) {
        regfree(patterns->items[i].regex);
        free(patterns->items[i].regex);
    }
    free(patterns->items);
}

void query_free(struct query *query)
{
    free(query->pids.items);
    free(query->threads.items);
    free(query->services.items);
    free(query->labels.items);
    free(query->symbol_folders.items);
    free_patterns(&query->focus);
    free_patterns(&query->ignore);
}
