#include "profd/quantity.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Far above any real use, and far enough below 2^64 that microseconds of it do not overflow. */
#define SECONDS_MAX 1e11
#define BYTES_MAX   1e18

struct unit {
    const char *names; /* each followed by a space */
    double factor;
};

static const struct unit size_units[] = {
    {" b byte bytes ", 1}, {"k ki kib ", 0x1p10},
    {"m mi mib ", 0x1p20}, {"g gi gib ", 0x1p30},
    {"t ti tib ", 0x1p40}, {"kb ", 1e3},
    {"mb ", 1e6},          {"gb ", 1e9},
    {"tb ", 1e12},         {NULL, 0},
};

static const struct unit time_units[] = {
    {" s sec secs second seconds ", 1},
    {"m min mins minute minutes ", 60},
    {"h hr hrs hour hours ", 3600},
    {"d day days ", 86400},
    {"w wk week weeks ", 7 * 86400},
    {"y yr year years ", 365 * 86400},
    {NULL, 0},
};

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* 0 if it is none of them. */
static double factor_of(const struct unit *units, const char *word, size_t length)
{
    for (; units->names; units++) {
        for (const char *name = units->names; *name; name = strchr(name, ' ') + 1) {
            if (!strncasecmp(name, word, length) && name[length] == ' ')
                return units->factor;
        }
    }
    return 0;
}

struct term {
    double value;
    bool has_unit;
};

/* Takes a number and its unit off the text. */
static bool take_term(const char **text, const struct unit *units, struct term *term)
{
    const char *number = skip_spaces(*text);
    char *end;
    term->value = strtod(number, &end);
    if (end == number || end != number + strspn(number, "0123456789."))
        return false;
    const char *word = skip_spaces(end);
    size_t length = 0;
    while (isalpha((unsigned char)word[length]))
        length++;
    double factor = factor_of(units, word, length);
    term->value *= factor;
    term->has_unit = length;
    *text = skip_spaces(word + length);
    return factor > 0;
}

#define COMMA "a comma could mark decimals or thousands; write 1.5 or 1500"

const char *parse_size(const char *text, uint64_t *bytes)
{
    struct term term;
    if (strchr(text, ','))
        return COMMA;
    if (!take_term(&text, size_units, &term) || *text)
        return "expected a number and a unit, such as 500M or 2GiB";
    if (term.value > BYTES_MAX)
        return "that is too large";
    *bytes = term.value;
    return NULL;
}

const char *parse_duration(const char *text, uint64_t *seconds)
{
    if (strchr(text, ','))
        return COMMA;
    double sum = 0;
    for (bool first = true; first || *text; first = false) {
        struct term term;
        if (!take_term(&text, time_units, &term) || (!term.has_unit && (!first || *text)))
            return "expected a number and a unit (s, m, h, d, w or y), such as 7d or 1h30m";
        sum += term.value;
    }
    if (sum > SECONDS_MAX)
        return "that is too long";
    *seconds = sum;
    return NULL;
}
