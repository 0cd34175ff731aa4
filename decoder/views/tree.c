#include "decoder/views/tree.h"

#include "decoder/model/figures.h"

#include <stdlib.h>

/* Deeper forks are drawn without their outermost levels, so that the names keep their room. */
#define LEVELS_DRAWN_MAX 12

enum branch {
    BRANCH_FORK,
    BRANCH_LAST_FORK,
    BRANCH_PASS,
    BRANCH_NONE
};

/* A row that is still to be drawn: a node, or all of a node's children from one on. */
struct pending {
    uint32_t node;
    bool is_rest;
    uint32_t level; /* how many forks lie above it */
    bool forks; /* it has siblings that are drawn; an only child stands right below its parent */
    bool is_last;
};

struct drawing {
    struct profile *profile;
    const struct call_node *nodes;
    bool has_self;
    double least;
    uint32_t depth;
    struct table table;
    ARRAY(struct pending) pending;
    ARRAY(bool) continues; /* for each level: whether a later sibling is still to come */
};

static char *branches_of(const struct drawing *drawing, const struct pending *row)
{
    static const char *const pieces[][4] = {{"|- ", "`- ", "|  ", "   "},
                                            {"\u251c\u2500 ", "\u2514\u2500 ", "\u2502  ", "   "}};
    const char *const *piece = pieces[terminal_has_unicode()];
    char text[LEVELS_DRAWN_MAX * 8 + 16];
    char *end = stpcpy(text, row->level > LEVELS_DRAWN_MAX ? "..." : "");
    uint32_t first = row->level > LEVELS_DRAWN_MAX ? row->level - LEVELS_DRAWN_MAX + 1 : 0;
    for (uint32_t level = first; level < row->level; level++) {
        bool continues = drawing->continues.items[level];
        if (row->forks && level + 1 == row->level)
            end = stpcpy(end, piece[continues ? BRANCH_FORK : BRANCH_LAST_FORK]);
        else
            end = stpcpy(end, piece[continues ? BRANCH_PASS : BRANCH_NONE]);
    }
    return allocated(strdup(text));
}

static void add_row(struct drawing *drawing, const struct pending *row)
{
    struct profile *profile = drawing->profile;
    const struct call_node *node = &drawing->nodes[row->node];
    const struct profile_function *function = &profile->functions.items[node->function];
    struct weight weight = node->total;
    const char *name = profile_function_title(profile, function);
    if (row->is_rest) {
        size_t count = 1;
        for (; node->next_sibling != PROFILE_NONE; count++) {
            node = &drawing->nodes[node->next_sibling];
            weight_add(&weight, &node->total);
        }
        name = string_pool_format(&profile->strings, "(%s more)", figure_count(count).text);
    }
    struct table *table = &drawing->table;
    flat_weight_cells(table, profile, &weight);
    if (drawing->has_self)
        table_cell(table, STYLE_PLAIN,
                   row->is_rest || !node->self
                       ? ""
                       : figure_share((double)node->self, (double)profile->total.value).text);
    table_cell(table, row->is_rest ? STYLE_DIM : STYLE_PLAIN, name)->prefix =
        branches_of(drawing, row);
    table_cell(table, STYLE_DIM, !row->is_rest && node->recurs ? "recursive" : "");
    table_cell(table, STYLE_DIM, row->is_rest ? "" : profile->modules.items[function->module].name);
}

/* Where no child is large enough, the parent's own row already tells all. */
static void queue_children(struct drawing *drawing, uint32_t parent, uint32_t level)
{
    const struct call_node *nodes = drawing->nodes;
    size_t count = 0;
    uint32_t rest = nodes[parent].first_child;
    for (; rest != PROFILE_NONE && (double)nodes[rest].total.value >= drawing->least; count++)
        rest = nodes[rest].next_sibling;
    if ((!count && parent) || nodes[parent].depth >= drawing->depth)
        return;

    count += rest != PROFILE_NONE;
    bool forks = count > 1;
    struct pending *rows = ARRAY_EXTEND(&drawing->pending, count);
    uint32_t child = nodes[parent].first_child;
    for (size_t i = count; i--; child = nodes[child].next_sibling)
        rows[i] = (struct pending){child, child == rest, level + forks, forks, .is_last = !i};
}

void tree_print(struct profile *profile, const struct call_tree *tree,
                enum call_direction direction, const char *title, const struct folding *folding)
{
    struct drawing drawing = {
        .profile = profile,
        .nodes = tree->nodes.items,
        .has_self = direction == CALLS_TOP_DOWN,
        .least = folding->min_share * (double)tree->nodes.items[0].total.value,
        .depth = folding->depth,
    };
    flat_weight_columns(&drawing.table, drawing.has_self ? "Total" : "Share", profile);
    if (drawing.has_self)
        table_column(&drawing.table, "Self", COLUMN_FIGURE, false);
    table_column(&drawing.table, title, COLUMN_FUNCTION, false);
    table_column(&drawing.table, "", COLUMN_FIGURE, false);
    table_column(&drawing.table, "Module", COLUMN_TEXT, true);

    queue_children(&drawing, 0, 0);
    while (drawing.pending.count) {
        struct pending row = drawing.pending.items[--drawing.pending.count];
        drawing.continues.count = row.level - row.forks;
        if (row.forks)
            ARRAY_PUSH(&drawing.continues, !row.is_last);
        add_row(&drawing, &row);
        if (!row.is_rest)
            queue_children(&drawing, row.node, row.level);
    }
    table_print(&drawing.table);
    free(drawing.pending.items);
    free(drawing.continues.items);
}
