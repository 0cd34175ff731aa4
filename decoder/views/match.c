#include "decoder/views/match.h"

#include "decoder/text/formatted.h"
#include "decoder/text/text.h"

#include <stdlib.h>

#define LISTED_MAX 20

/* Only the functions that fit best count. */
enum fit {
    FIT_NONE,
    FIT_PART,     /* anywhere in the name, in any letter case */
    FIT_OUTLINE,  /* but for its scopes, template arguments and parameters */
    FIT_AS_TYPED, /* the same, and what was given of those agrees; or but for a script's place */
    FIT_EXACT,
};

/*
 * "ns::Box<int>::put(int) const" gives ".ns.Box.put". So do Mono's "ns.Box:put (int)", and Rust's
 * "<ns::Box<T> as ns::Store>::put".
 */
static char *outline_of(const char *name)
{
    char *outline = allocated(calloc(strlen(name) + 2, 1)), *end = outline;
    *end++ = '.';
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        /* Rust's brackets around a type and its trait: the type counts, and the trait does not. */
        if (!depth && ((*at == '<' && end[-1] == '.') || !strncmp(at, ">::", strlen(">::"))))
            continue;
        if (strchr("(<[", *at) || (!depth && !strncmp(at, " as ", strlen(" as "))))
            depth++;
        else if (depth)
            depth -= strchr(")>]", *at) != NULL;
        else if (!strncmp(at, " const", strlen(" const")))
            at += strlen(" const") - 1;
        else if (!strchr(".: ", *at))
            *end++ = *at;
        else if (end[-1] != '.')
            *end++ = '.';
    }
    if (end[-1] == '.')
        end[-1] = '\0';
    return outline;
}

static enum fit fit_of(const struct profile_function *function, const char *name,
                       const char *name_outline)
{
    if (!strcmp(function->name, name) || !strcmp(function->mangled_name, name))
        return FIT_EXACT;
    if (!strncmp(function->name, name, strlen(name)) && function->name[strlen(name)] == ' ')
        return FIT_AS_TYPED; /* "parse main.js:12" */
    char *title = FORMATTED("%s [%s]", function->name, function->qualifier);
    bool is_title = !strcmp(title, name);
    free(title);
    if (is_title)
        return FIT_EXACT;
    char *outline = outline_of(function->name);
    size_t length = strlen(outline), wanted = strlen(name_outline);
    bool ends_so = wanted && length >= wanted && !strcmp(outline + length - wanted, name_outline);
    free(outline);
    if (ends_so)
        return strstr(function->name, name) ? FIT_AS_TYPED : FIT_OUTLINE;
    return strcasestr(function->name, name) ? FIT_PART : FIT_NONE;
}

static const struct profile_module *module_of(const struct profile *profile, struct match match)
{
    return &profile->modules.items[match.function->module];
}

static bool is_module(const struct profile_module *module, const char *name)
{
    return !name || !strcmp(module->name, name) || !strcmp(module->path, name);
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct match *a = left, *b = right;
    if (a->totals->total.value != b->totals->total.value)
        return a->totals->total.value > b->totals->total.value ? -1 : 1;
    return strcmp(a->function->name, b->function->name);
}

static enum fit collect(const struct profile *profile, const struct totals *totals,
                        const char *name, const char *module, match_list *matches)
{
    char *outline = outline_of(name);
    enum fit best = FIT_NONE;
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct match match = {&profile->functions.items[i], &totals[i]};
        if (!match.totals->total.value || !is_module(module_of(profile, match), module))
            continue;
        enum fit fit = fit_of(match.function, name, outline);
        if (fit > best) {
            best = fit;
            matches->count = 0;
        }
        if (fit == best && fit != FIT_NONE)
            ARRAY_PUSH(matches, match);
    }
    free(outline);
    if (matches->count)
        qsort(matches->items, matches->count, sizeof *matches->items, compare_heaviest_first);
    return best;
}

static void list_matches(const struct profile *profile, const match_list *matches)
{
    for (size_t i = 0; i < matches->count && i < LISTED_MAX; i++) {
        struct match match = matches->items[i];
        fprintf(stderr, "%9s  ", metric_format(profile->metric, match.totals->total.value).text);
        text_print(stderr, match.function->name, TEXT_UNLIMITED);
        if (*match.function->qualifier) {
            fputs(" [", stderr);
            text_print(stderr, match.function->qualifier, TEXT_UNLIMITED);
            fputc(']', stderr);
        }
        fputs("  in ", stderr);
        text_print(stderr, module_of(profile, match)->name, TEXT_UNLIMITED);
        fputc('\n', stderr);
    }
    if (matches->count > LISTED_MAX)
        fprintf(stderr, "%9s  and %zu more\n", "", matches->count - LISTED_MAX);
}

/* How to narrow the matches down, or NULL if they are all one function. */
static const char *remedy_for(const struct profile *profile, const match_list *matches)
{
    const char *remedy = NULL;
    struct match first = matches->items[0];
    for (size_t i = 1; i < matches->count; i++) {
        if (matches->items[i].function->name != first.function->name)
            return "give one in full, in quotes";
        if (module_of(profile, matches->items[i])->name != module_of(profile, first)->name)
            remedy = "choose one with --module";
    }
    return remedy;
}

match_list match_function(const struct profile *profile, const struct totals *totals,
                          const char *name, const char *module)
{
    match_list matches = {0};
    enum fit fit = collect(profile, totals, name, module, &matches);
    if (!matches.count) {
        text_warn("no function with samples%s%s matches '%s'; 'prof report' lists them",
                  module ? " in " : "", module ?: "", name);
        return matches;
    }
    const char *remedy = remedy_for(profile, &matches);
    if (remedy) {
        text_warn("'%s' matches %zu functions; %s:", name, matches.count, remedy);
        list_matches(profile, &matches);
        matches.count = 0;
    } else if (fit == FIT_PART) {
        text_warn("'%s' matches only %s", name, matches.items[0].function->name);
    }
    return matches;
}
