/* The function that is being annotated, and the columns that its two listings share. */
#ifndef DECODER_ANNOTATE_LISTING_H
#define DECODER_ANNOTATE_LISTING_H

#include "decoder/annotate/sources.h"
#include "decoder/annotate/tally.h"
#include "decoder/text/terminal.h"

struct listing {
    const struct profile *profile;
    const struct profile_function *function;
    const struct profile_module *module;
    struct tally tally;
    struct binary *binary; /* NULL for a runtime's code */
    struct sources sources;
    uint32_t context; /* how many rows to show around each that has a cost */
};

void listing_print_titles(const char *last_title);

/* Prints the cost's columns, a short label of our own, and untrusted text fitted to the rest. */
void listing_print_row(const struct listing *listing, struct cost cost, const char *label,
                       const char *text);

/* The same, fainter, for a row that explains another. Frees the text. */
void listing_print_aside(const struct listing *listing, struct cost cost, const char *label,
                         char *text);

/* Stands for rows that were left out. */
void listing_print_gap(const struct listing *listing);

/* How many columns are left for text after the label. */
size_t listing_text_columns(const char *label);

/* "file.c:12  its text", to free(). */
char *listing_quote_line(struct listing *listing, const char *file, uint32_t line);

/* Whether so few rows lie between two that are shown that they may as well be shown too. */
static inline bool listing_is_small_gap(uint64_t rows)
{
    return rows <= 2;
}

#endif
