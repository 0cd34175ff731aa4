/* A source file as lines of UTF-8, whatever its encoding and line ends. */
#ifndef DECODER_ANNOTATE_SOURCE_TEXT_H
#define DECODER_ANNOTATE_SOURCE_TEXT_H

#include "common/array.h"
#include "format/cursor.h"

/* Tabs are expanded. Other control characters are still there. */
struct source_text {
    ARRAY(char) characters;
    ARRAY(size_t) line_starts;
};

struct source_text source_text_decode(struct bytes contents);

/* Counts from 1. NULL if there is no such line. */
const char *source_text_line(const struct source_text *text, uint64_t line);

void source_text_free(struct source_text *text);

#endif
