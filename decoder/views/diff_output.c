#include "decoder/views/diff_output.h"

#include "decoder/model/figures.h"
#include "decoder/text/table.h"
#include "decoder/text/text.h"
#include "decoder/views/heading.h"
#include "decoder/views/json.h"
#include "decoder/views/verdict.h"

#include <math.h>

static enum metric metric_of(const struct comparison *comparison)
{
    return comparison->sides[NEW].runs.items[0]->metric;
}

static struct short_text amount(const struct comparison *comparison, const char *sign, double value)
{
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%s%.38s%s", sign,
             metric_format(metric_of(comparison), value).text,
             comparison->sides->period ? "/s" : "");
    return result;
}

static struct short_text signed_amount(const struct comparison *comparison, double change)
{
    return amount(comparison, change > 0 ? "+" : "", change);
}

static double share_of_old(const struct comparison *comparison, double change)
{
    double old = comparison->whole.values[OLD];
    return old ? change / old : 0;
}

static const char *verdict_on(const struct comparison *comparison,
                              const struct difference *difference)
{
    const struct quantity *quantity = metric_info(metric_of(comparison))->quantity;
    if (!difference_is_real(difference))
        return difference->change ? "noise" : "same";
    return difference->change > 0 ? quantity->grew : quantity->shrank;
}

static void add_row(struct table *table, const struct comparison *comparison,
                    const struct compared_function *function, const struct difference *difference)
{
    enum style style = !difference_is_real(difference) ? STYLE_DIM
                       : difference->change > 0        ? STYLE_HOT
                                                       : STYLE_GOOD;
    table_cell(table, style, signed_amount(comparison, difference->change).text);
    table_cell(table, STYLE_DIM,
               difference->noise ? amount(comparison, figure_plus_minus(), difference->noise).text
                                 : "");
    table_cell(table, style, verdict_on(comparison, difference));
    for (int side = OLD; side <= NEW; side++) {
        double value = difference->values[side];
        table_cell(table, STYLE_PLAIN, amount(comparison, "", value).text);
        table_cell(table, STYLE_PLAIN, figure_share(value, comparison->whole.values[side]).text);
    }
    table_cell(table, STYLE_PLAIN, function->name);
    table_cell(table, STYLE_DIM, function->module);
}

static void print_side(const struct side *side, const char *lead)
{
    const char *indent = "     ";
    if (side->title)
        terminal_paragraph(lead, side->title);
    for (size_t i = 0; i < side->runs.count; i++) {
        terminal_paragraph(i || side->title ? indent : lead, heading_amount(side->runs.items[i]));
        terminal_paragraph(indent, heading_quality(side->runs.items[i]));
    }
}

static void print_heading(const struct comparison *comparison)
{
    print_side(&comparison->sides[OLD], "Old: ");
    print_side(&comparison->sides[NEW], "New: ");
    const struct difference *whole = &comparison->whole;
    printf("%sChange: %s", terminal_style(STYLE_BOLD),
           signed_amount(comparison, whole->change).text);
    if (whole->values[OLD])
        printf(" (%+.1f%%)", 100 * share_of_old(comparison, whole->change));
    printf("%s%s\n", difference_is_real(whole) ? "" : ", within noise",
           terminal_style(STYLE_PLAIN));
    if (comparison->slowdown >= 1.005)
        printf(
            "Everything took %.0f%% longer, as on a busier machine; the limit allows for that.\n",
            100 * (comparison->slowdown - 1));
    putchar('\n');
}

void diff_print_text(const struct comparison *comparison, bool by_total, size_t rows)
{
    struct table table = {0};
    table_column(&table, by_total ? "Total" : "Self", COLUMN_FIGURE, false);
    table_column(&table, "Noise", COLUMN_FIGURE, true);
    table_column(&table, "", COLUMN_FIGURE, false);
    for (int side = OLD; side <= NEW; side++) {
        table_column(&table, side == OLD ? "Old" : "New", COLUMN_FIGURE, false);
        table_column(&table, "Share", COLUMN_FIGURE, false);
    }
    table_column(&table, "Function", COLUMN_FUNCTION, false);
    table_column(&table, "Module", COLUMN_TEXT, true);

    size_t listed = 0;
    size_t real_but_folded = 0;
    for (size_t i = 0; i < comparison->functions.count; i++) {
        const struct compared_function *function = &comparison->functions.items[i];
        const struct difference *difference = by_total ? &function->total : &function->self;
        if (!difference->values[OLD] && !difference->values[NEW])
            continue;
        if (listed++ < rows)
            add_row(&table, comparison, function, difference);
        else
            real_but_folded += difference_is_real(difference);
    }
    print_heading(comparison);
    table_print(&table);
    if (listed > rows)
        printf("(%s more, %s beyond noise)\n", figure_count(listed - rows).text,
               real_but_folded ? figure_count(real_but_folded).text : "none");
}

static json_t *of_difference(const struct comparison *comparison,
                             const struct difference *difference)
{
    enum metric metric = metric_of(comparison);
    json_t *object = json_object();
    for (int side = OLD; side <= NEW; side++) {
        double value = difference->values[side];
        double whole = comparison->whole.values[side];
        json_set_amount(object, side == OLD ? "old_" : "new_", metric, value);
        json_object_set_new(object, side == OLD ? "old_share" : "new_share",
                            json_real(whole ? round(1e6 * value / whole) / 1e6 : 0));
    }
    json_set_amount(object, "change_", metric, difference->change);
    json_set_amount(object, "noise_", metric, difference->noise);
    json_object_set_new(object, "beyond_noise", json_boolean(difference_is_real(difference)));
    return object;
}

static json_t *of_side(const struct side *side)
{
    json_t *summary = json_of_summary(side->runs.items[0]);
    if (side->period)
        json_object_set_new(summary, "period_seconds", json_real(side->period));
    if (side->runs.count > 1) {
        json_t *runs = json_array();
        for (size_t i = 0; i < side->runs.count; i++)
            json_array_append_new(runs, json_of_summary(side->runs.items[i]));
        json_object_set_new(summary, "runs", runs);
    }
    return summary;
}

void diff_print_json(const struct comparison *comparison)
{
    json_t *functions = json_array();
    json_t *failures = json_array();
    for (size_t i = 0; i < comparison->functions.count; i++) {
        const struct compared_function *function = &comparison->functions.items[i];
        json_array_append_new(functions,
                              json_pack("{ss ss so so}", "name", function->name, "module",
                                        function->module, "self",
                                        of_difference(comparison, &function->self), "total",
                                        of_difference(comparison, &function->total)));
        if (function->fails)
            json_array_append_new(failures, json_string(function->name));
    }
    json_print(json_pack("{so so sb sf so so so}", "old", of_side(&comparison->sides[OLD]), "new",
                         of_side(&comparison->sides[NEW]), "rates", comparison->sides->period > 0,
                         "common_slowdown", round(1e4 * comparison->slowdown) / 1e4, "whole",
                         of_difference(comparison, &comparison->whole), "failures", failures,
                         "functions", functions));
}

void diff_print_failures(const struct comparison *comparison, double limit)
{
    fflush(stdout);
    for (size_t i = 0; i < comparison->functions.count; i++) {
        const struct compared_function *function = &comparison->functions.items[i];
        if (!function->fails)
            continue;
        double change = verdict_growth(comparison, &function->self);
        bool by_itself = share_of_old(comparison, change) > limit;
        if (!by_itself)
            change = verdict_growth(comparison, &function->total);
        text_warn("%s%s grew by %s, which is %.1f%% of the old total; the limit is %g%%",
                  function->name, by_itself ? "" : ", with all that it calls,",
                  amount(comparison, "", change).text, 100 * share_of_old(comparison, change),
                  100 * limit);
    }
}
