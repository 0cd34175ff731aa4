#include "decoder/annotate/listing.h"

#include "decoder/text/formatted.h"
#include "decoder/text/text.h"

#define COST_COLUMNS     "%9s %9s %6s "
#define COST_WIDTH       27
#define TEXT_COLUMNS_MIN 16
#define HOT_SHARE        0.20
#define WARM_SHARE       0.03

void listing_print_titles(const char *last_title)
{
    printf("%s" COST_COLUMNS "%s%s\n", terminal_style(STYLE_BOLD), "Self", "Total", "Share",
           last_title, terminal_style(STYLE_PLAIN));
}

size_t listing_text_columns(const char *label)
{
    size_t columns = terminal_columns(), used = COST_WIDTH + strlen(label);
    if (columns == TEXT_UNLIMITED)
        return columns;
    return columns > used + TEXT_COLUMNS_MIN ? columns - used : TEXT_COLUMNS_MIN;
}

static struct short_text format_cost(const struct listing *listing, uint64_t value)
{
    return value ? metric_format(listing->profile->metric, value) : (struct short_text){""};
}

static void print_row(const struct listing *listing, enum style style, struct cost cost,
                      const char *label, const char *text)
{
    char share[16] = "";
    if (cost.total)
        snprintf(share, sizeof share, "%.1f%%", 100.0 * cost.total / listing->tally.total.value);
    printf("%s" COST_COLUMNS "%s", terminal_style(style), format_cost(listing, cost.self).text,
           format_cost(listing, cost.total).text, share, label);
    text_print(stdout, text, listing_text_columns(label));
    printf("%s\n", terminal_style(STYLE_PLAIN));
}

void listing_print_row(const struct listing *listing, struct cost cost, const char *label,
                       const char *text)
{
    double share = (double)cost.total / listing->tally.total.value;
    enum style style = share >= HOT_SHARE    ? STYLE_HOT
                       : share >= WARM_SHARE ? STYLE_WARM
                                             : STYLE_PLAIN;
    print_row(listing, style, cost, label, text);
}

void listing_print_aside(const struct listing *listing, struct cost cost, const char *label,
                         char *text)
{
    print_row(listing, STYLE_DIM, cost, label, text);
    free(text);
}

void listing_print_gap(const struct listing *listing)
{
    print_row(listing, STYLE_DIM, (struct cost){0}, "   ...", "");
}

char *listing_quote_line(struct listing *listing, const char *file, uint32_t line)
{
    const char *text = source_text_line(&sources_get(&listing->sources, file)->text, line);
    if (!text)
        return FORMATTED("%s:%u", basename(file), line);
    return FORMATTED("%s:%u  %s", basename(file), line, text + strspn(text, " "));
}
