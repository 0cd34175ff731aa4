#include "decoder/naming/namesakes.h"

#include <stdlib.h>

/* A function as it was last seen. Lines move between builds, so they count only within one. */
struct sighting {
    struct profile_function function;
    uint32_t index; /* in the profile */
    uint32_t next;  /* namesake; or PROFILE_NONE */
};

static bool have_same_base(const char *a, const char *b)
{
    return !strcmp(basename(a), basename(b));
}

/* A symbol table has only the last part of a file's path. */
static bool is_same_in_one_build(const struct profile_function *a, const struct profile_function *b)
{
    if (!a->line || !b->line)
        return have_same_base(a->origin, b->origin);
    return a->line == b->line && (a->file == b->file || (!*a->origin && !*b->origin));
}

static bool is_same_across_builds(const struct profile_function *a,
                                  const struct profile_function *b)
{
    return have_same_base(a->origin, b->origin) ||
           (a->line && b->line && have_same_base(a->file, b->file));
}

/* 0 if they are different functions; otherwise a score, higher for a surer match. */
static int likeness(const struct profile *profile, const struct profile_function *a,
                    const struct profile_function *b)
{
    if (profile->modules.items[a->module].kind != MODULE_BINARY)
        return a->origin == b->origin;
    if (a->module == b->module)
        return is_same_in_one_build(a, b) ? 3 : 0;
    return is_same_across_builds(a, b) ? 1 + (a->line == b->line) : 0;
}

uint32_t namesakes_enter(struct namesakes *namesakes, struct profile *profile,
                         const struct profile_function *function)
{
    /* A name means the same in each build of a binary, but an address in its place does not. */
    uintptr_t key[] = {(uintptr_t)function->name,
                       (uintptr_t)profile->modules.items[function->module].path,
                       function->named ? PROFILE_NONE : function->module};
    uint32_t name = intern(&namesakes->index, key, sizeof key);
    if (name == namesakes->firsts.count)
        ARRAY_PUSH(&namesakes->firsts, PROFILE_NONE);

    struct sighting *best = NULL;
    int best_likeness = 0;
    for (uint32_t i = namesakes->firsts.items[name]; i != PROFILE_NONE;) {
        struct sighting *known = &namesakes->sightings.items[i];
        int alike = likeness(profile, &known->function, function);
        if (alike > best_likeness) {
            best = known;
            best_likeness = alike;
        }
        i = known->next;
    }
    if (!best) {
        best = ARRAY_EXTEND(&namesakes->sightings, 1);
        *best =
            (struct sighting){*function, profile->functions.count, namesakes->firsts.items[name]};
        namesakes->firsts.items[name] = namesakes->sightings.count - 1;
        ARRAY_PUSH(&profile->functions, *function);
    } else if (function->line || best->function.module != function->module) {
        best->function = *function;
    }
    return best->index;
}

enum qualifier_style {
    BY_FILE_NAME,
    BY_FILE_NAME_AND_LINE,
    BY_PATH_AND_LINE,
    BY_NUMBER,
};

static const char *qualifier_of(struct string_pool *strings,
                                const struct profile_function *function, enum qualifier_style style,
                                uint32_t number)
{
    bool origin_is_file = !strstr(function->origin, function->mangled_name);
    const char *path = *function->file ? function->file : origin_is_file ? function->origin : "";
    if (style == BY_NUMBER)
        return string_pool_format(strings, "#%u", number);
    if (style == BY_FILE_NAME || !function->line)
        return string_pool_text(strings, basename(path));
    return string_pool_format(strings, "%s:%u", style == BY_PATH_AND_LINE ? path : basename(path),
                              function->line);
}

/* False if that style does not tell them all apart. */
static bool qualify(const struct namesakes *namesakes, struct profile *profile, uint32_t first,
                    enum qualifier_style style)
{
    struct intern_table seen = {0};
    uint32_t count = 0;
    for (uint32_t i = first; i != PROFILE_NONE; i = namesakes->sightings.items[i].next) {
        struct profile_function *function =
            &profile->functions.items[namesakes->sightings.items[i].index];
        function->qualifier = qualifier_of(&profile->strings, function, style, ++count);
        intern(&seen, &function->qualifier, sizeof function->qualifier);
    }
    bool distinct = intern_count(&seen) == count;
    intern_free(&seen);
    return distinct;
}

void namesakes_finish(struct namesakes *namesakes, struct profile *profile)
{
    for (size_t i = 0; i < namesakes->firsts.count; i++) {
        uint32_t first = namesakes->firsts.items[i];
        if (namesakes->sightings.items[first].next == PROFILE_NONE)
            continue;
        for (enum qualifier_style style = 0; !qualify(namesakes, profile, first, style);)
            style++;
    }
    intern_free(&namesakes->index);
    free(namesakes->firsts.items);
    free(namesakes->sightings.items);
}
