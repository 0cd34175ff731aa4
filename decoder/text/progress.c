#include "decoder/text/progress.h"

#include "decoder/text/terminal.h"
#include "decoder/text/text.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define FIRST_DELAY_MS 500
#define INTERVAL_MS    100

static uint64_t due; /* in milliseconds; 0 before the first call */
static const char *hint = "";

void progress_show(const char *format, ...)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
    uint64_t now = (uint64_t)clock.tv_sec * 1000 + clock.tv_nsec / 1000000;
    if (!due)
        due = terminal_is_capable(STDERR_FILENO) ? now + FIRST_DELAY_MS : UINT64_MAX;
    if (now < due)
        return;
    due = now + INTERVAL_MS;

    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    snprintf(line + strlen(line), sizeof line - strlen(line), "%s", hint);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    text_show_status(line, (size.ws_col ? size.ws_col : 80) - 1);
}

void progress_set_hint(const char *text)
{
    hint = text;
}

void progress_clear(void)
{
    text_erase_status();
}

void progress_disable(void)
{
    due = UINT64_MAX;
}
