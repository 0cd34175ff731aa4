#include "common/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* 0 if the word is no unit. */
static double factor_of(const struct unit_names *units, const char *word, size_t length)
{
    for (; units->names; units++) {
        for (const char *name = units->names; *name; name = strchr(name, ' ') + 1) {
            if (!strncasecmp(name, word, length) && name[length] == ' ')
                return units->factor;
        }
    }
    return 0;
}

bool units_take(const char **text, const struct unit_names *units, double *value)
{
    const char *digits = skip_spaces(*text);
    char *end;
    double number = strtod(digits, &end);
    /* Plain decimals only: strtod alone would also take "inf", "0x1d" and "1e3". */
    if (end == digits || end != digits + strspn(digits, "0123456789."))
        return false;
    const char *word = skip_spaces(end);
    size_t length = 0;
    while (isalpha((unsigned char)word[length]))
        length++;
    double factor = factor_of(units, word, length);
    if (!factor)
        return false;
    *value = number * factor;
    *text = skip_spaces(word + length);
    return true;
}
