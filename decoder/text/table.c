#include "decoder/text/table.h"

#include "decoder/text/text.h"

#include <stdlib.h>
#include <string.h>

#define GAP 2
/*
 * Optional columns are dropped before the main text gets narrower than COMFORTABLE_WIDTH, or the
 * other texts narrower than SIDE_WIDTH.
 */
#define COMFORTABLE_WIDTH 28
#define SIDE_WIDTH        12
#define NARROWEST         4
/* In a pipe nothing is cut, but one very long name does not push every row's next column out. */
#define PADDED_WIDTH_MAX 60

void table_column(struct table *table, const char *title, enum column_kind kind, bool optional)
{
    ARRAY_PUSH(&table->columns, ((struct table_column){title, kind, optional, 0}));
}

struct table_cell *table_cell(struct table *table, enum style style, const char *text)
{
    struct table_cell *cell = ARRAY_EXTEND(&table->cells, 1);
    *cell = (struct table_cell){.text = allocated(strdup(text)), .style = style};
    return cell;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void measure(struct table *table)
{
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct table_cell *cell = &table->cells.items[i];
        struct table_column *column = &table->columns.items[i % table->columns.count];
        size_t width = text_width(cell->text) + (cell->prefix ? text_width(cell->prefix) : 0);
        if (width && width < text_width(column->title))
            width = text_width(column->title);
        if (width > column->width)
            column->width = width;
    }
}

/* If the first text had `main` columns at most, and each later one `side`. */
static size_t width_with(struct table *table, size_t main, size_t side, bool apply)
{
    size_t total = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        struct table_column *column = &table->columns.items[i];
        size_t width = column->width;
        if (column->kind != COLUMN_FIGURE && column->kind != COLUMN_BAR) {
            width = smaller(width, main);
            main = side;
        }
        total += width && total ? GAP + width : width;
        if (apply)
            column->width = width;
    }
    return total;
}

static void fit(struct table *table, size_t width)
{
    for (size_t i = table->columns.count; i--;) {
        if (table->columns.items[i].optional &&
            width_with(table, COMFORTABLE_WIDTH, SIDE_WIDTH, false) > width)
            table->columns.items[i].width = 0;
    }
    size_t main = smaller(width_with(table, SIZE_MAX, SIZE_MAX, false), width);
    size_t side = main;
    while (main > NARROWEST && width_with(table, main, side, false) > width) {
        if (side > main || (side > SIDE_WIDTH && side > main / 3))
            side--;
        else
            main--;
    }
    width_with(table, main, side, true);
}

static char *fit_path(const char *path, size_t columns)
{
    const char *rest = path;
    for (const char *slash; text_width(rest) > columns && (slash = strchr(rest, '/'));)
        rest = slash + 1;
    return text_fit(rest, columns);
}

static void pad(table_output *output, size_t columns)
{
    for (; columns; columns--)
        output(STYLE_PLAIN, " ");
}

/*
 * `owed` is the padding still to be printed before this cell. Returns the padding after it,
 * unprinted, so that no line ends in spaces.
 */
static size_t draw_cell(const struct table_column *column, const struct table_cell *cell,
                        bool may_cut, size_t owed, table_output *output)
{
    size_t room = may_cut ? column->width : TEXT_UNLIMITED;
    char *prefix = text_fit(cell->prefix ? cell->prefix : "", room);
    room -= text_width(prefix);
    char *text = column->kind == COLUMN_FUNCTION ? text_fit_function(cell->text, room)
                 : column->kind == COLUMN_PATH   ? fit_path(cell->text, room)
                                                 : text_fit(cell->text, room);
    size_t used = text_width(prefix) + text_width(text);
    size_t spare = column->width - smaller(used, column->width);
    if (used) {
        pad(output, owed + (column->kind == COLUMN_FIGURE ? spare : 0));
        output(STYLE_DIM, prefix);
        output(cell->style, text);
    }
    free(prefix);
    free(text);
    return GAP + (!used ? owed + spare : column->kind == COLUMN_FIGURE ? 0 : spare);
}

/* With no cells it draws the titles. */
static void draw_row(const struct table *table, const struct table_cell *cells, bool may_cut,
                     table_output *output)
{
    size_t owed = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct table_column *column = &table->columns.items[i];
        struct table_cell title = {.text = (char *)column->title, .style = STYLE_BOLD};
        if (column->width)
            owed = draw_cell(column, cells ? &cells[i] : &title, may_cut, owed, output);
    }
    output(STYLE_PLAIN, "\n");
}

void table_draw(struct table *table, size_t width, table_output *output)
{
    bool may_cut = width != TEXT_UNLIMITED;
    measure(table);
    if (may_cut)
        fit(table, width);
    else
        width_with(table, PADDED_WIDTH_MAX, PADDED_WIDTH_MAX, true);

    draw_row(table, NULL, may_cut, output);
    for (size_t i = 0; i < table->cells.count; i += table->columns.count)
        draw_row(table, &table->cells.items[i], may_cut, output);

    for (size_t i = 0; i < table->cells.count; i++) {
        free(table->cells.items[i].prefix);
        free(table->cells.items[i].text);
    }
    free(table->cells.items);
    free(table->columns.items);
    *table = (struct table){0};
}

static void print_piece(enum style style, const char *text)
{
    if (style == STYLE_PLAIN || !*text)
        fputs(text, stdout);
    else
        printf("%s%s%s", terminal_style(style), text, terminal_style(STYLE_PLAIN));
}

void table_print(struct table *table)
{
    table_draw(table, terminal_columns(), print_piece);
}
