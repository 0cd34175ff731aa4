/* Draws the SVG flame graph. */
#ifndef DECODER_HTML_SVG_H
#define DECODER_HTML_SVG_H

#include "decoder/model/profile.h"

#include <stdio.h>

/* `base` may be NULL. If it is not, the functions of the two are matched by name. */
void svg_write(FILE *out, const struct profile *profile, const struct profile *base);

#endif
