/* prof diff: its options, and its exit status. */
#include "decoder/commands.h"
#include "decoder/model/totals.h"
#include "decoder/text/terminal.h"
#include "decoder/views/diff_output.h"
#include "decoder/views/sides.h"
#include "decoder/views/values.h"
#include "decoder/views/verdict.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define ROWS_DEFAULT 20
#define OPERAND      1 /* what getopt gives for an argument that is no option */

static const char help[] =
    "Usage: prof diff [OPTION...] OLD NEW\n"
    "  or:  prof diff [OPTION...] OLD... --vs NEW...\n"
    "  or:  prof diff [OPTION...] --split TIME [INPUT...]\n"
    "  or:  prof diff [OPTION...] --by-label KEY=OLD,NEW [INPUT...]\n"
    "Show which functions got slower or faster. They are matched by name, so the\n"
    "program may have been rebuilt.\n"
    "\n"
    "What to compare; by default, two runs of the same work:\n"
    "  --vs                   the runs before this with those after it\n"
    "  --split TIME           before that moment with after it, as rates\n"
    "  --by-label KEY=A,B     two values of a label, as rates\n"
    "  --rates                OLD and NEW as rates, if they differ in length\n"
    "\n"
    "  --fail-above PERCENT   exit with 1 if a function grew by more than this share\n"
    "                         of OLD's total, and by more than noise\n"
    "  --same-speed           with it: make no allowance if everything got slower\n"
    "  --sort self|total      which time to show and order by (default self)\n"
    "  -n, --limit ROWS       fold all but so many rows (default 20)\n"
    "  --all                  fold nothing\n"
    "  --json                 all figures as JSON\n"
    "  --color WHEN           auto, always or never; auto obeys NO_COLOR\n"
    "%s\n"
    "Noise is the largest change that sampling, or the spread of the runs, can explain.\n"
    "For a flame graph of the change:  prof export --base OLD -o diff.html NEW\n"
    "\n"
    "Example:  prof diff --fail-above 5 prof.data.old prof.data\n";

struct request {
    struct query query;
    struct grouping order;
    size_t rows;
    double limit; /* negative if there is none */
    bool same_speed;
    bool json;
    ARRAY(char *) paths;
    int old_count; /* the paths before --vs; negative without it */
    const char *split;
    const char *label_values;
    bool as_rates;
};

static void check_sides(struct request *request)
{
    int count = (int)request->paths.count;
    if (!!request->split + !!request->label_values + (request->old_count >= 0) > 1)
        errx(EXIT_USAGE, "--vs, --split and --by-label exclude each other");
    if (request->split || request->label_values)
        return;
    if (request->old_count < 0 && count != 2)
        errx(EXIT_USAGE, "name two profiles, as in 'prof diff prof.data.old prof.data'; or put "
                         "--vs between several runs, or --split one input at a time");
    if (request->old_count < 0)
        request->old_count = 1;
    if (!request->old_count || request->old_count == count)
        errx(EXIT_USAGE, "name at least one profile on each side of --vs");
    if (request->as_rates && count != 2)
        errx(EXIT_USAGE, "--rates compares two profiles, not several runs");
}

static struct request parse(int argc, char **argv)
{
    static const struct option options[] = {
        {"fail-above", required_argument, NULL, 'f'},
        {"same-speed", no_argument, NULL, 'e'},
        {"vs", no_argument, NULL, 'v'},
        {"split", required_argument, NULL, 't'},
        {"by-label", required_argument, NULL, 'l'},
        {"rates", no_argument, NULL, 'r'},
        {"sort", required_argument, NULL, 's'},
        {"limit", required_argument, NULL, 'n'},
        {"all", no_argument, NULL, 'a'},
        {"json", no_argument, NULL, 'j'},
        {"color", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        QUERY_OPTIONS,
        {0},
    };
    struct request request = {
        .query = {.detail = DETAIL_FUNCTIONS,
                  .merges_threads = true,
                  .prefers_cpu = true,
                  .shows_remarks = true},
        .rows = ROWS_DEFAULT,
        .limit = -1,
        .old_count = -1,
    };
    for (int option; (option = getopt_long(argc, argv, "-n:h", options, NULL)) != -1;) {
        switch (option) {
        case 'f':
            request.limit = value_percent("--fail-above", optarg);
            break;
        case OPERAND:
            ARRAY_PUSH(&request.paths, optarg);
            break;
        case 'e':
            request.same_speed = true;
            break;
        case 'v':
            request.old_count = (int)request.paths.count;
            break;
        case 't':
            request.split = optarg;
            break;
        case 'l':
            request.label_values = optarg;
            break;
        case 'r':
            request.as_rates = true;
            break;
        case 's':
            value_order(optarg, &request.order);
            break;
        case 'n':
            request.rows = value_limit("--limit", optarg);
            break;
        case 'a':
            request.rows = SIZE_MAX;
            break;
        case 'j':
            request.json = true;
            break;
        case 'c':
            terminal_choose_color(optarg);
            break;
        case 'h':
            printf(help, query_help);
            exit(EXIT_SUCCESS);
        default:
            if (!query_option(&request.query, option, optarg))
                errx(EXIT_USAGE, "'prof diff --help' lists the options");
        }
    }
    while (optind < argc)
        ARRAY_PUSH(&request.paths, argv[optind++]);
    check_sides(&request);
    return request;
}

static bool needs_lost_binary(const struct profile *profile)
{
    struct totals *totals = totals_by_function(profile);
    bool needed = false;
    for (size_t i = 0; i < profile->functions.count; i++)
        needed |= totals[i].total.value > profile->total.value / 100 &&
                  profile->modules.items[profile->functions.items[i].module].lost;
    free(totals);
    return needed;
}

/* Why --fail-above cannot pass these sides, or NULL. Damage to OLD cannot hide a slowdown. */
static const char *flaw_in(const struct side *sides)
{
    for (int which = OLD; which <= NEW; which++) {
        for (size_t i = 0; i < sides[which].runs.count; i++) {
            const struct profile *run = sides[which].runs.items[i];
            if (!run->total.samples)
                return "has no samples";
            if (which == NEW && !losses_input_is_complete(&run->losses))
                return "is cut short or damaged";
        }
    }
    return NULL;
}

static bool compare(const struct request *request, const struct side *sides)
{
    const struct profile *old = sides[OLD].runs.items[0], *new = sides[NEW].runs.items[0];
    bool is_time = old->metric == METRIC_TIME;
    if (is_time && old->wall_clock != new->wall_clock && !request->query.only_on_cpu &&
        old->rows.count &&new->rows.count)
        warnx(
            "one profile is of wall-clock time and one of CPU time; --on-cpu compares like parts");
    if (needs_lost_binary(old))
        warnx("a binary with no names is compared as a whole: keep a copy of the old build, and "
              "name its folder with --symbols");

    struct comparison comparison = comparison_of(sides, request->order.by_total);
    const char *flaw = request->limit >= 0 ? flaw_in(sides) : NULL;
    size_t failures = 0;
    if (request->limit >= 0 && !flaw) {
        if (is_time && !sides->period && !request->same_speed)
            comparison.slowdown = verdict_common_slowdown(&comparison);
        failures = verdict_mark_failures(&comparison, request->limit);
    }
    if (request->json)
        diff_print_json(&comparison);
    else
        diff_print_text(&comparison, request->order.by_total, request->rows);
    diff_print_failures(&comparison, request->limit);
    if (flaw)
        warnx("--fail-above cannot pass a profile that %s", flaw);
    free(comparison.functions.items);
    return !failures && !flaw;
}

static bool load_sides(struct side *sides, const struct request *request)
{
    const struct query *query = &request->query;
    int count = (int)request->paths.count;
    char **paths = request->paths.items;
    if (request->split)
        return sides_around_time(sides, query, count, paths, request->split);
    if (request->label_values)
        return sides_by_label(sides, query, count, paths, request->label_values);
    return sides_of_runs(sides, query, count, paths, request->old_count, request->as_rates);
}

int command_diff(int argc, char **argv)
{
    struct request request = parse(argc, argv);
    struct side sides[2] = {0};
    bool ok = load_sides(sides, &request) && compare(&request, sides);
    sides_free(sides);
    free(request.paths.items);
    query_free(&request.query);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
