/* How code that a runtime named is shown. Names are recorded as the runtime gave them. */
#ifndef DECODER_NAMING_RUNTIME_NAMES_H
#define DECODER_NAMING_RUNTIME_NAMES_H

#include "decoder/model/profile.h"

#define PERF_MAP_MODULE "[jit]"

/* The strings are the pool's. */
struct runtime_name {
    const char *name;
    const char *recorded; /* without what differs between the tiers of one function */
    const char *module;
    enum location_role role; /* a runtime's stubs and wrappers count as native */
};

/* `name` and `module` must be the pool's. */
struct runtime_name runtime_name_read(struct string_pool *strings, const char *name,
                                      const char *module);

#endif
