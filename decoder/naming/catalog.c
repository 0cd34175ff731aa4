#include "decoder/naming/catalog.h"

#include <stdlib.h>

uint32_t catalog_named_module(struct catalog *catalog, enum module_kind kind, const char *name)
{
    struct profile *profile = catalog->profile;
    uintptr_t key[] = {kind, (uintptr_t)name};
    uint32_t number = intern(&catalog->runtime_index, key, sizeof key);
    if (number == catalog->runtime_modules.count) {
        const char *empty = string_pool_text(&profile->strings, "");
        ARRAY_PUSH(&catalog->runtime_modules, profile->modules.count);
        *ARRAY_EXTEND(&profile->modules, 1) = (struct profile_module){
            .kind = kind,
            .name = string_pool_text(&profile->strings, basename(name)),
            .path = name,
            .build_id = empty,
            .binary = empty,
            .problem = empty,
            .advice = empty,
        };
    }
    return catalog->runtime_modules.items[number];
}

/* A name means the same in each build of a binary, but an address in place of a name does not. */
static uint32_t function_of(struct catalog *catalog, const struct profile_function *function)
{
    struct profile *profile = catalog->profile;
    uintptr_t key[] = {(uintptr_t)function->name,
                       (uintptr_t)profile->modules.items[function->module].path,
                       function->named ? PROFILE_NONE : function->module};
    uint32_t number = intern(&catalog->function_index, key, sizeof key);
    if (number == profile->functions.count)
        ARRAY_PUSH(&profile->functions, *function);

    struct profile_function *known = &profile->functions.items[number];
    known->inlined &= function->inlined;
    if (!*known->file || (!known->line && function->line)) {
        known->file = function->file;
        known->line = function->line;
    }
    return number;
}

void catalog_frame(struct catalog *catalog, const struct profile_function *function, uint32_t line)
{
    struct profile_frame frame = {function_of(catalog, function), line, function->file};
    if (catalog->detail == DETAIL_FUNCTIONS) {
        frame.line = 0;
        frame.file = string_pool_text(&catalog->profile->strings, "");
    }
    ARRAY_PUSH(&catalog->chain, frame);
}

uint32_t catalog_location(struct catalog *catalog, uint32_t module, uint64_t address)
{
    struct profile *profile = catalog->profile;
    struct profile_location location = {module, profile->frames.count, catalog->chain.count,
                                        catalog->detail == DETAIL_ADDRESSES ? address : 0};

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

void catalog_free(struct catalog *catalog)
{
    intern_free(&catalog->runtime_index);
    free(catalog->runtime_modules.items);
    intern_free(&catalog->function_index);
    intern_free(&catalog->location_index);
    free(catalog->chain.items);
}
