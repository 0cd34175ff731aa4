#include "profd/log.h"

#include "profd/clock.h"

#include <err.h>
#include <stdarg.h>

#define LINES_A_MINUTE 20

void log_sparingly(const char *format, ...)
{
    static uint64_t minute_ends;
    static unsigned long lines;
    if (steady_time() >= minute_ends) {
        if (lines > LINES_A_MINUTE)
            warnx("%lu more lines were left out", lines - LINES_A_MINUTE);
        minute_ends = steady_time() + 60 * MICROSECONDS_PER_SECOND;
        lines = 0;
    }
    if (++lines > LINES_A_MINUTE)
        return;
    va_list arguments;
    va_start(arguments, format);
    vwarnx(format, arguments);
    va_end(arguments);
}
