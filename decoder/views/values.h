/* The values of the views' options as people type them. A bad one ends the program, status 2. */
#ifndef DECODER_VIEWS_VALUES_H
#define DECODER_VIEWS_VALUES_H

#include "decoder/views/groups.h"

/* "5", "0.5" or "5%", as a fraction. */
double value_percent(const char *option, const char *text);

/* A whole number from 1 on; "all" and 0 give UINT32_MAX. */
uint32_t value_limit(const char *option, const char *text);

/* What --interval takes, in microseconds. */
uint64_t value_interval(const char *text);

/* Whether the text is this word, in any case and between any spaces. */
bool value_is_word(const char *text, const char *word);

/* What --by takes. The key of "label=KEY" points into the text. */
void value_grouping(const char *text, struct grouping *grouping);

/* What --sort takes. */
void value_order(const char *text, struct grouping *grouping);

#endif
