#include "decoder/annotate/source_listing.h"

#include "decoder/text/formatted.h"
#include "decoder/text/text.h"

#define DETAIL_SHARE_MIN 0.01

#define CALL_LABEL         "          -> "
#define INLINED_LINE_LABEL "               "
#define INLINED_MARK       " (inlined)"

/* The rows of one file. */
struct run {
    const struct tally_row *rows;
    size_t count;
};

static bool has_line(const struct tally_row *row)
{
    return row->key.line && *row->key.file;
}

bool source_listing_has_lines(const struct listing *listing)
{
    for (size_t i = 0; i < listing->tally.lines.count; i++) {
        if (has_line(&listing->tally.lines.items[i]))
            return true;
    }
    return false;
}

static char *describe_call(const struct listing *listing, const struct tally_key *call)
{
    const char *mark = call->kind == TALLY_INLINED_CALL ? INLINED_MARK : "";
    size_t columns = listing_text_columns(CALL_LABEL);
    char *name = text_fit_function(listing->profile->functions.items[call->function].name,
                                   columns == TEXT_UNLIMITED ? columns : columns - strlen(mark));
    char *text = FORMATTED("%s%s", name, mark);
    free(name);
    return text;
}

static void print_details(struct listing *listing, uint32_t parent)
{
    for (size_t i = 0; i < listing->tally.details.count; i++) {
        const struct tally_row *row = &listing->tally.details.items[i];
        if (row->cost.total < DETAIL_SHARE_MIN * listing->tally.total.value)
            break;
        if (row->key.parent != parent)
            continue;
        if (row->key.kind != TALLY_INLINED_LINE) {
            listing_print_aside(listing, row->cost, CALL_LABEL, describe_call(listing, &row->key));
            print_details(listing, row->id);
        } else if (row->key.line) {
            listing_print_aside(listing, row->cost, INLINED_LINE_LABEL,
                                listing_quote_line(listing, row->key.file, row->key.line));
        }
    }
}

static void print_line(const struct listing *listing, uint64_t line, struct cost cost,
                       const char *text)
{
    char label[32];
    snprintf(label, sizeof label, "%6llu  ", (unsigned long long)line);
    listing_print_row(listing, cost, label, text);
}

/* Prints the lines from `first` up to `end`, as far as the file has them. */
static void print_plain_lines(const struct listing *listing, const struct found_source *source,
                              uint64_t first, uint64_t end)
{
    const char *text;
    for (uint64_t line = first; line < end && (text = source_text_line(&source->text, line));
         line++)
        print_line(listing, line, (struct cost){0}, text);
}

/* The lines from `first` up to `end` lie between costly ones: prints those near either. */
static void print_between(const struct listing *listing, const struct found_source *source,
                          uint64_t first, uint64_t end)
{
    uint64_t context = listing->context;
    if (end - first <= 2 * context || listing_is_small_gap(end - first - 2 * context)) {
        print_plain_lines(listing, source, first, end);
    } else if (!source->error) {
        print_plain_lines(listing, source, first, first + context);
        listing_print_gap(listing);
        print_plain_lines(listing, source, end - context, end);
    }
}

/* From the function's first line, where that is in this file. */
static void print_opening(const struct listing *listing, const struct found_source *source,
                          const struct tally_key *first)
{
    const struct profile_function *function = listing->function;
    if (function->file == first->file && function->line && function->line <= first->line) {
        if (function->line == first->line)
            return;
        print_plain_lines(listing, source, function->line, function->line + 1);
        print_between(listing, source, function->line + 1, first->line);
    } else {
        uint32_t start = first->line > listing->context ? first->line - listing->context : 1;
        print_plain_lines(listing, source, start, first->line);
    }
}

static void print_heading(const struct found_source *source)
{
    printf("\n%s", terminal_style(STYLE_BOLD));
    text_print(stdout, source->error ? source->recorded_path : source->path, terminal_columns());
    printf("%s\n", terminal_style(STYLE_PLAIN));
    listing_print_titles("  Line");
}

static void print_file(struct listing *listing, struct run run)
{
    const struct found_source *source = sources_get(&listing->sources, run.rows->key.file);
    print_heading(source);
    print_opening(listing, source, &run.rows->key);
    for (size_t i = 0; i < run.count; i++) {
        const struct tally_row *row = &run.rows[i];
        uint64_t line = row->key.line;
        const char *absent = source->error ? "" : "(past the end of the file, which has changed)";
        print_line(listing, line, row->cost, source_text_line(&source->text, line) ?: absent);
        print_details(listing, row->id);
        if (i + 1 < run.count)
            print_between(listing, source, line + 1, row[1].key.line);
        else
            print_plain_lines(listing, source, line + 1, line + 1 + listing->context);
    }
}

static void print_files(struct listing *listing, bool own_file)
{
    const tally_rows *lines = &listing->tally.lines;
    for (size_t i = 0; i < lines->count;) {
        struct run run = {&lines->items[i], 1};
        const char *file = run.rows->key.file;
        if (has_line(run.rows) && (file == listing->function->file) == own_file) {
            while (i + run.count < lines->count && run.rows[run.count].key.file == file)
                run.count++;
            print_file(listing, run);
        }
        i += run.count;
    }
}

/* Compilers give no line to code that they merged from several. */
static void print_rows_without_line(struct listing *listing)
{
    for (size_t i = 0; i < listing->tally.lines.count; i++) {
        const struct tally_row *row = &listing->tally.lines.items[i];
        if (!has_line(row)) {
            listing_print_row(listing, row->cost, "     ?  ", "(no source line)");
            print_details(listing, row->id);
        }
    }
}

void source_listing_print(struct listing *listing)
{
    if (!source_listing_has_lines(listing)) {
        putchar('\n');
        listing_print_titles("  Line");
    }
    print_files(listing, true);
    print_files(listing, false);
    print_rows_without_line(listing);
}
