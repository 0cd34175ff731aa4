/* Flame graphs for a browser: an interactive page, and a standalone SVG picture. */
#ifndef DECODER_HTML_HTML_H
#define DECODER_HTML_HTML_H

#include "decoder/model/profile.h"

#include <stdio.h>

/* The most time buckets to load for the page's timeline. The SVG needs none. */
#define HTML_TIME_BUCKETS 256
/* The most rows to load for a page. It keeps the export of a full store under 256 MiB. */
#define HTML_ROW_LIMIT 400000

/*
 * Each writes one whole file, and leaves write errors on the stream. With a `base` of the same
 * metric, which may be NULL, it shows what changed from `base` to `profile`. They may add to
 * the profiles, and rename their functions.
 */
void html_write_page(FILE *out, struct profile *profile, struct profile *base);
void html_write_svg(FILE *out, struct profile *profile, struct profile *base);

#endif
