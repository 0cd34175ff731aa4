#include "decoder/naming/catalog.h"

#include <stdlib.h>

uint32_t catalog_named_module(struct catalog *catalog, enum module_kind kind, const char *name)
{
    struct profile *profile = catalog->profile;
    uintptr_t key[] = {kind, (uintptr_t)name};
    uint32_t number = intern(&catalog->runtime_index, key, sizeof key);
    if (number == catalog->runtime_modules.count) {
        ARRAY_PUSH(&catalog->runtime_modules, profile_add_named_module(profile, kind, name));
    }
    return catalog->runtime_modules.items[number];
}

static uint32_t function_of(struct catalog *catalog, struct profile_function function)
{
    struct profile *profile = catalog->profile;
    function.qualifier = string_pool_text(&profile->strings, "");
    function.origin = function.origin ?: function.qualifier;
    uint32_t number = namesakes_enter(&catalog->functions, profile, &function);
    struct profile_function *known = &profile->functions.items[number];
    known->inlined &= function.inlined;
    if (!*known->file || (!known->line && function.line)) {
        known->file = function.file;
        known->line = function.line;
    }
    return number;
}

void catalog_frame(struct catalog *catalog, const struct profile_function *function,
                   const char *file, uint32_t line)
{
    struct profile_frame frame = {function_of(catalog, *function), line, file};
    if (catalog->detail == DETAIL_FUNCTIONS) {
        frame.line = 0;
        frame.file = string_pool_text(&catalog->profile->strings, "");
    }
    ARRAY_PUSH(&catalog->chain, frame);
}

uint32_t catalog_location(struct catalog *catalog, uint32_t module, uint64_t address,
                          enum location_role role)
{
    struct profile *profile = catalog->profile;
    struct profile_location location = {module, profile->frames.count, catalog->chain.count,
                                        catalog->detail == DETAIL_ADDRESSES ? address : 0, role};

    /* The key is the chain, with the module and the address in the room of one more frame. */
    uint64_t where[] = {module, location.address};
    _Static_assert(sizeof where == sizeof(struct profile_frame), "it fills a frame");
    memcpy(ARRAY_EXTEND(&catalog->chain, 1), where, sizeof where);
    uint32_t number = intern(&catalog->location_index, catalog->chain.items,
                             catalog->chain.count * sizeof(struct profile_frame));
    if (number == profile->locations.count) {
        ARRAY_PUSH(&profile->locations, location);
        memcpy(ARRAY_EXTEND(&profile->frames, location.frame_count), catalog->chain.items,
               location.frame_count * sizeof(struct profile_frame));
    }
    catalog->chain.count = 0;
    return number;
}

void catalog_finish(struct catalog *catalog)
{
    intern_free(&catalog->runtime_index);
    free(catalog->runtime_modules.items);
    namesakes_finish(&catalog->functions, catalog->profile);
    intern_free(&catalog->location_index);
    free(catalog->chain.items);
}
