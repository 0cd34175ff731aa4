/* A profile with its functions named and merged as `prof diff` compares them. */
#ifndef DECODER_HTML_COMPARABLE_H
#define DECODER_HTML_COMPARABLE_H

#include "decoder/model/profile.h"

/* Its frames use one function for each name. All the rest is shared with `profile`. */
struct profile comparable_profile(const struct profile *profile, const struct profile *other);

void comparable_free(struct profile *comparable);

#endif
