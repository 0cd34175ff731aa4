/* Enters modules, functions and locations in a profile, each of them once. */
#ifndef DECODER_NAMING_CATALOG_H
#define DECODER_NAMING_CATALOG_H

#include "decoder/naming/namesakes.h"
#include "decoder/query/query.h"

/* Starts as all zeros but for the first two fields. All strings must be the profile's own. */
struct catalog {
    struct profile *profile;
    enum query_detail detail;
    struct intern_table runtime_index;
    ARRAY(uint32_t) runtime_modules;
    struct namesakes functions;
    struct intern_table location_index;
    ARRAY(struct profile_frame) chain; /* the frames of the next location */
};

/* A module that is no file, but only a name that code is grouped under. */
uint32_t catalog_named_module(struct catalog *catalog, enum module_kind kind, const char *name);

/* Adds a frame to the next location, innermost first. The function's origin may be NULL. */
void catalog_frame(struct catalog *catalog, const struct profile_function *function,
                   const char *file, uint32_t line);

/* The location that has the frames added since the last call. */
uint32_t catalog_location(struct catalog *catalog, uint32_t module, uint64_t address,
                          enum location_role role);

/* Call it after the last location. It frees the catalog. */
void catalog_finish(struct catalog *catalog);

#endif
