#include "decoder/export/one_line.h"

#include "common/array.h"

#include <stdbool.h>
#include <string.h>

char *one_line(const char *text)
{
    char *copy = allocated(strdup(text)), *to = copy;
    for (const unsigned char *from = (const unsigned char *)text; *from; from++) {
        bool high_control = from[0] == 0xc2 && from[1] >= 0x80 && from[1] < 0xa0;
        *to++ = high_control || *from < ' ' || *from == 0x7f ? '?' : (char)*from;
        from += high_control;
    }
    *to = '\0';
    return copy;
}
