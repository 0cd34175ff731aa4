/* prof diff: its options, and its exit status. */
#include "decoder/commands.h"
#include "decoder/load/load.h"
#include "decoder/model/remarks.h"
#include "decoder/text/terminal.h"
#include "decoder/text/text.h"
#include "decoder/views/diff_output.h"
#include "decoder/views/values.h"

#include <err.h>
#include <stdlib.h>

#define ROWS_DEFAULT 20

static const char help[] =
    "Usage: prof diff [OPTION...] OLD NEW\n"
    "Show which functions got slower or faster. They are matched by name, so the\n"
    "program may have been rebuilt. Both profiles should be of the same work.\n"
    "\n"
    "  --fail-above PERCENT   exit with 1 if a function grew by more than this share\n"
    "                         of OLD's total, and by more than noise\n"
    "  --sort self|total      which time to show and order by (default self)\n"
    "  -n, --limit ROWS       fold all but so many rows (default 20)\n"
    "  --all                  fold nothing\n"
    "  --json                 all figures as JSON\n"
    "  --color WHEN           auto, always or never; auto obeys NO_COLOR\n"
    "%s\n"
    "Noise is the largest change that the luck of sampling can explain.\n"
    "For a flame graph of the change:  prof export --base OLD -o diff.html NEW\n"
    "\n"
    "Example:  prof diff --fail-above 5 prof.data.old prof.data\n";

struct request {
    struct query query;
    struct grouping order;
    size_t rows;
    double limit; /* negative if there is none */
    bool json;
};

static struct request parse(int argc, char **argv)
{
    static const struct option options[] = {
        {"fail-above", required_argument, NULL, 'f'},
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
        .query = {.detail = DETAIL_FUNCTIONS, .merges_threads = true, .shows_remarks = true},
        .rows = ROWS_DEFAULT,
        .limit = -1,
    };
    for (int option; (option = getopt_long(argc, argv, "n:h", options, NULL)) != -1;) {
        switch (option) {
        case 'f':
            request.limit = value_percent("--fail-above", optarg);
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
    if (argc - optind != 2)
        errx(EXIT_USAGE, "name two profiles, as in: prof diff prof.data.old prof.data");
    return request;
}

static void warn_about(struct profile *profile, const char *path)
{
    remark_list remarks = remarks_on(profile);
    for (size_t i = 0; i < remarks.count; i++) {
        if (remarks.items[i].kind == REMARK_WARNING)
            text_warn("%s: %s", path, remarks.items[i].text);
    }
    free(remarks.items);
    if (*profile->why_empty)
        text_warn("%s: %s", path, profile->why_empty);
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

static bool compare(const struct request *request, struct profile *old, struct profile *new)
{
    if (old->wall_clock != new->wall_clock && !request->query.only_on_cpu &&
        old->rows.count &&new->rows.count &&new->metric == METRIC_TIME)
        warnx(
            "one profile is of wall-clock time and one of CPU time; --on-cpu compares like parts");
    if (needs_lost_binary(old))
        warnx("a binary with no names is compared as a whole: keep a copy of the old build, and "
              "name its folder with --symbols");

    struct comparison comparison = comparison_of(old, new, request->order.by_total);
    bool has_limit = request->limit >= 0;
    bool has_samples = old->total.samples && new->total.samples;
    bool can_judge = has_samples && losses_input_is_complete(&new->losses);
    size_t failures = has_limit && can_judge ? comparison_judge(&comparison, request->limit) : 0;
    if (request->json)
        diff_print_json(&comparison);
    else
        diff_print_text(&comparison, request->order.by_total, request->rows);
    diff_print_failures(&comparison, request->limit);
    if (has_limit && !can_judge)
        warnx("--fail-above cannot pass a profile that %s",
              has_samples ? "is cut short or damaged" : "has no samples");
    free(comparison.functions.items);
    return !failures && (can_judge || !has_limit);
}

int command_diff(int argc, char **argv)
{
    struct request request = parse(argc, argv);
    struct profile *profiles[2] = {NULL, NULL};
    bool ok = true;
    for (int side = OLD; ok && side <= NEW; side++) {
        profiles[side] = query_load(&request.query, 1, &argv[optind + side]);
        ok = profiles[side];
        if (ok)
            warn_about(profiles[side], argv[optind + side]);
    }
    ok = ok && compare(&request, profiles[OLD], profiles[NEW]);
    profile_free(profiles[OLD]);
    profile_free(profiles[NEW]);
    query_free(&request.query);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
