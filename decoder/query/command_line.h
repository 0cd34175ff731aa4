/* Writes a command that a user can paste into a shell, to run a query again with changes. */
#ifndef DECODER_QUERY_COMMAND_LINE_H
#define DECODER_QUERY_COMMAND_LINE_H

#include "decoder/query/query.h"

#include <stdio.h>

/* Writes a space and the word, quoted so that no shell or terminal acts on any of it. */
void command_line_word(FILE *out, const char *word);

/* The same for an option and its value. */
void command_line_option(FILE *out, const char *option, const char *value);

/* All of the query's options but --service, --since and --until. */
void command_line_filters(FILE *out, const struct query *query);

#endif
