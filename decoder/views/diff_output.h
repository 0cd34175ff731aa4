/* Writes a comparison, for people or as JSON. */
#ifndef DECODER_VIEWS_DIFF_OUTPUT_H
#define DECODER_VIEWS_DIFF_OUTPUT_H

#include "decoder/views/comparison.h"

void diff_print_text(const struct comparison *comparison, bool by_total, size_t rows);
void diff_print_json(const struct comparison *comparison);

/* On standard error, a line for each function that went past `limit`. */
void diff_print_failures(const struct comparison *comparison, double limit);

#endif
