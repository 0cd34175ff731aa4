/* What stands above a flame graph: what was measured, and what was lost. */
#ifndef DECODER_HTML_CAPTION_H
#define DECODER_HTML_CAPTION_H

#include "decoder/model/profile.h"

/* Reads as its value and then its label: "2.00 s" "CPU time". */
struct caption_fact {
    const char *value;
    const char *label;
};

typedef ARRAY(const char *) sentence_list;

/* Its text is as untrusted as the profile's. */
struct caption {
    const char *title;
    const char *subtitle;
    const char *why_empty;            /* "" if there are samples */
    ARRAY(struct caption_fact) facts; /* the first is the total */
    sentence_list losses;
    sentence_list notes;
    struct string_pool strings;
};

struct caption caption_compose(const struct profile *profile);

void caption_free(struct caption *caption);

#endif
