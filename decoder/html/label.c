#include "decoder/html/label.h"

#include "decoder/text/shorten.h"
#include "decoder/text/text.h"

#include <ctype.h>
#include <stdlib.h>

#define EMPTIED_ARGUMENTS "<..>"

static bool drop_parameters(char *name)
{
    char *opening = strrchr(name, '(');
    if (!opening || opening == name || strstr(opening, "::"))
        return false;
    *opening = '\0';
    return true;
}

/*
 * In .NET a dot separates scopes, but in C's "parse.cold" it does not. A constructor ("..ctor")
 * keeps the name of its class.
 */
static const char *after_scopes(const char *name, bool had_parameters)
{
    const char *start = name;
    for (const char *at = name; at[0] && at[1]; at++) {
        if (at[0] == ':' && at[1] == ':' && at[2])
            start = at + 2;
        else if (had_parameters && at[0] == '.' && at[1] == '.')
            break;
        else if (at[0] == '.' && (had_parameters || isupper((unsigned char)at[1])))
            start = at + 1;
    }
    return start;
}

struct label label_of(const struct profile_function *function)
{
    const char *address = function->named ? NULL : strstr(function->name, "+0x");
    char *name = allocated(strdup(address ? address : function->name));
    while (shorten_name(name))
        ;
    bool had_parameters = drop_parameters(name);
    for (char *at = name; (at = strstr(at, EMPTIED_ARGUMENTS));) {
        const char *rest = at + strlen(EMPTIED_ARGUMENTS);
        memmove(at, rest, strlen(rest) + 1);
    }
    char *brief = text_fit(name, TEXT_UNLIMITED);
    free(name);
    return (struct label){brief, after_scopes(brief, had_parameters)};
}
