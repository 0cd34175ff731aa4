/*
 * A generated name is <METHOD>SUFFIX, where METHOD is what the programmer wrote:
 *
 *                     mcs                   Roslyn
 *   async method      <M>c__async0          <M>d__0                       a class with MoveNext
 *   iterator          <M>c__Iterator0       <M>d__0                       likewise
 *   closure           <M>c__AnonStorey0     <>c, <>c__DisplayClass0_0     a class
 *   lambda            <M>m__0, <>m__0       <M>b__0, <M>b__0_0
 *   local function                          <M>g__Name|0_0
 */
#include "decoder/naming/csharp_names.h"

#include "decoder/text/formatted.h"

#include <stdbool.h>
#include <string.h>

#define NESTING_MAX 8

struct generated {
    const char *method;
    int method_length;
    const char *suffix; /* NULL if the name is not a generated one */
};

static bool begins_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* The first of the `marks` that is outside angle brackets, or the end. */
static const char *find_outside(const char *text, const char *marks)
{
    for (int depth = 0; *text && (depth || !strchr(marks, *text)); text++)
        depth += (*text == '<') - (*text == '>' && depth);
    return text;
}

static struct generated parse(const char *part)
{
    const char *end = *part == '<' ? find_outside(part + 1, ">") : "";
    return *end ? (struct generated){part + 1, end - part - 1, end + 1} : (struct generated){0};
}

static unsigned lambda_number(const char *suffix)
{
    char *end;
    unsigned long number = strtoul(suffix + strlen("b__"), &end, *suffix == 'm' ? 16 : 10);
    return 1 + (*end == '_' ? strtoul(end + 1, NULL, 10) : number);
}

static char *function_name(struct generated function, struct generated owner, int depth);

/* The method can be generated in turn, as an async lambda's is. */
static char *method_name(struct generated name, int depth)
{
    char *inner = *name.method == '<' && depth < NESTING_MAX
                      ? function_name(parse(name.method), (struct generated){0}, depth + 1)
                      : NULL;
    return inner ?: FORMATTED("%.*s", name.method_length, name.method);
}

/* NULL unless it is a lambda, a local function or the top-level statements. */
static char *function_name(struct generated function, struct generated owner, int depth)
{
    const char *suffix = function.suffix;
    if (!suffix || (!function.method_length && !owner.method_length))
        return NULL;
    char *method = method_name(function.method_length ? function : owner, depth), *name = NULL;
    if (begins_with(suffix, "m__") || begins_with(suffix, "b__"))
        name = FORMATTED("%s.{lambda#%u}", method, lambda_number(suffix));
    else if (begins_with(suffix, "g__"))
        name = FORMATTED("%s.%.*s", method, (int)strcspn(suffix + 3, "|(>"), suffix + 3);
    else if (*suffix == '$')
        return method;
    free(method);
    return name;
}

static const char *machine_mark(const char *suffix, enum machine_kind kind)
{
    if (begins_with(suffix, "c__async") || (*suffix == 'd' && kind == MACHINE_ASYNC))
        return "async";
    if (begins_with(suffix, "c__Iterator") || (*suffix == 'd' && kind == MACHINE_ITERATOR))
        return "iterator";
    return *suffix == 'd' ? "async or iterator" : NULL;
}

char *csharp_source_name(const char *name, enum machine_kind kind)
{
    const char *part = name, *end, *first_generated = NULL;
    struct generated owner = {0}; /* the innermost generated class that names a method */
    for (; *(end = find_outside(part, ".(")) == '.'; part = end + 1) {
        struct generated class = parse(part);
        if (class.suffix && !first_generated)
            first_generated = part;
        if (class.method_length)
            owner = class;
    }
    int kept = (first_generated ?: part) - name;
    const char *mark =
        owner.suffix && !strcmp(part, "MoveNext()") ? machine_mark(owner.suffix, kind) : NULL;
    char *own = mark ? method_name(owner, 0) : function_name(parse(part), owner, 0);
    char *whole = !own   ? NULL
                  : mark ? FORMATTED("%.*s%s [%s]", kept, name, own, mark)
                         : FORMATTED("%.*s%s%s", kept, name, own, end);
    free(own);
    return whole;
}
