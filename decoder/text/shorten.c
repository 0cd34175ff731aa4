#include "decoder/text/shorten.h"

#include <string.h>

#define OPERATOR "operator"

/* The brackets in "operator<<" and "operator()" open nothing, nor does the arrow of a Rust type. */
static char *skip_non_bracket(char *at)
{
    if (!strncmp(at, OPERATOR, strlen(OPERATOR))) {
        at += strlen(OPERATOR);
        return at + (strncmp(at, "()", 2) ? strspn(at, "<>=-") : 2);
    }
    return at + (strncmp(at, "->", 2) ? 0 : 2);
}

/* A bracket that opens a name or a scope holds that name: "<T as Trait>::run". */
static bool opens_name(const char *name, const char *bracket)
{
    return bracket == name || bracket[-1] == ':' || bracket[-1] == '.';
}

/* Replaces with ".." what the brackets at this depth hold. */
static bool empty_brackets(char *name, const char pair[static 2], int wanted_depth)
{
    bool changed = false;
    char *opened = NULL;
    int depth = 0;
    for (char *at = name; *(at = skip_non_bracket(at)); at++) {
        if (*at == pair[0] && ++depth == wanted_depth)
            opened = opens_name(name, at) ? NULL : at;
        if (*at != pair[1] || !depth || depth-- != wanted_depth || !opened || at - opened <= 3)
            continue;
        opened[1] = opened[2] = '.';
        at = memmove(opened + 3, at, strlen(at) + 1);
        changed = true;
    }
    return changed;
}

/* The first `mark` that is in no brackets and comes before any parameters; or NULL. */
static char *find_outside_brackets(char *name, const char *mark)
{
    int depth = 0;
    for (char *at = name; *at && strncmp(at, OPERATOR, strlen(OPERATOR)) != 0; at++) {
        if (*at == '(' && !depth && !opens_name(name, at))
            break;
        depth += strchr("<([{", *at) ? 1 : strchr(">)]}", *at) ? -1 : 0;
        if (!depth && !strncmp(at, mark, strlen(mark)))
            return at;
    }
    return NULL;
}

static bool drop_scope(char *name)
{
    const char *mark = strstr(name, "::") ? "::" : ".";
    char *rest = find_outside_brackets(name, mark);
    if (!rest || *name == '<' || strstr(name, "+0x"))
        return false;
    rest += strlen(mark);
    /* The dot of ".ctor" belongs to the method. */
    if (*rest == '.' || !find_outside_brackets(rest, mark))
        return false;
    memmove(name, rest, strlen(rest) + 1);
    return true;
}

bool shorten_name(char *name)
{
    return empty_brackets(name, "<>", 2) || empty_brackets(name, "()", 1) ||
           empty_brackets(name, "<>", 1) || drop_scope(name);
}
