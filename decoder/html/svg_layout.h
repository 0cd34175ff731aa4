/* Chooses and places the frames of the SVG flame graph. */
#ifndef DECODER_HTML_SVG_LAYOUT_H
#define DECODER_HTML_SVG_LAYOUT_H

#include "decoder/model/profile.h"

struct svg_frame {
    uint32_t function; /* PROFILE_NONE in the root */
    uint32_t depth;
    uint32_t end;   /* the index after its last descendant */
    uint64_t start; /* across the graph, in the metric's unit */
    struct weight weight;
    struct weight compared; /* the same calls in the baseline; without one, the part off the CPU */
};

struct svg_layout {
    ARRAY(struct svg_frame) frames; /* depth first; none if the profile is empty */
    uint32_t row_count;
    bool pruned; /* some frames were too narrow to draw */
};

/* `base` may be NULL. free() the frames. */
struct svg_layout svg_lay_out(const struct profile *profile, const struct profile *base);

#endif
