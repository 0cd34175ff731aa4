/* All that the page knows of a profile besides its samples: the About of page/data.js. */
#ifndef DECODER_HTML_ABOUT_H
#define DECODER_HTML_ABOUT_H

#include "decoder/model/profile.h"

#include <jansson.h>

/* The keys of `functions` are indexes of the functions to list, in the order of the list. */
json_t *html_about(const struct profile *profile, const struct intern_table *functions,
                   uint32_t bucket_count);

#endif
