/* Rows of figures and untrusted names, in columns that are fitted to a width. */
#ifndef DECODER_TEXT_TABLE_H
#define DECODER_TEXT_TABLE_H

#include "common/array.h"
#include "decoder/text/terminal.h"

enum column_kind {
    COLUMN_FIGURE,   /* to the right, and never shortened */
    COLUMN_BAR,      /* to the left, and never shortened */
    COLUMN_TEXT,     /* loses its middle */
    COLUMN_FUNCTION, /* see text_fit_function() */
    COLUMN_PATH,     /* loses its leading folders */
};

struct table_column {
    const char *title;
    enum column_kind kind;
    bool optional; /* left out of a narrow table, the last such column first */
    size_t width;  /* 0 if it is left out */
};

struct table_cell {
    char *prefix; /* drawn as it is before the text, like the branches of a tree; or NULL */
    char *text;
    enum style style;
};

/* A zeroed table is empty. Add all columns, then the cells, row by row. */
struct table {
    ARRAY(struct table_column) columns;
    ARRAY(struct table_cell) cells;
};

void table_column(struct table *table, const char *title, enum column_kind kind, bool optional);

/* The text is copied. The result is valid until the next cell is added. */
struct table_cell *table_cell(struct table *table, enum style style, const char *text);

/* Receives the pieces of each line in turn, and "\n" after each line. They are harmless. */
typedef void table_output(enum style style, const char *text);

/* Draws the titles and the rows, and leaves the table empty. */
void table_draw(struct table *table, size_t width, table_output *output);

/* The same on standard output, fitted to the terminal. */
void table_print(struct table *table);

#endif
