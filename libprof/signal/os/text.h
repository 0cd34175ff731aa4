/* Builds strings in a handler, which may not call snprintf. */
#ifndef LIBPROF_SIGNAL_OS_TEXT_H
#define LIBPROF_SIGNAL_OS_TEXT_H

#include "format/writer.h"

static inline void text_put(struct writer *writer, const char *text)
{
    writer_put(writer, text, strlen(text));
}

static inline void text_put_number(struct writer *writer, uint32_t number)
{
    char digits[10];
    size_t first = sizeof digits;
    do {
        digits[--first] = '0' + number % 10;
    } while (number /= 10);
    writer_put(writer, digits + first, sizeof digits - first);
}

/* Terminates the string. False if any of it did not fit. */
static inline bool text_end(struct writer *writer)
{
    writer_fixed(writer, 0, 1);
    return !writer->failed;
}

#endif
