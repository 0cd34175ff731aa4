/* prof top: its options, its keys, and what it puts on the screen. */
#include "decoder/commands.h"
#include "decoder/model/figures.h"
#include "decoder/query/times.h"
#include "decoder/service/top_feed.h"
#include "decoder/service/top_screen.h"
#include "decoder/text/progress.h"
#include "decoder/views/flat.h"
#include "decoder/views/heading.h"
#include "decoder/views/values.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WINDOW_DEFAULT (10 * MICROSECONDS_PER_SECOND)
#define WINDOW_SHORTEST                                                                            \
    (2 * MICROSECONDS_PER_SECOND) /* profd holds samples for a second before it writes them */
#define WINDOW_LONGEST (3600 * MICROSECONDS_PER_SECOND)
#define PAUSE_MS       1000
#define ROWS_PRINTED   25

static const char help[] =
    "Usage: prof top [OPTION...]\n"
    "Show the hotspots of all that a running profd samples, anew each second.\n"
    "\n"
    "  --socket PATH          profd's socket; by default $PROF_SOCKET, or else your own\n"
    "                         profd's, or else the system's\n"
    "  --window DURATION      how far back to look, from 2s to 1h (default 10s)\n"
    "  --by KIND              as in prof report: function, module, thread, process,\n"
    "                         service, label...\n"
    "  --sort self|total      the order of the rows (default self)\n"
    "  --once                 print one table and exit, as it does into a pipe\n"
    "%s\n"
    "Keys: f, m, t, p, s and l group by function, module, thread, process, service and\n"
    "label; o changes the order; + and - the window; space pauses; q quits.\n"
    "\n"
    "Example:  prof top --service api\n";

static const char footer[] =
    "(q)uit (o)rder +/-   by (f)unction (m)odule (t)hread (p)rocess (s)ervice (l)abel";

struct top {
    struct top_feed feed;
    struct grouping grouping;
    bool once;
    bool paused;
    const char *trouble; /* why the last update failed, or "" */
};

static uint64_t window_of(const char *text)
{
    double seconds;
    if (!time_parse_age(text, &seconds))
        errx(EXIT_USAGE, "--window takes a duration such as 30s or 5m, not '%s'", text);
    if (seconds * MICROSECONDS_PER_SECOND < WINDOW_SHORTEST ||
        seconds * MICROSECONDS_PER_SECOND > WINDOW_LONGEST)
        errx(EXIT_USAGE,
             "--window must be from 2s to 1h; 'prof report --since' looks further back");
    return (uint64_t)(seconds * MICROSECONDS_PER_SECOND);
}

static void parse(struct top *top, int argc, char **argv)
{
    static const struct option options[] = {
        {"socket", required_argument, NULL, 'S'},
        {"window", required_argument, NULL, 'w'},
        {"by", required_argument, NULL, 'b'},
        {"sort", required_argument, NULL, 's'},
        {"once", no_argument, NULL, '1'},
        {"help", no_argument, NULL, 'h'},
        QUERY_OPTIONS,
        {0},
    };
    struct query *query = &top->feed.query;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'S':
            top->feed.socket_path = optarg;
            break;
        case 'w':
            top->feed.window = window_of(optarg);
            break;
        case 'b':
            value_grouping(optarg, &top->grouping);
            break;
        case 's':
            value_order(optarg, &top->grouping);
            break;
        case '1':
            top->once = true;
            break;
        case 'h':
            printf(help, query_help);
            exit(EXIT_SUCCESS);
        default:
            if (!query_option(query, option, optarg))
                errx(EXIT_USAGE, "'prof top --help' lists the options");
        }
    }
    if (optind < argc)
        errx(EXIT_USAGE, "top takes no input: it reads the store of the profd on --socket");
    if (query->since_text || query->until_text)
        errx(EXIT_USAGE, "top shows the present: use --window, or 'prof report --since'");
    query->merges_threads = true;
    query->prefers_cpu = true;
    query->detail = grouping_needs_lines(&top->grouping) ? DETAIL_LINES : DETAIL_FUNCTIONS;
}

static const char *amount_line(const struct top *top)
{
    struct profile *profile = top->feed.profile;
    const char *amount = heading_amount(profile);
    if (!profile->rows.count)
        amount = profile->filtered_samples ? profile->why_empty : "no samples";
    return string_pool_format(&profile->strings, "Last %.0f s: %s%s",
                              (double)top->feed.window / MICROSECONDS_PER_SECOND, amount,
                              top->paused ? " (paused)" : "");
}

static void print_once(const struct top *top)
{
    struct profile *profile = top->feed.profile;
    terminal_paragraph("", top->feed.daemon);
    terminal_paragraph("", amount_line(top));
    if (!profile->rows.count)
        return;
    terminal_paragraph("", heading_quality(profile));
    putchar('\n');
    struct table table = {0};
    flat_fill(&table, profile, &top->grouping, &(struct folding){.rows = ROWS_PRINTED});
    table_print(&table);
    heading_print_remarks(profile);
}

static void draw(const struct top *top)
{
    struct profile *profile = top->feed.profile;
    screen_begin();
    screen_line(STYLE_DIM, top->feed.daemon);
    screen_line(STYLE_BOLD, amount_line(top));
    screen_line(STYLE_PLAIN, profile->rows.count ? heading_quality(profile) : "");
    screen_line(STYLE_HOT, top->trouble);
    size_t other_lines = 2; /* the titles, and the row for all the rest */
    if (profile->rows.count && screen_lines_left() > other_lines) {
        struct table table = {0};
        flat_fill(&table, profile, &top->grouping,
                  &(struct folding){.rows = screen_lines_left() - other_lines});
        screen_table(&table);
    }
    screen_end(footer);
}

/* True if it needs other samples than those that are loaded. */
static bool obey(struct top *top, int key)
{
    static const char keys[GROUP_KIND_COUNT] = {
        [BY_FUNCTION] = 'f', [BY_MODULE] = 'm',  [BY_THREAD] = 't',
        [BY_PROCESS] = 'p',  [BY_SERVICE] = 's', [BY_LABEL] = 'l'};
    uint64_t *window = &top->feed.window;
    for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++) {
        if (key && key == keys[kind])
            top->grouping.kind = kind;
    }
    top->grouping.by_total ^= key == 'o';
    top->paused ^= key == ' ';
    if (key == '+')
        *window = *window * 2 < WINDOW_LONGEST ? *window * 2 : WINDOW_LONGEST;
    else if (key == '-')
        *window = *window / 2 > WINDOW_SHORTEST ? *window / 2 : WINDOW_SHORTEST;
    else
        return key == SCREEN_NO_KEY && !top->paused;
    return true;
}

/* It goes on through a restart of profd, with the last picture and the reason. */
static void run_live(struct top *top)
{
    for (;;) {
        draw(top);
        int key = screen_wait(PAUSE_MS);
        key = isascii(key) ? tolower(key) : key;
        if (key == 'q')
            return;
        if (obey(top, key)) {
            top_feed_update(&top->feed);
            top->trouble = screen_take_message();
        }
    }
}

int command_top(int argc, char **argv)
{
    struct top top = {.feed.window = WINDOW_DEFAULT, .trouble = ""};
    parse(&top, argc, argv);
    bool ok = top_feed_update(&top.feed);
    bool is_live = !top.once && terminal_is_capable(STDOUT_FILENO) && isatty(STDIN_FILENO);
    progress_disable();
    if (ok && is_live && screen_open()) {
        run_live(&top);
        screen_close();
    } else if (ok) {
        print_once(&top);
    }
    top_feed_free(&top.feed);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
