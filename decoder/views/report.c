/* prof report: its options, and the choice among the views. */
#include "decoder/commands.h"
#include "decoder/load/load.h"
#include "decoder/views/by_time.h"
#include "decoder/views/heading.h"
#include "decoder/views/json.h"
#include "decoder/views/match.h"
#include "decoder/views/tree.h"
#include "decoder/views/values.h"

#include <err.h>
#include <stdlib.h>

#define ROWS_DEFAULT       25
#define TREE_SHARE_DEFAULT 0.01

static const char help[] =
    "Usage: prof report [OPTION...] [INPUT...]\n"
    "Show where the time went: by default, the functions that used the most.\n"
    "\n"
    "Views:\n"
    "  --by KIND              a row for each function (the default), line, file,\n"
    "                         module, thread, process, service, host, label or\n"
    "                         label=KEY\n"
    "  --by time              the load over time, what led it, and what was unusual\n"
    "  --interval TIME        with that: the length of a row, such as 10s or 1h\n"
    "  --top-down, --tree     the call tree, from the roots to what they call\n"
    "  --bottom-up            the hottest functions, each above its callers\n"
    "  --callers FUNCTION     who calls it; any unambiguous part of a name will do\n"
    "  --callees FUNCTION     what it calls\n"
    "  --module NAME          the module of FUNCTION, if several have that name\n"
    "  --json                 all figures as JSON, with nothing folded\n"
    "\n"
    "How much to show:\n"
    "  --sort self|total      the order of the rows (default self)\n"
    "  -n, --limit ROWS       fold all but so many rows (default 25)\n"
    "  --min PERCENT          fold smaller entries (default 1 in a tree)\n"
    "  --depth LEVELS         cut a tree at this depth\n"
    "  --keep-recursion       give each level of a recursion its own row in a tree\n"
    "  --all                  fold nothing\n"
    "  --color WHEN           auto, always or never; auto obeys NO_COLOR\n"
    "%s\n"
    "%s"
    "Self is the time in a function's own code, and total includes all that it calls.\n"
    "Error is how many points sampling may have moved a share, 95 times in 100.\n"
    "\n"
    "Example:  prof report --callers malloc prof.data\n";

enum {
    TREE_TOP_DOWN,
    TREE_BOTTOM_UP,
    TREE_CALLERS,
    TREE_CALLEES,
    TREE_COUNT
};

static const struct {
    const char *key;
    const char *title;
    enum call_direction direction;
} trees[TREE_COUNT] = {
    [TREE_TOP_DOWN] = {"top_down", "Function, above what it calls", CALLS_TOP_DOWN},
    [TREE_BOTTOM_UP] = {"bottom_up", "Function, above its callers", CALLS_BOTTOM_UP},
    [TREE_CALLERS] = {"callers", "Function, above its callers", CALLS_BOTTOM_UP},
    [TREE_CALLEES] = {"callees", "Function, above what it calls", CALLS_TOP_DOWN},
};

struct request {
    struct query query;
    bool json;
    bool keeps_recursion;
    bool by_time;
    uint64_t interval;
    bool has_grouping;
    struct grouping grouping;
    struct folding folding; /* min_share is negative if it was not given */
    bool wants_tree[TREE_COUNT];
    const char *function_names[TREE_COUNT];
    const char *module;
};

static void take_option(struct request *request, int option)
{
    switch (option) {
    case TREE_TOP_DOWN:
    case TREE_BOTTOM_UP:
    case TREE_CALLERS:
    case TREE_CALLEES:
        request->wants_tree[option] = true;
        request->function_names[option] = optarg;
        break;
    case 'b':
        request->by_time = value_is_word(optarg, "time");
        request->has_grouping = !request->by_time;
        if (request->has_grouping)
            value_grouping(optarg, &request->grouping);
        break;
    case 'i':
        request->interval = value_interval(optarg);
        break;
    case 'M':
        request->module = optarg;
        break;
    case 'j':
        request->json = true;
        break;
    case 's':
        value_order(optarg, &request->grouping);
        break;
    case 'n':
        request->folding.rows = value_limit("--limit", optarg);
        break;
    case 'm':
        request->folding.min_share = value_percent("--min", optarg);
        break;
    case 'd':
        request->folding.depth = value_limit("--depth", optarg);
        break;
    case 'a':
        request->folding = (struct folding){SIZE_MAX, 0, request->folding.depth};
        request->keeps_recursion = true;
        break;
    case 'r':
        request->keeps_recursion = true;
        break;
    case 'c':
        terminal_choose_color(optarg);
        break;
    case 'h':
        printf(help, query_help, query_input_help);
        exit(EXIT_SUCCESS);
    default:
        if (!query_option(&request->query, option, optarg))
            errx(EXIT_USAGE, "'prof report --help' lists the options");
    }
}

static struct request parse(int argc, char **argv)
{
    static const struct option options[] = {
        {"by", required_argument, NULL, 'b'},
        {"interval", required_argument, NULL, 'i'},
        {"top-down", no_argument, NULL, TREE_TOP_DOWN},
        {"tree", no_argument, NULL, TREE_TOP_DOWN},
        {"bottom-up", no_argument, NULL, TREE_BOTTOM_UP},
        {"callers", required_argument, NULL, TREE_CALLERS},
        {"callees", required_argument, NULL, TREE_CALLEES},
        {"module", required_argument, NULL, 'M'},
        {"json", no_argument, NULL, 'j'},
        {"sort", required_argument, NULL, 's'},
        {"limit", required_argument, NULL, 'n'},
        {"min", required_argument, NULL, 'm'},
        {"depth", required_argument, NULL, 'd'},
        {"keep-recursion", no_argument, NULL, 'r'},
        {"all", no_argument, NULL, 'a'},
        {"color", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        QUERY_OPTIONS,
        {0},
    };
    struct request request = {.folding = {ROWS_DEFAULT, -1, UINT32_MAX}};
    for (int option; (option = getopt_long(argc, argv, "n:h", options, NULL)) != -1;)
        take_option(&request, option);
    if (request.interval && !request.by_time)
        errx(EXIT_USAGE, "--interval is for --by time");
    if (request.by_time && memchr(request.wants_tree, true, TREE_COUNT))
        errx(EXIT_USAGE, "--by time has no tree; it prints the command that opens an interval");
    request.query.detail =
        grouping_needs_lines(&request.grouping) ? DETAIL_LINES : DETAIL_FUNCTIONS;
    request.query.merges_threads = true;
    request.query.prefers_cpu = true;
    request.query.shows_remarks = !request.json;
    return request;
}

/* False, after a message, if a name fits no function or several. */
static bool find_functions(const struct request *request, const struct profile *profile,
                           uint32_t functions[static TREE_COUNT])
{
    for (size_t i = 0; i < TREE_COUNT; i++) {
        functions[i] = PROFILE_NONE;
        if (!request->function_names[i] || !profile->rows.count)
            continue;
        struct totals *totals = totals_by_function(profile);
        match_list matches =
            match_function(profile, totals, request->function_names[i], request->module);
        if (matches.count)
            functions[i] = matches.items[0].function - profile->functions.items;
        free(matches.items);
        free(totals);
        if (!matches.count)
            return false;
    }
    return true;
}

static void print_json(const struct request *request, struct profile *profile,
                       const uint32_t *functions)
{
    json_t *document = json_of_profile(profile);
    if (request->has_grouping) {
        json_object_set_new(document, "by", json_string(group_kind_name(request->grouping.kind)));
        json_object_set_new(document, "groups", json_of_groups(profile, &request->grouping));
    }
    for (size_t i = 0; i < TREE_COUNT; i++) {
        if (!request->wants_tree[i])
            continue;
        struct call_tree tree = call_tree_around(profile, trees[i].direction, functions[i], false);
        json_object_set_new(document, trees[i].key, json_of_tree(profile, &tree));
        call_tree_free(&tree);
    }
    json_print(document);
}

/* Not if the user named a function, or asked for groups in which a lack of names does no harm. */
static void lead_with_managed_view(const struct request *request, struct profile *profile)
{
    enum group_kind kind = request->grouping.kind;
    if (request->query.managed != MANAGED_UNASKED || (kind != BY_FUNCTION && kind != BY_LINE) ||
        request->wants_tree[TREE_CALLERS] || request->wants_tree[TREE_CALLEES])
        return;
    const char *choice = heading_choose_managed(profile);
    if (choice)
        terminal_paragraph("", choice);
}

static void print_views(const struct request *request, struct profile *profile,
                        const uint32_t *functions)
{
    heading_print(profile);
    lead_with_managed_view(request, profile);
    if (request->has_grouping || !memchr(request->wants_tree, true, TREE_COUNT)) {
        struct table table = {0};
        flat_fill(&table, profile, &request->grouping, &request->folding);
        putchar('\n');
        table_print(&table);
    }
    struct folding folding = request->folding;
    if (folding.min_share < 0)
        folding.min_share = TREE_SHARE_DEFAULT;
    for (size_t i = 0; i < TREE_COUNT; i++) {
        if (!request->wants_tree[i])
            continue;
        struct call_tree tree =
            call_tree_around(profile, trees[i].direction, functions[i], !request->keeps_recursion);
        putchar('\n');
        tree_print(profile, &tree, trees[i].direction, trees[i].title, &folding);
        call_tree_free(&tree);
    }
}

static int report_by_time(const struct request *request, int input_count, char **inputs)
{
    struct by_time view = {request->query,
                           input_count,
                           inputs,
                           request->interval,
                           .rows = request->folding.rows,
                           .is_text = !request->json};
    bool ok = by_time_load(&view);
    if (ok)
        (request->json ? by_time_print_json : by_time_print)(&view);
    by_time_free(&view);
    query_free(&view.query);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_report(int argc, char **argv)
{
    struct request request = parse(argc, argv);
    if (request.by_time)
        return report_by_time(&request, argc - optind, argv + optind);
    struct profile *profile = query_load(&request.query, argc - optind, argv + optind);
    uint32_t functions[TREE_COUNT];
    bool ok = profile && find_functions(&request, profile, functions);
    if (ok && request.json) {
        print_json(&request, profile, functions);
    } else if (ok) {
        if (profile->rows.count)
            print_views(&request, profile, functions);
        else
            terminal_paragraph("", profile->why_empty);
        heading_print_remarks(profile);
    }
    profile_free(profile);
    query_free(&request.query);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
