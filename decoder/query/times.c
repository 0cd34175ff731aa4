#include "decoder/query/times.h"

#include "common/array.h"
#include "common/duration.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DIGITS      "0123456789"
#define SECONDS_MAX 1e11

/* A moment as it was typed. */
struct typed_time {
    struct tm fields;
    double fraction;
    bool lacks_year; /* it has a month and a day */
    bool has_zone;
    long zone_offset; /* in seconds east of UTC */
};

uint64_t time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * MICROSECONDS_PER_SECOND + now.tv_nsec / 1000;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Moves past `word` if that comes next, in any case and not as part of a longer word. */
static bool take_word(const char **text, const char *word)
{
    size_t size = strlen(word);
    if (strncasecmp(*text, word, size) != 0 || isalpha((unsigned char)(*text)[size]))
        return false;
    *text = skip_spaces(*text + size);
    return true;
}

/* Plain decimals only: strtod alone would also take "inf", "0x1d" and "1e3". */
static bool take_number(const char **text, double *number)
{
    size_t size = strspn(*text, DIGITS ".");
    char *end;
    *number = strtod(*text, &end);
    if (!size || end != *text + size)
        return false;
    *text = skip_spaces(end);
    return true;
}

bool time_parse_age(const char *text, double *seconds)
{
    text = skip_spaces(text);
    bool is_now = take_word(&text, "now");
    text = skip_spaces(text + (*text == '-'));
    *seconds = 0;
    if (is_now && !*text)
        return true;
    if (!duration_take(&text, seconds))
        return false;
    take_word(&text, "ago");
    return !*text;
}

/* strptime can change some fields and then fail, so it works on a copy. */
static bool take_format(const char **text, const char *const *formats, struct tm *fields)
{
    for (; *formats; formats++) {
        struct tm parsed = *fields;
        const char *end = strptime(*text, *formats, &parsed);
        if (end && !isdigit((unsigned char)*end) && parsed.tm_year >= 70) {
            *fields = parsed;
            *text = end;
            return true;
        }
    }
    return false;
}

static bool take_date(const char **text, struct typed_time *typed)
{
    static const char *const formats[] = {
        "%Y-%m-%d",     "%Y/%m/%d",    "%d %b %Y",    "%b %d %Y", "%b %d, %Y",
        "%a, %d %b %Y", "%a %d %b %Y", "%a %Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y",
        "%d-%m-%Y",     "%m/%d/%Y",    "%m-%d-%Y",    NULL};
    static const char *const yearless[] = {"%d %b", "%b %d", "%a %b %d", NULL};
    static const char *const compact[] = {"%Y%m%d", NULL};
    struct tm *fields = &typed->fields;
    if (take_word(text, "yesterday")) {
        fields->tm_mday--;
        fields->tm_hour = 12;
        timegm(fields);
        fields->tm_hour = 0;
        return true;
    }
    if (take_word(text, "today") ||
        take_format(text, strspn(*text, DIGITS) == 8 ? compact : formats, fields))
        return true;
    return typed->lacks_year = take_format(text, yearless, fields);
}

static bool take_clock(const char **text, struct typed_time *typed)
{
    static const char *const formats[] = {"%I:%M:%S %p", "%I:%M %p", "%I %p",
                                          "%H:%M:%S",    "%H:%M",    NULL};
    static const char *const compact[] = {"%H%M%S", NULL};
    if (!take_format(text, strspn(*text, DIGITS) == 6 ? compact : formats, &typed->fields))
        return false;
    if (**text == '.' || **text == ',') {
        double scale = 0.1;
        for (++*text; isdigit((unsigned char)**text); ++*text, scale /= 10)
            typed->fraction += (**text - '0') * scale;
    }
    return true;
}

static void take_zone(const char **text, struct typed_time *typed)
{
    struct tm zone = {0};
    typed->has_zone = take_word(text, "UTC") || take_word(text, "GMT") || take_word(text, "Z");
    const char *end = **text == '+' || **text == '-' ? strptime(*text, "%z", &zone) : NULL;
    if (end) {
        *text = end;
        typed->has_zone = true;
        typed->zone_offset = zone.tm_gmtoff;
    }
    /* The local zone's own names, so that a time that a report printed can be pasted back. */
    for (int summer = 0; summer < 2 && !typed->has_zone; summer++) {
        if (*tzname[summer] && take_word(text, tzname[summer]))
            typed->fields.tm_isdst = summer;
    }
}

static double seconds_of(const struct typed_time *typed, int days_later)
{
    struct tm fields = typed->fields;
    fields.tm_mday += days_later;
    time_t whole = typed->has_zone ? timegm(&fields) - typed->zone_offset : mktime(&fields);
    return (double)whole + typed->fraction;
}

static const char *parse_moment(const char *text, double now, double after, double *seconds)
{
    struct typed_time typed = {0};
    tzset();
    localtime_r(&(time_t){now}, &typed.fields);
    typed.fields.tm_hour = typed.fields.tm_min = typed.fields.tm_sec = 0;

    bool has_date = take_date(&text, &typed);
    text = skip_spaces(text + (has_date && *text && strchr("Tt,_", *text)));
    bool has_clock = take_clock(&text, &typed);
    text = skip_spaces(text);
    typed.fields.tm_isdst = -1;
    take_zone(&text, &typed);
    /* date(1) puts the year last. With none, it is the last such day so far. */
    if (typed.lacks_year && !take_format(&text, (const char *const[]){"%Y", NULL}, &typed.fields) &&
        !after && seconds_of(&typed, -1) > now)
        typed.fields.tm_year--;
    if (*skip_spaces(text) || !(has_date || has_clock))
        return "is not a time: write an age such as 10m, a time such as 14:00, or a date such as "
               "2024-05-01 or 2024-05-01T14:00:00+02:00";

    struct tm normal = typed.fields;
    normal.tm_sec = 0;
    timegm(&normal);
    if (normal.tm_mday != typed.fields.tm_mday)
        return "is a day that its month does not have";

    int days = 0;
    if (!has_date) {
        /* Counted back from a day that is too late in any zone. */
        double limit = after ? after : now;
        days = (int)((limit - now) / 86400) + 2;
        while (seconds_of(&typed, days) > limit)
            days--;
        days += after != 0;
    }
    *seconds = seconds_of(&typed, days);
    return NULL;
}

static bool has_unclear_order(const char *date)
{
    unsigned first, second;
    char year[5];
    if (strspn(date, DIGITS) > 2 ||
        sscanf(date, "%2u%*1[./-]%2u%*1[./-]%4[" DIGITS "]", &first, &second, year) != 3)
        return false;
    return strlen(year) < 4 || (first <= 12 && second <= 12 && first != second);
}

static const char *parse_seconds(const char *text, double now, double after, double *seconds)
{
    size_t digits = strspn(text, DIGITS);
    const char *number = text + (*text == '@');
    if (time_parse_age(text, seconds)) {
        *seconds = *seconds < now - 1 ? now - *seconds : 1;
        return NULL;
    }
    if ((*text == '@' || digits == 10) && take_number(&number, seconds) && !*number)
        return NULL;
    if (digits && digits != 8 && !*skip_spaces(text + digits))
        return "has no unit: write an age such as 10m or 2h, or a time such as 14:00";
    if (has_unclear_order(text))
        return "could have the day or the month first: write it as YEAR-MONTH-DAY";
    return parse_moment(text, now, after, seconds);
}

const char *time_parse(const char *text, uint64_t now, uint64_t after, uint64_t *time)
{
    double seconds;
    char *plain = allocated(strdup(skip_spaces(text)));
    /* strptime knows "pm", but not "p.m.". */
    char *dotted = strcasestr(plain, ".m.");
    if (dotted)
        memcpy(dotted, (const char[]){'m', ' ', ' '}, 3);
    const char *problem = parse_seconds(plain, now / 1e6, after / 1e6, &seconds);
    free(plain);
    if (problem)
        return problem;
    if (seconds < 0 || seconds > SECONDS_MAX)
        return "is out of range";
    /* 0 would mean no limit. */
    *time = seconds < 1e-6 ? 1 : (uint64_t)(seconds * 1e6 + 0.5);
    return NULL;
}

struct short_text time_format(uint64_t time)
{
    struct short_text result = {""};
    struct tm fields;
    tzset();
    if (localtime_r(&(time_t){time / MICROSECONDS_PER_SECOND}, &fields))
        strftime(result.text, sizeof result.text, "%F %T %Z", &fields);
    return result;
}

struct short_text time_format_length(uint64_t microseconds)
{
    static const struct {
        uint64_t seconds;
        const char *symbol;
    } units[] = {{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    uint64_t seconds = (microseconds + MICROSECONDS_PER_SECOND / 2) / MICROSECONDS_PER_SECOND;
    struct short_text result;
    if (seconds < 60) {
        double value = (double)microseconds / (microseconds < 999500 ? 1e3 : 1e6);
        snprintf(result.text, sizeof result.text, "%.3g %s", value,
                 microseconds < 999500 ? "ms" : "s");
        return result;
    }
    size_t i = seconds >= units[0].seconds ? 0 : seconds >= units[1].seconds ? 1 : 2;
    uint64_t rest = seconds % units[i].seconds / units[i + 1].seconds;
    int size = snprintf(result.text, sizeof result.text, "%" PRIu64 " %s",
                        seconds / units[i].seconds, units[i].symbol);
    if (rest)
        snprintf(result.text + size, sizeof result.text - size, " %" PRIu64 " %s", rest,
                 units[i + 1].symbol);
    return result;
}

struct short_text time_format_option(uint64_t time)
{
    struct short_text result;
    struct tm fields = {0};
    tzset();
    localtime_r(&(time_t){time / MICROSECONDS_PER_SECOND}, &fields);
    size_t size = strftime(result.text, sizeof result.text, "%FT%T", &fields);
    unsigned milliseconds = time % MICROSECONDS_PER_SECOND / MICROSECONDS_PER_MILLISECOND;
    if (milliseconds)
        size += snprintf(result.text + size, sizeof result.text - size, ".%03u", milliseconds);
    long minutes = labs(fields.tm_gmtoff) / 60;
    if (minutes)
        snprintf(result.text + size, sizeof result.text - size, "%c%02ld:%02ld",
                 fields.tm_gmtoff < 0 ? '-' : '+', minutes / 60, minutes % 60);
    else
        snprintf(result.text + size, sizeof result.text - size, "Z");
    return result;
}

struct short_text time_format_iso(uint64_t time)
{
    struct short_text result;
    struct tm fields = {0};
    gmtime_r(&(time_t){time / MICROSECONDS_PER_SECOND}, &fields);
    size_t size = strftime(result.text, sizeof result.text, "%FT%T", &fields);
    snprintf(result.text + size, sizeof result.text - size, ".%06uZ",
             (unsigned)(time % MICROSECONDS_PER_SECOND));
    return result;
}
