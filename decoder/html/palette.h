/* The colours of modules: warm for native code, cool for managed code. */
#ifndef DECODER_HTML_PALETTE_H
#define DECODER_HTML_PALETTE_H

#include "decoder/model/profile.h"

struct module_colour {
    uint32_t module;
    bool managed;
    bool own;          /* false if it shares a grey with the other minor modules */
    const char *light; /* "#rrggbb", for each theme */
    const char *dark;
};

struct palette {
    ARRAY(struct module_colour) colours; /* of the modules in any sampled stack, heaviest first */
    uint32_t *rank;                      /* by module, its index in `colours` */
};

struct palette palette_choose(const struct profile *profile);

void palette_free(struct palette *palette);

#endif
