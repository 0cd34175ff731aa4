#include "decoder/views/flat.h"

#include "decoder/model/figures.h"

#include <stdio.h>
#include <stdlib.h>

#define HOT_SHARE  0.20
#define WARM_SHARE 0.05

static const struct {
    const char *title;
    const char *detail_title;
    enum column_kind kind;
    enum column_kind detail_kind;
} layouts[GROUP_KIND_COUNT] = {
    [BY_FUNCTION] = {"Function", "Module", COLUMN_FUNCTION, COLUMN_TEXT},
    [BY_LINE] = {"Line", "Function", COLUMN_PATH, COLUMN_FUNCTION},
    [BY_FILE] = {"File", "Module", COLUMN_PATH, COLUMN_TEXT},
    [BY_MODULE] = {"Module", "Path", COLUMN_TEXT, COLUMN_TEXT},
    [BY_THREAD] = {"Thread", "Id", COLUMN_TEXT, COLUMN_TEXT},
    [BY_PROCESS] = {"Process", "Pid", COLUMN_TEXT, COLUMN_TEXT},
    [BY_SERVICE] = {"Service", "", COLUMN_TEXT, COLUMN_TEXT},
    [BY_HOST] = {"Host", "", COLUMN_TEXT, COLUMN_TEXT},
    [BY_LABEL] = {"Label", "", COLUMN_TEXT, COLUMN_TEXT},
};

/* Some metrics have a better count than that of their samples. */
static bool has_second_column(const struct metric_info *metric)
{
    return metric->sampled || (!metric->counted && metric->quantity != &quantity_events);
}

/* Where every event is recorded there is no sampling error, and their number says more. */
void flat_weight_columns(struct table *table, const char *title, const struct profile *profile)
{
    const struct metric_info *metric = metric_info(profile->metric);
    table_column(table, title, COLUMN_FIGURE, false);
    if (has_second_column(metric))
        table_column(table, metric->sampled ? "Error" : "Count", COLUMN_FIGURE, true);
    table_column(table, metric->quantity->column, COLUMN_FIGURE, true);
    if (metric->counted)
        table_column(table, metric->count_column, COLUMN_FIGURE, true);
    if (metric->has_longest)
        table_column(table, "Longest", COLUMN_FIGURE, true);
}

void flat_weight_cells(struct table *table, const struct profile *profile,
                       const struct weight *weight)
{
    double value = (double)weight->value;
    double whole = (double)profile->total.value;
    enum style style = value >= HOT_SHARE * whole    ? STYLE_HOT
                       : value >= WARM_SHARE * whole ? STYLE_WARM
                                                     : STYLE_PLAIN;
    struct short_text error = figure_count(weight->samples);
    if (metric_info(profile->metric)->sampled)
        snprintf(error.text, sizeof error.text, "%s%.1f", figure_plus_minus(),
                 100 * figure_share_error(weight, &profile->total));
    bool is_none = !weight_exists(weight);
    table_cell(table, is_none ? STYLE_DIM : style, is_none ? "-" : figure_share(value, whole).text);
    const struct metric_info *metric = metric_info(profile->metric);
    if (has_second_column(metric))
        table_cell(table, STYLE_DIM, weight->samples ? error.text : "");
    table_cell(table, STYLE_PLAIN, is_none ? "" : metric_format(profile->metric, value).text);
    if (metric->counted)
        table_cell(table, STYLE_PLAIN, weight->count ? figure_count(weight->count).text : "");
    if (metric->has_longest)
        table_cell(table, STYLE_PLAIN,
                   weight->longest ? metric_format(profile->metric, (double)weight->longest).text
                                   : "");
}

static void add_columns(struct table *table, const struct profile *profile, enum group_kind kind)
{
    bool is_code = group_kind_is_code(kind);
    flat_weight_columns(table, is_code ? "Self" : "Share", profile);
    static const char *const titles[PART_COUNT] = {"Off CPU", "Runnable", "Kernel", "Faults"};
    for (int part = 0; part < PART_COUNT; part++) {
        if (figure_tells_part(profile, part))
            table_column(table, titles[part], COLUMN_FIGURE, part != PART_OFF_CPU);
    }
    if (is_code) {
        table_column(table, "Total", COLUMN_FIGURE, false);
        table_column(table, metric_info(profile->metric)->quantity->column, COLUMN_FIGURE, true);
    }
    table_column(table,
                 kind == BY_FUNCTION ? metric_info(profile->metric)->leaf : layouts[kind].title,
                 layouts[kind].kind, false);
    table_column(table, layouts[kind].detail_title, layouts[kind].detail_kind, false);
}

/* The totals of a row that stands for several cannot be added, so it has none. */
static void add_row(struct table *table, const struct profile *profile, enum group_kind kind,
                    const struct group *group, bool is_folded)
{
    const struct totals *totals = &group->totals;
    double total = (double)totals->total.value;
    flat_weight_cells(table, profile, &totals->self);
    for (int part = 0; part < PART_COUNT; part++) {
        double time = (double)totals->self_parts.of[part];
        if (figure_tells_part(profile, part))
            table_cell(table, STYLE_PLAIN, time ? metric_format(METRIC_TIME, time).text : "");
    }
    if (group_kind_is_code(kind)) {
        table_cell(table, STYLE_PLAIN,
                   is_folded ? "" : figure_share(total, (double)profile->total.value).text);
        table_cell(table, STYLE_PLAIN, is_folded ? "" : metric_format(profile->metric, total).text);
    }
    table_cell(table, is_folded ? STYLE_DIM : STYLE_PLAIN, group->name);
    table_cell(table, STYLE_DIM, group->detail);
}

void flat_fill(struct table *table, struct profile *profile, const struct grouping *grouping,
               const struct folding *folding)
{
    add_columns(table, profile, grouping->kind);
    group_list groups = groups_of(profile, grouping);
    double least = folding->min_share * (double)profile->total.value;
    struct group rest = {.detail = ""};
    size_t shown = 0;
    for (size_t i = 0; i < groups.count; i++) {
        const struct totals *totals = &groups.items[i].totals;
        if (shown < folding->rows && (double)totals->total.value >= least) {
            add_row(table, profile, grouping->kind, &groups.items[i], false);
            shown++;
        } else {
            weight_add(&rest.totals.self, &totals->self);
            time_parts_add(&rest.totals.self_parts, totals->self_parts);
        }
    }
    if (shown < groups.count) {
        rest.name = string_pool_format(&profile->strings, "(%s more)",
                                       figure_count(groups.count - shown).text);
        add_row(table, profile, grouping->kind, &rest, true);
    }
    free(groups.items);
}
