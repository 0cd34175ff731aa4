#include "decoder/html/palette.h"

#include "decoder/model/totals.h"

#include <stdlib.h>

/* More hues than this in a family could not be told apart. */
#define OWN_COLOURS 4
/* A module in a smaller share of the samples would only crowd the legend. */
#define LEAST_SHARE 0.005

struct shade {
    const char *light;
    const char *dark;
};

/* The last of each is its grey. */
static const struct shade native_shades[OWN_COLOURS + 1] = {
    {"#f8c37e", "#8a5a1e"}, {"#f5a996", "#934a3b"}, {"#ebdc8c", "#6b6326"},
    {"#eebcd6", "#82476a"}, {"#ddd5c9", "#554e45"},
};
static const struct shade managed_shades[OWN_COLOURS + 1] = {
    {"#93d6c3", "#1f6b5c"}, {"#a5c9f0", "#34608f"}, {"#bddf9f", "#486c2e"},
    {"#b9e6ee", "#286b7b"}, {"#cbd8dc", "#44535a"},
};

static struct totals *totals_by_module(const struct profile *profile)
{
    uint32_t *modules = allocated(calloc(profile->frames.count + 1, sizeof *modules));
    for (size_t i = 0; i < profile->frames.count; i++)
        modules[i] = profile->functions.items[profile->frames.items[i].function].module;
    struct totals *totals = totals_by_group(profile, modules, profile->modules.count);
    free(modules);
    return totals;
}

/* By self time, or libc would always lead: it starts every thread. */
static int heaviest_first(const void *left, const void *right, void *context)
{
    const struct totals *totals = context;
    const struct totals *a = &totals[((const struct module_colour *)left)->module];
    const struct totals *b = &totals[((const struct module_colour *)right)->module];
    if (a->self.value != b->self.value)
        return a->self.value > b->self.value ? -1 : 1;
    if (a->total.value != b->total.value)
        return a->total.value > b->total.value ? -1 : 1;
    return a < b ? -1 : a > b;
}

struct palette palette_choose(const struct profile *profile)
{
    struct palette palette = {0};
    palette.rank = allocated(calloc(profile->modules.count + 1, sizeof *palette.rank));
    struct totals *totals = totals_by_module(profile);
    /* The managed view's plain rows are in no stack until the page switches to it. */
    uint32_t plain = profile->plain_rows_end
                         ? profile->locations.items[profile->plain_rows_end - 1].module
                         : PROFILE_NONE;
    for (uint32_t module = 0; module < profile->modules.count; module++)
        if (weight_exists(&totals[module].total) || module == plain)
            ARRAY_PUSH(&palette.colours, (struct module_colour){.module = module});
    if (palette.colours.count)
        qsort_r(palette.colours.items, palette.colours.count, sizeof *palette.colours.items,
                heaviest_first, totals);

    size_t taken[2] = {0};
    for (size_t i = 0; i < palette.colours.count; i++) {
        struct module_colour *colour = &palette.colours.items[i];
        colour->managed = profile->modules.items[colour->module].kind == MODULE_RUNTIME &&
                          colour->module != plain;
        colour->own = taken[colour->managed] < OWN_COLOURS &&
                      totals[colour->module].total.value >= LEAST_SHARE * profile->total.value;
        size_t slot = colour->own ? taken[colour->managed]++ : OWN_COLOURS;
        struct shade shade = (colour->managed ? managed_shades : native_shades)[slot];
        colour->light = shade.light;
        colour->dark = shade.dark;
        palette.rank[colour->module] = i;
    }
    free(totals);
    return palette;
}

void palette_free(struct palette *palette)
{
    free(palette->colours.items);
    free(palette->rank);
}
